"""A lock that bots and commands share, and a restore takes alone. It ends with its process, even after `kill -9`.

On PostgreSQL it is a session's advisory lock. On SQLite it is SQLite's own lock, on an empty file beside the ledger.
"""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncConnection

from memory.ledger.database import Ledger, LedgerError

_LOCK = 0x5355_5051
_RENEW_SECONDS = 5


@asynccontextmanager
async def occupied(ledger: Ledger, *, alone: bool = False) -> AsyncIterator[None]:
    """Hold the lock, or raise `LedgerError`."""
    refusal = LedgerError(
        "A bot or another command is using this ledger. Stop it, on every machine, and restore again."
        if alone
        else "This ledger is being restored. Try again when that has finished."
    )
    if ledger.is_sqlite:
        with _on_sqlite(Path(ledger.engine.url.database or "").resolve(), refusal, alone=alone):
            yield
        return
    async with ledger.engine.connect() as connection:
        if not await _take(connection, alone=alone):
            raise refusal
        keeper = asyncio.create_task(_keep(connection, alone=alone))
        try:
            yield
        finally:
            keeper.cancel()
            await asyncio.gather(keeper, return_exceptions=True)
            with suppress(SQLAlchemyError, OSError):
                await connection.execute(select(func.pg_advisory_unlock_all()))


@contextmanager
def _on_sqlite(ledger: Path, refusal: LedgerError, *, alone: bool) -> Iterator[None]:
    with closing(sqlite3.connect(ledger.with_name(f"{ledger.name}.lock"), timeout=0, isolation_level=None)) as file:
        try:
            file.execute("PRAGMA journal_mode=OFF")
            file.execute("BEGIN EXCLUSIVE" if alone else "BEGIN")
            file.execute("SELECT count(*) FROM sqlite_master").fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise refusal from None
            raise LedgerError(f"Can't lock the ledger at {ledger}: {error}") from error
        yield


async def _take(connection: AsyncConnection, *, alone: bool) -> bool:
    lock = func.pg_try_advisory_lock if alone else func.pg_try_advisory_lock_shared
    taken = await connection.scalar(select(lock(_LOCK)))
    await connection.commit()
    return bool(taken)


async def _keep(connection: AsyncConnection, *, alone: bool) -> None:
    """A restart of PostgreSQL ends the session. After a rollback, the connection makes a new one."""
    while True:
        await asyncio.sleep(_RENEW_SECONDS)
        with suppress(Exception):
            await connection.rollback()
            await _take(connection, alone=alone)
