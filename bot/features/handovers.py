"""Who owns each open thread and promise, and giving them to someone else, who is told by a direct message."""

from dataclasses import replace

from bot.desk import Desk, Refusal
from bot.features.lists import Listing, Window, labels_for
from bot.features.records import open_ticket
from bot.features.workspace import name_of
from memory.ledger import Transaction, audit, new_id, posts, promises, tickets, worklists
from memory.ledger.posts import Post
from memory.ledger.worklists import OpenThread
from memory.values import Promise, PromiseState

HANDOVER_POST = "handover"


async def open_threads(desk: Desk, owner: str, window: Window) -> Listing[OpenThread]:
    """Oldest first. Without an owner, everyone's."""
    async with desk.ledger.read() as tx:
        found = await worklists.open_threads(tx, owner, offset=window.offset, limit=window.limit)
        return Listing.of(found, window, await labels_for(tx, [one.ticket.id for one in found]))


async def open_promises(desk: Desk, owner: str, window: Window, *, only_overdue: bool = False) -> Listing[Promise]:
    """Soonest due first. Without an owner, everyone's."""
    due_before = desk.today() if only_overdue else None
    async with desk.ledger.read() as tx:
        found = await worklists.open_promises(
            tx, owner, due_before=due_before, offset=window.offset, limit=window.limit
        )
        labels = await labels_for(tx, [one.ticket_id for one in found], [one.subject_key for one in found])
    return Listing.of(found, window, labels)


async def assign_thread(desk: Desk, ticket_id: str, successor: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, ticket_id)
        if ticket.owner != successor:
            await tickets.change(tx, ticket, owner=successor)
            await audit.record(tx, by, "ticket.reassigned", ticket.id, subject_key=ticket.subject_key, detail=successor)
            await _notify_successor(tx, successor, by, threads=1, owed=0)


async def assign_promise(desk: Desk, promise_id: str, successor: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        promise = await promises.get(tx, promise_id)
        if promise is None or promise.state is not PromiseState.OPEN:
            raise Refusal("This promise is no longer open.")
        if promise.owner != successor:
            await _reassign_promise(tx, promise, successor, by)
            await _notify_successor(tx, successor, by, threads=0, owed=1)


async def hand_over(desk: Desk, owner: str, successor: str, *, by: str) -> tuple[int, int]:
    """Move all of one person's open threads and promises, and return how many of each."""
    if owner == successor:
        raise Refusal("Choose two different people.", field="successor")
    async with desk.ledger.write() as tx:
        threads = await worklists.hand_over_threads(tx, owner, successor)
        owed = await worklists.open_promises(tx, owner)
        if not (threads or owed):
            raise Refusal("They have no open threads or promises.", field="owner")
        for promise in owed:
            await _reassign_promise(tx, promise, successor, by)
        await audit.record(tx, by, "shift.handed_over", owner, detail=f"{threads} threads to {successor}")
        await _notify_successor(tx, successor, by, threads=threads, owed=len(owed))
    return threads, len(owed)


async def handover_of(desk: Desk, post: Post) -> tuple[str, int, int]:
    """The lead's name, and how many threads and promises they handed over."""
    lead, threads, owed = post.ref.split("/")
    async with desk.ledger.read() as tx:
        return await name_of(tx, lead), int(threads), int(owed)


async def _reassign_promise(tx: Transaction, promise: Promise, successor: str, by: str) -> None:
    await promises.edit(tx, replace(promise, owner=successor))
    await audit.record(tx, by, "promise.reassigned", promise.id, subject_key=promise.subject_key, detail=successor)
    await posts.refresh(tx, ref=promise.id)


async def _notify_successor(tx: Transaction, successor: str, by: str, *, threads: int, owed: int) -> None:
    if successor != by:
        await posts.send(tx, Post(f"{HANDOVER_POST}/{new_id()}", HANDOVER_POST, f"{by}/{threads}/{owed}", successor))
