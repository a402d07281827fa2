"""Correcting and retracting what is remembered, undoing that, and telling the threads that it reached."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.desk import Desk, Refusal
from bot.features.post_kinds import LeadPost
from memory.ledger import Transaction, audit, corrections, entries, fixes, flags, mentions, new_id, now, posts, tickets
from memory.ledger.corrections import Change, Correction
from memory.ledger.rows import clean
from memory.values import Entry, EntryKind, Fix, ResolutionDraft, SourceKind, State
from memory.values.phrasing import covers, fingerprint

Memory = Entry | Fix
Edit = tuple[Memory, Mapping[str, Any]]

_RETRACT = {"state": State.RETRACTED}
_GONE = "This memory is no longer held: its author deleted it, or its customer was erased."


async def find(tx: Transaction, source_id: str) -> Memory | None:
    """The entry or fix with this ID, unless its words are gone."""
    found = await fixes.get(tx, source_id) or await entries.get(tx, source_id)
    return found if found and found.state in (State.LIVE, State.RETRACTED) else None


def require_live(memory: Memory | None) -> Memory:
    if memory is None:
        raise Refusal(_GONE)
    if memory.state is State.RETRACTED:
        raise Refusal("This has already been retracted. To bring it back, undo that under Changes in App Home.")
    return memory


async def retract(desk: Desk, source_id: str, reason: str, *, by: str) -> str:
    """Take an entry or a fix out of memory, with what repeats it on the tickets that it closed. Returns the batch."""
    async with desk.ledger.write() as tx:
        memory = require_live(await find(tx, source_id))
        echoes: list[Edit] = [(entry, _RETRACT) for entry in await echoes_of(tx, memory)]
        return await _apply(tx, [(memory, _RETRACT), *echoes], Change.RETRACTED, reason, by)


async def correct(desk: Desk, source_id: str, revision: int, words: ResolutionDraft, reason: str, *, by: str) -> str:
    """Reword the `revision` that the lead was shown. An entry's new text is `words.fix`. Returns the batch."""
    async with desk.ledger.write() as tx:
        memory = require_live(await find(tx, source_id))
        if memory.revision != revision:
            raise Refusal("This changed while you were editing it. Close the form and open it again.", field="text")
        if isinstance(memory, Fix):
            _check(words)
            given = {"problem": words.problem, "text": words.fix, "router": words.router}
            wanted = {name: await mentions.scrub(tx, text) for name, text in given.items()}
        else:
            wanted = {"text": clean(words.fix)}
        if not wanted["text"]:
            raise Refusal("Write the right words. To take it out altogether, use Retract.", field="text")
        if not (changed := {name: text for name, text in wanted.items() if text != getattr(memory, name)}):
            raise Refusal("Nothing was changed.", field="text")
        edits: list[Edit] = [(memory, changed)]
        if fingerprint(wanted["text"]) != fingerprint(memory.text):
            for entry in await echoes_of(tx, memory):
                is_ending = entry.kind is EntryKind.RESOLUTION
                if is_ending or not covers(entry.text, wanted["text"], share=1):
                    edits.append((entry, {"text": wanted["text"]} if is_ending else _RETRACT))
        return await _apply(tx, edits, Change.CORRECTED, reason, by)


async def undo(desk: Desk, batch: str, *, by: str) -> None:
    """Put back all that the batch changed. Corrections that were posted say that they were taken back."""
    async with desk.ledger.write() as tx:
        made = await _standing(tx, batch)
        if await corrections.is_overtaken(tx, batch):
            raise Refusal("This memory has been changed again since. Undo the later change first.")
        if not made[0].before or await find(tx, made[0].source_id) is None:
            raise Refusal(_GONE)
        for one in made:
            if one.before and (memory := await find(tx, one.source_id)):
                state = {"state": State(one.before["state"])} if "state" in one.before else {}
                await _store(tx, replace(memory, **{**one.before, **state}), "restored", batch, by)
        await corrections.mark_undone(tx, batch, by=by)
        await posts.refresh(tx, ref=batch)


async def tell_threads(desk: Desk, batch: str, *, by: str) -> None:
    """Post the correction in each thread whose answer was given the memory, once."""
    async with desk.ledger.write() as tx:
        await _standing(tx, batch)
        reached = {use.ticket_id for use in await corrections.uses_before(tx, batch) if not use.shadow}
        for ticket in (await tickets.many(tx, reached)).values():
            await posts.reply(tx, ticket, LeadPost.CORRECTION, batch)
            await audit.record(tx, by, "correction.posted", ticket.id, subject_key=ticket.subject_key, detail=batch)


