"""Release 1.0.0's rules for which project decision replaces which, as far as its verdicts depend on them.

That release stored no verdicts of its own, so the upgrade has to reach them again. Like a released migration, this
package never changes, and it imports nothing else of ours.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from memory.migrations.decisions_1_0 import matters

MOST_COMPARED = 2_000


class Said(NamedTuple):
    """A live decision, setting or note. `source` is its message, and `thread` is None outside a project's threads."""

    id: str
    text: str
    is_choice: bool
    source: str
    thread: str | None


def replacements(
    oldest_first: Sequence[Said], verdicts: Mapping[str, Sequence[str]], open_ids: Collection[str]
) -> dict[str, str]:
    """Each replaced ID's successor. The rules speak for the choices in `open_ids`, and `verdicts` for all others."""
    replaced_by: dict[str, str] = {}
    standing: dict[str, Said] = {}
    readings: dict[str, matters.Reading] = {}
    by_word: dict[str, list[str]] = defaultdict(list)
    for said in oldest_first:
        reading = matters.read(said.text)
        gone = [id_ for id_ in verdicts.get(said.id, ()) if id_ in standing]
        if said.is_choice and said.id in open_ids:
            near = dict.fromkeys(id_ for word in sorted(reading.words | reading.blamed) for id_ in by_word[word])
            earlier = [id_ for id_ in near if id_ in standing]
            gone = [earlier[at] for at in matters.replaced(reading, [readings[id_] for id_ in earlier])]
            if not gone and reading.changes:
                undone = [id_ for id_ in near if id_ in replaced_by and matters.goes_back_to(reading, readings[id_])]
                gone = [_current(id_, replaced_by) for id_ in undone[-1:]]
            if not gone and reading.changes and said.thread:
                gone = _the_only_one(said, [one for one in standing.values() if one.thread == said.thread])
            if not gone and reading.reverses:  # "change of plan" must change something
                gone = _the_only_one(said, standing.values())
        for id_ in gone:
            replaced_by[standing.pop(id_).id] = said.id
            reading = matters.in_place_of(reading, readings[id_])
        standing[said.id], readings[said.id] = said, reading
        # "The database is Postgres" names a choice; "the database is slow" doesn't.
        if said.is_choice or re.search(r"(?:\b(?:is|are|on|to|uses?)|[:=]) [A-Z\d]", said.text[:300]):
            for word in reading.words:
                by_word[word].append(said.id)
    return replaced_by


def _current(id_: str, replaced_by: Mapping[str, str]) -> str:
    while id_ in replaced_by:
        id_ = replaced_by[id_]
    return id_


def _the_only_one(said: Said, among: Iterable[Said]) -> list[str]:
    earlier = [one for one in among if one.is_choice]
    if len(earlier) != 1 or earlier[0].source.startswith(said.source):
        return []
    return [earlier[0].id] if matters.is_bare_change(matters.read(said.text), matters.read(earlier[0].text)) else []
