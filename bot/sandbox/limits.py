"""Block Kit's rules, for the blocks that the page can draw. Anything else is refused, so it cannot pass unseen."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from bot.sandbox.refusal import Json, RefusedError
from bot.sandbox.text import text_objects

# A rule takes a value and its JSON pointer, and yields what is wrong with it.
Rule = Callable[[Any, str], Iterator[str]]

MESSAGE_CHARACTERS = 13_200
VIEW_BYTES = 250_000


def _problem(what: str, at: str) -> str:
    return f"[ERROR] {what} [json-pointer:{at}]"


def _that(holds: Callable[[Any], object], otherwise: str) -> Rule:
    def rule(value: Any, at: str) -> Iterator[str]:
        if not holds(value):
            yield _problem(otherwise, at)

    return rule


def _string(most: int, least: int = 1) -> Rule:
    return _that(lambda v: isinstance(v, str) and least <= len(v) <= most, f"must be {least} to {most} characters")


def _matching(pattern: str, what: str) -> Rule:
    return _that(lambda v: isinstance(v, str) and re.fullmatch(pattern, v), f"must be {what}")


def _list(item: Rule, most: int, least: int = 1) -> Rule:
    def rule(value: Any, at: str) -> Iterator[str]:
        if not isinstance(value, list) or not least <= len(value) <= most:
            yield _problem(f"must be a list of {least} to {most} items", at)
            return
        for index, child in enumerate(value):
            yield from item(child, f"{at}/{index}")

    return rule


def _object(required: dict[str, Rule], **optional: Rule) -> Rule:
    rules = required | optional

    def rule(value: Any, at: str) -> Iterator[str]:
        if not isinstance(value, dict):
            yield _problem("must be an object", at)
            return
        yield from (_problem(f"missing required field: {name}", at) for name in required if name not in value)
        for name, child in value.items():
            if name in rules:
                yield from rules[name](child, f"{at}/{name}")
            else:
                yield _problem(f"invalid additional property: {name}", at)

    return rule


def _typed(kinds: dict[str, Rule]) -> Rule:
    def rule(value: Any, at: str) -> Iterator[str]:
        kind = value.get("type") if isinstance(value, dict) else None
        if isinstance(kind, str) and kind in kinds:
            yield from kinds[kind]({name: child for name, child in value.items() if name != "type"}, at)
        else:
            yield _problem(f"unsupported type {kind!r}: the sandbox takes {', '.join(kinds)} here", at)

    return rule


_FLAG = _that(lambda v: isinstance(v, bool), "must be true or false")
_LENGTH = _that(lambda v: isinstance(v, int) and 0 <= v <= 3000, "must be a number up to 3000")
_NUMBER = _matching(r"-?\d+(\.\d+)?", "a number in a string")
_ID = _string(255)


def _text(most: int, *, mrkdwn: bool = False) -> Rule:
    plain = {"plain_text": _object({"text": _string(most)}, emoji=_FLAG)}
    return _typed(plain | ({"mrkdwn": _object({"text": _string(most)}, verbatim=_FLAG)} if mrkdwn else {}))


def _option(*, mrkdwn: bool = False, **more: Rule) -> Rule:
    label = _text(75, mrkdwn=mrkdwn)
    return _object({"text": label, "value": _string(150)}, description=label, **more)


_CONFIRM = _object(
    {"text": _text(300, mrkdwn=True)},
    title=_text(100),
    confirm=_text(30),
    deny=_text(30),
    style=_matching("primary|danger", "primary or danger"),
)
_OPTIONS = _list(_option(), 100)
_GROUPS = _list(_object({"label": _text(75), "options": _OPTIONS}), 100)
_TICKS = _list(_option(mrkdwn=True), 10)
_CHOSEN = {"action_id": _ID, "confirm": _CONFIRM, "focus_on_load": _FLAG}
_PICKED = _CHOSEN | {"placeholder": _text(150)}
_TYPED = {
    "action_id": _ID,
    "placeholder": _text(150),
    "focus_on_load": _FLAG,
    "dispatch_action_config": _object({"trigger_actions_on": _list(_ID, 2)}),
}
_CHOICES = {
    "static_select": _object({}, options=_OPTIONS, option_groups=_GROUPS, initial_option=_option(), **_PICKED),
    "external_select": _object({}, initial_option=_option(), min_query_length=_LENGTH, **_PICKED),
    "users_select": _object({}, initial_user=_matching(r"[UW][A-Z\d]+", "a user ID"), **_PICKED),
    "datepicker": _object({}, initial_date=_matching(r"\d{4}-\d\d-\d\d", "YYYY-MM-DD"), **_PICKED),
    "radio_buttons": _object({"options": _TICKS}, initial_option=_option(mrkdwn=True), **_CHOSEN),
    "checkboxes": _object({"options": _TICKS}, initial_options=_TICKS, **_CHOSEN),
}
_CLICKED = {
    "button": _object(
        {"text": _text(75)},
        action_id=_ID,
        value=_string(2000),
        url=_string(3000),
        style=_matching("primary|danger", "primary or danger"),
        confirm=_CONFIRM,
        accessibility_label=_string(75),
    ),
    "overflow": _object({"options": _list(_option(url=_string(3000)), 5)}, action_id=_ID, confirm=_CONFIRM),
}
_INPUTS = {
    "plain_text_input": _object(
        {}, initial_value=_string(3000, 0), multiline=_FLAG, min_length=_LENGTH, max_length=_LENGTH, **_TYPED
    ),
    "number_input": _object(
        {"is_decimal_allowed": _FLAG}, initial_value=_NUMBER, min_value=_NUMBER, max_value=_NUMBER, **_TYPED
    ),
}
_ACTION = _typed(_CLICKED | _CHOICES)
_OPINION = _object({"text": _text(75), "value": _string(2000)}, accessibility_label=_string(75))
_FEEDBACK = _object({"positive_button": _OPINION, "negative_button": _OPINION}, action_id=_ID)
_BLOCK = _typed(
    {
        "section": _object(
            {},
            block_id=_ID,
            text=_text(3000, mrkdwn=True),
            fields=_list(_text(2000, mrkdwn=True), 10),
            accessory=_ACTION,
            expand=_FLAG,
        ),
        "context": _object({"elements": _list(_text(3000, mrkdwn=True), 10)}, block_id=_ID),
        "actions": _object({"elements": _list(_ACTION, 25)}, block_id=_ID),
        "context_actions": _object({"elements": _list(_typed({"feedback_buttons": _FEEDBACK}), 5)}, block_id=_ID),
        "divider": _object({}, block_id=_ID),
        "header": _object({"text": _text(150)}, block_id=_ID),
        "input": _object(
            {"label": _text(2000), "element": _typed(_INPUTS | _CHOICES)},
            block_id=_ID,
            hint=_text(2000),
            optional=_FLAG,
            dispatch_action=_FLAG,
        ),
    }
)
_ANY_VIEW = {"private_metadata": _string(3000, 0), "callback_id": _string(255, 0), "external_id": _string(255, 0)}
_VIEWS = {
    "home": _object({"blocks": _list(_BLOCK, 100, 0)}, **_ANY_VIEW),
    "modal": _object(
        {"title": _text(24), "blocks": _list(_BLOCK, 100, 0)},
        submit=_text(24),
        close=_text(24),
        clear_on_close=_FLAG,
        notify_on_close=_FLAG,
        **_ANY_VIEW,
    ),
}


def elements_of(block: Json) -> list[Json]:
    """The block's interactive elements."""
    if block["type"] in ("actions", "context_actions"):
        return list(block["elements"])
    return [block[name] for name in ("accessory", "element") if name in block]


