"""Turning rows into values, and users' text into something fit to store."""

import re
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from pydantic import TypeAdapter
from sqlalchemy import RowMapping


from memory.masking import mask_secrets

Value = TypeVar("Value")

MAX_TEXT = 40_000
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def clean(text: str) -> str:
    """The one write path for words: secrets masked, nothing that a database refuses, at most `MAX_TEXT` characters."""
    return mask_secrets(_UNSTORABLE.sub("", text[: MAX_TEXT + 100]).strip())[:MAX_TEXT]


@cache
def _validator(kind: type) -> Callable[[object], object]:
    return TypeAdapter(kind).validate_python


def as_value(kind: type[Value], row: RowMapping | dict[str, object]) -> Value:
    """Build a dataclass from the row's columns of the same names."""
    return _validator(kind)(dict(row))  # type: ignore[return-value]
