"""Finding a customer, adding one, and saying whom a thread is about."""

from dataclasses import replace

from bot.desk import Desk, Refusal
from bot.features.records import listed_customer, open_ticket, stored_answer
from bot.understand.identity import one_customer
from memory.ledger import Transaction, answers, audit, customers, new_id, posts, tickets
from memory.values import Customer, Ticket, identifiers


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
        if await customers.get(tx, customer_key) is None:
            raise Refusal("That customer is no longer in the directory. Search again.")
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
