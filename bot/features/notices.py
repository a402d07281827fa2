"""The kinds of post that the desk queues in a thread. Their values are stored, so they never change."""

from enum import StrEnum

from memory.ledger import Transaction, posts
from memory.ledger.posts import Post
from memory.values import Message


class PostKind(StrEnum):
    ANSWER = "answer"
    NOTICE = "notice"
    OFFER = "offer"
    RESOLUTION = "resolution"


class Notice(StrEnum):
    GREETING = "greeting"
    QUIET = "quiet"
    UNREAD = "unread"
    FAILED = "failed"
    WRONG_CHANNEL = "wrong_channel"
    SHARED_CHANNEL = "shared_channel"
    NOT_AN_AGENT = "not_an_agent"
    PAUSED = "paused"
    SHADOW = "shadow"
    ERASED = "erased"


async def notify(tx: Transaction, message: Message, notice: Notice) -> None:
    """Give one fixed reply to a message, however often its event comes."""
    post_id = f"{PostKind.NOTICE}/{message.channel}/{message.ts}"
    await posts.send(
        tx, Post(post_id, PostKind.NOTICE, f"{notice}/{message.author}", message.channel, message.thread_ts)
    )
