"""The kinds of post that the desk queues in a thread. Their values are stored, so they never change."""

from enum import StrEnum

from memory.ledger import Transaction, posts
from memory.ledger.posts import Post
from memory.values import Message


class PostKind(StrEnum):
    ANSWER = "answer"
    NOTICE = "notice"


class Notice(StrEnum):
    GREETING = "greeting"
    NOTED = "noted"
    QUIET = "quiet"
    UNREAD = "unread"
    FAILED = "failed"
    SET_ASIDE = "set_aside"
    WRONG_CHANNEL = "wrong_channel"
    SHARED_CHANNEL = "shared_channel"
    NOT_AN_AGENT = "not_an_agent"
    OTHER_APP = "other_app"
    PAUSED = "paused"
    SHADOW = "shadow"
    ERASED = "erased"
    NOT_KEPT = "not_kept"


NOTICES = {
    Notice.GREETING: "I'm here. Name a customer and what is wrong, or type `/supportmind help` outside a thread.",
    Notice.NOTED: "Noted in their history.",
    Notice.QUIET: "I'll keep quiet in this thread until someone mentions me.",
    Notice.UNREAD: "📎 I haven't read the attachment: I read only text snippets and mail. Paste what matters as text.",
    Notice.FAILED: "Something went wrong on my side, and I couldn't answer this. Mention me to try again.",
    Notice.SET_ASIDE: "Something went wrong on my side, and I couldn't read that message. Say it another way.",
    Notice.WRONG_CHANNEL: "I'm not set to work in this channel. An admin can add it to `SUPPORTMIND_CHANNELS`.",
    Notice.SHARED_CHANNEL: "I don't work in channels shared with another organisation. Ask in an internal one.",
    Notice.NOT_AN_AGENT: "Only agents, leads and admins can ask me. An admin can add you to `SUPPORTMIND_AGENTS`.",
    Notice.OTHER_APP: "I take no tickets from this app. An admin can add it to `SUPPORTMIND_INTAKE_APPS`.",
    Notice.PAUSED: "A lead has paused me in this channel, so I haven't answered or remembered that.",
    Notice.SHADOW: "I'm in shadow mode in this channel: for now only leads see my answers.",
    Notice.NOT_KEPT: "I keep nothing from a direct message unasked. “Remember this”, in the message's menu, keeps it.",
    Notice.ERASED: "This thread's customer was erased, so I keep nothing that is said here. Ask in a new thread.",
}


async def notify(tx: Transaction, message: Message, notice: Notice) -> None:
    """Give one fixed reply to a message, however often its event comes."""
    post_id = f"{PostKind.NOTICE}/{message.channel}/{message.ts}"
    await posts.send(
        tx, Post(post_id, PostKind.NOTICE, f"{notice}/{message.author}", message.channel, message.thread_ts)
    )
