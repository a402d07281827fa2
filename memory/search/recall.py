"""What is remembered about a question: the customer's own history, and other customers' fixes."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from memory.ledger import Ledger, Transaction, attempts, documents, recallable
from memory.ledger.recallable import LiveEntry, LiveSource
from memory.search import evidence, relevance
from memory.search.banks import Banks, MemoryUnreachable, Recalled
from memory.search.evidence import Checked
from memory.search.relevance import CANDIDATES, Candidate
from memory.values import Customer, Evidence, MemoryState, Recollection, SubjectKind, TrackRecord

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_FIXES = 5
_MAX_RELATED, _MAX_OBSERVATIONS = 5, 2
_BACKGROUND, _SHORT_HISTORY = 3, 5
# On the scale of closeness, where 0.1 is about the difference between a good match and a fair one.
_RECORD_WEIGHT, _SAME_ROUTER = 0.3, 0.06


@dataclass(frozen=True)
class _Search:
    """One question's recalls. `query` is "" if there is nothing that Hindsight could search for."""

    ledger: Ledger
    banks: Banks
    query: str
    current_ticket: str | None
    fixed_floor: float | None = None

    async def memories(self, key: str, *, deep: bool = False, keywords: bool = False) -> list[Recalled]:
        if not self.query:
            return []
        learns = key != self.ledger.installation.playbook_key
        found = await self.banks.recall(key, self.query, learns=learns, deep=deep, keywords=keywords)
        if found is None:
            async with self.ledger.read() as tx:
                lost = await documents.has_bank(tx, key)
            # The first document may have arrived since the recall.
            if lost and not await self.banks.exists(key):
                raise MemoryUnreachable(f"Hindsight has lost the bank {key}. Run `supportmind rebuild`.")
        return found or []

    def floor(self, memories: Sequence[Recalled]) -> float:
        if self.fixed_floor is not None:
            return self.fixed_floor
        return relevance.floor(self.query, [memory.closeness for memory in memories if not memory.observation])


async def recall(
    ledger: Ledger,
    banks: Banks,
    question: str,
    *,
    customer: Customer | None,
    current_ticket: str | None,
    router: str = "",
) -> Recollection:
    """Recall from this customer's bank and the playbook at once. Nothing of `current_ticket` is returned.

    `question` should be without the customer's name, which every thread of theirs would match.
    When Hindsight is down or can't read the question, the history is the customer's last tickets, from the ledger.
    """
    query = relevance.search_text(question)
    unreadable = not (banks.multilingual or relevance.mostly_latin(query))
    search = _Search(ledger, banks, "" if unreadable else query, current_ticket)
    router = router or (customer.router if customer else "")
    history, playbook = await asyncio.gather(
        _history(search, customer), _playbook(search, customer, router), return_exceptions=True
    )
    try:
        return Recollection(MemoryState.OK, _result(history), _result(playbook), unreadable)
    except MemoryUnreachable as error:
        log.warning("recall failed: %s", error)
        return Recollection(MemoryState.UNREACHABLE, await _history(replace(search, query=""), customer))


async def recall_subject(
    ledger: Ledger,
    banks: Banks,
    subject_key: str,
    question: str,
    *,
    limit: int,
    current_ticket: str | None = None,
    background: bool = False,
    floor: float | None = None,
) -> Recollection:
    """Search one bank by meaning and by keyword: entries come in `history`, the playbook's fixes in `playbook`.

    With `background`, the next closest follow, marked as not related. With no words, an unreadable script or Hindsight
    down, the newest are given from the ledger, marked likewise. `floor` replaces the usual least closeness.
    """
    async with ledger.read() as tx:
        kind = await documents.live_kind(tx, subject_key)
    if kind is None:
        return Recollection()
    query = relevance.search_text(question)
    unreadable = not (banks.multilingual or relevance.mostly_latin(query))
    search = _Search(ledger, banks, "" if unreadable else query, current_ticket, floor)
    state, memories = MemoryState.OK, []
    try:
        memories = await search.memories(subject_key, deep=limit > CANDIDATES / 2, keywords=True)
    except MemoryUnreachable as error:
        log.warning("recall failed: %s", error)
        state, search = MemoryState.UNREACHABLE, replace(search, query="")
    async with ledger.read() as tx:
        if kind is SubjectKind.PLAYBOOK:
            found = await _fixes_found(tx, search, memories, limit)
        else:
            found = await _entries_found(tx, search, memories, subject_key, kind, limit)
    kept = tuple(one for one in found if one.related or background or not search.query)[:limit]
    if kind is SubjectKind.PLAYBOOK:
        return Recollection(state, playbook=kept, unreadable=unreadable)
    return Recollection(state, history=kept, unreadable=unreadable)


