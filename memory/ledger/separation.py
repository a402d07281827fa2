"""The last step of an upgrade from 1.0.0, which took fixes with the same words in any order for one fix."""

import json
from dataclasses import replace

from sqlalchemy import RowMapping, select

from memory.ledger import attempts, entries, fixes, installation, resolutions, schema, tickets
from memory.ledger.database import Ledger, Transaction
from memory.ledger.jobs import Priority
from memory.ledger.pacing import Turns
from memory.ledger.schema import corrections, fix_sources
from memory.ledger.scrubbing import scrub
from memory.values import Entry, Fix, ResolutionDraft, State, Ticket
from memory.values.phrasing import contradicts, fingerprint, key_set, overlap

_OWED = "old_fingerprints"
_MERGED_FROM = 0.6  # Below this overlap 1.0.0 merged nothing by itself, so an agent chose to.


async def finish_upgrade(ledger: Ledger) -> None:
    """Give every fix its new fingerprint, and each ticket the fix that it really taught. Safe to repeat."""
    async with ledger.read() as tx:
        if not await installation.get(tx, _OWED):
            return
        ids = await tx.column(select(schema.fixes.c.id).order_by(schema.fixes.c.created_at))
    turns = Turns.at(ledger)
    await turns.each(ids, _refingerprint)
    await turns.each(ids, _separate)
    async with ledger.write() as tx:
        await installation.put(tx, _OWED, "")


async def _refingerprint(tx: Transaction, fix_id: str) -> None:
    of_fix = schema.fixes.c.id == fix_id
    (row,) = await tx.rows(select(schema.fixes).where(of_fix))
    new = fingerprint(row["text"])
    as_taught = (fix_sources.c.fix_id == fix_id) & (fix_sources.c.taught == row["fingerprint"])
    await tx.run(fix_sources.update().where(as_taught).values(taught=new))
    await tx.run(schema.fixes.update().where(of_fix).values(fingerprint=new))


async def _separate(tx: Transaction, fix_id: str) -> None:
    fix = await fixes.get(tx, fix_id)
    sources = await tx.rows(select(fix_sources).where(fix_sources.c.fix_id == fix_id).order_by(fix_sources.c.at))
    if fix is None or (len(sources) == 1 and sources[0]["taught"] == fingerprint(fix.text)):
        return
    for source in sources:
        ticket = await tickets.get(tx, source["ticket_id"]) if source["state"] == State.LIVE else None
        ending = await entries.by_origin(tx, ticket.id, resolutions.ORIGIN) if ticket else None
        if not (ticket and ending and ending.text):
            continue
        own = await scrub(tx, await _as_first_written(tx, ending), ticket.subject_key)
        await tx.run(fix_sources.update().where(fix_sources.c.id == source["id"]).values(taught=fingerprint(own)))
        is_untouched = fix.state is State.LIVE and ending.state is State.LIVE and not ending.corrected
        if len(sources) > 1 and is_untouched and _is_another(own, await scrub(tx, fix.text, ticket.subject_key)):
            await _teach_apart(tx, ticket, source, fix, own)


async def _as_first_written(tx: Transaction, ending: Entry) -> str:
    """What a new import of the ticket would say, if a lead has corrected it since."""
    changes = select(corrections.c.before).where(corrections.c.source_id == ending.id).order_by(corrections.c.at)
    before = [json.loads(one or "{}") for one in await tx.column(changes)] if ending.corrected else []
    return next((one["text"] for one in before if "text" in one), ending.text)


def _is_another(own: str, merged: str) -> bool:
    """A shorter account of a fix is that fix. Its opposite is not, nor is one that says something of its own."""
    if fingerprint(own) == fingerprint(merged):
        return False
    if key_set(own) <= key_set(merged):
        return contradicts(own, merged)
    return overlap(own, merged) >= _MERGED_FROM


async def _teach_apart(tx: Transaction, ticket: Ticket, source: RowMapping, merged: Fix, text: str) -> None:
    of_ticket = (schema.attempts.c.fix_id == merged.id) & (schema.attempts.c.ticket_id == ticket.id)
    attempt, resolution = (
        await tx.row(select(schema.attempts).where(of_ticket)),
        await resolutions.of_ticket(tx, ticket.id),
    )
    if resolution is None:
        return
    await fixes.unteach(tx, ticket, Priority.BACKGROUND)
    draft = ResolutionDraft(source["problem"], text, source["router"])
    fix = await fixes.teach(tx, ticket, draft, by=resolution.by, at=source["at"], priority=Priority.BACKGROUND)
    await attempts.set_unconfirmed(tx, fix.id, ticket, unconfirmed=bool(attempt and attempt["unconfirmed"]))
    await tx.upsert(schema.resolutions, **vars(replace(resolution, fix_id=fix.id)))
