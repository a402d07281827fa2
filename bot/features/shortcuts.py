"""What an agent can do with any message, whatever the bot made of it: save it as a promise, or as the fix."""

from dataclasses import dataclass
from datetime import date

from bot.desk import Desk, Refusal
from bot.features import promises as promising
from bot.features.records import listed_customer
from bot.understand import notes
from bot.understand.reader import Context
from bot.understand.stored import read_stored
from memory.ledger import Transaction, customers, entries, messages, new_id, now, promises, tickets, workspace
from memory.ledger.rows import clean
from memory.values import Customer, EntryKind, Message, Promise, Ticket
from memory.values.records import time_of
from memory.values.understanding import Noted

_IN_A_PROJECT = "This thread is a project's, which has no promises or fixes. “Remember this” keeps a message for it."


@dataclass(frozen=True)
class Promised:
    """A message's words as a promise. `saved` is the promise that was already made of it."""

    noted: Noted
    customer: Customer | None
    saved: Promise | None


async def promise_in(desk: Desk, message: Message) -> Promised:
    text, said = clean(message.text), message.at.astimezone(desk.timezone)
    noted = next(iter(notes.promises_in(text, said)), None) or notes.promise_of(text, said)
    async with desk.ledger.read() as tx:
        ticket = await _customers_ticket(tx, message.channel, message.thread_ts)
        saved = await promises.by_origin(tx, await _origin(tx, ticket, message.channel, message.ts))
        customer = await customers.get(tx, saved.subject_key if saved else ticket.subject_key if ticket else None)
    return Promised(noted, customer, saved if customer else None)


async def save_promise(
    desk: Desk, place: tuple[str, str, str], text: str, *, customer_key: str, due: date | None, owner: str, by: str
) -> Promise:
    """`place` is the message's channel, thread and timestamp. The thread's own customer goes before `customer_key`."""
    channel, thread_ts, ts = place
    async with desk.ledger.write() as tx:
        ticket = await _customers_ticket(tx, channel, thread_ts)
        customer = await listed_customer(tx, (ticket.subject_key if ticket else None) or customer_key)
        ticket_id = ticket.id if ticket and ticket.subject_key else None
        promise = Promise(new_id(), customer.key, promising.require_text(text), now(), due, owner, ticket_id=ticket_id)
        return await promising.make(tx, promise, by=by, origin=await _origin(tx, ticket, channel, ts))


async def ticket_of(desk: Desk, message: Message, *, by: str) -> Ticket:
    """The ticket of the message's thread. One that the bot had passed over gets its ticket now."""
    place = (message.channel, message.thread_ts)
    async with desk.ledger.read() as tx:
        if ticket := await _customers_ticket(tx, *place):
            return ticket
        stored = await messages.of_thread(tx, *place)
        read = await read_stored(tx, stored, Context(desk.timezone), may_link=False)
    async with desk.ledger.write() as tx:
        if ticket := await _customers_ticket(tx, *place):
            return ticket
        ticket = await tickets.open_thread(tx, *place, by=by, at=time_of(message.thread_ts), subject_key=None)
        unchanged = {one.message for one in await messages.of_thread(tx, *place)}
        for number, said in enumerate(one for one in read if one in unchanged and read[one].has_substance):
            kind = EntryKind.MESSAGE if number else EntryKind.PROBLEM
            await entries.put(tx, ticket, said.ts, kind, said.text, author=said.author, at=said.at)
        return ticket


async def _customers_ticket(tx: Transaction, channel: str, thread_ts: str) -> Ticket | None:
    joined = await messages.thread_of(tx, channel, thread_ts)  # another, for a follow-up in a direct message
    ticket = await tickets.by_thread(tx, channel, joined or thread_ts)
    key = ticket.subject_key if ticket else (await workspace.channel(tx, channel)).project_key
    if key and not await customers.get(tx, key):
        raise Refusal(_IN_A_PROJECT)
    return ticket


async def _origin(tx: Transaction, ticket: Ticket | None, channel: str, ts: str) -> str:
    """The same as the bot's own offer gives it, so that one message never makes the promise twice."""
    entry = await entries.by_origin(tx, ticket.id, ts) if ticket else None
    return f"{promising.SAID}{entry.id}/promise0" if entry else f"message/{channel}/{ts}"
