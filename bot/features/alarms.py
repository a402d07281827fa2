"""Looking across customers: who else has this problem, and noticing when several have it at once."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations

from bot.desk import Desk
from bot.understand.titles import title_of
from memory.ledger import Transaction, audit, documents, incidents, new_id, now, posts, reports, tickets, workspace
from memory.ledger.jobs import Priority
from memory.ledger.pacing import Turns, batches
from memory.ledger.posts import Post
from memory.ledger.reports import Report
from memory.ledger.workspace import Mode
from memory.search import alike
from memory.search.alike import Neighbours
from memory.search.banks import MemoryUnreachable
from memory.values.incidents import Incident, IncidentKind, Sighting

log = logging.getLogger(__name__)

WATCH = "watch"
RECONCILE = "reports"
"""The kinds of its jobs."""
ALARM_POST = "alarm"
MOST_SIGHTINGS = 10
_ROUND_SECONDS, _SOON_SECONDS, _RECONCILE_SECONDS = 30.0, 0.5, 3600.0
_LEAST_CLOSENESS, _SPARE_CANDIDATES = 0.25, 2


async def others_with(
    desk: Desk, problems: Sequence[str], subject_key: str | None, ticket_id: str | None
) -> tuple[Sighting, ...]:
    """Other customers' open tickets on the problem, likeliest first, each case once. Raises `MemoryUnreachable`."""
    around = await asyncio.gather(*(alike.near(desk.ledger, desk.banks, one, but=ticket_id) for one in problems))
    scored = sorted(((one.likeness(id_), id_, one) for one in around for id_ in one.reports), key=lambda row: -row[0])
    found = [one.reports[id_] for _, id_, one in scored if one.is_worth_a_look(id_)]
    async with desk.ledger.read() as tx:
        seen = await incidents.sightings(tx, [one.ticket_id for one in found if one.subject_key != subject_key])
    return tuple(seen[:MOST_SIGHTINGS])


async def watch(desk: Desk, channels: Sequence[str]) -> float:
    """Compare each new ticket with the others of its hour. Returns the seconds until the next round."""
    async with desk.ledger.read() as tx:
        new = await reports.unwatched(tx, now() - 2 * desk.incident_window)
        if new and await documents.is_behind(tx, documents.REPORTS):
            return _SOON_SECONDS
    try:
        for report in new:
            await examine(desk, report, channels)
    except MemoryUnreachable as error:
        log.warning("can't look for incidents: %s", error)
    return _ROUND_SECONDS


async def reconcile(desk: Desk) -> float:
    """Catch up with what no change announces: threads that grew old, and tickets from before an upgrade."""
    async with desk.ledger.read() as tx:
        ids = await reports.out_of_step(tx)
    await Turns.at(desk.ledger).each(batches(ids, 200), partial(reports.touch, priority=Priority.BACKGROUND))
    return _RECONCILE_SECONDS


async def examine(desk: Desk, report: Report, channels: Sequence[str]) -> Incident | None:
    """Returns the suspected incident, if this report is the one that completes it."""
    around = {report.id: await _near(desk, report)}
    own, wanted = around[report.id], desk.incident_customers
    recent = [
        other
        for id_, other in own.reports.items()
        if other.is_watched
        and other.subject_key != report.subject_key
        and abs(other.opened_at - report.opened_at) <= desk.incident_window
        and own.closeness[id_] >= _LEAST_CLOSENESS
    ]
    recent.sort(key=lambda other: -own.closeness[other.id])
    closest = list({one.subject_key: one for one in reversed(recent)}.values())
    closest = sorted(closest, key=recent.index)[: wanted - 1 + _SPARE_CANDIDATES]
    if len(closest) >= wanted - 1:
        around |= {other.id: await _near(desk, other) for other in closest}
    group = _same_problem(report, closest, wanted, around)
    if not group:
        await desk.ledger.write_shared(lambda tx: reports.mark_watched(tx, report.ticket_id))
        return None
    async with desk.ledger.write() as tx:
        await reports.mark_watched(tx, report.ticket_id)
        ids = [one.ticket_id for one in group]
        if known := await incidents.noticed_among(tx, ids, now() - 2 * desk.incident_window):
            if known.kind is IncidentKind.SUSPECTED:
                await incidents.link(tx, known.id, report.ticket_id)
                await posts.refresh(tx, ref=known.id)
            return None
        return await _raise(tx, ids, channels)


async def proposed_description(tx: Transaction, incident_id: str) -> str:
    """The shortest of its tickets' problems, in words that other customers' threads may show."""
    said = [title_of(await reports.words_of(tx, one)) for one in await incidents.reports_of(tx, incident_id)]
    return min(
        (one.partition("\n")[0] for one in said), key=lambda text: (len(text.split()) < 4, len(text)), default=""
    )


async def _near(desk: Desk, report: Report) -> Neighbours:
    async with desk.ledger.read() as tx:
        words = await reports.words_of(tx, report)
    return await alike.near(desk.ledger, desk.banks, words, but=report.ticket_id)


def _same_problem(
    report: Report, others: Sequence[Report], size: int, around: Mapping[str, Neighbours]
) -> list[Report]:
    groups = [[report, *rest] for rest in combinations(others, size - 1)]
    scores = [alike.likeness_of([one.id for one in group], around) for group in groups]
    return groups[scores.index(max(scores))] if max(scores, default=0) >= alike.BELONGS else []


async def _raise(tx: Transaction, ticket_ids: Sequence[str], channels: Sequence[str]) -> Incident:
    """It is said where the newest thread is, or else in the first support channel that the bot speaks in."""
    suspected = Incident(new_id(), "", "", "", now(), kind=IncidentKind.SUSPECTED)
    await incidents.save(tx, suspected)
    known = await tickets.many(tx, ticket_ids)
    for ticket in known.values():
        await incidents.link(tx, suspected.id, ticket.id)
        await audit.record(tx, "supportmind", "incident.suspected", suspected.id, subject_key=ticket.subject_key)
    in_threads = [known[one].channel for one in ticket_ids if one in known and known[one].channel in channels]
    for channel_id in filter(None, [*in_threads, *channels]):
        channel = await workspace.channel(tx, channel_id)
        if channel.mode is Mode.LIVE and not (channel.project_key or channel.shared):
            await posts.send(tx, Post(f"{ALARM_POST}/{suspected.id}", ALARM_POST, suspected.id, channel_id))
            break
    return suspected
