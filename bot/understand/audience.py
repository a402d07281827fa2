"""What of the team's notes a customer may read, and whose step a step is, by the `audience` classifier."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from bot.understand.classifier import Scores, classify
from bot.understand.clauses import Clause, Role, clauses_of, joined
from bot.understand.kinds import is_foreign
from bot.understand.shapes import step_scores, verbs
from memory.privacy.masking import MASK
from memory.privacy.spans import PLACEHOLDER
from memory.values.understanding import Result

_LIKELY, _DOUBTFUL = 0.5, 0.3
_LONGEST_PARTED = 30
# The patterns below only cut and inflect. What the pieces mean is for the classifier to say.
_BRACKETS = re.compile(r" \(([^()]+)\)")
_MOTIVE = re.compile(
    r",? (?:because|b?co[sz]|bcs|cuz|(?:'?cause|since|as|so(?: that)?)(?= (?:s?he|they|cx)(?:s|re)?\b))\b.*",
    re.IGNORECASE,
)
_BEFORE_A_PURPOSE = (
    r"(?<!just)(?<!only) (?=(?:just |only )?(?:to|so|before|or) (?:\w+ ){0,3}(?:him|her|them|s?he|they)\b)"
)
_LOOSE_END = re.compile(r"(?: (?:to|just|only|so|or|and|from|for))+$")
_SOMEBODY = r"(?:him|her|them|(?:the )?(?:customer|user|client)|cx|cust|(?-i:[A-Z]\w+))"
_WHO_DID_IT = re.compile(
    rf"(?:[^:]{{1,30}}: )?(?:(?:and|then|also|first|so|just|please|pls)\b,? )*"
    rf"(?:(?:ask|tell|told|advis|guid|help|remind)\w* "
    rf"(?:{_SOMEBODY} )?to |(?:ha[vd]e?|get|got) {_SOMEBODY} (?:to )?|"
    r"(?:i|we|s?he|they|it(?= now)|cx|(?:the )?customer)(?:'?ve| ha[sv]e?)? (?:now |then |just )?)?",
    re.IGNORECASE,
)
_ENDINGS = (
    ("ie[ds]", "y"),
    ("(?:ed|ing)", "e"),
    ("(?:ed|ing)", ""),
    (r"(?<=(\w))\1(?:ed|ing)", ""),
    ("e?s", ""),
    ("s", ""),
)
_HAS_A_SUBJECT = re.compile(r"^(?:s?he|they|it|i|cx)(?:s|re)?\b|\b(?:is|are|was|were|has|have|had)\b", re.IGNORECASE)
_ABOUT_THE_PERSON = re.compile(r"^(?:\S+ ){0,2}(?:s?hes?|they(?:re)?|cx|customer)\b", re.IGNORECASE)
_NEEDS_ITS_CAUSE = re.compile(r"\S+ (?:it|them|that|those)\b")
_THE_CUSTOMER_MOVED = re.compile(r"(?<=^move )(?:him|her|them) (?=to\b)|(?<=^switch )(?:him|her|them) (?=to\b)")
_YOU = {"he": "you", "she": "you", "him": "you", "cx": "you", "the customer": "you", "hes": "you are"}
_YOU |= {"his": "your", "her": "your", "their": "your", "the customer's": "your", "shes": "you are"}
_YOU |= {
    f"{who}{verb}": f"you {yours}"
    for who in ("he", "she")
    for verb, yours in ((" is", "are"), ("'s", "are"), (" has", "have"), (" was", "were"))
}
_THIRD_PERSON = re.compile(rf"\b(?:{'|'.join(sorted(_YOU, key=len, reverse=True))})\b", re.IGNORECASE)
_AS_AN_OBJECT = re.compile(
    r"\bher(?=$|[,.;]| (?:back|an?|the|to|by|on|off|with|after|at|before|about|in|either|once|when|if)\b)|"
    r"(?:(?<=call |tell |mail |send |ring |give )|(?<=update )|(?<=\bget |\bfor )|(?<=\bto ))them\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Advice:
    """A remembered fix, for another reader. `text` is empty unless there is something that a customer can do."""

    text: str = ""
    needs_the_team: bool = False
    is_foreign: bool = False


def fit_to_read(text: str) -> str:
    """The words to the customer's face, without any remark about them or aside to colleagues."""
    text = _without_bracketed_asides(text)
    said = _clauses(text)
    first_step = next((one.start for one in said if _imperative(one.text)), len(text))

    def is_safe(one: Clause) -> bool:
        """What is said of the person needs a reason to stay: it is a step, or surely the cause that leads to one."""
        if not _ABOUT_THE_PERSON.search(one.text) or _imperative(one.text):
            return True
        scores = _scores(one.text)
        return one.start < first_step and scores["story"] > _LIKELY and scores["private"] < _DOUBTFUL / 2

    return _fit_parts(text, list(filter(is_safe, said)), said)


