"""Correcting and retracting what is remembered, undoing that, and telling the threads that it reached."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from bot.desk import Desk, Refusal
from bot.features import cautions
from bot.features.lists import Labels, Listing, Window, labels_for
from bot.features.workspace import name_of
from memory.ledger import (
    Transaction,
    answers,
    audit,
    corrections,
    entries,
    fixes,
    flags,
    mentions,
    new_id,
    now,
    posts,
    tickets,
    worklists,
)
from memory.ledger.corrections import Change, Correction, Use
from memory.ledger.jobs import Priority
from memory.ledger.rows import clean
from memory.ledger.scrubbing import scrub
from memory.ledger.worklists import FailingFix
from memory.privacy.scrubbing import Keep, lexicon
from memory.privacy.spans import MASK
from memory.values import Caution, Entry, EntryKind, Fix, ResolutionDraft, Risk, SourceKind, State
from memory.values.phrasing import covers, fingerprint

Memory = Entry | Fix
Edit = tuple[Memory, Mapping[str, Any]]

CORRECTION_POST = "correction"
FAILURES_COUNT_FOR = timedelta(days=30)
_TOKEN = re.compile(r"\w+(?:[.@-]\w+)*")
_RETRACT = {"state": State.RETRACTED}
_GONE = "This memory is no longer held: its author deleted it, or its customer was erased."


@dataclass(frozen=True)
class Held:
    """An entry or a fix as it reads now, with the newest change to it that stands."""

    memory: Memory
    uses: int
    change: Correction | None
    labels: Labels


@dataclass(frozen=True)
class Impact:
    """A change and its reach. `echoes` counts the entries that repeated the memory; `told` are tickets' IDs."""

    change: Correction
    memory: Memory | None
    echoes: int
    uses: Sequence[Use]
    told: frozenset[str]
    page: Listing[Use]

    @property
    def untold(self) -> set[str]:
        return {use.ticket_id for use in self.uses if not use.shadow} - self.told


@dataclass(frozen=True)
class Erratum:
    """A change as one thread is told of it: what its own answer was given, and the new words if there are any.

    Of a reworded or withheld playbook fix there is no `was`: what the lead took out may be another customer's.
    """

    change: Correction
    was: str
    now: str
    lead: str
    caution: Caution = field(default_factory=Caution)


async def _find(tx: Transaction, source_id: str) -> Memory | None:
    """The entry or fix with this ID, unless its words are gone."""
    found = await fixes.get(tx, source_id) or await entries.get(tx, source_id)
    return found if found and found.state in (State.LIVE, State.RETRACTED) else None


def _require_live(memory: Memory | None) -> Memory:
    if memory is None:
        raise Refusal(_GONE)
    if memory.state is State.RETRACTED:
        raise Refusal("This has already been retracted. To bring it back, undo that under Changes in App Home.")
    return memory


async def retract(desk: Desk, source_id: str, reason: str, *, by: str, withhold: bool = False) -> str:
    """Take an entry or a fix out of memory, with what repeats it on the tickets that it closed. Returns the batch.

    With `withhold`, a fix's words also leave the threads that were given it.
    """
    async with desk.ledger.write() as tx:
        memory = _require_live(await _find(tx, source_id))
        echoes: list[Edit] = [(entry, _RETRACT) for entry in await _echoes_of(tx, memory)]
        changed: Mapping[str, Any] = _RETRACT
        if withhold and isinstance(memory, Fix):
            changed = {**_RETRACT, "withheld": True}
            reason = _without_what_went(reason, [memory.problem, memory.text, memory.router, memory.caveat], [])
        batch = await _apply_edits(tx, [(memory, changed), *echoes], Change.RETRACTED, reason, by)
        await _refresh_threads(tx, batch)
        return batch


async def retire(desk: Desk, fix_id: str, *, by: str) -> str:
    """Take a fix out of the playbook, and leave its customers' histories as they are. Returns the batch."""
    async with desk.ledger.write() as tx:
        fix = _require_live(await _find(tx, fix_id))
        return await _apply_edits(tx, [(fix, _RETRACT)], Change.RETRACTED, "Retired in the review of fixes.", by)


