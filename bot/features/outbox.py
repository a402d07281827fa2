"""The outbox: the posts that features have queued, and where Slack has each."""

from bot.desk import Desk
from memory.ledger import Transaction, jobs, posts
from memory.ledger.posts import Post


async def get(desk: Desk, post_id: str) -> Post | None:
    async with desk.ledger.read() as tx:
        return await posts.get(tx, post_id)


async def mark(desk: Desk, post: Post, ts: str | None, *, gone: bool = False) -> None:
    """Note the post's `ts` in Slack, or None. One that someone deleted there is `gone`, and isn't resent."""

    async def note(tx: Transaction) -> None:
        await posts.mark(tx, post.id, channel=post.channel, ts=ts)
        if gone and not post.withdrawn:
            await posts.withdraw(tx, post.id)

    await desk.ledger.write_shared(note)


async def redraw(desk: Desk, channel: str, ts: str) -> None:
    """Have the post that Slack shows there rendered again."""
    async with desk.ledger.read() as tx:
        post = await posts.at(tx, channel, ts)
    if post:
        async with desk.ledger.write() as tx:
            await jobs.enqueue(tx, posts.POST, post.id)
