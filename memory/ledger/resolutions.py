"""How a ticket ended, and what that teaches the two banks."""

from dataclasses import asdict, replace
from datetime import datetime

from sqlalchemy import ColumnElement, select

from memory.ledger import attempts, entries, fixes, tickets
from memory.ledger.database import Transaction, new_id
from memory.ledger.jobs import Priority
from memory.ledger.rows import as_value, clean
from memory.ledger.schema import fix_sources, resolutions
from memory.values import EntryKind, Outcome, Resolution, ResolutionDraft, State, Ticket

ORIGIN = "resolution"
_ENDINGS = {
    Outcome.NOT_FIXED: "Not fixed",
    Outcome.FIELD_VISIT: "Field visit",
    Outcome.DUPLICATE: "Duplicate",
    Outcome.NO_RESPONSE: "No response",
}


async def get(tx: Transaction, resolution_id: str) -> Resolution | None:
    return await _one(tx, resolutions.c.id == resolution_id)


async def of_ticket(tx: Transaction, ticket_id: str) -> Resolution | None:
    """The one that stands."""
    return await _one(tx, (resolutions.c.ticket_id == ticket_id) & ~resolutions.c.undone)


async def problem_taught(tx: Transaction, ticket_id: str) -> str:
    """The ticket's problem as the playbook has it."""
    own = (fix_sources.c.ticket_id == ticket_id) & (fix_sources.c.state == State.LIVE)
    return await tx.value(select(fix_sources.c.problem).where(own)) or ""


async def record(
    tx: Transaction,
    ticket: Ticket,
    draft: ResolutionDraft,
    *,
    by: str,
    at: datetime,
    teaches: bool = True,
    shared: ResolutionDraft | None = None,
    kept_out: bool = False,
    confirmed: bool = True,
    same_as: str | None = None,
    priority: Priority = Priority.LIVE,
) -> Resolution:
    """Close the ticket, or restate how. The customer's bank gets the ending, and the playbook a fix that worked.

    `teaches` is false for words that are no fix, such as "done". `shared` is the playbook's wording, if it differs.
    A fix that isn't `confirmed` was read out of a conversation, and no person has seen it.
    """
    fix, standing, shared = None, await of_ticket(tx, ticket.id), shared or draft
    has_fix = teaches and draft.outcome is Outcome.FIXED and bool(draft.fix.strip())
    if has_fix and not kept_out and shared.fix.strip() and shared.problem.strip():
        fix = await fixes.teach(tx, ticket, shared, by=by, at=at, same_as=same_as, priority=priority)
        if confirmed or standing is None or standing.fix_id != fix.id:  # A lead's confirmation outlives a new import.
            await attempts.set_unconfirmed(tx, fix.id, ticket, unconfirmed=not confirmed)
    else:
        await fixes.unteach(tx, ticket, priority)
    ending = _ENDINGS.get(draft.outcome, "")
    says_so = draft.fix.casefold().startswith(ending.casefold())
    if text := draft.fix.strip() if says_so else ": ".join(filter(None, [ending, draft.fix.strip()])):
        await entries.put(tx, ticket, ORIGIN, EntryKind.RESOLUTION, text, author=by, at=at, priority=priority)
    else:
        await entries.delete(tx, ticket, ORIGIN, priority)
    resolution_id, fix_id = standing.id if standing else new_id(), fix.id if fix else None
    resolution = Resolution(resolution_id, ticket.id, draft.outcome, by, at, fix_id, kept_out=has_fix and kept_out)
    resolution = replace(resolution, caveat="" if fix else clean(draft.caveat))
    await tx.upsert(resolutions, **asdict(resolution))
    await tickets.change(tx, ticket, resolved_at=at, router=clean(draft.router) or ticket.router)
    return resolution


async def undo(tx: Transaction, ticket: Ticket, priority: Priority = Priority.LIVE) -> None:
    """Open the ticket again, and take its ending out of both banks."""
    await tx.run(resolutions.update().where(resolutions.c.ticket_id == ticket.id).values(undone=True))
    await fixes.unteach(tx, ticket, priority)
    await entries.delete(tx, ticket, ORIGIN, priority)
    await tickets.change(tx, ticket, resolved_at=None)


async def _one(tx: Transaction, condition: ColumnElement[bool]) -> Resolution | None:
    row = await tx.row(select(resolutions).where(condition))
    return None if row is None else as_value(Resolution, row)
