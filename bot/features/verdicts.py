"""Worked and Didn't work: an agent says how a suggested fix went, and its record counts it."""

from dataclasses import dataclass, replace

from bot.desk import Desk, Refusal
from bot.features.records import open_ticket, stored_answer
from bot.features.resolutions import quote, resolve
from memory.ledger import (
    Transaction,
    answers,
    attempts,
    audit,
    customers,
    fixes,
    now,
    posts,
    resolutions,
    tickets,
    workspace,
)
from memory.ledger.workspace import Mode
from memory.values import Fix, Outcome, State, Ticket, TrackRecord

VERDICT = "verdict"
"""The post's kind. Its `ref` is `fix ID/time`: a changed verdict is posted anew, where it will be seen."""


@dataclass(frozen=True)
class Verdict:
    """`posted` says that the thread is told; a paused or shadow channel isn't."""

    ticket: Ticket
    fix: Fix
    worked: bool
    record: TrackRecord
    posted: bool = True


async def give(desk: Desk, answer_id: str, number: int, *, worked: bool, by: str) -> Verdict:
    """Count the attempt, once for the thread. After a failure, the question is answered again without that fix."""
    async with desk.ledger.write() as tx:
        answer = await stored_answer(tx, answer_id)
        ticket = await open_ticket(tx, answer.ticket_id)
        fix = await _live_fix(tx, next((one.fix_id for one in answer.briefing.memories if one.number == number), None))
        if (await attempts.on_ticket(tx, ticket.id)).get(fix.id) == worked:
            raise Refusal(f"It is already recorded that this {'worked' if worked else 'did not work'} in this thread.")
        resolution = await resolutions.of_ticket(tx, ticket.id)
        if resolution and resolution.fix_id == fix.id:
            raise Refusal("This thread was resolved with that fix. Press Undo on the resolution first.")
        router = await _router(tx, ticket)
        await attempts.record(tx, fix.id, ticket, worked=worked, router=router, by=by, at=now())
        action = "fix.worked" if worked else "fix.failed"
        await audit.record(tx, by, action, fix.id, subject_key=ticket.subject_key, detail=ticket.id)
        is_live = (await workspace.channel(tx, ticket.channel or "")).mode is Mode.LIVE
        if is_live:
            for post in await posts.of_ticket(tx, ticket.id):
                if post.kind == VERDICT and post.ref.startswith(fix.id):
                    await posts.withdraw(tx, post.id)
            await posts.reply(tx, ticket, VERDICT, f"{fix.id}/{now().timestamp()}")
            if not worked and ticket.resolved_at is None:
                await answers.request(tx, ticket, by=by)
        return Verdict(ticket, fix, worked, (await attempts.records(tx, [fix.id], router))[fix.id], is_live)


async def current(desk: Desk, ticket_id: str | None, fix_id: str) -> Verdict | None:
    """The thread's verdict on a fix, unless the fix has left the playbook."""
    async with desk.ledger.read() as tx:
        ticket, fix = await tickets.get(tx, ticket_id), await fixes.get(tx, fix_id)
        if ticket is None or fix is None or fix.state is not State.LIVE:
            return None
        worked = (await attempts.on_ticket(tx, ticket.id)).get(fix.id)
        records = await attempts.records(tx, [fix.id], await _router(tx, ticket))
    return None if worked is None else Verdict(ticket, fix, worked, records[fix.id])


async def resolve_with(desk: Desk, ticket_id: str, fix_id: str, *, by: str) -> None:
    """Resolve in one click with the fix that worked. The playbook gets no twin, and the attempt counts once."""
    async with desk.ledger.read() as tx:
        fix = await _live_fix(tx, fix_id)
        ticket = await open_ticket(tx, ticket_id)
    quoted = await quote(desk, ticket)
    await resolve(desk, ticket_id, replace(quoted, fix=fix.text, outcome=Outcome.FIXED), by=by, same_as=fix.id)


async def _live_fix(tx: Transaction, fix_id: str | None) -> Fix:
    fix = await fixes.get(tx, fix_id)
    if fix is None or fix.state is not State.LIVE:
        raise Refusal("That fix isn't in the playbook any more, so it has no record to add to.")
    return fix


async def _router(tx: Transaction, ticket: Ticket) -> str:
    customer = await customers.get(tx, ticket.subject_key)
    return ticket.router or (customer.router if customer else "")
