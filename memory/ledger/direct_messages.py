"""A direct message reads as one conversation, so a follow-up there needn't be typed in its thread."""

from sqlalchemy import select

from memory.ledger import jobs, tickets
from memory.ledger.database import Transaction
from memory.ledger.messages import THREAD
from memory.ledger.schema import messages
from memory.values import Message, Ticket


async def before(tx: Transaction, message: Message) -> tuple[str, Ticket] | None:
    """The timestamp of the message just before this one, and the ticket of its thread."""
    earlier = select(*messages.c["ts", "thread_ts"]).where(
        messages.c.channel == message.channel, messages.c.ts < message.ts
    )
    row = await tx.row(earlier.order_by(messages.c.ts.desc()).limit(1))
    ticket = await tickets.by_thread(tx, message.channel, row["thread_ts"]) if row else None
    return (row["ts"], ticket) if row and ticket else None


async def join(tx: Transaction, message: Message, ticket: Ticket) -> None:
    """Move a new thread's messages to the end of the ticket's, where they are read again."""
    own = messages.update().where(messages.c.channel == message.channel, messages.c.thread_ts == message.thread_ts)
    await tx.run(own.values(thread_ts=ticket.thread_ts, understanding=""))
    await jobs.enqueue(tx, THREAD, f"{ticket.channel}/{ticket.thread_ts}")
