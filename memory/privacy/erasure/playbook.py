"""Unlinking the playbook from a customer. The fix and its record stay; of the problem, only its gist."""

import json
from collections.abc import Collection

from sqlalchemy import RowMapping, select

from memory.ledger import Transaction, documents
from memory.ledger.documents import DocumentKind
from memory.ledger.pacing import Turns
from memory.ledger.schema import attempts, corrections, fix_sources, fixes, tickets
from memory.ledger.scrubbing import scrub
from memory.privacy import rescrubbing
from memory.privacy.erasure import belongings, receipt
from memory.privacy.erasure.person import Person
from memory.privacy.erasure.receipt import Part
from memory.privacy.places import Stale
from memory.privacy.scrubbing import Keep
from memory.privacy.scrubbing.gist import gist
from memory.values import State


async def taught(tx: Transaction, person: Person) -> list[str]:
    """The IDs of the fixes that their tickets taught or confirmed."""
    theirs = select(tickets.c.id).where(tickets.c.subject_key.in_(person.keys))
    return await tx.column(select(fix_sources.c.fix_id).distinct().where(fix_sources.c.ticket_id.in_(theirs)))


async def scrub_taught(turns: Turns, person: Person, fix_ids: Collection[str]) -> None:
    """Their record may hold more than it did when these were taught, and this is the last time that it can be read."""
    known: dict[tuple[str, Keep], str] = {}

    async def change(tx: Transaction, row: RowMapping, text: str) -> str:
        keep = Keep.TEAMS_OWN if text == row.get("caveat") else Keep.TEAM_CONTACTS
        if (text, keep) not in known:
            scrubbed = text
            for record in person.records:
                scrubbed = await scrub(tx, scrubbed, record.key, keep)
            known[text, keep] = scrubbed
        return known[text, keep]

    async def refresh(tx: Transaction, stale: Stale) -> None:
        await belongings.refresh(tx, person, stale.posts)
        await receipt.note(tx, person.key, banks=stale.banks)

    await rescrubbing.of_fixes(turns, fix_ids, change, refresh)


async def unlink(tx: Transaction, person: Person, fix_ids: Collection[str]) -> None:
    theirs = select(tickets.c.id).where(tickets.c.subject_key.in_(person.keys))
    playbook = tx.installation.playbook_key
    for fix in await tx.rows(select(fixes).where(fixes.c.id.in_(fix_ids))):
        of_fix = fix_sources.c.fix_id == fix["id"]
        sources = await tx.rows(select(fix_sources).where(of_fix, fix_sources.c.ticket_id.in_(theirs)))
        if not sources:
            continue
        for source in sources:
            anonymous = {"ticket_id": None, "problem": gist(source["problem"], fix["text"])}
            await tx.run(fix_sources.update().where(fix_sources.c.id == source["id"]).values(anonymous))
        ids = [source["id"] for source in sources]
        await documents.touch(tx, playbook, DocumentKind.FIX_SOURCE, ids)
        others = select(fix_sources.c.id).where(of_fix, fix_sources.c.id.not_in(ids)).limit(1)
        if fix["state"] == State.DELETED and not await tx.value(others):  # undone, so nobody ever stood behind it
            gone = {"problem": "", "text": "", "caveat": "", "state": State.ERASED}
            await tx.run(fixes.update().where(fixes.c.id == fix["id"]).values(gone))
        elif not await tx.value(others.where(fix_sources.c.problem == fix["problem"])):
            await tx.run(
                fixes.update().where(fixes.c.id == fix["id"]).values(problem=gist(fix["problem"], fix["text"]))
            )
        await _forget_earlier_problems(tx, fix["id"], fix["text"])
        await receipt.note(tx, person.key, {Part.FIXES: 1}, banks=[playbook])


async def unlink_attempts(tx: Transaction, ticket_ids: Collection[str]) -> None:
    await tx.run(attempts.update().where(attempts.c.ticket_id.in_(ticket_ids)).values(ticket_id=None))


async def _forget_earlier_problems(tx: Transaction, fix_id: str, fix: str) -> None:
    """Or a lead's Undo would put their words back."""

    def reduced(fields: dict[str, object]) -> dict[str, object]:
        problem = fields.get("problem")
        return fields | {"problem": gist(problem, fix)} if isinstance(problem, str) else fields

    for row in await tx.rows(select(corrections).where(corrections.c.source_id == fix_id, corrections.c.before != "")):
        before = json.dumps(json.loads(row["before"], object_hook=reduced))
        await tx.run(corrections.update().where(corrections.c.id == row["id"]).values(before=before))
