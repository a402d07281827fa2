"""Whether a later decision replaces an earlier one. Only a clear case is certain; the rest is at most a question."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from bot.understand.classifier import classify
from bot.understand.decisions import statements
from memory.values import EntryKind
from memory.values.months import MONTH
from memory.values.phrasing import key_words

Words = frozenset[str]

_LIKELY, _SURE = 0.5, 0.7
_WORTH_ASKING = 0.67
_ALMOST_AS_LIKELY = 0.05

# Words that say that something is decided, changed or asked, and not what it is about.
_EMPTY = frozenset(
    key_words(
        """about actually agree any anymore are back both bump but can choice choose chose chosen could d date decide
        decision decrease disable does down drop enable final finally forward fyi go going here how if increase instead
        let ll longer lower m main make mind more move new no not of off on one only option over pick plan platform
        postpone project provider raise rather re really reduce replace revert s scratch select should slip some swap t
        target team teammate than there these those time today tool turn up update us ve very what when where who why
        will would yes"""
    )
)
_SPELLINGS = {"db": "databas", "deployment": "deploy", "prod": "production"}
_WORD = re.compile(r"\w+(?:[.:/'-]\w+)*|[,;:=]")
_JOINT = re.compile(r"(?<=[a-z]{3})-(?=[a-z]{2,4}\b)|(?<=\broll) (?=out\b)")  # "roll-out" is "rollout"
_REASON = re.compile(r"\b(?:because|since|due to|so that)\b|, (?:as|which)\b| [—–-] |\(", re.IGNORECASE)
_DROPPED = re.compile(
    r"\b(?:from(?! now)|instead of|rather than|replac\w+|swapp?\w*|dropp?\w*|not(?: to)?|no longer) "
    r"(?!by |with )(?:\w+ing (?:to|on) )?(?P<old>.+?)(?= (?:to|with|for|as|and|in)\b|[,;]|\.?$)",
    re.IGNORECASE,
)
_TIME = re.compile(rf"{MONTH}|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|q[1-4]", re.IGNORECASE)
_SWITCH = re.compile(r"\b(?:(?P<on>enabl|turn\w* on)|disabl|turn\w* off)", re.IGNORECASE)
_BEFORE_AN_AMOUNT = frozenset(["to", "at", "is", "are", "now", "for", "of", "every", "=", ":"])


@dataclass(frozen=True)
class Reading:
    """A decision taken apart: "moved the `matter` from `dropped` to `names`", or "set the `matter` to `amounts`".

    `topic` is what a classifier takes it to be about, such as hosting, or "". `change` is a probability.
    """

    matter: Words
    names: Words
    amounts: Words
    dropped: Words
    topic: str
    change: float
    adds: bool
    is_setting: bool
    is_dated: bool

    @property
    def values(self) -> Words:
        return self.names | self.amounts

    @property
    def words(self) -> Words:
        return self.matter | self.values | self.dropped


@dataclass(frozen=True)
class Candidate:
    """An earlier decision that stands. `closeness` is Hindsight's, between it and the later one."""

    id: str
    reading: Reading
    closeness: float = 0.0


@lru_cache(maxsize=4_096)
def telling_words(text: str) -> Words:
    """The stems that say what a text is about."""
    return frozenset(_SPELLINGS.get(word, word) for word in key_words(_JOINT.sub("", text))) - _EMPTY


@lru_cache(maxsize=4_096)
def topic_of(text: str, likely: float = _SURE) -> str:
    return next(iter(classify("project_matters", text[:300]).above(likely)), "")


@lru_cache(maxsize=4_096)
def read(text: str) -> Reading:
    sentence = statements.deciding_sentence(text)[:600]
    scores = statements.scores_of(sentence)
    choice = re.split(r" so (?=we\b)", _JOINT.sub("", sentence))[-1]
    head = _REASON.split(choice, maxsplit=1)[0] or choice
    dropped = _DROPPED.search(head)
    kept = f"{head[: dropped.start()]} {head[dropped.end() :]}" if dropped else head
    matter, names, amounts = _sorted_words(_WORD.findall(kept))
    old_matter, *old_values = _sorted_words(["to", *_WORD.findall(dropped["old"])] if dropped else [])
    if switch := _SWITCH.search(head):
        amounts |= {"on" if switch["on"] else "off"}
    return Reading(
        matter | old_matter,
        names,
        amounts,
        frozenset().union(*old_values),
        topic_of(head),
        scores["change"],
        adds=scores["addition"] > _LIKELY,
        is_setting=scores[EntryKind.CONFIGURATION] > _LIKELY,
        is_dated=any(map(_TIME.fullmatch, _WORD.findall(kept))),
    )