def promise_to_read(text: str) -> str:
    """What was promised, and never why. After its first clause, only more of the promise or a detail of it is kept."""
    text = _MOTIVE.sub("", _without_bracketed_asides(text))
    said = _clauses(text)
    if is_foreign(text):
        return said[0].text.rstrip(".")
    more = [one for one in said[1:] if _scores(one.text).best == "ours" or not _HAS_A_SUBJECT.search(one.text)]
    return _fit_parts(text, [*said[:1], *more], said).rstrip(".")


def advice_from(fix: str) -> Advice:
    """What a customer can do of a fix, as an instruction. What it did for someone else is left out."""
    if is_foreign(fix):
        return Advice(is_foreign=True)
    fix = _without_bracketed_asides(fix)
    steps = list(_steps(fix))
    # What follows a step of the team's can't be done without it.
    theirs = list(takewhile(lambda one: _is_theirs(one.text, steps[0].text), steps))
    text = ""
    for before, one in zip([None, *theirs], theirs, strict=False):
        order = _imperative(one.text)
        if before and before.sentence == one.sentence:
            gap = fix[before.end : one.start]
            text += (gap if len(gap.split()) < 3 else ", ") + order
        else:
            text += f"{'. ' if text else ''}{order[0].upper()}{order[1:]}"
    text = text and f"{_to_you(text)}."
    if _NEEDS_ITS_CAUSE.match(text):
        cause = fit_to_read(fix[: steps[0].start]).rstrip(".")
        text = f"{text} (Possible cause: {cause}.)" if cause else ""
    return Advice("" if PLACEHOLDER.search(text) or MASK in text else text, len(theirs) < len(steps))


def _clauses(text: str) -> list[Clause]:
    """The path through a menu stays in one piece."""
    said: list[Clause] = []
    for one in clauses_of(text):
        if said and text[said[-1].end : one.start].strip() == ">":
            said[-1] = replace(said[-1], text=text[said[-1].start : one.end])
        else:
            said.append(one)
    return said


def _without_bracketed_asides(text: str) -> str:
    return _BRACKETS.sub(lambda found: "" if _is_private(found[1]) else found[0], text.replace("’", "'"))


def _fit_parts(text: str, wanted: list[Clause], said: list[Clause]) -> str:
    kept = [replace(one, text=words) for one in wanted if (words := _fit_part(one.text))]
    return _to_you(joined(text, kept, said)).strip(" ,;")


def _scores(text: str) -> Scores:
    return classify("audience", text.strip(" .!,;"))


def _is_private(text: str) -> bool:
    """It takes more where the `steps` classifier sees part of a fix or a promise, which mustn't be lost."""
    scores, roles = _scores(text), step_scores(text)
    matters = max(roles[role] for role in (Role.DONE, Role.ADVICE, Role.CAUSE, Role.PROMISE))
    return text.startswith("@") or (scores.best == "private" and scores["private"] > _DOUBTFUL + matters / 2)


