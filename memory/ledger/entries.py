"""Entries: what was said and done on a ticket. Each live one is a document in its subject's bank.

Those of a private thread are not.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from datetime import datetime

from sqlalchemy import bindparam, select

from memory.ledger import documents, mentions, replacements, reports, schema, workspace
from memory.ledger.database import Transaction, new_id, now
from memory.ledger.documents import DocumentKind
from memory.ledger.jobs import Priority
from memory.ledger.mentions import Masked
from memory.ledger.rows import as_value, clean
from memory.ledger.schema import entries
from memory.privacy.scrubbing import without_label
from memory.values import Entry, EntryKind, Line, State, Ticket

SUMMARY = "summary"
"""The origin of a problem that was reworded in the Resolve form."""
_OF_PROJECTS = (*replacements.REPLACEABLE, EntryKind.OUTCOME)


async def get(tx: Transaction, entry_id: str) -> Entry | None:
    return next(iter(await _where(tx, id=entry_id)), None)


async def many(tx: Transaction, ids: Collection[str]) -> list[Entry]:
    return await _where(tx, id=ids)


async def by_origin(tx: Transaction, ticket_id: str, origin: str) -> Entry | None:
    return next(iter(await _where(tx, ticket_id=ticket_id, origin=origin)), None)


async def of_tickets(tx: Transaction, ticket_ids: Collection[str]) -> list[Entry]:
    """The live entries, oldest first."""
    return await _where(tx, ticket_id=ticket_ids, state=State.LIVE)


async def said_on(tx: Transaction, ticket_id: str) -> list[Entry]:
    """The live entries that people wrote in the ticket's conversation, oldest first."""
    live = await of_tickets(tx, [ticket_id])
    return [one for one in live if one.kind in (EntryKind.PROBLEM, EntryKind.MESSAGE) and one.origin != SUMMARY]


async def put(
    tx: Transaction,
    ticket: Ticket,
    origin: str,
    kind: EntryKind,
    text: str,
    *,
    author: str,
    at: datetime,
    priority: Priority = Priority.LIVE,
) -> Entry:
    """Add the entry, or bring the one with this origin up to `text`. What a lead corrected or retracted stays so."""
    text = clean(text)
    if entry := await by_origin(tx, ticket.id, origin):
        if entry.corrected or entry.state in (State.RETRACTED, State.ERASED):
            return entry
        wanted = replace(entry, text=text, kind=kind, at=at, author=author, state=State.LIVE)
        return entry if wanted == entry else await revise(tx, ticket, replace(wanted, topic=""), priority)
    bank_text, named = await _for_bank(tx, ticket, text)
    entry = Entry(new_id(), ticket.id, origin, kind, author, at, text, bank_text)
    await tx.run(entries.insert(), vars(entry))
    await _follow_in_project(tx, ticket, None, entry)
    await _announce(tx, ticket, entry, named, priority)
    return entry


async def revise(tx: Transaction, ticket: Ticket, entry: Entry, priority: Priority = Priority.LIVE) -> Entry:
    """Store a changed entry as its next revision. From this commit on, no answer uses the earlier one."""
    text = clean(entry.text)
    bank_text, named = await _for_bank(tx, ticket, text)
    entry = replace(entry, text=text, bank_text=bank_text, revision=entry.revision + 1)
    before = await get(tx, entry.id) if entry.kind in _OF_PROJECTS else None
    await tx.run(entries.update().where(entries.c.id == entry.id).values(asdict(entry)))
    await _follow_in_project(tx, ticket, before, entry)
    await tx.run(schema.mentions.delete().where(schema.mentions.c.entry_id == entry.id))
    await _announce(tx, ticket, entry, named, priority)
    return entry


async def delete(tx: Transaction, ticket: Ticket, origin: str, priority: Priority = Priority.LIVE) -> None:
    """Its author took it back, so its words go too."""
    entry = await by_origin(tx, ticket.id, origin)
    if entry and entry.state in (State.LIVE, State.RETRACTED):
        await revise(tx, ticket, replace(entry, text="", state=State.DELETED, corrected=False), priority)


