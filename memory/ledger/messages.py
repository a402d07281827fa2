"""Slack's message events, stored before they are acknowledged."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime

from sqlalchemy import exists, select

from memory.ledger import jobs
from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value, clean
from memory.ledger.schema import messages, tickets
from memory.privacy.masking import mask_reply
from memory.values import Message

THREAD = "thread"


@dataclass(frozen=True)
class Stored:
    """`handled` is the version that was last dealt with; `answered`, that the bot has responded to this post."""

    message: Message
    handled: str
    answered: bool

    @property
    def is_new(self) -> bool:
        return self.handled != self.message.version


async def store(tx: Transaction, message: Message) -> None:
    """Keep the newest version of a post, in whatever order and however often its events come. A deletion is final."""
    message = replace(message, text=clean(message.text))
    if message.ts != message.thread_ts:
        before = (messages.c.channel == message.channel) & (messages.c.ts < message.ts)
        in_thread = select(messages.c.text).where(before, messages.c.thread_ts == message.thread_ts)
        if previous := await tx.value(in_thread.order_by(messages.c.ts.desc()).limit(1)):
            message = replace(message, text=mask_reply(message.text, previous))
    insert = tx.insert(messages).values(**asdict(message), stored_at=now())
    is_newer = ~messages.c.deleted & (insert.excluded.deleted | (insert.excluded.version > messages.c.version))
    changed = {
        name: insert.excluded[name] for name in ("text", "version", "deleted", "mentions_bot", "mentions_people")
    }
    if await tx.run(insert.on_conflict_do_update(index_elements=["channel", "ts"], set_=changed, where=is_newer)):
        await _mask_the_answer_to(tx, message)
        await jobs.enqueue(tx, THREAD, f"{message.channel}/{message.thread_ts}")


async def _mask_the_answer_to(tx: Transaction, message: Message) -> None:
    """A bare code may arrive before the message that asks for it. It is then handled again, as an edit would be."""
    after = (messages.c.channel == message.channel) & (messages.c.ts > message.ts)
    following = select(messages.c.ts, messages.c.text).where(after, messages.c.thread_ts == message.thread_ts)
    row = await tx.row(following.order_by(messages.c.ts).limit(1))
    if row and (masked := mask_reply(row["text"], message.text)) != row["text"]:
        await tx.run(messages.update().where(after, messages.c.ts == row["ts"]).values(text=masked, handled=""))


async def of_thread(tx: Transaction, channel: str, thread_ts: str) -> list[Stored]:
    """Oldest first."""
    thread = select(messages).where(messages.c.channel == channel, messages.c.thread_ts == thread_ts)
    rows = await tx.rows(thread.order_by(messages.c.ts))
    return [Stored(as_value(Message, row), row["handled"], row["answered"]) for row in rows]


async def thread_of(tx: Transaction, channel: str, ts: str) -> str | None:
    return await tx.value(select(messages.c.thread_ts).where(messages.c.channel == channel, messages.c.ts == ts))  # type: ignore[no-any-return]


async def mark_handled(tx: Transaction, message: Message, *, answered: bool) -> None:
    this = (messages.c.channel == message.channel) & (messages.c.ts == message.ts)
    await tx.run(messages.update().where(this).values(handled=message.version, answered=answered))


async def forget_chatter(tx: Transaction, before: datetime) -> int:
    """Drop old posts of threads that never became a ticket."""
    has_ticket = exists().where(tickets.c.channel == messages.c.channel, tickets.c.thread_ts == messages.c.thread_ts)
    return await tx.run(messages.delete().where(messages.c.stored_at < before, ~has_ticket))
