"""What whoever runs the bot wants to know about the ledger."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, inspect, select

from memory.ledger import Ledger, Transaction, dead_letters, jobs, now
from memory.ledger.schema import IS_ARTICLE, documents, fixes, metadata, subjects, tickets
from memory.values import State, SubjectKind, SubjectState


@dataclass(frozen=True)
class Backlog:
    """`documents` are changes that no bank has yet, the oldest made `lag_seconds` ago. `jobs` are due, by kind."""

    documents: int
    lag_seconds: float
    jobs: dict[str, int]
    dead_letters: dict[str, int]


@dataclass(frozen=True)
class Contents:
    customers: int
    tickets: int
    fixes: int

    def __bool__(self) -> bool:
        return bool(self.customers or self.tickets or self.fixes)

    def __str__(self) -> str:
        return f"customers: {self.customers:,}, tickets: {self.tickets:,}, fixes: {self.fixes:,}"


async def contents(tx: Transaction) -> Contents:
    count = select(func.count())
    return Contents(
        await tx.value(count.where(subjects.c.kind == SubjectKind.CUSTOMER, subjects.c.state == SubjectState.LIVE)),
        await tx.value(count.select_from(tickets).where(~IS_ARTICLE, ~tickets.c.private)),
        await tx.value(count.where(fixes.c.state == State.LIVE)),
    )


async def some_banked_subjects(tx: Transaction, limit: int) -> list[str]:
    """The keys of subjects that should have a bank by now."""
    synced = select(documents.c.subject_key).join(subjects, subjects.c.key == documents.c.subject_key)
    return await tx.column(
        synced.where(~documents.c.dirty, subjects.c.state == SubjectState.LIVE).distinct().limit(limit)
    )


async def missing_from_schema(tx: Transaction) -> list[str]:
    """The tables and columns that this release needs and the database lacks."""

    def compare(connection: Connection) -> list[str]:
        found = {
            name: {column["name"] for column in columns}
            for (_, name), columns in inspect(connection).get_multi_columns().items()
        }
        return [
            f"{table.name}.{column.name}"
            for table in metadata.sorted_tables
            for column in table.columns
            if column.name not in found.get(table.name, ())
        ]

    return await tx.connection.run_sync(compare)


async def reachable(ledger: Ledger) -> bool:
    async with ledger.read() as tx:
        return bool(await tx.value(select(1)))


async def dead_letter_count(ledger: Ledger) -> int:
    async with ledger.read() as tx:
        return sum((await dead_letters.counts(tx)).values())


async def backlog(ledger: Ledger) -> Backlog:
    async with ledger.read() as tx:
        behind = select(func.count().label("n"), func.min(documents.c.changed_at).label("since"))
        (row,) = await tx.rows(behind.where(documents.c.dirty))
        lag = (now() - row["since"]).total_seconds() if row["since"] else 0
        return Backlog(row["n"], lag, await jobs.waiting(tx), await dead_letters.counts(tx))
