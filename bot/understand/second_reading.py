"""With a key, the smaller model reads what the classifier is unsure of, and words promises and preferences.

Nothing is saved here. The caller saves a reading only if its message is still as it was when the model was asked.
"""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

from bot.desk import Desk
from bot.understand import dates
from bot.understand.kinds import go_together, kind_scores
from bot.understand.notes import promise_of
from bot.writer.readings import INSTRUCTIONS, Reading, checked_reading, reading_prompt
from memory.ledger import messages, workspace
from memory.ledger.workspace import Mode
from memory.values import Message
from memory.values.understanding import SURE, Ask, Kind, Noted, Result, Understanding

_MOST_AT_ONCE = 3
_PLAUSIBLE = 0.005
_LONG_PROBLEM = 200


@dataclass
class SecondReader:
    """For one pass over a thread. If the pass has to start again, the model isn't asked the same twice."""

    desk: Desk
    agents: Collection[str]
    _answers: dict[tuple[Message, str], Reading | None] = field(default_factory=dict)

    async def improve(self, read: Mapping[Message, Understanding]) -> dict[Message, Understanding]:
        """A thread's messages, with the model's reading of new ones that need it. Call it outside any transaction."""
        doubtful = [one for one in read if one.author in self.agents and _needs_a_model(read[one])]
        wanted = (await self._new(doubtful))[-_MOST_AT_ONCE:] if doubtful and self.desk.writer.has_model else []
        better = await asyncio.gather(*(self._read(message, read) for message in wanted))
        return {**read, **dict(zip(wanted, better, strict=True))}

    async def _new(self, said: Sequence[Message]) -> list[Message]:
        """Nothing that is said in a paused channel goes to a model."""
        async with self.desk.ledger.read() as tx:
            if (await workspace.channel(tx, said[0].channel)).mode is Mode.PAUSED:
                return []
            stored = await messages.of_thread(tx, said[0].channel, said[0].thread_ts)
        return [one.message for one in stored if one.is_new and one.message in said]

    async def _read(self, message: Message, read: Mapping[Message, Understanding]) -> Understanding:
        """The model is shown each message's `problem`, which names no customer."""
        first, said = read[message], message.at.astimezone(self.desk.timezone)
        earlier = [one.problem for other, one in read.items() if other.ts < message.ts and one.has_substance]
        key = (message, first.problem)
        if key not in self._answers:
            prompt = reading_prompt(first.problem, earlier, said.date())
            written = await self.desk.writer.structured(INSTRUCTIONS, prompt, Reading, quick=True)
            self._answers[key] = written and checked_reading(written, first.problem)
        reading = self._answers[key]
        return merged(first, reading, said, opens=not earlier) if reading else first


def _needs_a_model(read: Understanding) -> bool:
    """A project's messages, which have no doubt recorded, and asides never do."""
    return read.aside is None and bool(read.problem) and bool(read.sure < SURE or read.promises or read.preferences)


def merged(first: Understanding, reading: Reading, said: datetime, *, opens: bool) -> Understanding:
    """The classifier's reading stands wherever the model's is empty or can't be right."""
    kinds = _kinds(first, reading, opens=opens)
    promises = _promises(first, reading, said) if Kind.PROMISE in kinds else ()
    preferences = first.preferences if Kind.PREFERENCE in kinds else ()
    if Kind.PREFERENCE in kinds and reading.preference and len(preferences) < 2:
        preferences = (Noted(reading.preference[:1].upper() + reading.preference[1:]),)
    asks = first.asks
    if kinds != first.kinds or first.foreign:
        asks = frozenset(reading.asks[:2] or [Ask.OTHER]) if Kind.QUESTION in kinds else frozenset()
    is_condensed = Kind.PROBLEM in kinds and len(first.problem) > _LONG_PROBLEM and len(reading.problem.split()) > 3
    reports_steps = kinds & {Kind.PROBLEM, Kind.DETAIL, Kind.FAILED} and Result.MOOT not in first.results
    return replace(
        first,
        kinds=kinds,
        sure=max(first.sure, SURE) if first.kinds == set(reading.kinds) else first.sure,
        asks=asks,
        problem=reading.problem if is_condensed else first.problem,
        stands_alone=first.stands_alone and not kinds & {Kind.FAILED, Kind.NEXT},
        tried=first.tried or (tuple(reading.tried) if reports_steps else ()),
        promises=promises,
        preferences=preferences,
    )


def _kinds(first: Understanding, reading: Reading, *, opens: bool) -> frozenset[Kind]:
    """A weak model does little harm: in English it only chooses among the kinds that the classifier finds possible."""
    kinds = frozenset(reading.kinds)
    has_words = {
        Kind.PROMISE: reading.promise or first.promises,
        Kind.PREFERENCE: reading.preference or first.preferences,
    }
    if first.sure >= SURE or not go_together(kinds) or not all(has_words.get(kind, True) for kind in kinds):
        return first.kinds
    if first.foreign:
        return first.kinds if Kind.CHATTER in kinds or (opens and kinds & {Kind.FIXED, Kind.FAILED}) else kinds
    scores = kind_scores(first.problem, opens=opens)
    return kinds if all(scores[kind] > _PLAUSIBLE for kind in kinds) else first.kinds


def _promises(first: Understanding, reading: Reading, said: datetime) -> tuple[Noted, ...]:
    """The parser's date goes before the model's, which counts only for words that the parser doesn't know."""
    if not reading.promise or len(first.promises) > 1:
        return first.promises
    worded, parsed = promise_of(reading.promise, said), dates.find(reading.when, said)
    due = next((one.due for one in (*first.promises, worded, parsed) if one and one.due), None)
    with suppress(ValueError):
        if due is None and timedelta(0) <= date.fromisoformat(reading.due) - said.date() <= timedelta(days=366):
            due = date.fromisoformat(reading.due)
    return (Noted(worded.text, due),)
