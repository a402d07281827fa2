"""`supportmind replay`: what the bot would have done with whole threads."""

import json
import textwrap
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import fail, progress, run
from bot.desk import Refusal
from bot.measure.records import Unreadable, read_records
from bot.measure.replay import EXAMPLE, Played, Script, stage
from bot.settings import Settings
from bot.wiring import open_desk
from handlers.slack.text import printable


def register(app: typer.Typer) -> None:
    app.command()(replay)


def replay(
    file: Annotated[
        Path,
        typer.Argument(
            help='Lines of {"id", "customer_id"?, "messages": [{"by", "text"}]}.', metavar="FILE.jsonl", readable=False
        ),
    ],
    today: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Play them as of this day.", metavar="YYYY-MM-DD")
    ] = None,
    to_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each thread.")] = False,
) -> None:
    """Play threads against this home's memory, as Slack would. Nothing there is changed."""

    async def body(settings: Settings) -> None:
        scripts, refused = read_records(file, Script, plural="threads", example=EXAMPLE), 0
        async with open_desk(settings, progress) as desk, stage(desk, today.date() if today else None) as ready:
            for script in scripts:
                try:
                    if isinstance(script, Unreadable):
                        raise Refusal(script.fault)
                    played = await ready.play(script)
                    typer.echo(json.dumps(played.as_json(), ensure_ascii=False) if to_json else as_text(played))
                except Refusal as error:
                    refused += 1
                    progress(f"{file.name}, line {script.line}: {error}")
                    if to_json:
                        typer.echo(json.dumps({"id": script.id, "error": str(error)}, ensure_ascii=False))
        if refused:
            fail(f"{refused} of {len(scripts)} threads could not be played.")

    run(body)


def as_text(played: Played) -> str:
    lines = [f"=== {'Thread' if played.id is None else played.id}"]
    for turn in played.turns:
        lines.append(f"{turn.line.by}: {turn.line.text}   [{', '.join(turn.kinds)}]")
        if turn.reply:
            lines.append(textwrap.indent(turn.reply.replace("\n\n", "\n"), "    | ", lambda _: True))
    lines.append(f"Resolve ({played.resolve.outcome}): {played.resolve.fix or 'the fix is left empty'}")
    if played.draft:
        lines += ["Draft:", textwrap.indent(played.draft, "    ")]
    return printable("\n".join(lines)) + "\n"
