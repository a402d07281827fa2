"""`supportmind demo`: the unchanged bot, a local Slack and fictional customers."""

import errno
import os
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Annotated

import typer
from pydantic import SecretStr

from bot.cli.running import progress, run, until_stopped
from bot.manifest import read_manifest
from bot.sandbox import AGENT, SUPPORT, Sandbox
from bot.sandboxed import in_sandbox
from bot.settings import Settings, SettingsError
from bot.wiring import open_desk, serving
from memory.jobs.sync import catch_up
from seed.demo import Company, script
from seed.load import load_demo

DEMO_HOME = Path("~/.supportmind-demo")
DEFAULT_PORT = 8765


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"The page's port; {DEFAULT_PORT} if it is free.")
    ] = None,
    company: Annotated[
        Company, typer.Option(help="A broadband provider, or a software firm with accounts, runbooks and an incident.")
    ] = Company.BROADBAND,
) -> None:
    """Try the bot in a local Slack, with fictional customers. Needs no key or account."""

    async def body(settings: Settings) -> None:
        async with AsyncExitStack() as stack:
            sandbox = await _open_sandbox(stack, port, company)
            settings = in_sandbox(_apart_from_real_data(settings, company), sandbox)
            desk = await stack.enter_async_context(open_desk(settings, progress))
            progress("Loading the fictional customers and tickets…")
            await load_demo(desk.ledger, company)
            await catch_up(desk.ledger, desk.banks)
            await stack.enter_async_context(serving(settings, desk))
            await sandbox.delivery.until_connected()
            for text in script(company).already_posted:
                sandbox.people.say(AGENT, SUPPORT, text)
            if not settings.has_model:
                progress("GROQ_API_KEY isn't set, so replies quote the remembered text and no model words them.")
            typer.echo(f"SupportMind is ready at {sandbox.url}  (Ctrl-C stops it)")
            await until_stopped()
            progress("Stopping…")

    run(body)


def _apart_from_real_data(settings: Settings, company: Company) -> Settings:
    """A `.env` written for the real bot must not put fictional customers into its database or its banks."""
    own_home = DEMO_HOME if company is Company.BROADBAND else Path(f"{DEMO_HOME}-{company}")
    home = settings.supportmind_home if os.environ.get("SUPPORTMIND_HOME") else own_home
    url = settings.hindsight_url if os.environ.get("HINDSIGHT_URL") else ""
    return settings.model_copy(update={"supportmind_home": home, "database_url": SecretStr(""), "hindsight_url": url})


async def _open_sandbox(stack: AsyncExitStack, port: int | None, company: Company) -> Sandbox:
    sandbox = Sandbox(
        DEFAULT_PORT if port is None else port, suggestions=script(company).suggestions, manifest=read_manifest()
    )
    try:
        return await stack.enter_async_context(sandbox)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return await _open_sandbox(stack, 0, company)
        raise SettingsError(f"Can't listen on port {port}: {error.strerror}. Choose another with --port.") from error
