"""`/supportmind help`."""

from collections.abc import Sequence

from handlers.slack.access import Role
from handlers.slack.blocks import context, section
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.text import Json, escape

_FOR = {Role.LEAD: " (leads)", Role.ADMIN: " (admins)"}
_HELP = """*SupportMind remembers your customers and your fixes.*
• *Ask* in the channel: `Name or account ID: what is wrong`. A phone, an e-mail or a ticket number works too.
• *Follow up* in the thread, with no mention. Once a colleague joins, or you say `quiet`, I wait for a mention.
• *DM me* to ask in private. That goes into no customer's history unless you save it.
• *Resolve* saves the fix for this customer and, without their name, for the next one. "Working now" or a ✅ offers it.
• *Show memories* shows what an answer stood on.
• *More…* has a draft for the customer, their brief and promises, Worked and Didn't work, and Memory off.
• *Projects:* mention me with `project NAME`, or link a channel, and I keep its decisions."""


def register(router: Router) -> None:
    async def explain(asked: Interaction) -> None:
        commands = [(one.usage, one.purpose + _FOR.get(one.route.role, "")) for one in router.commands.values()]
        await asked.tell("How to use SupportMind", help_blocks(commands))

    router.commands["help"] = Command(Route(explain, Role.NOBODY, anywhere=True), "help", "shows this")


def help_blocks(commands: Sequence[tuple[str, str]]) -> list[Json]:
    """`commands` are each one's usage and purpose."""
    listed = "\n".join(f"`/supportmind {escape(usage)}` {escape(purpose)}" for usage, purpose in commands)
    privacy = "Card numbers, one-time codes, passwords and Aadhaar numbers are masked before anything is stored."
    return [section(_HELP), section(listed), context(f"{privacy} I never contact a customer.")]
