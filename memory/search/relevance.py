"""Which recalled memories are about the question, and in what order. `docs/search.md` gives the rules.

Hindsight gives each memory's closeness in meaning to the question. Its own order and a single cut-off on that
closeness both do badly, so six plain observations are applied on top of it.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import chain

from memory.search.logs import without_noise

# A question of a few words is a label; one of a paragraph is a description. Everything between is interpolated.
_FEW_WORDS, _PARAGRAPH = 8, 40

# Each pair is for a few words and for a paragraph.
# 1. The longer a question is, the closer it is to everything, so it must come closer to count.
_FLOOR = 0.36, 0.515
# 2. Some desks' tickets are all much alike. In a playbook that is large enough to tell, the floor follows the tenth
# closest. In any bank full of near misses, a match must stand out from them, unless it is close by any standard.
_PLAYBOOK_FLOOR, _TENTH, _OF_THE_TENTH = (0.297, 0.485), 10, 0.2
CANDIDATES = 30
_OVER_BACKGROUND, _CLOSE = 1.7, 0.56
# 3. An embedding blurs details (an error code, a product's name), and shared rare words restore them. Among a few
# words, one is shared by chance too often: there they order the matches, but don't make one.
_WORDS_IN_ORDER, _WORDS_IN_MATCH = (0.3, 1.0), (0.0, 0.3)
# 4. The best match shows what a match looks like in this bank. Others count if they are nearly as close, even a little
# under the floor, and not if they are far behind it, unless they are well over the floor.
_OF_THE_BEST, _UNDER_FLOOR, _OVER_FLOOR = 0.75, 0.08, 0.14
_SOME_WORDS = 0.01
# 5. Just under the floor, a memory is right often enough for a glance. Further down, only a model can tell.
_MAYBE, _WORTH_READING = 0.05, 0.2
# 6. A customer has few tickets, so there a word in common is seldom chance. With none, a few words must come closer to
# be called "last time". With one, a ticket is worth a glance from further down.
_WITHOUT_A_WORD, _MAYBE_WITH_A_WORD = (0.05, 0.0), (0.15, _MAYBE)
# A runbook's section is about a whole topic, and so is fairly close to any problem in it. It must clear the floor by
# more than a ticket does, though by less for someone who asks how a thing is done. Its neighbours follow it in.
_SECTION_OVER_FLOOR, _HOW_TO_OVER_FLOOR, _WORDS_IN_SECTION, _OF_THE_BEST_SECTION = 0.2, 0.11, 0.4, 0.8

MAX_QUERY_CHARACTERS = 1_200
_MAX_COMPARED_CHARACTERS = 1_500
_PIECE = 4
_WORD = re.compile(r"[^\W_]{2,}")
_FILLER = frozenset(
    """about after again all also am an and any are as at be because been before being but by can cannot could did do
    does doing don for from get gets getting got had has have having he hello help her here hi him his how if in into is
    it its just me more my no not now of off on once one only or other our out over please same she should so some still
    such than thank thanks that the their them then there these they this those to too up us very want was we were what
    when where which while who why will with would you your""".split()  # noqa: SIM905
)
# The grammar of Hindi and Telugu as typed in Latin letters. To an English embedding model it is noise, which drowns the
# English terms in a mixed question ("wifi", "recharge") and makes any two such texts look alike.
_ROMANISED_GRAMMAR = frozenset(
    """aap aur abhi bahut bhi gaya gaye gayi hai hain ho hoga hota hoti hua hui ka kab kaise kar karna karo ke ki ko kya
    kyu kyun lekin liye mein mera mere meri mujhe nahi nahin nhi pe phir raha rahe rahi se tha thi wala wale wali woh
    yeh avvatledu chala ela emi enduku ga inka kani kuda ledhu ledu lo loki malli meeru naaku nenu nundi undhi undi
    unnayi""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Candidate:
    """A recalled memory: its closeness in meaning (a cosine), and its words."""

    closeness: float
    problem: str
    fix: str = ""


