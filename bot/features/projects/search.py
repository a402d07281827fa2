"""What a project remembers about a question: from its own bank alone, and each decision as it stands now."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bot.desk import Desk
from bot.features.projects import decisions
from bot.understand.decisions import statements
from bot.understand.decisions.matters import Words, read, telling_words, topic_of
from bot.understand.decisions.statements import CHOICES
from memory.ledger import entries, projects, recallable
from memory.ledger.replacements import REPLACEABLE, Standing, order
from memory.search import evidence
from memory.search.recall import recall_subject
from memory.values import Entry, EntryKind, Evidence, EvidenceKind, MemoryState, Project, SubjectKind

FLOOR = 0.3
_CANDIDATES, _NEWEST_OUTCOMES = 40, 50
_OUTCOMES_FIRST, _OF_A_KIND, _MOST_REPLACED, _MOST_OBSERVATIONS = 3, 5, 2, 2
_READ_FOR_A_TOPIC = 200
_VAGUE = telling_words(
    "last latest recent earlier previous previously before current currently made went tell give run"
)


@dataclass(frozen=True)
class Found:
    """A memory that holds now. `replaced` are the decisions that it took the place of, newest first."""

    item: Evidence
    kind: EntryKind | None
    replaced: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class Findings:
    """Best first. With Hindsight unreachable, `found` has only what shares the question's words."""

    found: tuple[Found, ...] = ()
    state: MemoryState = MemoryState.OK
    unreadable: bool = False


async def find(desk: Desk, project: Project, question: str, *, limit: int) -> Findings:
    """A question that matches a replaced decision finds the current one. No question at all finds the newest."""
    question = question[:4000]
    recalled = await recall_subject(
        desk.ledger, desk.banks, project.key, question, limit=_CANDIDATES, background=True, floor=FLOOR
    )
    facts = {item.sources[0].id: item for item in recalled.history if item.kind is EvidenceKind.FACT}
    known = await decisions.standing(desk, project.key)
    async with desk.ledger.read() as tx:
        choices = await projects.newest(tx, project, REPLACEABLE, decisions.MOST_COMPARED)
        outcomes = await projects.newest(tx, project, [EntryKind.OUTCOME], _NEWEST_OUTCOMES)
        hits = {entry.id: entry for entry in await entries.many(tx, facts)}
    # The ledger's newest follow the bank's best, for what was kept a moment ago and hasn't reached it yet.
    pool = list({one.id: one for one in [*filter(None, map(hits.get, facts)), *choices, *outcomes]}.values())
    related = {id_ for id_, item in facts.items() if item.related}
    chosen = (
        pool if recalled.unreadable else await asyncio.to_thread(_bearing_on, question, project, pool, related, known)
    )
    current = _balanced(await asyncio.to_thread(_latest_first, chosen, known))[:limit]
    before = {one.id: known.predecessors(one)[:_MOST_REPLACED] for one in current}
    async with desk.ledger.read() as tx:
        ids = [*before, *(one.id for earlier in before.values() for one in earlier)]
        live = await recallable.entries_by_id(tx, project.key, ids)
    items = {id_: evidence.of_entry(entry, SubjectKind.PROJECT) for id_, entry in live.items()}
    found = [
        Found(items[one.id], one.kind, tuple(items[old.id] for old in before[one.id] if old.id in items))
        for one in current
        if one.id in items
    ]
    learned = [Found(item, None) for item in recalled.history if _adds_something(item, known, found)]
    return Findings((*found, *learned[:_MOST_OBSERVATIONS])[:limit], recalled.state, recalled.unreadable)


def _bearing_on(
    question: str, project: Project, pool: Sequence[Entry], related: set[str], known: Standing
) -> list[Entry]:
    """By meaning or shared words; then by topic, as "which cloud?" and "we chose Azure" share neither; then by kind."""
    newest = sorted((one for one in pool if one.id not in known.replaced_by), key=order, reverse=True)
    if not any(map(str.isalnum, question)):
        return newest
    asked = telling_words(question) - _VAGUE
    asked = asked - telling_words(project.name) or asked
    chosen = [one for one in pool if one.id in related or _shares(asked, one)]
    if topic := topic_of(question, likely=0.5):
        chosen += [one for one in pool[:_READ_FOR_A_TOPIC] if topic_of(one.bank_text) == topic]
    wanted = statements.kinds_wanted(question)
    if wanted.intersection(CHOICES):
        choices = [one for one in newest if one.kind is not EntryKind.OUTCOME]
        chosen += sorted(choices, key=lambda one: one.kind not in wanted)[:_OF_A_KIND]
    if EntryKind.OUTCOME in wanted:
        outcomes = [one for one in newest if one.kind is EntryKind.OUTCOME]
        chosen += sorted(outcomes, key=lambda one: not statements.is_a_failure(one.bank_text))[:_OUTCOMES_FIRST]
    return chosen


def _shares(asked: Words, entry: Entry) -> bool:
    """Whether the question names a decision's matter or choice, or a good part of it is in the entry."""
    shared = asked & telling_words(f"{entry.topic} {entry.bank_text[:1000]}")
    if len(shared) >= 3 or 0 < len(asked) <= 3 * len(shared):
        return True
    return bool(
        shared and entry.kind in CHOICES and asked & (read(entry.bank_text).words - read(entry.bank_text).amounts)
    )


def _latest_first(chosen: Sequence[Entry], known: Standing) -> list[Entry]:
    """Each as it stands now. Two on one matter come together, the later first, as it is likelier to hold."""
    rivals: dict[Entry, list[Entry]] = defaultdict(list)
    for earlier, later in known.doubts:
        if earlier.id not in known.replaced_by:
            rivals[earlier].append(known.current(later))
            rivals[known.current(later)].append(earlier)
    groups: dict[object, set[Entry]] = defaultdict(set)
    for entry in list(dict.fromkeys(map(known.current, chosen)))[:_READ_FOR_A_TOPIC]:
        matter = None if entry.kind is EntryKind.OUTCOME else read(entry.bank_text).matter or topic_of(entry.bank_text)
        groups[matter or entry.id].update([entry, *rivals[entry]])
    return list(dict.fromkeys(one for group in groups.values() for one in sorted(group, key=order, reverse=True)))


def _balanced(ranked: list[Entry]) -> list[Entry]:
    """A run of similar tool calls must not crowd out the decision that they followed."""
    crowd = {one.id for one in [one for one in ranked if one.kind is EntryKind.OUTCOME][_OUTCOMES_FIRST:]}
    return sorted(ranked, key=lambda one: one.id in crowd)


def _adds_something(item: Evidence, known: Standing, found: Sequence[Found]) -> bool:
    """An observation that rests on a replaced decision may state it as current, so it is left out."""
    if item.kind is not EvidenceKind.OBSERVATION or not item.related:
        return False
    is_stale = any(source.id in known.replaced_by for source in item.sources)
    return not is_stale and all(item.sources != one.item.sources for one in found)
