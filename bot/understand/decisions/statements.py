"""What a project's message says: its decisions, settings and outcomes, or what it asks for. Classifiers read it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from bot.understand.classifier import Scores, classify
from bot.understand.kinds import is_foreign
from memory.ledger.projects import MOST_PARTS
from memory.values import EntryKind
from memory.values.sentences import clauses, sentence_spans, sentences
from memory.values.understanding import Statement

CHOICES = (EntryKind.DECISION, EntryKind.CONFIGURATION)

_DURABLE = (*CHOICES, EntryKind.OUTCOME)
_LIKELY = 0.5
_UNASKED = 0.6
"""What nobody asked to have kept must be plainer: most of a channel's talk is not worth keeping."""
_LONGEST_SENTENCE = 600
_MOST_SENTENCES = 200
_NOT_THEIR_WORDS = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
_BULLET = re.compile(r"(?:[-•*◦]|\d\d?[.)]) ")
_REMEMBER = re.compile(r"(?:please\W+)?(?:remember|note)(?: this| that)?(?:\s*[:,]\s*|\s+)(?=\S)", re.IGNORECASE)


def durable(text: str, likely: float = _UNASKED) -> list[Statement]:
    """The decisions, settings and outcomes in a text, in its own words, each with the sentences that follow it.

    They are kept apart so that one can be replaced while the others stand.
    """
    said = _NOT_THEIR_WORDS.sub("", text)
    spans = sentence_spans(said)[:_MOST_SENTENCES]
    starts: list[tuple[int, EntryKind]] = []
    for (start, _), sentence in zip(spans, _under_headings([said[slice(*span)] for span in spans]), strict=True):
        kind = _kind_of(sentence, likely) if sentence else None
        goes_on = starts and kind is starts[-1][1] is EntryKind.OUTCOME
        if kind and not goes_on and len(starts) < MOST_PARTS:
            starts.append((start if starts else 0, kind))
    if len(starts) == 1:
        return [Statement(starts[0][1], text.strip())]
    ends = [*(start for start, _ in starts[1:]), len(said)]
    return [Statement(kind, said[start:end].strip()) for (start, kind), end in zip(starts, ends, strict=False)]


def asked_to_keep(text: str) -> list[Statement]:
    """All of a text that someone wants kept. What is no decision, setting or outcome is a note."""
    found = durable(text, _LIKELY)
    if found and (len(found) == 1 or not _NOT_THEIR_WORDS.search(text)):
        return found
    return [Statement(EntryKind.NOTE, text.strip())] if text.strip() else []


def told_to_remember(text: str) -> str:
    """What follows the command "remember that", or "" if the text doesn't begin so."""
    told = None if text.rstrip().endswith("?") else _REMEMBER.match(text)
    return text[told.end() :] if told else ""


def _kind_of(sentence: str, likely: float) -> EntryKind | None:
    scores = scores_of(sentence)
    best = max(_DURABLE, key=scores.__getitem__)
    # A setting that is also a decision may get half of the score of either.
    score = sum(map(scores.__getitem__, CHOICES)) if best in CHOICES else scores[best]
    is_likely = score > max(likely, scores["question"], scores["chatter"])
    return best if is_likely and not is_foreign(sentence) else None


def deciding_sentence(text: str) -> str:
    """The sentence of a statement that holds its choice."""
    parts = list(filter(None, _under_headings(sentences(text[:4000])))) or [text]
    return max(parts, key=lambda one: sum(scores_of(one)[kind] for kind in CHOICES))


def asks(sentence: str) -> bool:
    """A question, or a request such as "remind me what we chose"."""
    return sentence.endswith("?") or scores_of(sentence)["question"] > _LIKELY


def is_chatter(text: str) -> bool:
    """Whether all of it surely is, so that a model needn't look at it."""
    return all(scores_of(one)["chatter"] > 0.9 for one in sentences(text)[:_MOST_SENTENCES])


def is_a_failure(outcome: str) -> bool:
    return scores_of(outcome)["failure"] > _LIKELY


def scores_of(sentence: str) -> Scores:
    """Beside the kinds, there are `change`, `addition`, `order` and `recital` for a choice, and `failure`."""
    return _scores(" ".join(re.sub(r"[*`]", "", sentence[:_LONGEST_SENTENCE]).split()))


def kinds_wanted(question: str) -> set[EntryKind]:
    """The kinds of memory that a question, or a part of it, asks for as a whole: "and what went wrong?"."""
    parts = [part for clause in clauses(question[:1000]) for part in re.split(r"\band ", clause) if len(part) > 5]
    labels = {label for part in parts for label in classify("project_questions", part).above(_LIKELY)}
    return {kind for kind in _DURABLE if kind in labels}


def stands_alone(question: str) -> bool:
    """False for "why?" and "go ahead", which are about whatever came before them."""
    return any(map(str.isalnum, question)) and classify("project_questions", question)["follow_up"] <= _LIKELY


@lru_cache(maxsize=1_024)
def _scores(sentence: str) -> Scores:
    return classify("project_statements", sentence)


def _under_headings(parts: Sequence[str]) -> Iterator[str]:
    """A list's heading is read with each item: under "Decisions:" they are decided, under "Options:" they aren't."""
    heading = ""
    for part in parts:
        if bullet := _BULLET.match(part):
            yield f"{heading} {part[bullet.end() :]}"
        else:
            heading = part if part.rstrip("*_").endswith(":") else ""
            yield "" if heading else part
