"""Flagging an answer, and what a lead reads when auditing one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from bot.desk import Desk, Refusal
from bot.features.corrections import Memory
from bot.features.lists import Labels, Listing, Window, labels_for
from bot.features.records import stored_answer
from memory.ledger import Transaction, answers, audit, corrections, entries, fixes, flags, worklists
from memory.ledger.corrections import Correction
from memory.ledger.flags import Flag, Rating
from memory.ledger.scrubbing import scrub
from memory.ledger.worklists import AnswerFilter
from memory.privacy.scrubbing import Keep
from memory.values import Answer, Evidence, State


@dataclass(frozen=True)
class Since:
    """What has happened to one of an answer's memories: leads' changes, or its author's edit or deletion."""

    corrections: tuple[Correction, ...] = ()
    edited: bool = False
    gone: bool = False
    live: bool = True


@dataclass(frozen=True)
class Audit:
    """`since` goes by evidence number."""

    answer: Answer
    flags: Sequence[Flag]
    since: Mapping[int, Since]
    labels: Labels


async def to_flag(desk: Desk, answer_id: str, number: int | None) -> tuple[Answer, Evidence | None]:
    """The answer, and with a `number` that memory of it."""
    async with desk.ledger.read() as tx:
        return await _flaggable(tx, answer_id, number)


async def flag(desk: Desk, answer_id: str, number: int | None, rating: Rating, reason: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        answer, _ = await _flaggable(tx, answer_id, number)
        reason = await scrub(tx, reason, keep=Keep.TEAMS_OWN)
        if rating is Rating.WRONG and not reason:
            raise Refusal("Say what is wrong, so that a lead can mend it.", field="reason")
        await flags.put(tx, answer.id, number, rating, reason, by=by)
        action, detail = ("memory.flagged", str(number)) if number else (f"answer.marked_{rating}", "")
        await audit.record(tx, by, action, answer.id, subject_key=subject_of(answer), detail=detail)


async def close_flag(desk: Desk, flag_id: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        if await flags.close(tx, flag_id, by=by):
            await audit.record(tx, by, "flag.closed", flag_id)


async def open_flags(desk: Desk, window: Window) -> Listing[tuple[Flag, Evidence | None]]:
    """Oldest first. A flag on a memory comes with that memory, as the answer was given it."""
    async with desk.ledger.read() as tx:
        waiting = await flags.waiting(tx, offset=window.offset, limit=window.limit)
        rows = []
        for one in waiting:
            answer = await answers.as_given(tx, one.answer_id) if one.number else None
            rows.append((one, _evidence(answer, one.number) if answer else None))
        return Listing.of(rows, window, await labels_for(tx, [one.ticket_id for one in waiting]))


def subject_of(answer: Answer) -> str | None:
    subject = answer.briefing.customer or answer.briefing.project
    return subject.key if subject else None


async def audit_answer(desk: Desk, answer_id: str, *, by: str) -> Audit:
    async with desk.ledger.write() as tx:
        answer = await answers.as_given(tx, answer_id) or await stored_answer(tx, answer_id)  # or its refusal
        await audit.record(tx, by, "answer.audited", answer.id, subject_key=subject_of(answer))
        since = {item.number: await _changes_since(tx, item) for item in answer.briefing.memories}
        labels = await labels_for(tx, [answer.ticket_id, *(item.ticket_id for item in answer.briefing.memories)])
        return Audit(answer, await flags.on_answer(tx, answer.id), since, labels)


async def recent_answers(
    desk: Desk, window: Window, *, subject_key: str, asked_by: str, day: date | None, only_shadow: bool
) -> Listing[Answer]:
    """Newest first. An empty filter lets everything through."""
    since = datetime.combine(day, time.min, desk.timezone) if day else None
    wanted = AnswerFilter(subject_key, asked_by, since, since + timedelta(days=1) if since else None, only_shadow)
    async with desk.ledger.read() as tx:
        ids = await worklists.answer_ids(tx, wanted, offset=window.offset, limit=window.limit)
        found = [answer for answer_id in ids if (answer := await answers.get(tx, answer_id))]
        return Listing.of(found, window, await labels_for(tx, [one.ticket_id for one in found]))


def _evidence(answer: Answer, number: int | None) -> Evidence | None:
    return next((item for item in answer.briefing.memories if item.number == number), None)


async def _flaggable(tx: Transaction, answer_id: str, number: int | None) -> tuple[Answer, Evidence | None]:
    answer = await stored_answer(tx, answer_id)
    item = _evidence(answer, number)
    if number is not None and item is None:
        raise Refusal("This answer no longer holds that memory.")
    return answer, item


async def _changes_since(tx: Transaction, item: Evidence) -> Since:
    read = {source.id: source.revision for source in item.sources}
    held: list[Memory] = [*await entries.many(tx, read), *(await fixes.many(tx, read)).values()]
    later = [one for one in await corrections.of_sources(tx, read) if one.revision > read[one.source_id]]
    return Since(
        tuple({one.batch: one for one in later}.values()),
        edited=not later and any(one.revision > read[one.id] for one in held),
        gone=len(held) < len(read) or any(one.state in (State.DELETED, State.ERASED) for one in held),
        live=any(one.state is State.LIVE for one in held),
    )
