"""The lists in App Home. Each is read a page at a time, and none walks the imported history."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, Select, case, exists, func, or_, select, true

from memory.ledger import articles
from memory.ledger.database import Transaction
from memory.ledger.rows import as_value
from memory.ledger.schema import answers, attempts, corrections, entries, fixes, promises, subjects, tickets
from memory.values import Customer, EntryKind, Fix, Promise, PromiseState, State, SubjectKind, SubjectState, Ticket

IS_OUR_THREAD = (tickets.c.channel > "") & (tickets.c.import_digest == "") & ~tickets.c.private
"""A thread that the bot followed, as opposed to a ticket from a file or a Slack export, or a private one."""

_HAS_A_PROBLEM = exists().where(entries.c.ticket_id == tickets.c.id, entries.c.kind == EntryKind.PROBLEM)
"""A thread that only asked for a fact has none, nor has one that is past the retention period."""
_IS_SUPPORT = _HAS_A_PROBLEM & or_(
    exists().where(
        subjects.c.key == tickets.c.subject_key,
        subjects.c.kind == SubjectKind.CUSTOMER,
        subjects.c.state == SubjectState.LIVE,
    ),
    tickets.c.subject_key.is_(None) & exists().where(answers.c.ticket_id == tickets.c.id),
)
_FEWEST_FAILURES = 2


@dataclass(frozen=True)
class OpenThread:
    ticket: Ticket
    problem: str


@dataclass(frozen=True)
class AnswerFilter:
    subject_key: str | None = None
    asked_by: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    only_shadow: bool = False


@dataclass(frozen=True)
class FailingFix:
    """`worked` and `failed` count the tries since the time asked about, or since a lead last reviewed it."""

    fix: Fix
    worked: int
    failed: int


def open_threads_of(owner: str | None) -> ColumnElement[bool]:
    """Unresolved problems that have a customer or an answer. A project's threads are never resolved, so don't count."""
    return (
        tickets.c.resolved_at.is_(None) & IS_OUR_THREAD & _IS_SUPPORT & (tickets.c.owner == owner if owner else true())
    )


async def open_threads(tx: Transaction, owner: str | None, *, offset: int, limit: int) -> list[OpenThread]:
    """Oldest first."""
    # Sorted by an expression, or the planner may walk years of tickets in order of age to find the few open ones.
    age = func.coalesce(tickets.c.resolved_at, tickets.c.opened_at)
    chosen = select(tickets).where(open_threads_of(owner)).order_by(age, tickets.c.id)
    found = [as_value(Ticket, row) for row in await tx.rows(chosen.offset(offset).limit(limit))]
    said = await tx.rows(
        select(entries.c.ticket_id, entries.c.text, entries.c.bank_text)
        .where(entries.c.ticket_id.in_([ticket.id for ticket in found]))
        .where(entries.c.kind == EntryKind.PROBLEM, entries.c.state == State.LIVE)
    )
    # Until a thread has its customer, every name in it is masked as another's, and the row would say nothing.
    unlinked = {ticket.id for ticket in found if ticket.subject_key is None}
    problems = {row["ticket_id"]: row["text" if row["ticket_id"] in unlinked else "bank_text"] for row in said}
    return [OpenThread(ticket, problems.get(ticket.id, "")) for ticket in found]


async def count_open_threads(tx: Transaction, owner: str | None) -> int:
    return int(await tx.value(select(func.count()).select_from(tickets).where(open_threads_of(owner))))


async def hand_over_threads(tx: Transaction, owner: str, successor: str) -> int:
    return await tx.run(tickets.update().where(open_threads_of(owner)).values(owner=successor))


async def open_promises(
    tx: Transaction, owner: str | None, *, due_before: date | None = None, offset: int = 0, limit: int | None = None
) -> list[Promise]:
    """Soonest due first."""
    chosen = select(promises).where(_open_promises(owner, due_before))
    chosen = chosen.order_by(promises.c.due.asc().nulls_last(), promises.c.id)
    return [as_value(Promise, row) for row in await tx.rows(chosen.offset(offset).limit(limit))]


async def count_open_promises(tx: Transaction, owner: str | None, *, due_before: date | None = None) -> int:
    return int(await tx.value(select(func.count()).select_from(promises).where(_open_promises(owner, due_before))))


async def failing_fixes(tx: Transaction, since: datetime) -> list[FailingFix]:
    """Live fixes that failed at least twice, and more often than they worked. Most failures first."""
    reviewed = exists().where(
        corrections.c.source_id == attempts.c.fix_id,
        corrections.c.undone_at.is_(None),
        corrections.c.at > attempts.c.at,
    )
    worked, failed = func.count(case((attempts.c.worked, 1))), func.count(case((~attempts.c.worked, 1)))
    recent = attempts.alias()
    suspects = select(recent.c.fix_id).where(recent.c.at >= since, ~recent.c.worked)
    rows = await tx.rows(
        select(fixes, worked.label("worked"), failed.label("failed"))
        .join_from(fixes, attempts, fixes.c.id == attempts.c.fix_id)
        .where(fixes.c.id.in_(suspects), attempts.c.at >= since, fixes.c.state == State.LIVE, ~reviewed)
        .where(~attempts.c.unconfirmed)
        .group_by(*fixes.c)
        .having(failed >= _FEWEST_FAILURES, failed > worked)
        .order_by(failed.desc(), fixes.c.id)
    )
    return [FailingFix(as_value(Fix, row), row["worked"], row["failed"]) for row in rows]


async def answer_ids(tx: Transaction, wanted: AnswerFilter, *, offset: int, limit: int) -> list[str]:
    """Newest first."""
    chosen: Select[Any] = select(answers.c.id).where(answers.c.body != "")
    if wanted.subject_key:
        chosen = chosen.where(answers.c.subject_key == wanted.subject_key)
    if wanted.asked_by:
        chosen = chosen.where(answers.c.asked_by == wanted.asked_by)
    if wanted.since and wanted.before:
        chosen = chosen.where(answers.c.at >= wanted.since, answers.c.at < wanted.before)
    if wanted.only_shadow:
        chosen = chosen.where(answers.c.shadow)
    return await tx.column(chosen.order_by(answers.c.at.desc(), answers.c.id).offset(offset).limit(limit))


async def labels(tx: Transaction, keys: Collection[str | None]) -> dict[str, str]:
    """What to call each of these customers or projects."""
    rows = await tx.rows(select(subjects).where(subjects.c.key.in_([key for key in keys if key])))
    return {row["key"]: _label(row) for row in rows}


def _label(row: RowMapping) -> str:
    if row["kind"] == SubjectKind.ARTICLES:
        return articles.LABEL
    return f"Project {row['name']}" if row["kind"] == SubjectKind.PROJECT else as_value(Customer, row).label


def _open_promises(owner: str | None, due_before: date | None) -> ColumnElement[bool]:
    condition = (promises.c.state == PromiseState.OPEN) & (promises.c.owner == owner if owner else true())
    return condition & (promises.c.due < due_before) if due_before else condition
