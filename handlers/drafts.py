"""Draft for the customer: in a box from which it can be copied whole, or posted where it was asked for."""

from bot.desk import Refusal
from bot.features import drafts
from handlers.slack.blocks import SHORT_LIMIT, actions, button, context, field, modal, note, quoted, section, text_box
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json, dotted, line, plain
from memory.values import Draft, Reply

DRAFT_CHOICE = "draft"
DRAFT_FORM = "draft.form"
SHORTEN = "draft.shorten"
REWRITE = "draft.rewrite"

TITLE = "Draft for the customer"


def register(router: Router) -> None:
    router.choices[DRAFT_CHOICE] = Route(show)
    router.forms[DRAFT_FORM] = Route(close)
    router.actions[SHORTEN] = Route(shorten)
    router.actions[REWRITE] = Route(rewrite)


async def show(asked: Interaction) -> None:
    desk = asked.bot.desk
    await asked.loading(TITLE)
    written = await drafts.draft(desk, asked.value, by=asked.user)
    await asked.show(draft_modal(written, asked.value, can_rewrite=desk.writer.has_model))


async def shorten(asked: Interaction) -> None:
    await _change(asked, f"{asked.form.get('change', '')} {drafts.SHORTER}".strip())


async def rewrite(asked: Interaction) -> None:
    if not asked.form.get("change"):
        raise Refusal("Say what to change first, such as “in German” or “more formal”.")
    await _change(asked, asked.form["change"])


async def close(_: Interaction) -> None:
    """Slack wants a submit button under any text box. The draft is neither sent nor kept."""


async def _change(asked: Interaction, change: str) -> None:
    # Slack keeps what is typed in a box for as long as the box stays, so it has to go before it can be refilled.
    await asked.replace(modal(TITLE, [context("Rewriting…")]))
    current = asked.form.get("draft", "")
    try:
        written = await drafts.draft(asked.bot.desk, asked.value, by=asked.user, change=change, current=current)
    except Refusal as refusal:
        await asked.replace(note(TITLE, str(refusal)))
    else:
        await asked.replace(draft_modal(written, asked.value, can_rewrite=True))


def posted_blocks(reply: Reply) -> list[Json]:
    """A draft that was asked for in the thread."""
    text = quoted(reply.summary or "This draft has been withdrawn. Ask again for a new one.")
    return [section(f"*{TITLE}.* Read it over before you send it."), text, _footnote(reply)]


def _footnote(written: Draft | Reply) -> Json:
    return context(dotted(f"Worded by {line(written.model, 60)}" if written.model else "", line(written.notice, 600)))


def draft_modal(draft: Draft, answer_id: str, *, can_rewrite: bool) -> Json:
    hint = "Read it over, then select all and copy. I never send anything to a customer."
    blocks = [
        field("draft", "Message", text_box(draft.text, multiline=True), hint=hint),
        _footnote(draft),
    ]
    if can_rewrite:
        example = "Such as “in German” or “more formal”. Then press Rewrite."
        blocks += [
            field("change", "Change it", text_box(limit=SHORT_LIMIT), optional=True, hint=example),
            actions(button("Rewrite", REWRITE, answer_id), button("Shorter", SHORTEN, answer_id)),
        ]
    return modal(TITLE, blocks, form=DRAFT_FORM, submit="Done") | {"close": plain("Close")}
