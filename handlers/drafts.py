"""Draft for the customer: a message in a box from which it can be copied whole."""

from bot.features import drafts
from handlers.slack.blocks import context, field, modal, text_box
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json, dotted, line, plain
from memory.values import Draft

DRAFT_CHOICE = "draft"
DRAFT_FORM = "draft.form"

TITLE = "Draft for the customer"


def register(router: Router) -> None:
    router.choices[DRAFT_CHOICE] = Route(show)
    router.forms[DRAFT_FORM] = Route(close)


async def show(asked: Interaction) -> None:
    await asked.loading(TITLE)
    await asked.show(draft_modal(await drafts.draft(asked.bot.desk, asked.value, by=asked.user)))


async def close(_: Interaction) -> None:
    """Slack wants a submit button under any text box. The draft is neither sent nor kept."""


def draft_modal(draft: Draft) -> Json:
    hint = "Read it over, then select all and copy. I never send anything to a customer."
    blocks = [
        field("draft", "Message", text_box(draft.text, multiline=True), hint=hint),
        context(dotted(f"Worded by {line(draft.model, 60)}" if draft.model else "", line(draft.notice, 600))),
    ]
    return modal(TITLE, blocks, form=DRAFT_FORM, submit="Done") | {"close": plain("Close")}