async def _history(search: _Search, customer: Customer | None) -> tuple[Evidence, ...]:
    if customer is None:
        return ()
    related: list[Checked] = []
    for deep in (False, True):
        memories = await search.memories(customer.key, deep=deep)
        floor = search.floor(memories)
        close = [memory for memory in memories if memory.closeness >= relevance.floor_beside(0, floor)]
        async with search.ledger.read() as tx:
            checked = await evidence.check_entries(tx, customer.key, close, search.current_ticket)
        # A repeat in the very same words must not push the customer's other accounts of it into the background.
        if checked and (closest := checked[0].memory.closeness) >= floor:
            floor = min(floor, relevance.floor_beside(closest, floor))
        related = [one for one in checked if one.memory.closeness >= floor]
        # One long thread can fill a whole page of candidates.
        if len(close) < CANDIDATES or len({one.entries[0].ticket_id for one in related}) >= _MAX_RELATED:
            break
    matched: dict[str, set[str]] = defaultdict(set)
    for one in _best_first(search.query, [one for one in related if not one.memory.observation]):
        matched[one.entries[0].ticket_id].add(one.entries[0].id)
    best = list(matched)[:_MAX_RELATED]
    async with search.ledger.read() as tx:
        limit = max(len(best) + _BACKGROUND, _SHORT_HISTORY)
        newest = await recallable.newest_tickets(tx, customer.key, limit=limit, but=search.current_ticket)
        chosen = list(dict.fromkeys(best + newest))[:limit]
        entries: dict[str, list[LiveEntry]] = defaultdict(list)
        for entry in await recallable.entries_of_tickets(tx, customer.key, chosen):
            entries[entry.ticket_id].append(entry)
        solved = await recallable.solved_by(tx, chosen)
    tickets = [
        evidence.of_ticket(entries[id_], matched=matched[id_], fix_id=solved.get(id_)) for id_ in chosen if entries[id_]
    ]
    observations = [evidence.of_memory(one, SubjectKind.CUSTOMER) for one in related if one.memory.observation]
    return tuple(sorted(tickets + observations[:_MAX_OBSERVATIONS], key=lambda one: not one.related))


async def _playbook(search: _Search, customer: Customer | None, router: str) -> tuple[Evidence, ...]:
    for deep in (False, True):
        memories = await search.memories(search.ledger.installation.playbook_key, deep=deep)
        floor = search.floor(memories)
        if not memories or memories[0].closeness < floor:
            return ()
        async with search.ledger.read() as tx:
            checked = await evidence.check_sources(tx, memories)
            found = await _of_others(tx, checked, customer, search.current_ticket)
        least = relevance.floor_beside(checked[0][0].closeness if checked else 0, floor)
        # One much-used fix can fill a whole page of candidates.
        if len(memories) < CANDIDATES or memories[-1].closeness < least or len(found) >= MAX_FIXES:
            break
    if not found or found[0][0].closeness < floor:
        return ()
    found = found[:CANDIDATES]
    scores = relevance.scores(search.query, [Candidate(one.closeness, one.text, source.fix) for one, source in found])
    fitting = [(score, source) for score, (one, source) in zip(scores, found, strict=True) if one.closeness >= least]
    async with search.ledger.read() as tx:
        records = await attempts.records(tx, [source.fix_id for _, source in fitting], router)
    fitting.sort(key=lambda one: -one[0] - _standing(one[1], records[one[1].fix_id], router))
    return tuple(evidence.of_fix(source, records[source.fix_id]) for _, source in fitting[:MAX_FIXES])


