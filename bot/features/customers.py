"""Finding a customer, adding one, saying whom a thread is about, and merging two records of one person."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from bot.desk import Desk, Refusal
from bot.features.corrections import CORRECTION_POST
from bot.features.incidents import GOES_ON_POST, OUTAGE_OVER_POST
from bot.features.records import listed_customer, open_ticket, stored_answer
from bot.features.workspace import name_of
from bot.understand.identity import one_customer
from bot.understand.stored import messages_of, said_on
from memory.ledger import Transaction, answers, audit, customers, entries, jobs, moves, new_id, posts, tickets
from memory.ledger.mentions import Masked
from memory.ledger.pacing import Turns
from memory.ledger.posts import Post
from memory.values import Customer, Message, Ticket, identifiers

MOVED_POST = "moved"
MOVE_OFFER = "move_offer"
"""The post's kind. Its `ref` is the entry that says that the thread is about someone else."""
MOVE = "move"
"""The job's kind."""


@dataclass(frozen=True)
class MoveOffer:
    """`likely` are who may be meant instead of the `current` customer, and `stranger` a name that nobody has."""

    ticket: Ticket
    current: Customer
    likely: tuple[Customer, ...]
    stranger: str
    is_sure: bool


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


async def stranger_in(desk: Desk, ticket: Ticket) -> str:
    """The name that an unlinked thread last gave of someone who isn't in the directory."""
    read = await messages_of(desk, ticket) if ticket.subject_key is None else {}
    return next((one.who.stranger for one in reversed(read.values()) if one.who.stranger), "")


async def pick_customer(desk: Desk, ticket_id: str, customer_key: str, *, by: str) -> None:
    """Link a thread that has no customer yet, and answer again."""
    async with desk.ledger.read() as tx:
        masked = await entries.masked_for(tx, await open_ticket(tx, ticket_id), customer_key)
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, ticket_id)
        await _chosen(tx, customer_key)
        await _link(tx, ticket, customer_key, by, masked)


async def add_customer(desk: Desk, ticket_id: str, details: Customer, *, by: str, moves_thread: bool = False) -> None:
    """Add the customer whom an agent described, and give them the thread. Nothing else creates one in Slack."""
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, ticket_id)
        await _validate(tx, details)
        customer = replace(details, key=new_id())
        await customers.save(tx, customer, by=by)
        await audit.record(tx, by, "customer.added", customer.key, subject_key=customer.key)
        await (_ask_to_move(tx, ticket, customer, by) if moves_thread else _link(tx, ticket, customer.key, by, {}))


async def linked_thread(desk: Desk, answer_id: str) -> tuple[str, Customer]:
    """The ID of an answer's ticket, and its customer of today."""
    async with desk.ledger.read() as tx:
        ticket = await open_ticket(tx, (await stored_answer(tx, answer_id)).ticket_id)
        return ticket.id, await _linked_customer(tx, ticket)


async def offer_move(tx: Transaction, ticket: Ticket, message: Message) -> None:
    """Ask whether the thread is someone else's, as this message says. Call it after it was put on the ticket."""
    if entry := await entries.by_origin(tx, ticket.id, message.ts):
        await posts.withdraw_all(tx, ticket.id, MOVE_OFFER)
        post_id = f"{MOVE_OFFER}/{entry.id}/{message.version}"
        place = (message.channel, message.thread_ts)
        await posts.send(tx, Post(post_id, MOVE_OFFER, entry.id, *place, ticket.id, ticket.subject_key))


async def move_offer(desk: Desk, post: Post) -> MoveOffer | None:
    """None once the message is gone, or again names the thread's own customer."""
    async with desk.ledger.read() as tx:
        ticket = await tickets.get(tx, post.ticket_id)
    said = await said_on(desk, ticket) if ticket else []
    who = next((one.understanding.who for one in said if one.entry.id == post.ref), None)
    if ticket is None or who is None or who.customer == ticket.subject_key:
        return None
    keys = [key for key in (who.customer, *who.candidates) if key and key != ticket.subject_key]
    async with desk.ledger.read() as tx:
        current, meant = await customers.get(tx, ticket.subject_key), await customers.many(tx, keys)
    likely = tuple(sorted(meant, key=lambda one: keys.index(one.key)))
    return MoveOffer(ticket, current, likely, who.stranger, bool(who.customer and likely)) if current else None


async def keep_customer(desk: Desk, ticket_id: str) -> None:
    async with desk.ledger.write() as tx:
        await posts.withdraw_all(tx, ticket_id, MOVE_OFFER)


async def change_customer(desk: Desk, ticket_id: str, customer_key: str, *, by: str) -> None:
    """Have the thread moved. A long one takes longer than Slack waits, so `move` does it as a job."""
    async with desk.ledger.write() as tx:
        await _ask_to_move(tx, await open_ticket(tx, ticket_id), await _chosen(tx, customer_key, "customer"), by)


async def move(desk: Desk, ticket_id: str, customer_key: str, *, by: str) -> None:
    """Move all that the thread taught, delete the replies that were about the first customer, and answer again.

    The posts and answers are cleared in short turns. The thread then changes hands in one, so it is never half moved.
    """
    turns = Turns.at(desk.ledger)
    async with turns.read() as tx:
        if (planned := await moves.plan(tx, ticket_id, customer_key)) is None:
            return
        outdated, answer_ids = await _outdated_posts(tx, ticket_id), await moves.answers_to_clear(tx, planned)
    await turns.each(outdated, posts.withdraw)
    await turns.each(answer_ids, partial(moves.clear_answer, planned))
    async with turns.write() as tx:
        if ticket := await moves.move_thread(tx, planned, by=by):
            for post_id in await _outdated_posts(tx, ticket_id):
                await posts.withdraw(tx, post_id)
            await audit.record(tx, by, "ticket.moved_away", ticket.id, subject_key=planned.earlier.key)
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


async def _ask_to_move(tx: Transaction, ticket: Ticket, customer: Customer, by: str) -> None:
    if await _linked_customer(tx, ticket) == customer:
        raise Refusal("The thread is already about this customer.", field="customer")
    await jobs.enqueue(tx, MOVE, ticket.id, {"customer_key": customer.key, "by": by})


async def _outdated_posts(tx: Transaction, ticket_id: str) -> list[str]:
    written = tuple(await answers.ids_on(tx, ticket_id))
    kinds = (CORRECTION_POST, OUTAGE_OVER_POST, GOES_ON_POST, MOVED_POST, MOVE_OFFER)
    shown = [post for post in await posts.of_ticket(tx, ticket_id) if not post.withdrawn]
    return [post.id for post in shown if post.ref.startswith(written) or post.kind in kinds]


async def _link(tx: Transaction, ticket: Ticket, customer_key: str, by: str, masked: Mapping[str, Masked]) -> None:
    if ticket.subject_key == customer_key:
        return
    if ticket.subject_key:
        raise Refusal("This thread is already linked. Use “Change customer” in the answer's menu to move it.")
    await answers.request(tx, await tickets.link(tx, ticket, customer_key, by=by, masked=masked), by=by)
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
    for domain in details.domain.replace(",", " ").split():
        if not identifiers.HOST.fullmatch(domain) or identifiers.is_mail_provider(domain):
            raise Refusal("Give the company's own domain, such as acme.example.", field="domain")
