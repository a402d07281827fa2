"""Stored messages with their understandings. Those that have none, or a stale one, are read when they are needed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.desk import Desk
from bot.understand.reader import Context, read_thread
from memory.ledger import Transaction, entries, messages
from memory.ledger.messages import Stored
from memory.values import Entry, Message, Ticket
from memory.values.understanding import Understanding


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
    async with desk.ledger.read() as tx:
        stored = await messages.of_thread(tx, ticket.channel or "", ticket.thread_ts or "")
        read = await read_stored(tx, stored, Context(desk.timezone, ticket.subject_key), may_link=False)
    # A message that is still to be dealt with is saved by the job that does so.
    fresh = [one.message for one in stored if not one.is_new and read.get(one.message) not in (None, one.understanding)]
    if fresh:
        async with desk.ledger.write() as tx:
            for message in fresh:
                await messages.save_understanding(tx, message, read[message])
    return read


async def said_on(desk: Desk, ticket: Ticket) -> list[Said]:
    """What people said on a customer's ticket, as far as it is live. Call it outside any transaction."""
    by_ts = {message.ts: (message, read) for message, read in (await messages_of(desk, ticket)).items()}
    async with desk.ledger.read() as tx:
        live = await entries.said_on(tx, ticket.id)
        # A lead may have reworded an entry, and an imported one has no stored message.
        known = {
            one.origin: by_ts[one.origin][1]
            for one in live
            if one.origin in by_ts and by_ts[one.origin][0].text == one.text
        }
        said = [Message("", one.origin, ticket.thread_ts or "", one.author, one.text, one.origin) for one in live]
        read = await read_thread(tx, said, Context(desk.timezone, ticket.subject_key, known=known), may_link=False)
    return [Said(*pair) for pair in zip(live, read, strict=True)]
