"""A text as a classifier sees it: groups of terms, the same in training and in use.

Nothing here decides what a text means. It only spells alike what is alike (two dates, two names, "didn't" and "did
not") so that what was learnt from one wording carries over to another. After a change, run `make train`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise
from pathlib import Path

LONGEST = 2000
"""Of a longer text only the two ends are read, which is where people put what they want."""

_REACH = 4
_PLACEHOLDERS = (
    (r"<@U\w*BOT\w*>", " "),
    (r"<[@!][^>\s]{1,40}>|(?<!\w)@\w+", " _person "),
    (r"https?://\S{1,200}?/(?:tickets?|requests?|cases?|conversations?|browse)/[\w-]*\d(?:\S*[\w/])?", " _reference "),
    (r"https?://\S+", " _link "),
    (r"(?<!\S)[^\s@]{1,64}@[\w-]+\.[\w.-]*\w", " _address "),
    (r"\b\d{1,3}(?:\.\d{1,3}){3}\b", " _host "),
    (r"\b[a-z]{1,6}-\d{2,}\b|#\d{2,}", " _reference "),
    (r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu|thurs?|fri|tomorrow|tmrw?|eod|eow)\b", "_day"),
    (r"\b(?:jan|feb|apr|aug|sept?|oct|nov|dec|(?:janu|febru)ary|march|april|june|july|august)\b", "_month"),
    (r"\b(?:septem|octo|novem|decem)ber\b", "_month"),
    (r"\d+(?:[.,:]\d+)*", "0"),
    (r"\b(?:can'?t|cannot)\b", "can not"),
    (r"\bwon'?t\b", "will not"),
    (r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should)n'?t\b", r"\1 not"),
    (r"'ll\b", " will"),
)
_SPELLINGS = tuple((re.compile(pattern, re.IGNORECASE), spelt) for pattern, spelt in _PLACEHOLDERS)
_TOKEN = re.compile(r":[a-z_+-]+:|\w+(?:'\w+)?|[^\w\s]")
_NEGATES = frozenset({"not", "no", "never", "nothing", "none", "neither", "nor", "without", "nobody", "zero"})
_SUPPOSES = frozenset({"if", "unless", "whether", "hope", "hoping", "hopefully", "maybe", "might", "should", "once"})
_TURNS = frozenset({"but", "however", "though", "yet", "then", "until"})
_ENDS_CLAUSE = frozenset(",.;!?") | _TURNS


def terms_of(text: str, context: Iterable[str] = ()) -> list[list[str]]:
    """Words, letters, context, length and word classes. Each group is weighed by itself, or letters would win."""
    tokens = _tokens(text)
    words = [_masked(token, previous) for previous, token in pairwise([".", *tokens])]
    return [
        [*_phrases(words), *_scoped(words)],
        list(chain.from_iterable(_letters(token.casefold()[:20]) for token in tokens)),
        [f"@{tag}" for tag in context],
        [f"#{len(words).bit_length()}"],
        list(_class_pairs(words)),
    ]


def ends_of(text: str) -> str:
    """At most `LONGEST` characters."""
    return text if len(text) <= LONGEST else f"{text[: LONGEST // 2 - 1]}\n{text[-LONGEST // 2 :]}"


def _tokens(text: str) -> list[str]:
    text = re.sub(r"(?<=\w)[ \t]*\n", ". ", ends_of(text).strip().replace("’", "'"))
    for pattern, spelt in _SPELLINGS:
        text = pattern.sub(spelt, text)
    return _TOKEN.findall(text)


def _masked(token: str, previous: str) -> str:
    is_name = token.istitle() and len(token) > 2 and previous not in ".!?:\"'*-"
    return "_name" if is_name else token.casefold()


def _phrases(words: list[str]) -> Iterator[str]:
    yield from words
    yield from map(" ".join, pairwise(["^", *words, "$"]))
    yield " ".join(["^", *words[:2]])


def _scoped(words: list[str]) -> Iterator[str]:
    """ "Working" is another term after "not" or "hope", up to the end of the clause."""
    scope = ""
    for word in words:
        if word in _ENDS_CLAUSE:
            scope = ""
        elif word in _NEGATES or word in _SUPPOSES:
            scope = "not" if word in _NEGATES else "if"
        elif scope:
            yield f"{scope}/{word}"


def _class_pairs(words: list[str]) -> Iterator[str]:
    """Which classes of word follow which, also over a gap: "told .. we .. will" against "says .. he .. will"."""
    classes = ["^", *map(_class_of, words), "$"]
    for at, first in enumerate(classes):
        if first:
            yield f"={first}"
            yield from (f"={first}>{second}" for second in classes[at + 1 : at + 1 + _REACH] if second)
    known = list(filter(None, classes))
    yield from ("=" + " ".join(known[at : at + 3]) for at in range(len(known) - 2))


def _class_of(word: str) -> str:
    if word in ("?", ",", "_name", "0"):
        return word
    return _word_classes().get(word) or next((f"-{end}" for end in ("ed", "ing") if word[2:].endswith(end)), "")


@cache
def _word_classes() -> dict[str, str]:
    lines = Path(__file__).with_name("word_classes.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(": ") for line in lines if not line.startswith("#"))
    return {word: name for name, words in rows for word in words.split()}


@lru_cache(maxsize=512)  # A message is read whole and clause by clause, by several classifiers.
def _letters(token: str) -> tuple[str, ...]:
    """Pieces of a word, which a misspelt or inflected one shares."""
    padded = f"<{token}>"
    return tuple(f"~{padded[at : at + size]}" for size in (2, 3, 4, 5) for at in range(len(padded) - size + 1))
