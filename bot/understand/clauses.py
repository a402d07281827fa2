"""What each clause of a text does in the story of a fix, by the `steps` classifier."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise

from bot.understand.classifier import classify
from bot.understand.kinds import kind_scores
from memory.values.sentences import sentence_spans
from memory.values.understanding import Kind, Result

MOST_CLAUSES = 60
_LIKELY = 0.35
_LONGEST_PARTED = 16
# "And" before a last word joins two things ("cache and cookies"), not two clauses.
_BREAK = re.compile(
    r"(?:[,;]| [-–—=]| -?>| =>| →)\s+(?:(?:and|but|so|then) )*| (?:but|yet) |"
    r" (?:and|so|then|&) (?:then )?(?=\S+[^\s,;] \w)",
    re.IGNORECASE,
)
_RESULTS = {
    "works": Result.WORKED,
    "fails": Result.FAILED,
    "itself": Result.UNAIDED,
    "passed_on": Result.PASSED_ON,
    "waiting": Result.AWAITED,
}
# The classifier of whole messages knows these three as well, from other examples. The two together err less.
_SECOND_OPINIONS = {"works": Kind.FIXED, "fails": Kind.FAILED, "promise": Kind.PROMISE}


class Role(StrEnum):
    """`CHECK` only looks into the problem. `ASIDE` is a courtesy or a survey, and `ADMIN` the desk's paperwork."""

    DONE = "done"
    ADVICE = "advice"
    CAUSE = "cause"
    CHECK = "check"
    PROMISE = "promise"
    ASIDE = "aside"
    ADMIN = "admin"


@dataclass(frozen=True)
class Clause:
    """`start` is its place in the text, and `sentence` the number of its sentence. A symptom has no role or result."""

    text: str
    start: int
    sentence: int
    role: Role | None
    result: Result | None
    sure: float

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_beside_the_case(self) -> bool:
        return self.role in (Role.ASIDE, Role.ADMIN, Role.PROMISE)

    @property
    def is_step(self) -> bool:
        return self.role in (Role.DONE, Role.ADVICE)


def clauses_of(text: str) -> list[Clause]:
    """At most `MOST_CLAUSES`, from the start."""
    spans = [(number, span) for number, edges in enumerate(sentence_spans(text)) for span in _spans(text, *edges)]
    return [_read(text[start:end], start, number) for number, (start, end) in spans[:MOST_CLAUSES]]


def joined(text: str, kept: Sequence[Clause], said: Sequence[Clause]) -> str:
    """Some of the clauses `said` in the text, with the text's own words between those that were neighbours."""
    follows = {one.end: following.start for one, following in pairwise(said)}
    words = "".join(one.text for one in kept[:1])
    for before, one in pairwise(kept):
        if follows.get(before.end) == one.start:
            words += text[before.end : one.end]
        else:
            words += (
                " " if words.endswith((".", "!", "?")) else "; " if one.sentence == before.sentence else ". "
            ) + one.text
    return words


def step_alone(clause: Clause) -> Clause:
    """ "Rebooted it no luck" without its result, where the classifier finds a place to part the two."""
    gaps = [gap.start() for gap in re.finditer(r" (?=\D*$)", clause.text[:200])]
    if clause.result is None or len(gaps) > _LONGEST_PARTED:
        return clause
    label = "works" if clause.result is Result.WORKED else "fails"

    def fit(gap: int) -> float:
        step, result = classify("steps", clause.text[:gap]), classify("steps", clause.text[gap + 1 :])
        return step["done"] * (1 - step["works"]) * (1 - step["fails"]) * result[label] * (1 - result["done"])

    fits = {gap: round(fit(gap), 1) for gap in reversed(gaps)}
    best = max(fits, key=fits.__getitem__, default=None)
    return replace(clause, text=clause.text[:best]) if best and fits[best] >= 0.5 else clause


def _spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    edges = [start, *(edge for gap in _BREAK.finditer(text, start, end) for edge in gap.span()), end]
    return ((first, last) for first, last in zip(edges[::2], edges[1::2], strict=True) if first < last)


def _read(text: str, start: int, sentence: int) -> Clause:
    words = text.rstrip(".!,; ") or text
    scores, kinds = dict(classify("steps", words).of), kind_scores(words)
    for label, kind in _SECOND_OPINIONS.items():
        scores[label] = 0.7 * scores[label] + 0.3 * kinds[kind]
    # The classifier is overconfident of its rare labels, so a near tie goes to the step.
    role = max(Role, key=lambda one: scores[one] + (0.15 if one is Role.DONE and scores[one] > 0.5 else 0))
    result = max(_RESULTS, key=scores.__getitem__)
    has_role, has_result = (
        scores[role] > _LIKELY,
        scores[result] > (0.5 if result == "works" else _LIKELY) and not words.endswith("?"),
    )
    # Only a step and its outcome share a clause. Of any other two, the likelier stands.
    if has_role and has_result and not (role is Role.DONE and result in ("works", "fails") and scores[result] > 0.5):
        has_role = scores[role] > scores[result]
        has_result = not has_role
    sure = scores[role] if has_role else scores[result] if has_result else 0
    return Clause(text, start, sentence, role if has_role else None, _RESULTS[result] if has_result else None, sure)
