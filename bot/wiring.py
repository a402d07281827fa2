"""The one place where the parts are put together."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from datetime import timedelta
from functools import partial

from aiohttp import web

from bot.desk import Desk
from bot.features.scrubbing import scrub_with_model
from bot.ops.health import health_routes
from bot.ops.metrics import Metrics
from bot.settings import Settings, SettingsError
from bot.writer import ModelOptions, Writer
from handlers.app import bolt_app, job_runners, routes
from handlers.history import catch_up
from handlers.slack import transport
from handlers.slack.access import Role
from handlers.slack.bot import Bot
from handlers.slack.login import sign_in, slack_session
from memory.embedded import ServerOptions, embedded_hindsight
from memory.jobs import rescrub, retention, sync
from memory.jobs.worker import Runner, Worker
from memory.ledger import Ledger, documents, fixes, separation
from memory.ledger.occupancy import occupied
from memory.ledger.storage import Storage
from memory.privacy import erasure
from memory.privacy.scrubbing import lexicon
from memory.search.banks import Banks
from memory.values import Answer

log = logging.getLogger(__name__)

Progress = Callable[[str], None]


@asynccontextmanager
async def open_ledger(settings: Settings) -> AsyncIterator[Ledger]:
    ledger = await Ledger.open(settings.ledger_url, region=settings.supportmind_phone_region)
    try:
        await separation.finish_upgrade(ledger)
        yield ledger
    finally:
        await ledger.close()


@asynccontextmanager
async def open_banks(
    settings: Settings, ledger: Ledger, progress: Progress = log.info, *, fresh: bool = False
) -> AsyncIterator[Banks]:
    """The Hindsight at `HINDSIGHT_URL`, or else the home's embedded one, kept alive. `fresh` empties that one."""
    async with AsyncExitStack() as stack:
        url, key = settings.hindsight_url, settings.hindsight_api_key.get_secret_value()
        if not url:
            server = await stack.enter_async_context(
                embedded_hindsight(settings.home, server_options(settings), progress, fresh=fresh)
            )
            stack.push_async_callback(_stop, asyncio.create_task(server.watch()))
            url, key = server.url, server.api_key
        banks = Banks(
            url,
            key,
            ledger.installation.prefix,
            settings.supportmind_learning if settings.has_model or settings.hindsight_url else "off",
            has_model=settings.has_model,
            learns_imports=settings.supportmind_learn_imports,
        )
        stack.push_async_callback(banks.close)
        yield banks


@asynccontextmanager
async def open_desk(settings: Settings, progress: Progress = log.info) -> AsyncIterator[Desk]:
    async with open_ledger(settings) as ledger, occupied(ledger), open_banks(settings, ledger, progress) as banks:
        writer = make_writer(settings)
        try:
            alarm = settings.supportmind_incident_customers, timedelta(minutes=settings.supportmind_incident_minutes)
            intake = settings.supportmind_intake_apps, timedelta(minutes=settings.supportmind_catch_up_minutes)
            yield Desk(ledger, banks, writer, settings.supportmind_timezone, *alarm, *intake)
        finally:
            await writer.close()


def server_options(settings: Settings) -> ServerOptions:
    if not settings.has_model or settings.supportmind_learning == "off":
        return ServerOptions(settings.supportmind_embedding_model)
    key, url = settings.groq_api_key.get_secret_value(), settings.groq_base_url
    return ServerOptions(
        settings.supportmind_embedding_model, key or None, url or None, settings.supportmind_learning_model
    )


def make_writer(settings: Settings) -> Writer:
    return Writer(
        ModelOptions(
            api_key=settings.groq_api_key.get_secret_value(),
            base_url=settings.groq_base_url,
            model=settings.supportmind_model,
            fallback_model=settings.supportmind_fallback_model,
            deadline=settings.supportmind_model_deadline,
        )
    )


@asynccontextmanager
async def open_bot(settings: Settings, desk: Desk, on_answer: Callable[[Answer], None]) -> AsyncIterator[Bot]:
    """Signed in to Slack, and not yet listening."""
    async with slack_session() as session:
        yield await sign_in(
            desk,
            session,
            token=settings.slack_bot_token.get_secret_value(),
            api_url=settings.slack_api_url,
            channels=settings.supportmind_channels,
            members={
                Role.AGENT: settings.supportmind_agents,
                Role.LEAD: settings.supportmind_leads,
                Role.ADMIN: settings.supportmind_admins,
            },
            guests_are_agents=settings.supportmind_guests_are_agents,
            on_answer=on_answer,
        )


@asynccontextmanager
async def serving(
    settings: Settings,
    desk: Desk,
    *,
    http: bool = False,
    port: int | None = None,
    more_jobs: Mapping[str, Runner] | None = None,
) -> AsyncIterator[Bot]:
    """The running bot. With a `port`, the health routes are served there, and with `http` Slack's requests too."""
    metrics, router = Metrics(has_model=settings.has_model), routes()
    async with AsyncExitStack() as stack:
        bot = await stack.enter_async_context(open_bot(settings, desk, metrics.answered))
        stack.push_async_callback(_stop, asyncio.create_task(_warn_of_models(desk.writer)))
        runners = {**job_runners(bot, router), **(more_jobs or {})}
        runners[documents.SYNC] = sync.runner(desk.ledger, desk.banks)
        runners[erasure.ERASE] = erasure.runner(desk.ledger, desk.banks, settings.home)
        runners[rescrub.RESCRUB] = rescrub.runner(desk.ledger)
        runners[retention.RETENTION] = retention.runner(desk.ledger, settings.supportmind_retention_days)
        runners[fixes.SCRUB] = Runner(partial(scrub_with_model, desk), live=1)
        await asyncio.to_thread(lexicon)  # or the first Resolve would load it under the write lock
        stack.enter_context(_loaded_objects_frozen())
        worker = Worker(desk.ledger, runners, settings.supportmind_lease_seconds, knows_all=True)
        await stack.enter_async_context(worker.running())
        app = bolt_app(bot, router, settings.slack_signing_secret.get_secret_value())
        socket = None
        if not http:
            socket = await stack.enter_async_context(
                transport.socket_mode(app, bot, settings.slack_app_token.get_secret_value(), partial(catch_up, bot))
            )
        if port is not None:

            async def hindsight() -> bool:
                await desk.banks.check()
                return True

            storage = Storage(
                desk.ledger, settings.home if desk.ledger.is_sqlite or not settings.hindsight_url else None
            )
            health = health_routes(desk.ledger, storage, metrics, slack=socket, hindsight=hindsight)
            await stack.enter_async_context(
                _listening(health + (transport.http_routes(app) if http else []), settings, port)
            )
        if http:
            await catch_up(bot)
        yield bot


@contextmanager
def _loaded_objects_frozen() -> Iterator[None]:
    """A full garbage collection stops everything, also inside a write, and most of it would go on the libraries."""
    gc.collect()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


@asynccontextmanager
async def _listening(routes: list[web.RouteDef], settings: Settings, port: int) -> AsyncIterator[None]:
    server = web.Application()
    server.add_routes(routes)
    runner = web.AppRunner(server, access_log=None, shutdown_timeout=5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.supportmind_host, port).start()
        except OSError as error:
            place = f"{settings.supportmind_host}:{port}"
            raise SettingsError(f"Can't listen on {place}: {error.strerror}. Choose another with --port.") from error
        yield
    finally:
        await runner.cleanup()


async def _warn_of_models(writer: Writer) -> None:
    for warning in (await writer.check_models()).warnings:
        log.warning("%s", warning)


async def _stop(task: asyncio.Task[object]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