async def _of_others(
    tx: Transaction, checked: Sequence[tuple[Recalled, LiveSource]], customer: Customer | None, ticket_id: str | None
) -> list[tuple[Recalled, LiveSource]]:
    """Each fix once, closest first, with its best source among other customers' tickets."""
    by_fix: dict[str, list[tuple[Recalled, LiveSource]]] = defaultdict(list)
    for memory, source in checked:
        if ticket_id is None or source.ticket_id != ticket_id:
            by_fix[source.fix_id].append((memory, source))
    found = []
    for fix_id, matches in by_fix.items():
        other = next((source for _, source in matches if customer is None or source.owner != customer.key), None)
        if other is None and customer:
            other = await recallable.source_elsewhere(tx, fix_id, customer.key, ticket_id)
        if other:
            found.append((matches[0][0], other))
    return found


def _standing(source: LiveSource, record: TrackRecord, router: str) -> float:
    """What a fix's record adds to its match. Tries on the asked-about router count twice."""
    worked, tried = record.worked + record.worked_on_router, record.tried + record.tried_on_router
    chance = (worked + 1) / (tried + 2)  # Laplace's rule: one success is not a perfect record.
    on_router = record.worked_on_router or (not record.tried_on_router and attempts.same_router(source.router, router))
    return _RECORD_WEIGHT * chance + (_SAME_ROUTER if on_router else 0)


async def _entries_found(
    tx: Transaction, search: _Search, memories: Sequence[Recalled], key: str, kind: SubjectKind, limit: int
) -> list[Evidence]:
    if not search.query:
        newest = await recallable.newest_entries(tx, key, limit=limit, but=search.current_ticket)
        return [evidence.of_entry(entry, kind, related=False) for entry in newest]
    floor = search.floor(memories)
    found: dict[tuple[object, ...], Evidence] = {}
    for one in _best_first(search.query, await evidence.check_entries(tx, key, memories, search.current_ticket)):
        related = one.memory.closeness >= floor or relevance.has_every_word(search.query, one.memory.text)
        item = evidence.of_memory(one, kind, related=related)
        if (same := (item.sources, item.text)) not in found or related:
            found[same] = item
    return sorted(found.values(), key=lambda one: not one.related)


async def _fixes_found(tx: Transaction, search: _Search, memories: Sequence[Recalled], limit: int) -> list[Evidence]:
    found: dict[str, tuple[LiveSource, bool]] = {}
    if not search.query:
        found = {source.fix_id: (source, False) for source in await recallable.newest_sources(tx, limit=limit)}
    floor = search.floor(memories)
    for memory, source in await evidence.check_sources(tx, memories):
        words = f"{source.problem} {source.fix} {source.router}"
        related = memory.closeness >= floor or relevance.has_every_word(search.query, words)
        if source.fix_id not in found or related > found[source.fix_id][1]:
            found[source.fix_id] = source, related
    kept = sorted(found.values(), key=lambda one: not one[1])[:limit]
    records = await attempts.records(tx, [source.fix_id for source, _ in kept])
    return [evidence.of_fix(source, records[source.fix_id], related=related) for source, related in kept]


def _best_first(query: str, checked: Sequence[Checked]) -> list[Checked]:
    scores = relevance.scores(query, [Candidate(one.memory.closeness, one.memory.text) for one in checked])
    return [one for _, one in sorted(zip(scores, checked, strict=True), key=lambda pair: -pair[0])]


def _result(outcome: T | BaseException) -> T:
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
