"""Stretches of a text, and putting placeholders in their place."""

import re
from collections.abc import Iterable

Span = tuple[int, int]
Labelled = tuple[int, int, str]

MASK = "[masked]"
PLACEHOLDER = re.compile(
    r"\[(?:masked|(?:another )?customer|person|account|phone|e-mail|address|host|ip address|device)\]"
)


def replace(text: str, spans: Iterable[Labelled]) -> str:
    """Spans that overlap become one placeholder: that of the earliest, then the longest, then the first given."""
    pieces, position = [], 0
    for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position and end > start:
            pieces += [text[position:start], label]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def before(match: re.Match[str], reach: int = 40) -> str:
    return match.string[max(0, match.start() - reach) : match.start()]


def whole_words(pattern: str) -> re.Pattern[str]:
    """In any case. Underscores and digits end a word, as in `wpa_psk` and `OTP4821`."""
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)
