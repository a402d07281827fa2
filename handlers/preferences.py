"""A customer's standing preferences: how one is shown, and the form that adds or edits it."""

from collections.abc import Awaitable, Callable
from functools import partial

from bot.features import customers, preferences
from handlers.customers import bold_name
from handlers.slack.blocks import (
    SHORT_LIMIT,
    actions,
    button,
    context,
    field,
    modal,
    option,
    section,
    select,
    short_text_box,
    text_box,
)
from handlers.slack.editing import Editing
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json, dotted, line
from memory.values import Customer, Preference, Style

ADD_PREFERENCE = "care.preference.add"
EDIT_PREFERENCE = "care.preference.edit"
PREFERENCE_FORM = "care.preference.form"
REMOVE_PREFERENCE = "care.preference.remove"

NO_LIMIT = "none"

Redraw = Callable[[Interaction], Awaitable[None]]


def register(router: Router, redraw: Redraw) -> None:
    """Preferences are listed with the promises. `redraw` draws that list again after a change."""
    router.actions[ADD_PREFERENCE] = Route(add)
    router.actions[EDIT_PREFERENCE] = Route(edit)
    router.actions[REMOVE_PREFERENCE] = Route(partial(remove, redraw))
    router.forms[PREFERENCE_FORM] = Route(partial(save, redraw))


async def add(asked: Interaction) -> None:
    customer = await customers.by_key(asked.bot.desk, asked.value)
    await asked.show(preference_form(customer, None, Editing.from_click(asked, customer.key).metadata))


async def edit(asked: Interaction) -> None:
    preference, customer = await preferences.with_customer(asked.bot.desk, asked.value)
    editing = Editing.from_click(asked, customer.key, preference.id)
    await asked.show(preference_form(customer, preference, editing.metadata))


async def remove(redraw: Redraw, asked: Interaction) -> None:
    await preferences.remove(asked.bot.desk, asked.value, by=asked.user)
    await redraw(asked)


async def save(redraw: Redraw, asked: Interaction) -> None:
    desk, editing, form = asked.bot.desk, Editing.from_form(asked), asked.form
    most = form.get("max_steps", "")
    style = Style(int(most) if most.isdigit() else None, form.get("plain_words") == "yes", form.get("language", ""))
    if editing.record_id:
        await preferences.edit(desk, editing.record_id, form["text"], style, by=asked.user)
    else:
        automatic = [name for name in vars(style) if not form.get(name)]
        await preferences.add(desk, editing.customer_key, form["text"], style, by=asked.user, automatic=automatic)
    await redraw(editing.beneath(asked))


def preference_blocks(preference: Preference) -> list[Json]:
    enforced = _style_words(preference.style)
    buttons = actions(
        button("Edit", EDIT_PREFERENCE, preference.id), button("Remove", REMOVE_PREFERENCE, preference.id)
    )
    return [section(line(preference.text, SHORT_LIMIT) + (f"\n_Applied: {enforced}_" if enforced else "")), buttons]


def _style_words(style: Style) -> str:
    steps = f"at most {style.max_steps} step{'s' if style.max_steps != 1 else ''}" if style.max_steps else ""
    return dotted(steps, "plain words" if style.plain_words else "", line(style.language, 40))


def preference_form(customer: Customer, preference: Preference | None, metadata: str) -> Json:
    text, style = (preference.text, preference.style) if preference else ("", Style())
    limits = [option("No limit", NO_LIMIT), *(option(str(most), str(most)) for most in range(1, 10))]
    wording = [option("Yes", "yes"), option("No", "no")]
    most = str(style.max_steps or NO_LIMIT) if preference else None
    plain = ("yes" if style.plain_words else "no") if preference else None
    blocks = [
        section(bold_name(customer)),
        field("text", "Preference", short_text_box(text), hint="Shown on every answer for this customer."),
        context("Answers and drafts obey the fields below. Leave one alone, and I set it from your wording."),
        field("max_steps", "Most steps", select("Automatic", "value", limits, most), optional=True),
        field("plain_words", "Plain words", select("Automatic", "value", wording, plain), optional=True),
        field(
            "language",
            "Language",
            text_box(style.language, limit=40),
            optional=True,
            hint="For drafts to the customer; needs a model.",
        ),
    ]
    title = "Edit preference" if preference else "Add a preference"
    return modal(title, blocks, form=PREFERENCE_FORM, metadata=metadata)
