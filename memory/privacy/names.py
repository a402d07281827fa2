"""How sure it is, from its place in a sentence, that a word or a number names a customer."""

import re
from enum import IntEnum

from memory.values.identifiers import TITLES, WORD, fold
from memory.values.phrasing import ORDINARY_WORDS


class Sureness(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


_AS_AMOUNT = re.compile(r" ?(?:/-|(?:rs|inr|rupees|was|got|debited|deducted|charged|paid)\b)", re.IGNORECASE)
_ID_CUE = re.compile(
    r"(?:#|\b(?:ticket|tkt|case|account|acct|acc|a/c|id|customer|cust|cx|no|number)[.:# ]{0,3})$", re.IGNORECASE
)
_NAME_CUE = re.compile(
    rf"\b(?:for|from|about|re|customer|cust|cx|client|{'|'.join(sorted(TITLES))})[.:]? $", re.IGNORECASE
)
SPEAKS = re.compile(
    r" (?:(?:also|just|now|is|are|has|have|keeps?) )?(?:says?|said|saying|call(?:ed|ing)|calls(?= (?:in|about|again))|"
    r"rang|wrote|writes|(?:e-?)?mailed|reported|reports(?= (?:that|an?|the|no|their|they)\b)|wants?|ask(?:s|ed|ing)|"
    r"complain(?:s|ed|ing)|confirm(?:s|ed)|chasing|escalat(?:ed|ing)|seeing|thinks?)\b",
    re.IGNORECASE,
)
"""What follows a name whose bearer does what only people and companies do."""
_DOES_SOMETHING = re.compile(
    r"['\u2019]s\b|\s*[(,\u2013\u2014]|\s+(?:-|says|said|call(?:ed|s|ing)|rang|wrote|is|was|has|had|can(?:not|['\u2019]t)|"
    r"report(?:s|ed)|wants|needs|ask(?:s|ed|ing)|complain\w+|from|here|again)(?!\w)",
    re.IGNORECASE,
)
_MODEL_NUMBER = re.compile(r" [A-Z]{1,3}\d{1,4}[A-Za-z]{0,2}(?![\w-])")
_BRAND = re.compile(r"\b[A-Z]{1,3}-[A-Z][a-z]+ \Z")
_LABEL = re.compile(r"^\W*+([^\W\d_][^\d:\n,?!]{1,60}?)\s{0,20}(?::(?!//)|\s[-\u2013\u2014]\s)")


def label(text: str) -> str:
    """The name-like words before the colon in "Some Name: what they said", if the message has that form."""
    found = _LABEL.match(text)
    words = WORD.findall(found[1]) if found else []
    return " ".join(word for word in words if not is_ordinary(word)) if len(words) <= 4 else ""


def is_ordinary(word: str) -> bool:
    return fold(word) in ORDINARY_WORDS or fold(word) in TITLES


def is_in_product_name(text: str, start: int, end: int) -> bool:
    """ "Archer" is a family name, but not in "Archer C6" or "TP-Link Archer"."""
    return bool(_MODEL_NUMBER.match(text, end) or _BRAND.search(text[max(0, start - 20) : start]))


def as_id(text: str, start: int, end: int) -> Sureness:
    """A short plain number is an amount or an error code unless something calls it an ID."""
    token, before = text[start:end], text[max(0, start - 20) : start]
    if _ID_CUE.search(before) or (not before.strip() and text[end : end + 1] in ("", ":")):
        return Sureness.YES
    if token.isdigit():
        is_long, opens = len(token) > 4, not before.strip() and not _AS_AMOUNT.match(text, end)
        if len(token) > 6 or (is_long and opens):
            return Sureness.YES
        return Sureness.MAYBE if is_long or opens else Sureness.NO
    return Sureness.NO if is_ordinary(token) else Sureness.YES


def as_full_name(words: list[str]) -> Sureness:
    """Two words of one name are that name, unless they are plain prose ("will mark")."""
    if not all(map(is_ordinary, words)) or not any(word.islower() for word in words):
        return Sureness.YES
    return Sureness.NO


def as_first_name(text: str, start: int, end: int) -> Sureness:
    """One word of a name. Beside another name ("Asha Rao" where we know Asha Nair) it may well be someone else."""
    word, before, after = text[start:end], text[max(0, start - 40) : start], text[end : end + 40]
    opens = not any(map(str.isalnum, before))
    if is_ordinary(word):
        if is_in_product_name(text, start, end):
            return Sureness.NO
        starts_sentence = opens or before.rstrip(" ")[-1:] in ".?!:\n"
        is_named = not word.islower() and (not starts_sentence or _DOES_SOMETHING.match(after))
        return Sureness.MAYBE if is_named or (opens and after.startswith(":")) else Sureness.NO
    neighbours = [re.search(rf"({WORD.pattern}) $", before), re.match(rf" ({WORD.pattern})", after)]
    labelled = label(text[:100]).split()
    if (word in labelled and len(labelled) > 1) or any(
        found and found[1].istitle() and len(found[1]) > 1 and not is_ordinary(found[1]) for found in neighbours
    ):
        return Sureness.MAYBE
    is_addressed = opens or _NAME_CUE.search(before) or _DOES_SOMETHING.match(after)
    return Sureness.YES if is_addressed or not word.islower() else Sureness.MAYBE
