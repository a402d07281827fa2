"""Catching up: a page of Slack's history is held against the ledger, to find what no event told of."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.conversation.intake import Missed
from bot.desk import Desk
from memory.ledger import Transaction, history, jobs, messages, now, tickets, workspace
from memory.ledger.history import ChannelRead, Gap, ThreadRead
from memory.ledger.jobs import Priority
from memory.ledger.pacing import Turns
from memory.ledger.rows import clean
from memory.ledger.workspace import Mode
from memory.values import Message
from memory.values.records import ts_of

HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Shown:
    """A post as the history shows it. One of the bot's own has a `post_id`, and like a join has no `message`."""

    ts: str
    thread_ts: str
    message: Message | None
    edited: str = ""
    post_id: str = ""
    replies: int = 0
    latest_reply: str = ""


@dataclass(frozen=True)
class Page:
    """`asked_at` is a timestamp from just before Slack was asked."""

    posts: Sequence[Shown]
    asked_at: str
    has_more: bool
    cursor: str


async def begin(desk: Desk, channels: Collection[str], *, outage: bool) -> None:
    """Queue the reads: after an `outage`, or as the hourly look for what was lost with no sign of one."""
    async with desk.ledger.write() as tx:
        for channel in channels:
            await history.begin(tx, channel, outage=outage)
        if outage:
            await jobs.enqueue(tx, history.HOURLY, "all", due=now() + HOUR)


async def missed_in_channel(desk: Desk, read: ChannelRead, page: Page) -> list[Missed]:
    """A new post that has replies is left for its thread's read, which can tell whether it was answered.

    A post counts as deleted only if Slack shows an older one, since a workspace may hide all before some date.
    """
    openers = [one for one in page.posts if one.ts == one.thread_ts]
    async with desk.ledger.read() as tx:
        known = await history.stored(tx, read.channel, [one.ts for one in openers])
        ready = [one for one in openers if one.ts in known or not one.replies]
        missed = await _changed(desk, tx, read, replace(page, posts=ready))
        if shown := {one.ts for one in page.posts}:
            gone = set(await history.openers(tx, read, min(shown), read.before or page.asked_at)) - shown
            missed += [_deleted(one, page) for one in await history.in_threads(tx, read, gone)]
    return missed


async def go_on_in_channel(desk: Desk, read: ChannelRead, page: Page) -> None:
    """Queue the threads that have changed, and the next page. Those that may hold a fresh question go first."""
    oldest = min((one.ts for one in page.posts), default="")
    is_last = not page.has_more or oldest <= read.oldest
    async with desk.ledger.read() as tx:
        changed = await _with_missed_replies(tx, read, page)
        active = await history.with_replies(tx, read, read.oldest) if is_last and read.outage else []
    gap, fresh = (read.channel, read.since, read.until), ts_of(now() - desk.fresh_for)
    reads = [
        (ThreadRead(*gap, thread_ts), Priority.LIVE if latest > fresh else Priority.BACKGROUND)
        for thread_ts, latest in changed.items()
    ]
    reads += [(ThreadRead(*gap, one, recheck=True), Priority.BACKGROUND) for one in active if one not in changed]
    await Turns.at(desk.ledger).each(reads, lambda tx, one: history.queue_thread(tx, *one))
    if not is_last:
        async with desk.ledger.write() as tx:
            await history.queue_channel(tx, replace(read, before=oldest))


async def _with_missed_replies(tx: Transaction, read: ChannelRead, page: Page) -> dict[str, str]:
    """Each such thread, with the time of its latest reply. A reply that was also sent to the channel shows itself."""
    active = [one for one in page.posts if one.latest_reply > read.since]
    broadcast = [one for one in page.posts if one.message and read.since < one.ts != one.thread_ts]
    known = await history.stored(tx, read.channel, [one.ts for one in (*active, *broadcast)])
    replies = await history.replies(tx, read.channel, [one.ts for one in active])
    return {one.thread_ts: one.ts for one in broadcast if one.ts not in known} | {
        one.ts: one.latest_reply
        for one in active
        if (one.replies, one.latest_reply) != (len(replies[one.ts]), max(replies[one.ts], default=""))
        or (one.message and one.ts > read.since and one.ts not in known)
    }


