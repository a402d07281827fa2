"""`supportmind import` and `supportmind seed`: getting history in."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import COMMAND_LINE, PROGRESS_SECONDS, fail, progress, run
from bot.settings import Settings
from bot.wiring import open_banks, open_ledger
from memory.jobs.sync import catch_up
from memory.ledger import Ledger, documents, fixes, now
from seed import load
from seed.faults import BadFile
from seed.report import Report
from seed.sources.articles import ArticleFiles
from seed.sources.rows import Reading

HEAD_START_SECONDS = 1
"""An import that takes longer than this has its memories embedded while it goes on."""

File = Annotated[Path, typer.Argument(help="CSV, TSV, XLSX, JSON or JSON lines.", metavar="FILE", readable=False)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Report what would happen, and store nothing.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one line of JSON.")]
Maps = Annotated[
    list[str] | None, typer.Option("--map", help="Name the column of a field. Can be repeated.", metavar="FIELD=COLUMN")
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How to read 01/02/2026, if the file doesn't settle it."),
]
Encoding = Annotated[str | None, typer.Option(help="Needed only beyond Unicode and Windows-1252.", metavar="NAME")]
ScrubWithModel = Annotated[
    bool, typer.Option("--scrub-with-model", help="Have the bot's model look for personal details in each new fix.")
]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet to read.", metavar="NAME")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        help="Bring in customers, contacts, tickets, articles or a Slack export. Safe to repeat.", no_args_is_help=True
    )
    for command in (customers, contacts, tickets, articles, slack):
        group.command()(command)
    app.add_typer(group, name="import")
    app.command()(seed)


def customers(
    file: File,
    dry_run: DryRun = False,
    to_json: Json = False,
    maps: Maps = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    keep_columns: Annotated[
        bool, typer.Option("--keep-columns", help="Keep every further column as a field of the customer.")
    ] = False,
) -> None:
    """Add and update customers: people or companies.

    Columns: customer_id, name, phone, email, domain, city, plan, product, preferences.
    """

    def start(settings: Settings, ledger: Ledger) -> Awaitable[Report]:
        zone = settings.supportmind_timezone
        reading = Reading(maps or (), day_first, encoding, sheet, zone=zone, keep_columns=keep_columns)
        return load.import_customers(ledger, file, reading, dry_run=dry_run, by=COMMAND_LINE, progress=_meter())

    run(partial(_import, start, file, to_json, dry_run=dry_run))


def contacts(
    file: File,
    dry_run: DryRun = False,
    to_json: Json = False,
    maps: Maps = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Add and update the people at your customers. Columns: customer_id, name, email, phone, role."""

    def start(_: Settings, ledger: Ledger) -> Awaitable[Report]:
        reading = Reading(maps or (), encoding=encoding, sheet=sheet)
        return load.import_contacts(ledger, file, reading, dry_run=dry_run, by=COMMAND_LINE, progress=_meter())

    run(partial(_import, start, file, to_json, dry_run=dry_run))


def tickets(
    file: File,
    dry_run: DryRun = False,
    to_json: Json = False,
    maps: Maps = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    prefix: Annotated[str, typer.Option(help="Put before each ticket ID, to keep two systems apart.")] = "",
    scrub_with_model: ScrubWithModel = False,
) -> None:
    """Add and update tickets, from the plain layout or a help desk's export. Returns when they can be recalled.

    Columns: ticket_id, customer_id, opened_at, subject, description, resolution, status, assignee, url, product,
    promise, promise_due.
    """

    def start(settings: Settings, ledger: Ledger) -> Awaitable[Report]:
        reading = Reading(maps or (), day_first, encoding, sheet, prefix, settings.supportmind_timezone)
        return load.import_tickets(ledger, file, reading, dry_run=dry_run, by=COMMAND_LINE, progress=_meter())

    run(partial(_import, start, file, to_json, dry_run=dry_run, scrub_with_model=scrub_with_model))


def articles(
    path: Annotated[
        Path, typer.Argument(help="A file, or a folder of Markdown, HTML and text.", metavar="PATH", readable=False)
    ],
    dry_run: DryRun = False,
    to_json: Json = False,
    encoding: Encoding = None,
    base_url: Annotated[
        str, typer.Option(help="Where the folder is on the web, for files that give no link.", metavar="URL")
    ] = "",
    prefix: Annotated[str, typer.Option(help="A name for this folder, to keep two of them apart.")] = "",
    prune: Annotated[bool, typer.Option("--prune", help="Remove the articles whose files are gone.")] = False,
) -> None:
    """Add and replace runbooks, by section. Returns when they can be recalled."""
    if prune and path.is_file():
        fail("--prune needs the whole folder: with one file it would remove every other article.")

    def start(_: Settings, ledger: Ledger) -> Awaitable[Report]:
        files = ArticleFiles(path, base_url=base_url, prefix=prefix, encoding=encoding)
        return load.import_articles(ledger, files, prune=prune, dry_run=dry_run, by=COMMAND_LINE, progress=_meter())

    run(partial(_import, start, path, to_json, dry_run=dry_run))


