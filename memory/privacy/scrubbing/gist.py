"""What stays of a customer's problem once they are erased: the fault in readable words, without their story."""

import re

from memory.privacy.scrubbing.lexicon import lexicon
from memory.privacy.scrubbing.people import RELATIONS
from memory.privacy.spans import PLACEHOLDER
from memory.values.identifiers import WORD, fold
from memory.values.phrasing import ORDINARY_WORDS, key_words
from memory.values.sentences import clauses

MOST_CLAUSES = 3
_MOST_WORDS = 20
_LEFT_OUT = "…"
_EVERYDAY = frozenset(key_words(" ".join(ORDINARY_WORDS)))
# Where the circumstances begin: when, where and with whom it happened.
_CIRCUMSTANCE = re.compile(
    r" (?=(?:since|after|before|because|when(?:ever)?|while|during|until|so|says|in|at|near|with|for|from|and) )",
    re.IGNORECASE,
)
_LOOSE_END = re.compile(rf"(?: (?:on|of|to|by|via|the|a|my|his|her|their)){{1,3}} {_LEFT_OUT}\Z")
_RELATION = re.compile(rf"(?:{'|'.join(RELATIONS)})s?", re.IGNORECASE)
_OPENS_A_STORY = re.compile(r"(?:since|after|because|when|while|during|hi|hello|dear)\b", re.IGNORECASE)


def gist(problem: str, fix: str) -> str:
    """The clause that states the fault, and those others that have only everyday words or the fix's own.

    `problem` is already scrubbed. Beyond that clause only listed words survive, since a list of what to remove would
    always miss something. The gist of a gist is the same.
    """
    shared = set(key_words(fix))
    parts = [part.rstrip(" .!?,;") for part in clauses(problem[:2000]) if key_words(part)]
    main = next((part for part in parts if not _OPENS_A_STORY.match(part)), parts[0] if parts else "")
    kept = [_statement(main, shared)]
    kept += [part for part in parts if part is not main and _is_everyday(part, shared)]
    return "; ".join(filter(key_words, kept[:MOST_CLAUSES]))


def _statement(clause: str, shared: set[str]) -> str:
    """Up to the first circumstance that isn't everyday. A name or a relative within that is left out."""
    head, *rest = _CIRCUMSTANCE.split(clause)
    while rest and (len(key_words(head)) < 2 or _is_everyday(rest[0], shared)):
        head += f" {rest.pop(0)}"
    words = PLACEHOLDER.sub(_LEFT_OUT, head).split()[:_MOST_WORDS]
    told = [_LEFT_OUT if _is_particular(word, shared, opens=not index) else word for index, word in enumerate(words)]
    joined = re.sub(rf"{_LEFT_OUT}(?:['’]s)?(?: {_LEFT_OUT})*", _LEFT_OUT, " ".join(told))
    return _LOOSE_END.sub("", joined).strip(f"{_LEFT_OUT} ")


def _is_everyday(words: str, shared: set[str]) -> bool:
    return not PLACEHOLDER.search(words) and set(key_words(words)) <= shared | _EVERYDAY


def _is_particular(word: str, shared: set[str], *, opens: bool) -> bool:
    if _is_everyday(word, shared) or (word.isupper() and len(word) < 6):
        return False
    pieces = WORD.findall(fold(re.sub(r"(?:n['’]t|['’]\w+)\b", "", word)))
    is_proper = word[0].isupper() and not opens and lexicon().products.isdisjoint(pieces)
    is_long_number = sum(map(str.isdigit, word)) > 4
    return is_proper or is_long_number or any(_RELATION.fullmatch(one) or not lexicon().is_word(one) for one in pieces)
