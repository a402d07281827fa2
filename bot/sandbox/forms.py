"""The values that people put into elements: text, a date, a user ID, an option, or a list of options."""

import copy
import re
import secrets
from collections.abc import Iterator
from typing import Any

from bot.sandbox.limits import elements_of
from bot.sandbox.refusal import Json

# Values by block_id, then action_id.
Values = dict[str, dict[str, Any]]

# For each element that holds a value: the key of its initial value, and its key in a payload.
_KEYS = {
    "plain_text_input": ("initial_value", "value"),
    "number_input": ("initial_value", "value"),
    "static_select": ("initial_option", "selected_option"),
    "external_select": ("initial_option", "selected_option"),
    "radio_buttons": ("initial_option", "selected_option"),
    "checkboxes": ("initial_options", "selected_options"),
    "users_select": ("initial_user", "selected_user"),
    "datepicker": ("initial_date", "selected_date"),
}


def with_ids(blocks: list[Json]) -> list[Json]:
    """A copy in which, as in Slack, every block and element has an ID."""
    blocks = copy.deepcopy(blocks)
    for block in blocks:
        block.setdefault("block_id", secrets.token_hex(3))
        for element in elements_of(block):
            element.setdefault("action_id", secrets.token_hex(3))
    return blocks


def _holders(blocks: list[Json]) -> Iterator[tuple[str, Json]]:
    return ((block["block_id"], e) for block in blocks for e in elements_of(block) if e["type"] in _KEYS)


def carried_over(blocks: list[Json], before: Values) -> Values:
    """The values of `blocks`. An element whose IDs are in `before` keeps that value, whatever its initial one says."""
    values: Values = {}
    for block_id, element in _holders(blocks):
        initial = element.get(_KEYS[element["type"]][0])
        action_id = element["action_id"]
        values.setdefault(block_id, {})[action_id] = before.get(block_id, {}).get(action_id, initial)
    return values


def reported(element: Json, value: Any) -> Json:
    """One element's value as a payload spells it."""
    kind = element["type"]
    if kind == "button":
        return {name: element[name] for name in ("type", "text", "value", "style", "url") if name in element}
    if kind == "feedback_buttons":  # its value names the button that was pressed
        return {"type": kind, "text": element[value]["text"], "value": element[value]["value"]}
    key = "selected_option" if kind == "overflow" else _KEYS[kind][1]
    return {"type": kind, key: value or ([] if kind == "checkboxes" else None)}


def state(blocks: list[Json], values: Values) -> Json:
    """The `state` of a view or a message."""
    values = carried_over(blocks, values)
    spelled: Values = {}
    for block_id, element in _holders(blocks):
        action_id = element["action_id"]
        spelled.setdefault(block_id, {})[action_id] = reported(element, values[block_id][action_id])
    return {"values": spelled}


def _complaint(element: Json, value: Any) -> str | None:
    if element["type"] == "plain_text_input":
        if len(value) > element.get("max_length", len(value)):
            return f"Enter at most {element['max_length']} characters."
        if len(value) < element.get("min_length", 0):
            return f"Enter at least {element['min_length']} characters."
    if element["type"] == "number_input":
        if not re.fullmatch(r"-?\d+(\.\d+)?" if element["is_decimal_allowed"] else r"-?\d+", value):
            return "Enter a number." if element["is_decimal_allowed"] else "Enter a whole number."
        if not float(element.get("min_value", "-inf")) <= float(value) <= float(element.get("max_value", "inf")):
            return "Enter a number within the allowed range."
    return None


def complaints(blocks: list[Json], values: Values) -> dict[str, str]:
    """What Slack's client objects to before it submits a form, by block_id."""
    found = {}
    for block in blocks:
        if block["type"] == "input":
            value = values[block["block_id"]][block["element"]["action_id"]]
            missing = None if block.get("optional") else "Please complete this required field."
            if complaint := (_complaint(block["element"], value) if value else missing):
                found[block["block_id"]] = complaint
    return found
