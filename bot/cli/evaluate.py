"""`supportmind eval`: how good the answers are, on labelled questions."""

import json
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Protocol

import typer

from bot.cli.importing import DayFirst, Encoding, Json, Maps, Sheet
from bot.cli.running import FAILURE, fail, progress, run, stages
from bot.measure import evaluation
from bot.measure.company import evaluate_company
from bot.measure.decisions import evaluate_decisions
from bot.measure.incidents import measure_incidents
from bot.measure.records import objects_in
from bot.measure.replies import evaluate_replies
from bot.measure.risks import measure_risks
from bot.measure.threads import evaluate_threads
from bot.measure.turns import evaluate_turns
from bot.settings import Settings
from seed.faults import BadFile
from seed.sources.rows import Reading
from seed.sources.text import keyword

_USAGE = "Name two files: supportmind eval TICKETS QUESTIONS. Or name one labelled set, or use --replies."


class _Report(Protocol):
    def as_json(self) -> dict[str, Any]: ...

    def as_text(self) -> str: ...


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)


def evaluate(
    tickets: Annotated[
        Path | None,
        typer.Argument(
            help="Any file that `import tickets` reads; or, alone, a labelled set or a company's folder.",
            metavar="TICKETS",
            readable=False,
        ),
    ] = None,
    questions: Annotated[
        Path | None,
        typer.Argument(help="JSON lines: id, query, relevant, customer_id.", metavar="QUESTIONS", readable=False),
    ] = None,
    replies: Annotated[
        bool, typer.Option("--replies", help="Instead, measure the citation check on the real model.")
    ] = False,
    today: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The day on which a labelled set was written.")
    ] = None,
    to_json: Json = False,
    maps: Maps = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Measure recall on labelled questions, beside a plain Hindsight recall. Your own data is not touched."""
    if replies:
        if tickets:
            fail("--replies runs the demo's stories, and takes no files.")
        report = run(lambda settings: evaluate_replies(settings, progress))
        typer.echo(json.dumps(report.as_json()) if to_json else report.as_text())
        if not report.as_json()["written_by_a_model"]:
            fail("The model wrote none of the replies. `supportmind doctor` says why.", FAILURE)
        return
    if tickets is None:
        fail(_USAGE)

    async def measure(settings: Settings) -> None:
        if questions is None:
            scored = await _measure_set(
                settings, tickets, (today or datetime.now(settings.supportmind_timezone)).date()
            )
            typer.echo(json.dumps(scored.as_json()) if to_json else scored.as_text())
            return
        reading = Reading(maps or (), day_first, encoding, sheet, zone=settings.supportmind_timezone)
        if "reports" in _keys_of(questions):
            noticed = await measure_incidents(settings, tickets, questions, reading, progress)
            typer.echo(json.dumps(noticed.as_json()) if to_json else noticed.as_text())
            return
        result = await evaluation.evaluate(settings, tickets, questions, reading, stages())
        typer.echo(json.dumps(result.as_json()) if to_json else result.as_text())

    run(measure)


def _keys_of(path: Path) -> set[str]:
    return next((set(map(keyword, record)) for _, record in objects_in(path) if isinstance(record, dict)), set())


async def _measure_set(settings: Settings, path: Path, today: date) -> _Report:
    """A folder is a company. A file's first record's keys say which kind of set it is."""
    if path.is_dir():
        return await evaluate_company(settings, path, today, progress)
    keys = _keys_of(path)
    if "kinds" in keys:
        return await evaluate_turns(settings, path, today, progress)
    if "must" in keys:
        return await evaluate_company(settings, path.parent, today, progress, path)
    if {"fix", "risk"} <= keys:
        return measure_risks(path)
    if "messages" in keys:
        return await evaluate_threads(settings, path, today, progress)
    if "replaces" in keys:
        return await evaluate_decisions(settings, path, progress)
    raise BadFile(f"{path} is not a labelled set. {_USAGE}")
