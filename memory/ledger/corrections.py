"""A lead's changes to entries and fixes, each with what an undo restores, and the answers that they bear on."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, bindparam, cast, exists, func, select

from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value
from memory.ledger.schema import answers, corrections, entries, evidence, evidence_sources, posts, resolutions
from memory.values import Answer, Entry, SourceKind, State


class Change(StrEnum):
    CORRECTED = "corrected"
    RETRACTED = "retracted"
    KEPT = "kept"
    """A lead looked at a failing fix and left it as it is."""


@dataclass(frozen=True)
class Correction:
    """One row's change. `before` holds the fields that changed, and `revision` is the one that the change made.

    The row that the lead chose has the batch's ID as its own; the rest said the same thing elsewhere.
    """

    id: str
    batch: str
    source_kind: SourceKind
    source_id: str
    action: Change
    before: Mapping[str, Any]
    reason: str
    by: str
    revision: int
    at: datetime
    undone_at: datetime | None = None
    undone_by: str = ""


@dataclass(frozen=True)
class Use:
    """An answer that was given a memory. It was only background unless `related`."""

    answer_id: str
    ticket_id: str
    subject_key: str | None
    at: datetime
    asked_by: str
    question: str
    shadow: bool
    related: bool
    cited: bool


_CHANGES = corrections.c.action != Change.KEPT


async def add(tx: Transaction, made: Sequence[Correction]) -> None:
    await tx.run(corrections.insert(), [vars(one) | {"before": json.dumps(one.before)} for one in made])


async def of_batch(tx: Transaction, batch: str) -> list[Correction]:
    """The chosen row first."""
    return sorted(await _read(tx, _where(corrections.c.batch == batch)), key=lambda one: one.id != batch)


_OF_SOURCES = (
    select(corrections).where(corrections.c.source_id.in_(bindparam("ids")), _CHANGES).order_by(corrections.c.at)
)


async def of_sources(tx: Transaction, source_ids: Collection[str]) -> list[Correction]:
    """Oldest first, those that were undone included."""
    return await _read(tx, _OF_SOURCES, ids=list(source_ids))


async def newest(tx: Transaction, *, offset: int, limit: int) -> list[Correction]:
    """The chosen row of each batch."""
    chosen = _where(corrections.c.id == corrections.c.batch).order_by(corrections.c.at.desc())
    return await _read(tx, chosen.offset(offset).limit(limit))


async def is_overtaken(tx: Transaction, batch: str) -> bool:
    """Whether a later change to one of the batch's rows still stands."""
    later = corrections.alias()
    stands = exists().where(
        later.c.source_id == corrections.c.source_id,
        later.c.revision > corrections.c.revision,
        later.c.undone_at.is_(None),
        later.c.action != Change.KEPT,
    )
    return await tx.row(select(corrections.c.id).where(corrections.c.batch == batch, stands).limit(1)) is not None


async def overtook(tx: Transaction, answer: Answer) -> bool:
    """Whether a lead changed one of this answer's memories while it was being written."""
    read = {source.id: source.revision for item in answer.briefing.memories for source in item.sources}
    return any(one.revision > read[one.source_id] for one in await of_sources(tx, read))


async def mark_undone(tx: Transaction, batch: str, *, by: str) -> None:
    await tx.run(corrections.update().where(corrections.c.batch == batch).values(undone_at=now(), undone_by=by))


async def entries_solved_by(tx: Transaction, fix_id: str) -> list[Entry]:
    """The live entries of every ticket that stands resolved with this fix."""
    solved = select(resolutions.c.ticket_id).where(resolutions.c.fix_id == fix_id, ~resolutions.c.undone)
    rows = await tx.rows(select(entries).where(entries.c.ticket_id.in_(solved), entries.c.state == State.LIVE))
    return [as_value(Entry, row) for row in rows]


async def resolutions_with(tx: Transaction, fix_id: str) -> list[str]:
    """The IDs of the standing resolutions of Slack threads that name this fix."""
    answered = exists().where(answers.c.ticket_id == resolutions.c.ticket_id)
    return await tx.column(
        select(resolutions.c.id).where(resolutions.c.fix_id == fix_id, ~resolutions.c.undone, answered)
    )


async def uses_before(tx: Transaction, batch: str, ticket_id: str | None = None) -> list[Use]:
    """Every answer that was given one of the batch's rows as it read before the change, newest first."""
    grouped = answers.c["id", "ticket_id", "subject_key", "at", "asked_by", "question", "shadow"]
    used = (
        select(
            *grouped,
            answers.c.id.label("answer_id"),
            func.max(cast(evidence.c.related, Integer)).label("related"),
            func.max(cast(evidence.c.cited, Integer)).label("cited"),
        )
        .join_from(corrections, evidence_sources, evidence_sources.c.source_id == corrections.c.source_id)
        .join(answers, answers.c.id == evidence_sources.c.answer_id)
        .join(evidence, (evidence.c.answer_id == answers.c.id) & (evidence.c.number == evidence_sources.c.number))
        .where(corrections.c.batch == batch, evidence_sources.c.revision < corrections.c.revision, answers.c.body != "")
    )
    if ticket_id:
        used = used.where(answers.c.ticket_id == ticket_id)
    return [as_value(Use, row) for row in await tx.rows(used.group_by(*grouped).order_by(answers.c.at.desc()))]


async def told(tx: Transaction, batch: str) -> list[str]:
    """The IDs of the tickets in whose threads the correction was posted."""
    return await tx.column(select(posts.c.ticket_id).where(posts.c.ref == batch))


async def count_uses(tx: Transaction, source_ids: Collection[str]) -> int:
    given = select(func.count(evidence_sources.c.answer_id.distinct()))
    return int(await tx.value(given.where(evidence_sources.c.source_id.in_(source_ids))))


def _where(condition: ColumnElement[bool]) -> Select[Any]:
    return select(corrections).where(condition, _CHANGES)


async def _read(tx: Transaction, chosen: Select[Any], **values: object) -> list[Correction]:
    rows = await tx.rows(chosen, values)
    return [as_value(Correction, {**row, "before": json.loads(row["before"] or "{}")}) for row in rows]
