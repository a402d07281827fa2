"""Outages, incidents and known issues: opening one, matching threads to it, and closing it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from rapidfuzz import process

from bot.desk import Desk, Refusal
from bot.features import alarms, resolutions
from memory.ledger import Transaction, audit, customers, incidents, jobs, new_id, now, posts, tickets, workspace
from memory.ledger.incidents import Link
from memory.ledger.jobs import Job, Priority
from memory.ledger.posts import Post
from memory.ledger.rows import clean
from memory.ledger.scrubbing import scrub_all
from memory.ledger.workspace import Mode
from memory.privacy.scrubbing import Keep
from memory.search import alike
from memory.search.banks import MemoryUnreachable
from memory.values import Answer, Briefing, Customer, Outcome, Reply, Ticket
from memory.values.identifiers import id_key
from memory.values.incidents import Incident, IncidentKind, Sighting
from memory.values.understanding import Topic

OUTAGE_OVER_POST = "outage_over"
"""The kind of the post that tells a thread of the end of any kind of incident."""
GOES_ON_POST = "outage_goes_on"
RESOLVE_ALL = "incident.resolve"
"""The kind of the job."""

_IN_PLACE_OF_STEPS = (
    "This is probably the outage, so skip the usual steps and tell the customer that it is known. "
    "If the problem outlasts it, ask me again."
)
_DECLARED = "No model wrote this: a lead has declared an outage here."
_CLOSED = "This has already been cleared."
_SUSPECTED_FOR = timedelta(days=1)
_LINK = re.compile(r"https?://[^\s<>|]+")


@dataclass(frozen=True)
class Listed:
    """An incident with its cases. A suspected one has the description that opening it would give it."""

    incident: Incident
    cases: Sequence[Sighting]


async def declare_outage(desk: Desk, place: str, note: str, *, by: str) -> tuple[Incident, int]:
    """Returns the outage and how many customers it covers."""
    async with desk.ledger.read() as tx:
        place, covered = await _known_place(tx, place)
    return await save(desk, Incident("", place, note, by, now()), by=by), covered


async def save(desk: Desk, given: Incident, add: Sequence[str] = (), *, by: str) -> Incident:
    """Open an incident, or change the one with its ID. `add` are the numbers of tickets to list under it."""
    if given.link and not _LINK.fullmatch(given.link):
        raise Refusal("Give a full address, starting with https://.", field="link")
    is_outage = given.kind is IncidentKind.OUTAGE
    async with desk.ledger.read() as tx:
        place = (await _known_place(tx, given.place))[0] if given.place or is_outage else ""
        if given.plan and not await incidents.has_customer_on(tx, given.plan):
            raise Refusal(f"No customer's plan is “{given.plan[:80]}”. Spell it as their records do.", field="plan")
        note, workaround = await scrub_all(tx, [given.note, given.workaround], None, Keep.TEAMS_OWN | Keep.PLACES)
        added = {ref: await tickets.by_ref(tx, ref) for ref in add}
    if not (is_outage or any(map(str.isalpha, note))):
        raise Refusal("Describe the problem as customers would. Threads are matched to these words.", field="note")
    if unknown := [ref for ref, ticket in added.items() if ticket is None]:
        raise Refusal(f"I have no ticket {unknown[0][:40]}.", field="add")
    wanted = replace(given, place=place, note=note, workaround=workaround, link=clean(given.link))
    wanted = replace(wanted, plan=clean(given.plan), product=clean(given.product))
    async with desk.ledger.write() as tx:
        earlier = await _open(tx, given.id) if given.id else None
        others = [one for one in await incidents.active(tx) if one.kind is IncidentKind.OUTAGE and one.id != given.id]
        if is_outage and any(id_key(one.place) == id_key(place) for one in others):
            raise Refusal(f"An outage is already declared in {place}.", field="place")
        is_new = earlier is None or earlier.kind is IncidentKind.SUSPECTED
        since = earlier.declared_at if earlier else now()
        wanted = replace(wanted, id=given.id or new_id(), declared_at=since, declared_by=by)
        await incidents.save(tx, wanted)
        for ticket in filter(None, added.values()):
            await incidents.link(tx, wanted.id, ticket.id, by_hand=True)
        did = "incident.changed" if not is_new else "outage.declared" if is_outage else "incident.opened"
        await audit.record(tx, by, did, wanted.id)
        await posts.refresh(tx, ref=wanted.id)
    return wanted


async def open_suspected(desk: Desk, incident_id: str, *, by: str) -> None:
    """In one click, with the description that the alarm showed."""
    found = await listed(desk, incident_id)
    if found is None or found.incident.kind is not IncidentKind.SUSPECTED:
        raise Refusal("This has already been opened.")
    await save(desk, replace(found.incident, kind=IncidentKind.INCIDENT), by=by)


async def listed(desk: Desk, incident_id: str, *, by: str | None = None) -> Listed | None:
    """A look `by` someone is recorded in the audit trail."""
    if by:
        async with desk.ledger.write() as tx:
            await audit.record(tx, by, "incident.viewed", incident_id)
    async with desk.ledger.read() as tx:
        incident = await incidents.get(tx, incident_id)
        return await _listed(tx, incident) if incident else None


async def all_listed(desk: Desk) -> list[Listed]:
    async with desk.ledger.read() as tx:
        found = await incidents.suspected(tx, now() - _SUSPECTED_FOR) + await incidents.active(tx)
        return [await _listed(tx, one) for one in found]


async def remove(desk: Desk, incident_id: str, case_id: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        for ticket in (await tickets.many(tx, await incidents.listed(tx, incident_id))).values():
            if ticket.case_id == case_id:
                await incidents.link(tx, incident_id, ticket.id, Link.REMOVED, by_hand=True)
        await audit.record(tx, by, "incident.changed", incident_id, detail=case_id)
        await posts.refresh(tx, ref=incident_id)


async def close(desk: Desk, incident_id: str, fix: str = "", *, by: str) -> int:
    """Returns how many threads are told, behind live answers. With a `fix`, those that are listed are resolved with it.

    A thread whose customer is under another outage gets no all-clear, and is passed on to that one.
    """
    async with desk.ledger.write() as tx:
        incident = await _open(tx, incident_id)
        (fix,) = await scrub_all(tx, [fix], None, Keep.TEAMS_OWN)
        await incidents.close(tx, replace(incident, fix=fix), by=by)
        links = {} if incident.kind is IncidentKind.SUSPECTED else await incidents.links_of(tx, incident.id)
        reached = await tickets.many(tx, [ticket_id for ticket_id, how in links.items() if how is not Link.REMOVED])
        told = [one for one in reached.values() if one.thread_ts and await _may_speak(tx, one)]
        for ticket in told:
            customer = await customers.get(tx, ticket.subject_key) if incident.kind is IncidentKind.OUTAGE else None
            if other := await incidents.outage_over(tx, customer) if customer else None:
                await incidents.link(tx, other.id, ticket.id, links[ticket.id])
                await incidents.link(tx, incident.id, ticket.id, Link.TOLD, by_hand=True)
                await posts.reply(tx, ticket, GOES_ON_POST, other.id, Priority.BACKGROUND)
            else:
                await posts.reply(tx, ticket, OUTAGE_OVER_POST, incident.id, Priority.BACKGROUND)
        if fix:
            await jobs.enqueue(tx, RESOLVE_ALL, incident.id, {"by": by}, priority=Priority.BACKGROUND)
        did = "outage.cleared" if incident.kind is IncidentKind.OUTAGE else "incident.closed"
        await audit.record(tx, by, did, incident.id, detail=f"{len(told)} threads")
        await posts.refresh(tx, ref=incident.id)
    return len(told)


async def clear_outage_in(desk: Desk, place: str, *, by: str) -> tuple[Incident, int]:
    """Clear the declared outage that a lead names. With only one, it needn't be named."""
    async with desk.ledger.read() as tx:
        active = [one for one in await incidents.active(tx) if one.kind is IncidentKind.OUTAGE]
    meant = [one for one in active if not place or id_key(one.place) == id_key(place)]
    if len(meant) != 1:
        places = "; ".join(one.place for one in active)
        raise Refusal(f"Name one of the declared outages: {places}." if active else "No outage is declared.")
    return meant[0], await close(desk, meant[0].id, by=by)