class Fit(Enum):
    MATCH = auto()
    MAYBE = auto()
    FAR = auto()
    """Not to be shown, unless a model picks it."""
    NONE = auto()


@dataclass(frozen=True)
class Judged:
    """`score` orders the candidates of one bank: higher is better."""

    score: float
    fit: Fit


def search_text(question: str) -> str:
    """What a search can use of a question: its start, less logs and foreign grammar. "" if it has no words."""
    text = re.sub(r"[\x00\ud800-\udfff]", " ", without_noise(question).strip()[:MAX_QUERY_CHARACTERS])
    words = text.split()
    telling = [word for word in words if word.strip(",.?!").casefold() not in _ROMANISED_GRAMMAR]
    if len(words) - len(telling) > 1:  # One alone is as likely a name: an iPhone SE.
        text = " ".join(telling)
    return text if any(character.isalnum() for character in text) else ""


def mostly_latin(text: str) -> bool:
    """Whether an embedding model that knows only the Latin script can read most of this."""
    letters = [character for character in text if unicodedata.category(character)[0] in "LM"]
    latin = sum(unicodedata.name(letter, "").startswith(("LATIN", "COMBINING", "VARIATION")) for letter in letters)
    return latin * 2 >= len(letters)


def has_every_word(question: str, text: str) -> bool:
    """Whether `text` holds all of the question's telling words, as someone searching by keyword expects."""
    wanted = set(_words(question))
    return bool(wanted) and wanted <= set(_words(text))


def judge(
    question: str, candidates: Sequence[Candidate], floor: float, *, history: bool = False, own: float = 0.0
) -> list[Judged]:
    """How each of one bank's candidates fits the question.

    In a `history`, a wrong match is told as "last time". There one that is under the floor, or far behind the best,
    counts only if it also shares a word with the question. `own` is the closeness of the customer's own solved ticket:
    beside that, another's fix must be as close or well over the floor.
    """
    asked = _pieces(question)
    problems = _overlaps(asked, [_pieces(candidate.problem) for candidate in candidates])
    fixes = _overlaps(asked, [_pieces(candidate.fix) for candidate in candidates])
    shared = [(problem + fix) / 2 for problem, fix in zip(problems, fixes, strict=True)]
    in_order, in_match = by_length(_WORDS_IN_ORDER, question), by_length(_WORDS_IN_MATCH, question)
    strengths = [one.closeness + in_match * words for one, words in zip(candidates, shared, strict=True)]
    beside = floor_beside(best, floor) if (best := max(strengths, default=0.0)) >= floor else floor
    judged = []
    for candidate, words, strength in zip(candidates, shared, strengths, strict=True):
        least = (min if words > _SOME_WORDS else max)(beside, floor) if history else beside
        least, maybe = max(least, min(own, _well_over(floor))), floor - _MAYBE
        if history and _shares_a_word(question, candidate.problem):
            maybe = floor - by_length(_MAYBE_WITH_A_WORD, question)
        elif history:
            least = max(least, floor + by_length(_WITHOUT_A_WORD, question))
        bars = {Fit.MATCH: least, Fit.MAYBE: maybe, Fit.FAR: floor - _WORTH_READING}
        fit = next((fit for fit, bar in bars.items() if strength >= bar), Fit.NONE)
        judged.append(Judged(candidate.closeness + in_order * words, fit))
    return judged