async def correct(
    desk: Desk, source_id: str, revision: int, words: ResolutionDraft, reason: str, *, by: str, risk: Risk | None = None
) -> str:
    """Reword the `revision` that the lead was shown, and mark a fix with `risk` or with none. Returns the batch.

    An entry's new text is `words.fix`.
    """
    async with desk.ledger.write() as tx:
        memory = _require_live(await _find(tx, source_id))
        if memory.revision != revision:
            raise Refusal("This changed while you were editing it. Close the form and open it again.", field="text")
        if isinstance(memory, Fix):
            _require_words(words)
            given = {"problem": words.problem, "text": words.fix, "router": words.router, "caveat": words.caveat}
            wanted = {name: await scrub(tx, text, keep=Keep.TEAMS_OWN) for name, text in given.items()}
        else:
            wanted = {"text": clean(words.fix)}
        if not wanted["text"]:
            raise Refusal("Write the right words. To take it out altogether, use Retract.", field="text")
        changed = {name: text for name, text in wanted.items() if text != getattr(memory, name)}
        marked = _marking(memory, risk) if isinstance(memory, Fix) else {}
        if not (changed or marked):
            raise Refusal("Nothing was changed.", field="text")
        edits: list[Edit] = [(memory, {**changed, **marked} | ({"router_edited": True} if "router" in changed else {}))]
        if fingerprint(wanted["text"]) != fingerprint(memory.text):
            for entry in await _echoes_of(tx, memory):
                is_ending = entry.kind is EntryKind.RESOLUTION
                if is_ending or not covers(entry.text, wanted["text"], share=1):
                    edits.append((entry, {"text": wanted["text"]} if is_ending else _RETRACT))
        if isinstance(memory, Fix):
            reason = _without_what_went(reason, [getattr(memory, name) for name in changed], list(wanted.values()))
        batch = await _apply_edits(tx, edits, Change.CORRECTED, reason, by)
        await _refresh_threads(tx, batch)
        return batch


async def undo(desk: Desk, batch: str, *, by: str) -> None:
    """Put back all that the batch changed. Corrections that were posted say that they were taken back."""
    async with desk.ledger.write() as tx:
        made = await _batch_in_force(tx, batch)
        if await corrections.is_overtaken(tx, batch):
            raise Refusal("This memory has been changed again since. Undo the later change first.")
        if not made[0].before or await _find(tx, made[0].source_id) is None:
            raise Refusal(_GONE)
        for one in made:
            if one.before and (memory := await _find(tx, one.source_id)):
                state = {"state": State(one.before["state"])} if "state" in one.before else {}
                await _save_revision(tx, replace(memory, **{**one.before, **state}), "restored", batch, by)
        await corrections.mark_undone(tx, batch, by=by)
        await posts.refresh(tx, ref=batch)
        await _refresh_threads(tx, batch)


async def tell_threads(desk: Desk, batch: str, *, by: str) -> None:
    """Post the correction in each thread whose answer was given the memory, once."""
    async with desk.ledger.write() as tx:
        await _batch_in_force(tx, batch)
        reached = {use.ticket_id for use in await corrections.uses_before(tx, batch) if not use.shadow}
        for ticket in (await tickets.many(tx, reached)).values():
            await posts.reply(tx, ticket, CORRECTION_POST, batch)
            await audit.record(tx, by, "correction.posted", ticket.id, subject_key=ticket.subject_key, detail=batch)


async def add_fix(desk: Desk, words: ResolutionDraft, *, by: str, risk: Risk | None = None) -> tuple[Fix, bool]:
    """A lead's own entry, and whether it is new. A fix that the playbook already has gains the problem."""
    _require_words(words)
    async with desk.ledger.write() as tx:
        at = now()
        fix = await fixes.teach(tx, None, words, by=by, at=at)
        if fix.state is State.RETRACTED:
            raise Refusal("A lead retracted this very fix. Undo that under Changes in App Home.", field="text")
        if risk and (marked := _marking(fix, risk)):
            fix = await fixes.revise(tx, replace(fix, **marked))
        await audit.record(tx, by, "fix.added", fix.id)
    return fix, fix.created_at == at


