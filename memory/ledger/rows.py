"""Turning rows into values, and users' text into something fit to store."""

import re
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import RowMapping

from memory.privacy.masking import mask_secrets

Value = TypeVar("Value")

MAX_TEXT = 40_000
_ADAPTERS: dict[type, TypeAdapter[Any]] = {}
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def clean(text: str) -> str:
    """The one write path for words: secrets masked, nothing that a database refuses, at most `MAX_TEXT` characters."""
    return mask_secrets(_UNSTORABLE.sub("", text[: MAX_TEXT + 100]).strip())[:MAX_TEXT]


def as_value(kind: type[Value], row: RowMapping | dict[str, object]) -> Value:
    """Build a dataclass from the row's columns of the same names."""
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    value: Value = _ADAPTERS[kind].validate_python(dict(row))
    return value
