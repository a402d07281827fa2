"""Tickets: Slack threads and imported cases. A ticket alone says whom its entries are about."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from datetime import datetime

from sqlalchemy import select

from memory.ledger import audit, documents, entries, fixes, installation, reports
from memory.ledger.database import Transaction, new_id
from memory.ledger.documents import DocumentKind
from memory.ledger.jobs import Priority
from memory.ledger.mentions import Masked
from memory.ledger.rows import as_value
from memory.ledger.schema import incident_tickets, preferences, promises, tickets
from memory.values import Ticket
from memory.values.identifiers import bare_number, id_key
from memory.values.records import is_direct


async def get(tx: Transaction, ticket_id: str | None) -> Ticket | None:
    return await _one(tx, id=ticket_id)


async def by_thread(tx: Transaction, channel: str, thread_ts: str) -> Ticket | None:
    return await _one(tx, channel=channel, thread_ts=thread_ts)


async def by_ref(tx: Transaction, ref: str) -> Ticket | None:
    return await _one(tx, ref_key=id_key(ref))


async def numbered(tx: Transaction, numbers: Collection[str], subject_key: str) -> list[Ticket]:
    """The tickets with these `id_key`s, whoever's they are. The subject's own also go by their digits alone."""
    own = (tickets.c.subject_key == subject_key) & tickets.c.number.in_(numbers)
    return [as_value(Ticket, row) for row in await tx.rows(select(tickets).where(tickets.c.ref_key.in_(numbers) | own))]


async def many(tx: Transaction, ids: Collection[str]) -> dict[str, Ticket]:
    return {row["id"]: as_value(Ticket, row) for row in await tx.matching(tickets, id=ids)}


async def of_subject(tx: Transaction, subject_key: str, limit: int | None = None) -> list[Ticket]:
    """Newest first."""
    newest = select(tickets).where(tickets.c.subject_key == subject_key).order_by(tickets.c.opened_at.desc())
    return [as_value(Ticket, row) for row in await tx.rows(newest.limit(limit))]


async def add(tx: Transaction, ticket: Ticket) -> Ticket:
    """Store a new ticket. One without a `ref` gets the next free number of ours."""
    ticket = replace(ticket, ref=ticket.ref or await _next_ref(tx))
    await tx.run(tickets.insert(), vars(ticket) | {"ref_key": id_key(ticket.ref)})
    return ticket


async def open_thread(
    tx: Transaction, channel: str, thread_ts: str, *, by: str, at: datetime, subject_key: str | None = None
) -> Ticket:
    """One in a direct message is private, and has no number that anyone could quote."""
    ticket = Ticket(new_id(), "", at, subject_key, channel, thread_ts, opened_by=by, owner=by)
    if not is_direct(channel):
        return await add(tx, ticket)
    ticket = replace(ticket, ref="DM", private=True)
    await tx.run(tickets.insert().values(**asdict(ticket), ref_key=f"private:{ticket.id}", number=None))
    return ticket


async def share(tx: Transaction, ticket: Ticket, *, by: str) -> Ticket:
    """Make a private thread a ticket like any other."""
    if not ticket.private:
        return ticket
    ref = await _next_ref(tx)
    ticket = await change(tx, ticket, private=False, ref=ref, ref_key=id_key(ref), number=bare_number(id_key(ref)))
    if ticket.subject_key:
        said = await entries.of_tickets(tx, [ticket.id])
        await documents.touch(tx, ticket.subject_key, DocumentKind.ENTRY, [one.id for one in said])
    await reports.follow(tx, [ticket.id])
    await audit.record(tx, by, "ticket.saved", ticket.id, subject_key=ticket.subject_key)
    return ticket


async def change(tx: Transaction, ticket: Ticket, **fields: object) -> Ticket:
    """Set plain fields such as `quiet` or `owner`. The subject changes through `link`."""
    await tx.run(tickets.update().where(tickets.c.id == ticket.id).values(**fields))
    if {"resolved_at", "status", "subject_key"} & fields.keys():
        await reports.follow(tx, [ticket.id], Priority.LIVE if ticket.channel else Priority.BACKGROUND)
    return as_value(Ticket, asdict(ticket) | fields)


async def link(
    tx: Transaction, ticket: Ticket, subject_key: str, *, by: str, masked: Mapping[str, Masked] | None = None
) -> Ticket:
    """Point the ticket at a subject. All that it taught leaves the earlier subject and goes with it.

    `masked` is from `entries.masked_for`, by a caller who could ask before the write.
    """
    earlier = ticket.subject_key
    if earlier == subject_key:
        return ticket
    ticket = await change(tx, ticket, subject_key=subject_key, moved=earlier is not None, same_as=None)
    await tx.run(tickets.update().where(tickets.c.same_as == ticket.id).values(same_as=None))
    if earlier:  # Another customer may be outside an incident's scope. The next answer matches the thread again.
        await tx.run(incident_tickets.delete().where(incident_tickets.c.ticket_id == ticket.id))
    action = "ticket.moved" if earlier else "ticket.linked"
    await audit.record(tx, by, action, ticket.id, subject_key=subject_key, detail=f"from {earlier}" if earlier else "")
    await entries.move(tx, ticket, earlier, masked or {})  # which reads that audit row
    await fixes.scrub_again(tx, ticket)
    for table in (promises, preferences):
        await tx.run(table.update().where(table.c.ticket_id == ticket.id).values(subject_key=subject_key))
    return ticket


async def _next_ref(tx: Transaction) -> str:
    while await by_ref(tx, ref := f"SM-{await installation.count(tx, 'tickets')}"):
        pass
    return ref


async def _one(tx: Transaction, **wanted: str | None) -> Ticket | None:
    return next((as_value(Ticket, row) for row in await tx.matching(tickets, **wanted)), None)
