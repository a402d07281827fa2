"""`supportmind rebuild`."""

import time
from collections.abc import Callable
from contextlib import AsyncExitStack

import typer

from bot.cli.running import COMMAND_LINE, progress, run
from bot.ops.home import existing_ledger
from bot.settings import Settings
from bot.wiring import open_banks
from memory.embedded import EmbeddedInUse
from memory.jobs.rebuild import distrust_banks, rebuild
from memory.ledger import audit

_REPORT_SECONDS = 5


def register(app: typer.Typer) -> None:
    app.command("rebuild")(rebuild_banks)


def rebuild_banks() -> None:
    """Empty the banks and refill them from the ledger: to move to another Hindsight or embedding model."""

    async def body(settings: Settings) -> int:
        async with existing_ledger(settings) as ledger, AsyncExitStack() as stack:
            async with ledger.write() as tx:
                await audit.record(tx, COMMAND_LINE, "banks.rebuilt")
                if not settings.hindsight_url:
                    await distrust_banks(tx)
            try:  # An empty database takes vectors of any size, and leaves nothing of a damaged one.
                banks = await stack.enter_async_context(open_banks(settings, ledger, progress, fresh=True))
            except EmbeddedInUse:
                banks = await stack.enter_async_context(open_banks(settings, ledger, progress))
            return await rebuild(ledger, banks, refill_progress())

    typer.echo(f"The banks are rebuilt (documents: {run(body):,}).")


def refill_progress() -> Callable[[int, int], None]:
    reported = -float("inf")

    def report(done: int, total: int) -> None:
        nonlocal reported
        if total and time.monotonic() - reported > _REPORT_SECONDS:
            reported = time.monotonic()
            progress(f"Refilling the banks: {done:,} of {total:,}")

    return report
