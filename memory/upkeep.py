"""What whoever runs the bot wants to know about the ledger."""

from dataclasses import dataclass

from sqlalchemy import func, select

from memory.ledger import Ledger, jobs, now
from memory.schema import documents


@dataclass(frozen=True)
class Backlog:
    """`documents` are changes that no bank has yet, the oldest made `lag_seconds` ago. `jobs` are due, by kind."""

    documents: int
    lag_seconds: float
    jobs: dict[str, int]


async def reachable(ledger: Ledger) -> bool:
    async with ledger.read() as tx:
        return bool(await tx.value(select(1)))


async def backlog(ledger: Ledger) -> Backlog:
    async with ledger.read() as tx:
        behind = select(func.count().label("n"), func.min(documents.c.changed_at).label("since"))
        (row,) = await tx.rows(behind.where(documents.c.dirty))
        lag = (now() - row["since"]).total_seconds() if row["since"] else 0
        return Backlog(row["n"], lag, await jobs.waiting(tx))
