"""What is remembered about a question: the customer's own history, other customers' fixes and the runbooks."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from memory.ledger import Ledger, Transaction, articles, attempts, documents, recallable
from memory.ledger.recallable import LiveEntry, LiveSource
from memory.search import calibration, evidence, relevance, sections
from memory.search.banks import Banks, MemoryUnreachable, Recalled
from memory.search.evidence import Checked
from memory.search.relevance import CANDIDATES, Candidate, Fit
from memory.search.scale import USUAL, Scale
from memory.values import Customer, Evidence, MemoryState, Recollection, SubjectKind, TrackRecord

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_FIXES, MAX_MAYBES = 5, 3
SHORTLIST, _TICKETS_ON_SHORTLIST = 20, 6
_MAX_RELATED, _MAX_OWN_MAYBES, _MAX_OBSERVATIONS = 5, 2, 2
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
    shortlist: bool = False
    scale: Scale = USUAL
    state: MemoryState = MemoryState.OK
    unreadable: bool = False

    async def calibrated(self) -> Self:
        """With the embedding model's scale, and without a query that the model can't read."""
        try:
            scale = await calibration.scale_of(self.ledger, self.banks) if self.query else USUAL
        except MemoryUnreachable as error:
            return self.failed(error)
        if scale.multilingual or relevance.mostly_latin(self.query):
            return replace(self, scale=scale)
        return replace(self, query="", unreadable=True)

    def failed(self, error: MemoryUnreachable) -> Self:
        log.warning("recall failed: %s", error)
        return replace(self, query="", state=MemoryState.UNREACHABLE)

    async def memories(
        self, key: str, *, deep: bool = False, keywords: bool = False, learns: bool = True
    ) -> list[Recalled]:
        if not self.query:
            return []
        learns = learns and key != self.ledger.installation.playbook_key
        found = await self.banks.recall(key, self.query, learns=learns, deep=deep, keywords=keywords)
        if found is None:
            async with self.ledger.read() as tx:
                lost = await documents.has_bank(tx, key)
            # The first document may have arrived since the recall.
            if lost and not await self.banks.exists(key):
                raise MemoryUnreachable(f"Hindsight has lost the bank {key}. Run `supportmind rebuild`.")
        return [replace(one, closeness=self.scale.as_usual(one.closeness, self.query)) for one in found or []]

    def floor(self, memories: Sequence[Recalled], *, playbook: bool = False) -> float:
        if self.fixed_floor is not None:
            return self.fixed_floor
        facts = [memory.closeness for memory in memories if not memory.observation]
        return relevance.floor(self.query, facts, playbook=playbook)


@dataclass(frozen=True)
class _History:
    """`solved` has the closeness of each related ticket that a fix solved, by that fix's ID."""

    found: Recollection = field(default_factory=Recollection)
    solved: Mapping[str, float] = field(default_factory=dict)


async def recall(
    ledger: Ledger,
    banks: Banks,
    question: str,
    *,
    customer: Customer | None,
    current_ticket: str | None,
    router: str = "",
    shortlist: bool = False,
    how_to: bool = False,
) -> Recollection:
    """Recall from this customer's bank, the playbook and the runbooks at once, and nothing of `current_ticket`.

    `question` should be without the customer's name, which every thread of theirs would match.
    When Hindsight is down or can't read the question, the history is the customer's last tickets, from the ledger.
    `shortlist` adds the candidates for a model to choose among. `how_to` says that a procedure is asked for.
    """
    query = relevance.search_text(question)
    search = await _Search(ledger, banks, query, current_ticket, shortlist=shortlist).calibrated()
    router = router or (customer.router if customer else "")
    history, playbook, runbooks = await asyncio.gather(
        _history(search, customer),
        _playbook(search, customer),
        _runbooks(search, how_to=how_to),
        return_exceptions=True,
    )
    try:
        past, (candidates, floor), written = _result(history), _result(playbook), _result(runbooks)
        own, others = past.found, await _fixes(search, candidates, floor, router, past.solved)
    except MemoryUnreachable as error:
        search = search.failed(error)
        own, others, written = (await _history(search, customer)).found, Recollection(), Recollection()
    listed = (own.shortlist + written.shortlist + others.shortlist)[:SHORTLIST]
    found = replace(own, playbook=others.playbook, maybe=own.maybe + others.maybe, articles=written.articles)
    return replace(found, shortlist=listed, state=search.state, unreadable=search.unreadable)


