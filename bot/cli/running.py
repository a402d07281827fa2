"""What every command shares: its settings, its progress on standard error, and its exit code."""

import asyncio
import signal
import sys
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

import typer

from bot.desk import Refusal
from bot.ops.logs import configure_logging
from bot.settings import Settings, SettingsError, load_settings
from handlers.slack.login import SlackRefusedToken, SlackUnreachable
from memory.embedded import EmbeddedError, EmbeddedSettingsError
from memory.ledger import LedgerError
from memory.search.banks import MemoryUnreachable
from seed.faults import BadFile

Result = TypeVar("Result")

BAD_INPUT = 2
FAILURE = 1
PROGRESS_SECONDS = 3
COMMAND_LINE = "cli"
"""Who did it, in the audit trail, when it was done from the command line."""


def run(command: Callable[[Settings], Awaitable[Result]]) -> Result:
    """Run a command's body. An error that its user can mend is printed as a sentence, not as a traceback."""

    async def main() -> Result:
        settings = load_settings()
        configure_logging(settings.supportmind_log_format, settings.supportmind_log_level)
        return await command(settings)

    try:
        return asyncio.run(main())
    except (SettingsError, EmbeddedSettingsError, SlackRefusedToken, BadFile, Refusal) as error:
        fail(str(error), BAD_INPUT)
    except (LedgerError, EmbeddedError, MemoryUnreachable, SlackUnreachable) as error:
        fail(str(error), BAD_INPUT if str(error).startswith("DATABASE_URL") else FAILURE)
    except KeyboardInterrupt:
        fail("Stopped.", FAILURE)


def fail(message: str, code: int = BAD_INPUT) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(code)


def progress(message: str) -> None:
    typer.echo(message, err=True)
    sys.stderr.flush()


def stages() -> Callable[[str, int, int], None]:
    """A line when a stage starts, and then every few seconds."""
    last, shown = "", 0.0

    def show(stage: str, done: int, total: int) -> None:
        nonlocal last, shown
        if stage != last or time.monotonic() - shown >= PROGRESS_SECONDS:
            last, shown = stage, time.monotonic()
            progress(f"{stage}: {done / total:.0%}" if total else stage)

    return show


async def until_stopped() -> None:
    """Wait for Ctrl-C or a service manager's signal. Further ones are ignored, so that the stop is a clean one."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, stop.set)
    await stop.wait()