def _fit_part(clause: str) -> str:
    """A remark may follow a step with no mark between them: "refund the fee to shut him up"."""
    is_private = _is_private(clause)

    def fit(gap: int) -> float:
        head, tail = _scores(clause[:gap]), _scores(clause[gap + 1 :])
        is_a_step = max(head["ours"], head["theirs"]) * (1 - head["private"])
        return round(is_a_step * tail["private"], 1)

    gaps = [gap.start() for gap in re.finditer(" " if is_private else _BEFORE_A_PURPOSE, clause)][:_LONGEST_PARTED]
    best = max(reversed(gaps), key=fit, default=None)
    if best and fit(best) >= 0.7:
        return _LOOSE_END.sub("", clause[:best])
    return "" if is_private else clause


def _steps(fix: str) -> Iterator[Clause]:
    """Each with the pieces after it that mean nothing by themselves: "enter the name, the port and the key"."""
    said = [replace(one, text=_fit_part(one.text).rstrip(".!")) for one in _clauses(fix)]
    with_a_step = {one.sentence for one in said if _is_a_step(one)}
    step = None
    for one in said:
        is_an_outcome = one.result is Result.FAILED or _scores(one.text)["story"] > _LIKELY
        is_listed = one.sentence in with_a_step and not is_an_outcome and one.role is not Role.CHECK
        is_a_step = _is_a_step(one) or bool(is_listed and _imperative(one.text))
        if step and not is_a_step and step.sentence == one.sentence and _is_a_detail(one):
            step = replace(step, text=fix[step.start : one.end])
            continue
        if step:
            yield step
        step = one if is_a_step else None
    if step:
        yield step


def _is_a_step(clause: Clause) -> bool:
    """It begins with a verb, and the two classifiers together take it for something that was done."""
    if clause.result is Result.FAILED or not _imperative(clause.text):
        return False
    scores = _scores(clause.text)
    by_role = clause.sure if clause.is_step else -clause.sure / 2
    return max(scores["theirs"], scores["ours"]) - scores["story"] + by_role / 2 > 0


def _is_a_detail(clause: Clause) -> bool:
    is_told = clause.result or _HAS_A_SUBJECT.search(clause.text) or _scores(clause.text)["story"] > _LIKELY
    return bool(clause.text) and not is_told


def _is_theirs(step: str, first: str) -> bool:
    """Whether a customer can do it, whoever did it that time, unless the fix sets "we" against "they"."""
    if step.casefold().startswith("we ") and first.casefold().startswith("they "):
        return False
    both = (_scores(step), _scores(_imperative(step)))
    return sum(one["theirs"] - one["ours"] for one in both) >= 0


def _imperative(step: str) -> str:
    """Empty unless it begins with a verb, after whoever did it."""
    first, _, rest = step.partition(" ")
    is_a_name = (first.istitle() and not _plain_form(first)) or PLACEHOLDER.fullmatch(first)
    is_named = is_a_name and _is_past(rest.partition(" ")[0])
    words = (rest if is_named else _WHO_DID_IT.sub("", step, count=1)).split()
    if not words or not (verb := _plain_form(words[0])):
        return ""
    if words[0].endswith("ing"):  # "Setting it to false left one row" ends with its result.
        words = words[: next((at for at in range(2, len(words)) if _is_past(words[at], after=words[at - 1])), None)]
    later = (_plain_form(word) if last == "and" and _is_past(word) else word for last, word in pairwise(words))
    return _THE_CUSTOMER_MOVED.sub("", " ".join([verb, *later]))


def _is_past(word: str, after: str = "") -> bool:
    """After "the" or "a" it is an adjective: "the saved copy"."""
    plain = _plain_form(word)
    return plain not in ("", word) and not word.endswith(("s", "ing")) and after not in ("the", "a", "an")


def _plain_form(word: str) -> str:
    """Empty for a word that is no known verb."""
    word, known = word.casefold(), verbs()
    for prefix in ("", "re-", "re", "un"):
        stem = word.removeprefix(prefix)
        forms = (stem, *(re.sub(f"{ending}$", plain, stem) for ending, plain in _ENDINGS))
        if word.startswith(prefix) and (found := next((known[one] for one in forms if one in known), "")):
            return prefix + found
    return ""


def _to_you(text: str) -> str:
    return _THIRD_PERSON.sub(lambda found: _YOU[found[0].lower()], _AS_AN_OBJECT.sub("you", text))
