"""Comparing a project's decisions: a clear replacement is stored, and a likely one is asked about."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.desk import Desk, Refusal
from bot.understand.decisions import matters
from bot.understand.decisions.matters import Candidate, Reading, telling_words
from bot.understand.decisions.statements import CHOICES
from memory.ledger import Transaction, audit, documents, entries, now, posts, projects, replacements, tickets, workspace
from memory.ledger.jobs import Job
from memory.ledger.posts import Post
from memory.ledger.replacements import REPLACEABLE, Link, Standing, Verdict, order
from memory.ledger.workspace import Mode
from memory.search.banks import MemoryUnreachable
from memory.search.calibration import scale_of
from memory.search.relevance import search_text
from memory.values import Entry, Project

QUESTION = "project.question"
"""The kind of the post that asks whether a decision replaces others. Its `ref` is the later entry's ID."""
MOST_COMPARED = 2_000

_BATCH = 20
_CLOSEST, _SHARING_WORDS, _NEAREST_IN_TIME = 10, 20, 20
_SOONEST_RETRY, _LATEST_RETRY = 0.2, 5.0


@dataclass(frozen=True)
class Question:
    """Whether `later` replaces `earlier`. Once it is answered, the `link` says how and by whom."""

    earlier: Entry
    later: Entry
    link: Link


async def standing(desk: Desk, project_key: str) -> Standing:
    """What is replaced, counting what was said a moment ago and whose job hasn't run yet."""
    await _compare(desk, project_key)
    async with desk.ledger.read() as tx:
        return await replacements.standing(tx, project_key)


async def run_job(desk: Desk, job: Job) -> float | None:
    """Waits for the bank, whose closeness finds the likely replacements."""
    async with desk.ledger.read() as tx:
        waiting, is_behind = await replacements.uncompared(tx, job.ref), await documents.is_behind(tx, job.ref)
    if not waiting or (not is_behind and await _compare(desk, job.ref)):
        return None
    waited = (now() - waiting[-1].at).total_seconds()
    return min(max(waited / 10, _SOONEST_RETRY), _LATEST_RETRY)


async def questions_about(desk: Desk, later_id: str) -> list[Question]:
    """Those that are open, and those that someone has answered."""
    async with desk.ledger.read() as tx:
        links = await replacements.live_links(tx, later_id)
        said = {one.id: one for one in await entries.many(tx, [later_id, *(link.earlier_id for link in links)])}
        project = await _project_of(tx, said.get(later_id))
        gone = (await replacements.standing(tx, project.key)).replaced_by if project else {}
    return [
        Question(said[link.earlier_id], said[later_id], link)
        for link in links
        if link.by or (link.verdict is Verdict.MAYBE and not gone.keys() & {link.earlier_id, later_id})
    ]


async def answer(desk: Desk, earlier_id: str, later_id: str, verdict: Verdict, *, by: str) -> None:
    """A person's verdict, which no comparison overrules. `MAYBE` opens the question again."""
    async with desk.ledger.write() as tx:
        later = await entries.get(tx, later_id)
        project = await _project_of(tx, later)
        linked = [one.earlier_id for one in await replacements.live_links(tx, later_id)]
        if not (project and later and earlier_id in linked):
            raise Refusal("One of the two has been changed or taken back since.")
        await replacements.decide(tx, Link(earlier_id, later_id, verdict, "" if verdict is Verdict.MAYBE else by))
        await audit.record(tx, by, f"decision.{verdict}", later_id, subject_key=project.key, detail=earlier_id)
        await replacements.refresh_posts(tx, [earlier_id, later_id])
        await posts.refresh(tx, ref=later.origin.partition("#")[0])


async def ask(tx: Transaction, later: Entry) -> None:
    """Post its open questions in its thread, or in the project's channel if it was said elsewhere."""
    ticket = await tickets.get(tx, later.ticket_id)
    if ticket is None or not any(one.verdict is Verdict.MAYBE for one in await replacements.live_links(tx, later.id)):
        return
    linked = (channel for channel, key in (await projects.linked_channels(tx)).items() if key == ticket.subject_key)
    channel = ticket.channel or min(linked, default=None)
    if channel and (await workspace.channel(tx, channel)).mode is Mode.LIVE:
        post_id = f"{QUESTION}/{later.id}"
        await posts.send(
            tx, Post(post_id, QUESTION, later.id, channel, ticket.thread_ts, ticket.id, ticket.subject_key)
        )


async def _compare(desk: Desk, project_key: str) -> bool:
    """Runs outside any write. Without Hindsight only the clear cases are stored, and it returns False."""
    async with desk.ledger.read() as tx:
        waiting, project = await replacements.uncompared(tx, project_key), await projects.get(tx, project_key)
        if not (waiting and project):
            return True
        is_ready = not await documents.is_behind(tx, project_key)
        others = await projects.newest(tx, project, REPLACEABLE, MOST_COMPARED)
    for start in range(0, len(waiting), _BATCH):
        batch = waiting[start : start + _BATCH]
        closeness = await _closeness(desk, project, batch) if is_ready else None
        is_ready = closeness is not None
        async with desk.ledger.read() as tx:
            known = await replacements.standing(tx, project_key)
        links = await asyncio.to_thread(
            _Comparison(others, known, closeness).links_of, batch, {one.id for one in waiting}
        )
        await _store(desk, links, {one.id: one for one in [*others, *batch]}, done=batch if is_ready else [])
    return is_ready


