"""Finding a customer, adding one, saying whom a thread is about, and merging two records of one person."""

from dataclasses import replace

from bot.desk import Desk, Refusal
from bot.features.corrections import CORRECTION_POST
from bot.features.outages import OUTAGE_OVER_POST
from bot.features.records import listed_customer, open_ticket, stored_answer
from bot.features.workspace import name_of
from bot.understand.identity import one_customer
from memory.ledger import Transaction, answers, audit, customers, moves, new_id, posts, tickets
from memory.ledger.posts import Post
from memory.values import Customer, Ticket, identifiers

MOVED_POST = "moved"


async def search(desk: Desk, typed: str) -> list[Customer]:
    async with desk.ledger.read() as tx:
        return await customers.search(tx, typed)


async def by_key(desk: Desk, key: str) -> Customer:
    async with desk.ledger.read() as tx:
        return await listed_customer(tx, key)


async def named(desk: Desk, text: str) -> Customer:
    """The one customer that a command names, or a `Refusal`."""
    async with desk.ledger.read() as tx:
        return await one_customer(tx, text)


async def of_answer(desk: Desk, answer_id: str) -> Customer:
    """The thread's customer of today, who may not be the one that an old answer names."""
    async with desk.ledger.read() as tx:
        ticket = await open_ticket(tx, (await stored_answer(tx, answer_id)).ticket_id)
        return await listed_customer(tx, ticket.subject_key)


async def pick_customer(desk: Desk, ticket_id: str, customer_key: str, *, by: str) -> None:
    """Link a thread that has no customer yet, and answer again."""
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, ticket_id)
        await _chosen(tx, customer_key)
        await _link(tx, ticket, customer_key, by)


async def add_customer(desk: Desk, ticket_id: str, details: Customer, *, by: str) -> None:
    """Add the customer whom an agent described, and link the thread to them. Nothing else creates one in Slack."""
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, ticket_id)
        await _validate(tx, details)
        customer = replace(details, key=new_id())
        await customers.save(tx, customer, by=by)
        await audit.record(tx, by, "customer.added", customer.key, subject_key=customer.key)
        await _link(tx, ticket, customer.key, by)


async def linked_thread(desk: Desk, answer_id: str) -> tuple[str, Customer]:
    """The ID of an answer's ticket, and its customer of today."""
    async with desk.ledger.read() as tx:
        ticket = await open_ticket(tx, (await stored_answer(tx, answer_id)).ticket_id)
        return ticket.id, await _linked_customer(tx, ticket)


async def change_customer(desk: Desk, ticket_id: str, customer_key: str, *, by: str) -> None:
    """Move all that the thread taught, delete the replies that were about the first customer, and answer again."""
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, ticket_id)
        customer, earlier = await _chosen(tx, customer_key, "customer"), await _linked_customer(tx, ticket)
        if earlier == customer:
            raise Refusal("The thread is already about this customer.", field="customer")
        written = tuple(await answers.ids_on(tx, ticket.id))
        for post in await posts.of_ticket(tx, ticket.id):
            if post.ref.startswith(written) or post.kind in (CORRECTION_POST, OUTAGE_OVER_POST, MOVED_POST):
                await posts.withdraw(tx, post.id)
        ticket = await moves.move_thread(tx, ticket, earlier, customer, by=by)
        await audit.record(tx, by, "ticket.moved_away", ticket.id, subject_key=earlier.key)
        await posts.refresh(tx, ticket_id=ticket.id)
        await posts.reply(tx, ticket, MOVED_POST, f"{by}/{new_id()}")
        await answers.request(tx, ticket, by=by)


async def move_of(desk: Desk, post: Post) -> tuple[Customer | None, str]:
    """The customer that a thread was moved to, and the name of whoever moved it."""
    async with desk.ledger.read() as tx:
        return await customers.get(tx, post.subject_key), await name_of(tx, post.ref.partition("/")[0])


async def to_merge(desk: Desk, duplicate_key: str, kept_key: str) -> tuple[Customer, Customer]:
    async with desk.ledger.read() as tx:
        return await _distinct_pair(tx, duplicate_key, kept_key)


async def merge(desk: Desk, duplicate_key: str, kept_key: str, *, by: str) -> Customer:
    async with desk.ledger.write() as tx:
        duplicate, kept = await _distinct_pair(tx, duplicate_key, kept_key)
        await audit.record(tx, by, "customer.merged", duplicate.key, subject_key=kept.key)
        return await moves.merge(tx, duplicate, kept, by=by)


async def _distinct_pair(tx: Transaction, duplicate_key: str, kept_key: str) -> tuple[Customer, Customer]:
    duplicate, kept = await _chosen(tx, duplicate_key, "duplicate"), await _chosen(tx, kept_key, "kept")
    if duplicate == kept:
        raise Refusal("Pick two different records.", field="kept")
    return duplicate, kept


async def _chosen(tx: Transaction, key: str, field: str | None = None) -> Customer:
    if customer := await customers.get(tx, key):
        return customer
    raise Refusal("That customer is no longer in the directory. Search again.", field=field)


async def _linked_customer(tx: Transaction, ticket: Ticket) -> Customer:
    if customer := await customers.get(tx, ticket.subject_key):
        return customer
    raise Refusal("This thread isn't linked to a customer.")


async def _link(tx: Transaction, ticket: Ticket, customer_key: str, by: str) -> None:
    if ticket.subject_key == customer_key:
        return
    if ticket.subject_key:
        raise Refusal("This thread is already linked. Use “Change customer” in the answer's menu to move it.")
    await answers.request(tx, await tickets.link(tx, ticket, customer_key, by=by), by=by)
    await posts.refresh(tx, ticket_id=ticket.id)


async def _validate(tx: Transaction, details: Customer) -> None:
    if not any(map(str.isalnum, details.account_id)):
        raise Refusal("An account ID needs a letter or a digit.", field="account_id")
    if known := await customers.by_account_id(tx, details.account_id):
        raise Refusal(f"That is the account of {known.label}. Pick them in the thread instead.", field="account_id")
    if details.phone and not identifiers.phone_alias(details.phone, tx.region):
        raise Refusal("That isn't a whole phone number. Add the country code if it is a foreign one.", field="phone")
    if details.email and not identifiers.EMAIL.fullmatch(details.email):
        raise Refusal("That isn't an e-mail address.", field="email")