def options_of(holder: Json) -> list[Json]:
    """The options of an element or of a picker's answer, grouped or not."""
    return [option for group in holder.get("option_groups", [holder]) for option in group.get("options", [])]


def _repeated(items: list[Json], name: str, at: str) -> Iterator[str]:
    counts = Counter(item[name] for item in items if name in item)
    yield from (_problem(f'`{name}` "{value}" already exists', at) for value, count in counts.items() if count > 1)


def _contradictions(blocks: list[Json], root: str) -> Iterator[str]:
    yield from _repeated(blocks, "block_id", root)
    for index, block in enumerate(blocks):
        at = f"{root}/{index}"
        if block["type"] == "section" and not block.keys() & {"text", "fields"}:
            yield _problem("must define either `text` or `fields`", at)
        yield from _repeated(elements_of(block), "action_id", at)
        for element in elements_of(block):
            if element["type"] == "static_select" and ("options" in element) == ("option_groups" in element):
                yield _problem("must define either `options` or `option_groups`", at)
            initial = [element["initial_option"]] if "initial_option" in element else element.get("initial_options", [])
            if element["type"] != "external_select" and any(one not in options_of(element) for one in initial):
                yield _problem("an initial option must exactly match one of the options", at)
            if len(element.get("initial_value", "")) > element.get("max_length", 3000):
                yield _problem("`initial_value` is longer than `max_length`", at)


def check_blocks(blocks: Any) -> None:
    """Refuses a message's blocks as chat.postMessage would."""
    problems = list(_list(_BLOCK, 50, 0)(blocks, "/blocks")) or list(_contradictions(blocks, "/blocks"))
    if problems:
        raise RefusedError("invalid_blocks", *problems)
    if sum(len(text["text"]) for text in text_objects(blocks)) > MESSAGE_CHARACTERS:
        raise RefusedError("msg_blocks_too_long")


def check_view(view: Any, kind: str) -> None:
    """Refuses a `modal` or `home` view as the views methods would."""
    problems = list(_typed({kind: _VIEWS[kind]})(view, "/view"))
    if not problems:
        problems = list(_contradictions(view["blocks"], "/view/blocks"))
        if kind == "modal" and "submit" not in view and any(block["type"] == "input" for block in view["blocks"]):
            problems.append(_problem("must define `submit` to use an input block in modals", "/view"))
    if problems:
        raise RefusedError("invalid_arguments", *problems)
    if len(json.dumps(view, ensure_ascii=False).encode()) > VIEW_BYTES:
        raise RefusedError("view_too_large")


def check_suggestions(answer: Json) -> None:
    """Refuses an answer to a picker's search that Slack would not show."""
    if problems := list(_object({}, options=_list(_option(), 100, 0), option_groups=_GROUPS)(answer, "")):
        raise RefusedError("invalid_options", *problems)
