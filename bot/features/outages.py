"""Declaring an outage in a city or an area, and clearing it."""

from dataclasses import replace

from rapidfuzz import process

from bot.desk import Desk, Refusal
from bot.understand.topics import topic_of
from memory.ledger import audit, new_id, now, outages, posts, tickets
from memory.ledger.jobs import Priority
from memory.ledger.posts import Post
from memory.ledger.scrubbing import scrub
from memory.privacy.scrubbing import Keep
from memory.values import Briefing, Outage, Reply
from memory.values.identifiers import id_key
from memory.values.understanding import Topic

_IN_PLACE_OF_STEPS = (
    "This is probably the outage, so skip the router steps and tell the customer that it is known. "
    "If the problem outlasts it, ask me again."
)
_DECLARED = "No model wrote this: a lead has declared an outage here."

OUTAGE_OVER_POST = "outage_over"


async def declare_outage(desk: Desk, place: str, note: str, *, by: str) -> tuple[Outage, int]:
    """Returns the outage and how many customers it covers. A place where no customer lives is taken for a typo."""
    async with desk.ledger.read() as tx:
        known = await outages.known_places(tx)
    if (key := id_key(place)) not in known:
        near = process.extractOne(key, list(known), score_cutoff=70)
        hint = f"Did you mean “{known[near[0]][0]}”?" if near else "Spell it as their records do."
        raise Refusal(f"No customer's city or area is “{place[:80]}”. {hint}", field="place")
    place, covered = known[key]
    async with desk.ledger.write() as tx:
        if any(id_key(one.place) == key for one in await outages.active(tx)):
            raise Refusal(f"An outage is already declared in {place}.", field="place")
        outage = Outage(new_id(), place, await scrub(tx, note, keep=Keep.TEAM_CONTACTS | Keep.PLACES), by, now())
        await outages.declare(tx, outage)
        await audit.record(tx, by, "outage.declared", outage.id)
    return outage, covered


async def clear_outage(desk: Desk, outage_id: str, *, by: str) -> int:
    """Returns how many threads are told. Their posts queue behind live answers."""
    async with desk.ledger.write() as tx:
        outage = await outages.get(tx, outage_id)
        if outage is None or outage.cleared_at:
            raise Refusal("This outage has already been cleared.")
        told = await tickets.many(tx, await outages.clear(tx, outage, by=by))
        for ticket in told.values():
            await posts.reply(tx, ticket, OUTAGE_OVER_POST, outage.id, Priority.BACKGROUND)
        await audit.record(tx, by, "outage.cleared", outage.id, detail=f"{len(told)} threads")
    return len(told)


async def clear_outage_in(desk: Desk, place: str, *, by: str) -> tuple[Outage, int]:
    """Clear the declared outage that a lead names. With only one, it needn't be named."""
    async with desk.ledger.read() as tx:
        active = await outages.active(tx)
    meant = [one for one in active if not place or id_key(one.place) == id_key(place)]
    if len(meant) != 1:
        listed = "; ".join(one.place for one in active)
        raise Refusal(f"Name one of the declared outages: {listed}." if active else "No outage is declared.")
    return meant[0], await clear_outage(desk, meant[0].id, by=by)


async def outage_of(desk: Desk, post: Post) -> Outage | None:
    async with desk.ledger.read() as tx:
        return await outages.get(tx, post.ref)


async def reply_during(desk: Desk, briefing: Briefing, topic: Topic | None) -> tuple[Briefing, Reply]:
    """No step can mend the service during an outage, but a question about the account still gets its answer."""
    if topic is not Topic.ACCOUNT:
        return replace(briefing, playbook=()), Reply(summary=_IN_PLACE_OF_STEPS, notice=_DECLARED)
    playbook = tuple(item for item in briefing.playbook if topic_of(f"{item.problem} {item.fix}") is not Topic.SERVICE)
    briefing = replace(briefing, playbook=playbook)
    reply = await desk.writer.reply(briefing)
    steps = tuple(step for step in reply.steps if topic_of(step.text) is not Topic.SERVICE)
    return briefing, replace(reply, steps=steps)
