"""The problems of open tickets, and the descriptions of incidents, as the documents of one shared bank.

It is scrubbed like the playbook, and only IDs are taken from it. The ledger keeps no copy of its words.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from sqlalchemy import CompoundSelect, Select, bindparam, select

from memory.ledger import documents, schema
from memory.ledger.database import Transaction, now
from memory.ledger.documents import REPORTS, DocumentKind
from memory.ledger.jobs import Priority
from memory.ledger.rows import as_value
from memory.ledger.schema import entries, outages, subjects, tickets
from memory.ledger.scrubbing import scrub
from memory.privacy.spans import PLACEHOLDER
from memory.values import EntryKind, State, SubjectKind, SubjectState
from memory.values.incidents import IncidentKind
from memory.values.records import OPEN_STATUSES

THREAD_COUNTS_FOR = timedelta(days=14)
"""A thread that nobody resolved is taken to be over after this long. A help desk says how its tickets stand."""
LONGEST = 400
_HELD = schema.documents.c.subject_key == REPORTS


@dataclass(frozen=True)
class Report:
    """`id` is the entry's. `is_watched` says that it has been compared with the others for an incident."""

    id: str
    text: str
    ticket_id: str
    subject_key: str
    opened_at: datetime
    is_watched: bool


async def by_id(tx: Transaction, ids: Collection[str]) -> dict[str, Report]:
    return {row["id"]: as_value(Report, row) for row in await tx.rows(_open().where(entries.c.id.in_(ids)))}


async def described(tx: Transaction, ids: Collection[str]) -> dict[str, str]:
    """The descriptions of those of these incidents that are matched by description."""
    return {row["id"]: row["note"] for row in await tx.rows(_described().where(outages.c.id.in_(ids)))}


async def unwatched(tx: Transaction, since: datetime) -> list[Report]:
    """Oldest first."""
    new = _open().where(tickets.c.opened_at >= since, ~tickets.c.watched).order_by(tickets.c.opened_at)
    return [as_value(Report, row) for row in await tx.rows(new)]


async def mark_watched(tx: Transaction, ticket_id: str) -> None:
    await tx.run(tickets.update().where(tickets.c.id == ticket_id).values(watched=True))


async def words_of(tx: Transaction, report: Report) -> str:
    """What the bank is given. Placeholders would make any two reports look alike."""
    scrubbed = await scrub(tx, report.text[: 4 * LONGEST], report.subject_key)
    return PLACEHOLDER.sub("", scrubbed).lstrip(" :,-")[:LONGEST] or "-"


async def follow(tx: Transaction, ticket_ids: Collection[str], priority: Priority = Priority.LIVE) -> None:
    """These tickets have opened, closed, moved or been reworded."""
    await touch(tx, await tx.column(_wanted_or_held(), {"ids": list(ticket_ids)}), priority)


async def out_of_step(tx: Transaction) -> set[str]:
    """The documents that the bank should gain or lose, and that aren't queued."""
    wanted = {*await tx.column(_open()), *await tx.column(_described())}
    held = await tx.rows(select(schema.documents.c.id, schema.documents.c.dirty).where(_HELD))
    return (wanted ^ {row["id"] for row in held}) - {row["id"] for row in held if row["dirty"]}


async def touch(tx: Transaction, ids: Collection[str], priority: Priority = Priority.LIVE) -> None:
    await documents.touch(tx, REPORTS, DocumentKind.REPORT, ids, priority, due=now() + documents.RECALL_FIRST)


@cache
def _wanted_or_held() -> CompoundSelect[Any]:
    on_them = entries.c.ticket_id.in_(bindparam("ids"))
    held = select(schema.documents.c.id).where(_HELD, schema.documents.c.id.in_(select(entries.c.id).where(on_them)))
    return _open().with_only_columns(entries.c.id).where(on_them).union(held)


@cache
def _open() -> Select[Any]:
    since = bindparam("since", callable_=lambda: now() - THREAD_COUNTS_FOR, type_=schema.Moment)
    is_recent_thread = tickets.c.channel.is_not(None) & (tickets.c.opened_at >= since)
    return (
        select(
            entries.c.id,
            entries.c.bank_text.label("text"),
            entries.c.ticket_id,
            *tickets.c["subject_key", "opened_at"],
            tickets.c.watched.label("is_watched"),
        )
        .join_from(entries, tickets, tickets.c.id == entries.c.ticket_id)
        .join(subjects, subjects.c.key == tickets.c.subject_key)
        .where(entries.c.kind == EntryKind.PROBLEM, entries.c.state == State.LIVE, entries.c.bank_text != "")
        .where(tickets.c.resolved_at.is_(None), tickets.c.status.in_(OPEN_STATUSES) | is_recent_thread)
        .where(subjects.c.kind == SubjectKind.CUSTOMER, subjects.c.state == SubjectState.LIVE, ~tickets.c.private)
    )


def _described() -> Select[Any]:
    kinds = IncidentKind.INCIDENT, IncidentKind.KNOWN_ISSUE
    return select(outages.c.id, outages.c.note).where(outages.c.cleared_at.is_(None), outages.c.kind.in_(kinds))
