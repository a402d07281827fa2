"""Both sides of noticing an incident: how many planted ones are found among unrelated tickets, and the false alarms."""

import random
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from pydantic import Field

from bot.desk import Desk
from bot.features import alarms
from bot.measure.records import Numbered, Unreadable, read_records
from bot.measure.scratch import scratch_desk, scratch_home
from bot.settings import Settings
from bot.wiring import Progress
from memory.jobs.sync import catch_up
from memory.ledger import customers, documents, entries, incidents, new_id, now, reports, tickets
from memory.ledger.pacing import batches
from memory.values import Customer, EntryKind, Ticket
from seed import values
from seed.faults import BadFile
from seed.sources.rows import Reading, TicketRows

HOURS, AN_HOUR, _SPREAD_MINUTES = 8, 30, 50
_AT_ONCE = 10

Arrival = tuple[float, str, int | None]
"""The minute, the words, and the number of the planted incident, if it is of one."""


class Planted(Numbered):
    reports: list[str] = Field(min_length=2, description="a list of texts that report one problem")


@dataclass(frozen=True)
class IncidentsReport:
    unrelated: int
    planted: int
    found: int
    false_alarms: int

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self) -> str:
        among = f"among {self.unrelated} unrelated tickets at {AN_HOUR} an hour"
        return f"Found {self.found} of {self.planted} incidents {among}. False alarms: {self.false_alarms}."


async def measure_incidents(
    settings: Settings, unrelated: Path, planted: Path, reading: Reading, progress: Progress
) -> IncidentsReport:
    """Replays the file's last tickets, each from a customer of its own, and none ever solved."""
    read = read_records(planted, Planted, plural="incidents", example='{"reports": ["502s", "Bad Gateway", "..."]}')
    if bad := next((one for one in read if isinstance(one, Unreadable)), None):
        raise BadFile(f"{planted}, line {bad.line}: {bad.fault}")
    with closing(TicketRows(unrelated, reading)) as rows:
        problems = [row.problem for row in rows if isinstance(row, values.Ticket) and row.problem][-HOURS * AN_HOUR :]
    chance, minutes = random.Random(0), len(problems) * 60 / AN_HOUR
    arrivals: list[Arrival] = [(at * 60 / AN_HOUR, text, None) for at, text in enumerate(problems)]
    for number, one in enumerate(one for one in read if isinstance(one, Planted)):
        start = chance.uniform(0, max(minutes - _SPREAD_MINUTES, 0))
        arrivals += [(start + chance.uniform(0, _SPREAD_MINUTES), text, number) for text in one.reports]
    with scratch_home(settings) as scratch:
        async with scratch_desk(scratch, progress) as desk:
            raised = await _replay(desk, sorted(arrivals, key=lambda one: one[0]))
    wanted = settings.supportmind_incident_customers
    right = [one for members in raised for one, count in members.items() if one is not None and count >= wanted]
    return IncidentsReport(len(problems), len(read), len(set(right)), len(raised) - len(right))


async def _replay(desk: Desk, arrivals: Sequence[Arrival]) -> list[Counter[int | None]]:
    """Whose tickets each alarm listed when it was raised. A few are stored at once, and examined in turn."""
    start, planted, raised = now() - timedelta(hours=HOURS + 1), dict[str, int | None](), []
    for batch in batches(arrivals, _AT_ONCE):
        async with desk.ledger.write() as tx:
            for minute, text, number in batch:
                key, at = new_id(), start + timedelta(minutes=minute)
                await customers.save(tx, Customer(key, f"ZZ-{key}", ""), by="eval")
                ticket = await tickets.add(tx, Ticket(new_id(), "", at, key, status="open"))
                await entries.put(tx, ticket, "problem", EntryKind.PROBLEM, text, author="customer", at=at)
                planted[ticket.id] = number
        async with desk.ledger.write() as tx:  # The jobs to give up are queued when the first one ends.
            await documents.give_up_all_but(tx, [documents.REPORTS])
        await catch_up(desk.ledger, desk.banks)
        async with desk.ledger.read() as tx:
            new = await reports.unwatched(tx, start)
        for report in new:
            if incident := await alarms.examine(desk, report, []):
                async with desk.ledger.read() as tx:
                    raised.append(Counter(planted[one] for one in await incidents.listed(tx, incident.id)))
    return raised
