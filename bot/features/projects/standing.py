"""Which of a project's decisions still stand. It is worked out from the live entries each time, so that retracting,
deleting or rewording a decision needs no further step to bring back the one before it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bot.understand.decisions import matters
from bot.understand.decisions.matters import Reading
from bot.understand.decisions.statements import CHOICES
from memory.ledger import Transaction, projects
from memory.values import Entry, EntryKind, Project

MOST_COMPARED = 2_000


@dataclass(frozen=True)
class Standing:
    """`entries` are the decisions, settings and notes, newest first. `replaced_by` maps an ID to its successor."""

    entries: Sequence[Entry]
    replaced_by: Mapping[str, Entry]

    def current(self, entry: Entry) -> Entry:
        while entry.id in self.replaced_by:
            entry = self.replaced_by[entry.id]
        return entry

    def predecessors(self, entry: Entry) -> list[Entry]:
        """All that led to this one, newest first."""
        return [one for one in self.entries if one.id in self.replaced_by and self.current(one).id == entry.id]

    def replaced_directly(self, later: Iterable[Entry]) -> list[Entry]:
        ids = {one.id for one in later}
        return [one for one in self.entries if one.id in self.replaced_by and self.replaced_by[one.id].id in ids]


async def of(tx: Transaction, project: Project) -> Standing:
    entries = await projects.newest(tx, project, (*CHOICES, EntryKind.NOTE), MOST_COMPARED)
    return Standing(entries, _replacements(entries[::-1], await projects.successors(tx, project), project.key))


def _replacements(oldest_first: Sequence[Entry], judged: Mapping[str, str], notebook: str) -> dict[str, Entry]:
    """Where a model has judged an entry its verdict counts, and otherwise the rules do."""
    verdicts = _verdicts(oldest_first, judged)
    replaced_by: dict[str, Entry] = {}
    standing: dict[str, Entry] = {}
    readings: dict[str, Reading] = {}
    by_word: dict[str, list[str]] = defaultdict(list)
    for entry in oldest_first:
        reading = matters.read(entry.bank_text)
        gone = [standing[id_] for id_ in verdicts[entry.id] if id_ in standing]
        if entry.kind in CHOICES and (not entry.topic or entry.corrected):
            near = dict.fromkeys(id_ for word in sorted(reading.words | reading.blamed) for id_ in by_word[word])
            earlier = [standing[id_] for id_ in near if id_ in standing]
            gone = [earlier[at] for at in matters.replaced(reading, [readings[one.id] for one in earlier])]
            if not gone and reading.changes:
                undone = [id_ for id_ in near if id_ in replaced_by and matters.goes_back_to(reading, readings[id_])]
                gone = [Standing((), replaced_by).current(replaced_by[id_]) for id_ in undone[-1:]]
            if not gone and reading.changes and entry.ticket_id != notebook:
                gone = _the_only_one(entry, [one for one in standing.values() if one.ticket_id == entry.ticket_id])
            if not gone and reading.reverses:  # "change of plan" must change something
                gone = _the_only_one(entry, standing.values())
        for one in gone:
            replaced_by[standing.pop(one.id).id] = entry
            reading = matters.in_place_of(reading, readings[one.id])
        standing[entry.id], readings[entry.id] = entry, reading
        if entry.kind in CHOICES or _names_a_choice(entry):
            for word in reading.words:
                by_word[word].append(entry.id)
    return replaced_by


def _verdicts(live: Sequence[Entry], judged: Mapping[str, str]) -> dict[str, list[str]]:
    """For each entry, those that a model found it to replace, passing over any that has since left."""
    trusted = {entry.id for entry in live if not entry.corrected}
    verdicts = defaultdict(list)
    for earlier, later in judged.items():
        successor, passed = later, {earlier}
        while successor not in trusted and successor in judged and successor not in passed:
            passed.add(successor)
            successor = judged[successor]
        if successor in trusted:
            verdicts[successor].append(earlier)
    return verdicts


def _the_only_one(entry: Entry, among: Iterable[Entry]) -> list[Entry]:
    source = entry.origin.partition("#")[0]
    earlier = [one for one in among if one.kind in CHOICES]
    if len(earlier) != 1 or earlier[0].origin.startswith(source):
        return []
    return earlier if matters.is_bare_change(matters.read(entry.bank_text), matters.read(earlier[0].bank_text)) else []


def _names_a_choice(note: Entry) -> bool:
    """ "The database is Postgres" does; "the database is slow" doesn't."""
    return bool(re.search(r"(?:\b(?:is|are|on|to|uses?)|[:=]) [A-Z\d]", note.bank_text[:300]))
