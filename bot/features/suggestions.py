"""The one-click offer to keep a promise or a preference that an agent's message holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.desk import Desk, Refusal
from bot.features.promises import SAID, make
from bot.understand.notes import MOST_NOTED
from bot.understand.stored import Said, said_on
from memory.ledger import (
    Transaction,
    audit,
    customers,
    entries,
    new_id,
    posts,
    preferences,
    promises,
    tickets,
    workspace,
)
from memory.values import Customer, Entry, Message, Preference, Promise, State, Teammate, Ticket
from memory.values.understanding import Noted, Understanding

SUGGESTION = "suggestion"
"""The post's kind. Its `ref` is the entry, from which it is worded anew at each change."""


@dataclass(frozen=True)
class Offer:
    """What a message holds, by slot: `Noted` until someone saves it, and then the record as it stands."""

    entry: Entry
    ticket: Ticket
    customer: Customer | None
    promises: dict[str, Noted | Promise]
    preferences: dict[str, Noted | Preference]
    owners: dict[str, Teammate]


async def suggest(tx: Transaction, ticket: Ticket, message: Message, read: Understanding) -> None:
    """Offer what a new or edited message holds. Call it after the message was put on the ticket."""
    entry = await entries.by_origin(tx, ticket.id, message.ts)
    if entry and await _offer(tx, ticket, entry, read):
        await posts.reply(tx, ticket, SUGGESTION, entry.id)


async def offer(desk: Desk, entry_id: str) -> Offer | None:
    """None where there is nothing to show."""
    async with desk.ledger.read() as tx:
        entry = await entries.get(tx, entry_id)
        ticket = await tickets.get(tx, entry.ticket_id) if entry else None
    if entry is None or ticket is None:
        return None
    said = await said_on(desk, ticket, entry.origin)
    read = next((one.understanding for one in said if one.entry.id == entry.id), None)
    async with desk.ledger.read() as tx:
        return await _offer(tx, ticket, entry, read)


async def accept(desk: Desk, entry_id: str, slot: str, *, by: str) -> None:
    """Save one thing that was offered; a second click adds nothing. A promise belongs to whoever made it."""
    found = await offer(desk, entry_id)
    noted = found and (found.promises.get(slot) or found.preferences.get(slot))
    async with desk.ledger.write() as tx:
        await posts.refresh(tx, ref=entry_id)
        if found and await entries.get(tx, entry_id) != found.entry:  # edited, moved or erased just now
            noted = None
        if found and isinstance(noted, Noted):
            await _save(tx, found, slot, noted, by)
    if noted is None:
        raise Refusal("There is nothing to save: the message has changed, or the customer's record already has this.")


async def dismiss(desk: Desk, entry_id: str) -> None:
    """Take the offer away for good. What was saved from it stays saved."""
    async with desk.ledger.write() as tx:
        if entry := await entries.get(tx, entry_id):
            await posts.withdraw(tx, f"{SUGGESTION}/{entry.ticket_id}/{entry.id}")


async def unsaved(tx: Transaction, ticket: Ticket, said: Sequence[Said]) -> list[Noted]:
    """The thread's promises that nobody has saved or dismissed."""
    dismissed = {one.ref for one in await posts.of_ticket(tx, ticket.id) if one.kind == SUGGESTION and one.withdrawn}
    promising = [one for one in said if one.understanding.promises and one.entry.id not in dismissed]
    offers = [await _offer(tx, ticket, one.entry, one.understanding) for one in promising]
    return [one for found in offers if found for one in found.promises.values() if isinstance(one, Noted)]


async def _offer(tx: Transaction, ticket: Ticket, entry: Entry, read: Understanding | None) -> Offer | None:
    """What the customer's record already has isn't offered again."""
    customer = await customers.get(tx, ticket.subject_key)
    key = customer.key if customer else ""
    owed = {(one.text.casefold(), one.due) for one in await promises.open_for(tx, key)}
    liked = {one.text.casefold() for one in await preferences.of_customer(tx, key)}
    promised, preferred = (dict(enumerate(read.promises)), dict(enumerate(read.preferences))) if read else ({}, {})
    found = Offer(entry, ticket, customer, {}, {}, {})
    for index in range(MOST_NOTED):
        slot, noted = f"promise{index}", promised.get(index)
        if promise := await promises.by_origin(tx, _origin(entry, slot)):
            found.promises[slot] = promise
            found.owners.update(await workspace.team(tx, [promise.owner]))
        elif noted and (noted.text.casefold(), noted.due) not in owed:
            found.promises[slot] = noted
        slot, noted = f"preference{index}", preferred.get(index)
        if saved := await preferences.by_origin(tx, _origin(entry, slot)):
            found.preferences.update({slot: saved[0]} if saved[1] is State.LIVE else {})
        elif noted and noted.text.casefold() not in liked:
            found.preferences[slot] = noted
    return found if found.promises or found.preferences else None


async def _save(tx: Transaction, found: Offer, slot: str, noted: Noted, by: str) -> None:
    if found.customer is None:
        raise Refusal("Pick the customer first, so that I know whose it is.")
    entry, key, origin = found.entry, found.customer.key, _origin(found.entry, slot)
    if slot in found.promises:
        if await promises.by_origin(tx, origin):  # by a click at the same moment
            return
        owner = by if entry.author.startswith("B") else entry.author  # a workflow can't be reminded
        promise = Promise(new_id(), key, noted.text, entry.at, noted.due, owner, ticket_id=entry.ticket_id)
        await make(tx, promise, by=by, origin=origin)
    elif added := await preferences.add(tx, key, noted.text, by=by, origin=origin, ticket_id=entry.ticket_id):
        await audit.record(tx, by, "preference.added", added, subject_key=key)


def _origin(entry: Entry, slot: str) -> str:
    return f"{SAID}{entry.id}/{slot}"
