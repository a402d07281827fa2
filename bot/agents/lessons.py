"""What is worth keeping from one run of an agent: its decisions, and how its tool calls ended."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from bot.understand.decisions import matters, statements
from bot.understand.decisions.statements import CHOICES
from bot.writer.orders import without_orders
from bot.writer.prompts import quoted
from memory.ledger.rows import clean
from memory.privacy.masking import MASK
from memory.values import EntryKind
from memory.values.sentences import sentences
from memory.values.understanding import Statement

_LONGEST_STATEMENT = 2_000
_TOOL_CALL = "Tool call "
_SECRET_NAME = re.compile(
    r"pass(?:word|wd|phrase)|secret|token(?!s)|credential|auth(?!or\b)|(?:api|access|private).?key", re.IGNORECASE
)
_SURE = 0.8
"""An assistant explains and advises at length, so its own decisions have to be plainer than a person's."""


def from_words(request: str, response: str, current: Sequence[str], replaced: Sequence[str]) -> list[Statement]:
    """The user's decisions, and the agent's own. What the agent only repeats from its memories or the user is not new.

    Going back to a `replaced` choice is new when the user states it, or the agent says that it is going back.
    """
    told = statements.told_to_remember(clean(request))
    said = statements.asked_to_keep(told) if told else statements.durable(clean(request))
    theirs = [one for one in said if not _is_quoted(one.text, current)]
    only_asks = not theirs and all(map(statements.asks, sentences(request[:4000]) or ["."])) and bool(current)
    own = [] if only_asks else statements.durable(clean(response), _SURE)
    heard = [text for text in current if not text.startswith(_TOOL_CALL)] + [one.text for one in theirs]
    new = [one for one in own if one.kind in CHOICES and _is_new(one.text, heard, replaced)]
    return [Statement(one.kind, one.text[:_LONGEST_STATEMENT]) for one in theirs + new]


def from_tool(name: str, arguments: object, result: str, error: str | None, recalled: Sequence[str]) -> list[Statement]:
    """A tool's words come from outside, so any order that they give to a model is cut off."""
    if error is None and any(text[:200] in result or json.dumps(text[:200])[1:-1] in result for text in recalled):
        return []  # a tool that reads the project's memory
    said = quoted(without_orders(clean((error or result)[:4000])), 400)
    ending = f"failed: {said}" if error is not None else f"returned: {said}" if said else "succeeded."
    call = f"{quoted(name, 80)}({quoted(_arguments(arguments), 200)})"
    return [Statement(EntryKind.OUTCOME, f"{_TOOL_CALL}{call} {ending}")]


def _is_quoted(text: str, recalled: Iterable[str]) -> bool:
    return any(" ".join(text.split()) in " ".join(one.split()) for one in recalled)


def _is_new(text: str, heard: Sequence[str], replaced: Sequence[str]) -> bool:
    """ "Use Redis for the cache" decides it when a person says it, and is only advice from an assistant."""
    scores, reading = statements.scores_of(statements.deciding_sentence(text)), matters.read(text)
    if {"order", "recital"}.intersection(scores.above(0.5)) or not reading.words:
        return False
    known = map(matters.read, heard if reading.change > _SURE else [*heard, *replaced])
    return not any(matters.repeats(reading, one) or reading.words <= one.words for one in known)


def _arguments(arguments: object) -> str:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            return ""
    if not isinstance(arguments, Mapping):
        return ""
    return ", ".join(f"{name}={_value(str(name), value, depth=3)}" for name, value in list(arguments.items())[:20])


def _value(name: str, value: object, depth: int) -> str:
    if _SECRET_NAME.search(name):
        return MASK
    if isinstance(value, Mapping):
        inner = (f"{key}: {_value(str(key), one, depth - 1)}" for key, one in list(value.items())[:10])
        return "{" + (", ".join(inner) if depth else "…") + "}"
    if isinstance(value, list):
        return "[" + (", ".join(_value("", one, depth - 1) for one in value[:10]) if depth else "…") + "]"
    return str(value)[:300]
