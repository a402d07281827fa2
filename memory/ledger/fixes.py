"""The playbook: fixes that people confirmed, and the problems that each one solved."""

from collections.abc import Collection
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import ColumnElement, func, select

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
from memory.values.phrasing import fingerprint, overlap, same_step

SCRUB = "scrub"
"""The kind of the job in which a model, if there is one, looks for what the rules left in a source and its fix."""
ASSESS = "assess"
"""The kind of the job that finds the risky fixes and the near twins."""
_BETWEEN_CAVEATS = " | "
_MODEL_IS_TRIED_FOR = timedelta(days=7)
_LIVE_SOURCE = fix_sources.c.state == State.LIVE


async def get(tx: Transaction, fix_id: str | None) -> Fix | None:
    return (await many(tx, [fix_id])).get(fix_id) if fix_id else None


async def many(tx: Transaction, ids: Collection[str]) -> dict[str, Fix]:
    return {row["id"]: as_value(Fix, row) for row in await tx.matching(fixes, id=ids)}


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

    One that the playbook already has (`same_as`, or the very same text) gains a source, an attempt and the caveat
    instead of a twin. If a lead retracted it, it stays retracted.
    """
    owner, keep = (ticket.subject_key, Keep.NOTHING) if ticket else (None, Keep.TEAMS_OWN)
    problem, text, router = await scrub_all(tx, (draft.problem, draft.fix, draft.router), owner, keep)
    (caveat,) = await scrub_all(tx, [" ".join(draft.caveat.split())], owner, keep | Keep.COLLEAGUES)
    taught = fingerprint(text)
    source = ticket and await tx.row(select(fix_sources).where(fix_sources.c.ticket_id == ticket.id, _LIVE_SOURCE))
    if ticket and source:
        same_as = same_as or (source["fix_id"] if source["taught"] == taught else None)
        was = tuple(source[name] for name in ("fix_id", "problem", "router", "caveat"))
        if was != (same_as, problem, router, caveat):
            await unteach(tx, ticket, priority, retaught=same_as)
        elif unchanged := await get(tx, same_as):
            return unchanged
    fix = await get(tx, same_as or await _with_text(tx, text))
    if fix is None:
        fix = Fix(new_id(), problem, text, router, by, at, caveat=caveat)
        await tx.run(fixes.insert(), asdict(fix) | {"fingerprint": taught})
        await _ask_for_assessment(tx, priority)
    elif fix.state is State.DELETED:
        anew = replace(fix, problem=problem, text=text, router=router, caveat=caveat, router_edited=False)
        fix = await revise(tx, replace(anew, state=State.LIVE), priority)
    elif (caveats := joined(fix.caveat, caveat)) != fix.caveat:
        fix = await revise(tx, replace(fix, caveat=caveats), priority)
    source_id = new_id()
    learned = {"problem": problem, "router": router, "caveat": caveat, "taught": taught, "at": at}
    await tx.run(fix_sources.insert(), learned | {"id": source_id, "fix_id": fix.id, "ticket_id": ticket and ticket.id})
    if source:
        fix = await _with_a_live_problem(tx, fix)
    await documents.touch(tx, tx.installation.playbook_key, DocumentKind.FIX_SOURCE, [source_id], priority)
    if priority is Priority.LIVE:  # an import spends the model's quota only if it is asked to
        await _ask_model(tx, source_id, priority)
    if ticket:
        await attempts.record(tx, fix.id, ticket, worked=True, router=router, by=by, at=at, from_resolution=True)
    return fix


async def unteach(
    tx: Transaction, ticket: Ticket, priority: Priority = Priority.LIVE, *, retaught: str | None = None
) -> None:
    """Take back what this ticket taught. A fix that nothing else stands behind leaves the playbook.

    The fix that is about to be `retaught` stays, with whatever a lead made of it.
    """
    await attempts.take_back(tx, ticket)
    for source in await tx.rows(select(fix_sources).where(fix_sources.c.ticket_id == ticket.id, _LIVE_SOURCE)):
        gone = {"state": State.DELETED, "problem": "", "caveat": ""}
        await tx.run(fix_sources.update().where(fix_sources.c.id == source["id"]).values(gone))
        await documents.touch(tx, tx.installation.playbook_key, DocumentKind.FIX_SOURCE, [source["id"]], priority)
        if (fix := await get(tx, source["fix_id"])) is None:
            continue
        others = await tx.column(select(fix_sources.c.caveat).where(fix_sources.c.fix_id == fix.id, _LIVE_SOURCE))
        theirs_alone = _caveats(source["caveat"]).keys() - _caveats(*others).keys()
        left = replace(
            fix, caveat=joined(*(one for key, one in _caveats(fix.caveat).items() if key not in theirs_alone))
        )
        if fix.state is State.LIVE and not others and fix.id != retaught:
            left = replace(left, state=State.DELETED)
        await _with_a_live_problem(tx, fix if left == fix else await revise(tx, left, priority))


async def caveat_from(tx: Transaction, ticket: Ticket) -> str:
    """The caveat that this ticket gave its fix."""
    return await tx.value(select(fix_sources.c.caveat).where(fix_sources.c.ticket_id == ticket.id, _LIVE_SOURCE)) or ""


def joined(*caveats: str) -> str:
    """Several people's caveats as one, each said once."""
    return _BETWEEN_CAVEATS.join(_caveats(*caveats).values())