def recall_ahead(ledger: Ledger, banks: Banks, question: str, customer_key: str | None) -> None:
    """Set Hindsight to work on what `recall` is about to ask. Nothing of it is used before `recall` has checked it."""
    query = relevance.search_text(question)
    if query and banks.scale and (banks.scale.multilingual or relevance.mostly_latin(query)):
        for key in filter(None, (ledger.installation.playbook_key, customer_key, banks.runbooks_key)):
            banks.recall_ahead(key, query, learns=key == customer_key)


async def recall_articles(ledger: Ledger, banks: Banks, question: str) -> tuple[Evidence, ...]:
    """The runbooks alone, for a question that needs no other search. None if Hindsight is down."""
    async with ledger.read() as tx:
        if not await articles.subject_key(tx):
            return ()
    search = await _Search(ledger, banks, relevance.search_text(question), None).calibrated()
    try:
        return (await _runbooks(search, how_to=False)).articles
    except MemoryUnreachable as error:
        search.failed(error)
        return ()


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
    search = await _Search(ledger, banks, relevance.search_text(question), current_ticket, floor).calibrated()
    try:
        learns = kind is not SubjectKind.ARTICLES
        memories = await search.memories(subject_key, deep=limit > CANDIDATES / 2, keywords=True, learns=learns)
    except MemoryUnreachable as error:
        memories, search = [], search.failed(error)
    async with ledger.read() as tx:
        if kind is SubjectKind.PLAYBOOK:
            found = await _fixes_found(tx, search, memories, limit)
        else:
            found = await _entries_found(tx, search, memories, subject_key, kind, limit)
    kept = tuple(one for one in found if one.related or background or not search.query)[:limit]
    if kind is SubjectKind.PLAYBOOK:
        return Recollection(search.state, playbook=kept, unreadable=search.unreadable)
    return Recollection(search.state, history=kept, unreadable=search.unreadable)


async def _history(search: _Search, customer: Customer | None) -> _History:
    if customer is None:
        return _History()
    for deep in (False, True):
        memories = await search.memories(customer.key, deep=deep)
        floor = search.floor(memories)
        async with search.ledger.read() as tx:
            checked = await evidence.check_entries(tx, customer.key, memories, search.current_ticket)
        judged = _best_first(search.query, checked, floor)
        related = [one for one, fit in judged if fit is Fit.MATCH]
        # One long thread can fill a whole page of candidates.
        full = sum(memory.closeness >= relevance.floor_beside(0, floor) for memory in memories) >= CANDIDATES
        if not full or len({one.entries[0].ticket_id for one in related}) >= _MAX_RELATED:
            break
    facts = [(one.entries[0], fit) for one, fit in judged if not one.memory.observation]
    matched = {entry.id for entry, fit in facts if fit is Fit.MATCH}
    best = list(dict.fromkeys(entry.ticket_id for entry, fit in facts if fit is Fit.MATCH))[:_MAX_RELATED]
    maybe = [] if best else list(dict.fromkeys(entry.ticket_id for entry, fit in facts if fit is Fit.MAYBE))
    maybe = maybe[:_MAX_OWN_MAYBES]
    near = [entry.ticket_id for entry, fit in facts if fit is not Fit.NONE]
    listed = list(dict.fromkeys(best + near))[:_TICKETS_ON_SHORTLIST] if search.shortlist else []
    async with search.ledger.read() as tx:
        limit = max(len(best) + _BACKGROUND, _SHORT_HISTORY)
        newest = await recallable.newest_tickets(tx, customer.key, limit=limit, but=search.current_ticket)
        shown = list(dict.fromkeys(best + maybe + newest))[:limit]
        entries: dict[str, list[LiveEntry]] = defaultdict(list)
        for entry in await recallable.entries_of_tickets(tx, customer.key, {*shown, *listed}):
            entries[entry.ticket_id].append(entry)
        solved = await recallable.solved_by(tx, list(entries))
    tickets = {
        id_: evidence.of_ticket(its, matched=matched & {entry.id for entry in its}, fix_id=solved.get(id_))
        for id_, its in entries.items()
    }
    observations = [evidence.of_memory(one, SubjectKind.CUSTOMER) for one in related if one.memory.observation]
    history = [tickets[id_] for id_ in shown if id_ in tickets] + observations[:_MAX_OBSERVATIONS]
    found = Recollection(
        history=tuple(sorted(history, key=lambda one: not one.related)),
        maybe=tuple(tickets[id_] for id_ in maybe if id_ in tickets),
        shortlist=tuple(tickets[id_] for id_ in listed if id_ in tickets),
    )
    closest_last = sorted((one for one in related if not one.memory.observation), key=lambda one: one.memory.closeness)
    fixed = {fix_id: one.memory.closeness for one in closest_last if (fix_id := solved.get(one.entries[0].ticket_id))}
    return _History(found, fixed)


