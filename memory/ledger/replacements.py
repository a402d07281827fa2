"""Which of a project's decisions replaces which.

A row outlasts the retraction or deletion of either entry, and counts only while both are live. So taking a decision
out revives the one before it, and undoing that needs no further step.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Select, select

from memory.ledger import jobs
from memory.ledger.database import Transaction
from memory.ledger.documents import digest
from memory.ledger.rows import as_value
from memory.ledger.schema import entries, replacements, tickets
from memory.values import Entry, EntryKind, State

COMPARE = "project.compare"
"""The job that compares a project's new and changed entries with the others. Its `ref` is the project's key."""
REPLACEABLE = (EntryKind.DECISION, EntryKind.CONFIGURATION, EntryKind.NOTE)

_IN_FORCE = replacements.c.suspended == ""


@dataclass(frozen=True)
class Standing:
    """`replaced` holds the entries that no longer stand, newest first, and `replaced_by` their successors by ID."""

    replaced: tuple[Entry, ...]
    replaced_by: Mapping[str, Entry]

    def current(self, entry: Entry) -> Entry:
        while entry.id in self.replaced_by:
            entry = self.replaced_by[entry.id]
        return entry

    def predecessors(self, entry: Entry) -> list[Entry]:
        """All that led to this one, newest first."""
        found = newest = self.replaced_directly([entry])
        while newest := self.replaced_directly(newest):
            found = found + newest
        return sorted(found, key=order, reverse=True)

    def replaced_directly(self, later: Iterable[Entry]) -> list[Entry]:
        ids = {one.id for one in later}
        return [one for one in self.replaced if self.replaced_by[one.id].id in ids]


def order(entry: Entry) -> tuple[datetime, str]:
    return entry.at, entry.origin


async def standing(tx: Transaction, project_key: str) -> Standing:
    """Where the successor is no longer live, whatever replaced that takes its place."""
    links = select(replacements).where(_IN_FORCE, replacements.c.later_id.in_(_ids_in(project_key))).cte()
    is_linked = entries.c.id.in_(select(links.c.earlier_id)) | entries.c.id.in_(select(links.c.later_id))
    linked = {row["id"]: as_value(Entry, row) for row in await tx.rows(select(entries).where(is_linked))}
    later: dict[str, list[Entry]] = defaultdict(list)
    for row in await tx.rows(select(links)):
        first, second = linked.get(row["earlier_id"]), linked.get(row["later_id"])
        if first and second and order(first) < order(second):  # saying the same words again makes them the later
            later[first.id].append(second)
    successors: dict[str, Entry] = {}
    newest_first = sorted(linked.values(), key=order, reverse=True)
    for entry in newest_first:
        direct = [one for one in later[entry.id] if _counts(one)]
        if found := direct or [successors[one.id] for one in later[entry.id] if one.id in successors]:
            successors[entry.id] = min(found, key=order)
    replaced = tuple(one for one in newest_first if one.id in successors and _counts(one))
    return Standing(replaced, {one.id: successors[one.id] for one in replaced})


async def add(tx: Transaction, pairs: Collection[tuple[str, str]]) -> None:
    """Each pair is the IDs of an earlier entry and of the one that replaces it."""
    keys = ["earlier_id", "later_id"]
    insert = tx.insert(replacements).on_conflict_do_update(index_elements=keys, set_={"suspended": ""})
    await tx.run(insert, [dict(zip(keys, pair, strict=True)) for pair in pairs])


async def store_verdict(tx: Transaction, entry: Entry, topic: str, replaced: Collection[str]) -> None:
    """What a model found the entry to be about and to replace, in place of what the rules found."""
    await tx.run(replacements.delete().where(_IN_FORCE, replacements.c.later_id == entry.id))
    await add(tx, [(id_, entry.id) for id_ in await tx.column(select(entries.c.id).where(entries.c.id.in_(replaced)))])
    await tx.run(entries.update().where(entries.c.id == entry.id).values(topic=topic))


async def follow_change(tx: Transaction, project_key: str, before: Entry | None, after: Entry) -> None:
    """Have a new or changed entry compared. A rewording suspends its rows, until those very words come back."""
    changed = {after.id}
    if before and before.text != after.text and after.state is not State.DELETED:
        touching = (replacements.c.earlier_id == after.id) | (replacements.c.later_id == after.id)
        changed.update(await tx.column(select(replacements.c.later_id).where(touching, _IN_FORCE)))
        await tx.run(replacements.delete().where(touching, ~_IN_FORCE, ~replacements.c.suspended.startswith(after.id)))
        await tx.run(replacements.update().where(touching, _IN_FORCE).values(suspended=_wording(before)))
        await tx.run(
            replacements.update().where(touching, replacements.c.suspended == _wording(after)).values(suspended="")
        )
    elif after.state is not State.LIVE:
        changed = set(await tx.column(select(replacements.c.later_id).where(replacements.c.earlier_id == after.id)))
    await tx.run(entries.update().where(entries.c.id.in_(changed)).values(uncompared=True))
    await jobs.enqueue(tx, COMPARE, project_key)


async def uncompared(tx: Transaction, project_key: str) -> list[Entry]:
    """The live entries that wait to be compared, oldest first."""
    waiting = entries.c.uncompared & (entries.c.state == State.LIVE) & entries.c.ticket_id.in_(_tickets(project_key))
    return sorted((as_value(Entry, row) for row in await tx.rows(select(entries).where(waiting))), key=order)


async def mark_compared(tx: Transaction, ids: Collection[str]) -> None:
    await tx.run(entries.update().where(entries.c.id.in_(ids)).values(uncompared=False))


def _counts(entry: Entry) -> bool:
    return entry.state is State.LIVE and bool(entry.bank_text) and entry.kind in REPLACEABLE


def _wording(entry: Entry) -> str:
    return f"{entry.id}/{digest(entry.text)}"


def _tickets(project_key: str) -> Select[tuple[str]]:
    return select(tickets.c.id).where(tickets.c.subject_key == project_key)


def _ids_in(project_key: str) -> Select[tuple[str]]:
    return select(entries.c.id).where(entries.c.ticket_id.in_(_tickets(project_key)))
