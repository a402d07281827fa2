"""What is open for a customer, and which threads are one case with a ticket in the help desk."""

from collections.abc import Collection, Iterable
from datetime import timedelta

from sqlalchemy import exists, select

from memory.ledger import entries, mentions, schema, tickets, workspace
from memory.ledger.database import Transaction
from memory.ledger.rows import as_value
from memory.values import EntryKind, State, Ticket
from memory.values.helpdesk import TicketState
from memory.values.records import OPEN_STATUSES

_SAME_DAYS = timedelta(days=7)
_TICKETS, _ENTRIES = schema.tickets.c, schema.entries.c
_IS_LONE_THREAD = _TICKETS.channel.is_not(None) & _TICKETS.same_as.is_(None)


async def of_customer(tx: Transaction, key: str) -> list[Ticket]:
    """The help desk's, then the unresolved threads that have a problem and name no ticket there. Each newest first."""
    has_problem = exists().where(
        _ENTRIES.ticket_id == _TICKETS.id, _ENTRIES.kind == EntryKind.PROBLEM, _ENTRIES.state == State.LIVE
    )
    is_open = _TICKETS.status.in_(OPEN_STATUSES) | (_IS_LONE_THREAD & _TICKETS.resolved_at.is_(None) & has_problem)
    theirs = select(schema.tickets).where(_TICKETS.subject_key == key, is_open, ~_TICKETS.private)
    rows = await tx.rows(theirs.order_by(_TICKETS.channel.is_not(None), _TICKETS.opened_at.desc()))
    return [as_value(Ticket, row) for row in rows]


async def states(tx: Transaction, found: Collection[Ticket]) -> dict[str, TicketState]:
    """By the ticket's ID."""
    owners = {one.owner for one in found if one.channel and one.is_open} - {""}
    team = await workspace.team(tx, owners) if owners else {}

    def state(one: Ticket) -> TicketState:
        if not one.channel:
            return TicketState(one.ref, one.status, one.assignee, one.url)
        owner = team[one.owner].name if one.owner in team else ""
        return TicketState(one.ref, "open", owner) if one.is_open else TicketState(one.ref)

    return {one.id: state(one) for one in found}


async def threads_of(tx: Transaction, ticket_ids: Collection[str]) -> list[Ticket]:
    """The threads that are one case with these tickets, oldest first."""
    joined = (
        select(schema.tickets).where(_TICKETS.same_as.in_(ticket_ids), ~_TICKETS.private).order_by(_TICKETS.opened_at)
    )
    return [as_value(Ticket, row) for row in await tx.rows(joined)] if ticket_ids else []


def case_among(named: Iterable[Ticket], subject_key: str | None) -> Ticket | None:
    """Which of the tickets that a thread names it is about. A solved one is only its history: the problem is back."""
    theirs = (one for one in named if one.subject_key == subject_key and not one.channel)
    return next((one for one in theirs if one.is_open or not (one.status or one.resolved_at)), None)


async def join(tx: Transaction, thread: Ticket, named_ids: Collection[str]) -> Ticket:
    """Make the thread one case with a ticket that it names, unless it has one."""
    case = None if thread.same_as else case_among((await tickets.many(tx, named_ids)).values(), thread.subject_key)
    return await tickets.change(tx, thread, same_as=case.id) if case else thread


async def join_earlier_threads(tx: Transaction, ticket: Ticket) -> None:
    """A thread often names its ticket before an import or a sync has brought that ticket here."""
    near = _TICKETS.opened_at.between(
        ticket.opened_at - _SAME_DAYS, ticket.resolved_at or ticket.opened_at + _SAME_DAYS
    )
    lone = select(_TICKETS.id).where(_TICKETS.subject_key == ticket.subject_key, near, _IS_LONE_THREAD)
    if not (thread_ids := await tx.column(lone)):
        return
    said = await entries.of_tickets(tx, thread_ids)
    found = await mentions.find_all(tx, [one.text for one in said])
    naming = {
        one.ticket_id
        for one, some in zip(said, found, strict=True)
        for it in some
        if it.sure and it.ticket_id == ticket.id
    }
    await tx.run(schema.tickets.update().where(_TICKETS.id.in_(naming)).values(same_as=ticket.id))
