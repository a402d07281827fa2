"""Giving threads and promises to someone else, who is told by a direct message."""

from dataclasses import replace

from bot.desk import Desk, Refusal
from bot.features.post_kinds import LeadPost
from bot.features.records import open_ticket
from memory.ledger import Transaction, audit, new_id, posts, promises, tickets, worklists
from memory.ledger.posts import Post
from memory.values import Promise, PromiseState


async def assign_thread(desk: Desk, ticket_id: str, successor: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, ticket_id)
        if ticket.owner != successor:
            await tickets.change(tx, ticket, owner=successor)
            await audit.record(tx, by, "ticket.reassigned", ticket.id, subject_key=ticket.subject_key, detail=successor)
            await _tell(tx, successor, by, threads=1, owed=0)


async def assign_promise(desk: Desk, promise_id: str, successor: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        promise = await promises.get(tx, promise_id)
        if promise is None or promise.state is not PromiseState.OPEN:
            raise Refusal("This promise is no longer open.")
        if promise.owner != successor:
            await _give(tx, promise, successor, by)
            await _tell(tx, successor, by, threads=0, owed=1)


async def hand_over(desk: Desk, owner: str, successor: str, *, by: str) -> tuple[int, int]:
    """Move all of one person's open threads and promises, and return how many of each."""
    if owner == successor:
        raise Refusal("Choose two different people.", field="successor")
    async with desk.ledger.write() as tx:
        threads, owed = (
            await worklists.hand_over_threads(tx, owner, successor),
            await worklists.open_promises(tx, owner),
        )
        if not (threads or owed):
            raise Refusal("They have no open threads or promises.", field="owner")
        for promise in owed:
            await _give(tx, promise, successor, by)
        await audit.record(tx, by, "shift.handed_over", owner, detail=f"{threads} threads to {successor}")
        await _tell(tx, successor, by, threads=threads, owed=len(owed))
    return threads, len(owed)


async def _give(tx: Transaction, promise: Promise, successor: str, by: str) -> None:
    await promises.edit(tx, replace(promise, owner=successor))
    await audit.record(tx, by, "promise.reassigned", promise.id, subject_key=promise.subject_key, detail=successor)
    await posts.refresh(tx, ref=promise.id)


async def _tell(tx: Transaction, successor: str, by: str, *, threads: int, owed: int) -> None:
    if successor != by:
        kind = LeadPost.HANDOVER
        await posts.send(tx, Post(f"{kind}/{new_id()}", kind, f"{by}/{threads}/{owed}", successor))
