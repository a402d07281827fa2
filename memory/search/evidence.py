"""From recalled memories to evidence. Whatever doesn't lead back to live ledger rows, as they read now, is dropped."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from memory.ledger import Transaction, recallable
from memory.ledger.documents import digest
from memory.ledger.recallable import LiveEntry, LiveSource
from memory.search.banks import Recalled
from memory.values import EntryKind, Evidence, EvidenceKind, Source, SourceKind, SubjectKind, TrackRecord

_MAX_CHARACTERS = 2_000
_MESSAGES_SHOWN = 3


@dataclass(frozen=True)
class Checked:
    """A memory of a customer or a project, with every entry that it was made from."""

    memory: Recalled
    entries: tuple[LiveEntry, ...]


async def check_entries(
    tx: Transaction, subject_key: str, memories: Sequence[Recalled], current_ticket: str | None = None
) -> list[Checked]:
    """Keep the memories whose entries are all live, unchanged, this subject's and not of the current ticket."""
    live = await recallable.entries_by_id(tx, subject_key, {origin.id for one in memories for origin in one.origins})
    digests = {id_: digest(entry.bank_text) for id_, entry in live.items() if entry.ticket_id != current_ticket}
    return [
        Checked(memory, tuple(live[origin.id] for origin in memory.origins))
        for memory in memories
        if memory.origins and all(digests.get(origin.id) == origin.digest for origin in memory.origins)
    ]


async def check_sources(tx: Transaction, memories: Sequence[Recalled]) -> list[tuple[Recalled, LiveSource]]:
    """Keep the playbook's memories of problems that are unchanged, each with its fix as that reads now."""
    facts = [(memory, memory.origins[0]) for memory in memories if memory.origins and not memory.observation]
    live = await recallable.sources_by_id(tx, {origin.id for _, origin in facts})
    return [
        (memory, source)
        for memory, origin in facts
        if (source := live.get(origin.id)) and digest(source.problem) == origin.digest
    ]


def of_ticket(entries: Sequence[LiveEntry], *, matched: Collection[str], fix_id: str | None) -> Evidence:
    """A ticket's problem, a few of its messages and its ending, from its entries, oldest first.

    `matched` are the IDs of those that are about the question, and `fix_id` is the fix that solved it, or
    blank for one that was kept out of the playbook.
    """
    ending = next((entry for entry in entries if entry.kind is EntryKind.RESOLUTION), None)
    said = [entry for entry in entries if entry is not ending]
    problem = next((entry for entry in reversed(said) if entry.kind is EntryKind.PROBLEM), said[0] if said else None)
    # Without an ending, the last messages are all that says what was done.
    others = [entry for entry in reversed(said) if entry is not problem and (entry.id in matched or not ending)]
    chosen = sorted(others, key=lambda entry: entry.id not in matched)[:_MESSAGES_SHOWN]
    told = [*filter(None, [problem]), *(entry for entry in said if entry in chosen)]
    lines = [_cut(entry.bank_text) for entry in told]
    fix = _cut(ending.bank_text) if ending else ""
    return Evidence(
        SubjectKind.CUSTOMER,
        "\n".join([*lines, *([f"Resolution: {fix}"] if fix else [])]),
        entries[0].opened_at,
        _sources([*told, *filter(None, [ending])]),
        related=bool(matched),
        problem=lines[0] if lines else "",
        fix=fix,
        worked=bool(fix) and fix_id is not None,
        router=entries[0].router,
        ticket_id=entries[0].ticket_id,
        ticket_ref=entries[0].ticket_ref,
        fix_id=fix_id if fix and fix_id else None,
    )


def of_entry(entry: LiveEntry, bank: SubjectKind, *, related: bool = True) -> Evidence:
    return Evidence(
        bank,
        _cut(entry.bank_text),
        entry.at,
        _sources([entry]),
        related=related,
        router=entry.router,
        ticket_id=entry.ticket_id,
        ticket_ref=entry.ticket_ref,
    )


def of_memory(checked: Checked, bank: SubjectKind, *, related: bool = True) -> Evidence:
    """A fact in its entry's own words, or an observation in Hindsight's, dated by its newest source."""
    if not checked.memory.observation:
        return of_entry(checked.entries[0], bank, related=related)
    newest = max(checked.entries, key=lambda entry: entry.at)
    return Evidence(
        bank,
        _cut(checked.memory.text),
        newest.at,
        _sources(checked.entries),
        EvidenceKind.OBSERVATION,
        related=related,
        ticket_id=newest.ticket_id,
        ticket_ref=newest.ticket_ref,
    )


def of_fix(source: LiveSource, record: TrackRecord, *, related: bool = True) -> Evidence:
    problem, fix = _cut(source.problem), _cut(source.fix)
    return Evidence(
        SubjectKind.PLAYBOOK,
        f"{problem}\nFix: {fix}".strip(),
        source.at,
        (Source(SourceKind.FIX, source.fix_id, source.revision),),
        related=related,
        problem=problem,
        fix=fix,
        worked=True,
        router=source.router,
        ticket_id=source.ticket_id,
        ticket_ref=source.ticket_ref or "",
        fix_id=source.fix_id,
        record=record,
    )


def _sources(entries: Sequence[LiveEntry]) -> tuple[Source, ...]:
    return tuple(Source(SourceKind.ENTRY, entry.id, entry.revision) for entry in entries)


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else f"{text[: _MAX_CHARACTERS - 1]}…"
