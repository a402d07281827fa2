"""How well a project follows a changed decision with no model, on labelled pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from bot.desk import Desk, Refusal
from bot.features.projects import capture, decisions, directory, search, worker
from bot.measure.records import Numbered, Unreadable, read_records
from bot.measure.scratch import scratch_desk, scratch_home
from bot.settings import Settings
from bot.wiring import Progress
from memory.search.banks import MemoryUnreachable
from memory.values import Entry, MemoryState, Project
from seed.faults import BadFile

_EXAMPLE = '{"earlier": "We ship by air", "later": "We ship by sea now", "replaces": true}'
_AUTHOR = "eval"
_PATIENCE_SECONDS = 120


class Pair(Numbered):
    earlier: str = Field(min_length=1)
    later: str = Field(min_length=1)
    replaces: bool = Field(description="true or false")


@dataclass(frozen=True)
class Scored:
    """What a search for the earlier one found, and whether the bot would ask about the two."""

    pair: Pair
    later_leads: bool
    earlier_stands: bool
    asked: bool


@dataclass(frozen=True)
class DecisionsReport:
    scored: Sequence[Scored]

    def counts(self) -> dict[str, tuple[int, int]]:
        changes = [one for one in self.scored if one.pair.replaces]
        rest = [one for one in self.scored if not one.pair.replaces]
        checks = {
            "later_leads": [one.later_leads for one in changes],
            "replaced_without_asking": [not one.earlier_stands for one in changes],
            "replaced_or_asked": [one.asked or not one.earlier_stands for one in changes],
            "standing_decisions_lost": [not one.earlier_stands for one in rest],
            "needless_questions": [one.asked for one in rest],
        }
        return {name: (sum(found), len(found)) for name, found in checks.items()}

    def as_json(self) -> dict[str, Any]:
        return {
            **{name: {"count": count, "of": of} for name, (count, of) in self.counts().items()},
            "pairs": [
                {
                    "id": one.pair.id,
                    "later_leads": one.later_leads,
                    "earlier_stands": one.earlier_stands,
                    "asked": one.asked,
                }
                for one in self.scored
            ],
        }

    def as_text(self) -> str:
        return "\n".join(
            f"{name.replace('_', ' ').capitalize():28}{count / of:5.0%}  ({count} of {of})"
            for name, (count, of) in self.counts().items()
            if of
        )


async def evaluate_decisions(settings: Settings, path: Path, progress: Progress) -> DecisionsReport:
    """Each pair is remembered in a scratch project of its own. Raises `BadFile` for the first faulty line."""
    pairs = []
    for record in read_records(path, Pair, plural="pairs", example=_EXAMPLE):
        if isinstance(record, Unreadable):
            raise BadFile(f"{path}: Line {record.line}: {record.fault}")
        pairs.append(record)
    with scratch_home(settings) as scratch:
        async with scratch_desk(scratch, progress) as desk, worker.running(desk, scratch.supportmind_lease_seconds):
            kept = [await _remember(desk, path, pair, f"Pair {number}") for number, pair in enumerate(pairs)]
            return DecisionsReport([await _score(desk, pair, *one) for pair, one in zip(pairs, kept, strict=True)])


async def _remember(desk: Desk, path: Path, pair: Pair, name: str) -> tuple[Project, list[Entry], list[Entry]]:
    try:
        said = [capture.checked_text(text) for text in (pair.earlier, pair.later)]
    except Refusal as refusal:
        raise BadFile(f"{path}: Line {pair.line}: {refusal}") from None
    async with desk.ledger.write() as tx:
        project, _ = await directory.find_or_add(tx, name, by=_AUTHOR)
        earlier, later = [await capture.keep_text(tx, project, one, by=_AUTHOR, judged=False) for one in said]
    return project, earlier, later


async def _score(desk: Desk, pair: Pair, project: Project, earlier: list[Entry], later: list[Entry]) -> Scored:
    is_ready = await worker.wait_for_bank(desk, project, _PATIENCE_SECONDS)
    findings = await search.find(desk, project, pair.earlier, limit=10)
    if not is_ready or findings.state is MemoryState.UNREACHABLE:
        raise MemoryUnreachable("Hindsight can't be reached.")
    found = [one.item.sources[0].id for one in findings.found]
    return Scored(
        pair,
        later_leads=any(found[:1] == [one.id] for one in later),
        earlier_stands=all(one.id in found for one in earlier),
        asked=any([await decisions.questions_about(desk, one.id) for one in later]),
    )
