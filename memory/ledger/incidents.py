"""Outages, incidents and known issues, and the tickets under each. Their table is named for the first kind."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, func, or_, select

from memory.ledger import reports, schema, tickets
from memory.ledger.attempts import same_router
from memory.ledger.database import Transaction, now
from memory.ledger.reports import Report
from memory.ledger.rows import as_value
from memory.ledger.schema import entries, incident_tickets, outages, subjects
from memory.values import Customer, SubjectKind, SubjectState
from memory.values.identifiers import id_key
from memory.values.incidents import Incident, IncidentKind, Sighting

_LINKS = incident_tickets.c
_OPEN = outages.c.cleared_at.is_(None)


class Link(StrEnum):
    LISTED = "listed"
    TOLD = "told"
    """The thread was told of an outage, but is about something else."""
    REMOVED = "removed"
    """A lead said that it doesn't belong, so it isn't matched again."""


async def get(tx: Transaction, incident_id: str) -> Incident | None:
    return next(iter(await _where(tx, outages.c.id == incident_id)), None)


async def active(tx: Transaction) -> list[Incident]:
    """Newest first."""
    return await _where(tx, _OPEN & (outages.c.kind != IncidentKind.SUSPECTED))


async def suspected(tx: Transaction, since: datetime) -> list[Incident]:
    return await _where(tx, _OPEN & (outages.c.kind == IncidentKind.SUSPECTED) & (outages.c.declared_at >= since))


async def outage_over(tx: Transaction, customer: Customer) -> Incident | None:
    """The newest outage that covers the customer."""
    return next((one for one in await active(tx) if one.kind is IncidentKind.OUTAGE and in_scope(one, customer)), None)


async def listing(tx: Transaction, ticket_id: str) -> Incident | None:
    """The open incident or known issue that lists this ticket."""
    own = select(_LINKS.incident_id).where(_LINKS.ticket_id == ticket_id, _LINKS.how == Link.LISTED)
    kinds = outages.c.kind.in_([IncidentKind.INCIDENT, IncidentKind.KNOWN_ISSUE])
    return next(iter(await _where(tx, _OPEN & kinds & outages.c.id.in_(own))), None)


def in_scope(incident: Incident, customer: Customer | None, product: str = "") -> bool:
    """An unknown customer is within the scope only of what has none."""
    if customer is None:
        return not (incident.place or incident.plan or incident.product)
    return (
        (not incident.place or id_key(incident.place) in map(id_key, _places(customer.city, customer.area)))
        and (not incident.plan or id_key(incident.plan) == id_key(customer.plan))
        and (not incident.product or same_router(incident.product, product or customer.router))
    )


async def has_customer_on(tx: Transaction, plan: str) -> bool:
    plans = select(subjects.c.plan).distinct().where(subjects.c.state == SubjectState.LIVE)
    return id_key(plan) in map(id_key, await tx.column(plans))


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


async def save(tx: Transaction, incident: Incident) -> None:
    await tx.upsert(outages, **asdict(incident))
    if incident.kind in (IncidentKind.INCIDENT, IncidentKind.KNOWN_ISSUE):
        await reports.touch(tx, [incident.id])


async def close(tx: Transaction, incident: Incident, *, by: str) -> None:
    await save(tx, incident)
    await tx.run(outages.update().where(outages.c.id == incident.id).values(cleared_at=now(), cleared_by=by))


async def link(
    tx: Transaction, incident_id: str, ticket_id: str, how: Link = Link.LISTED, *, by_hand: bool = False
) -> None:
    """What a lead decided stands, and a listed ticket stays listed."""
    insert = tx.insert(incident_tickets).values(incident_id=incident_id, ticket_id=ticket_id, how=how)
    only = None if by_hand else _LINKS.how == Link.TOLD
    await tx.run(
        insert.on_conflict_do_update(index_elements=["incident_id", "ticket_id"], set_={"how": how}, where=only)
    )


async def links_of(tx: Transaction, incident_id: str) -> dict[str, Link]:
    """By ticket."""
    rows = await tx.rows(select(incident_tickets).where(_LINKS.incident_id == incident_id))
    return {row["ticket_id"]: Link(row["how"]) for row in rows}


async def listed(tx: Transaction, incident_id: str) -> list[str]:
    return [ticket_id for ticket_id, how in (await links_of(tx, incident_id)).items() if how is Link.LISTED]


async def reports_of(tx: Transaction, incident_id: str) -> list[Report]:
    said = await tx.column(select(entries.c.id).where(entries.c.ticket_id.in_(await listed(tx, incident_id))))
    return list((await reports.by_id(tx, said)).values())


async def noticed_among(tx: Transaction, ticket_ids: Collection[str], since: datetime) -> Incident | None:
    """An incident that lists one of these tickets and is open, or that a lead dismissed or closed only lately."""
    theirs = select(_LINKS.incident_id).where(_LINKS.ticket_id.in_(ticket_ids), _LINKS.how == Link.LISTED)
    return next(iter(await _where(tx, outages.c.id.in_(theirs) & or_(_OPEN, outages.c.cleared_at >= since))), None)


async def sightings(tx: Transaction, ticket_ids: Sequence[str]) -> list[Sighting]:
    """In the order given. A thread that names a help desk's ticket goes by that ticket, and each case counts once."""
    known = await tickets.many(tx, ticket_ids)
    case_ids = list(dict.fromkeys(known[one].case_id for one in ticket_ids if one in known))
    cases = await tickets.many(tx, case_ids)
    theirs = subjects.c.key.in_([one.subject_key for one in cases.values()]) & (subjects.c.state == SubjectState.LIVE)
    labels = {row["key"]: as_value(Customer, row).label for row in await tx.rows(select(subjects).where(theirs))}
    return [
        Sighting(one, labels[one.subject_key])
        for one in filter(None, map(cases.get, case_ids))
        if one.subject_key in labels
    ]


def showing(ticket_ids: Collection[str]) -> ColumnElement[bool]:
    """The posts outside these tickets' threads that list one of them."""
    answered = select(schema.sightings.c.answer_id).where(schema.sightings.c.ticket_id.in_(ticket_ids))
    noticed = select(_LINKS.incident_id).where(_LINKS.ticket_id.in_(ticket_ids))
    return schema.posts.c.ref.in_(answered) | (schema.posts.c.ref.in_(noticed) & schema.posts.c.ticket_id.is_(None))


async def _where(tx: Transaction, condition: ColumnElement[bool]) -> list[Incident]:
    rows = await tx.rows(select(outages).where(condition).order_by(outages.c.declared_at.desc()))
    return [as_value(Incident, row) for row in rows]


def _places(city: str, area: str) -> set[str]:
    """A place is a city, an area, or "area, city" where two cities have an area of that name."""
    return {city, area, f"{area}, {city}" if area and city else ""} - {""}
