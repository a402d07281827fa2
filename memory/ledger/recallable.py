"""The live rows that a bank's documents stand for: what the sync sends, and what recalled memories are held against."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import BindParameter, Select, bindparam, case, exists, func, select

from memory.ledger.database import Transaction
from memory.ledger.rows import as_value
from memory.ledger.schema import entries, fix_sources, fixes, resolutions, tickets
from memory.values import EntryKind, Outcome, State


@dataclass(frozen=True)
class LiveEntry:
    """An entry with what its ticket says about it. `bank_text` has other customers masked."""

    id: str
    kind: EntryKind
    bank_text: str
    author: str
    at: datetime
    revision: int
    ticket_id: str
    ticket_ref: str
    opened_at: datetime
    router: str


@dataclass(frozen=True)
class LiveSource:
    """A problem that a live fix solved. `owner` is the key of the customer whose ticket it was."""

    id: str
    problem: str
    router: str
    at: datetime
    fix_id: str
    fix: str
    revision: int
    ticket_id: str | None
    ticket_ref: str | None
    owner: str | None


_LIVE_ENTRY = (entries.c.state == State.LIVE) & (entries.c.bank_text != "")
_ENTRIES = (
    select(
        *entries.c["id", "kind", "bank_text", "author", "at", "revision", "ticket_id"],
        tickets.c.ref.label("ticket_ref"),
        *tickets.c["opened_at", "router", "subject_key"],
    )
    .join_from(entries, tickets, tickets.c.id == entries.c.ticket_id)
    .where(_LIVE_ENTRY, ~tickets.c.private)
)
_SOURCES = (
    select(
        *fix_sources.c["id", "problem", "at", "fix_id", "ticket_id"],
        case((fixes.c.router_edited, fixes.c.router), else_=fix_sources.c.router).label("router"),
        fixes.c.text.label("fix"),
        fixes.c.revision,
        tickets.c.ref.label("ticket_ref"),
        tickets.c.subject_key.label("owner"),
    )
    .join_from(fix_sources, fixes, fixes.c.id == fix_sources.c.fix_id)
    # Once retention has emptied a ticket, its customer can get the fix only from the playbook, like anyone else.
    .outerjoin(tickets, (tickets.c.id == fix_sources.c.ticket_id) & exists().where(entries.c.ticket_id == tickets.c.id))
    .where(fix_sources.c.state == State.LIVE, fixes.c.state == State.LIVE)
)
_IDS: BindParameter[Any] = bindparam("ids", expanding=True)
_ENTRIES_BY_ID, _ENTRIES_BY_TICKET = (
    _ENTRIES.where(column.in_(_IDS)).order_by(entries.c.at, entries.c.origin) for column in entries.c["id", "ticket_id"]
)
_SOURCES_BY_ID = _SOURCES.where(fix_sources.c.id.in_(_IDS))
_SOURCE_ELSEWHERE = (
    _SOURCES.where(fix_sources.c.fix_id == bindparam("fix_id"))
    .where(tickets.c.subject_key.is_distinct_from(bindparam("owner")), tickets.c.id.is_distinct_from(bindparam("but")))
    .order_by(fix_sources.c.at.desc())
    .limit(1)
)
_IS_A_CASE = entries.c.kind.in_([EntryKind.PROBLEM, EntryKind.RESOLUTION])
_NEWEST_TICKETS = (
    select(tickets.c.id)
    .where(tickets.c.subject_key == bindparam("key"), tickets.c.id != bindparam("but"), ~tickets.c.private)
    .where(exists().where(entries.c.ticket_id == tickets.c.id, _LIVE_ENTRY, _IS_A_CASE))
    .order_by(tickets.c.opened_at.desc())
    .limit(bindparam("limit"))
)
_SOLVED = (
    select(resolutions.c.ticket_id, resolutions.c.fix_id)
    .outerjoin(fixes, fixes.c.id == resolutions.c.fix_id)
    .where(resolutions.c.ticket_id.in_(_IDS), ~resolutions.c.undone)
    .where(resolutions.c.outcome == Outcome.FIXED, resolutions.c.kept_out | (fixes.c.state == State.LIVE))
)


async def entries_by_id(tx: Transaction, subject_key: str, ids: Collection[str]) -> dict[str, LiveEntry]:
    """Those of these entries that are live and this subject's."""
    return {entry.id: entry for entry in await _entries(tx, subject_key, _ENTRIES_BY_ID, ids)}


async def entries_of_tickets(tx: Transaction, subject_key: str, ticket_ids: Collection[str]) -> list[LiveEntry]:
    """Oldest first."""
    return await _entries(tx, subject_key, _ENTRIES_BY_TICKET, ticket_ids)


async def newest_entries(tx: Transaction, subject_key: str, *, limit: int | None, but: str | None) -> list[LiveEntry]:
    theirs = _ENTRIES.where(tickets.c.subject_key == subject_key, tickets.c.id != (but or ""))
    return [as_value(LiveEntry, row) for row in await tx.rows(theirs.order_by(entries.c.at.desc()).limit(limit))]


async def newest_tickets(tx: Transaction, subject_key: str, *, limit: int, but: str | None) -> list[str]:
    """The IDs of the subject's last tickets with a live problem or ending, other than the ticket `but`."""
    return await tx.column(_NEWEST_TICKETS, {"key": subject_key, "but": but or "", "limit": limit})


async def solved_by(tx: Transaction, ticket_ids: Collection[str]) -> dict[str, str]:
    """For those of these tickets that were solved by a fix which still stands, its ID: blank if it was kept out."""
    rows = await tx.rows(_SOLVED, {"ids": list(ticket_ids)}) if ticket_ids else []
    return {row["ticket_id"]: row["fix_id"] or "" for row in rows}


async def sources_by_id(tx: Transaction, ids: Collection[str]) -> dict[str, LiveSource]:
    rows = await tx.rows(_SOURCES_BY_ID, {"ids": list(ids)}) if ids else []
    return {row["id"]: as_value(LiveSource, row) for row in rows}


async def all_sources(tx: Transaction) -> list[LiveSource]:
    return [as_value(LiveSource, row) for row in await tx.rows(_SOURCES.order_by(fix_sources.c.at))]


async def newest_sources(tx: Transaction, *, limit: int) -> list[LiveSource]:
    """The newest source of each of the fixes that were last confirmed."""
    live = _SOURCES.subquery()
    place = func.row_number().over(partition_by=live.c.fix_id, order_by=live.c.at.desc()).label("place")
    placed = select(live, place).subquery()
    newest = select(placed).where(placed.c.place == 1).order_by(placed.c.at.desc()).limit(limit)
    return [as_value(LiveSource, row) for row in await tx.rows(newest)]


async def source_elsewhere(tx: Transaction, fix_id: str, owner: str, ticket_id: str | None) -> LiveSource | None:
    """The fix's newest source that is neither this customer's nor this ticket."""
    row = await tx.row(_SOURCE_ELSEWHERE, {"fix_id": fix_id, "owner": owner, "but": ticket_id or ""})
    return None if row is None else as_value(LiveSource, row)


async def _entries(tx: Transaction, subject_key: str, chosen: Select[Any], ids: Collection[str]) -> list[LiveEntry]:
    # The subject is compared here, not in SQL, where it would tempt the planner to walk all of their tickets.
    rows = await tx.rows(chosen, {"ids": list(ids)}) if ids else []
    return [as_value(LiveEntry, row) for row in rows if row["subject_key"] == subject_key]