async def masked_for(tx: Transaction, ticket: Ticket, subject_key: str) -> dict[str, Masked]:
    """The ticket's words as that subject's bank may hold them. It is the slow part of a move, and only reads."""
    texts = await tx.column(select(entries.c.text).where(entries.c.ticket_id == ticket.id))
    return await mentions.mask_all(tx, texts, subject_key)


async def move(tx: Transaction, ticket: Ticket, earlier_key: str | None, masked: Mapping[str, Masked]) -> None:
    """Follow a ticket to its new subject: who counts as "another customer" has changed as well.

    It takes a few statements however long the thread is. What `masked` lacks was said since, and is masked here.
    """
    on_ticket = entries.c.ticket_id == ticket.id
    moved = await tx.rows(select(*entries.c["id", "text", "bank_text"]).where(on_ticket))
    since = await mentions.mask_all(tx, {row["text"] for row in moved} - masked.keys(), ticket.subject_key)
    earlier = await _earlier_subjects(tx, ticket)
    masked = {text: _unlabelled(one, earlier) for text, one in {**masked, **since}.items()}
    await tx.run(entries.update().where(on_ticket).values(revision=entries.c.revision + 1))
    reworded = [
        {"entry": row["id"], "bank_text": text} for row in moved if (text := masked[row["text"]][0]) != row["bank_text"]
    ]
    await tx.run(entries.update().where(entries.c.id == bindparam("entry")), reworded)
    await tx.run(schema.mentions.delete().where(schema.mentions.c.entry_id.in_(select(entries.c.id).where(on_ticket))))
    named = [{"entry_id": row["id"], "subject_key": key} for row in moved for key in masked[row["text"]][1]]
    await tx.run(schema.mentions.insert(), named)
    for key in filter(None, () if ticket.private else (ticket.subject_key, earlier_key)):
        await documents.touch(tx, key, DocumentKind.ENTRY, [row["id"] for row in moved])
    await reports.follow(tx, [ticket.id])


async def _follow_in_project(tx: Transaction, ticket: Ticket, before: Entry | None, after: Entry) -> None:
    if ticket.subject_key and (before or after.kind in replacements.REPLACEABLE):
        await replacements.follow_change(tx, ticket.subject_key, before, after)


async def _for_bank(tx: Transaction, ticket: Ticket, text: str) -> Masked:
    masked = await mentions.mask_others(tx, text, ticket.subject_key)
    has_label = masked[1] and without_label(masked[0]) != masked[0]
    return _unlabelled(masked, await _earlier_subjects(tx, ticket)) if has_label else masked


def _unlabelled(masked: Masked, earlier: set[str]) -> Masked:
    """In a moved thread, the wrong name that opened a message goes."""
    text, named = masked
    return (without_label(text), named) if named & earlier else masked


async def _earlier_subjects(tx: Transaction, ticket: Ticket) -> set[str]:
    trail = schema.audit.c
    moves = select(trail.detail).where(trail.subject_key == ticket.subject_key, trail.target == ticket.id)
    return {detail.removeprefix("from ") for detail in await tx.column(moves)}


async def _announce(tx: Transaction, ticket: Ticket, entry: Entry, named: set[str], priority: Priority) -> None:
    await tx.run(schema.mentions.insert(), [{"entry_id": entry.id, "subject_key": key} for key in named])
    if ticket.subject_key and not ticket.private:
        may_be_answered = priority is Priority.LIVE and entry.kind is EntryKind.PROBLEM and entry.revision == 1
        due = now() + documents.RECALL_FIRST if may_be_answered else None
        await documents.touch(tx, ticket.subject_key, DocumentKind.ENTRY, [entry.id], priority, due=due)
        if ticket.is_open and (entry.kind is EntryKind.PROBLEM or entry.revision > 1):
            await reports.follow(tx, [ticket.id], priority)


async def _where(tx: Transaction, **wanted: object) -> list[Entry]:
    return [as_value(Entry, row) for row in await tx.matching(entries, "at", "origin", **wanted)]


async def as_lines(tx: Transaction, said: list[Entry]) -> tuple[Line, ...]:
    team = await workspace.team(tx, {entry.author for entry in said}) if said else {}
    return tuple(Line(team[one.author].name if one.author in team else "Agent", one.bank_text) for one in said)
