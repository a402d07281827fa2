"""What a project remembers about a question: from its own bank alone, and each decision as it stands now."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bot.desk import Desk
from bot.features.projects import decisions
from bot.understand.decisions.statements import CHOICES
from bot.understand.kinds import is_courtesy
from memory.ledger import entries, projects, recallable
from memory.ledger.replacements import REPLACEABLE, Standing
from memory.migrations.decisions_1_0.matters import Words, read, telling_words
from memory.migrations.decisions_1_0.words import use_of
from memory.search import evidence
from memory.search.recall import recall_subject
from memory.values import Entry, EntryKind, Evidence, EvidenceKind, MemoryState, Project, SubjectKind

FLOOR = 0.3
_CANDIDATES, _NEWEST_OUTCOMES = 40, 50
_OUTCOMES_FIRST, _OF_A_KIND, _MOST_REPLACED, _MOST_OBSERVATIONS = 3, 5, 2, 2
_WANTS_OUTCOMES = re.compile(
    r"\b(?:fail\w*|wrong|errors?|(?:known )?(?:problems?|issues?)|tried|happened|outcomes?|results?|learn\w*|"
    r"root causes?|avoid(?: \w+ing)?|blockers?|tool calls?)\b",
    re.IGNORECASE,
)
_WANTS_CHOICES = re.compile(
    r"\b(?:deci[ds]\w+|cho[os]+en?|choices?|pick\w*|agreed?|settled?|config\w*|settings?|going with|using)\b",
    re.IGNORECASE,
)
_WANTS_ALL = re.compile(
    r"\b(?:status|summar\w+|recap|overview|catch me up|so far|continue|resume|carry on|le(?:ft|ave) off|know|remember|"
    r"where (?:are|were|do) we|where we stopped|stand|next steps?|what(?:['’]s| is) next)\b",
    re.IGNORECASE,
)
_VAGUE = telling_words(
    "last latest recent earlier previous previously before current currently made went tell give run"
)
# The small embedding model doesn't connect a short question in everyday words with the trade's word for it.
_ALSO_MEANS = {
    r"cloud|infra\w*|platform|releas\w+|ship\w*|where .*\brun\w*": "deploy",
    r"go(?:ing|es)?[ -]live|launch\w*|cut-?over": "cutover launch",
    r"(?:go|went|was|were) down|downtime|incident": "outage incident",
    r"pay(?:s|ing)?|gateway|checkout": "payment",
    r"data ?stores?|stor\w+ (?:\w+ )?data": "database",
    r"batch(?:es)?|waves?": "batch wave",
    r"trials?|pilots?|canary": "trial pilot canary",
    r"retention": "kept backup",
    r"otps?|text messages?": "sms",
}
_MISHAP = re.compile(r"\b(?:fail\w*|errors?|broke|bricked|crashed|expired|timed out)\b", re.IGNORECASE)
_FAILURE = re.compile(rf"{_MISHAP.pattern}|\b(?:not|\w+n't)\b", re.IGNORECASE)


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
    chosen = await asyncio.to_thread(_bearing_on, question, project, pool, related, known)
    chosen += pool if recalled.unreadable else []
    current = _balanced(_latest_first(list({one.id: one for one in map(known.current, chosen)}.values())))[:limit]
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


def stands_alone(question: str) -> bool:
    """False for "why?" and "go ahead", which are about whatever came before them."""
    wants = (pattern.search(question) for pattern in (_WANTS_ALL, _WANTS_CHOICES, _WANTS_OUTCOMES))
    return any(wants) or bool(telling_words(question[:4000]) - _VAGUE - {"ahead", "proceed"})


def _bearing_on(
    question: str, project: Project, pool: Sequence[Entry], related: set[str], known: Standing
) -> list[Entry]:
    asked = telling_words(question) - _VAGUE
    asked = asked - telling_words(project.name) or asked
    chosen = [one for one in pool if one.id in related or _shares(asked, one)]
    return chosen + _in_other_words(pool, question) + _of_kinds(pool, known, question, project)


def _shares(asked: Words, entry: Entry) -> bool:
    """Whether the question names the entry's matter or choice, or a good part of it is in the entry."""
    shared = asked & telling_words(f"{entry.topic} {entry.bank_text[:1000]}")
    if entry.kind in CHOICES:
        reading = read(entry.bank_text)
        if asked & (reading.matter | reading.dropped if reading.facet in ("time", "amount") else reading.words):
            return True
    return len(shared) >= 3 or 0 < len(asked) <= 3 * len(shared)


def _in_other_words(pool: Sequence[Entry], question: str) -> list[Entry]:
    said = (
        words for pattern, words in _ALSO_MEANS.items() if re.search(rf"\b(?:{pattern})\b", question, re.IGNORECASE)
    )
    meant = telling_words(" ".join(said))
    return [
        one
        for one in (pool if meant else ())
        if meant & telling_words(f"{one.topic} {use_of(one.bank_text[:300])} {one.bank_text[:300]}")
    ]


def _of_kinds(pool: Sequence[Entry], known: Standing, question: str, project: Project) -> list[Entry]:
    """For a part of the question that asks for a kind of memory and names no matter: "and what went wrong?"."""
    newest = sorted((one for one in pool if one.id not in known.replaced_by), key=lambda one: one.at, reverse=True)
    first = EntryKind.CONFIGURATION if re.search(r"config|setting", question, re.IGNORECASE) else EntryKind.DECISION
    choices = [one for one in newest if one.kind is not EntryKind.OUTCOME]
    choices = sorted(choices, key=lambda one: one.kind is not first)[:_OF_A_KIND]
    mishaps = [one for one in newest if one.kind is EntryKind.NOTE and _MISHAP.search(one.bank_text)]
    outcomes = [one for one in newest if one.kind is EntryKind.OUTCOME] + mishaps
    outcomes = sorted(outcomes, key=lambda one: not _FAILURE.search(one.bank_text))[:_OUTCOMES_FIRST]
    if not any(map(str.isalnum, question)):
        return newest
    wanted = list(outcomes) if re.search(r"\b(?:we learn\w*|lessons)\b", question, re.IGNORECASE) else []
    for part in re.split(r"[.?!;,\n]| and ", question):
        rest = _WANTS_ALL.sub("", _WANTS_CHOICES.sub("", _WANTS_OUTCOMES.sub("", part)))
        if not telling_words(rest) - _VAGUE - telling_words(project.name) and not is_courtesy(part):
            wanted += choices if _WANTS_CHOICES.search(part) or _WANTS_ALL.search(part) else []
            wanted += outcomes if _WANTS_OUTCOMES.search(part) or _WANTS_ALL.search(part) else []
    return wanted


def _latest_first(ranked: Sequence[Entry]) -> list[Entry]:
    """Where two memories of one matter both stand, the later is likelier to hold, so it takes the earlier's place."""
    groups: dict[object, list[Entry]] = defaultdict(list)
    for entry in ranked:
        reading = read(entry.bank_text)
        matter = None if entry.kind is EntryKind.OUTCOME else reading.use or reading.matter
        groups[matter or entry.id].append(entry)
    return [entry for group in groups.values() for entry in sorted(group, key=lambda one: one.at, reverse=True)]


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
