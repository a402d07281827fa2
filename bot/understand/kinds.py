"""What a message is for, by the classifiers: its kinds, what it asks for, and whether it is English at all."""

import re
from collections.abc import Set
from dataclasses import dataclass

from bot.understand.classifier import Scores, classify, load
from bot.understand.terms import ends_of
from memory.search.logs import written_part
from memory.values import Outcome
from memory.values.sentences import clauses
from memory.values.understanding import Aside, Ask, Kind

_MOST_CLAUSES = 12
_LONGEST_ASIDE = 80
_LEAST_ASK = 0.15
_NEVER_TOGETHER = ({Kind.FIXED, Kind.FAILED}, {Kind.QUESTION, Kind.NEXT}, {Kind.PROBLEM, Kind.FAILED})
_ENOUGH = {Kind.PROMISE: 1.0, Kind.QUESTION: 1.1, Kind.NEXT: 1.1}
_QUOTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*(?:>|&gt;)[^\n]*", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"\n?```\n?([^`\n]{1,200})\n?```")
_ALSO = re.compile(r" (?:and(?: also)?|&|\+|plus|as well as) ")
_NOT_WORDS = re.compile(r"\S*[\d@/_\[\]]\S*|:[a-z+-]+:")
_WORD = re.compile(r"[^\W\d_]{2,}")
_NAME = re.compile(r"\b[A-ZÀ-Þ][^\W\d_A-Z]+(?: [A-ZÀ-Þ][^\W\d_A-Z]+)+")


@dataclass(frozen=True)
class Meaning:
    """The fields are those of `Understanding`."""

    kinds: frozenset[Kind]
    sure: float = 1.0
    aside: Aside | None = None
    asks: frozenset[Ask] = frozenset()
    foreign: bool = False


def meaning_of(text: str, *, opens: bool) -> Meaning:
    """`opens` says that nothing of substance came before it in the thread."""
    text = words_of(text)
    if not text.strip(" .,!"):
        return Meaning(frozenset([Kind.CHATTER]), aside=Aside.COURTESY)
    scores = kind_scores(text, opens=opens)
    if is_foreign(text):
        return _foreign(text, scores, opens=opens)
    aside = _aside(text, scores)
    if aside:
        return Meaning(frozenset([Kind.CHATTER]), aside=aside)
    kinds = _kinds(text, scores, opens=opens)
    doubt = max(score for label, score in scores.of.items() if label not in kinds)
    asks = asks_of(text) if Kind.QUESTION in kinds else _pointed_at(text, kinds)
    return Meaning(kinds, round(scores[scores.best] * (1 - doubt), 2), asks=asks)


def kind_scores(text: str, *, opens: bool = False) -> Scores:
    """By `Kind`. It also reads one clause of a message."""
    return classify("kinds", text, ["opens" if opens else "follows"])


def go_together(kinds: Set[Kind]) -> bool:
    """Whether one message can be of just these kinds."""
    most = 1 if Kind.CHATTER in kinds else 3
    return 0 < len(kinds) <= most and not any(pair <= kinds for pair in _NEVER_TOGETHER)


def prose_of(text: str) -> str:
    """What the author wrote, without pasted logs and quoted mail, unless there is nothing else."""
    return ends_of(_QUOTED.sub("", written_part(text)).strip() or text.strip())


def words_of(text: str) -> str:
    """The prose with its commands: a short block of code stays in the sentence that leads to it."""
    return prose_of(_COMMAND.sub(r" `\1`", text))


def is_courtesy(text: str) -> bool:
    """A greeting, thanks or an emoji, and nothing else."""
    return len(text) <= _LONGEST_ASIDE and meaning_of(text, opens=False).aside is Aside.COURTESY


def is_chatter(text: str) -> bool:
    """Surely for colleagues, as the first message of a thread."""
    meaning = meaning_of(text, opens=True)
    return Kind.CHATTER in meaning.kinds and meaning.sure > 0.5


def asks_of(text: str) -> frozenset[Ask]:
    """What a question asks for. It takes an "and" or a second sentence to ask for two things."""
    parts = clauses(text)[-_MOST_CLAUSES:]
    asking = [part for part in parts if len(parts) == 1 or kind_scores(part).best == Kind.QUESTION] or [text]
    scores = classify("asks", " ".join(asking))
    if scores[scores.best] < _LEAST_ASK:
        return frozenset([Ask.OTHER])
    pieces = [piece for part in asking for piece in _ALSO.split(part, maxsplit=3)]
    further = [label for piece in pieces if len(pieces) > 1 for label in _asked_by_part(piece)]
    return frozenset(map(Ask, {scores.best} | (set(further) - {Ask.OTHER})))


def ending_in(text: str) -> Outcome | None:
    """An end other than a fix, if the text reports one."""
    scores = classify("signals", prose_of(text))
    endings = (Outcome.FIELD_VISIT, Outcome.DUPLICATE, Outcome.NO_RESPONSE)
    return next((Outcome(label) for label in scores.above(0.6) if label in endings), None)


def is_foreign(text: str) -> bool:
    """Another script, a language that the classifier has examples of, or one like it in words that it has never met."""
    text = _NOT_WORDS.sub(" ", text)
    letters = [letter for letter in text if letter.isalpha()]
    if sum(letter > "\u024f" and not "\u1e00" <= letter <= "\u1eff" for letter in letters) > len(letters) * 0.3:
        return True
    unnamed = _NAME.sub(" ", text)
    text = unnamed if len(_WORD.findall(unnamed)) > 1 else text
    words = _WORD.findall(text)
    unknown = [word for word in words if word.casefold() not in load("kinds").columns]
    if len(unknown) * 4 <= len(words):
        return False
    is_strange = sum(word.islower() for word in unknown) >= max(2, len(words) / 2) or len(unknown) == len(words) > 1
    return classify("language", text)["foreign"] > (0.1 if is_strange else 0.5)


def _asked_by_part(piece: str) -> list[str]:
    """A part that is a whole question asks for what it would alone. A few words need more to go on."""
    is_whole = len(piece.split()) > 2 and kind_scores(piece)[Kind.QUESTION] > 0.8
    return classify("asks", piece).above(_LEAST_ASK if is_whole else 0.8)[:1]


def _pointed_at(text: str, kinds: frozenset[Kind]) -> frozenset[Ask]:
    """ "Same as last time" asks nothing, yet means their last ticket."""
    parts = [part.rpartition(": ")[2] for part in clauses(text)[-_MOST_CLAUSES:]]
    may_point = kinds & {Kind.PROBLEM, Kind.DETAIL}
    points = may_point and any(classify("asks", part)[Ask.LAST_TICKET] > 0.9 for part in parts)
    return frozenset([Ask.LAST_TICKET] if points else [])


def _foreign(text: str, scores: Scores, *, opens: bool) -> Meaning:
    """It is looked up like a problem, unless its English words or a familiar phrase make another kind likely."""
    if not opens and scores.best not in (Kind.CHATTER, Kind.DETAIL, Kind.QUESTION) and scores[scores.best] > 0.6:
        return Meaning(frozenset([Kind(scores.best)]), 0.0, foreign=True)
    if not opens and re.search("[?¿؟？]", text):
        return Meaning(frozenset([Kind.QUESTION]), 0.0, asks=frozenset([Ask.OTHER]), foreign=True)
    return Meaning(frozenset([Kind.PROBLEM]), 0.0, foreign=True)


def _aside(text: str, kinds: Scores) -> Aside | None:
    """An aside is dropped from the ticket, so both classifiers must agree that it says nothing of the case."""
    if len(text) > _LONGEST_ASIDE:
        return None
    scores = classify("signals", text)
    found = next((Aside(label) for label in scores.above(0.6) if label in tuple(Aside)), None)
    if found is Aside.COURTESY:
        return found if kinds.best == Kind.CHATTER else None
    return found if found and scores[found] > max(0.8, kinds[Kind.PROBLEM], kinds[Kind.PREFERENCE]) else None


def _kinds(text: str, scores: Scores, *, opens: bool) -> frozenset[Kind]:
    """The likeliest kind, and each further one that both the whole message and one of its clauses bear out."""
    kinds = {Kind(scores.best)}
    parts = [part for part in clauses(text) if " " in part or "?" in part][-_MOST_CLAUSES:]
    if Kind.CHATTER in kinds:
        return frozenset(kinds)
    by_clause = [kind_scores(part, opens=opens) for part in parts] if parts != [text] else []
    for kind in map(Kind, scores.above(0.02)):
        in_a_clause = max((one[kind] for one in by_clause), default=0)
        is_clear = scores[kind] > 0.9 or (in_a_clause > 0.8 and scores[kind] + in_a_clause > _ENOUGH.get(kind, 1.2))
        # A promise is only offered for saving, so a needless one costs less than a missed one.
        if (is_clear or (kind is Kind.PROMISE and scores[kind] > 0.35)) and go_together({*kinds, kind}):
            kinds.add(kind)
    if len(parts) < 2 and Kind.PROMISE in kinds:
        kinds.discard(Kind.DETAIL)
    return frozenset(kinds)