async def revise(tx: Transaction, fix: Fix, priority: Priority = Priority.LIVE) -> Fix:
    """Store a changed fix as its next revision. From this commit on, no answer uses the earlier one."""
    given = (fix.problem, fix.text, fix.router, fix.caveat)
    problem, text, router, caveat = await scrub_all(tx, given, None, Keep.TEAMS_OWN)
    earlier = await get(tx, fix.id)
    fix = replace(fix, problem=problem, text=text, router=router, caveat=caveat, revision=fix.revision + 1)
    if earlier and fingerprint(earlier.text) != fingerprint(text):
        fix = replace(fix, approved=False)
        await _ask_for_assessment(tx, priority)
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
            before = [source["problem"], source["caveat"], fix.problem, fix.text, fix.caveat]
            after = await scrub_all(tx, before, ticket.subject_key, Keep.TEAMS_OWN)
            if after != before:
                own = {"problem": after[0], "caveat": after[1]}
                await tx.run(fix_sources.update().where(fix_sources.c.id == source["id"]).values(own))
                await revise(tx, replace(fix, problem=after[2], text=after[3], caveat=after[4]))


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


async def _ask_for_assessment(tx: Transaction, priority: Priority) -> None:
    if priority is Priority.LIVE:  # what an import teaches waits for the job's next round
        await jobs.enqueue(tx, ASSESS, "all")


def _caveats(*texts: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for caveat in filter(None, (part for text in texts for part in text.split(_BETWEEN_CAVEATS))):
        found.setdefault(fingerprint(caveat), caveat)
    return found


async def _with_text(tx: Transaction, text: str) -> str | None:
    """The fix with this text, or the one that it was merged into. Rewording doesn't bring a retracted fix back."""
    same = select(func.coalesce(fixes.c.merged_into, fixes.c.id))
    same = same.where(fixes.c.fingerprint == fingerprint(text), fixes.c.state != State.ERASED)
    if found := await tx.value(same.order_by(fixes.c.created_at).limit(1)):
        return str(found)
    changed = select(schema.corrections.c.source_id).where(schema.corrections.c.action == State.RETRACTED)
    retracted = select(fixes.c.id, fixes.c.text).where(fixes.c.id.in_(changed), fixes.c.state == State.RETRACTED)
    rows = await tx.rows(retracted)
    return next((row["id"] for row in rows if overlap(text, row["text"]) == 1 and same_step(text, row["text"])), None)


async def _with_a_live_problem(tx: Transaction, fix: Fix) -> Fix:
    """A fix is listed and edited under one of its sources' problems, or an edit would reach no answer."""
    live = select(fix_sources.c.problem).where(fix_sources.c.fix_id == fix.id, _LIVE_SOURCE)
    problem = await tx.value(live.order_by(fix_sources.c.problem != fix.problem, fix_sources.c.at).limit(1))
    if problem is None or problem == fix.problem:
        return fix
    await tx.run(fixes.update().where(fixes.c.id == fix.id).values(problem=problem))
    return replace(fix, problem=problem)


async def _sources(tx: Transaction, condition: ColumnElement[bool]) -> list[str]:
    return await tx.column(select(fix_sources.c.id).where(condition, _LIVE_SOURCE))