async def missed_in_thread(desk: Desk, read: ThreadRead, page: Page) -> list[Missed]:
    async with desk.ledger.read() as tx:
        missed = await _changed(desk, tx, read, page)
        if not page.has_more and (shown := {*read.seen, *(one.ts for one in page.posts)}):
            stored = await history.in_threads(tx, read, [read.thread_ts])
            missed += [_deleted(one, page) for one in stored if one.ts not in shown and one.ts != read.thread_ts]
        ours = [one for one in page.posts if one.post_id]
        known = await history.known_posts(tx, [one.post_id for one in ours])
    # A reply of ours that the ledger lacks was posted after the backup that it was restored from.
    replied = max((one.ts for one in ours if one.post_id not in known), default="")
    people = [one.message for one in page.posts if one.message and not (one.message.from_app or one.message.deleted)]

    def is_answered(asked: Message) -> bool:
        by_a_colleague = (one.ts > asked.ts and one.author != asked.author for one in people)
        return asked.version < replied or (not asked.mentions_bot and any(by_a_colleague))

    return [replace(one, stale=one.stale or is_answered(one.message)) for one in missed]


async def go_on_in_thread(desk: Desk, read: ThreadRead, page: Page) -> None:
    if page.has_more and page.cursor:
        seen = (*read.seen, *(one.ts for one in page.posts))
        async with desk.ledger.write() as tx:
            await history.queue_thread(tx, replace(read, cursor=page.cursor, seen=seen))


async def mention_without_beginning(desk: Desk, channel: str, thread_ts: str, agents: Collection[str]) -> str | None:
    """The timestamp of an agent's new mention, if the bot has seen neither the thread's first message nor a ticket."""
    async with desk.ledger.read() as tx:
        if await messages.thread_of(tx, channel, thread_ts) or await tickets.by_thread(tx, channel, thread_ts):
            return None
        if (await workspace.channel(tx, channel)).mode is Mode.PAUSED:
            return None
        new = [one.message for one in await messages.of_thread(tx, channel, thread_ts) if one.is_new]
    return next((one.ts for one in new if one.mentions_bot and one.author in agents), None)


async def missed_in_beginning(desk: Desk, channel: str, page: Page) -> list[Missed]:
    """None of it is answered: the mention that follows is."""
    async with desk.ledger.read() as tx:
        return [replace(one, stale=True) for one in await _changed(desk, tx, Gap(channel, "", ""), page)]


async def _changed(desk: Desk, tx: Transaction, gap: Gap, page: Page) -> list[Missed]:
    """The page's new and edited posts and its tombstones, oldest first."""
    known = await history.stored(tx, gap.channel, [one.ts for one in page.posts])
    fresh, missed = ts_of(now() - desk.fresh_for), []
    for one in sorted(page.posts, key=lambda one: one.ts):
        message, before = one.message, known.get(one.ts)
        if message is None or (before.deleted if before else one.ts <= gap.since):
            continue
        if message.deleted:
            missed.append(_deleted(message, page))
        elif before is None or _is_edited(gap, one.edited, before, message):
            # The history gives an edit's time in whole seconds, and shows the last edit of that second.
            edited = min(f"{_second(one.edited)}.999999", page.asked_at) if one.edited else ""
            version = max(message.version, edited)
            missed.append(Missed(replace(message, version=version), stale=version < fresh))
    return missed


def _is_edited(gap: Gap, edited: str, before: Message, shown: Message) -> bool:
    """Stored text may differ because it was masked, so it decides only within the second of the stored version."""
    if _second(edited) != _second(before.version):
        return edited > before.version
    return _second(edited) >= _second(gap.since) and clean(shown.text) != before.text


def _second(ts: str) -> str:
    return ts.partition(".")[0]


def _deleted(message: Message, page: Page) -> Missed:
    gone = Message(message.channel, message.ts, message.thread_ts, message.author, "", page.asked_at, deleted=True)
    return Missed(gone, stale=True)
