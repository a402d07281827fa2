"""Slack's blocks and elements, each within its limits. Parameters named `markup` take mrkdwn, others raw text."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal
from zlib import crc32

from handlers.slack.text import Json, escape, fit, mrkdwn, plain

MOST_VIEW_BLOCKS = 100
MOST_OPTIONS = 100
INPUT_LIMIT = 3000
SHORT_LIMIT = 500
FEEDBACK = "context_actions"
DIVIDER: Json = {"type": "divider"}


@dataclass(frozen=True)
class Rendered:
    """A message. `text` is raw, and is what a notification shows; with `only_for`, just that user sees it."""

    text: str
    blocks: Sequence[Json]
    only_for: str | None = None


def section(markup: str, accessory: Json | None = None, *, ref: str = "") -> Json:
    made = {"type": "section", "text": mrkdwn(markup)}
    return made | {"accessory": accessory} | _block_id(ref, [accessory]) if accessory else made


def quoted(text: str) -> Json:
    """A user's text exactly as it is, fit to copy."""
    return {"type": "section", "text": plain(text, 3000)}


def context(*markup: str) -> Json:
    return {"type": "context", "elements": [mrkdwn(one) for one in markup[:10]]}


def header(text: str) -> Json:
    return {"type": "header", "text": plain(text, 150)}


def actions(*elements: Json, ref: str = "") -> Json:
    """Slack wants action IDs to differ within a block, so a repeat gets a suffix that the router ignores."""
    numbered = [
        one | {"action_id": f"{one['action_id']}#{index}"}
        if any(earlier["action_id"] == one["action_id"] for earlier in elements[:index])
        else one
        for index, one in enumerate(elements[:25])
    ]
    return {"type": "actions", "elements": numbered} | _block_id(ref, elements)


def _block_id(ref: str, elements: Sequence[Json]) -> Json:
    """A select keeps its choice until its block's ID changes, so each drawing has its own.

    `ref` comes back as `Interaction.block_id`.
    """
    return {"block_id": f"{ref}#{secrets.token_hex(4)}"} if any(one["type"] != "button" for one in elements) else {}


def button(label: str, action: str, value: str = "-", style: Literal["primary", "danger"] | None = None) -> Json:
    made: Json = {"type": "button", "text": plain(label), "action_id": action, "value": value}
    return made | ({"style": style} if style else {})


def feedback(action: str, helpful: str, wrong: str) -> Json:
    """Slack's thumbs up and down, with the value of each."""
    up, down = {"text": plain("Helpful"), "value": helpful}, {"text": plain("Wrong"), "value": wrong}
    thumbs = {"type": "feedback_buttons", "action_id": action, "positive_button": up, "negative_button": down}
    return {"type": FEEDBACK, "elements": [thumbs]}


def option(label: str, value: str, description: str = "") -> Json:
    return {"text": plain(label), "value": value} | ({"description": plain(description)} if description else {})


def select(placeholder: str, action: str, options: Sequence[Json], chosen: str | None = None) -> Json:
    options = options[:MOST_OPTIONS]
    made = {"type": "static_select", "action_id": action, "placeholder": plain(placeholder), "options": options}
    return made | next(({"initial_option": one} for one in options if one["value"] == chosen), {})


def field(name: str, label: str, element: Json, *, optional: bool = False, hint: str = "") -> Json:
    """A form's input. `name` is its key in `Interaction.form`, and what a `Refusal` points at.

    Slack keeps what is in a field for as long as its IDs stay the same, so a new initial value gets a new ID.
    """
    initial = [value for key, value in element.items() if key.startswith("initial_")]
    block_id = f"{name}#{crc32(ascii(initial).encode()):x}"
    made = {"type": "input", "block_id": block_id, "label": plain(label, 150), "element": element, "optional": optional}
    return made | ({"hint": plain(hint, 500)} if hint else {})


def text_box(value: str = "", *, multiline: bool = False, limit: int = INPUT_LIMIT) -> Json:
    made = {"type": "plain_text_input", "action_id": "value", "multiline": multiline, "max_length": limit}
    return made | ({"initial_value": fit(value, limit)} if value else {})


def short_text_box(value: str) -> Json:
    """An imported text may be longer than one that is typed, and opening it mustn't cut it."""
    return text_box(value, limit=SHORT_LIMIT if 2 * len(value) <= SHORT_LIMIT else INPUT_LIMIT)


def date_box(value: date | None = None, action: str = "value") -> Json:
    return {"type": "datepicker", "action_id": action} | ({"initial_date": value.isoformat()} if value else {})


def user_box(user: str = "", action: str = "value", placeholder: str = "Choose someone") -> Json:
    made = {"type": "users_select", "action_id": action, "placeholder": plain(placeholder)}
    return made | ({"initial_user": user} if user else {})


def pager(action: str, ref: str, page: int, *, has_more: bool) -> list[Json]:
    """Previous and Next, where there are such pages. Their value is `ref/page`."""
    buttons = [button("Previous", action, f"{ref}/{page - 1}")] if page else []
    buttons += [button("Next", action, f"{ref}/{page + 1}")] if has_more else []
    return [actions(*buttons)] if buttons else []


def modal(title: str, blocks: Iterable[Json], *, form: str = "", submit: str = "Save", metadata: str = "") -> Json:
    """With `form`, the ID that its submission is routed by. `metadata` holds record IDs."""
    view = {
        "type": "modal",
        "title": plain(title, 24),
        "close": plain("Cancel" if form else "Close"),
        "blocks": list(blocks)[:MOST_VIEW_BLOCKS],
        "private_metadata": metadata,
    }
    return view | ({"callback_id": form, "submit": plain(submit, 24)} if form else {})


def note(title: str, text: str) -> Json:
    """A modal that only says something."""
    return modal(title, [section(escape(text))])
