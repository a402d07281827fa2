"""`supportmind dead-letters`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from bot.cli.running import COMMAND_LINE, fail, run
from bot.features import dead_letters
from bot.ops.home import existing_ledger
from bot.settings import Settings
from memory.ledger.dead_letters import newest

ALL = "all"


def register(app: typer.Typer) -> None:
    app.command("dead-letters")(show)


def show(
    retry: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Queue this job again, or `all`.")] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Forget this job, or `all`.")] = None,
    to_json: Annotated[bool, typer.Option("--json", help="Print the list as JSON.")] = False,
) -> None:
    """List the jobs that can't succeed, with their reasons, and retry or drop them."""
    if sum(map(bool, (retry, drop, to_json))) > 1:
        fail("Give only one of --retry, --drop and --json.")

    async def body(settings: Settings) -> None:
        async with existing_ledger(settings) as ledger:
            if retry:
                count = await dead_letters.retry(ledger, None if ALL in retry else retry, by=COMMAND_LINE)
                typer.echo(f"Queued again, for the running bot: {count:,}.")
                return
            if drop:
                count = await dead_letters.drop(ledger, None if ALL in drop else drop, by=COMMAND_LINE)
                typer.echo(f"Dropped: {count:,}.")
                return
            async with ledger.read() as tx:
                found = await newest(tx)
        if to_json:
            typer.echo(json.dumps([asdict(one) | {"failed_at": one.failed_at.isoformat()} for one in found]))
            return
        for one in found:
            when = f"{one.failed_at.astimezone(settings.supportmind_timezone):%Y-%m-%d %H:%M}"
            typer.echo(f"{when}  {one.key}  {one.reason}{'' if one.stopped else ' (still tried now and then)'}")
        if not found:
            typer.echo("There are no dead letters.")

    run(body)