def in_place_of(later: Reading, predecessors: Iterable[Reading]) -> Reading:
    """ "Replaced Stripe with Adyen" is about payments if the choice of Stripe was."""
    for earlier in predecessors:
        if later.matter <= earlier.matter:
            later = replace(later, matter=earlier.matter, topic=later.topic or earlier.topic)
    return later


def replaced(later: Reading, earlier: Sequence[Candidate]) -> list[str]:
    """The IDs of those that it clearly replaces."""
    clear = [one for one in earlier if not later.adds and _contradicts(later, one.reading)]
    if same := [one.id for one in clear if one.reading.matter == later.matter]:
        return same
    # "The database is now X" can only mean the billing database if no other was decided on.
    return [one.id for one in clear] if len(clear) == 1 and later.change > _SURE else []


def maybe_replaced(later: Reading, earlier: Sequence[Candidate]) -> list[str]:
    """The ID of the one that it most likely replaces, if that is worth a question; or two, if they are as likely."""
    scored = sorted(((likelihood(later, one), one.id) for one in earlier), reverse=True)[:2]
    return [id_ for score, id_ in scored if score >= max(_WORTH_ASKING, scored[0][0] - _ALMOST_AS_LIKELY)]


def likelihood(later: Reading, candidate: Candidate) -> float:
    """On the scale of closeness: how much the two are about one thing, and how much the later sounds like a change."""
    earlier = candidate.reading
    if repeats(later, earlier) and later.change < _LIKELY and not later.dropped:
        return 0.0
    score = candidate.closeness + 0.65 * later.change - 0.5 * later.adds
    if later.topic and earlier.topic:
        score += 0.25 if later.topic == earlier.topic else -0.25
    if later.matter & earlier.matter and later.matter - earlier.matter and earlier.matter - later.matter:
        score -= 0.15 * (1 - later.change)  # "the staging timeout" and "the production timeout"
    return score + 0.15 * bool(later.dropped & earlier.values)


def repeats(later: Reading, earlier: Reading) -> bool:
    """It makes the same choice again, or in more or less detail."""
    is_nested = later.matter <= earlier.matter or earlier.matter <= later.matter
    return is_nested and _overlap(later.values, earlier.values)


def _contradicts(later: Reading, earlier: Reading) -> bool:
    """It gives the earlier one's matter, or a less exact form of it, another value."""
    if not later.matter <= earlier.matter or _overlap(later.values, earlier.values):
        return False
    is_change, is_same_topic = later.change > _SURE, bool(later.topic) and later.topic == earlier.topic
    if later.amounts or earlier.amounts:
        is_single = is_change or (later.is_setting and earlier.is_setting) or (is_same_topic and later.is_dated)
        is_alike = later.names == earlier.names and later.is_dated == earlier.is_dated
        return is_single and is_alike and bool((later.matter or later.names) and later.amounts and earlier.amounts)
    if later.dropped:
        return is_change and _overlap(later.dropped, earlier.names)
    are_rivals = is_same_topic and bool(later.names and earlier.names) and not later.names & earlier.names
    return are_rivals and (is_change or bool(later.matter))


def _overlap(one: Words, other: Words) -> bool:
    return bool(one and other) and (one <= other or other <= one)


def _sorted_words(words: Sequence[str]) -> tuple[Words, Words, Words]:
    """The matter, the names and the amounts. "The Paris office" and "wave 2" say what is meant, not what is chosen."""
    matter, names, amounts = set[str](), set[str](), set[str]()
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        is_figure = word[0].isdigit()
        if _TIME.fullmatch(word) or (is_figure and (before in _BEFORE_AN_AMOUNT or _is_day(before, after))):
            amounts.add(word.casefold()[: None if is_figure else 3])
        elif _is_a_name(before, word, after):
            names |= telling_words(word)
        else:
            matter |= telling_words(word)
    return frozenset(matter), frozenset(names), frozenset(amounts)


def _is_day(before: str, after: str) -> bool:
    return bool(_TIME.fullmatch(before) or _TIME.fullmatch(after))


def _is_a_name(before: str, word: str, after: str) -> bool:
    """At the start, as in "Azure was chosen", a capital says nothing, so a product is known by its topic."""
    if not word[0].isupper() or word.casefold() in _SPELLINGS:
        return False
    if before:
        return before.casefold() not in ("the", "for")
    return after in ("was", "it", "for") and not word.endswith("ing") and bool(topic_of(word))
