"""The configured help desk: opening it, syncing it on a schedule, and checking it for `doctor`."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp

from bot.ops.findings import Finding, failed, ok, warning
from bot.settings import Settings, SettingsError
from bot.wiring import open_ledger
from memory.jobs.failures import NotNowError
from memory.jobs.worker import Runner
from memory.ledger import Ledger, LedgerError
from memory.ledger.jobs import Job
from seed.load.sync import Sync, last_finished
from seed.sources.api import Api
from seed.sources.changes import HelpDesk, HelpDeskError, WrongSettings
from seed.sources.zendesk import Login, Options, Zendesk

log = logging.getLogger(__name__)

SYNC_HELPDESK = "helpdesk"


@asynccontextmanager
async def open_zendesk(settings: Settings) -> AsyncIterator[HelpDesk]:
    login = _login(settings)
    options = Options(settings.zendesk_since, settings.zendesk_product_field, settings.zendesk_article_segments)
    async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as session:
        yield Zendesk(Api(session, settings.zendesk_url), login, options)


def _login(settings: Settings) -> Login:
    secret, token = settings.zendesk_client_secret.get_secret_value(), settings.zendesk_api_token.get_secret_value()
    if settings.zendesk_url and settings.zendesk_client_id and secret:
        return Login(settings.zendesk_client_id, secret)
    if settings.zendesk_url and settings.zendesk_email and token:
        return Login(email=settings.zendesk_email, api_token=token)
    raise SettingsError("Set ZENDESK_URL, ZENDESK_CLIENT_ID and ZENDESK_CLIENT_SECRET (see docs/zendesk.md).")


def runner(settings: Settings, ledger: Ledger) -> Runner:
    """Without a help desk, it ends the job that an earlier start with one left in the queue."""
    pause = settings.supportmind_sync_minutes * 60
    is_on = bool(settings.zendesk_url and pause)
    told: set[str] = set()
    if is_on:
        _login(settings)  # so that missing credentials stop the start

    async def run(_: Job) -> float | None:
        if not is_on:
            return None
        try:
            async with open_zendesk(settings) as desk:
                done = await Sync(ledger, desk, settings.supportmind_timezone, by=desk.name).run()
        except HelpDeskError as error:
            raise NotNowError(str(error), max(pause, error.seconds)) from None
        except Exception:
            # The worker's own retries come within seconds, and each would spend the account's rate limit.
            log.exception("the help desk's sync failed")
            return pause
        log.log(logging.INFO if done.changed else logging.DEBUG, "help desk: %s", done.summary())
        for note in set(done.notes) - told:
            log.warning("%s", note)
        told.update(done.notes)
        return pause

    return Runner(run, live=1, periodic=is_on)


async def check_helpdesk(settings: Settings) -> AsyncIterator[Finding]:
    if not (settings.zendesk_url or settings.zendesk_client_id or settings.zendesk_email):
        return
    try:
        async with open_zendesk(settings) as desk:
            lacking = await desk.check()
    except (SettingsError, HelpDeskError) as error:
        yield failed("Zendesk", str(error), setting=isinstance(error, SettingsError | WrongSettings))
        return
    last = ""
    with suppress(LedgerError):  # which has a check of its own
        async with open_ledger(settings) as ledger, ledger.read() as tx:
            last = await last_finished(tx, desk)
    when = f"The last sync ended at {last[:16].replace('T', ' ')} UTC." if last else "No sync has ended yet."
    yield ok("Zendesk", f"{settings.zendesk_url} lets its tickets, users and organizations be read. {when}")
    for sentence in lacking:
        yield warning("Zendesk", sentence, "If the account has them, use an admin's credentials.")
    if not _login(settings).client_id:
        mend = "Make an OAuth client, and set ZENDESK_CLIENT_ID and ZENDESK_CLIENT_SECRET."
        yield warning("Zendesk", "Zendesk ends all API tokens on 30 April 2027.", mend)