async def _closeness(desk: Desk, project: Project, batch: Sequence[Entry]) -> dict[str, dict[str, float]] | None:
    """For each entry, how close Hindsight finds the others, by ID."""
    found: dict[str, dict[str, float]] = {}
    try:
        scale = await scale_of(desk.ledger, desk.banks)
        for entry in batch:
            query = search_text(entry.bank_text)
            recalled = await desk.banks.recall(project.key, query, learns=False) if query else None
            found[entry.id] = {
                origin.id: scale.as_usual(one.closeness, query)
                for one in reversed(recalled or [])
                for origin in one.origins
            }
    except MemoryUnreachable:
        return None
    return found


async def _store(desk: Desk, links: Sequence[Link], read: Mapping[str, Entry], *, done: Sequence[Entry]) -> None:
    """An entry that has changed since it was `read` is compared again, so its links are left out."""
    if not (links or done):
        return
    ids = {*(one.id for one in done), *(id_ for link in links for id_ in (link.earlier_id, link.later_id))}
    async with desk.ledger.write() as tx:
        unchanged = {one.id for one in await entries.many(tx, ids) if one.revision == read[one.id].revision}
        links = [link for link in links if {link.earlier_id, link.later_id} <= unchanged]
        await replacements.add(tx, links)
        await replacements.mark_compared(tx, unchanged.intersection(one.id for one in done))
        await replacements.refresh_posts(tx, [id_ for link in links for id_ in (link.earlier_id, link.later_id)])
        for later_id in {link.later_id for link in links if link.verdict is Verdict.MAYBE}:
            await ask(tx, read[later_id])


async def _project_of(tx: Transaction, entry: Entry | None) -> Project | None:
    ticket = await tickets.get(tx, entry.ticket_id) if entry else None
    return await projects.get(tx, ticket.subject_key) if ticket else None


class _Comparison:
    """Entries against those that stand. It is pure, and slow enough to belong in a thread."""

    def __init__(
        self, newest_first: Sequence[Entry], known: Standing, closeness: Mapping[str, Mapping[str, float]] | None
    ) -> None:
        self._entries = newest_first
        self._replaced_by = {id_: later.id for id_, later in known.replaced_by.items()}
        self._closeness = closeness

    def links_of(self, oldest_first: Sequence[Entry], waiting: set[str]) -> list[Link]:
        """One that was reworded, restored or kept late may also be replaced by a later one that isn't `waiting`."""
        links: list[Link] = []
        for entry in oldest_first:
            links += self._links_to(entry, entry)
            after = [one for one in self._entries if order(one) > order(entry) and one.id not in waiting]
            for later in sorted(self._near(entry, after[::-1]), key=order):
                links += self._links_to(later, entry, only=entry.id)
        return links

    def _links_to(self, later: Entry, asked_with: Entry, only: str | None = None) -> Iterator[Link]:
        before = [
            one
            for one in self._entries
            if order(one) < order(later) and self._replaced_by.get(one.id, later.id) == later.id
        ]
        close = (self._closeness or {}).get(asked_with.id, {})
        earlier = [
            Candidate(one.id, self._reading(one), close.get(later.id if one.id == only else one.id, 0.0))
            for one in self._near(later, before)
        ]
        reading = matters.read(later.bank_text)
        clear = matters.replaced(reading, earlier)
        # A note is no decision, and a model that has judged the entry found none of these to be replaced.
        is_trusted = later.kind in CHOICES and (later.corrected or not later.topic)
        for id_ in clear:
            if only in (None, id_):
                yield Link(id_, later.id, Verdict.REPLACED if is_trusted else Verdict.MAYBE)
                self._replaced_by |= {id_: later.id} if is_trusted else {}
        if not clear and self._closeness is not None and later.id not in self._replaced_by.values():
            likely = matters.maybe_replaced(reading, [one for one in earlier if only in (None, one.id)])
            yield from (Link(id_, later.id, Verdict.MAYBE) for id_ in likely)

    def _near(self, entry: Entry, nearest_in_time_first: Sequence[Entry]) -> list[Entry]:
        """The few that are worth reading closely."""
        others, words = nearest_in_time_first, telling_words(entry.bank_text[:300])
        close = (self._closeness or {}).get(entry.id, {})
        closest = sorted(others, key=lambda one: -close.get(one.id, 0.0))[:_CLOSEST]
        sharing = sorted(others, key=lambda one: -len(words & telling_words(one.bank_text[:300])))[:_SHARING_WORDS]
        return list(dict.fromkeys([*closest, *sharing, *others[:_NEAREST_IN_TIME]]))

    def _reading(self, entry: Entry) -> Reading:
        before = [one for one in self._entries if self._replaced_by.get(one.id) == entry.id]
        return matters.in_place_of(matters.read(entry.bank_text), (matters.read(one.bank_text) for one in before))
