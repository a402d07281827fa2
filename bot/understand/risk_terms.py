"""What the `risks` model sees beside a text's words: which kind of act is done to which kind of thing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

_TOKEN = re.compile(r"[^\W_]+|[$£€₹%]|[,;:!?()]|\.(?!\w)")
_LINK = re.compile(r"https?://\S+")
_CONJUNCTIONS = frozenset({"and", "but", "so", "then", "because", "since", "which", "that", "after", "until", "when"})
_BREAKS = frozenset(",;:.!?()") | _CONJUNCTIONS
_NEGATES = frozenset({"no", "not", "never", "nothing", "without", "instead", "rather", "refused", "avoid", "avoided"})
_DENIES = frozenset({"not", "declined", "denied", "rejected"})
_ENDS_OBJECT = frozenset({"to", "for", "from", "in", "on", "of", "with", "at", "by", "as", "is", "was", "or"})
_PRONOUNS = frozenset({"it", "them"})
_REACH = 7


@dataclass(frozen=True)
class _Word:
    stem: str
    acts: tuple[str, ...]
    things: tuple[str, ...]


def tags_of(text: str) -> list[str]:
    """Context for the classifier, the same in training and in use.

    `act>thing` is a verb with its object, `act+thing` any two that stand close in a clause, and `&` joins two of a
    sort. "It" stands for the first thing of an earlier clause.
    """
    tokens = _TOKEN.findall(re.sub(r"n['’]t\b|(?<=\bcan)not\b", " not", _LINK.sub(" ", text.casefold())))
    clauses: list[list[str]] = [[]]
    for token in tokens:
        if token in _BREAKS:
            clauses.append([])
        else:
            clauses[-1].append(token)
    tags: set[str] = set()
    meant: tuple[str, ...] = ()
    for clause in clauses:
        words = [replace(word, things=meant) if word.stem in _PRONOUNS else word for word in _words(clause)]
        tags.update(_tags(words, "asked " if text.endswith("?") else ""))
        meant = next((word.things for word in words if word.things), meant)
    return sorted(tags)


def _tags(words: list[_Word], mood: str) -> Iterator[str]:
    for at, word in enumerate(words):
        before, after = words[max(0, at - _REACH) : at], words[at + 1 : at + 1 + _REACH]
        is_negated = any(one.stem in _stems(_NEGATES) for one in before)
        is_denied = any(one.stem in _stems(_DENIES) for one in after[:2])
        scope = "not " if is_negated or is_denied else mood
        yield from (scope + kind for kind in word.acts + word.things)
        yield from (f"{scope}{one}&{other}" for one in word.things for near in after[:3] for other in near.things)
        if not word.acts:
            continue
        head = _object(after)
        for act in (*word.acts, f"'{word.stem}"):
            yield from (f"{scope}{act}>{thing}" for thing in (head.things or ("?",) if head else ()))
            yield from (f"{scope}{act}+{thing}" for near in before + after for thing in near.things)
        yield from (f"{scope}{act}>'{head.stem}" for act in word.acts if head)
        yield from (f"{scope}{act}&{other}" for act in word.acts for near in after for other in near.acts)


def _object(after: list[_Word]) -> _Word | None:
    """The last known word of what follows a verb: of "the database cache" it is the cache that is cleared."""
    end = next((at for at, one in enumerate(after) if at and one.stem in _ENDS_OBJECT), len(after))
    return next((one for one in reversed(after[:end]) if one.things), after[end - 1] if end else None)


def _words(clause: list[str]) -> Iterator[_Word]:
    stems, known = list(map(_stem, clause)), _classes()
    while stems:
        stem = stems.pop(0)
        if stems and f"{stem}_{stems[0]}" in known:
            stem = f"{stem}_{stems.pop(0)}"
        kinds = known.get(stem, [])
        acts = tuple(kind for kind in kinds if kind.startswith("act."))
        yield _Word(stem, acts, tuple(kind for kind in kinds if kind not in acts))


@lru_cache(maxsize=2_048)
def _stem(word: str) -> str:
    word = re.sub(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$", "", word)
    return re.sub(r"(?<=\w{2})([bglnpt])\1$", r"\1", word)


@cache
def _stems(words: frozenset[str]) -> frozenset[str]:
    return frozenset(map(_stem, words))


@cache
def _classes() -> Mapping[str, list[str]]:
    found = defaultdict(list)
    for line in Path(__file__).with_name("risk_words.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            kind, words = line.split(": ")
            for word in words.split():
                found["_".join(map(_stem, word.split("_")))].append(kind)
    return dict(found)
