"""`supportmind run`."""

import logging
from typing import Annotated

import typer

from bot.cli.running import run, until_stopped
from bot.ops import helpdesk
from bot.settings import Settings, SettingsError
from bot.wiring import open_desk, serving

log = logging.getLogger(__name__)

DEFAULT_HTTP_PORT = 3000


def register(app: typer.Typer) -> None:
    app.command("run")(serve)


def serve(
    http: Annotated[
        bool, typer.Option("--http", help="Take signed requests at /slack/events, not Socket Mode.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="For /healthz, /readyz, /metrics and --http (then 3000 by default)."),
    ] = None,
) -> None:
    """Serve your Slack workspace until stopped."""

    async def body(settings: Settings) -> None:
        _require_slack(settings, http=http)
        async with (
            open_desk(settings) as desk,
            serving(
                settings,
                desk,
                http=http,
                port=port or (DEFAULT_HTTP_PORT if http else None),
                more_jobs={helpdesk.SYNC_HELPDESK: helpdesk.runner(settings, desk.ledger)},
            ),
        ):
            log.info(
                "serving channels %s over %s",
                ",".join(settings.supportmind_channels),
                "HTTP" if http else "Socket Mode",
            )
            await until_stopped()
            log.info("stopping")

    run(body)


def _require_slack(settings: Settings, *, http: bool) -> None:
    secret = (
        {"SLACK_SIGNING_SECRET": settings.slack_signing_secret}
        if http
        else {"SLACK_APP_TOKEN": settings.slack_app_token}
    )
    needed = {
        "SLACK_BOT_TOKEN": settings.slack_bot_token,
        **secret,
        "SUPPORTMIND_CHANNELS": settings.supportmind_channels,
    }
    if missing := [name for name, value in needed.items() if not value]:
        raise SettingsError(
            f"Set {', '.join(missing)} in the environment or in .env (see docs/slack.md). "
            "To try the bot without Slack, run `supportmind demo`."
        )
