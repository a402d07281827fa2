"""What each clause of a text does in the story of a fix, by the `steps` classifier."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import islice, pairwise

from bot.understand.kinds import kind_scores
from bot.understand.shapes import step_scores
from memory.values.sentences import sentence_spans
from memory.values.understanding import Kind, Result

MOST_CLAUSES = 60
LIKELY = 0.35
_POSSIBLE = 0.05
"""A step that is only possible counts where the good news comes right after it."""
_LONGEST_PARTED = 16
# "And" before a last word joins two things ("cache and cookies"), not two clauses.
_BREAK = re.compile(
    r"(?:[,;]| [-–—=]| -+>| =>| →)\s+(?:(?:and|but|so|then) )*| (?:but|yet) |"
    r" (?:and|so|then|&) (?:then )?(?=\S*[^\s,;] \w)",
    re.IGNORECASE,
)
_EMOJI = re.compile(r":[a-z_+-]+:")
_OPPOSITES = {Result.FAILED: (Kind.FIXED, Result.WORKED), Result.WORKED: (Kind.FAILED, Result.FAILED)}
_RESULTS = {
    "works": Result.WORKED,
    "fails": Result.FAILED,
    "itself": Result.UNAIDED,
    "passed_on": Result.PASSED_ON,
    "waiting": Result.AWAITED,
    "moot": Result.MOOT,
}
# The classifier is overconfident of the labels that have few examples, so these give way to a step.
_RARE = ("aside", "admin", "check", "passed_on", "waiting")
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
    said: list[Clause] = []
    for number, (start, end) in enumerate(sentence_spans(text)):
        spans = list(islice(_spans(text, start, end), MOST_CLAUSES - len(said)))
        found = [_read(text[first:last], first, number) for first, last in spans]
        said += _without_invitation(text[start:end], found)
    last = next((one for one in reversed(said) if one.result), None)
    if last and last.result is Result.WORKED and any(one.role is Role.CHECK for one in said[: said.index(last)][-1:]):
        is_a_finding = kind_scores(text)[Kind.FIXED] < 0.5  # "Checked the line, it's fine" cures nothing.
        said[said.index(last)] = replace(last, result=None) if is_a_finding else last
    elif last and last.result in _OPPOSITES and last.role is None and len(said) > 1:
        # "It came back" can be either news, and the rest of the message tells which.
        kind, opposite = _OPPOSITES[last.result]
        if last.sure < 0.85 < kind_scores(text)[kind]:
            said[said.index(last)] = replace(last, result=opposite)
    return said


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
        step, result = step_scores(clause.text[:gap]), step_scores(clause.text[gap + 1 :])
        return step["done"] * (1 - step["works"]) * (1 - step["fails"]) * result[label] * (1 - result["done"])

    fits = {gap: round(fit(gap), 1) for gap in reversed(gaps)}
    best = max(fits, key=fits.__getitem__, default=None)
    return replace(clause, text=clause.text[:best]) if best and fits[best] >= 0.5 else clause


def _spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    edges = [start, *(edge for gap in _BREAK.finditer(text, start, end) for edge in gap.span()), end]
    return ((first, last) for first, last in zip(edges[::2], edges[1::2], strict=True) if first < last)


def _without_invitation(sentence: str, said: list[Clause]) -> list[Clause]:
    """ "Click the link and rate us" is no advice, though its first clause alone would be."""
    if not {Role.ADVICE, Role.ASIDE} <= {one.role for one in said}:
        return said
    whole = step_scores(sentence)
    is_aside = whole[Role.ASIDE] > 0.5 > whole[Role.ADVICE]
    return [replace(one, role=Role.ASIDE) if is_aside and one.role is Role.ADVICE else one for one in said]


def _read(text: str, start: int, sentence: int) -> Clause:
    words = _EMOJI.sub("", text).strip(".!,; ") or text
    scores, kinds = dict(step_scores(words).of), kind_scores(words)
    for label, kind in _SECOND_OPINIONS.items():
        scores[label] = 0.7 * scores[label] + 0.3 * kinds[kind]
    for rare in _RARE:
        scores[rare] *= 1 - max(scores[Role.DONE], scores[Role.ADVICE], scores[Role.CAUSE]) / 2
    role = max(Role, key=scores.__getitem__)
    result = max(_RESULTS, key=scores.__getitem__)
    has_role, has_result = (
        scores[role] > LIKELY,
        scores[result] > 0.5 and not words.endswith("?"),
    )
    # Only a step and its outcome share a clause. Of any other two, the likelier stands.
    if has_role and has_result and not (role is Role.DONE and result in ("works", "fails") and scores[result] > 0.5):
        has_role = scores[role] > scores[result]
        has_result = not has_role
    if not (has_role or has_result or words.endswith("?")):
        role = max((Role.DONE, Role.ADVICE, Role.CAUSE), key=scores.__getitem__)
        has_role = scores[role] > _POSSIBLE
    sure = scores[role] if has_role else scores[result] if has_result else 0
    return Clause(text, start, sentence, role if has_role else None, _RESULTS[result] if has_result else None, sure)
