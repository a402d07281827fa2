"""The jobs that can't succeed: listing them, retrying them, and telling whoever was waiting."""

from collections.abc import Collection

from bot.desk import Desk, Refusal
from bot.features.lists import Labels, Listing, Window
from bot.features.notices import Notice, PostKind
from memory.ledger import Ledger, answers, audit, dead_letters, posts
from memory.ledger.dead_letters import DeadLetter
from memory.ledger.posts import Post

UNDELIVERED = "undelivered"
"""The kind of the direct message about a reply that Slack refused. Its `ref` is `Slack's code/that post's ID`."""


async def listing(desk: Desk, window: Window) -> Listing[DeadLetter]:
    async with desk.ledger.read() as tx:
        return Listing.of(await dead_letters.newest(tx, window.limit, window.offset), window, Labels({}, {}))


async def retry(ledger: Ledger, keys: Collection[str] | None, *, by: str) -> int:
    """These, or with None all. Returns how many were queued."""
    async with ledger.write() as tx:
        done = await dead_letters.retry(tx, keys)
        if missing := set(keys or ()) - set(done):
            raise Refusal(f"{min(missing)} is not among the dead letters. It may have been retried already.")
        await audit.record(tx, by, "jobs.retried", done[0] if len(done) == 1 else "", detail=str(len(done)))
    return len(done)


async def drop(ledger: Ledger, keys: Collection[str] | None, *, by: str) -> int:
    """These, or with None all that have stopped. Returns how many."""
    async with ledger.write() as tx:
        done = await dead_letters.drop(tx, keys)
        if missing := set(keys or ()) - set(done):
            raise Refusal(f"{min(missing)} is not a dead letter that has stopped, so it can't be dropped.")
        await audit.record(tx, by, "jobs.dropped", done[0] if len(done) == 1 else "", detail=str(len(done)))
    return len(done)


async def tell_asker(desk: Desk, post_id: str, refusal: str | None) -> None:
    """That the reply to their message isn't coming: in its thread, or directly if Slack's `refusal` is the cause."""
    async with desk.ledger.write() as tx:
        post = await posts.get(tx, post_id)
        if post is None or post.ts or post.withdrawn or post.kind not in (PostKind.ANSWER, PostKind.NOTICE):
            return
        if refusal is None and post.kind == PostKind.ANSWER:
            place = post.channel, post.thread_ts, post.ticket_id, post.subject_key
            await posts.send(tx, Post(f"{UNDELIVERED}/{post.id}", PostKind.NOTICE, Notice.FAILED, *place))
        elif refusal:
            # A notice's `ref` ends in its asker, or in the ID of the answer that failed.
            about = post.ref.rpartition("/")[2]
            asker = await answers.asker_of(tx, about) or (about if about.isupper() else None)
            if asker:
                await posts.send(tx, Post(f"{UNDELIVERED}/{post.id}", UNDELIVERED, f"{refusal}/{post.id}", asker))
