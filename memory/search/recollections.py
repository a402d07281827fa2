"""Putting two recalls together, and applying a model's choice to one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from memory.search.recall import MAX_FIXES, MAX_MAYBES, SHORTLIST
from memory.search.sections import MAX_SECTIONS
from memory.values import Evidence, EvidenceKind, MemoryState, Recollection, SubjectKind


def merged(first: Recollection, second: Recollection) -> Recollection:
    """What a follow-up's own words found, and what its thread's opening did."""
    history = sorted(first.history + second.history, key=lambda item: not item.related)
    playbook = _distinct([*first.playbook[:3], *second.playbook, *first.playbook[3:]])[:MAX_FIXES]
    by_turns = filter(None, chain.from_iterable(zip_longest(first.shortlist, second.shortlist)))
    return Recollection(
        first.state if first.state is not MemoryState.OK else second.state,
        _distinct(history)[: max(len(first.history), len(second.history))],
        playbook,
        first.unreadable or second.unreadable,
        maybe=_without(_distinct(first.maybe + second.maybe), playbook)[:MAX_MAYBES],
        shortlist=_distinct(by_turns)[:SHORTLIST],
        articles=_distinct(first.articles + second.articles)[:MAX_SECTIONS],
    )


def narrowed(found: Recollection, chosen: Sequence[Evidence]) -> Recollection:
    """Only what was chosen from the shortlist is related. A fix that search alone was sure of stays, as a maybe."""
    picked = [replace(item, related=True) for item in chosen]
    own = [item for item in picked if item.bank is SubjectKind.CUSTOMER]
    playbook = tuple(item for item in picked if item.bank is SubjectKind.PLAYBOOK)[:MAX_FIXES]
    tickets = {item.ticket_id for item in own}
    learned = [item for item in found.history if item.kind is EvidenceKind.OBSERVATION and item.ticket_id in tickets]
    background = [replace(item, related=False) for item in found.history if item.kind is EvidenceKind.FACT]
    passed_over = tuple(replace(item, related=False) for item in _without(found.playbook, playbook))
    history = _distinct([*own, *learned, *background])
    articles = tuple(item for item in picked if item.bank is SubjectKind.ARTICLES)[:MAX_SECTIONS]
    return replace(
        found, history=history, playbook=playbook, articles=articles, maybe=passed_over[:MAX_MAYBES], shortlist=()
    )


def _identity(item: Evidence) -> str | None:
    if item.kind is EvidenceKind.OBSERVATION or item.bank is SubjectKind.ARTICLES:
        return item.text
    return item.fix_id if item.bank is SubjectKind.PLAYBOOK else item.ticket_id


def _distinct(items: Iterable[Evidence]) -> tuple[Evidence, ...]:
    kept: dict[str | None, Evidence] = {}
    for item in items:
        kept.setdefault(_identity(item), item)
    return tuple(kept.values())


def _without(items: Iterable[Evidence], others: Iterable[Evidence]) -> tuple[Evidence, ...]:
    taken = set(map(_identity, others))
    return tuple(item for item in items if _identity(item) not in taken)