async def _playbook(search: _Search, customer: Customer | None) -> tuple[list[tuple[Recalled, LiveSource]], float]:
    """Other customers' fixes, and the floor to judge them by."""
    for deep in (False, True):
        memories = await search.memories(search.ledger.installation.playbook_key, deep=deep)
        if not memories:
            return [], 0.0
        floor = search.floor(memories, playbook=True)
        async with search.ledger.read() as tx:
            checked = await evidence.check_sources(tx, memories)
            found = (await _of_others(tx, checked, customer, search.current_ticket))[:CANDIDATES]
        # One much-used fix can fill a whole page of candidates.
        least = relevance.floor_beside(checked[0][0].closeness if checked else 0, floor)
        if len(memories) < CANDIDATES or memories[-1].closeness < least or len(found) >= MAX_FIXES:
            break
    return found, floor


async def _fixes(
    search: _Search, found: Sequence[tuple[Recalled, LiveSource]], floor: float, router: str, own: Mapping[str, float]
) -> Recollection:
    """A fix that is also the customer's `own` doesn't compete with itself, and so keeps its track record on show."""
    candidates = [Candidate(one.closeness, one.text, source.fix) for one, source in found]
    wanted = {Fit.MATCH, Fit.MAYBE, Fit.FAR} if search.shortlist else {Fit.MATCH, Fit.MAYBE}
    judged = zip(relevance.judge(search.query, candidates, floor, own=max(own.values(), default=0)), found, strict=True)
    if not (kept := [(one, source) for one, (_, source) in judged if one.fit in wanted]):
        return Recollection()
    async with search.ledger.read() as tx:
        records = await attempts.records(tx, [source.fix_id for _, source in kept], router)
    kept.sort(key=lambda pair: -pair[0].score - _standing(pair[1], records[pair[1].fix_id], router))
    fits = [(source, Fit.MATCH if one.fit is Fit.MAYBE and source.fix_id in own else one.fit) for one, source in kept]
    fixes = [(evidence.of_fix(source, records[source.fix_id], related=fit is Fit.MATCH), fit) for source, fit in fits]
    return Recollection(
        playbook=tuple(fix for fix, fit in fixes if fit is Fit.MATCH)[:MAX_FIXES],
        maybe=tuple(fix for fix, fit in fixes if fit is Fit.MAYBE)[:MAX_MAYBES],
        shortlist=tuple(fix for fix, _ in fixes) if search.shortlist else (),
    )


async def _runbooks(search: _Search, *, how_to: bool) -> Recollection:
    async with search.ledger.read() as tx:
        key = search.banks.runbooks_key = await articles.subject_key(tx)
    if not key or not (memories := await search.memories(key, learns=False)):
        return Recollection()
    async with search.ledger.read() as tx:
        return await sections.chosen(tx, key, search.query, memories, how_to=how_to, shortlist=search.shortlist)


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
    checked = await evidence.check_entries(tx, key, memories, search.current_ticket)
    for one, _ in _best_first(search.query, checked, floor):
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


def _best_first(query: str, checked: Sequence[Checked], floor: float) -> list[tuple[Checked, Fit]]:
    candidates = [Candidate(one.memory.closeness, one.memory.text) for one in checked]
    judged = zip(checked, relevance.judge(query, candidates, floor, history=True), strict=True)
    return [(one, its.fit) for one, its in sorted(judged, key=lambda pair: -pair[1].score)]


def _result(outcome: T | BaseException) -> T:
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
