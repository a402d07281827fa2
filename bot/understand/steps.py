"""The steps that a message reports: in its own words, or by their numbers in the bot's last answer."""

import re
from collections.abc import Iterator

from bot.understand import cues
from memory.values.sentences import sentences
from memory.values.understanding import Remedy, Standing, StepNumbers

_ORDINALS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_NUMBERED = re.compile(
    r"\b(?:step|option|suggestion)s? ?#?(?P<numbers>\d(?: ?(?:,|&|and) ?\d)*)(?!\w|\.\d)|"
    rf"\b(?P<ordinal>{'|'.join(_ORDINALS)}) (?:one|step|option|suggestion|fix)\b",
    re.IGNORECASE,
)
_ALL = re.compile(
    r"\b(?:(?:tried|did) (?:both|all(?: of)?(?: (?:that|those|these|them))?)(?=\s*(?:$|[,.;!]|already|but))|"
    r"(?:none|neither) of (?:that|those|these|them) (?:work|help))",
    re.IGNORECASE,
)
_DONE = re.compile(r"\b(?:tried|did|done|already)\b", re.IGNORECASE)
_PART = re.compile(r", (?!\d)| but ")
_CONTINUES = re.compile(r"(?:and|also|then|plus)\b", re.IGNORECASE)
_SUGGESTS = re.compile(r"\b(?:try|(?:did|have) (?:you|they|he|she) tr(?:y|ied)) (?:to )?([^?\n]+)\W*$", re.IGNORECASE)


def numbers_in(text: str) -> Iterator[StepNumbers]:
    """ "Step 2 worked", "tried all that"."""
    said = [part for sentence in sentences(text[:1000]) for part in _PART.split(sentence) if not cues.asks(part)]
    for part in said:
        is_done = _NUMBERED.search(part) and (_DONE.search(part) or cues.says_it_failed(part))
        if is_done or _ALL.search(part):
            yield StepNumbers(_numbers(part))
    credited = [part for part in said if _NUMBERED.search(part) and not cues.says_it_failed(part)]
    if credited and cues.says_it_works(text):
        yield StepNumbers(_numbers(credited[-1]), worked=True)


def remedy_in(text: str) -> Remedy | None:
    """The words that would be the fix if the thread ended here."""
    if not cues.is_a_fix(text):
        return None
    if cues.says_what_was_done(text) and not cues.only_looked(text):
        return Remedy(text, Standing.DONE, continues=bool(_CONTINUES.match(text)))
    if not cues.asks(text) and (cues.explains_the_cure(text) or cues.only_looked(text)):
        return Remedy(text, Standing.EXPLAINED)
    suggested = _SUGGESTS.search(text[:1000])
    step = suggested[1].strip(" .!") if suggested else ""
    return Remedy(step, Standing.SUGGESTED) if cues.is_a_fix(step) else None


def _numbers(part: str) -> tuple[int, ...]:
    return tuple(
        int(number)
        for found in _NUMBERED.finditer(part)
        for number in re.findall(r"\d", found["numbers"] or str(_ORDINALS[found["ordinal"].lower()]))
    )
