"""`supportmind eval`: how good the answers are, on labelled questions."""

import json
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.importing import DayFirst, Encoding, Json, Maps, Sheet
from bot.cli.running import FAILURE, fail, progress, run, stages
from bot.measure import evaluation
from bot.measure.replies import evaluate_replies
from bot.settings import Settings
from seed.sources.rows import Reading


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)


def evaluate(
    tickets: Annotated[
        Path | None, typer.Argument(help="Any file that `import tickets` reads.", metavar="TICKETS", readable=False)
    ] = None,
    questions: Annotated[
        Path | None,
        typer.Argument(help="JSON lines: id, query, relevant, customer_id.", metavar="QUESTIONS", readable=False),
    ] = None,
    replies: Annotated[
        bool, typer.Option("--replies", help="Instead, measure the citation check on the real model.")
    ] = False,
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
    if tickets is None or questions is None:
        fail("Name two files: supportmind eval TICKETS QUESTIONS. Or use --replies.")

    async def measure(settings: Settings) -> None:
        reading = Reading(maps or (), day_first, encoding, sheet, zone=settings.supportmind_timezone)
        result = await evaluation.evaluate(settings, tickets, questions, reading, stages())
        typer.echo(json.dumps(result.as_json()) if to_json else result.as_text())

    run(measure)
