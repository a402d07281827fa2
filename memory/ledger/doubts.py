"""The fixes that a lead should look at, and what the lead can decide about them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, case, exists, func, select

from memory.ledger import attempts, fixes, schema
from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value
from memory.ledger.schema import fix_sources
from memory.values import Fix, Risk, State

UNUSED_AFTER = timedelta(days=365)
_FIXES, _TRIES = schema.fixes.c, schema.attempts.c
_LIVE = _FIXES.state == State.LIVE


class Reason(StrEnum):
    """Most pressing first. A fix is listed once, under the first that holds."""

    RISKY = "risky"
    TWIN = "twin"
    UNCONFIRMED = "unconfirmed"
    UNUSED = "unused"


@dataclass(frozen=True)
class Doubt:
    fix: Fix
    reason: Reason
    twin: Fix | None


@dataclass(frozen=True)
class Unassessed:
    """`is_reworded` is false where only the model is new, so that a lead's "keep both" stands."""

    id: str
    text: str
    fingerprint: str
    is_reworded: bool


async def counts(tx: Transaction) -> dict[Reason, int]:
    reasons = select(_reason().label("reason")).where(_LIVE).subquery()
    rows = await tx.rows(select(reasons.c.reason, func.count().label("n")).group_by(reasons.c.reason))
    found = {row["reason"]: row["n"] for row in rows}
    return {reason: found[reason] for reason in Reason if reason in found}


async def waiting(tx: Transaction, only: Reason | None, *, offset: int, limit: int) -> list[Doubt]:
    """The most pressing first, and among those the newest."""
    listed = select(schema.fixes, _reason().label("reason")).where(_LIVE).subquery()
    place = case({reason.value: at for at, reason in enumerate(Reason)}, value=listed.c.reason)
    chosen = select(listed).where(listed.c.reason == only if only else listed.c.reason.is_not(None))
    rows = await tx.rows(chosen.order_by(place, listed.c.created_at.desc(), listed.c.id).offset(offset).limit(limit))
    twins = await fixes.many(tx, [row["twin_of"] for row in rows if row["reason"] == Reason.TWIN])
    return [Doubt(as_value(Fix, row), Reason(row["reason"]), twins.get(row["twin_of"])) for row in rows]


async def ids_of(tx: Transaction, reason: Reason) -> list[str]:
    return await tx.column(select(_FIXES.id).where(_LIVE, _reason() == reason))


async def keep(tx: Transaction, ids: Collection[str], reason: Reason) -> None:
    """A lead settles that doubt. Only a fix that was shown as risky is approved as such."""
    changes: dict[Reason, dict[str, object]] = {Reason.RISKY: {"approved": True}, Reason.TWIN: {"twin_of": None}}
    await tx.run(schema.fixes.update().where(_FIXES.id.in_(ids)).values(reviewed_at=now(), **changes.get(reason, {})))
    if reason in (Reason.RISKY, Reason.UNCONFIRMED):
        await attempts.confirm(tx, ids)


async def merge(tx: Transaction, gone: Fix, kept: Fix) -> None:
    """`kept` gets the other's problems, record, caveat and mark, and whatever is later taught in the other's words."""
    of_gone, on_kept = _TRIES.fix_id == gone.id, schema.attempts.alias()
    tried_both = _TRIES.ticket_id.in_(select(on_kept.c.ticket_id).where(on_kept.c.fix_id == kept.id))
    await tx.run(schema.attempts.delete().where(of_gone, tried_both, ~_TRIES.from_resolution))
    solved = select(on_kept.c.ticket_id).where(on_kept.c.fix_id == gone.id)
    await tx.run(schema.attempts.delete().where(_TRIES.fix_id == kept.id, _TRIES.ticket_id.in_(solved)))
    for table in (schema.attempts, fix_sources, schema.resolutions, schema.evidence):
        await tx.run(table.update().where(table.c.fix_id == gone.id).values(fix_id=kept.id))
    update = schema.fixes.update()
    await tx.run(update.where(_FIXES.merged_into == gone.id).values(merged_into=kept.id))
    await tx.run(update.where(_FIXES.twin_of == gone.id).values(twin_of=kept.id))
    await tx.run(update.where(_FIXES.id == kept.id, _FIXES.twin_of == kept.id).values(twin_of=None))
    # With no source left, no erasure would find its words again.
    blank = dict.fromkeys(("problem", "text", "router", "caveat"), "")
    await tx.run(update.where(_FIXES.id == gone.id).values(state=State.DELETED, merged_into=kept.id, **blank))
    await tx.run(schema.corrections.update().where(schema.corrections.c.source_id == gone.id).values(before=""))
    if gone.marked_risk and not kept.marked_risk:
        kept = replace(kept, marked_risk=gone.marked_risk, approved=False)
    await fixes.revise(tx, replace(kept, caveat=fixes.joined(kept.caveat, gone.caveat)))


async def unassessed(tx: Transaction, model: str, limit: int) -> list[Unassessed]:
    """Fixes that this model hasn't read as they are worded now, oldest first."""
    stale = select(*_FIXES["id", "text", "fingerprint", "assessed"])
    stale = stale.where(_LIVE, _FIXES.assessed != model + _FIXES.fingerprint)
    return [
        Unassessed(row["id"], row["text"], row["fingerprint"], not row["assessed"].endswith(row["fingerprint"]))
        for row in await tx.rows(stale.order_by(_FIXES.created_at, _FIXES.id).limit(limit))
    ]


async def assessed_texts(tx: Transaction, limit: int) -> dict[str, str]:
    """The newest live fixes that have been compared with the others, by ID."""
    known = select(_FIXES.id, _FIXES.text).where(_LIVE, _FIXES.assessed.endswith(_FIXES.fingerprint))
    return {row["id"]: row["text"] for row in await tx.rows(known.order_by(_FIXES.created_at.desc()).limit(limit))}


async def note(tx: Transaction, fix: Unassessed, model: str, risk: Risk | None, twin_of: str | None) -> None:
    found = {"assessed": model + fix.fingerprint, "risk": risk} | ({"twin_of": twin_of} if fix.is_reworded else {})
    await tx.run(schema.fixes.update().where(_FIXES.id == fix.id).values(found))


async def of_endings(tx: Transaction, ticket_ids: Collection[str]) -> dict[str, tuple[str | None, str]]:
    """For those of these tickets that stand resolved: the fix's ID, and the caveat of one outside the playbook."""
    rows = await tx.matching(schema.resolutions, ticket_id=ticket_ids, undone=False)
    return {row["ticket_id"]: (row["fix_id"], row["caveat"]) for row in rows}


def _reason() -> ColumnElement[str]:
    since, twin = now() - UNUSED_AFTER, schema.fixes.alias()
    is_used = exists().where(_TRIES.fix_id == _FIXES.id, _TRIES.at >= since)
    return case(
        (func.coalesce(_FIXES.marked_risk, _FIXES.risk).is_not(None) & ~_FIXES.approved, Reason.RISKY.value),
        (exists().where(twin.c.id == _FIXES.twin_of, twin.c.state == State.LIVE), Reason.TWIN.value),
        (_FIXES.id.in_(attempts.UNCONFIRMED_FIXES), Reason.UNCONFIRMED.value),
        ((func.coalesce(_FIXES.reviewed_at, _FIXES.created_at) < since) & ~is_used, Reason.UNUSED.value),
    )
