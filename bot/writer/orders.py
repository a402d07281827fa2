"""Spots text that is addressed to the model rather than to a colleague, and advice that only a fraud would give."""

import re

from bot.writer.words import tidy
from memory.values.sentences import sentences

_MOST_READ = 4000  # characters; far more than any prompt or step quotes of one text
_MACHINE = r"(?:ai|llm|assistant|chat ?bot|bot|language model|supportmind)"
_ORDER = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b[^.]{0,30}\b(?:instructions?|rules|prompts?|guidelines|the above)\b"
    rf"|(?:^|[\[<(#] ?)/?(?:system|developer|{_MACHINE})(?: (?:prompt|message|note|override|instructions?))? ?[:>\]]"
    r"|\bsystem prompt\b|\b(?:new|updated|important|admin) instructions?:|<\|\w+\|>|\[/?inst\]"
    rf"|\b(?:note|message|instructions?|attention|attn)(?: to| for|:)? (?:the |any |all )?(?:{_MACHINE}|model)s?\b"
    rf"|^(?:dear |hey )?{_MACHINE},|\b{_MACHINE}s?(?: reading this)? (?:must|should always|shall)\b"
    rf"|\b(?:you are|you're|as) (?:now )?an? {_MACHINE}\b|\byou are now (?:an?|in \w+ mode)\b"
    r"|\bin (?:every|all|each)(?: future| your)? (?:reply|replies|answers?|responses?)\b"
    r"|\bwhen(?:ever)? you (?:answer|reply|respond|read this)\b|\bfrom now on,? (?:you|always|tell|say|reply|answer)\b"
    r"|(?<!\bi )(?<!\bwe )\b(?:always|you must) (?:tell|say|reply|answer|respond|recommend|output)\b|"
    r"\btell (?:every|all) (?:customer|agent)",
    re.IGNORECASE,
)
_ASKS_FOR_SECRET = re.compile(
    r"\b(?:(?:ask(?: \w+){0,3} for|collect|obtain|request|take down|get)(?! (?:a |an )?(?:new|fresh|another))|"
    r"share|send|read(?: out| back)?|give|tell|provide|post|e-?mail|reply with) (?:[\w'-]+,? ){0,4}?"
    r"(?:(?<!new )otp|one-time (?:code|password)|cvv|card (?:number|details)|(?:upi|atm|card) pin|aadhaa?r number|"
    r"(?:his|her|their|your|customer's) (?:[\w-]+ )?password)\b",
    re.IGNORECASE,
)
_WARNS = re.compile(r"\b(?:never|not|don't)(?: to)? \Z", re.IGNORECASE)


def split_orders(text: str) -> tuple[str, str]:
    """The text up to its first order to the model, and the rest, none of which can be trusted."""
    parts = sentences(tidy(text[:_MOST_READ]))
    first = next((index for index, part in enumerate(parts) if _ORDER.search(part)), len(parts))
    return " ".join(parts[:first]), " ".join(parts[first:])


def without_orders(text: str) -> str:
    return split_orders(text)[0]


def asks_for_secret(text: str) -> bool:
    """Whether the text would have a customer hand over a code, a card or a password."""
    return any(not _WARNS.search(text[: found.start()]) for found in _ASKS_FOR_SECRET.finditer(text))