async def keep_fix(desk: Desk, fix_id: str, *, by: str) -> None:
    """Leave a failing fix as it is. It returns to the review queue if it goes on failing."""
    async with desk.ledger.write() as tx:
        fix, batch = _require_live(await _find(tx, fix_id)), new_id()
        kept = Correction(batch, batch, SourceKind.FIX, fix.id, Change.KEPT, {}, "", by, fix.revision, now())
        await corrections.add(tx, [kept])
        await audit.record(tx, by, "fix.kept", fix.id)


async def look_at(desk: Desk, source_ids: Sequence[str], *, by: str) -> list[Held]:
    """Those of these entries and fixes that are still held. Each look is recorded in the audit trail."""
    found = []
    async with desk.ledger.write() as tx:
        for source_id in source_ids:
            if memory := await _find(tx, source_id):
                standing = [one for one in await corrections.of_sources(tx, [source_id]) if not one.undone_at]
                echoes = [entry.id for entry in await _echoes_of(tx, memory)]
                uses = await corrections.count_uses(tx, [source_id, *echoes])
                labels = await labels_for(tx, [_ticket_id(memory)])
                found.append(Held(memory, uses, standing[-1] if standing else None, labels))
                await audit.record(tx, by, "memory.viewed", source_id, subject_key=await _subject_key(tx, memory))
    return found


async def look_at_live(desk: Desk, source_id: str, *, by: str) -> Held:
    """A memory that can still be corrected or retracted, or a `Refusal`."""
    found = await look_at(desk, [source_id], by=by)
    _require_live(found[0].memory if found else None)
    return found[0]


async def impact(desk: Desk, batch: str, window: Window, *, by: str) -> Impact:
    async with desk.ledger.read() as tx:
        made = await corrections.of_batch(tx, batch)
        if not made:
            raise Refusal("This change is no longer held: its customer was erased.")
        memory, uses = await _find(tx, made[0].source_id), await corrections.uses_before(tx, batch)
        shown = uses[window.offset :][: window.limit]
        page = Listing.of(shown, window, await labels_for(tx, [_ticket_id(memory), *(use.ticket_id for use in shown)]))
        told = frozenset(await corrections.told(tx, batch))
    async with desk.ledger.write() as tx:
        await audit.record(tx, by, "correction.viewed", batch, subject_key=await _subject_key(tx, memory))
    return Impact(made[0], memory, len(made) - 1, uses, told, page)


async def erratum(desk: Desk, batch: str, ticket_id: str) -> Erratum | None:
    """It quotes nothing that the thread couldn't already see, or that is now another customer's."""
    async with desk.ledger.read() as tx:
        made, uses = await corrections.of_batch(tx, batch), await corrections.uses_before(tx, batch, ticket_id)
        answer = await answers.get(tx, uses[0].answer_id) if uses else None
        evidence = answer.briefing.memories if answer else ()
        given = (item for one in made for item in evidence if any(one.source_id == each.id for each in item.sources))
        if (item := next(given, None)) is None:
            return None
        change, key = made[0], uses[0].subject_key
        memory, lead = await _find(tx, change.source_id), await name_of(tx, change.by)
        if change.source_kind is SourceKind.FIX:
            if not isinstance(memory, Fix) or memory.withheld:
                return Erratum(change, "", "", lead)
            is_reworded = change.action is Change.CORRECTED and not change.undone_at
            was = "" if is_reworded else item.fix or item.text
            return Erratum(change, was, memory.text, lead, cautions.of_fix(memory))
        if isinstance(memory, Entry) and await _subject_key(tx, memory) == key:
            was = (await mentions.mask_others(tx, change.before.get("text", memory.text), key))[0]
            return Erratum(change, was, memory.bank_text, lead)
        return Erratum(change, item.text, "", lead)


async def recent_changes(desk: Desk, window: Window) -> Listing[tuple[Correction, Memory | None]]:
    """Newest first, each with its memory as it reads now."""
    async with desk.ledger.read() as tx:
        made = await corrections.newest(tx, offset=window.offset, limit=window.limit)
        rows = [(one, await _find(tx, one.source_id)) for one in made]
        return Listing.of(rows, window, await labels_for(tx, [_ticket_id(memory) for _, memory in rows]))


