"""Removing the words of old tickets. The ticket's row stays, so that an import doesn't bring it back and an erasure
still finds the bot's posts and what the playbook learned from it."""

from datetime import datetime

from sqlalchemy import ColumnElement, exists, or_, select, tuple_

from memory.ledger import documents, reports, schema
from memory.ledger.database import Transaction
from memory.ledger.documents import DocumentKind
from memory.ledger.jobs import Priority
from memory.ledger.schema import IS_ARTICLE, answers, entries, incident_tickets, messages, outages, promises, tickets
from memory.values import PromiseState, SubjectKind
from memory.values.records import OPEN_STATUSES

Position = tuple[datetime, str]

_ITS_MESSAGES = (messages.c.channel == tickets.c.channel) & (messages.c.thread_ts == tickets.c.thread_ts)
_ITS_ANSWERS = answers.c.ticket_id == tickets.c.id
_ITS_ENTRIES = entries.c.ticket_id == tickets.c.id
_IS_PROJECTS = exists().where(
    schema.subjects.c.key == tickets.c.subject_key, schema.subjects.c.kind == SubjectKind.PROJECT
)


async def oldest(tx: Transaction, before: datetime, after: Position | None, limit: int) -> list[Position]:
    """The next tickets that were opened before that time."""
    place = tuple_(tickets.c.opened_at, tickets.c.id)
    chosen = select(*place.clauses).where(tickets.c.opened_at < before, *([place > after] if after else []))
    return [(row["opened_at"], row["id"]) for row in await tx.rows(chosen.order_by(*place.clauses).limit(limit))]


async def expired(tx: Transaction, ticket_ids: list[str], before: datetime) -> list[str]:
    """Those of them that are over, have been silent since that time, and still have something to remove."""
    has_words = or_(
        exists().where(_ITS_MESSAGES), exists().where(_ITS_ANSWERS), exists().where(_ITS_ENTRIES) & ~_IS_PROJECTS
    )
    chosen = select(tickets.c.id).where(tickets.c.id.in_(ticket_ids), ~IS_ARTICLE, has_words)
    return await tx.column(chosen.where(~_is_recent(before), ~_is_open()))


async def remove(tx: Transaction, ticket_id: str) -> None:
    """Its messages, its answers with their evidence and flags, and its entries, unless those are a project's memory."""
    (ticket,) = await tx.rows(select(tickets, _IS_PROJECTS.label("of_project")).where(tickets.c.id == ticket_id))
    thread = (messages.c.channel == ticket["channel"]) & (messages.c.thread_ts == ticket["thread_ts"])
    await tx.run(messages.delete().where(thread))
    await tx.run(answers.delete().where(answers.c.ticket_id == ticket_id))
    if ticket["of_project"]:
        return
    said = select(entries.c.id).where(entries.c.ticket_id == ticket_id)
    await reports.follow(tx, [ticket_id], Priority.BACKGROUND)
    if ticket["subject_key"]:
        await documents.touch(tx, ticket["subject_key"], DocumentKind.ENTRY, await tx.column(said), Priority.BACKGROUND)
    await tx.run(schema.corrections.delete().where(schema.corrections.c.source_id.in_(said)))
    await tx.run(entries.delete().where(entries.c.ticket_id == ticket_id))


def _is_recent(before: datetime) -> ColumnElement[bool]:
    return or_(
        tickets.c.resolved_at.is_not(None) & (tickets.c.resolved_at >= before),
        exists().where(_ITS_ENTRIES, entries.c.at >= before),
        exists().where(_ITS_MESSAGES, messages.c.stored_at >= before),
        exists().where(_ITS_ANSWERS, answers.c.at >= before),
    )


def _is_open() -> ColumnElement[bool]:
    """Open at the help desk, or with an open promise, or under an incident that goes on.

    A thread that was merely never resolved isn't: most aren't, and they would stay for ever.
    """
    case = tickets.alias()
    at_the_help_desk = case.c.resolved_at.is_(None) & case.c.status.in_(OPEN_STATUSES)
    under_incident = (incident_tickets.c.ticket_id == tickets.c.id) & (incident_tickets.c.incident_id == outages.c.id)
    return or_(
        exists().where((case.c.id == tickets.c.id) | (case.c.id == tickets.c.same_as), at_the_help_desk),
        exists().where(promises.c.ticket_id == tickets.c.id, promises.c.state == PromiseState.OPEN),
        exists().where(under_incident, outages.c.cleared_at.is_(None)),
    )
