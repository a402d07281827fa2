"""The steps that a message reports, in its own words or by their numbers in an answer, and what came of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.understand.clauses import LIKELY, Clause, Role, clauses_of, joined, step_alone
from bot.understand.closings import Closing, closing
from bot.understand.kinds import words_of
from memory.values.phrasing import key_words
from memory.values.understanding import Remedy, Result, Standing, StepNumbers

RULES_OUT = frozenset([Result.FAILED, Result.UNAIDED, Result.PASSED_ON])
"""After any of these, no step before it is the fix."""

_LONGEST_STEP = 200
_ORDINALS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_NUMBERED = re.compile(
    r"(?:\b(?:step|option|suggestion)s? ?|^(?=#?\d(?:[\d ,&]|and){0,12} (?:did|does|fail|work|help|fix|no\b)))"
    r"#?(?P<numbers>\d(?: ?(?:,|&|and) ?\d)*)(?!\w|\.\d)|"
    rf"\b(?P<ordinal>{'|'.join(_ORDINALS)}) (?:one|step|option|suggestion|fix)\b",
    re.IGNORECASE,
)
_ALL = re.compile(
    r"\b(?:(?:tried|did) (?:both|all(?: of)?(?: (?:that|those|these|them))?)(?=\s*(?:$|[,.;!]|already|but))|"
    r"(?:none|neither) of (?:that|those|these|them) (?:work|help))",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(r"^(?:and|also|then|plus)\b|^(?:\S+ ){1,4}(?:it|that|them|those|one)\b", re.IGNORECASE)
_NOT_WORDS = re.compile(r":[a-z_]+:|\[[a-z -]+\]|@teammate")
_LEAD_IN = re.compile(
    r"^(?:@teammate\W*|(?:ok|okay|so|and|then|maybe|(?:can|could) (?:you|u)|(?:did|have) (?:you|u|they|s?he)(?= tr)"
    r"|try(?: to)?|tried(?= \w+ing))\b\W*)+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Steps:
    """The fields are those of `Understanding`."""

    tried: tuple[str, ...] = ()
    step_numbers: tuple[StepNumbers, ...] = ()
    remedy: Remedy | None = None
    results: tuple[Result, ...] = ()


def steps_in(text: str, *, opens: bool = False) -> Steps:
    """`opens` says that the text brings the problem."""
    text = words_of(text)
    said = clauses_of(text)
    return Steps(
        tuple(_tried(said, opens=opens)),
        tuple(_numbers_in(text, said)),
        _remedy(text, said),
        tuple(one.result for one in said if one.result),
    )


def is_a_fix(text: str) -> bool:
    """Whether words that a person gave as the fix say anything but "fixed", "thanks" or what is still to come."""
    said = clauses_of(text)
    ends_in_failure = any(one.result is Result.FAILED and one.sure > 0.9 for one in said[-1:])
    is_empty = all(one.sure > 0.6 and (one.role is None or one.is_beside_the_case) for one in said)
    return _closing(text) is Closing.FIX and not is_empty and not ends_in_failure


def as_a_fix(text: str) -> str:
    """The words of a message that a person has pointed out as the fix, without its good news, thanks and promises."""
    text = words_of(text)
    said = clauses_of(text)
    if remedy := _remedy(text, said):
        return remedy.text
    return joined(text, [one for one in said if not (one.result or one.is_beside_the_case)], said)


def actions_in(fix: str) -> list[str]:
    """The clauses of a fix that say what to do, without the cause, what failed and how it turned out."""
    return [one.text for one in _standing(clauses_of(fix)) if one.is_step and one.sure > LIKELY]


def _tried(said: Sequence[Clause], *, opens: bool) -> Iterator[str]:
    """An opening also tells what led to the problem ("changed his password and now..."), so there it takes more."""
    for at, one in enumerate(said):
        has_failed = any(later.result is Result.FAILED for later in said[at : at + 2])
        is_step = one.role is Role.DONE and one.sure > (LIKELY if has_failed or not opens else 0.9 if at else 1)
        if is_step and _names_a_step(one) and len(one.text) <= _LONGEST_STEP:
            yield step_alone(one).text.strip(" .!")


def _remedy(text: str, said: Sequence[Clause]) -> Remedy | None:
    standing = _standing(said)
    core = [one for one in standing if (one.is_step and _names_a_step(one)) or one.role is Role.CAUSE]
    # What is done after it works is aftercare, such as a credit for the trouble.
    cured = next((one.end for one in standing if one.result is Result.WORKED), len(text))
    if any(one.is_step and one.start < cured and one.sure > LIKELY for one in core):
        core = [one for one in core if one.start < cured or one.role is Role.CAUSE or one.result]
    if not core:
        return None
    # In a long mail, some sentence or other will look a little like a step.
    surest = max(core, key=lambda one: one.sure)
    core = [one for one in core if one.sentence == surest.sentence or one.sure >= surest.sure - 0.3]
    kept = [one for one in standing if one in core or _belongs(one, core, said)]
    words = joined(text, kept, said)
    roles = {one.role for one in core}
    how = Standing.DONE if Role.DONE in roles else Standing.SUGGESTED if Role.ADVICE in roles else Standing.EXPLAINED
    refers_back = kept[0].result is None and bool(_REFERS_BACK.match(words))
    continues = kept[0] is core[0] and (refers_back or len(key_words(words)) < 2)
    words = (_LEAD_IN.sub("", words) or words).rstrip("?!,; ")
    return Remedy(words, how, continues, round(max(one.sure for one in core), 2))


def _standing(said: Sequence[Clause]) -> Sequence[Clause]:
    """What follows the last result that rules steps out. Passing on a problem that is cured rules out nothing."""
    first, is_cured = 0, False
    for at, one in enumerate(said):
        if one.result in RULES_OUT and not (is_cured and one.result is Result.PASSED_ON):
            first, is_cured = at + 1, False
        is_cured = is_cured or one.result is Result.WORKED
    return said[first:]


def _belongs(one: Clause, core: Sequence[Clause], said: Sequence[Clause]) -> bool:
    """A clause with no role of its own is part of the step in its sentence, or is what the step's "it" means."""
    if one.role or one.result or one.text.endswith("?"):
        return False
    following = next((step for step in core if step.start > one.start), None)
    is_meant = following and said[said.index(one) + 1] is following and _REFERS_BACK.match(following.text)
    return bool(is_meant) or any(step.sentence == one.sentence for step in core)