async def failing_fixes(desk: Desk, window: Window) -> Listing[FailingFix]:
    async with desk.ledger.read() as tx:
        failing = await worklists.failing_fixes(tx, now() - FAILURES_COUNT_FOR)
    return Listing.of(failing[window.offset :], window, Labels({}, {}))


def _ticket_id(memory: Memory | None) -> str | None:
    return memory.ticket_id if isinstance(memory, Entry) else None


async def _subject_key(tx: Transaction, memory: Memory | None) -> str | None:
    ticket = await tickets.get(tx, _ticket_id(memory))
    return ticket.subject_key if ticket else None


def _require_words(words: ResolutionDraft) -> None:
    for name, text in (("problem", words.problem), ("text", words.fix)):
        if not any(map(str.isalnum, text)):
            raise Refusal("Say it in words.", field=name)


def _marking(fix: Fix, risk: Risk | None) -> dict[str, Any]:
    """The fields that change. An approval was given for another risk, so it lapses."""
    return {} if risk is fix.marked_risk else {"marked_risk": risk, "approved": False}


def _without_what_went(reason: str, before: Sequence[str], after: Sequence[str]) -> str:
    """A reason is posted, and may quote the very name or login that its edit takes out."""
    was, kept = (set(_TOKEN.findall(" ".join(texts).lower())) for texts in (before, after))
    known = lexicon()
    gone = {word for word in was - kept if len(word) > 3 and (word in known.everyday_given or not known.is_word(word))}
    return _TOKEN.sub(lambda word: MASK if word[0].lower() in gone else word[0], reason)


async def _refresh_threads(tx: Transaction, batch: str) -> None:
    """Posts that quote a reworded or withheld playbook fix follow it, behind live work."""
    change = (await corrections.of_batch(tx, batch))[0]
    if change.source_kind is SourceKind.FIX and (change.action is Change.CORRECTED or "withheld" in change.before):
        for ticket_id in {use.ticket_id for use in await corrections.uses_before(tx, batch)}:
            await posts.refresh(tx, ticket_id=ticket_id, priority=Priority.BACKGROUND)


async def _batch_in_force(tx: Transaction, batch: str) -> list[Correction]:
    made = await corrections.of_batch(tx, batch)
    if not made:
        raise Refusal(_GONE)
    if made[0].undone_at:
        raise Refusal("This change has already been undone.")
    return made


async def _echoes_of(tx: Transaction, memory: Memory) -> list[Entry]:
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


async def _apply_edits(tx: Transaction, edits: Sequence[Edit], action: Change, reason: str, by: str) -> str:
    reason = await scrub(tx, reason, keep=Keep.TEAMS_OWN)  # it is posted in other customers' threads
    if not reason:
        raise Refusal("Give a reason: agents will read it.", field="reason")
    batch, made = new_id(), list[Correction]()
    for memory, changed in edits:
        kind = SourceKind.FIX if isinstance(memory, Fix) else SourceKind.ENTRY
        wanted = {**changed, "corrected": True} if kind is SourceKind.ENTRY else changed
        did = Change.RETRACTED if "state" in changed else action
        await _save_revision(tx, replace(memory, **wanted), did, batch, by)
        before = {name: getattr(memory, name) for name in wanted}
        id_ = new_id() if made else batch
        made.append(Correction(id_, batch, kind, memory.id, did, before, reason, by, memory.revision + 1, now()))
    await corrections.add(tx, made)
    await flags.close_about(tx, [one.source_id for one in made], by=by)
    return batch


async def _save_revision(tx: Transaction, memory: Memory, verb: str, batch: str, by: str) -> None:
    if isinstance(memory, Fix):
        await fixes.revise(tx, memory)
        await audit.record(tx, by, f"fix.{verb}", memory.id, detail=batch)
        for resolution_id in await corrections.resolutions_with(tx, memory.id):
            await posts.refresh(tx, ref=resolution_id)
    elif ticket := await tickets.get(tx, memory.ticket_id):
        await entries.revise(tx, ticket, memory)
        await audit.record(tx, by, f"entry.{verb}", memory.id, subject_key=ticket.subject_key, detail=batch)
