"""aiosqlite with fewer trips to its thread. As it comes it makes four for a statement, which cost more than the SQL.

Here a statement makes one, or none if it is quick: a read that ends within a moment, or one row's insert.
"""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import aiosqlite

_ROWS_AT_ONCE = 256
_MOMENT_SECONDS, _STEPS_BETWEEN_LOOKS = 0.002, 1000
_WRITER_KEEPS_LOOP_SECONDS = 0.02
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
        self._trips = 0  # Under way. One that was cancelled may still be, so it stays counted.
        self._yielded_at = 0.0

    async def cursor(self) -> "_Cursor":  # type: ignore[override]
        return _Cursor(self._conn, self._execute, self._let_others_run, thread_is_idle=not self._trips)

    async def _let_others_run(self) -> None:
        """Or a long run of statements would keep the event loop. A writer does so seldom: the lock waits with it."""
        if not self.in_transaction or time.perf_counter() > self._yielded_at + _WRITER_KEEPS_LOOP_SECONDS:
            await asyncio.sleep(0)
            self._yielded_at = time.perf_counter()

    async def _execute(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._trips += 1
        try:
            result = await super()._execute(fn, *args, **kwargs)  # type: ignore[no-untyped-call]
        except Exception:
            self._trips -= 1
            raise
        self._trips, self._yielded_at = self._trips - 1, time.perf_counter()
        return result

    async def rollback(self) -> None:
        if self.in_transaction:
            await super().rollback()


class _Cursor:
    """Fetches the first rows with the statement, and closes with it if those were all."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        in_thread: Callable[..., Any],
        let_others_run: Callable[[], Awaitable[None]],
        *,
        thread_is_idle: bool,
    ) -> None:
        self._thread_is_idle = thread_is_idle
        self._let_others_run = let_others_run
        self._connection = connection
        self._in_thread = in_thread
        self._unfinished: sqlite3.Cursor | None = None
        self._is_running = False
        self._rows: list[Any] = []

    async def execute(self, sql: str, values: Sequence[Any] = ()) -> None:
        execute = partial(self._connection.execute, sql, values)
        if self._thread_is_idle and self._run_if_quick(sql, execute):
            await self._let_others_run()
        else:
            await self._start(execute)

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

    def _run_if_quick(self, sql: str, execute: Callable[[], sqlite3.Cursor]) -> bool:
        """Neither waits for a lock: in WAL mode no read does, and a transaction of ours already has it."""
        if sql.startswith("INSERT") and "SELECT" not in sql and self._connection.in_transaction:
            self._run(execute)
            return True
        if not sql.startswith("SELECT"):
            return False
        deadline = time.perf_counter() + _MOMENT_SECONDS
        self._connection.set_progress_handler(lambda: time.perf_counter() > deadline, _STEPS_BETWEEN_LOOKS)
        try:
            self._run(execute)
        except sqlite3.OperationalError as error:
            self._close()
            if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                raise
            return False  # Interrupting a read leaves its transaction as it was.
        finally:
            self._connection.set_progress_handler(None, 0)
        return True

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
