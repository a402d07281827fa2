"""How often the Resolve form holds the right fix, on labelled threads played through `replay`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from bot.measure.records import Unreadable, read_records
from bot.measure.replay import EXAMPLE, Script, stage
from bot.measure.scratch import scratch_desk, scratch_home
from bot.settings import Settings
from bot.wiring import Progress
from seed.faults import BadFile


class LabelledThread(Script):
    """A fixed thread's fix holds every one of `fix_words`. No thread's holds one of `wrong_words`."""

    outcome: str
    fix_words: tuple[str, ...] = ()
    wrong_words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scored:
    thread: LabelledThread
    fix: str

    @property
    def is_wrong(self) -> bool:
        return any(word.casefold() in self.fix.casefold() for word in self.thread.wrong_words)

    @property
    def is_right(self) -> bool:
        return not self.is_wrong and all(word.casefold() in self.fix.casefold() for word in self.thread.fix_words)


@dataclass(frozen=True)
class ThreadsReport:
    scored: Sequence[Scored]

    def as_json(self) -> dict[str, Any]:
        fixed = [one for one in self.scored if one.thread.outcome == "fixed"]
        return {
            "right_fix": {"right": sum(bool(one.fix) and one.is_right for one in fixed), "of": len(fixed)},
            "wrong_fix": {"wrong": sum(one.is_wrong for one in self.scored), "of": len(self.scored)},
            "threads": [{"id": one.thread.id, "fix": one.fix} for one in self.scored],
        }

    def as_text(self) -> str:
        figures = self.as_json()
        right, wrong = figures["right_fix"], figures["wrong_fix"]
        return (
            f"The Resolve form held the right fix in {right['right']} of {right['of']} fixed threads.\n"
            f"It held a wrong one in {wrong['wrong']} of all {wrong['of']}."
        )


async def evaluate_threads(settings: Settings, path: Path, today: date, progress: Progress) -> ThreadsReport:
    """In an empty home and with no model, so that the reader alone is measured."""
    threads = []
    for one in read_records(path, LabelledThread, plural="threads", example=EXAMPLE):
        if isinstance(one, Unreadable):
            raise BadFile(f"{path.name}, line {one.line}: {one.fault}")
        threads.append(one)
    with scratch_home(settings) as scratch:
        async with scratch_desk(scratch, progress) as desk, stage(desk, today) as ready:
            played = [await ready.play(one.model_copy(update={"customer_id": ""})) for one in threads]
    return ThreadsReport([Scored(thread, one.resolve.fix) for thread, one in zip(threads, played, strict=True)])
