"""Asking in private. A thread in a direct message is in nobody's history until its agent saves it."""

from dataclasses import replace
from datetime import timedelta

from bot.desk import Desk, Refusal
from bot.features import incidents
from bot.features.records import open_ticket
from memory.ledger import Transaction, answers, direct_messages, messages, posts, tickets
from memory.values import Message, Ticket
from memory.values.records import time_of
from memory.values.understanding import Aside, Kind, Understanding

FOLLOWS_FOR = timedelta(minutes=30)


async def addressed(tx: Transaction, message: Message) -> Message:
    """All that is said in a direct message is said to the bot, and belongs to the thread that it has joined."""
    joined = await messages.thread_of(tx, message.channel, message.thread_ts)
    return replace(message, mentions_bot=True, thread_ts=joined or message.thread_ts)


async def join_earlier(tx: Transaction, message: Message, read: Understanding) -> bool:
    """Make a new thread part of the one before it, if it carries that on. A saved thread takes only its own replies."""
    found = await direct_messages.before(tx, message)
    if found is None:
        return False
    last_ts, ticket = found
    if ticket.private and message.at - time_of(last_ts) <= FOLLOWS_FOR and _carries_on(ticket, read):
        await direct_messages.join(tx, message, ticket)
        return True
    return False


def _carries_on(ticket: Ticket, read: Understanding) -> bool:
    """Another customer, a project or a new problem begins a thread of its own."""
    if read.aside is Aside.HELP or read.project:
        return False
    if read.who.named and (read.who.customer != ticket.subject_key or ticket.subject_key is None):
        only_names = read.who.customer is not None and not any(map(str.isalnum, read.problem))
        return only_names and ticket.subject_key is None
    return Kind.PROBLEM not in read.kinds or bool(read.kinds & {Kind.FAILED, Kind.NEXT, Kind.FIXED})


async def save(desk: Desk, ticket_id: str, *, by: str) -> None:
    """From now on the thread counts as one in a channel does, with all that was said in it."""
    async with desk.ledger.read() as tx:
        given = await answers.on_ticket(tx, ticket_id)
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, ticket_id)
        if not ticket.private:
            raise Refusal(f"This thread is already saved, as {ticket.ref}.")
        ticket = await tickets.share(tx, ticket, by=by)
        for answer in given:
            await incidents.count(tx, ticket, answer)
        await posts.refresh(tx, ticket_id=ticket.id)
