"""A message for the customer, from an answer as far as that still holds."""

from dataclasses import replace

from bot.desk import Desk, Refusal
from bot.features import cautions
from bot.features.records import open_ticket, stored_answer
from bot.writer.citations import already_tried
from memory.ledger import Transaction, attempts, audit, customers, entries, fixes, outages, preferences, promises
from memory.values import Briefing, Customer, Draft, MemoryState, SourceKind, State

_HAS_CAVEAT = "A step has a caveat, which the draft leaves out: read it in the answer before you send this."
_LEFT_OUT = "Steps that have since failed, or whose memory was changed or retracted, are left out."


async def draft(desk: Desk, answer_id: str, *, by: str) -> Draft:
    """The answer's steps, with the promises and preferences of today. Nothing is sent, and the text isn't stored."""
    async with desk.ledger.write() as tx:
        answer = await stored_answer(tx, answer_id)
        ticket = await open_ticket(tx, answer.ticket_id)
        then, customer = answer.briefing.customer, await customers.get(tx, ticket.subject_key)
        if then and then.key != ticket.subject_key:
            raise Refusal("This answer was written before the thread's customer was changed. Use a newer one.")
        await audit.record(tx, by, "answer.drafted", answer.id, subject_key=ticket.subject_key)
    async with desk.ledger.read() as tx:
        failed = await attempts.failed_for(tx, ticket.id, ticket.subject_key)
        briefing = await _as_of_today(tx, replace(answer.briefing, today=desk.today()), customer)
        briefing = await cautions.in_briefing(tx, briefing)
        stale = await _stale(tx, briefing)
    gone = stale | {item.number for item in briefing.evidence if item.fix_id in failed or item.caution.holds_back}
    since = Briefing("", briefing.today, tried=tuple(text for text, _ in failed.values()))
    # A step that cites nothing may still echo a memory that the model was shown.
    steps = tuple(
        step
        for step in answer.reply.steps
        if not (gone & set(step.cites) or (stale and not step.cites) or already_tried(step.text, since))
    )
    written = await desk.writer.draft(briefing, replace(answer.reply, steps=steps, summary=""))
    has_caveat = any(item.caution.caveat for item in briefing.evidence for step in steps if item.number in step.cites)
    notices = [_LEFT_OUT if steps != answer.reply.steps else "", _HAS_CAVEAT if has_caveat else "", written.notice]
    return replace(written, notice=" ".join(filter(None, notices)))


async def _as_of_today(tx: Transaction, briefing: Briefing, customer: Customer | None) -> Briefing:
    if customer is None or briefing.memory is MemoryState.OFF:
        return replace(briefing, customer=customer)
    kept = await preferences.of_customer(tx, customer.key)
    return replace(
        briefing,
        customer=customer,
        promises=tuple(await promises.open_for(tx, customer.key)),
        preferences=tuple(kept),
        style=preferences.style_for(kept),
        outage=await outages.affecting(tx, customer),
    )


async def _stale(tx: Transaction, briefing: Briefing) -> set[int]:
    """The numbers of the evidence that no longer reads as it did."""
    items = briefing.evidence
    entry_ids = {one.id for item in items for one in item.sources if one.kind is SourceKind.ENTRY}
    said, known = await entries.many(tx, entry_ids), await fixes.many(tx, {one.fix_id for one in items if one.fix_id})
    live = {entry.id: entry.revision for entry in said if entry.state is State.LIVE}
    live |= {fix.id: fix.revision for fix in known.values() if fix.state is State.LIVE}
    return {
        item.number
        for item in items
        if any(live.get(one.id) != one.revision for one in item.sources) or (item.fix_id and item.fix_id not in live)
    }
