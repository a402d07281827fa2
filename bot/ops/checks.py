"""Every check of `supportmind doctor`. One part's failure never hides another's."""

from collections.abc import AsyncIterator
from http import HTTPStatus

from pydantic import BaseModel

from bot.ops.findings import Finding, Verdict, failed, ok, warning
from bot.ops.helpdesk import check_helpdesk
from bot.ops.slack_checks import check_apps, check_slack
from bot.settings import Settings
from bot.wiring import Progress, make_writer, open_banks, open_ledger
from bot.writer import ModelOptions, Writer
from memory.embedded import EmbeddedError, EmbeddedSettingsError
from memory.ledger import Ledger, LedgerError, messages, upkeep
from memory.search.banks import Banks, MemoryUnreachable
from memory.search.calibration import ModelChanged, calibrate
from memory.search.round_trip import RoundTripFailed, round_trip
from memory.search.scale import USUAL

_SMALL_PLAN_TOKENS = 30_000
_BANKS_SAMPLED = 20
_LAG_SECONDS = 300


class _Echo(BaseModel):
    word: str


async def examine(settings: Settings, progress: Progress) -> AsyncIterator[Finding]:
    for checks in (
        check_slack(settings),
        _check_models(settings),
        _check_memory(settings, progress),
        check_helpdesk(settings),
    ):
        async for finding in checks:
            yield finding


async def _check_models(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.has_model:
        mend = "For worded replies and observations, set GROQ_API_KEY, or GROQ_BASE_URL for a local server."
        yield warning("Models", "None is set, so replies quote the remembered text.", mend)
        return
    writer = make_writer(settings)
    try:
        found = await writer.check_models(probe=True)
        echo = found.available and await writer.structured("Repeat the user's word.", "ready", _Echo)
    finally:
        await writer.close()
    if not found.reachable:
        yield failed("Models", " ".join(found.warnings), "Check GROQ_API_KEY, GROQ_BASE_URL and the network.")
        return
    if found.available:
        yield ok("Models", f"Served: {', '.join(found.available)}.")
        mend = "Replies will quote the remembered text. The warnings above give the model's reason."
        yield (
            ok("Model call", "A call under a JSON schema was answered.")
            if echo
            else failed("Model call", "No model answered a call under a JSON schema.", mend)
        )
    for problem in found.warnings:
        yield warning("Models", problem) if found.available else failed("Models", problem, setting=True)
    if found.tokens_per_minute:
        yield _plan(found.tokens_per_minute, found.requests_per_day, settings)
    if settings.supportmind_learning != "off" and not settings.hindsight_url:
        yield await _learning_model(settings)


def _plan(tokens: int, requests: int | None, settings: Settings) -> Finding:
    limits = f"{tokens:,} tokens a minute" + (f" and {requests:,} requests a day" if requests else "")
    if tokens >= _SMALL_PLAN_TOKENS:
        return ok("Plan", f"{limits}.")
    mend = "A busy team needs Groq's Developer plan."
    if settings.supportmind_learning == "facts":
        mend += " On this one, set SUPPORTMIND_LEARNING=observations: a full extraction doesn't fit in a minute."
    return warning("Plan", f"{limits}: a few worded replies a minute, then the fallback model, then none.", mend)


async def _learning_model(settings: Settings) -> Finding:
    name = settings.supportmind_learning_model
    writer = Writer(ModelOptions(settings.groq_api_key.get_secret_value(), settings.groq_base_url, name, name))
    try:
        found = await writer.check_models()
    finally:
        await writer.close()
    if found.available:
        return ok("Learning", f"{name} is served.")
    mend = "Set SUPPORTMIND_LEARNING_MODEL to a model that is, or SUPPORTMIND_LEARNING=off."
    return failed("Learning", f"{name} is not served, so Hindsight builds no observations.", mend, setting=True)


async def _check_memory(settings: Settings, progress: Progress) -> AsyncIterator[Finding]:
    try:
        async with open_ledger(settings) as ledger:
            findings = [await _schema(ledger)]
            if findings[0].verdict is Verdict.OK:
                async with ledger.read() as tx:
                    posts = await messages.apps(tx)
                findings.append(await check_apps(settings, posts))
                findings += await _hindsight(settings, ledger, progress)
    except LedgerError as error:
        mend = "Check DATABASE_URL and SUPPORTMIND_HOME. Hindsight is checked once the ledger opens."
        findings = [failed("Ledger", str(error), mend, setting=str(error).startswith("DATABASE_URL"))]
    for finding in findings:
        yield finding


async def _schema(ledger: Ledger) -> Finding:
    async with ledger.read() as tx:
        if missing := await upkeep.missing_from_schema(tx):
            mend = "Restore a backup into an empty home or database."
            return failed("Ledger", f"Its schema lacks {', '.join(missing[:5])}.", mend)
        kind = "SQLite" if ledger.is_sqlite else "PostgreSQL"
        return ok("Ledger", f"{kind}, with this release's schema ({await upkeep.contents(tx)}).")


async def _hindsight(settings: Settings, ledger: Ledger, progress: Progress) -> list[Finding]:
    try:
        async with open_banks(settings, ledger, progress) as banks:
            await banks.check()
            which = "The server at HINDSIGHT_URL" if settings.hindsight_url else "The embedded server"
            await round_trip(banks)
            works = ok("Hindsight", f"{which} set up a scratch bank, retained and recalled a text, and deleted it.")
            return [works, await _embeddings(ledger, banks), await _banks(ledger, banks)]
    except RoundTripFailed as error:
        return [failed("Hindsight", str(error))]
    except EmbeddedError as error:
        return [failed("Hindsight", str(error), setting=isinstance(error, EmbeddedSettingsError))]
    except MemoryUnreachable as error:
        refused = error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
        mend = (
            ""
            if refused or error.status == HTTPStatus.PAYMENT_REQUIRED
            else "Check that it is running, and HINDSIGHT_URL."
        )
        return [failed("Hindsight", str(error), mend, setting=refused)]


async def _embeddings(ledger: Ledger, banks: Banks) -> Finding:
    try:
        scale = await calibrate(ledger, banks)
    except ModelChanged as error:
        return failed("Embeddings", str(error))
    if scale == USUAL:
        return ok("Embeddings", "The default model, which reads English.")
    scripts = "reads other scripts too" if scale.multilingual else "reads only the Latin script"
    return ok("Embeddings", f"Calibrated for another model than the default. It {scripts}.")


async def _banks(ledger: Ledger, banks: Banks) -> Finding:
    async with ledger.read() as tx:
        sample = await upkeep.some_banked_subjects(tx, _BANKS_SAMPLED)
    if missing := [key for key in sample if not await banks.exists(key)]:
        detail = f"This Hindsight lacks {len(missing)} of the {len(sample)} banks that were looked for."
        return failed("Banks", detail, "Run `supportmind rebuild`.")
    backlog = await upkeep.backlog(ledger)
    if backlog.lag_seconds > _LAG_SECONDS:
        detail = (
            f"{backlog.documents:,} changes aren't in them yet; the oldest is {backlog.lag_seconds / 60:,.0f} min old."
        )
        return warning("Banks", detail, "They are sent while `supportmind run` is up. If it is, look at its log.")
    return ok("Banks", f"{backlog.documents:,} changes are on their way." if backlog.documents else "Up to date.")