async def add_fix(desk: Desk, words: ResolutionDraft, *, by: str) -> tuple[Fix, bool]:
    """A lead's own entry, and whether it is new. A fix that the playbook already has gains the problem."""
    _check(words)
    async with desk.ledger.write() as tx:
        at = now()
        fix = await fixes.teach(tx, None, words, by=by, at=at)
        if fix.state is State.RETRACTED:
            raise Refusal("A lead retracted this very fix. Undo that under Changes in App Home.", field="text")
        await audit.record(tx, by, "fix.added", fix.id)
    return fix, fix.created_at == at


async def keep_fix(desk: Desk, fix_id: str, *, by: str) -> None:
    """Leave a failing fix as it is. It returns to the review queue if it goes on failing."""
    async with desk.ledger.write() as tx:
        fix, batch = require_live(await find(tx, fix_id)), new_id()
        kept = Correction(batch, batch, SourceKind.FIX, fix.id, Change.KEPT, {}, "", by, fix.revision, now())
        await corrections.add(tx, [kept])
        await audit.record(tx, by, "fix.kept", fix.id)


def _check(words: ResolutionDraft) -> None:
    for name, text in (("problem", words.problem), ("text", words.fix)):
        if not any(map(str.isalnum, text)):
            raise Refusal("Say it in words.", field=name)


async def _standing(tx: Transaction, batch: str) -> list[Correction]:
    made = await corrections.of_batch(tx, batch)
    if not made:
        raise Refusal(_GONE)
    if made[0].undone_at:
        raise Refusal("This change has already been undone.")
    return made


async def echoes_of(tx: Transaction, memory: Memory) -> list[Entry]:
    """A fix also stands in its own customers' histories: as the ticket's ending, and in the report of it."""
    if isinstance(memory, Fix):
        said = await corrections.entries_solved_by(tx, memory.id)
    else:
        said = await entries.of_tickets(tx, [memory.ticket_id]) if memory.kind is EntryKind.RESOLUTION else []
    endings = {entry.ticket_id: entry for entry in said if entry.kind is EntryKind.RESOLUTION}

    def repeats(entry: Entry) -> bool:
        ending = endings.get(entry.ticket_id, memory)
        if entry.kind is EntryKind.MESSAGE:
            return covers(entry.text, memory.text) or covers(entry.text, ending.text)
        return entry is ending

    return [entry for entry in said if entry.id != memory.id and repeats(entry)]


async def _apply(tx: Transaction, edits: Sequence[Edit], action: Change, reason: str, by: str) -> str:
    reason = await mentions.scrub(tx, reason)  # it is posted in other customers' threads
    if not reason:
        raise Refusal("Give a reason: agents will read it.", field="reason")
    batch, made = new_id(), list[Correction]()
    for memory, changed in edits:
        kind = SourceKind.FIX if isinstance(memory, Fix) else SourceKind.ENTRY
        wanted = {**changed, "corrected": True} if kind is SourceKind.ENTRY else changed
        did = Change.RETRACTED if "state" in changed else action
        await _store(tx, replace(memory, **wanted), did, batch, by)
        before = {name: getattr(memory, name) for name in wanted}
        id_ = new_id() if made else batch
        made.append(Correction(id_, batch, kind, memory.id, did, before, reason, by, memory.revision + 1, now()))
    await corrections.add(tx, made)
    await flags.close_about(tx, [one.source_id for one in made], by=by)
    return batch


async def _store(tx: Transaction, memory: Memory, verb: str, batch: str, by: str) -> None:
    if isinstance(memory, Fix):
        await fixes.revise(tx, memory)
        await audit.record(tx, by, f"fix.{verb}", memory.id, detail=batch)
        for resolution_id in await corrections.resolutions_with(tx, memory.id):
            await posts.refresh(tx, ref=resolution_id)
    elif ticket := await tickets.get(tx, memory.ticket_id):
        await entries.revise(tx, ticket, memory)
        await audit.record(tx, by, f"entry.{verb}", memory.id, subject_key=ticket.subject_key, detail=batch)
