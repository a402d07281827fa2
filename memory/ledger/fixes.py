"""The playbook: fixes that people confirmed, and the problems that each one solved."""

from collections.abc import Collection
from dataclasses import asdict, replace
from datetime import datetime

from sqlalchemy import ColumnElement, select

from memory.ledger import attempts, documents, mentions
from memory.ledger.database import Transaction, new_id
from memory.ledger.documents import DocumentKind
from memory.ledger.jobs import Priority
from memory.ledger.rows import as_value
from memory.ledger.schema import fix_sources, fixes
from memory.values import Fix, ResolutionDraft, State, Ticket
from memory.values.phrasing import fingerprint

_LIVE_SOURCE = fix_sources.c.state == State.LIVE


async def get(tx: Transaction, fix_id: str | None) -> Fix | None:
    return (await many(tx, [fix_id])).get(fix_id) if fix_id else None


async def many(tx: Transaction, ids: Collection[str]) -> dict[str, Fix]:
    return {row["id"]: as_value(Fix, row) for row in await tx.rows(select(fixes).where(fixes.c.id.in_(ids)))}


async def teach(
    tx: Transaction,
    ticket: Ticket | None,
    draft: ResolutionDraft,
    *,
    by: str,
    at: datetime,
    same_as: str | None = None,
    priority: Priority = Priority.LIVE,
) -> Fix:
    """Put a fix that worked into the playbook, without personal data; a lead's own entry has no ticket.

    One that the playbook already has (`same_as`, or the same in other words) gains a source and an attempt instead of
    a twin. If a lead retracted it, it stays retracted.
    """
    owner = ticket.subject_key if ticket else None
    problem, text, router = [await mentions.scrub(tx, part, owner) for part in (draft.problem, draft.fix, draft.router)]
    taught = fingerprint(text)
    if ticket and (
        source := await tx.row(select(fix_sources).where(fix_sources.c.ticket_id == ticket.id, _LIVE_SOURCE))
    ):
        same_as = same_as or (source["fix_id"] if source["taught"] == taught else None)
        if (source["fix_id"], source["problem"], source["router"]) != (same_as, problem, router):
            await unteach(tx, ticket, priority)
        elif unchanged := await get(tx, same_as):
            return unchanged
    fix = await get(tx, same_as or await _twin(tx, taught))
    if fix is None:
        fix = Fix(new_id(), problem, text, router, by, at)
        await tx.run(fixes.insert().values(**asdict(fix), fingerprint=taught))
    elif fix.state is State.DELETED:
        fix = await revise(tx, replace(fix, problem=problem, text=text, router=router, state=State.LIVE), priority)
    source_id = new_id()
    learned = {"problem": problem, "router": router, "taught": taught, "at": at}
    await tx.run(fix_sources.insert().values(id=source_id, fix_id=fix.id, ticket_id=ticket and ticket.id, **learned))
    await documents.touch(tx, tx.installation.playbook_key, DocumentKind.FIX_SOURCE, [source_id], priority)
    if ticket:
        await attempts.record(tx, fix.id, ticket, worked=True, router=router, by=by, at=at, from_resolution=True)
    return fix


async def unteach(tx: Transaction, ticket: Ticket, priority: Priority = Priority.LIVE) -> None:
    """Take back what this ticket taught. A fix that nothing else stands behind leaves the playbook."""
    await attempts.take_back(tx, ticket)
    for source in await tx.rows(select(fix_sources).where(fix_sources.c.ticket_id == ticket.id, _LIVE_SOURCE)):
        await tx.run(
            fix_sources.update().where(fix_sources.c.id == source["id"]).values(state=State.DELETED, problem="")
        )
        await documents.touch(tx, tx.installation.playbook_key, DocumentKind.FIX_SOURCE, [source["id"]], priority)
        fix = await get(tx, source["fix_id"])
        if fix and fix.state is State.LIVE and not await _sources(tx, fix_sources.c.fix_id == fix.id):
            await revise(tx, replace(fix, state=State.DELETED), priority)


async def revise(tx: Transaction, fix: Fix, priority: Priority = Priority.LIVE) -> Fix:
    """Store a changed fix as its next revision. From this commit on, no answer uses the earlier one."""
    problem, text, router = [await mentions.scrub(tx, part) for part in (fix.problem, fix.text, fix.router)]
    earlier = await get(tx, fix.id)
    fix = replace(fix, problem=problem, text=text, router=router, revision=fix.revision + 1)
    await tx.run(fixes.update().where(fixes.c.id == fix.id).values(**asdict(fix), fingerprint=fingerprint(text)))
    of_fix = fix_sources.c.fix_id == fix.id
    if earlier and earlier.problem != problem:
        await tx.run(
            fix_sources.update().where(of_fix, fix_sources.c.problem == earlier.problem).values(problem=problem)
        )
    await documents.touch(
        tx, tx.installation.playbook_key, DocumentKind.FIX_SOURCE, await _sources(tx, of_fix), priority
    )
    return fix


async def scrub_again(tx: Transaction, ticket: Ticket) -> None:
    """A ticket has a new customer, whose name its fix may hold."""
    for source in await tx.rows(select(fix_sources).where(fix_sources.c.ticket_id == ticket.id, _LIVE_SOURCE)):
        if fix := await get(tx, source["fix_id"]):
            before = [source["problem"], fix.problem, fix.text]
            after = [await mentions.scrub(tx, text, ticket.subject_key) for text in before]
            if after != before:
                await tx.run(fix_sources.update().where(fix_sources.c.id == source["id"]).values(problem=after[0]))
                await revise(tx, replace(fix, problem=after[1], text=after[2]))


async def _twin(tx: Transaction, taught: str) -> str | None:
    same = select(fixes.c.id).where(fixes.c.fingerprint == taught, fixes.c.state != State.ERASED)
    return next(iter(await tx.column(same.order_by(fixes.c.created_at).limit(1))), None)


async def _sources(tx: Transaction, condition: ColumnElement[bool]) -> list[str]:
    return await tx.column(select(fix_sources.c.id).where(condition, _LIVE_SOURCE))
