"""The one-click offer to keep a promise or a preference that an agent's message holds."""

from dataclasses import dataclass
from datetime import UTC, tzinfo

from bot.desk import Desk, Refusal
from bot.features import promises as promising
from bot.understand import notes
from bot.understand.notes import MOST_NOTED, Noted
from memory.ledger import Transaction, audit, customers, entries, new_id, posts, preferences, promises, tickets
from memory.values import Customer, Entry, Message, Preference, Promise, State, Ticket

SUGGESTION = "suggestion"
"""The post's kind. Its `ref` is the entry, from which it is worded anew at each change."""


@dataclass(frozen=True)
class Offer:
    """What a message holds, by slot: `Noted` until someone saves it, and then the record as it stands."""

    entry: Entry
    customer: Customer
    promises: dict[str, Noted | Promise]
    preferences: dict[str, Noted | Preference]


async def suggest(tx: Transaction, ticket: Ticket, message: Message) -> None:
    """Offer what a new or edited message holds. Call it after the message was put on the ticket."""
    await reconsider(tx, ticket, message)
    if not (notes.promises_in(message.text, ticket.opened_at) or notes.preferences_in(message.text)):
        return
    entry = await entries.by_origin(tx, ticket.id, message.ts)
    if entry and await offer(tx, entry.id, UTC):
        await posts.reply(tx, ticket, SUGGESTION, entry.id)


async def reconsider(tx: Transaction, ticket: Ticket, message: Message) -> None:
    """An edited or deleted message updates or removes its offer, if it has one."""
    if (message.deleted or message.version != message.ts) and (
        entry := await entries.by_origin(tx, ticket.id, message.ts)
    ):
        await posts.refresh(tx, ref=entry.id)


async def offer(tx: Transaction, entry_id: str, zone: tzinfo) -> Offer | None:
    """None where there is nothing to show. What the customer's record already has isn't offered again."""
    entry = await entries.get(tx, entry_id)
    ticket = await tickets.get(tx, entry.ticket_id) if entry else None
    customer = await customers.get(tx, ticket.subject_key) if ticket else None
    if entry is None or customer is None:
        return None
    text = entry.bank_text if entry.state is State.LIVE else ""
    owed = {(one.text.casefold(), one.due) for one in await promises.open_for(tx, customer.key)}
    liked = {one.text.casefold() for one in await preferences.of_customer(tx, customer.key)}
    found = Offer(entry, customer, {}, {})
    promised = dict(enumerate(notes.promises_in(text, entry.at.astimezone(zone))))
    preferred = dict(enumerate(notes.preferences_in(text)))
    for index in range(MOST_NOTED):
        slot, noted = f"promise{index}", promised.get(index)
        if promise := await promises.by_origin(tx, _origin(entry, slot)):
            found.promises[slot] = promise
        elif noted and (noted.text.casefold(), noted.due) not in owed:
            found.promises[slot] = noted
        slot, noted = f"preference{index}", preferred.get(index)
        if saved := await preferences.by_origin(tx, _origin(entry, slot)):
            found.preferences.update({slot: saved[0]} if saved[1] is State.LIVE else {})
        elif noted and noted.text.casefold() not in liked:
            found.preferences[slot] = noted
    return found if found.promises or found.preferences else None


async def accept(desk: Desk, entry_id: str, slot: str, *, by: str) -> None:
    """Save one thing that was offered; a second click adds nothing. A promise belongs to whoever made it."""
    async with desk.ledger.write() as tx:
        found = await offer(tx, entry_id, desk.timezone)
        noted = found and (found.promises.get(slot) or found.preferences.get(slot))
        await posts.refresh(tx, ref=entry_id)
        if found and isinstance(noted, Noted):
            await _save(tx, found, slot, noted, by)
    if noted is None:
        raise Refusal("There is nothing to save: the message has changed, or the customer's record already has this.")


async def dismiss(desk: Desk, entry_id: str) -> None:
    """Take the offer away for good. What was saved from it stays saved."""
    async with desk.ledger.write() as tx:
        if entry := await entries.get(tx, entry_id):
            await posts.withdraw(tx, f"{SUGGESTION}/{entry.ticket_id}/{entry.id}")


async def _save(tx: Transaction, found: Offer, slot: str, noted: Noted, by: str) -> None:
    entry, key, origin = found.entry, found.customer.key, _origin(found.entry, slot)
    if slot in found.promises:
        owner = by if entry.author.startswith("B") else entry.author  # a workflow can't be reminded
        promise = Promise(new_id(), key, noted.text, entry.at, noted.due, owner, ticket_id=entry.ticket_id)
        await promising.make(tx, promise, by=by, origin=origin)
    elif added := await preferences.add(tx, key, noted.text, by=by, origin=origin, ticket_id=entry.ticket_id):
        await audit.record(tx, by, "preference.added", added, subject_key=key)


def _origin(entry: Entry, slot: str) -> str:
    return f"{promising.SAID}{entry.id}/{slot}"
