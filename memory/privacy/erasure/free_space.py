"""Deleted rows outlive their transaction in SQLite's write-ahead log, and in the slack of its pages."""

from sqlalchemy.exc import OperationalError

from memory.ledger import Ledger

REWRITTEN_UP_TO_BYTES = 20 * 2**20
"""A rewrite stops every writer while it runs, so a larger file gets one only when it is asked for."""
_WAIT_MILLISECONDS = 250


async def wipe_free_space(ledger: Ledger, *, rewrite: bool = False) -> bool:
    """False if a long read, such as a backup, is in the way for now. PostgreSQL sees to its own files."""
    if not ledger.is_sqlite:
        return True
    async with ledger.read() as tx:
        run = tx.connection.exec_driver_sql
        patience, pages, page_size = [
            (await run(f"PRAGMA {name}")).scalar_one() for name in ("busy_timeout", "page_count", "page_size")
        ]
        try:
            if rewrite or pages * page_size <= REWRITTEN_UP_TO_BYTES:
                await run("VACUUM")
            # Emptying the log holds up writers while it waits for readers, so do the copying first, and wait briefly.
            await run("PRAGMA wal_checkpoint(PASSIVE)")
            await run(f"PRAGMA busy_timeout={_WAIT_MILLISECONDS}")
            return not (await run("PRAGMA wal_checkpoint(TRUNCATE)")).scalar()
        except OperationalError as error:
            if "locked" not in str(error.orig):
                raise
            return False
        finally:
            await run(f"PRAGMA busy_timeout={patience}")