def slack(
    export: Annotated[
        Path, typer.Argument(help="Slack's export: its zip, or the unpacked folder.", metavar="EXPORT", readable=False)
    ],
    channel: Annotated[str, typer.Option(help="The support channel, if the export has several.", metavar="NAME")] = "",
    dry_run: DryRun = False,
    to_json: Json = False,
    scrub_with_model: ScrubWithModel = False,
) -> None:
    """Learn from a channel's past threads. Import the customers first."""

    def start(_: Settings, ledger: Ledger) -> Awaitable[Report]:
        return load.import_slack(ledger, export, channel, dry_run=dry_run, by=COMMAND_LINE, progress=_meter())

    run(partial(_import, start, export, to_json, dry_run=dry_run, scrub_with_model=scrub_with_model))


def seed() -> None:
    """Load the fictional demo data into SUPPORTMIND_HOME. Safe to repeat; keep it out of a home with real customers."""

    async def body(settings: Settings) -> None:
        async with open_ledger(settings) as ledger:
            reports = await load.load_demo(ledger, by=COMMAND_LINE)
            await fill_banks(settings, ledger)
        typer.echo("\n".join(f"{report.summary()}." for report in reports))

    run(body)


async def _import(
    start: Callable[[Settings, Ledger], Awaitable[Report]],
    path: Path,
    to_json: bool,
    settings: Settings,
    *,
    dry_run: bool,
    scrub_with_model: bool = False,
) -> None:
    if scrub_with_model and not settings.has_model:
        fail("--scrub-with-model needs a model: set GROQ_API_KEY or GROQ_BASE_URL.")

    async def store(ledger: Ledger) -> Report:
        started = now()
        progress(f"Reading {path.name}…")
        try:
            report = await start(settings, ledger)
        except BadFile as error:
            raise BadFile(f"{path}: {error}") from error
        if scrub_with_model and not dry_run:
            queued = await fixes.ask_model_about(ledger, started)
            progress(f"Fixes that the running bot will show to the model, one call each: {queued:,}.")
        return report

    async with open_ledger(settings) as ledger:
        storing = asyncio.create_task(store(ledger))
        try:
            while not (await asyncio.wait([storing], timeout=HEAD_START_SECONDS))[0]:
                if not dry_run and await _waiting(ledger):
                    break
            # Waiting documents count even if this run changed nothing: it may be resuming one that was killed.
            if not storing.done() or (storing.result().usable and not dry_run):
                await fill_banks(settings, ledger, beside=storing)
        except asyncio.CancelledError:
            storing.cancel()
            raise
        finally:
            report, learning = await storing, settings.supportmind_learning
            typer.echo(json.dumps(report.as_json(learning)) if to_json else report.as_text(learning))
    if report.nothing_was_usable and report.kind != "threads":
        fail(f"{path}: No row could be used. The first, {report.skipped[0].where}: {report.skipped[0].reason}.")


async def fill_banks(settings: Settings, ledger: Ledger, *, beside: asyncio.Task[Report] | None = None) -> None:
    """Hindsight is started only if something is waiting for it. It works `beside` an import that is still writing."""
    if waiting := await _waiting(ledger):
        stored = "Still storing. The" if beside and not beside.done() else f"Stored. {waiting:,}"
        progress(f"{stored} memories go to Hindsight; if this stops, the same command goes on from there.")
        async with open_banks(settings, ledger, progress) as banks:
            await catch_up(ledger, banks, _meter("Remembering"), beside=beside)


async def _waiting(ledger: Ledger) -> int:
    async with ledger.read() as tx:
        return (await documents.left(tx, now()))[0]


def _meter(doing: str = "Importing") -> Callable[[int, int], None]:
    """A line every few seconds, which reads as well in a nightly job's log as in a terminal."""
    shown = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        if total and time.monotonic() - shown >= PROGRESS_SECONDS:
            shown = time.monotonic()
            progress(f"{doing}: {done / total:.0%}")

    return show
