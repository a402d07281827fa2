"""`supportmind report`: the weekly figures, as CSV."""

from datetime import datetime
from typing import Annotated

import typer

from bot.cli.running import COMMAND_LINE, run
from bot.cli.spreadsheet import write_row
from bot.settings import Settings
from bot.wiring import open_ledger
from memory.ledger import audit, figures
from memory.ledger.figures import Figures, Week

MOST_WEEKS = 520


def register(app: typer.Typer) -> None:
    app.command()(report)


def report(
    weeks: Annotated[int, typer.Option(min=1, max=MOST_WEEKS, help="How many weeks, this one included.")] = 12,
    gaps: Annotated[bool, typer.Option("--gaps", help="List the questions that the playbook had nothing for.")] = False,
) -> None:
    """Print the team's figures as CSV, one row a week, oldest first."""

    async def body(settings: Settings) -> None:
        zone = settings.supportmind_timezone
        today = datetime.now(zone).date()
        chosen = [Week.of(today, zone, back) for back in reversed(range(weeks))]
        async with open_ledger(settings) as ledger:
            async with ledger.write() as tx:
                await audit.record(tx, COMMAND_LINE, "report.exported", "gaps" if gaps else "figures")
            async with ledger.read() as tx:
                if gaps:
                    write_row(["week", "asked_at", "ticket", "question"])
                    for week in chosen:
                        for gap in reversed(await figures.gaps(tx, week)):
                            at = gap.at.astimezone(zone).isoformat(timespec="seconds")
                            write_row([week.monday, at, gap.ticket_ref, gap.question])
                    return
                rows = [_columns(await figures.of_week(tx, week, today)) for week in chosen]
        write_row(rows[0])
        for row in rows:
            write_row(row.values())

    run(body)


def _columns(week: Figures) -> dict[str, object]:
    span = week.time_to_resolve
    return {
        "week": week.monday,
        "questions": week.questions,
        "answered_from_memory": week.from_memory,
        "share_from_memory": round(week.from_memory / week.questions, 3) if week.questions else None,
        "repeat_contacts": week.repeat_contacts,
        "resolved": week.resolved,
        "median_minutes_to_resolve": None if span is None else round(span.total_seconds() / 60, 1),
        "fixes_reused": week.fixes_reused,
        "reused_fixes_worked": week.fixes_worked,
        "promises_due": week.promises_due,
        "promises_kept_on_time": week.promises_on_time,
        "playbook_gaps": week.playbook_gaps,
        "confirmed_helpful": week.confirmed_helpful,
        "share_confirmed_helpful": round(week.confirmed_helpful / week.questions, 3) if week.questions else None,
    }