async def resolve_all(desk: Desk, job: Job) -> None:
    """A resolved thread stays as it is, so this is safe to repeat. A help desk's tickets are left alone."""
    async with desk.ledger.read() as tx:
        incident = await incidents.get(tx, job.ref)
        threads = await tickets.many(tx, await incidents.listed(tx, job.ref))
    for ticket in threads.values():
        if incident and ticket.thread_ts and ticket.resolved_at is None:
            draft = replace(await resolutions.quote(desk, ticket), fix=incident.fix, outcome=Outcome.FIXED)
            with suppress(Refusal):
                await resolutions.resolve(desk, ticket.id, draft, by=job.payload["by"])


async def ending_of(desk: Desk, post: Post) -> tuple[Incident | None, Customer | None]:
    async with desk.ledger.read() as tx:
        ticket = await tickets.get(tx, post.ticket_id)
        return await incidents.get(tx, post.ref), await customers.get(tx, ticket.subject_key if ticket else None)


async def matching(
    desk: Desk, problems: Sequence[str], customer: Customer | None, ticket_id: str | None, product: str = ""
) -> Incident | None:
    """The incident that lists the thread, or whose description or tickets are like its problem; else an outage."""
    async with desk.ledger.read() as tx:
        links = {one: await incidents.links_of(tx, one.id) for one in await incidents.active(tx)}
        if links and ticket_id and (known := await incidents.listing(tx, ticket_id)):
            return known
    own = {one: its.get(ticket_id or "") for one, its in links.items()}
    possible = [one for one in links if incidents.in_scope(one, customer, product) and own[one] is not Link.REMOVED]
    described = [one for one in possible if one.kind is not IncidentKind.OUTAGE]
    scores: dict[Incident, float] = {}
    with suppress(MemoryUnreachable):  # the answer says so already
        for problem in problems if described else ():
            near = await alike.near(desk.ledger, desk.banks, problem, but=ticket_id)
            for one in described:
                cases = [id_ for id_, report in near.reports.items() if links[one].get(report.ticket_id) is Link.LISTED]
                with_cases = sum(map(near.likeness, cases)) / len(cases) if cases else 0
                scores[one] = max(near.likeness(one.id), with_cases, scores.get(one, 0))
    if scores and scores[best := max(scores, key=scores.__getitem__)] >= alike.SAME:
        return best
    return next((one for one in possible if one.kind is IncidentKind.OUTAGE), None)


