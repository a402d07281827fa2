"""Agents' ratings of an answer, or of one of its memories."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Select, exists, func, select

from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value
from memory.ledger.schema import answers, evidence_sources, flags


class Rating(StrEnum):
    HELPFUL = "helpful"
    WRONG = "wrong"


@dataclass(frozen=True)
class Flag:
    """With a `number`, it is about that memory of the answer."""

    id: str
    answer_id: str
    number: int | None
    verdict: Rating
    reason: str
    by: str
    at: datetime
    reviewed_at: datetime | None
    ticket_id: str
    subject_key: str | None
    question: str


_OPEN = (flags.c.verdict == Rating.WRONG) & flags.c.reviewed_at.is_(None)
_FLAGS = (
    select(flags, *answers.c["ticket_id", "subject_key", "question"])
    .join_from(flags, answers, answers.c.id == flags.c.answer_id)
    .where(answers.c.body != "")
)


async def put(tx: Transaction, answer_id: str, number: int | None, verdict: Rating, reason: str, *, by: str) -> None:
    """One person has one verdict on one thing, and their latest stands."""
    given = {"answer_id": answer_id, "number": number, "verdict": verdict, "reason": reason, "by": by, "at": now()}
    await tx.upsert(flags, id=f"{answer_id}/{number or 0}/{by}", reviewed_at=None, reviewed_by="", **given)


async def on_answer(tx: Transaction, answer_id: str) -> list[Flag]:
    return await _read(tx, _FLAGS.where(flags.c.answer_id == answer_id).order_by(flags.c.at))


async def waiting(tx: Transaction, *, offset: int, limit: int) -> list[Flag]:
    """Those that say something is wrong and that no lead has dealt with, oldest first."""
    return await _read(tx, _FLAGS.where(_OPEN).order_by(flags.c.at, flags.c.id).offset(offset).limit(limit))


async def count_waiting(tx: Transaction) -> int:
    return int(await tx.value(select(func.count()).select_from(_FLAGS.where(_OPEN).subquery())))


async def close(tx: Transaction, flag_id: str, *, by: str) -> bool:
    return bool(
        await tx.run(flags.update().where(flags.c.id == flag_id, _OPEN).values(reviewed_at=now(), reviewed_by=by))
    )


async def close_about(tx: Transaction, source_ids: Collection[str], *, by: str) -> None:
    """A lead has changed these entries or fixes, which settles the flags on memories made from them."""
    made_from = exists().where(
        evidence_sources.c.answer_id == flags.c.answer_id,
        evidence_sources.c.number == flags.c.number,
        evidence_sources.c.source_id.in_(source_ids),
    )
    await tx.run(flags.update().where(_OPEN, made_from).values(reviewed_at=now(), reviewed_by=by))


async def _read(tx: Transaction, chosen: Select[tuple[object, ...]]) -> list[Flag]:
    return [as_value(Flag, row) for row in await tx.rows(chosen)]
