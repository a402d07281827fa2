"""Which of a project's decisions replaces which.

A row outlasts the retraction or deletion of either entry, and counts only while both are live. So taking a decision
out revives the one before it, and undoing that needs no further step.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Select, select

from memory.ledger import jobs, posts
from memory.ledger.database import Transaction
from memory.ledger.documents import digest
from memory.ledger.rows import as_value
from memory.ledger.schema import entries, replacements, tickets
from memory.values import Entry, EntryKind, State

COMPARE = "project.compare"
"""The job that compares a project's new and changed entries with the others. Its `ref` is the project's key."""
REPLACEABLE = (EntryKind.DECISION, EntryKind.CONFIGURATION, EntryKind.NOTE)

_IN_FORCE = replacements.c.suspended == ""


class Verdict(StrEnum):
    REPLACED = "replaced"
    MAYBE = "maybe"
    BOTH_STAND = "both_stand"


@dataclass(frozen=True)
class Link:
    """`by` is the person who gave the verdict, if one did."""

    earlier_id: str
    later_id: str
    verdict: Verdict = Verdict.REPLACED
    by: str = ""


@dataclass(frozen=True)
class Standing:
    """`replaced` holds the entries that no longer stand, newest first, and `replaced_by` their successors by ID.

    `doubts` are the pairs of live entries of which the second may replace the first.
    """

    replaced: tuple[Entry, ...]
    replaced_by: Mapping[str, Entry]
    doubts: tuple[tuple[Entry, Entry], ...]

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
    doubts = []
    for row in await tx.rows(select(links)):
        first, second = linked.get(row["earlier_id"]), linked.get(row["later_id"])
        if not (first and second and order(first) < order(second)):  # the same words said again become the later
            continue
        if row["verdict"] == Verdict.REPLACED:
            later[first.id].append(second)
        elif row["verdict"] == Verdict.MAYBE and _counts(first) and _counts(second):
            doubts.append((first, second))
    successors: dict[str, Entry] = {}
    newest_first = sorted(linked.values(), key=order, reverse=True)
    for entry in newest_first:
        direct = [one for one in later[entry.id] if _counts(one)]
        if found := direct or [successors[one.id] for one in later[entry.id] if one.id in successors]:
            successors[entry.id] = min(found, key=order)
    replaced = tuple(one for one in newest_first if one.id in successors and _counts(one))
    return Standing(replaced, {one.id: successors[one.id] for one in replaced}, tuple(doubts))


async def live_links(tx: Transaction, later_id: str) -> list[Link]:
    """From this entry to earlier ones, while both are live and worded as they were."""
    live = select(entries.c.id).where(entries.c.state == State.LIVE, entries.c.kind.in_(REPLACEABLE))
    ends = (live.where(entries.c.id == end).exists() for end in (replacements.c.earlier_id, replacements.c.later_id))
    chosen = select(replacements).where(_IN_FORCE, replacements.c.later_id == later_id, *ends)
    return [as_value(Link, row) for row in await tx.rows(chosen.order_by(replacements.c.earlier_id))]


async def add(tx: Transaction, links: Collection[Link]) -> None:
    """What a comparison found. It settles an open question, and leaves any other verdict as it is."""
    insert = tx.insert(replacements)
    upsert = insert.on_conflict_do_update(
        index_elements=["earlier_id", "later_id"],
        set_={"verdict": insert.excluded.verdict, "by": "", "suspended": ""},
        where=~_IN_FORCE | (replacements.c.verdict == Verdict.MAYBE),
    )
    for link in links:
        await tx.run(upsert.values(asdict(link)))


async def decide(tx: Transaction, link: Link) -> None:
    await tx.upsert(replacements, **asdict(link))


async def store_verdict(tx: Transaction, entry: Entry, topic: str, replaced: Collection[str]) -> None:
    """What a model found the entry to be about and to replace. What only the rules found is in doubt again."""
    by_rules = _IN_FORCE & (replacements.c.later_id == entry.id) & (replacements.c.by == "")
    await tx.run(replacements.update().where(by_rules).values(verdict=Verdict.MAYBE))
    still_held = await tx.column(select(entries.c.id).where(entries.c.id.in_(replaced)))
    await add(tx, [Link(id_, entry.id) for id_ in still_held])
    await tx.run(entries.update().where(entries.c.id == entry.id).values(topic=topic))
    await refresh_posts(tx, [entry.id, *still_held])


async def refresh_posts(tx: Transaction, ids: Collection[str]) -> None:
    """Have the questions that quote one of these entries rendered again."""
    for later_id in {*ids, *await tx.column(later_than(ids))}:
        await posts.refresh(tx, ref=later_id)


def later_than(ids: Collection[str] | Select[tuple[str]]) -> Select[tuple[str]]:
    """The IDs of the entries that replace one of these, or may."""
    return select(replacements.c.later_id).where(replacements.c.earlier_id.in_(ids))


async def follow_change(tx: Transaction, project_key: str, before: Entry | None, after: Entry) -> None:
    """Have a new or changed entry compared. A rewording suspends its rows, until those very words come back."""
    changed = {after.id}
    if before:
        await refresh_posts(tx, [after.id])
    if before and before.text != after.text and after.state is not State.DELETED:
        touching = (replacements.c.earlier_id == after.id) | (replacements.c.later_id == after.id)
        changed.update(await tx.column(select(replacements.c.later_id).where(touching, _IN_FORCE)))
        await tx.run(replacements.delete().where(touching, ~_IN_FORCE, ~replacements.c.suspended.startswith(after.id)))
        await tx.run(replacements.update().where(touching, _IN_FORCE).values(suspended=_wording(before)))
        await tx.run(
            replacements.update().where(touching, replacements.c.suspended == _wording(after)).values(suspended="")
        )
    elif after.state is not State.LIVE:
        changed = set(await tx.column(later_than([after.id])))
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
