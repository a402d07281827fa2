"""`supportmind bench`: how fast the answers are, beside their baselines."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.importing import DayFirst, Encoding, Json, Maps, Sheet
from bot.cli.running import FAILURE, fail, run, stages
from bot.measure import invented, speed
from bot.measure.questions import read_questions
from bot.measure.records import Unreadable
from bot.measure.timed_bot import NotMeasured
from bot.settings import Settings
from seed.faults import BadFile
from seed.load.endings import with_ending
from seed.sources.rows import Reading, TicketRows
from seed.values import Ticket

INVENTED_TICKETS = 1200


def register(app: typer.Typer) -> None:
    app.command()(bench)


def bench(
    tickets: Annotated[
        Path | None, typer.Argument(help="As for `eval`; invented if left out.", metavar="TICKETS", readable=False)
    ] = None,
    questions: Annotated[
        Path | None, typer.Argument(help="As for `eval`.", metavar="QUESTIONS", readable=False)
    ] = None,
    samples: Annotated[int, typer.Option(min=1, max=10_000, help="The most questions to time.")] = 60,
    customers: Annotated[
        int,
        typer.Option(min=15, max=5_000_000, help="The large directory's size. The other large ledgers scale with it."),
    ] = 200_000,
    history: Annotated[
        int,
        typer.Option(
            min=10, max=100_000, help="The long history's tickets. The long thread and the import scale with it."
        ),
    ] = 1000,
    only: Annotated[
        list[speed.Part] | None, typer.Option(help="Measure only this part. Can be repeated.", show_choices=True)
    ] = None,
    to_json: Json = False,
    maps: Maps = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Time replies, imports and writes, each beside a baseline. Your own data is not touched."""
    if tickets and not questions:
        fail("Name both files, or neither: supportmind bench [TICKETS QUESTIONS].")

    async def measure(settings: Settings) -> None:
        if tickets and questions:
            reading = Reading(maps or (), day_first, encoding, sheet, zone=settings.supportmind_timezone)
            cases, asked = _cases(tickets, reading), _questions(questions, samples)
        else:
            cases, asked = invented.cases(INVENTED_TICKETS), [problem for problem, _ in invented.cases(samples, seed=1)]
        result = await speed.measure(
            settings, speed.Load(cases, asked, customers, history), only or list(speed.Part), stages()
        )
        typer.echo(json.dumps(result.as_json()) if to_json else result.as_text())

    try:
        run(measure)
    except NotMeasured as error:
        fail(str(error), FAILURE)


def _cases(path: Path, reading: Reading) -> list[tuple[str, str]]:
    try:
        with closing(TicketRows(path, reading)) as rows:
            tickets = (with_ending(row) for row in rows if isinstance(row, Ticket) and row.problem)
            if cases := [(ticket.problem, ticket.resolution) for ticket in tickets]:
                return cases
    except BadFile as error:
        raise BadFile(f"{path}: {error}") from error
    raise BadFile(f"{path} has no usable tickets. `import tickets --dry-run` says why.")


def _questions(path: Path, most: int) -> list[str]:
    """Taken evenly from the whole file, which may be sorted by kind."""
    asked = []
    for one in read_questions(path):
        if isinstance(one, Unreadable):
            raise BadFile(f"{path}, line {one.line}: {one.fault}")
        asked.append(one.query)
    count = min(most, len(asked))
    return [asked[index * len(asked) // count] for index in range(count)]
