"""Each time a playbook fix was tried on a ticket. Track records are counted from these rows."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Select, bindparam, case, func, select

from memory.ledger import fields
from memory.ledger.database import Transaction, new_id
from memory.ledger.rows import as_value
from memory.ledger.schema import attempts, fixes, tickets
from memory.ledger.upserts import Insert, Upsert
from memory.values import State, Ticket, TrackRecord
from memory.values.identifiers import id_key

UNCONFIRMED_FIXES = (
    select(attempts.c.fix_id)
    .where(attempts.c.worked)
    .group_by(attempts.c.fix_id)
    .having(func.count(case((~attempts.c.unconfirmed, 1))) == 0)
    .correlate(None)
)
"""The IDs of the fixes that only an import's reading of a conversation stands behind."""
_KIND_OF_TRY = attempts.c["fix_id", "router", "worked", "unconfirmed"]
_COUNTS = (
    select(*_KIND_OF_TRY, func.count().label("n"))
    .where(attempts.c.fix_id.in_(bindparam("ids")))
    .group_by(*_KIND_OF_TRY)
)


@dataclass(frozen=True)
class Attempt:
    """`text` is the fix's."""

    fix_id: str
    ticket_id: str
    text: str
    worked: bool
    from_resolution: bool
    at: datetime


def _latest_verdict(insert: Insert) -> Insert:
    changes = {name: insert.excluded[name] for name in ("worked", "router", "by", "at", "unconfirmed")}
    # An agent's own "Worked" outlives the undoing of a resolution that only agreed with it.
    owed = insert.excluded.from_resolution & (attempts.c.from_resolution | ~attempts.c.worked)
    return insert.on_conflict_do_update(
        index_elements=["fix_id", "ticket_id"], set_={**changes, "from_resolution": owed}
    )


_RECORD = Upsert(attempts, _latest_verdict)


async def record(
    tx: Transaction,
    fix_id: str,
    ticket: Ticket,
    *,
    worked: bool,
    router: str,
    by: str,
    at: datetime,
    from_resolution: bool = False,
) -> None:
    """A fix counts once on a ticket, however many clicks it gets; the latest verdict stands."""
    verdict = {"worked": worked, "router": router, "by": by, "at": at, "from_resolution": from_resolution}
    await tx.run(_RECORD, verdict | {"id": new_id(), "fix_id": fix_id, "ticket_id": ticket.id, "unconfirmed": False})


async def set_unconfirmed(tx: Transaction, fix_id: str, ticket: Ticket, *, unconfirmed: bool) -> None:
    """Say whether the attempt that resolving this ticket added is only an import's reading."""
    own = (attempts.c.fix_id == fix_id) & (attempts.c.ticket_id == ticket.id) & attempts.c.from_resolution
    await tx.run(attempts.update().where(own).values(unconfirmed=unconfirmed))


async def confirm(tx: Transaction, fix_ids: Collection[str]) -> None:
    """A lead vouches for these fixes, so the tickets that they were read from count in their records."""
    await tx.run(attempts.update().where(attempts.c.fix_id.in_(fix_ids)).values(unconfirmed=False))


async def take_back(tx: Transaction, ticket: Ticket) -> None:
    """Remove the attempt that resolving this ticket added."""
    await tx.run(attempts.delete().where(attempts.c.ticket_id == ticket.id, attempts.c.from_resolution))


async def on_ticket(tx: Transaction, ticket_id: str) -> dict[str, bool]:
    """Whether each fix tried on the ticket worked."""
    return {
        row["fix_id"]: row["worked"] for row in await tx.rows(select(attempts).where(attempts.c.ticket_id == ticket_id))
    }


async def latest_for(tx: Transaction, subject_key: str) -> list[Attempt]:
    """How each live fix that was tried for this customer last went, newest first."""
    rows = await tx.rows(
        select(*attempts.c["fix_id", "ticket_id", "worked", "from_resolution", "at"], fixes.c.text)
        .join(tickets, tickets.c.id == attempts.c.ticket_id)
        .join(fixes, fixes.c.id == attempts.c.fix_id)
        .where(tickets.c.subject_key == subject_key, fixes.c.state == State.LIVE)
        .order_by(attempts.c.at)
    )
    latest = {row["fix_id"]: as_value(Attempt, row) for row in rows}
    return sorted(latest.values(), key=lambda one: one.at, reverse=True)


async def failed_for(tx: Transaction, ticket_id: str | None, subject_key: str | None) -> dict[str, tuple[str, str]]:
    """The fixes whose latest try, on this ticket or for this customer, failed: the text, and that try's ticket."""
    theirs = tickets.c.subject_key == subject_key if subject_key else tickets.c.id == ticket_id
    rows = await tx.rows(
        select(attempts.c.fix_id, attempts.c.worked, attempts.c.ticket_id, fixes.c.text)
        .join(tickets, tickets.c.id == attempts.c.ticket_id)
        .join(fixes, fixes.c.id == attempts.c.fix_id)
        .where(theirs, fixes.c.state == State.LIVE, attempts.c.fix_id.in_(_failed(theirs)))
        .order_by(attempts.c.at)
    )
    latest = {row["fix_id"]: row for row in rows}
    return {fix_id: (row["text"], row["ticket_id"]) for fix_id, row in latest.items() if not row["worked"]}


async def records(tx: Transaction, fix_ids: Collection[str], router: str = "") -> dict[str, TrackRecord]:
    counted = await tx.rows(_COUNTS, {"ids": list(fix_ids)})
    totals = {fix_id: [0, 0, 0, 0] for fix_id in fix_ids}
    for row in (row for row in counted if not row["unconfirmed"]):
        same = same_router(row["router"], router)
        for index, counts in enumerate((row["worked"], True, same and row["worked"], same)):
            totals[row["fix_id"]][index] += row["n"] if counts else 0
    unconfirmed = {row["fix_id"] for row in counted if row["worked"] and not totals[row["fix_id"]][0]}
    label = (await fields.get(tx)).product if any(counts[3] for counts in totals.values()) else ""
    product = label if label.isupper() else label.lower()
    return {
        fix_id: TrackRecord(worked, tried, worked_here, tried_here, fix_id in unconfirmed, product)
        for fix_id, (worked, tried, worked_here, tried_here) in totals.items()
    }


def same_router(one: str, other: str) -> bool:
    """A model is the same with or without its maker's name."""
    shorter, longer = sorted((id_key(one), id_key(other)), key=len)
    return bool(shorter) and f"-{longer}".endswith(f"-{shorter}")


def _failed(theirs: ColumnElement[bool]) -> Select[tuple[str]]:
    tried = select(attempts.c.fix_id).join(tickets, tickets.c.id == attempts.c.ticket_id)
    return tried.where(theirs, ~attempts.c.worked).correlate(None)
