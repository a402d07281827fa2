"""Finding the customers that a text names, and masking them where they don't belong."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from sqlalchemy import bindparam, select

from memory.ledger import ticket_numbers
from memory.ledger.database import Transaction
from memory.ledger.schema import aliases, subjects
from memory.privacy import companies, spans
from memory.privacy import names as naming
from memory.privacy.names import Sureness
from memory.privacy.scrubbing.lexicon import lexicon
from memory.values import identifiers

SOMEONE_ELSE = "[another customer]"
MOST_CANDIDATES = 10

Masked = tuple[str, set[str]]
"""A text without other customers, and the keys of those who were masked."""

_TOKEN = re.compile(r"[^\W_]+(?:[-_./@\u2010-\u2013][^\W_]+){0,6}")
_SPACED_ID = re.compile(r"\b[^\W\d_]{1,5}(?: | ?- | -)\d{3,12}\b")
_PIECE = re.compile(r"(?<![^\W_])[^\W\d_]{1,12}[-\u2010-\u2013]?\d{1,20}(?![^\W_])")
_WITHIN_A_NAME = re.compile(r"[ \u00a0.,-]{1,2}(?:\w[.'\u2019 ]{1,2})?")
_AND = re.compile(r" ?[&+] ?| and ", re.IGNORECASE)
_COMMA = re.compile(",")
_ELIDED = re.compile(r"(?<!\w)[odl]['\u2019]\Z", re.IGNORECASE)
_BARE_NUMBER = re.compile(
    r"\b(?:(?P<ticket>ticket|tkt|case)|account|acct|acc|a/c|id|customer|cust|cx)(?: no| number| id)?[.:# ]{1,3}"
    r"(?P<number>\d{3,12})\b(?![.,]\d)",
    re.IGNORECASE,
)
_PAGE = 4 * MOST_CANDIDATES
_BEARERS = (
    select(aliases.c.value, *subjects.c["key", "account_key", "name", "domain"])
    .join(subjects, subjects.c.key == aliases.c.subject_key)
    .where(aliases.c.value.in_(bindparam("values", expanding=True)))
    .order_by(aliases.c.value)
    .limit(_PAGE)
)


class By(IntEnum):
    """What a mention goes by, strongest first. A `FIRST_NAME` is any one word of a customer's name, and a
    `CONTACT_NAME` one word of a contact's: too little to tell anyone by, or to be worth masking."""

    ID = 0
    EMAIL = 1
    PHONE = 2
    TICKET = 3
    DOMAIN = 4
    NAME = 5
    FIRST_NAME = 6
    CONTACT_NAME = 7


@dataclass(frozen=True)
class Bearer:
    """Someone who has an alias. For a contact, `key` is their customer's and `name` their own."""

    key: str
    name: str = ""
    is_contact: bool = False
    is_company: bool = False


@dataclass(frozen=True)
class Mention:
    """`sure` says that it means one of its `bearers`, and `crowded` that there are more of those than were read."""

    start: int
    end: int
    by: By
    bearers: tuple[Bearer, ...]
    sure: bool = True
    crowded: bool = False
    ticket_id: str | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(one.key for one in self.bearers))


_Span = tuple[int, int, By, str]
_Known = Mapping[str, tuple[Bearer, ...]]


async def find(tx: Transaction, text: str) -> list[Mention]:
    """Mentions in order, none overlapping. The cost doesn't grow with the directory."""
    return (await find_all(tx, [text]))[0]


async def find_all(tx: Transaction, texts: Sequence[str]) -> list[list[Mention]]:
    """`find`, for many texts in the same few statements. Reading a message asks about its text several times."""
    if tx.memo is None or len(texts) != 1:
        return await _find_all(tx, texts)
    text, found = tx.memo.get(find_all, (None, None))
    if text != texts[0]:
        (found,) = await _find_all(tx, texts)
        tx.memo[find_all] = texts[0], found
    return [list(found)]


async def _find_all(tx: Transaction, texts: Sequence[str]) -> list[list[Mention]]:
    found = [list(alias_spans(text, tx.region)) for text in texts]
    wanted = {one[3] for text, some in zip(texts, found, strict=True) for one in some if not _is_filler(text, one)}
    known = await look_up(tx, wanted)
    runs = [list(_runs(text, some, known)) for text, some in zip(texts, found, strict=True)]
    known |= await look_up(tx, {alias for some in runs for *_, alias in some})
    numbered = await ticket_numbers.find_all(tx, texts, [_numbers(some) for some in found])
    return [
        _without_overlaps([*_mentions(text, [*some, *names], known), *_of_tickets(text, tickets)])
        for text, some, names, tickets in zip(texts, found, runs, numbered, strict=True)
    ]


async def by_bare_number(tx: Transaction, text: str) -> list[str]:
    """Whom "ticket 2004" or "account 1001" may mean, where ours have letters before the number."""
    found = _BARE_NUMBER.search(text[:500])
    if found is None:
        return []
    if found["ticket"]:
        return [one.subject_key for one in await ticket_numbers.ending_in(tx, [found["number"]]) if one.subject_key]
    return await tx.column(
        select(aliases.c.subject_key).where(aliases.c.number == found["number"]).limit(MOST_CANDIDATES)
    )