def judge_sections(question: str, candidates: Sequence[Candidate], *, how_to: bool) -> list[Judged]:
    """How each section of the runbooks fits the question. None is a maybe."""
    shared = _overlaps(_pieces(question), [_pieces(one.problem) for one in candidates])
    scores = [one.closeness + _WORDS_IN_SECTION * words for one, words in zip(candidates, shared, strict=True)]
    usual, best = floor(question, ()), max(scores, default=0.0)
    over = _HOW_TO_OVER_FLOOR if how_to else _SECTION_OVER_FLOOR
    least = max(usual + over, floor(question, (one.closeness for one in candidates)))
    bars = {Fit.MATCH: _OF_THE_BEST_SECTION * best if best >= least else least, Fit.FAR: usual - _WORTH_READING / 2}
    return [Judged(score, next((fit for fit, bar in bars.items() if score >= bar), Fit.NONE)) for score in scores]


def floor(question: str, closenesses: Iterable[float], *, playbook: bool = False) -> float:
    """The least closeness at which a memory is about the question, given all that one bank returned."""
    ranked = sorted(closenesses, reverse=True)
    least = by_length(_FLOOR, question)
    if playbook and len(ranked) >= _TENTH:
        least = by_length(_PLAYBOOK_FLOOR, question) + _OF_THE_TENTH * ranked[_TENTH - 1]
    background = ranked[CANDIDATES - 1] if len(ranked) >= CANDIDATES else 0.0
    return max(least, min(_OVER_BACKGROUND * background, _CLOSE))


def floor_beside(best: float, floor: float) -> float:
    """The least closeness at which a memory counts beside the best one, once that has reached the floor."""
    return min(max(_OF_THE_BEST * best, floor - _UNDER_FLOOR), _well_over(floor))


def by_length(values: tuple[float, float], question: str) -> float:
    """Between a value for a few words and one for a paragraph, as the question's length is."""
    for_few_words, for_paragraph = values
    words = min(max(len(question.split()), _FEW_WORDS), _PARAGRAPH)
    return for_few_words + (for_paragraph - for_few_words) * math.log(words / _FEW_WORDS, _PARAGRAPH / _FEW_WORDS)


def _well_over(floor: float) -> float:
    return min(floor + _OVER_FLOOR, max(floor, _CLOSE))


def _shares_a_word(question: str, text: str) -> bool:
    """Half of a word's pieces will do, so that "cam" is found in "camera" and "bills" in "bill"."""
    pieces = _pieces(text)
    return any(2 * sum(piece in pieces for piece in its) >= len(its) for its in map(_pieces_of, _words(question)))


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.casefold()) if word not in _FILLER]


@lru_cache(maxsize=8_192)
def _pieces_of(word: str) -> tuple[str, ...]:
    padded = f" {word} "
    return tuple(padded[start : start + _PIECE] for start in range(len(padded) - _PIECE + 1))


def _pieces(text: str) -> dict[str, float]:
    """Runs of four letters, so that "recharged", "recharge" and "rechrge" overlap. A subject line counts twice."""
    text = text[:_MAX_COMPARED_CHARACTERS]
    subject, _, rest = text.partition("\n")
    words = _words(text) + (_words(subject) if rest else [])
    counts = Counter(chain.from_iterable(map(_pieces_of, words)))
    return {piece: 1.0 if count == 1 else 1 + math.log(count) for piece, count in counts.items()}


def _overlaps(asked: Mapping[str, float], texts: Sequence[Mapping[str, float]]) -> list[float]:
    """TF-IDF cosines. Rarity is counted among the candidates: what they all share tells none of them apart."""
    seen: Counter[str] = Counter()
    for text in texts:
        seen.update(text.keys())
    by_count = [math.log((len(texts) + 1) / (count + 0.5)) for count in range(len(texts) + 1)]
    rarity = {piece: by_count[count] for piece, count in seen.items()}
    asked_size = math.hypot(*[weight * by_count[seen[piece]] for piece, weight in asked.items()])
    overlaps = []
    for text in texts:
        shared = sum(asked[piece] * text[piece] * rarity[piece] ** 2 for piece in asked.keys() & text.keys())
        size = math.hypot(*[weight * rarity[piece] for piece, weight in text.items()])
        overlaps.append(shared / (asked_size * size) if shared else 0.0)
    return overlaps
