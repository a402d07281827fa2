"""How well single messages are read with no model: their kinds, a promise's date, and silence on chatter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from bot.measure.records import Numbered, Unreadable, read_records
from bot.measure.replay import MOST_MESSAGES, Line, Script, stage
from bot.measure.scratch import scratch_desk, scratch_home
from bot.settings import Settings
from bot.understand.kinds import meaning_of
from bot.understand.notes import promises_in
from bot.wiring import Progress
from memory.ledger import customers, new_id
from memory.ledger.rows import MAX_TEXT
from memory.values import Customer
from memory.values.understanding import Kind
from seed.faults import BadFile

_ACCOUNT = "ZZ-0001"
_Text = Annotated[str, Field(max_length=MAX_TEXT)]


class Turn(Numbered):
    """`before` is the thread so far, and `due` the date of a promise."""

    before: list[_Text] = Field(default_factory=list, max_length=MOST_MESSAGES - 1)
    text: _Text
    kinds: frozenset[Kind] = Field(min_length=1, description=f"a list of some of: {', '.join(Kind)}")
    due: date | None = None


@dataclass(frozen=True)
class Scored:
    turn: Turn
    kinds: frozenset[Kind]
    due: date | None


@dataclass(frozen=True)
class TurnsReport:
    """`replies` holds what the bot posted to each message that is labelled as chatter."""

    scored: Sequence[Scored]
    replies: Sequence[str | None]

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
            "silent_on_chatter": [reply is None for reply in self.replies],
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


async def evaluate_turns(settings: Settings, path: Path, today: date, progress: Progress) -> TurnsReport:
    """Every message counts as written at noon on `today`. Raises `BadFile` for the first faulty line."""
    said = datetime.combine(today, time(12), settings.supportmind_timezone)
    scored = []
    for turn in _read(path):
        kinds = meaning_of(turn.text, opens=not turn.before).kinds
        promises = promises_in(turn.text, said) if Kind.PROMISE in kinds else []
        scored.append(Scored(turn, kinds, next((one.due for one in promises if one.due), None)))
    chatter = [one.turn for one in scored if one.turn.kinds == {Kind.CHATTER}]
    return TurnsReport(scored, await _replies_to(chatter, settings, today, progress) if chatter else [])


async def _replies_to(turns: Sequence[Turn], settings: Settings, today: date, progress: Progress) -> list[str | None]:
    """Through `replay`, in an empty home. A reply's thread is a customer's, or the bot would be silent anyway."""
    scripts = [
        Script(
            customer_id=_ACCOUNT if one.before else "", messages=[Line(text=text) for text in (*one.before, one.text)]
        )
        for one in turns
    ]
    with scratch_home(settings) as scratch:
        async with scratch_desk(scratch, progress) as desk:
            async with desk.ledger.write() as tx:
                await customers.save(tx, Customer(new_id(), _ACCOUNT), by="eval")
            async with stage(desk, today) as ready:
                return [(await ready.play(script)).turns[-1].reply for script in scripts]


def _read(path: Path) -> Iterator[Turn]:
    for record in read_records(path, Turn, plural="messages", example='{"text": "no luck", "kinds": ["failed"]}'):
        if isinstance(record, Unreadable):
            raise BadFile(f"{path}: Line {record.line}: {record.fault}")
        yield record