async def note_answer(tx: Transaction, ticket: Ticket, answer: Answer) -> None:
    await audit_look(tx, answer, by=answer.asked_by)
    if not ticket.private:
        await count(tx, ticket, answer)


async def count(tx: Transaction, ticket: Ticket, answer: Answer) -> None:
    """List the thread under the incident that it was told of, and watch for a new incident."""
    if (incident := answer.briefing.outage) and not answer.shadow:
        is_about_it = incident.kind is not IncidentKind.OUTAGE or answer.reply.notice == _DECLARED
        await incidents.link(tx, incident.id, ticket.id, Link.LISTED if is_about_it else Link.TOLD)
        if incident.kind is not IncidentKind.OUTAGE:
            await posts.refresh(tx, ref=incident.id)
    if answer.is_first and answer.briefing.customer:
        await jobs.enqueue(tx, alarms.WATCH, "all", priority=Priority.BACKGROUND)  # after the reply


async def audit_look(tx: Transaction, answer: Answer, *, by: str) -> None:
    """One row for the look, and one under each customer whom it showed."""
    if answer.others is not None:
        asking = answer.briefing.customer
        await audit.record(tx, by, "others.searched", answer.id, subject_key=asking.key if asking else None)
        for one in answer.others:
            await audit.record(
                tx, by, "others.shown", one.ticket.id, subject_key=one.ticket.subject_key, detail=answer.id
            )


def in_place_of_steps(briefing: Briefing, topic: Topic | None) -> Reply | None:
    """No step can mend the service during an outage, but a question about the account still gets its answer."""
    is_explained = briefing.outage and briefing.outage.kind is IncidentKind.OUTAGE and topic is not Topic.ACCOUNT
    return Reply(summary=_IN_PLACE_OF_STEPS, notice=_DECLARED) if is_explained else None


async def _listed(tx: Transaction, incident: Incident) -> Listed:
    if incident.kind is IncidentKind.SUSPECTED:
        incident = replace(incident, note=await alarms.proposed_description(tx, incident.id))
    cases = await incidents.sightings(tx, await incidents.listed(tx, incident.id))
    return Listed(incident, sorted(cases, key=lambda one: one.ticket.opened_at))


async def _may_speak(tx: Transaction, ticket: Ticket) -> bool:
    return (await workspace.channel(tx, ticket.channel or "")).mode is not Mode.SHADOW


async def _open(tx: Transaction, incident_id: str) -> Incident:
    incident = await incidents.get(tx, incident_id)
    if incident is None or incident.cleared_at:
        raise Refusal(_CLOSED)
    return incident


async def _known_place(tx: Transaction, place: str) -> tuple[str, int]:
    """Its usual spelling, and how many customers it has. A place that has none is taken for a typo."""
    known = await incidents.known_places(tx)
    if (key := id_key(place)) not in known:
        near = process.extractOne(key, list(known), score_cutoff=70)
        hint = f"Did you mean “{known[near[0]][0]}”?" if near else "Spell it as their records do."
        raise Refusal(f"No customer's city or area is “{place[:80]}”. {hint}", field="place")
    return known[key]
