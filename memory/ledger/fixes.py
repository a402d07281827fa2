"""The playbook: fixes that people confirmed, and the problems that each one solved."""

from collections.abc import Collection
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import ColumnElement, select

from memory.ledger import attempts, documents, jobs, schema
from memory.ledger.database import Ledger, Transaction, new_id, now
from memory.ledger.documents import DocumentKind
from memory.ledger.jobs import Priority
from memory.ledger.pacing import Turns
from memory.ledger.rows import as_value
from memory.ledger.schema import fix_sources, fixes
from memory.ledger.scrubbing import scrub_all
from memory.privacy.scrubbing import Keep
from memory.values import Fix, ResolutionDraft, State, Ticket
from memory.values.phrasing import fingerprint

SCRUB = "scrub"
"""The kind of the job in which a model, if there is one, looks for what the rules left in a source and its fix."""
_MODEL_IS_TRIED_FOR = timedelta(days=7)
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
    owner, keep = (ticket.subject_key, Keep.NOTHING) if ticket else (None, Keep.TEAM_CONTACTS)
    problem, text, router = await scrub_all(tx, (draft.problem, draft.fix, draft.router), owner, keep)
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
    if priority is Priority.LIVE:  # an import spends the model's quota only if it is asked to
        await _ask_model(tx, source_id, priority)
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
    problem, text, router = await scrub_all(tx, (fix.problem, fix.text, fix.router), None, Keep.TEAM_CONTACTS)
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
            after = await scrub_all(tx, before, ticket.subject_key, Keep.TEAM_CONTACTS)
            if after != before:
                await tx.run(fix_sources.update().where(fix_sources.c.id == source["id"]).values(problem=after[0]))
                await revise(tx, replace(fix, problem=after[1], text=after[2]))


async def taught_by(tx: Transaction, source_id: str) -> tuple[Fix | None, str]:
    """A source's fix and its problem, unless it was taken back."""
    source = await tx.row(select(fix_sources).where(fix_sources.c.id == source_id, _LIVE_SOURCE))
    return (await get(tx, source["fix_id"]), source["problem"]) if source else (None, "")


async def ask_model_about(ledger: Ledger, since: datetime) -> int:
    """Queue the model's pass over all that was taught since then, as by an import. Returns how many sources."""
    document = schema.documents.c
    async with ledger.read() as tx:
        in_playbook = select(document.id).where(document.subject_key == tx.installation.playbook_key)
        taught = await tx.column(in_playbook.where(document.changed_at >= since))
    await Turns.at(ledger).each(taught, partial(_ask_model, priority=Priority.BACKGROUND))
    return len(taught)


async def _ask_model(tx: Transaction, source_id: str, priority: Priority) -> None:
    await jobs.enqueue(tx, SCRUB, source_id, {"until": (now() + _MODEL_IS_TRIED_FOR).isoformat()}, priority=priority)


async def _twin(tx: Transaction, taught: str) -> str | None:
    same = select(fixes.c.id).where(fixes.c.fingerprint == taught, fixes.c.state != State.ERASED)
    return next(iter(await tx.column(same.order_by(fixes.c.created_at).limit(1))), None)


async def _sources(tx: Transaction, condition: ColumnElement[bool]) -> list[str]:
    return await tx.column(select(fix_sources.c.id).where(condition, _LIVE_SOURCE))