async def names_a_stranger(tx: Transaction, text: str) -> bool:
    """Whether a text in which `find` saw nobody has an e-mail, a phone, or an ID that begins as ours do."""
    text = text[:500]
    runs = identifiers.digit_runs(text)
    if identifiers.EMAIL.search(text) or any(identifiers.is_phone(text[start:end], tx.region) for start, end in runs):
        return True
    for token in re.findall(r"\b([^\W\d_]{2,12})-?\d{3,}\b", text)[:5]:
        start = f"{identifiers.id_alias(token)}-"
        numbered = (aliases.c.value >= f"{start}0") & (aliases.c.value < f"{start}:")  # ":" sorts just after "9"
        if await tx.value(select(aliases.c.value).where(numbered).limit(1)):
            return True
    return False


async def mask_others(tx: Transaction, text: str, own_key: str | None) -> Masked:
    """`text` with every customer but `own_key` masked."""
    return (await mask_all(tx, [text], own_key))[text]


async def mask_all(tx: Transaction, texts: Collection[str], own_key: str | None) -> dict[str, Masked]:
    """`mask_others`, for many texts at once."""
    texts = list(set(texts))
    found = [
        [one for one in some if own_key not in one.keys and _is_worth_masking(text, one)]
        for text, some in zip(texts, await find_all(tx, texts), strict=True)
    ]
    own_names: list[set[str]] = []
    if own_key and any(one.crowded for some in found for one in some):  # the list was cut, and may have lost ours
        theirs = select(subjects.c.name).where((subjects.c.key == own_key) | (subjects.c.account_key == own_key))
        own_names = [set(identifiers.name_words(name)) for name in await tx.column(theirs)]

    def masked(text: str, some: list[Mention]) -> Masked:
        others = [one for one in some if not (one.by >= By.NAME and _is_among(text[one.start : one.end], own_names))]
        rest = spans.replace(text, [(one.start, one.end, SOMEONE_ELSE) for one in others])
        return rest, {key for one in others for key in one.keys}

    return {text: masked(text, some) for text, some in zip(texts, found, strict=True)}


async def look_up(tx: Transaction, values: Collection[str]) -> dict[str, tuple[Bearer, ...]]:
    """Who bears each alias, by name. A name that thousands share is read only as far as `MOST_CANDIDATES`."""
    found: dict[str, list[Bearer]] = defaultdict(list)
    pending = sorted(values)
    while pending:
        batch = pending[:2000]
        rows = await tx.rows(_BEARERS, {"values": batch})
        for row in rows:
            if len(found[row["value"]]) < MOST_CANDIDATES:
                found[row["value"]].append(_bearer(row["key"], row["account_key"], row["name"], row["domain"]))
        last = batch[-1] if len(rows) < _PAGE else rows[-1]["value"]
        pending = [value for value in pending if value > last]
        if len(rows) == _PAGE and len(found[last]) < MOST_CANDIDATES:
            del found[last]
            pending.insert(0, last)
    return {value: tuple(sorted(bearers, key=lambda one: one.name)) for value, bearers in found.items()}


def _bearer(key: str, account_key: str | None, name: str, domain: str) -> Bearer:
    if account_key:
        return Bearer(account_key, name, is_contact=True)
    return Bearer(key, name, is_company=companies.is_company(name, domain))


def _is_worth_masking(text: str, one: Mention) -> bool:
    """A word that only may be a company's name is mostly what the text is about, and search needs it."""
    if one.by >= By.NAME and not one.sure and all(bearer.is_company for bearer in one.bearers):
        return text[one.start].isupper() and text[: one.start].rstrip(" ")[-1:].isalpha()
    return one.by not in (By.TICKET, By.CONTACT_NAME)


def _is_among(typed: str, names: list[set[str]]) -> bool:
    return any(set(identifiers.name_words(typed)) <= name for name in names)


def alias_spans(text: str, region: str) -> Iterator[_Span]:
    """Each stretch that could be an alias, but for names of several words."""
    ids = {(m.start(), m.end(), m[0]) for pattern in (_TOKEN, _SPACED_ID, _PIECE) for m in pattern.finditer(text)}
    yield from ((start, end, By.ID, identifiers.id_alias(token)) for start, end, token in ids)
    for found in identifiers.EMAIL.finditer(text):
        domain = found[0].partition("@")[2]
        yield *found.span(), By.EMAIL, identifiers.email_alias(found[0])
        yield *found.span(), By.CONTACT_NAME, identifiers.contact_domain_alias(domain)
        yield from ((*found.span(), By.DOMAIN, alias) for alias in identifiers.domain_readings(domain))
    for found in identifiers.HOST.finditer(text):
        yield from ((*found.span(), By.DOMAIN, alias) for alias in identifiers.domain_readings(found[0]))
    yield from ((start, end, By.PHONE, alias) for start, end, alias in identifiers.phones_in(text, region))
    for found in identifiers.WORD.finditer(text):
        word = identifiers.fold(found[0])
        # The O of O'Rourke is no word of the name, but goes with it.
        elided = _ELIDED.search(text, max(0, found.start() - 2), found.start())
        start = (elided or found).start()
        yield start, found.end(), By.FIRST_NAME, identifiers.part_alias(word)
        yield start, found.end(), By.CONTACT_NAME, identifiers.contact_part_alias(word)


