"""`supportmind audit`: who viewed, changed, imported or exported what."""

import json
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Annotated

import typer

from bot.cli.running import COMMAND_LINE, fail, run
from bot.cli.spreadsheet import write_row
from bot.settings import Settings
from bot.understand.identity import one_customer
from bot.wiring import open_ledger
from memory.ledger import audit
from memory.ledger.audit import Selection

COLUMNS = ("id", "at", "actor", "actor_name", "action", "target", "subject_key", "account_id", "detail")
BATCH = 5_000
_DAY = ["%Y-%m-%d"]


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


def register(app: typer.Typer) -> None:
    app.command("audit")(export)


def export(
    kind: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.CSV,
    to_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
    since: Annotated[datetime | None, typer.Option(formats=_DAY, help="The first day.", metavar="YYYY-MM-DD")] = None,
    until: Annotated[datetime | None, typer.Option(formats=_DAY, help="The last day.", metavar="YYYY-MM-DD")] = None,
    actor: Annotated[str | None, typer.Option(help="A Slack user ID, or cli.", metavar="ID")] = None,
    customer: Annotated[str | None, typer.Option(help="An account ID.", metavar="ID")] = None,
) -> None:
    """Print the audit trail as CSV or JSON lines, oldest first. The export is itself recorded."""
    if since and until and since > until:
        fail("--since is after --until.")
    if any(day and not 1970 <= day.year < 9999 for day in (since, until)):
        fail("Give a day from 1970 to 9998.")
    kind = Format.JSONL if to_json else kind

    async def body(settings: Settings) -> None:
        zone = settings.supportmind_timezone
        async with open_ledger(settings) as ledger:
            async with ledger.write() as tx:
                key = (await one_customer(tx, customer)).key if customer else None
                await audit.record(tx, COMMAND_LINE, "audit.exported", subject_key=key, detail=kind)
            before = until.replace(tzinfo=zone) + timedelta(days=1) if until else None
            wanted, after = Selection(since.replace(tzinfo=zone) if since else None, before, actor, key), 0
            if kind is Format.CSV:
                write_row(COLUMNS)
            while True:
                async with ledger.read() as tx:
                    events = await audit.events(tx, wanted, after=after, limit=BATCH)
                if not events:
                    return
                for event in events:
                    row = {name: getattr(event, name) for name in COLUMNS}
                    row["at"] = event.at.astimezone(zone).isoformat(timespec="seconds")
                    if kind is Format.CSV:
                        write_row(row.values())
                    else:
                        typer.echo(json.dumps(row, ensure_ascii=False))
                after = events[-1].id

    run(body)
