"""Flagging an answer, and what a lead reads when looking into one. Each look is recorded in the audit trail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.desk import Desk, Refusal
from bot.features import corrections as correcting
from bot.features.corrections import Memory
from bot.features.records import stored_answer
from memory.ledger import Transaction, answers, audit, corrections, entries, fixes, flags, mentions, tickets
from memory.ledger.corrections import Correction, Use
from memory.ledger.flags import Flag, Verdict
from memory.values import Answer, Entry, Evidence, SourceKind, State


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


@dataclass(frozen=True)
class Held:
    """An entry or a fix as it reads now, with the newest change to it that stands."""

    memory: Memory
    uses: int
    change: Correction | None


@dataclass(frozen=True)
class Impact:
    """A change and its reach. `echoes` counts the entries that repeated the memory; `told` are tickets' IDs."""

    change: Correction
    memory: Memory | None
    echoes: int
    uses: Sequence[Use]
    told: frozenset[str]

    @property
    def untold(self) -> set[str]:
        return {use.ticket_id for use in self.uses if not use.shadow} - self.told


@dataclass(frozen=True)
class Erratum:
    """A change as one thread is told of it: what its own answer was given, and the new words if there are any."""

    change: Correction
    was: str
    now: str


async def flag(desk: Desk, answer_id: str, number: int | None, verdict: Verdict, reason: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        answer = await stored_answer(tx, answer_id)
        if number is not None:
            memory_of(answer, number)
        reason = await mentions.scrub(tx, reason)
        if verdict is Verdict.WRONG and not reason:
            raise Refusal("Say what is wrong, so that a lead can mend it.", field="reason")
        await flags.put(tx, answer.id, number, verdict, reason, by=by)
        action, detail = ("memory.flagged", str(number)) if number else (f"answer.marked_{verdict}", "")
        await audit.record(tx, by, action, answer.id, subject_key=subject_of(answer), detail=detail)


async def close_flag(desk: Desk, flag_id: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        if await flags.close(tx, flag_id, by=by):
            await audit.record(tx, by, "flag.closed", flag_id)


def memory_of(answer: Answer, number: int) -> Evidence:
    if item := next((item for item in answer.briefing.evidence if item.number == number), None):
        return item
    raise Refusal("This answer no longer holds that memory.")


async def flagged_memory(tx: Transaction, flag: Flag) -> Evidence | None:
    answer = await answers.get(tx, flag.answer_id) if flag.number else None
    return next((item for item in answer.briefing.evidence if item.number == flag.number), None) if answer else None


def subject_of(answer: Answer) -> str | None:
    subject = answer.briefing.customer or answer.briefing.project
    return subject.key if subject else None


async def audit_answer(desk: Desk, answer_id: str, *, by: str) -> Audit:
    async with desk.ledger.write() as tx:
        answer = await stored_answer(tx, answer_id)
        await audit.record(tx, by, "answer.audited", answer.id, subject_key=subject_of(answer))
        since = {item.number: await _since(tx, item) for item in answer.briefing.evidence}
        return Audit(answer, await flags.on_answer(tx, answer.id), since)


async def look_at(desk: Desk, source_ids: Sequence[str], *, by: str) -> list[Held]:
    """Those of these entries and fixes that are still held."""
    found = []
    async with desk.ledger.write() as tx:
        for source_id in source_ids:
            if memory := await correcting.find(tx, source_id):
                standing = [one for one in await corrections.of_sources(tx, [source_id]) if not one.undone_at]
                echoes = [entry.id for entry in await correcting.echoes_of(tx, memory)]
                uses = await corrections.count_uses(tx, [source_id, *echoes])
                found.append(Held(memory, uses, standing[-1] if standing else None))
                await audit.record(tx, by, "memory.viewed", source_id, subject_key=await _owner(tx, memory))
    return found


async def impact(desk: Desk, batch: str, *, by: str) -> Impact:
    async with desk.ledger.read() as tx:
        made = await corrections.of_batch(tx, batch)
        if not made:
            raise Refusal("This change is no longer held: its customer was erased.")
        memory = await correcting.find(tx, made[0].source_id)
        told = frozenset(await corrections.told(tx, batch))
        found = Impact(made[0], memory, len(made) - 1, await corrections.uses_before(tx, batch), told)
    async with desk.ledger.write() as tx:
        await audit.record(tx, by, "correction.viewed", batch, subject_key=await _owner(tx, memory))
    return found


async def correction_for(tx: Transaction, batch: str, ticket_id: str) -> Erratum | None:
    """It quotes nothing that the thread couldn't already see, or that is now another customer's."""
    made, uses = await corrections.of_batch(tx, batch), await corrections.uses_before(tx, batch, ticket_id)
    answer = await answers.get(tx, uses[0].answer_id) if uses else None
    for change in made:
        for item in answer.briefing.evidence if answer else ():
            if any(source.id == change.source_id for source in item.sources):
                memory, was = await correcting.find(tx, made[0].source_id), item.text
                if made[0].source_kind is SourceKind.FIX:
                    return Erratum(made[0], item.fix or was, memory.text if memory else "")
                if isinstance(memory, Entry) and await _owner(tx, memory) == uses[0].subject_key:
                    was = (
                        await mentions.mask_others(tx, made[0].before.get("text", memory.text), uses[0].subject_key)
                    )[0]
                    return Erratum(made[0], was, memory.bank_text)
                return Erratum(made[0], was, "")
    return None


async def _since(tx: Transaction, item: Evidence) -> Since:
    read = {source.id: source.revision for source in item.sources}
    held: list[Memory] = [*await entries.many(tx, read), *(await fixes.many(tx, read)).values()]
    later = [one for one in await corrections.of_sources(tx, read) if one.revision > read[one.source_id]]
    return Since(
        tuple({one.batch: one for one in later}.values()),
        edited=not later and any(one.revision > read[one.id] for one in held),
        gone=len(held) < len(read) or any(one.state in (State.DELETED, State.ERASED) for one in held),
        live=any(one.state is State.LIVE for one in held),
    )


async def _owner(tx: Transaction, memory: Memory | None) -> str | None:
    ticket = await tickets.get(tx, memory.ticket_id) if isinstance(memory, Entry) else None
    return ticket.subject_key if ticket else None
