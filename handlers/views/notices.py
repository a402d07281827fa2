"""The bot's fixed replies, and its help."""

from collections.abc import Iterable

from bot.features.notices import Notice
from handlers.slack.blocks import Rendered, context, section
from handlers.slack.text import Json, escape

NOTICES = {
    Notice.GREETING: "I'm here. Name a customer and what is wrong, or see `/supportmind help`.",
    Notice.QUIET: "I'll keep quiet in this thread until someone mentions me.",
    Notice.UNREAD: "📎 I haven't read the attachment: I can't open files. Paste what matters as text.",
    Notice.FAILED: "Something went wrong on my side, and I couldn't answer this. Mention me to try again.",
    Notice.WRONG_CHANNEL: "I'm not set to work in this channel. An admin can add it to `SUPPORTMIND_CHANNELS`.",
    Notice.SHARED_CHANNEL: "I don't work in channels shared with another organisation. Ask in an internal one.",
    Notice.NOT_AN_AGENT: "Only agents, leads and admins can ask me. An admin can add you to `SUPPORTMIND_AGENTS`.",
    Notice.PAUSED: "A lead has paused me in this channel, so I haven't answered or remembered that.",
    Notice.SHADOW: "I'm in shadow mode in this channel: for now only leads see my answers.",
    Notice.ERASED: "This thread's customer was erased, so I keep nothing that is said here. Ask in a new thread.",
}
_PRIVATE = (Notice.PAUSED, Notice.SHADOW)

_HELP = """*SupportMind remembers your customers and your fixes.*
• *Ask* in the channel: `Name or account ID: what is wrong`. A phone, an e-mail or a ticket number works too.
• *Follow up* in the thread, with no mention. Once a colleague joins, or you say `quiet`, I wait for a mention.
• *Resolve* saves the fix for this customer and, without their name, for the next one. "Working now" or a ✅ offers it.
• *Show memories* shows what an answer stood on.
• *More…* has a draft for the customer, their brief and promises, Worked and Didn't work, and Memory off.
• *Projects:* mention me with `project NAME`, or link a channel, and I keep its decisions."""


def notice_message(notice: Notice, asker: str | None) -> Rendered:
    return Rendered(NOTICES[notice], [section(NOTICES[notice])], only_for=asker if notice in _PRIVATE else None)


def help_blocks(commands: Iterable[tuple[str, str]]) -> list[Json]:
    """`commands` are each one's usage and purpose."""
    listed = "\n".join(f"`/supportmind {escape(usage)}` {escape(purpose)}" for usage, purpose in commands)
    privacy = "Card numbers, one-time codes, passwords and Aadhaar numbers are masked before anything is stored."
    return [section(_HELP), section(listed), context(f"{privacy} I never contact a customer.")]
