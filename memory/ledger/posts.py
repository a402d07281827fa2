"""What the bot says in Slack: queued with the change that it reports, so that neither happens without the other."""

from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, select

from memory.ledger import jobs
from memory.ledger.database import Transaction, now
from memory.ledger.jobs import Priority
from memory.ledger.rows import as_value
from memory.ledger.schema import posts
from memory.values import Ticket

POST = "post"


@dataclass(frozen=True)
class Post:
    """Rendered by its `kind` from the record `ref` each time it is sent. `channel` may be a user's ID, for a DM."""

    id: str
    kind: str
    ref: str
    channel: str
    thread_ts: str | None = None
    ticket_id: str | None = None
    subject_key: str | None = None
    ts: str | None = None
    withdrawn: bool = False


async def send(tx: Transaction, post: Post, priority: Priority = Priority.LIVE) -> None:
    """Queue a post. A second one with the same ID is the same post, and is not sent again."""
    if await tx.insert_new(posts, asdict(post) | {"at": now()}):
        await jobs.enqueue(tx, POST, post.id, priority=priority)


async def reply(tx: Transaction, ticket: Ticket, kind: str, ref: str, priority: Priority = Priority.LIVE) -> None:
    """Queue a post in the ticket's thread, once for this kind and `ref`."""
    if ticket.channel and ticket.thread_ts:
        post_id = f"{kind}/{ticket.id}/{ref}"
        post = Post(post_id, kind, ref, ticket.channel, ticket.thread_ts, ticket.id, ticket.subject_key)
        await send(tx, post, priority)


async def refresh(
    tx: Transaction, *, ref: str | None = None, ticket_id: str | None = None, priority: Priority = Priority.LIVE
) -> None:
    """Have the posts about this record, or in this ticket's thread, rendered again."""
    chosen = posts.c.ref == ref if ref else posts.c.ticket_id == ticket_id
    for post_id in await tx.column(select(posts.c.id).where(chosen, ~posts.c.withdrawn)):
        await jobs.enqueue(tx, POST, post_id, priority=priority)


async def withdraw(tx: Transaction, post_id: str) -> None:
    """Have the post deleted from Slack, or never sent. Once it is gone, its `ts` is None."""
    await tx.run(posts.update().where(posts.c.id == post_id).values(withdrawn=True))
    await jobs.enqueue(tx, POST, post_id)


async def withdraw_all(tx: Transaction, ticket_id: str, kind: str) -> None:
    for post in await where(tx, (posts.c.ticket_id == ticket_id) & (posts.c.kind == kind) & ~posts.c.withdrawn):
        await withdraw(tx, post.id)


async def get(tx: Transaction, post_id: str) -> Post | None:
    return next((as_value(Post, row) for row in await tx.matching(posts, id=post_id)), None)


async def of_ticket(tx: Transaction, ticket_id: str) -> list[Post]:
    return await where(tx, posts.c.ticket_id == ticket_id)


async def in_thread(tx: Transaction, channel: str, thread_ts: str) -> list[Post]:
    return await where(tx, (posts.c.channel == channel) & (posts.c.thread_ts == thread_ts))


async def at(tx: Transaction, channel: str, ts: str) -> Post | None:
    return next(iter(await where(tx, (posts.c.channel == channel) & (posts.c.ts == ts))), None)


async def mark(tx: Transaction, post_id: str, *, channel: str, ts: str | None) -> None:
    """Note where Slack has the post."""
    await tx.run(posts.update().where(posts.c.id == post_id).values(channel=channel, ts=ts))


async def where(tx: Transaction, condition: ColumnElement[bool]) -> list[Post]:
    return [as_value(Post, row) for row in await tx.rows(select(posts).where(condition).order_by(posts.c.at))]
