"""What in a message is durable, by plain rules. They read English, and would rather miss a decision than invent one."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from memory.ledger.projects import MOST_PARTS
from memory.migrations.decisions_1_0 import choices
from memory.migrations.decisions_1_0.choices import (
    DOER,
    LASTING,
    OPENING,
    ORDER,
    REQUEST_AFTER,
    UNSURE,
    WORK,
    deciding_sentence,
    firm,
    kinds,
    phrases,
    plain,
)
from memory.migrations.decisions_1_0.synonyms import usual
from memory.values import EntryKind
from memory.values.sentences import sentence_spans
from memory.values.understanding import Statement

CHOICES = (EntryKind.DECISION, EntryKind.CONFIGURATION)
"""The kinds that a later one can replace."""

_NOT_THEIR_WORDS = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)


_ENDED = (
    r"fail(?:ed|s)|worked|works|succeeded|passed|broke|crashed|timed out|helped|fixed|bricked|hung|errored|"
    r"(?:did|does|would)(?: not|n't) \w+|no (?:luck|change|difference|effect|improvement)|too \w+|ran out|rolled back|"
    r"abort(?:ed)?|successfully|mismatch\w*|(?:no|without|\d+) (?:errors|issues|problems|complaints|failures)|"
    r"(?:got|made it|was) (?:worse|better|slower|faster)|went (?:fine|well|wrong|badly)|dropped|fell|rose|doubled|but"
)
_TRIED = phrases(
    r"tried|tested|trialled|trialed|attempted|piloted|benchmarked|rolled out|deployed|(?:re-?)?ran(?= (?:the|"
    r"a) (?!numbers))"
)
_ENDING = phrases(_ENDED)
_OUTCOME = phrases(
    r"(?:outcome|result|root cause|post-?mortem(?=[*_]*:)|lesson(?:s)?(?: learn(?:ed|t))?)[*_]*(?::| was|"
    r" is)(?= ?\S)|we learn(?:ed|t)(?: the hard way)? that|"
    rf"(?:{WORK}|tests?|build|script|(?<!good )(?<!great )(?<!nice )job|pipeline|backup|restore|apply|fix|"
    r"workaround) (?:\S+ ){0,10}"
    r"(?:failed|succeeded|worked(?! on)|passed(?! (?:along|on(?! all| \d)|to))|crashed|broke|bricked|"
    r"timed out|was rolled back|"
    r"(?:completed|finished) (?:with|without|successfully|in \d+)|was (?:a success|(?:un)?successful)|caused|"
    r"completed(?=[,.:;]|$)|took (?:down|out)|showed(?= an? \d| \d)|(?:is|are) green|"
    r"went (?:fine|well|wrong|badly|smoothly|through)|"
    r"did(?: not|n't) (?:work|help)|(?:topped out|peaked) at|(?:complete|done)(?=: \d)|(?<=: )no \w+s)|"
    r"(?:failed|did(?: not|n't) work) (?:because|due to)|(?:that|this) (?:fixed|solved) (?:it|the)(?=\W+(?!thank)\w)|"
    r"the (?:problem|cause|culprit) was(?= an? | the | that )|turn(?:s|ed) out(?= (?:that )?(?:the|"
    r"our) .*(?:was|were|had) )|"
    r"we hit(?= (?:\S+ ){1,4}(?:limit|quota|bug|error)\b)|"
    rf"(?:was|were) caused by|{DOER}rolled back(?= \w)|"
    rf"{OPENING}(?!(?:no|some|any|every)thing)\w{{2,}}ing (?:\S+ ){{1,8}}"
    r"(?:fixed|solved|resolved|helped|broke|did(?: not|n't) (?:help|work|fix)|made (?:no difference|"
    r"it (?:worse|better)))"
)
_ORDERED = re.compile(
    rf"\W*(?:{LASTING}|go with|keep|replace)\b|.*\b(?:(?:is|are) now|will be|instead)\b", re.IGNORECASE
)
_REMEMBER = re.compile(r"(?:please\W+)?(?:remember|note)(?: this| that)?(?:\s*[:,]\s*|\s+)(?=\S)", re.IGNORECASE)
_FOLLOWS = re.compile(r"\W*(?:so|therefore|hence|that's why)\b", re.IGNORECASE)


def durable(text: str) -> list[Statement]:
    """The decisions, settings and outcomes in a text, in its own words, each with the reasons around it.

    They are kept apart so that one can be replaced while the others stand.
    """
    said = _NOT_THEIR_WORDS.sub("", text)
    spans = sentence_spans(said)
    starts: list[tuple[int, EntryKind]] = []
    for (start, _), kind in zip(spans, _kinds([said[slice(*span)] for span in spans]), strict=True):
        if kind is None:
            continue
        if starts and starts[-1][1] is EntryKind.OUTCOME and (kind is EntryKind.OUTCOME or _FOLLOWS.match(said, start)):
            starts[-1] = starts[-1][0], kind
        elif len(starts) < MOST_PARTS:
            starts.append((start if starts else 0, kind))
    if len(starts) == 1:
        return [Statement(starts[0][1], text.strip())]
    ends = [*(start for start, _ in starts[1:]), len(said)]
    return [Statement(kind, said[start:end].strip()) for (start, kind), end in zip(starts, ends, strict=False)]


def _kinds(parts: Sequence[str]) -> Iterator[EntryKind | None]:
    for sentence, following, kind in zip_longest(parts, parts[1:], kinds(parts), fillvalue=""):
        if kind == "" and _tells_an_outcome(sentence, following):
            yield EntryKind.OUTCOME
        else:
            yield EntryKind(kind) if kind else None


def asked_to_keep(text: str) -> list[Statement]:
    """All of a text that someone wants kept. Here a bare "Use X for Y" is a decision too, and the rest is a note."""
    is_decision = _ORDERED.match(plain(text)) and not (asks(text) or UNSURE.search(plain(text)))
    found = durable(text)
    if found and (len(found) == 1 or not _NOT_THEIR_WORDS.search(text)):
        return found
    return [Statement(EntryKind.DECISION if is_decision else EntryKind.NOTE, text.strip())] if text.strip() else []


def told_to_remember(text: str) -> str:
    """What follows "remember that", or "" if the text doesn't begin so."""
    told = None if asks(text) else _REMEMBER.match(text)
    return text[told.end() :] if told else ""


def _tells_an_outcome(sentence: str, following: str) -> bool:
    """`following` is the next sentence, which may say how a trial ended."""
    sentence = usual(REQUEST_AFTER.sub("", plain(sentence)))
    tried = firm(_TRIED, sentence)
    ended = tried and _ENDING.search(sentence[tried.end() :] + " " + ("" if asks(following) else plain(following)))
    return bool(ended or firm(_OUTCOME, sentence))


def is_an_order(text: str) -> bool:
    """ "Use Redis for the cache" decides it when a person says it, and is only advice from an assistant."""
    return bool(re.match(rf"\W*(?:{ORDER})", deciding_sentence(text), re.IGNORECASE))


def asks(sentence: str) -> bool:
    return choices.asks(sentence)
