"""How sure it is that some words of a company's name mean the company. Most such words are also just words."""

import re
from functools import cache, lru_cache

from cleanco.clean import custom_basename, prepare_default_terms

from memory.privacy.names import SPEAKS, Sureness, as_first_name, is_in_product_name, is_ordinary
from memory.privacy.scrubbing.lexicon import lexicon
from memory.values.identifiers import id_key, name_words, spellings

_A_THING = re.compile(r"\b(?:an?|the|this|that|our|their|your|my|his|her|each|any|no|how to) \Z", re.IGNORECASE)
_AN_ACCOUNT = re.compile(r" (?:account|acct|team|folks|people|guys)\b", re.IGNORECASE)
_INTRODUCED = re.compile(r"\b(?:for|from|with|at|about|re|customer|client|account|it['’]?s|meant):? \Z", re.IGNORECASE)
_ASKED_ABOUT = re.compile(
    r"\b(?:is|are|do|does|did|has|have|was|were|owns|manages|promised?|and|to|on) \Z", re.IGNORECASE
)
_HEADS = re.compile(r"[*_]{0,2}(?::| [-\u2013\u2014] |\W*\Z)")
VERB = re.compile(r"['’]s\b| (?:is|are|has|have|had|can|cannot|keeps?|gets?|still)\b", re.IGNORECASE)
"""After the subject of a sentence, and not after the first word of a longer noun."""
_OWNS = re.compile(r"['’]s\b")
_SHORTEST_COINAGE = 4  # "API" and "SSO" are in no dictionary either


def is_company(name: str, domain: str) -> bool:
    words = name_words(name)
    return bool(domain) or "&" in name or short_name(name) != tuple(words) or any(map(_is_plain, words))


@lru_cache(maxsize=1024)
def short_name(name: str) -> tuple[str, ...]:
    """Its words without "The" and the legal form."""
    words = name_words(custom_basename(name, _legal_forms()) or name)
    return tuple(word for word in words if word not in ("the", "and")) or tuple(words)


def as_company(text: str, start: int, end: int, name: str) -> Sureness:
    """For words that are in some spelling of `name`."""
    if re.search(r"\d", name) and _has_its_digits(text, start, end, name):
        return Sureness.YES
    return max(_as_spelt(text, start, end, one) for one in spellings(name))


def _has_its_digits(text: str, start: int, end: int, name: str) -> bool:
    """ "4corners" and "studio 54" are more than their words."""
    before, after = re.search(r"\d*\Z", text[max(0, start - 4) : start]), re.match(r"(?: ?\d+)?", text[end : end + 5])
    numbered = id_key(f"{before and before[0]}{text[start:end]}{after and after[0]}")
    return any(map(str.isdigit, numbered)) and f"{id_key(name)}-".startswith(f"{numbered}-")


def _as_spelt(text: str, start: int, end: int, name: str) -> Sureness:
    typed = text[start:end]
    words, own = [word for word in name_words(typed) if word != "and"], short_name(name)
    known = lexicon()
    leads, is_whole = words[:1] == list(own[:1]), set(words) >= set(own)
    if not set(words) & set(own) or is_in_product_name(text, start, end):
        return Sureness.NO
    if len(words) == 1 and known.is_given(words[0]) and not (is_whole or known.is_word(words[0])):
        return as_first_name(text, start, end)
    is_coined = any(len(word) >= _SHORTEST_COINAGE and not known.is_word(word) for word in words)
    if is_coined and (leads or len(words) > 1 or typed.istitle() or acts(text, start, end)):
        return Sureness.YES
    if not leads:
        return Sureness.MAYBE if typed.istitle() and not all(map(_is_plain, words)) else Sureness.NO
    if len(words) > 1 and ((typed[0].isupper() and not typed[1:].islower()) or len(words) > len(own)):
        return Sureness.YES
    return _as_plain_words(text, start, end, words, is_whole=is_whole)


def _as_plain_words(text: str, start: int, end: int, words: list[str], *, is_whole: bool) -> Sureness:
    """ "Pivot says…" and "a call with Pivot" are the company, "how to pivot" is not, and "pivot is slow" may be."""
    before, has_capital = text[max(0, start - 40) : start], text[start].isupper()
    if _A_THING.search(before) and not _AN_ACCOUNT.match(text, end):
        return Sureness.NO
    opens = not any(map(str.isalnum, before)) or before.rstrip(" ")[-1:] in ".?!:,\n"
    is_introduced, is_everyday = bool(_INTRODUCED.search(before)), all(map(is_ordinary, words))
    if is_everyday and not is_whole:
        return Sureness.MAYBE if has_capital and is_introduced else Sureness.NO
    if len(words) > 1:
        is_distinct = not is_everyday and not any(is_ordinary(word) and _is_plain(word) for word in words)
    else:
        # A family name, but so are Van and Driver: "van 12 is offline" opens with a thing.
        names_a_thing = opens and "'" not in text[start:end] and not VERB.match(text, end)
        is_distinct = not (is_everyday or _is_plain(words[0]) or names_a_thing) and len(words[0]) >= _SHORTEST_COINAGE
    stands_as_a_name = opens or is_introduced or bool(_ASKED_ABOUT.search(before))
    if acts(text, start, end) or (has_capital and is_introduced) or (is_distinct and stands_as_a_name):
        return Sureness.YES if is_whole or has_capital or is_distinct else Sureness.MAYBE
    if is_everyday and not has_capital:
        return Sureness.NO
    return Sureness.MAYBE if has_capital or is_distinct or stands_as_a_name else Sureness.NO


def acts(text: str, start: int, end: int) -> bool:
    """Whether these words head the message, speak or own something, as only a name does."""
    heads = not any(map(str.isalnum, text[max(0, start - 40) : start])) and _HEADS.match(text, end)
    return bool(heads or SPEAKS.match(text, end) or _OWNS.match(text, end) or _AN_ACCOUNT.match(text, end))


def _is_plain(word: str) -> bool:
    return lexicon().is_word(word) and not lexicon().is_name(word)


@cache
def _legal_forms() -> list[tuple[int, list[str]]]:
    return list(prepare_default_terms())
