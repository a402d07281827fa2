"""Which of a customer's own fields a message asks for: by the team's name for one, or in ordinary words."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from bot.understand.classifier import classify
from bot.understand.kinds import Meaning
from memory.values import Customer
from memory.values.identifiers import fold
from memory.values.phrasing import key_words
from memory.values.understanding import Ask, Kind

DOMAIN, CONTACTS = "Domain", "Contacts"
"""Asked for like the team's own fields."""

OWN_ASKS = frozenset([Ask.OWNER, Ask.RENEWAL, Ask.SEATS, Ask.FIELD])
"""Only a field of the team's own can answer these."""

_BUILT_IN = {Ask.PLAN: "plan", Ask.PHONE: "phone", Ask.EMAIL: "email", Ask.ADDRESS: "city", Ask.PRODUCT: "router"}
_BUILT_IN |= {Ask.STATUS: "status"}
_ASKING = frozenset(
    key_words("""what whats who whos when where which how many much does are on there tell show give remind know can
    could pls current currently exactly quick q btw hey anyone someone record file listed got""")
)
_IN_MANY_NAMES = frozenset(key_words("account client company date name number no id type count total primary main"))


def asked_for(problem: str, meaning: Meaning, customer: Customer) -> tuple[Meaning, tuple[str, ...]]:
    """The fields' names, and the meaning as it is once they are known: "acme ARR" is a question after all."""
    names = [
        *(name for name, _ in customer.fields),
        *([DOMAIN, CONTACTS] if customer.domain or customer.fields else []),
    ]
    if not names or len(problem) > 500:
        return meaning, ()
    words = set(key_words(fold(problem)))
    whole = [name for name in names if _is_spelt_out(name, words) or _initials(name) in re.findall(r"\w+", problem)]
    rest = (
        words - _ASKING - _IN_MANY_NAMES - {word for name in whole for word in (*_words(name), fold(_initials(name)))}
    )
    is_question = Kind.QUESTION in meaning.kinds
    if whole and (not rest or (len(rest) == 1 and is_question and meaning.asks == {Ask.OTHER})):
        return Meaning(frozenset([Kind.QUESTION]), asks=frozenset([Ask.FIELD])), tuple(whole)
    if not meaning.asks & {*OWN_ASKS, *_BUILT_IN}:
        return meaning, ()
    partly = [name for name in names if (_words(name) - _IN_MANY_NAMES - _ASKING) & words]
    found, asks = whole or (partly if meaning.asks & OWN_ASKS else []), set(meaning.asks)
    for ask in meaning.asks - {Ask.FIELD}:
        if ask in OWN_ASKS or (ask in _BUILT_IN and not getattr(customer, _BUILT_IN[ask])):
            alike = _of_kind(found, ask) or _of_kind(partly, ask) or _of_kind(names, ask)
            found = [*found, *alike]
            asks -= {ask} if found else set()
    return replace(meaning, asks=frozenset(asks | {Ask.FIELD} if found else asks)), tuple(dict.fromkeys(found))


def _of_kind(names: Iterable[str], ask: Ask) -> list[str]:
    return [name for name in names if name not in (DOMAIN, CONTACTS) and _kind_of(name) == ask]


@lru_cache(maxsize=512)
def _kind_of(name: str) -> str:
    """What somebody asks for who asks for this field by name: "CSM" and "Account manager" both tell the owner."""
    scores = classify("asks", f"their {_spaced(name).lower()}?")
    return scores.best if scores[scores.best] > 0.3 else ""


def _is_spelt_out(name: str, words: set[str]) -> bool:
    return bool(_words(name)) and _words(name) <= words


def _initials(name: str) -> str:
    """In capitals, since "am" is a word and "AM" is not."""
    words = _spaced(name).split()
    return "".join(word[0] for word in words).upper() if len(words) > 1 else ""


def _words(name: str) -> set[str]:
    return set(key_words(fold(_spaced(name))))


def _spaced(name: str) -> str:
    """`renewalDate`, `Renewal_Date__c` and `Renewal date (UTC)` are all "renewal date"."""
    return re.sub(r"\(.*\)|__c$|[_.]|(?<=[a-z])(?=[A-Z][a-z])", " ", name).strip()
