"""The wrong customer: moving a thread, and merging two records of one person."""

from bot.desk import Desk, Refusal
from bot.features.post_kinds import LeadPost
from bot.features.records import open_ticket
from memory.ledger import Transaction, answers, audit, customers, moves, new_id, posts
from memory.values import Customer


async def change_customer(desk: Desk, ticket_id: str, customer_key: str, *, by: str) -> None:
    """Move all that the thread taught, delete the replies that were about the first customer, and answer again."""
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, ticket_id)
        earlier, customer = await customers.get(tx, ticket.subject_key), await _chosen(tx, customer_key, "customer")
        if earlier is None:
            raise Refusal("This thread isn't linked to a customer.")
        if earlier == customer:
            raise Refusal("The thread is already about this customer.", field="customer")
        written = tuple(await answers.ids_on(tx, ticket.id))
        for post in await posts.of_ticket(tx, ticket.id):
            if post.ref.startswith(written) or post.kind in tuple(LeadPost):
                await posts.withdraw(tx, post.id)
        ticket = await moves.move_thread(tx, ticket, earlier, customer, by=by)
        await audit.record(tx, by, "ticket.moved_away", ticket.id, subject_key=earlier.key)
        await posts.refresh(tx, ticket_id=ticket.id)
        await posts.reply(tx, ticket, LeadPost.MOVED, f"{by}/{new_id()}")
        await answers.request(tx, ticket, by=by)


async def pair(tx: Transaction, duplicate_key: str, kept_key: str) -> tuple[Customer, Customer]:
    duplicate, kept = await _chosen(tx, duplicate_key, "duplicate"), await _chosen(tx, kept_key, "kept")
    if duplicate == kept:
        raise Refusal("Pick two different records.", field="kept")
    return duplicate, kept


async def merge(desk: Desk, duplicate_key: str, kept_key: str, *, by: str) -> Customer:
    async with desk.ledger.write() as tx:
        duplicate, kept = await pair(tx, duplicate_key, kept_key)
        await audit.record(tx, by, "customer.merged", duplicate.key, subject_key=kept.key)
        return await moves.merge(tx, duplicate, kept, by=by)


async def _chosen(tx: Transaction, key: str, field: str) -> Customer:
    if customer := await customers.get(tx, key):
        return customer
    raise Refusal("That customer is no longer in the directory. Search again.", field=field)
