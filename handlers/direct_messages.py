"""What an answer in a direct message says of its thread, and the button that saves it."""

from bot.features import direct_messages
from handlers.slack.blocks import button, context
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json, line
from memory.values import Answer, Ticket
from memory.values.records import is_direct

SAVE = "direct.save"


def register(router: Router) -> None:
    router.actions[SAVE] = Route(save)


async def save(asked: Interaction) -> None:
    await direct_messages.save(asked.bot.desk, asked.value, by=asked.user)


def save_buttons(answer: Answer, ticket: Ticket) -> list[Json]:
    return [button("Save to history", SAVE, ticket.id)] if ticket.private and answer.briefing.customer else []


def privacy_blocks(answer: Answer, ticket: Ticket) -> list[Json]:
    if not is_direct(ticket.channel or ""):
        return []
    if not ticket.private:
        return [context(f"Saved as {line(ticket.ref)}, with whatever you add in this thread.")]
    kept = "Not kept for the project" if answer.briefing.project else "In no history unless you save or resolve it"
    return [context(f"🔒 {kept}. Leads can audit my answers.")]
