"""`supportmind sync`: reading a help desk."""

import json
from typing import Annotated

import typer

from bot.cli.importing import Json, fill_banks
from bot.cli.running import BAD_INPUT, COMMAND_LINE, FAILURE, fail, progress, run
from bot.ops.helpdesk import open_zendesk
from bot.settings import Settings
from bot.wiring import open_ledger
from seed.load.sync import Sync, Synced
from seed.sources.changes import HelpDeskError, WrongSettings


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Read what has changed in your help desk. Safe to repeat.", no_args_is_help=True)
    group.command()(zendesk)
    app.add_typer(group, name="sync")


def zendesk(
    full: Annotated[bool, typer.Option("--full", help="Read everything again, changed or not.")] = False,
    to_json: Json = False,
) -> None:
    """Read tickets, comments, users, organizations and articles. Returns when they can be recalled."""
    shown = Synced().summary()

    def show(done: Synced) -> None:
        nonlocal shown
        if shown != (shown := done.summary()):
            progress(f"So far, {shown}")

    async def body(settings: Settings) -> None:
        async with open_zendesk(settings) as desk, open_ledger(settings) as ledger:
            progress(f"Reading {settings.zendesk_url}…")
            try:
                sync = Sync(ledger, desk, settings.supportmind_timezone, by=COMMAND_LINE)
                done = await sync.run(full=full, progress=show)
            except WrongSettings as error:
                fail(str(error), BAD_INPUT)
            except HelpDeskError as error:
                fail(f"{error} What was read is stored, and the next sync goes on from there.", FAILURE)
            typer.echo(json.dumps(done.as_json()) if to_json else done.as_text())
            await fill_banks(settings, ledger)

    run(body)
