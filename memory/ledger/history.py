"""What is still to be read of Slack's history. The jobs hold it all, so a read goes on where a restart cut it off."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta

from sqlalchemy import ColumnElement, select

from memory.ledger import installation, jobs, schema
from memory.ledger.database import Transaction, new_id, now
from memory.ledger.jobs import Priority
from memory.ledger.rows import as_value
from memory.ledger.schema import messages, posts
from memory.values import Message
from memory.values.records import time_of, ts_of

CHANNEL, THREAD, HOURLY = "history.channel", "history.thread", "history.hourly"
_OVERLAP = timedelta(minutes=1)
"""For Slack's clock, which isn't ours."""


@dataclass(frozen=True)
class Gap:
    """In Slack's timestamps. Posts after `since` may have been missed, and those stored by `until` may be gone."""

    channel: str
    since: str
    until: str


@dataclass(frozen=True)
class ChannelRead(Gap):
    """Goes back in time, from `before`. After an `outage` it goes further, and has the threads read again too."""

    outage: bool
    before: str = ""
    id: str = field(default_factory=new_id)

    @property
    def oldest(self) -> str:
        """A new reply shows only on its thread's first message, which may be much older."""
        return min(self.since, ts_of(time_of(self.until) - timedelta(days=7 if self.outage else 1)))


@dataclass(frozen=True)
class ThreadRead(Gap):
    """`seen` are the posts of the pages before `cursor`. A `recheck` expects no new post, only edits and deletions."""

    thread_ts: str
    recheck: bool = False
    cursor: str = ""
    seen: tuple[str, ...] = ()


async def begin(tx: Transaction, channel: str, *, outage: bool) -> None:
    """Queue a read of all since the last one began. The first time there is none: the past isn't the bot's to read."""
    mark, started = f"history:{channel}", now()
    since = await installation.get(tx, mark)
    await installation.put(tx, mark, max(since, ts_of(started - _OVERLAP)) if since else ts_of(started))
    if not since:
        return
    read, job = ChannelRead(channel, since, ts_of(started if outage else started - _OVERLAP), outage), schema.jobs.c
    waiting = select(job.payload).where(job.key.startswith(f"{CHANNEL}:{channel}/"), job.lease.is_(None))
    for other in (as_value(ChannelRead, json.loads(payload)) for payload in await tx.column(waiting)):
        if not other.before:  # so that a connection that keeps dropping doesn't pile up reads
            read = replace(read, id=other.id, since=min(read.since, other.since), outage=outage or other.outage)
    await queue_channel(tx, read)


async def queue_channel(tx: Transaction, read: ChannelRead) -> None:
    await jobs.enqueue(tx, CHANNEL, f"{read.channel}/{read.id}", asdict(read))


async def queue_thread(tx: Transaction, read: ThreadRead, priority: Priority = Priority.BACKGROUND) -> None:
    """One recheck of a thread does for any number of outages."""
    ref = f"{read.channel}/{read.thread_ts}" + ("" if read.recheck else f"/{read.since}")
    await jobs.enqueue(tx, THREAD, ref, asdict(read), priority=priority)


async def stored(tx: Transaction, channel: str, stamps: Collection[str]) -> dict[str, Message]:
    rows = await tx.rows(select(messages).where(messages.c.channel == channel, messages.c.ts.in_(stamps)))
    return {row["ts"]: as_value(Message, row) for row in rows}


async def openers(tx: Transaction, gap: Gap, after: str, before: str) -> list[str]:
    """The threads in this stretch whose first message isn't known to be deleted."""
    between = (messages.c.ts > after) & (messages.c.ts < before) & (messages.c.ts == messages.c.thread_ts)
    return await tx.column(select(messages.c.ts).where(_standing(gap), between))


async def in_threads(tx: Transaction, gap: Gap, threads: Collection[str]) -> list[Message]:
    """Their messages that aren't known to be deleted."""
    rows = await tx.rows(select(messages).where(_standing(gap), messages.c.thread_ts.in_(threads)))
    return [as_value(Message, row) for row in rows]


async def with_replies(tx: Transaction, gap: Gap, after: str) -> list[str]:
    """The threads that have had a reply since `after`, newest first."""
    recent = (messages.c.ts > after) & (messages.c.ts != messages.c.thread_ts)
    threads = select(messages.c.thread_ts).distinct().where(_standing(gap), recent)
    return await tx.column(threads.order_by(messages.c.thread_ts.desc()))


async def replies(tx: Transaction, channel: str, threads: Collection[str]) -> dict[str, set[str]]:
    """The replies that Slack should show in each, the bot's own among them."""
    found = defaultdict(set)
    for table, shown in ((messages, ~messages.c.deleted), (posts, posts.c.ts.is_not(None))):
        theirs = (table.c.channel == channel) & table.c.thread_ts.in_(threads) & (table.c.ts != table.c.thread_ts)
        for row in await tx.rows(select(*table.c["thread_ts", "ts"]).where(theirs, shown)):
            found[row["thread_ts"]].add(row["ts"])
    return found


async def known_posts(tx: Transaction, ids: Collection[str]) -> set[str]:
    return set(await tx.column(select(posts.c.id).where(posts.c.id.in_(ids))))


def _standing(gap: Gap) -> ColumnElement[bool]:
    return (messages.c.channel == gap.channel) & ~messages.c.deleted & (messages.c.stored_at <= time_of(gap.until))
