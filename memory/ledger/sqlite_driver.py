"""aiosqlite with one trip to its thread for a statement. As it comes it makes four, which cost more than the SQL."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import aiosqlite

_ROWS_AT_ONCE = 256
_PRAGMAS = "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA foreign_keys=ON"


async def connect(path: Path) -> aiosqlite.Connection:
    """For SQLAlchemy's `async_creator`. The connection begins no transaction by itself."""
    connection = await _Connection(path)
    try:
        await connection.executescript(_PRAGMAS)
    except BaseException:
        await connection.close()
        raise
    return connection


class _Connection(aiosqlite.Connection):
    def __init__(self, path: Path) -> None:
        opened = partial(sqlite3.connect, path, timeout=60, isolation_level=None, check_same_thread=False)
        super().__init__(partial(opened, cached_statements=256), _ROWS_AT_ONCE)
        self._thread.daemon = True

    async def cursor(self) -> "_Cursor":  # type: ignore[override]
        return _Cursor(self._conn, self._execute)

    async def rollback(self) -> None:
        if self.in_transaction:
            await super().rollback()


class _Cursor:
    """Fetches the first rows with the statement, and closes with it if those were all."""

    def __init__(self, connection: sqlite3.Connection, in_thread: Callable[..., Any]) -> None:
        self._connection = connection
        self._in_thread = in_thread
        self._unfinished: sqlite3.Cursor | None = None
        self._is_running = False
        self._rows: list[Any] = []

    async def execute(self, sql: str, values: Sequence[Any] = ()) -> None:
        await self._start(partial(self._connection.execute, sql, values))

    async def executemany(self, sql: str, rows: Sequence[Any]) -> None:
        await self._start(partial(self._connection.executemany, sql, rows))

    async def fetchall(self) -> list[Any]:
        rows, self._rows = self._rows, []
        return rows + await self._in_thread(self._unfinished.fetchall) if self._unfinished else rows

    async def fetchmany(self, size: int) -> list[Any]:
        if self._unfinished and len(self._rows) < size:
            self._rows += await self._in_thread(self._unfinished.fetchmany, size - len(self._rows))
        rows, self._rows = self._rows[:size], self._rows[size:]
        return rows

    async def fetchone(self) -> Any:
        return next(iter(await self.fetchmany(1)), None)

    async def close(self) -> None:
        """A statement whose task was cancelled may still be running, and must not be left holding the file."""
        if self._unfinished or self._is_running:
            await self._in_thread(self._close)

    async def _start(self, execute: Callable[[], sqlite3.Cursor]) -> None:
        self._is_running = True
        await self._in_thread(self._run, execute)
        self._is_running = False

    def _run(self, execute: Callable[[], sqlite3.Cursor]) -> None:
        cursor = self._unfinished = execute()
        self._rows = cursor.fetchmany(_ROWS_AT_ONCE)
        self.description, self.rowcount, self.lastrowid = cursor.description, cursor.rowcount, cursor.lastrowid
        if len(self._rows) < _ROWS_AT_ONCE:
            self._close()

    def _close(self) -> None:
        if self._unfinished:
            self._unfinished.close()
            self._unfinished = None
