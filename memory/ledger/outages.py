"""Outages that a lead has declared for a city or an area."""

from collections import Counter
from dataclasses import asdict

from sqlalchemy import func, select

from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value
from memory.ledger.schema import answers, outages, subjects
from memory.values import Customer, Outage, SubjectKind, SubjectState
from memory.values.identifiers import id_key


async def get(tx: Transaction, outage_id: str) -> Outage | None:
    row = await tx.row(select(outages).where(outages.c.id == outage_id))
    return None if row is None else as_value(Outage, row)


async def active(tx: Transaction) -> list[Outage]:
    """Newest first."""
    uncleared = select(outages).where(outages.c.cleared_at.is_(None)).order_by(outages.c.declared_at.desc())
    return [as_value(Outage, row) for row in await tx.rows(uncleared)]


async def affecting(tx: Transaction, customer: Customer) -> Outage | None:
    theirs = set(map(id_key, _places(customer.city, customer.area)))
    return next((outage for outage in await active(tx) if id_key(outage.place) in theirs), None)


async def known_places(tx: Transaction) -> dict[str, tuple[str, int]]:
    """By `id_key`, each place in the directory: its usual spelling, and how many customers live there."""
    rows = await tx.rows(
        select(subjects.c.city, subjects.c.area, func.count().label("n"))
        .where(subjects.c.kind == SubjectKind.CUSTOMER, subjects.c.state == SubjectState.LIVE)
        .group_by(subjects.c.city, subjects.c.area)
    )
    spellings: Counter[str] = Counter()
    for row in rows:
        spellings.update(dict.fromkeys(_places(row["city"], row["area"]), row["n"]))
    known: dict[str, tuple[str, int]] = {}
    for spelling, count in spellings.most_common():
        usual, earlier = known.get(key := id_key(spelling), (spelling, 0))
        known[key] = usual, earlier + count
    return known


async def declare(tx: Transaction, outage: Outage) -> None:
    await tx.run(outages.insert().values(asdict(outage)))


async def clear(tx: Transaction, outage: Outage, *, by: str) -> list[str]:
    """End it, and return the IDs of the tickets whose threads were told of it."""
    await tx.run(outages.update().where(outages.c.id == outage.id).values(cleared_at=now(), cleared_by=by))
    told = select(answers.c.ticket_id).distinct().where(answers.c.outage_id == outage.id, ~answers.c.shadow)
    return await tx.column(told)


def _places(city: str, area: str) -> set[str]:
    """A place is a city, an area, or "area, city" where two cities have an area of that name."""
    return {city, area, f"{area}, {city}" if area and city else ""} - {""}
