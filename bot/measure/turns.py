"""How well single messages are read with no model: their kinds, and a promise's date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from pathlib import Path
from typing import Any

from pydantic import Field

from bot.measure.records import Numbered, Unreadable, read_records
from bot.understand.kinds import meaning_of
from bot.understand.notes import promises_in
from memory.values.understanding import Kind
from seed.faults import BadFile


class Turn(Numbered):
    """`before` is the thread so far, and `due` the date of a promise."""

    before: list[str] = Field(default_factory=list)
    text: str
    kinds: frozenset[Kind] = Field(min_length=1, description=f"a list of some of: {', '.join(Kind)}")
    due: date | None = None


@dataclass(frozen=True)
class Scored:
    turn: Turn
    kinds: frozenset[Kind]
    due: date | None


@dataclass(frozen=True)
class TurnsReport:
    scored: Sequence[Scored]

    def shares(self) -> dict[str, tuple[int, int]]:
        """Each figure, as how many were right of how many. A promise that is missed also has the wrong date."""
        promises = [one for one in self.scored if Kind.PROMISE in one.turn.kinds]
        chatter = [one for one in self.scored if one.turn.kinds == {Kind.CHATTER}]
        rest = [one for one in self.scored if one.turn.kinds != {Kind.CHATTER}]
        checks = {
            "exact_kinds": [one.kinds == one.turn.kinds for one in self.scored],
            "promises_noticed": [Kind.PROMISE in one.kinds for one in promises],
            "promises_with_right_date": [Kind.PROMISE in one.kinds and one.due == one.turn.due for one in promises],
            "chatter_read_as_chatter": [one.kinds == {Kind.CHATTER} for one in chatter],
            "others_not_read_as_chatter": [Kind.CHATTER not in one.kinds for one in rest],
        }
        return {name: (sum(right), len(right)) for name, right in checks.items()}

    def as_json(self) -> dict[str, Any]:
        return {
            **{name: {"right": right, "of": of} for name, (right, of) in self.shares().items()},
            "turns": [
                {"id": one.turn.id, "kinds": sorted(one.kinds), "due": one.due and one.due.isoformat()}
                for one in self.scored
            ],
        }

    def as_text(self) -> str:
        return "\n".join(
            f"{name.replace('_', ' ').capitalize():28}{right / of:5.0%}  ({right} of {of})"
            for name, (right, of) in self.shares().items()
            if of
        )


def evaluate_turns(path: Path, today: date, zone: tzinfo) -> TurnsReport:
    """Every message counts as written at noon on `today`. Raises `BadFile` for the first faulty line."""
    said = datetime.combine(today, time(12), zone)
    scored = []
    for turn in _read(path):
        kinds = meaning_of(turn.text, opens=not turn.before).kinds
        promises = promises_in(turn.text, said) if Kind.PROMISE in kinds else []
        scored.append(Scored(turn, kinds, next((one.due for one in promises if one.due), None)))
    return TurnsReport(scored)


def _read(path: Path) -> Iterator[Turn]:
    for record in read_records(path, Turn, plural="messages", example='{"text": "no luck", "kinds": ["failed"]}'):
        if isinstance(record, Unreadable):
            raise BadFile(f"{path}: Line {record.line}: {record.fault}")
        yield record
