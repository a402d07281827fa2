"""A message for the customer, in a box from which it can be copied whole."""

from handlers.slack.blocks import context, field, modal, text_box
from handlers.slack.text import Json, dotted, line, plain
from handlers.views.care.actions import Care
from memory.values import Draft

TITLE = "Draft for the customer"


def draft_modal(draft: Draft) -> Json:
    hint = "Read it over, then select all and copy. I never send anything to a customer."
    blocks = [
        field("draft", "Message", text_box(draft.text, multiline=True), hint=hint),
        context(dotted(f"Worded by {line(draft.model, 60)}" if draft.model else "", line(draft.notice, 600))),
    ]
    return modal(TITLE, blocks, form=Care.DRAFT_FORM, submit="Done") | {"close": plain("Close")}
