"""Draft for the customer."""

from bot.features import drafts
from handlers.actions import Choice
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.views.care.actions import Care
from handlers.views.care.draft import TITLE, draft_modal


def register(router: Router) -> None:
    router.choices[Choice.DRAFT] = Route(show)
    router.forms[Care.DRAFT_FORM] = Route(close)


async def show(asked: Interaction) -> None:
    await asked.loading(TITLE)
    await asked.show(draft_modal(await drafts.draft(asked.bot.desk, asked.value, by=asked.user)))


async def close(_: Interaction) -> None:
    """Slack wants a submit button under any text box. The draft is neither sent nor kept."""