def _names_a_step(one: Clause) -> bool:
    return _closing(one.text) is not Closing.NOTHING_SAID and not (_NUMBERED.search(one.text) or _ALL.search(one.text))


def _closing(text: str) -> Closing:
    return closing(_NOT_WORDS.sub(" ", text))


def _numbers_in(text: str, said: Sequence[Clause]) -> Iterator[StepNumbers]:
    """ "Step 2 worked", "tried all that". A number has the next result, unless another step comes between."""
    pointers = sorted([*_NUMBERED.finditer(text), *_ALL.finditer(text)], key=re.Match.start)
    for found, following in zip(pointers, [*pointers[1:], None], strict=False):
        rest = [one for one in said if one.end > found.start()]
        if not rest or rest[0].text.endswith("?") or rest[0].role is Role.ADVICE:
            continue
        reach = [one for one in rest if one is rest[0] or following is None or one.end <= following.start()]
        ends = next((one for one in reach if one.result or (one.is_step and one.start >= found.end())), rest[0])
        result = ends.result if ends.start < found.end() or not ends.is_step else None
        if found.re is _ALL:
            yield StepNumbers(())
        elif result in (Result.WORKED, Result.FAILED) or rest[0].role is Role.DONE:
            numbers = re.findall(r"\d", found["numbers"] or str(_ORDINALS[found["ordinal"].lower()]))
            yield StepNumbers(tuple(map(int, numbers)), worked=result is Result.WORKED)
