"""Stored messages with their understandings. Those that have none, or a stale one, are read when they are needed."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from bot.desk import Desk
from bot.understand.reader import Context, read_thread
from memory.ledger import Transaction, entries, messages
from memory.ledger.messages import Stored
from memory.ledger.pacing import Turns
from memory.values import Entry, Message, Ticket
from memory.values.understanding import Understanding

_BEING_READ = WeakValueDictionary[str, asyncio.Lock]()
"""By ticket. After a move all of its posts need the thread at once: one reads it, and the others find that saved."""


@dataclass(frozen=True)
class Said:
    """An entry of a ticket, and what it means."""

    entry: Entry
    understanding: Understanding


async def read_stored(
    tx: Transaction, stored: Sequence[Stored], context: Context, *, may_link: bool
) -> dict[Message, Understanding]:
    """Every message that isn't deleted, oldest first. Nothing is saved."""
    said = [one.message for one in stored if not one.message.deleted]
    known = {one.message.ts: one.understanding for one in stored if one.understanding}
    return dict(zip(said, await read_thread(tx, said, replace(context, known=known), may_link=may_link), strict=True))


async def messages_of(desk: Desk, ticket: Ticket) -> dict[Message, Understanding]:
    """The messages of the ticket's thread, oldest first. Call it outside any transaction."""
    async with _BEING_READ.setdefault(ticket.id, asyncio.Lock()):
        return await _read_and_saved(desk, ticket, None)


async def said_on(desk: Desk, ticket: Ticket, up_to: str | None = None) -> list[Said]:
    """What people said on a customer's ticket, if it is live, as far as the timestamp. Call it outside transactions."""
    async with _BEING_READ.setdefault(ticket.id, asyncio.Lock()):
        by_ts = {one.ts: (one.text, read) for one, read in (await _read_and_saved(desk, ticket, up_to)).items()}
        async with desk.ledger.read() as tx:
            live = [one for one in await entries.said_on(tx, ticket.id) if up_to is None or one.origin <= up_to]
            # A lead may have reworded an entry, and an imported one has no stored message.
            same = [one.origin for one in live if one.origin in by_ts and by_ts[one.origin][0] == one.text]
            context = Context(desk.timezone, ticket.subject_key, known={ts: by_ts[ts][1] for ts in same})
            said = [Message("", one.origin, ticket.thread_ts or "", one.author, one.text, one.origin) for one in live]
            read = await read_thread(tx, said, context, may_link=False)
    return [Said(*pair) for pair in zip(live, read, strict=True)]


async def _read_and_saved(desk: Desk, ticket: Ticket, up_to: str | None) -> dict[Message, Understanding]:
    turns = Turns.at(desk.ledger)
    async with turns.read() as tx:
        stored = await messages.of_thread(tx, ticket.channel or "", ticket.thread_ts or "")
        stored = [one for one in stored if up_to is None or one.message.ts <= up_to]
        read = await read_stored(tx, stored, Context(desk.timezone, ticket.subject_key), may_link=False)
    # A message that is still to be dealt with is saved by the job that does so.
    fresh = [one for one in stored if not one.is_new and read.get(one.message) not in (None, one.understanding)]
    await turns.each(fresh, lambda tx, one: messages.save_understanding(tx, one.message, read[one.message]))
    return read
