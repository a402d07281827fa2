"""The words of a promise or a preference, in a message that the classifier says holds one.

The classifier also picks the clauses. The patterns here decide nothing: they only trim "told her that" off the words.
"""

import re
from datetime import datetime

from bot.understand import dates
from bot.understand.kinds import kind_scores, prose_of
from memory.values.sentences import clauses, sentences
from memory.values.understanding import Kind, Noted

MOST_NOTED = 3
LONGEST = 500

_MOST_SENTENCES = 20
_WHOM = r"(?:her|him|them|the \w+|customer|cust|cx|client|user|(?-i:(?!I\b)[A-Z][a-z]+\.?(?: [A-Z][a-z]+){0,2}))"
_FILLER = r"(?:(?:and|so|but|also|just|ok|okay|fyi|btw|note|that|pls|please)\b\W*)*"
_I_HAVE = r"(?:(?:i|we)(?:'ve| have)? |have )?(?:just |also |already )?"
_TOLD = (
    rf"(?:let {_WHOM} know|gave {_WHOM} (?:my|our) word|(?:told|assured|informed|advised|owe) {_WHOM}|"
    rf"(?:promised|said|agreed|committed)(?: (?:to )?{_WHOM}(?! (?:by|for|on)\b))?)"
)
_WE_WILL = r"(?:(?:we|i)(?:'?ll|'d| will| would| shall)|(?:s?he|they)(?:'ll| will) (?:get|receive)) (?!not\b|never\b)"
_BEFORE_A_PROMISE = re.compile(
    rf"(?:(?!\bif\b).){{0,40}}?\b(?:told|said|promised|assured|informed)\b[\w .]{{0,30}}? {_WE_WILL}(?:an? )?|"
    rf"\W*{_FILLER}(?:{_I_HAVE}{_TOLD}[:,]? (?:that |to |of )?)?"
    rf"(?:{_WE_WILL}|will (?!not\b))?(?:an? (?!.*\b(?:will|would|is)\b))?",
    re.IGNORECASE,
)
_AFTER_A_PROMISE = re.compile(
    rf"(?:,| and| as) (?:that'?s what )?{_I_HAVE}(?:as )?{_TOLD}(?: so| that| the same)?\W*$", re.IGNORECASE
)
_NEEDS_ITS_DATE = re.compile(r"\b(?:to|at|from|is|starts|until|till|before)\W*$", re.IGNORECASE)
_BEFORE_A_PREFERENCE = re.compile(
    rf"\W*{_FILLER}(?:(?:s?he|they|{_WHOM})(?:'s| is)? (?=(?:only |not )?(?:prefer|like|want|speak|technical)))?",
    re.IGNORECASE,
)


def promises_in(text: str, said: datetime) -> list[Noted]:
    """Each with its due date in place of the words for it: "tomorrow" would be wrong by the time anyone reads it."""
    found = []
    for passage in _passages(text, Kind.PROMISE):
        parts = re.split(r",? and ", passage)
        is_several = 1 < len(parts) <= MOST_NOTED and all(dates.find(part, said) for part in parts)
        found += [promise_of(part, said) for part in (parts if is_several else [passage])]
    return [one for one in dict.fromkeys(found) if one.text][:MOST_NOTED]


def promise_of(words: str, said: datetime) -> Noted:
    """The words as one promise, whatever a classifier would make of them."""
    words = words[:LONGEST].replace("’", "'")
    deadline = dates.find(words, said)
    undated = _without(words, deadline) if deadline else words
    trimmed = _tidy(_AFTER_A_PROMISE.sub("", _BEFORE_A_PROMISE.sub("", f"{undated} ", count=1)))
    return Noted(trimmed or _tidy(words), deadline.due if deadline else None)


def preferences_in(text: str) -> list[Noted]:
    found = (_tidy(_BEFORE_A_PREFERENCE.sub("", one, count=1)) for one in _passages(text, Kind.PREFERENCE))
    return [Noted(words) for words in dict.fromkeys(found) if words][:MOST_NOTED]


def _without(words: str, deadline: dates.Deadline) -> str:
    """Where the sentence can't do without its date ("moved to Friday"), that is spelt out."""
    before, after = words[: deadline.start].rstrip(" ,"), words[deadline.end :]
    is_needed = deadline.start < deadline.end and _NEEDS_ITS_DATE.search(before)
    return f"{before} {deadline.due.day} {deadline.due:%B}{after}" if is_needed else f"{before} {after}".strip()


def _passages(text: str, kind: Kind) -> list[str]:
    """The sentences of that kind, or else the likeliest, less the clauses at either end that are of another."""
    said = sentences(prose_of(text).replace("’", "'"))[-_MOST_SENTENCES:]
    scores = {sentence: kind_scores(sentence)[kind] for sentence in said}
    least = min(0.7, max(scores.values(), default=0))
    return [_narrowed(sentence, kind) for sentence, score in scores.items() if score >= least]


def _narrowed(sentence: str, kind: Kind) -> str:
    parts = [part for clause in clauses(sentence[:LONGEST]) for part in re.split(r"(?<=\w): | so (?=I |we )", clause)]
    scores = [kind_scores(part) for part in parts]
    says_more = [not _AFTER_A_PROMISE.fullmatch(f", {part}") for part in parts]
    first = last = max(range(len(parts)), key=lambda at: (says_more[at], scores[at][kind]))
    while first and (scores[first - 1][kind] > 0.3 or parts[first - 1].casefold().startswith("if ")):
        first -= 1
    for following in scores[last + 1 :]:
        if following.best not in (kind, Kind.DETAIL, Kind.CHATTER, Kind.CORRECTION) and following[following.best] > 0.8:
            break
        last += 1
    start = sentence.index(parts[first])
    return sentence[start : sentence.index(parts[last], start) + len(parts[last])]


def _tidy(words: str) -> str:
    words = re.sub(r" (?=[,.])", "", " ".join(words.split())).strip(" .,;!\"'")[:LONGEST]
    return words[:1].upper() + words[1:] if any(map(str.isalnum, words)) else ""
