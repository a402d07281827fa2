"""A clause's rough grammar, by which the `steps` classifier tells advice from a report whatever the nouns."""

import re
from functools import cache
from pathlib import Path

from bot.understand.classifier import Scores, classify

_WORD = re.compile(r"[\w']+|[?>]")
_KEPT = frozenset(
    """
    a an the it its it's to of on in at for with from off up out back again now still too no not is was were are has had
    have been be her his their him them all same new and by as after since that this there he she they we i will ? >
    """.split()  # noqa: SIM905
)
_MOST_WORDS = 30


def step_scores(clause: str) -> Scores:
    return classify("steps", clause, shape_of(clause))


def shape_of(clause: str) -> tuple[str, ...]:
    """Runs of two and three words, in which "rehung the door" and "swapped the cable" are alike."""
    shapes = ["^", *map(_shape, _WORD.findall(clause.casefold())[:_MOST_WORDS]), "$"]
    return tuple(" ".join(shapes[at : at + size]) for size in (2, 3) for at in range(len(shapes) - size + 1))


@cache
def verbs() -> dict[str, str]:
    """The plain form of each known verb, by that form and by its irregular past."""
    _, _, listed = Path(__file__).with_name("verbs.txt").read_text(encoding="utf-8").partition("\n")
    return {form: entry.partition("/")[0] for entry in listed.split() for form in entry.split("/")}


def _shape(word: str) -> str:
    if word in _KEPT:
        return word
    if plain := verbs().get(word) or verbs().get(word.removeprefix("re")):
        return "VERB" if word.endswith(plain) else "PAST"
    endings = {"ed": "PAST", "ing": "ING", "s": "PLURAL"}
    return "0" if word[0].isdigit() else next((name for end, name in endings.items() if word[2:].endswith(end)), "WORD")
