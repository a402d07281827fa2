"""A week's figures, counted from the ledger. Imported tickets, projects and direct look-ups are no part of them."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from statistics import median
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, case, cast, exists, func, select

from memory.ledger.answers import NOT_SEARCHED
from memory.ledger.database import Transaction
from memory.ledger.flags import Rating
from memory.ledger.rows import as_value
from memory.ledger.schema import answers, attempts, evidence, fix_sources, flags, promises, subjects, tickets
from memory.ledger.worklists import IS_OUR_THREAD
from memory.values import MemoryState, PromiseState, State, SubjectKind

_CASE = func.coalesce(tickets.c.same_as, tickets.c.id)
"""Threads that name the same ticket count once."""


@dataclass(frozen=True)
class Week:
    """From a Monday's first moment in the team's time zone, up to the next one's."""

    monday: date
    zone: tzinfo

    @classmethod
    def of(cls, day: date, zone: tzinfo, weeks_back: int = 0) -> "Week":
        return cls(day - timedelta(days=day.weekday(), weeks=weeks_back), zone)

    def holds(self, moment: ColumnElement[datetime]) -> ColumnElement[bool]:
        start = datetime.combine(self.monday, time.min, self.zone)
        return (moment >= start) & (moment < start + timedelta(weeks=1))


@dataclass(frozen=True)
class Figures:
    monday: date
    questions: int
    from_memory: int
    confirmed_helpful: int
    repeat_contacts: int
    playbook_gaps: int
    resolved: int
    time_to_resolve: timedelta | None
    fixes_reused: int
    fixes_worked: int
    promises_due: int
    promises_on_time: int


@dataclass(frozen=True)
class Gap:
    """A question that the playbook had nothing for."""

    at: datetime
    ticket_id: str
    ticket_ref: str
    question: str


async def of_week(tx: Transaction, week: Week, today: date) -> Figures:
    asked = _questions(week).subquery()
    its_case = select(_CASE).where(tickets.c.id == asked.c.ticket_id).scalar_subquery()
    (counts,) = await tx.rows(
        select(
            func.count().label("questions"),
            func.count(case((asked.c.from_memory > 0, 1))).label("from_memory"),
            func.count(case((asked.c.helped > 0, 1))).label("confirmed_helpful"),
            func.count(case((asked.c.repeated > 0, its_case)).distinct()).label("repeat_contacts"),
            func.count(case((asked.c.gap > 0, 1))).label("playbook_gaps"),
        )
    )
    closed = await tx.rows(
        select(func.min(tickets.c.opened_at).label("opened_at"), func.max(tickets.c.resolved_at).label("resolved_at"))
        .where(week.holds(tickets.c.resolved_at), IS_OUR_THREAD)
        .group_by(_CASE)
    )
    seconds = [max((row["resolved_at"] - row["opened_at"]).total_seconds(), 0) for row in closed]
    # The try that taught a fix is as old as its first source, and is no reuse of it.
    known_before = exists().where(
        fix_sources.c.fix_id == attempts.c.fix_id, fix_sources.c.state == State.LIVE, fix_sources.c.at < attempts.c.at
    )
    reuses = await tx.column(
        select(attempts.c.worked)
        .where(week.holds(attempts.c.at), known_before)
        .where(exists().where(tickets.c.id == attempts.c.ticket_id, IS_OUR_THREAD))
    )
    on_time = await _promises_on_time(tx, week, today)
    return Figures(
        week.monday,
        **counts,
        resolved=len(seconds),
        time_to_resolve=timedelta(seconds=median(seconds)) if seconds else None,
        fixes_reused=len(reuses),
        fixes_worked=sum(reuses),
        promises_due=len(on_time),
        promises_on_time=sum(on_time),
    )


async def gaps(tx: Transaction, week: Week, *, offset: int = 0, limit: int | None = None) -> list[Gap]:
    """Newest first."""
    asked = _questions(week).subquery()
    chosen = (
        select(asked, tickets.c.ref.label("ticket_ref"))
        .join_from(asked, tickets, tickets.c.id == asked.c.ticket_id)
        .where(asked.c.gap > 0)
        .order_by(asked.c.at.desc())
    )
    return [as_value(Gap, row) for row in await tx.rows(chosen.offset(offset).limit(limit))]


def _questions(week: Week) -> Select[Any]:
    """A question that was answered again, as after picking the customer or switching memory, counts once."""

    def ever(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return func.max(cast(condition, Integer))

    searched = (answers.c.memory == MemoryState.OK) & answers.c.outage_id.is_(None)
    # A customer's own earlier fix is in the playbook too, though their answers give it as history.
    own_fix = exists().where(evidence.c.answer_id == answers.c.id, evidence.c.related, evidence.c.fix_id.is_not(None))
    of_project = exists().where(subjects.c.key == answers.c.subject_key, subjects.c.kind == SubjectKind.PROJECT)
    is_private = exists().where(tickets.c.id == answers.c.ticket_id, tickets.c.private)
    return (
        select(
            answers.c.ticket_id,
            answers.c.question,
            func.min(answers.c.at).label("at"),
            ever(answers.c.from_memory).label("from_memory"),
            ever(answers.c.from_memory & _is_confirmed()).label("helped"),
            ever(answers.c.repeat_contact).label("repeated"),
            (ever(searched & (answers.c.question != "")) - ever(answers.c.from_playbook | own_fix)).label("gap"),
        )
        .where(week.holds(answers.c.at), ~of_project, ~is_private, answers.c.memory != NOT_SEARCHED)
        .group_by(answers.c.ticket_id, answers.c.question)
    )


def _is_confirmed() -> ColumnElement[bool]:
    """Someone marked the answer helpful, or a fix that it cited worked in its thread. Nobody marked it wrong."""
    rated = exists().where(flags.c.answer_id == answers.c.id, flags.c.number.is_(None))
    worked = exists().where(
        evidence.c.answer_id == answers.c.id,
        evidence.c.cited,
        attempts.c.fix_id == evidence.c.fix_id,
        attempts.c.ticket_id == answers.c.ticket_id,
        attempts.c.worked,
    )
    return (rated.where(flags.c.verdict == Rating.HELPFUL) | worked) & ~rated.where(flags.c.verdict == Rating.WRONG)


async def _promises_on_time(tx: Transaction, week: Week, today: date) -> list[bool]:
    """For each promise due that week whose fate is known. An import doesn't say when one was kept."""
    rows = await tx.rows(
        select(*promises.c["state", "due", "closed_at"]).where(
            promises.c.state.in_([PromiseState.OPEN, PromiseState.KEPT]),
            promises.c.due >= week.monday,
            promises.c.due < week.monday + timedelta(weeks=1),
        )
    )
    kept = [row["closed_at"].astimezone(week.zone).date() <= row["due"] for row in rows if row["closed_at"]]
    return kept + [False for row in rows if row["state"] == PromiseState.OPEN and row["due"] < today]
