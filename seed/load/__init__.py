"""The imports: each opens a source and hands it to the one loader.

Each fills the ledger and queues the banks' sync in the background; none waits for Hindsight. Each raises `BadFile`
before it stores anything, and is safe to repeat.
"""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from memory.ledger import Ledger, audit, fields, imports, new_id, workspace
from memory.ledger.articles import ids as article_ids
from memory.ledger.pacing import Turns
from memory.values.identifiers import id_alias
from seed import demo
from seed.faults import BadFile
from seed.load.articles import load_articles, remove_articles
from seed.load.contacts import load_contacts
from seed.load.customers import load_customers
from seed.load.tickets import load_tickets
from seed.report import Progress, Report
from seed.sources.articles import ArticleFiles
from seed.sources.rows import ContactRows, CustomerRows, Reading, TicketRows
from seed.sources.slack import SlackExport
from seed.values import Customer

_PLAINLY = Reading()


def _unwatched(done: int, total: int) -> None:
    """Nobody asked for progress."""


async def import_customers(
    ledger: Ledger,
    path: Path,
    reading: Reading = _PLAINLY,
    *,
    dry_run: bool = False,
    by: str = imports.AUTHOR,
    progress: Progress = _unwatched,
) -> Report:
    """Add and update customers and their preferences."""
    with closing(CustomerRows(path, reading)) as rows:
        report = Report("customers", dry_run, notes=list(rows.file.notes), unread_columns=rows.unread_columns)
        async with _audited(ledger, report, by):
            await _name_products(ledger, rows.product_label, report)
            await load_customers(ledger, rows, report, progress, reading.zone)
    return report


async def import_contacts(
    ledger: Ledger,
    path: Path,
    reading: Reading = _PLAINLY,
    *,
    dry_run: bool = False,
    by: str = imports.AUTHOR,
    progress: Progress = _unwatched,
) -> Report:
    """Add and update the people at customers who are already in the directory."""
    with closing(ContactRows(path, reading)) as rows:
        report = Report("contacts", dry_run, notes=list(rows.file.notes), unread_columns=rows.unread_columns)
        async with _audited(ledger, report, by):
            await load_contacts(ledger, rows, report, progress)
    return report


async def import_tickets(
    ledger: Ledger,
    path: Path,
    reading: Reading = _PLAINLY,
    *,
    dry_run: bool = False,
    by: str = imports.AUTHOR,
    progress: Progress = _unwatched,
) -> Report:
    """Add and update tickets, with their fixes and promises, and the customers whom the directory lacks."""
    with closing(TicketRows(path, reading)) as rows:
        report = Report("tickets", dry_run, notes=list(rows.file.notes), unread_columns=rows.unread_columns)
        async with _audited(ledger, report, by):
            await _name_products(ledger, rows.product_label, report)
            await load_tickets(ledger, rows, report, progress)
    return report


async def import_slack(
    ledger: Ledger,
    path: Path,
    channel: str,
    *,
    dry_run: bool = False,
    by: str = imports.AUTHOR,
    progress: Progress = _unwatched,
) -> Report:
    """Add one channel's past threads from a Slack export, and the fixes that they confirm."""
    export, report = SlackExport(path, channel), Report("threads", dry_run)
    async with _audited(ledger, report, by):
        if not dry_run:
            async with ledger.read() as tx:
                known = await workspace.team(tx)
            await Turns.at(ledger).each([one for one in export.authors if one.id not in known], workspace.meet)
        await load_tickets(ledger, export, report, progress)
    return report


async def import_articles(
    ledger: Ledger,
    files: ArticleFiles,
    *,
    prune: bool = False,
    dry_run: bool = False,
    by: str = imports.AUTHOR,
    progress: Progress = _unwatched,
) -> Report:
    """Add and replace articles. `prune` removes those under the same prefix that are not among the files."""
    report = Report("articles", dry_run, notes=list(files.notes))
    async with _audited(ledger, report, by):
        await load_articles(ledger, files, report, progress)
        if prune:
            async with ledger.read() as tx:
                gone = set(await article_ids(tx, files.prefix)) - files.ids
            await remove_articles(ledger, () if dry_run else gone)
            report.notes.append(
                f"Articles {'to remove' if dry_run else 'removed'}, whose files are gone: {len(gone):,}."
            )
    return report


async def load_demo(
    ledger: Ledger, company: demo.Company = demo.Company.BROADBAND, *, by: str = imports.AUTHOR
) -> tuple[Report, ...]:
    """All of a fictional company's files. Raises BadFile rather than overwrite a real customer."""
    folder, script = company.folder, demo.script(company)
    with closing(CustomerRows(folder / "customers.csv", _PLAINLY)) as rows:
        names = {row.account_id: row.details["name"] for row in rows if isinstance(row, Customer)}
    async with ledger.read() as tx:
        found = await imports.bearers(tx, map(id_alias, names))
    for customer in (known.customer for bearers in found.values() for known in bearers):
        if customer.name and customer.name != names.get(customer.account_id, customer.name):
            raise BadFile(
                f"{customer.account_id} is already someone else here. Give the demo its own SUPPORTMIND_HOME."
            )
    reports = [await import_customers(ledger, folder / "customers.csv", Reading(keep_columns=True), by=by)]
    if script.product and reports[0].added:
        async with ledger.write() as tx:
            await fields.choose(tx, script.product, script.on_card)
    if (folder / "contacts.csv").exists():
        reports.append(await import_contacts(ledger, folder / "contacts.csv", by=by))
    reports.append(await import_tickets(ledger, folder / "tickets.csv", by=by))
    if (folder / "articles").exists():
        reports.append(await import_articles(ledger, ArticleFiles(folder / "articles"), by=by))
    return tuple(reports)


async def _name_products(ledger: Ledger, label: str, report: Report) -> None:
    if label and not report.dry_run:
        async with ledger.write() as tx:
            await fields.suggest_label(tx, label)


@asynccontextmanager
async def _audited(ledger: Ledger, report: Report, by: str) -> AsyncIterator[None]:
    """An import that was killed shows in the audit log as started and never finished."""
    run = new_id()

    async def record(action: str, detail: str) -> None:
        if not report.dry_run:
            async with ledger.write() as tx:
                await audit.record(tx, by, action, run, detail=detail)

    await record("import.started", report.kind)
    yield
    await record("import.finished", report.summary())
    report.skipped.sort(key=lambda row: [int(number) for number in re.findall(r"\d+", row.where)])