def _numbers(found: Iterable[_Span]) -> list[tuple[int, int, str]]:
    ids = ((start, end, alias.removeprefix("id:")) for start, end, by, alias in found if by is By.ID)
    return [one for one in ids if any(map(str.isdigit, one[2]))]


def _is_filler(text: str, span: _Span) -> bool:
    """An everyday word that names nobody by itself. Thousands may have it in their names, so it isn't looked up."""
    start, end, by, _ = span
    is_everyday = by >= By.FIRST_NAME and text[start:end].islower() and naming.is_ordinary(text[start:end])
    return is_everyday and not companies.acts(text, start, end)


def _runs(text: str, found: Iterable[_Span], known: _Known) -> Iterator[_Span]:
    """Each stretch of neighbouring words that are, or as fillers may be, part of somebody's name."""
    named = [one for one in found if one[2] >= By.FIRST_NAME and "@" not in text[one[0] : one[1]]]
    fillers = {one[:2] for one in named if _is_filler(text, one)}
    borne = {
        (start, end): alias.partition(":")[2]
        for start, end, _, alias in named
        if alias in known or (start, end) in fillers
    }
    words = [(*span, word) for span, word in sorted(borne.items()) if word != "and"]
    for first in range(len(words)):
        for last in range(first + 1, min(first + identifiers.MAX_NAME_WORDS, len(words))):
            gap = words[last - 1][1], words[last][0]
            if not (_WITHIN_A_NAME.fullmatch(text, *gap) or _AND.fullmatch(text, *gap)):
                break
            run = words[first : last + 1]
            if not all(word[:2] in fillers for word in run):
                yield run[0][0], run[-1][1], By.NAME, identifiers.name_alias([word for *_, word in run])


def _mentions(text: str, found: Iterable[_Span], known: _Known) -> Iterator[Mention]:
    for start, end, by, alias in found:
        rated = {one: _sureness(text, start, end, by, one) for one in known.get(alias, ())}
        if not (bearers := tuple(one for one in rated if rated[one])):
            continue
        sure = by is not By.CONTACT_NAME and Sureness.YES in rated.values()
        mention = Mention(start, end, by, bearers, sure, crowded=len(known[alias]) == MOST_CANDIDATES)
        word = alias.partition(":")[2]
        if by is By.FIRST_NAME and lexicon().is_given(word):  # "Morgan" is a company, and somebody at another
            others = [one for one in known.get(identifiers.contact_part_alias(word), ()) if one.key not in mention.keys]
            mention = replace(mention, bearers=(*bearers, *others))
        yield mention


def _of_tickets(text: str, found: Iterable[ticket_numbers.Numbered]) -> Iterator[Mention]:
    for one in found:
        sureness = Sureness.YES if one.is_link else naming.as_id(text, one.start, one.end)
        if sureness and one.ticket.subject_key:
            owner = (Bearer(one.ticket.subject_key),)
            yield Mention(one.start, one.end, By.TICKET, owner, sureness is Sureness.YES, ticket_id=one.ticket.id)


def _sureness(text: str, start: int, end: int, by: By, bearer: Bearer) -> Sureness:
    typed = text[start:end]
    if by is By.ID:
        return naming.as_id(text, start, end)
    if by is By.DOMAIN:  # A site that is named may be where they work, or only what they can't reach.
        return Sureness.YES if "@" in typed or typed.casefold() == bearer.name.casefold() else Sureness.MAYBE
    if by < By.NAME or "@" in typed:
        return Sureness.YES
    if any(joint.search(typed) and not joint.search(bearer.name) for joint in (_AND, _COMMA)):
        return Sureness.NO  # "Lee and Morgan" are two people
    if bearer.is_company:
        return companies.as_company(text, start, end, bearer.name)
    if by is not By.NAME:
        return naming.as_first_name(text, start, end)
    if naming.SPEAKS.match(text, end) and any(map(lexicon().is_given, identifiers.name_words(typed)[:1])):
        return Sureness.YES  # "grace young says"
    return Sureness.NO if _is_prose(typed) else naming.as_full_name(identifiers.WORD.findall(typed))


def _is_prose(name: str) -> bool:
    """Among enough customers, one is called "long page"."""
    words = identifiers.name_words(name)
    return name.islower() and all(map(lexicon().is_word, words)) and not any(map(lexicon().is_given, words))


def _without_overlaps(found: Iterable[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for one in sorted(found, key=lambda one: (one.start, -one.end, one.by)):
        if not kept or one.start >= kept[-1].end:
            kept.append(one)
    return kept
