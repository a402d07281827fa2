"""The bot's fixed replies in a project's channel and threads."""

from enum import StrEnum

from memory.ledger import Transaction, posts
from memory.ledger.posts import Post
from memory.values import Message

NOTICE = "project.notice"
LINKED = "project.linked"
UNLINKED = "project.unlinked"


class ProjectNotice(StrEnum):
    """A post's `ref` is one of these, a slash, and the timestamp of the message that it answers."""

    UNKNOWN = "unknown"
    TAKEN = "taken"
    GREETING = "greeting"


async def tell(tx: Transaction, message: Message, notice: ProjectNotice) -> None:
    post_id = f"{NOTICE}/{message.channel}/{message.ts}"
    await posts.send(tx, Post(post_id, NOTICE, f"{notice}/{message.ts}", message.channel, message.thread_ts))
