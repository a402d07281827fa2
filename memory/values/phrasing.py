"""Whether two pieces of text describe the same step, whoever typed them."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.resources import files

ORDINARY_WORDS = frozenset(files("memory.values").joinpath("ordinary_words.txt").read_text(encoding="utf-8").split())
"""Words that are seldom meant as a name, though someone bears each of them."""

_TOKEN = re.compile(r"\d+(?:\.\d+)+|[^\W_](?:[^\W_]|[\u0900-\u0dff])*")
# What agents wrap around a step, and the many verbs for "set".
_FILLER = frozenset(
    """a after again all already also an and as ask asked at be been by change changed changes changing confirmed
    customer cx did do doing done fine fix fixed fixes for from good got had has have he her him his i in into is issue
    it its just me my now of ok okay our please problem put resolved s set setting she so solved sorted switch switched
    switching that the their them then they this to told tried try trying use used using was we were which with work
    worked working works you your""".split()  # noqa: SIM905
)
_NEGATIONS = frozenset({"not", "no", "never", "without"})
_UP = "enable activate allow grant add raise increase upgrade extend open start resume show tick attach include accept"
_DOWN = """off disable deactivate deny revoke remove delete lower decrease reduce downgrade shorten close stop pause
    hide untick detach exclude reject"""
_TURNS_ON = re.compile(r"\b(?:turn|switch|toggl|power)\w* (?:\S+ ){0,3}on\b|\bon\W*$")
_CLAUSE_END = re.compile(r"[,;.!?](?: |$)|\n| (?:and|then|but) ")
_SENTENCE_END = re.compile(r"[;.!?](?: |$)|\n| (?:and|but) (?!then )")
# What stands between where a thing was and where it goes, or between an earlier step and a later. Then the reverse.
_FORWARDS = re.compile(r"\b(?:to|into|onto|with|for|before|then)\b|[-=]>|→")
_BACKWARDS = re.compile(r"\b(?:from|after|instead of|rather than|in place of)\b|<-|←")
_PIVOT = re.compile(f"({_FORWARDS.pattern}|{_BACKWARDS.pattern})")
_CHANGES = re.compile(r"\b(?:chang|switch|set)")
_REACH = 4
_PUNCTUATION = ".,;:!?\"'`*_()“”‘’…।"
_SYNONYMS = {"reboot": "restart", "rtr": "router", "fw": "firmwar", "pwd": "password"}


def _stem(word: str) -> str:
    if len(word) > 3 and word.isalpha() and not word.endswith("ss"):
        word = re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)
        word = re.sub(r"(?<=\w{2})([gnpt])\1$", r"\1", word)
    return _SYNONYMS.get(word, word)


def key_words(text: str) -> list[str]:
    """The stems that carry a step's meaning, in order, each once."""
    text = re.sub(r"\[[a-z -]+\]", " ", text.casefold().replace("n't", " not").replace("wi-fi", "wifi"))
    return list(dict.fromkeys(_stem(word) for word in _TOKEN.findall(text) if word not in _FILLER))


def fingerprint(text: str) -> str:
    """The same only for the same words in the same order, whatever their case, spacing and punctuation."""
    words = (word.strip(_PUNCTUATION) for word in unicodedata.normalize("NFKC", text).casefold().split())
    return hashlib.sha256(" ".join(filter(None, words)).encode()).hexdigest()[:32]


@lru_cache(maxsize=4096)
def key_set(text: str) -> frozenset[str]:
    return frozenset(key_words(text))


def overlap(one: str, other: str) -> float:
    """The share of the longer text's key words that the other has too, in any order."""
    first, second = key_set(one), key_set(other)
    return len(first & second) / max(len(first), len(second), 1)


def same_step(one: str, other: str) -> bool:
    """True where one says all that the other does and little more. Another verb, thing or figure is another step."""
    first, second = key_set(one), key_set(other)
    if figures(first) != figures(second) or (first ^ second) & _NEGATIONS:
        return False
    is_within = first - {"on"} <= second or second - {"on"} <= first
    return overlap(one, other) >= (0.6 if is_within else 0.9) and not contradicts(one, other)


def covers(done: str, step: str, share: float = 0.6) -> bool:
    """True where an account of what was `done` includes most of `step`."""
    said, needed = set(key_words(done)), set(key_words(step))
    includes = bool(needed) and said >= figures(needed) and len(said & needed) >= share * len(needed)
    return includes and not contradicts(done, step)


def contradicts(one: str, other: str) -> bool:
    """Whether the two go opposite ways with the same things: from A to B and from B to A, or on and off."""
    one, other = one.casefold(), other.casefold()
    ways, other_ways = set(_ways(one)), set(_ways(other))
    if any((end, start) in other_ways - ways for start, end in ways - other_ways):
        return True
    (left, reached), (other_left, other_reached) = _ends(one), _ends(other)
    if (left - other_left) & other_reached or (other_left - left) & reached:
        return True
    words, other_words = set(key_words(one)), set(key_words(other))
    if reached and other_reached and reached.isdisjoint(other_words) and other_reached.isdisjoint(words):
        return True
    if _undoes(words - other_words, other_words - words) or _undoes(other_words - words, words - other_words):
        return True
    signs, other_signs = set(_signs(one)), set(_signs(other))
    return any((word, not is_up) in other_signs - signs for word, is_up in signs - other_signs)


def figures(words: Iterable[str]) -> set[str]:
    return {word for word in words if any(map(str.isdigit, word))}


def _ways(text: str) -> Iterator[tuple[str, str]]:
    """Each word before a pivot with each after it, in the direction that the pivot points."""
    for sentence in _SENTENCE_END.split(text):
        parts = _PIVOT.split(sentence)
        for before, pivot, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            starts, ends = key_words(before)[-_REACH:], key_words(after)[:_REACH]
            if _BACKWARDS.match(pivot):
                starts, ends = ends, starts
            yield from ((start, end) for start in starts for end in ends if start != end)


def _ends(text: str) -> tuple[set[str], set[str]]:
    """The first word of what a change left, and of what it reached. The "to" of "told him to" leads nowhere."""
    found: dict[str, set[str]] = {"from": set(), "to": set()}
    for clause in _CLAUSE_END.split(text):
        parts = re.split(r"\b(from|to)\b", clause)
        for before, pivot, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            if key_words(before) or _CHANGES.search(before):
                found[pivot].update([word for word in key_words(after) if word not in _UP_OR_DOWN][:1])
    return found["from"] - found["to"], found["to"] - found["from"]


def _undoes(words: set[str], others: set[str]) -> bool:
    return any(f"{prefix}{word}" in others for word in words for prefix in ("un", "de", "dis"))


def _signs(text: str) -> Iterator[tuple[str, bool]]:
    """Each thing that a clause turns up or on (True), or down or off."""
    for clause in _CLAUSE_END.split(text):
        words = key_words(clause)
        said = [_UP_OR_DOWN[word] for word in words if word in _UP_OR_DOWN]
        if said or _TURNS_ON.search(clause):
            is_up = all(said[:1]) == _NEGATIONS.isdisjoint(words[:1])
            yield from ((word, is_up) for word in words if word not in _UP_OR_DOWN and word not in ("turn", "on"))


_UP_OR_DOWN = {_stem(word): words is _UP for words in (_UP, _DOWN) for word in words.split()}
