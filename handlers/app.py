"""The Slack app: every handler on one router, on Bolt."""

import logging
from functools import partial

from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from handlers import (
    answers,
    briefs,
    channels,
    corrections,
    customers,
    dead_letters,
    direct_messages,
    doubts,
    drafts,
    erasure,
    fields,
    handovers,
    help,  # noqa: A004
    history,
    home,
    incidents,
    memories,
    notices,
    projects,
    promises,
    resolutions,
    reviews,
    shortcuts,
    suggestions,
    threads,
    verdicts,
)
from handlers.slack import posting, team
from handlers.slack.access import RoleUnknownError
from handlers.slack.bot import Bot
from handlers.slack.dispatch import Dispatcher
from handlers.slack.intake import store_events
from handlers.slack.refusals import as_failure
from handlers.slack.router import Router, Work
from memory.jobs.worker import Runner
from memory.ledger.jobs import Job

MODULES = (
    *(posting, team, threads, history, notices, answers, resolutions, verdicts, drafts, suggestions),
    *(
        briefs,
        promises,
        home,
        reviews,
        corrections,
        doubts,
        memories,
        customers,
        fields,
        incidents,
        channels,
        handovers,
    ),
    *(direct_messages, projects, shortcuts, erasure, dead_letters, help),
)
"""`/supportmind help` lists the commands in this order."""


def routes() -> Router:
    router = Router()
    for module in MODULES:
        module.register(router)
    return router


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


def job_runners(bot: Bot, router: Router) -> dict[str, Runner]:
    async def run(work: Work, job: Job) -> float | None:
        try:
            return await work.run(bot, job)
        except SlackApiError as error:
            raise as_failure(error) from error
        except RoleUnknownError as error:
            if isinstance(error.__cause__, SlackApiError):  # which may be a refusal that lasts
                raise as_failure(error.__cause__) from error
            raise

    return {
        kind: Runner(
            partial(run, work),
            work.live,
            work.background,
            work.periodic,
            on_dead=partial(work.on_dead, bot) if work.on_dead else None,
        )
        for kind, work in router.jobs.items()
    }
