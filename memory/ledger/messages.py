"""Slack's message events, stored before they are acknowledged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Update, bindparam, exists, func, select

from memory.ledger import jobs
from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value, clean
from memory.ledger.schema import messages, tickets
from memory.ledger.upserts import Insert, Upsert
from memory.privacy.masking import mask_reply
from memory.values import Message
from memory.values.understanding import Understanding

THREAD = "thread"
_UNDERSTANDING = TypeAdapter(Understanding)
_MASKED = "masked"
SET_ASIDE = "!"
"""`handled` of a message that is set aside is this, its state then, this again, and what `handled` was."""
_CHANGEABLE = ("text", "version", "deleted", "mentions_bot", "mentions_people", "stale")


@dataclass(frozen=True)
class Stored:
    """`handled` is the version that was last dealt with; `answered`, that the bot has responded to this post.

    A `stale` one came too late for a reply, and is only remembered.
    """

    message: Message
    handled: str
    answered: bool
    understanding: Understanding | None
    stale: bool = False

    @property
    def is_new(self) -> bool:
        return self.handled != self.message.version

    @property
    def has_changed(self) -> bool:
        """Whether it is new because it was edited, masked or deleted."""
        return self.is_new and (self.handled != "" or self.message.version != self.message.ts)


def _if_newer(insert: Insert) -> Insert:
    is_newer = ~messages.c.deleted & (insert.excluded.deleted | (insert.excluded.version > messages.c.version))
    changed = {name: insert.excluded[name] for name in _CHANGEABLE}
    return insert.on_conflict_do_update(
        index_elements=["channel", "ts"], set_={**changed, "understanding": ""}, where=is_newer
    )


_STORE = Upsert(messages, _if_newer)
_FOLLOWING = (
    select(messages.c.ts, messages.c.text)
    .where(messages.c.channel == bindparam("channel"), messages.c.thread_ts == bindparam("thread_ts"))
    .where(messages.c.ts > bindparam("ts"))
    .order_by(messages.c.ts)
    .limit(1)
)


async def store(tx: Transaction, message: Message, *, stale: bool = False) -> None:
    """Keep the newest version of a post, in whatever order and however often its events come. A deletion is final."""
    message = replace(message, text=clean(message.text))
    if message.ts != message.thread_ts:
        before = (messages.c.channel == message.channel) & (messages.c.ts < message.ts)
        in_thread = select(messages.c.text).where(before, messages.c.thread_ts == message.thread_ts)
        if previous := await tx.value(in_thread.order_by(messages.c.ts.desc()).limit(1)):
            message = replace(message, text=mask_reply(message.text, previous))
    if await tx.run(_STORE, vars(message) | {"stale": stale, "stored_at": now()}):
        await _mask_the_answer_to(tx, message)
        await jobs.enqueue(tx, THREAD, f"{message.channel}/{message.thread_ts}")


async def _mask_the_answer_to(tx: Transaction, message: Message) -> None:
    """A bare code may arrive before the message that asks for it. It is then handled again, as an edit would be."""
    row = await tx.row(_FOLLOWING, {"channel": message.channel, "thread_ts": message.thread_ts, "ts": message.ts})
    if row and (masked := mask_reply(row["text"], message.text)) != row["text"]:
        await tx.run(
            messages.update()
            .where(messages.c.channel == message.channel, messages.c.ts == row["ts"])
            .values(text=masked, handled=_MASKED, understanding="")
        )


async def of_thread(tx: Transaction, channel: str, thread_ts: str) -> list[Stored]:
    """Oldest first, without those that are set aside."""
    rows = await tx.matching(messages, "ts", channel=channel, thread_ts=thread_ts)
    return [
        Stored(
            as_value(Message, row), row["handled"], row["answered"], _understanding(row["understanding"]), row["stale"]
        )
        for row in rows
        if not row["handled"].startswith(_aside_mark(row["version"], deleted=row["deleted"]))
    ]


async def thread_of(tx: Transaction, channel: str, ts: str) -> str | None:
    return await tx.value(select(messages.c.thread_ts).where(messages.c.channel == channel, messages.c.ts == ts))  # type: ignore[no-any-return]


async def mark_handled(tx: Transaction, message: Message, read: Understanding | None, *, answered: bool) -> None:
    await tx.run(_update(message).values(handled=message.version, answered=answered, understanding=_json(read)))


async def put_off(tx: Transaction, said: Sequence[Message]) -> None:
    """Have these messages of one channel dealt with again, without a word in reply."""
    chosen = messages.update().where(messages.c.channel == said[0].channel, messages.c.ts.in_([one.ts for one in said]))
    await tx.run(chosen.values(handled="", answered=True, stale=True))


async def set_aside(tx: Transaction, stored: Stored) -> None:
    """Leave the message out of its thread, until it is edited, deleted or taken up again."""
    mark = _aside_mark(stored.message.version, deleted=stored.message.deleted)
    await tx.run(_update(stored.message).values(handled=mark + stored.handled))


async def take_up(tx: Transaction, channel: str, ts: str) -> str | None:
    """Returns its thread, if it was set aside."""
    chosen = (messages.c.channel == channel) & (messages.c.ts == ts) & messages.c.handled.startswith(SET_ASIDE)
    row = await tx.row(select(*messages.c["thread_ts", "handled"]).where(chosen))
    if row:
        await tx.run(messages.update().where(chosen).values(handled=row["handled"].rpartition(SET_ASIDE)[2]))
    return row["thread_ts"] if row else None


async def save_understanding(tx: Transaction, message: Message, read: Understanding) -> None:
    """Nothing is saved if the message was edited, deleted or erased since it was read."""
    await tx.run(_update(message).where(messages.c.text == message.text).values(understanding=_json(read)))


async def forget_chatter(tx: Transaction, before: datetime) -> int:
    """Drop old posts of threads that never became a ticket."""
    has_ticket = exists().where(tickets.c.channel == messages.c.channel, tickets.c.thread_ts == messages.c.thread_ts)
    return await tx.run(messages.delete().where(messages.c.stored_at < before, ~has_ticket))


async def forget_thread(tx: Transaction, channel: str, thread_ts: str) -> None:
    await tx.run(messages.delete().where(messages.c.channel == channel, messages.c.thread_ts == thread_ts))


async def apps(tx: Transaction) -> dict[str, int]:
    """How many stored posts each app has, by its bot ID. Release 1.0.0 stored some under their user IDs instead."""
    theirs = messages.c.from_app & messages.c.author.startswith("B")
    counted = select(messages.c.author, func.count().label("n")).where(theirs).group_by(messages.c.author)
    return {row["author"]: row["n"] for row in await tx.rows(counted.order_by(messages.c.author))}


def _aside_mark(version: str, *, deleted: bool) -> str:
    return f"{SET_ASIDE}{version}{' deleted' * deleted}{SET_ASIDE}"


def _update(message: Message) -> Update:
    return messages.update().where(messages.c.channel == message.channel, messages.c.ts == message.ts)


def _json(read: Understanding | None) -> str:
    return _UNDERSTANDING.dump_json(read, exclude_defaults=True).decode() if read else ""


@lru_cache(maxsize=1_024)  # Every job on a thread reads all of its messages.
def _understanding(stored: str) -> Understanding | None:
    """None also for one that another release wrote in a shape of its own: the message is then read again."""
    try:
        return _UNDERSTANDING.validate_json(stored)
    except ValidationError:
        return None
