"""`supportmind remember`: keep a text in a project's memory."""

from typing import Annotated

import typer

from bot.cli.running import COMMAND_LINE, FAILURE, fail, progress, run
from bot.features.projects import capture, decisions, directory, worker
from bot.settings import Settings
from bot.wiring import open_desk, open_ledger

_PATIENCE_SECONDS = 120


def register(app: typer.Typer) -> None:
    app.command()(remember)


def remember(
    text: Annotated[list[str], typer.Argument(help="A decision, an outcome or a note.", metavar="TEXT")],
    project: Annotated[str, typer.Option(help="The project; it is made if it is new.", metavar="NAME")],
) -> None:
    """Keep a text in a project's memory. Returns when it can be recalled."""

    async def body(settings: Settings) -> None:
        said = capture.checked_text(" ".join(text))
        async with open_ledger(settings) as ledger, ledger.write() as tx:
            found, is_new = await directory.find_or_add(tx, project, by=COMMAND_LINE)
            kept = await capture.keep_text(tx, found, said, by=COMMAND_LINE, judged=settings.has_model)
            capture.require_kept(kept)
        if is_new:
            progress(f"Made the project {found.name}.")
        async with open_desk(settings, progress) as desk:
            async with worker.running(desk, settings.supportmind_lease_seconds):
                is_ready = await worker.wait_for_bank(desk, found, _PATIENCE_SECONDS)
            known = await decisions.standing(desk, found.key)
        if not is_ready:
            fail("It is kept, but Hindsight can't be reached. It will be sent there once Hindsight is back.", FAILURE)
        typer.echo(f"Kept in project {found.name}.")
        ids = {one.id for one in kept}
        replaced = [("replaces", one) for one in known.replaced_directly(kept)]
        for verb, earlier in replaced + [("may replace", one) for one, later in known.doubts if later.id in ids]:
            typer.echo(f"It {verb}: {''.join(filter(str.isprintable, ' '.join(earlier.bank_text.split())))[:200]}")

    run(body)
