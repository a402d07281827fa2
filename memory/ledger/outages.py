"""Outages that a lead has declared for a city or an area."""

from sqlalchemy import select

from memory.identifiers import id_key
from memory.ledger.database import Transaction
from memory.ledger.rows import as_value
from memory.schema import outages
from memory.values import Customer, Outage


async def active(tx: Transaction) -> list[Outage]:
    """Newest first."""
    uncleared = select(outages).where(outages.c.cleared_at.is_(None)).order_by(outages.c.declared_at.desc())
    return [as_value(Outage, row) for row in await tx.rows(uncleared)]


async def affecting(tx: Transaction, customer: Customer) -> Outage | None:
    """A place is a city, an area, or "area, city" where two cities have an area of that name."""
    places = {id_key(place) for place in (customer.city, customer.area, f"{customer.area} {customer.city}")} - {""}
    return next((outage for outage in await active(tx) if id_key(outage.place) in places), None)
