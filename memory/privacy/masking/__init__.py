"""Takes secrets out of text before it is stored, logged or sent anywhere.

Every rule looks a bounded distance from its anchor, so the time taken grows in step with the text.
"""

import re
from collections.abc import Iterable

from memory.privacy.masking import keys, numbers, passwords
from memory.privacy.spans import MASK, Span, replace

__all__ = ["MASK", "mask_reply", "mask_secrets"]

_RULES = (numbers.long_numbers, numbers.codes, passwords.labelled, passwords.logins, keys.find)
_ASKS = re.compile(
    r"\?|\b(?:whats?|pls|please|(?:shar|sen[dt]|tell|giv|ask|need|read|request|provid|confirm|enter|get|wait)"
    r"(?:e|e?[sd]|ing)?)\b",
    re.IGNORECASE,
)


def mask_secrets(text: str) -> str:
    """The text with cards, CVVs, PINs, one-time codes, passwords, keys and Aadhaar numbers replaced by `MASK`.

    Masking masked text changes nothing.
    """
    # Masking shortens text, which can bring another secret within reach of a label; real text settles at once.
    for _ in range(8):
        masked = _blank(text, (span for rule in _RULES for span in rule(text)))
        if masked == text:
            break
        text = masked
    return text


def mask_reply(text: str, previous: str) -> str:
    """`mask_secrets`, and also a bare code or password that answers a `previous` message asking for one."""
    text = mask_secrets(text)
    if len(text.split()) > 12 or not _ASKS.search(previous):
        return text
    return mask_secrets(_blank(text, [*numbers.in_reply(text, previous), *passwords.in_reply(text, previous)]))


def _blank(text: str, spans: Iterable[Span]) -> str:
    return replace(text, ((start, end, MASK) for start, end in spans))
