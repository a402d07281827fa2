"""The Slack app: every handler on one router, on Bolt."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from aiohttp import ClientError, ClientSession, ClientTimeout
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.desk import Desk
from handlers import (
    answers,
    briefs,
    customers,
    drafts,
    erasure,
    help,  # noqa: A004
    leads,
    notices,
    projects,
    promises,
    resolutions,
    suggestions,
    threads,
    verdicts,
)
from handlers.slack import posting, team
from handlers.slack.access import Access, Role
from handlers.slack.bot import Bot
from handlers.slack.dispatch import Dispatcher
from handlers.slack.intake import store_events
from handlers.slack.router import Router
from memory.jobs.worker import Runner
from memory.ledger import jobs
from memory.values import Answer

SLACK_SECONDS = 15
MODULES = (
    *(posting, team, threads, notices, answers, customers, resolutions, verdicts, drafts, suggestions),
    *(briefs, promises, leads, projects, erasure, help),
)
"""`/supportmind help` lists the commands in this order."""


class SlackUnreachable(Exception):
    """The message says what to check."""


class SlackRefusedToken(Exception):
    """The message names the setting to mend."""


def routes() -> Router:
    router = Router()
    for module in MODULES:
        module.register(router)
    return router


def slack_session() -> ClientSession:
    return ClientSession(timeout=ClientTimeout(total=SLACK_SECONDS), trust_env=True)


async def sign_in(
    desk: Desk,
    session: ClientSession,
    *,
    token: str,
    api_url: str,
    channels: Sequence[str],
    members: Mapping[Role, Sequence[str]],
    on_answer: Callable[[Answer], None],
) -> Bot:
    # No retry handlers: the SDK's own would send a post twice after a dropped connection.
    client = AsyncWebClient(token, base_url=api_url.rstrip("/") + "/", session=session, retry_handlers=[])
    try:
        me = await client.auth_test()
    except (SlackApiError, ClientError, TimeoutError) as error:
        reason = str(error.response.get("error")) if isinstance(error, SlackApiError) else type(error).__name__
        if reason in ("invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired"):
            raise SlackRefusedToken(
                f"Slack refused SLACK_BOT_TOKEN ({reason}). Copy the app's Bot User OAuth Token."
            ) from error
        raise SlackUnreachable(
            f"Can't reach Slack at {api_url} ({reason}). Check the network and SLACK_API_URL."
        ) from error
    if not me.get("bot_id"):
        raise SlackRefusedToken("SLACK_BOT_TOKEN isn't a bot's token. It starts with xoxb-.")
    access = Access(client, desk, channels, members)
    ids = me["user_id"], me["bot_id"], me["team_id"], me.get("enterprise_id")
    return Bot(desk, client, access, *ids, team_url=me["url"], on_answer=on_answer)


def bolt_app(bot: Bot, router: Router, signing_secret: str) -> AsyncApp:
    # Bolt's own look-up of the token can fail, and it then acknowledges the event and drops it.
    async def authorize() -> AuthorizeResult:
        ids = {"enterprise_id": bot.enterprise_id, "team_id": bot.team_id}
        return AuthorizeResult(**ids, bot_user_id=bot.user_id, bot_id=bot.bot_id, bot_token=bot.client.token)

    client = AsyncWebClient(base_url=bot.client.base_url)
    logging.getLogger("slack_bolt.AsyncApp").addFilter(_not_about_the_token)
    app = AsyncApp(
        client=client,
        authorize=authorize,
        signing_secret=signing_secret,
        request_verification_enabled=bool(signing_secret),
    )
    store_events(app, bot)
    Dispatcher(bot, router).listen(app)
    return app


def _not_about_the_token(record: logging.LogRecord) -> bool:
    """Bolt reads SLACK_BOT_TOKEN itself, only to warn at every start that it won't use it."""
    return "`token` will be unused" not in str(record.msg)


async def runners(bot: Bot, router: Router) -> dict[str, Runner]:
    """The router's jobs for a worker, with the periodic ones queued."""
    async with bot.desk.ledger.write() as tx:
        for kind, work in router.jobs.items():
            if work.periodic:
                await jobs.enqueue(tx, kind, "all")
    return {kind: Runner(partial(work.run, bot), work.live, work.background) for kind, work in router.jobs.items()}
