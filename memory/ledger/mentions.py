"""Finding the customers that a text names, and masking them where they don't belong."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from sqlalchemy import select

from memory.ledger import customers
from memory.ledger.database import Transaction
from memory.ledger.schema import aliases, tickets
from memory.privacy import names as naming
from memory.privacy.names import Sureness
from memory.privacy.spans import replace
from memory.values import identifiers

SOMEONE_ELSE = "[another customer]"
MOST_CANDIDATES = 10

_TOKEN = re.compile(r"[^\W_]+(?:[-_./@\u2010-\u2013][^\W_]+){0,6}")
_SPACED_ID = re.compile(r"\b[^\W\d_]{1,5}(?: | ?- | -)\d{3,12}\b")
_PIECE = re.compile(r"(?<![^\W_])[^\W\d_]{1,12}[-\u2010-\u2013]?\d{1,20}(?![^\W_])")
_BARE_NUMBER = re.compile(
    r"\b(?:(?P<ticket>ticket|tkt|case)|account|acct|acc|a/c|id|customer|cust|cx)(?: no| number| id)?[.:# ]{1,3}"
    r"(?P<number>\d{3,12})\b(?![.,]\d)",
    re.IGNORECASE,
)


class By(IntEnum):
    """What a mention goes by, strongest first."""

    ID = 0
    EMAIL = 1
    PHONE = 2
    TICKET = 3
    NAME = 4
    FIRST_NAME = 5


@dataclass(frozen=True)
class Mention:
    """`keys` holds at most `MOST_CANDIDATES` of those it could mean; `sure` that it means a customer at all."""

    start: int
    end: int
    by: By
    keys: tuple[str, ...]
    sure: bool = True


async def find(tx: Transaction, text: str) -> list[Mention]:
    """Mentions in order, none overlapping. The cost doesn't grow with the directory."""
    ids = {(m.start(), m.end(), m[0]) for pattern in (_TOKEN, _SPACED_ID, _PIECE) for m in pattern.finditer(text)}
    spans = [(start, end, By.ID, identifiers.id_alias(token)) for start, end, token in ids]
    spans += [(m.start(), m.end(), By.EMAIL, identifiers.email_alias(m[0])) for m in identifiers.EMAIL.finditer(text)]
    for start, end in identifiers.digit_runs(text):
        spans += [(start, end, By.PHONE, alias) for alias in identifiers.phone_readings(text[start:end], tx.region)]
    words = [(m.start(), m.end(), identifiers.fold(m[0])) for m in identifiers.WORD.finditer(text)]
    spans += [(start, end, By.FIRST_NAME, identifiers.part_alias(word)) for start, end, word in words]
    known = await look_up(tx, {alias for *_, alias in spans})

    names = list(_runs(text, [word for word in words if identifiers.part_alias(word[2]) in known]))
    known |= await look_up(tx, {alias for *_, alias in names})
    numbered = [(start, end, identifiers.id_key(token)) for start, end, token in ids if any(map(str.isdigit, token))]
    known |= await _ticket_owners(tx, {key for *_, key in numbered})
    spans += names + [(start, end, By.TICKET, key) for start, end, key in numbered]

    found = [
        Mention(start, end, by, known[alias], sureness is Sureness.YES)
        for start, end, by, alias in spans
        if alias in known and (sureness := _sureness(text, start, end, by))
    ]
    return _without_overlaps(found)


async def by_bare_number(tx: Transaction, text: str) -> list[str]:
    """Whom "ticket 2004" or "account 1001" may mean, where ours have letters before the number."""
    found = _BARE_NUMBER.search(text[:500])
    if found is None:
        return []
    if found["ticket"]:
        query = select(tickets.c.subject_key).where(tickets.c.ref_key.like(f"%-{found['number']}"))
    else:
        query = select(aliases.c.subject_key).where(aliases.c.value.like(f"id:%-{found['number']}"))
    return [key for key in await tx.column(query.limit(MOST_CANDIDATES)) if key]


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


async def mask_others(tx: Transaction, text: str, own_key: str | None) -> tuple[str, set[str]]:
    """`text` with every customer but `own_key` masked, and the keys of those masked."""
    others = [one for one in await find(tx, text) if one.by is not By.TICKET and own_key not in one.keys]
    if own_key and any(len(one.keys) == MOST_CANDIDATES for one in others):  # the list was cut, and may have lost ours
        own = await customers.get(tx, own_key)
        own_words = set(identifiers.name_words(own.name if own else ""))
        others = [
            one
            for one in others
            if one.by < By.NAME or not set(identifiers.name_words(text[one.start : one.end])) <= own_words
        ]
    masked = replace(text, [(one.start, one.end, SOMEONE_ELSE) for one in others])
    return masked, {key for one in others for key in one.keys}


def _sureness(text: str, start: int, end: int, by: By) -> Sureness:
    if by in (By.ID, By.TICKET):
        return naming.as_id(text, start, end)
    if by is By.NAME:
        return naming.as_full_name(identifiers.WORD.findall(text[start:end]))
    return naming.as_first_name(text, start, end) if by is By.FIRST_NAME else Sureness.YES


def _runs(text: str, words: list[tuple[int, int, str]]) -> Iterator[tuple[int, int, By, str]]:
    """Each stretch of neighbouring words that are all part of somebody's name."""
    for first in range(len(words)):
        for last in range(first + 1, min(first + identifiers.MAX_NAME_WORDS, len(words))):
            if not re.fullmatch(r"[ \u00a0.-]{1,2}(?:\w[.'\u2019 ]{1,2})?", text[words[last - 1][1] : words[last][0]]):
                break
            alias = identifiers.name_alias([word for *_, word in words[first : last + 1]])
            yield words[first][0], words[last][1], By.NAME, alias


async def look_up(tx: Transaction, values: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Who bears each alias. A name that thousands share is read only as far as `MOST_CANDIDATES`."""
    found: dict[str, list[str]] = defaultdict(list)
    pending, page = sorted(values), 4 * MOST_CANDIDATES
    while pending:
        batch = pending[:2000]
        rows = await tx.rows(
            select(aliases.c.value, aliases.c.subject_key)
            .where(aliases.c.value.in_(batch))
            .order_by(aliases.c.value)
            .limit(page)
        )
        for row in rows:
            found[row["value"]].append(row["subject_key"])
        last = batch[-1] if len(rows) < page else rows[-1]["value"]
        pending = [value for value in pending if value > last]
        if len(rows) == page and len(found[last]) < MOST_CANDIDATES:
            del found[last]
            pending.insert(0, last)
    return {value: tuple(keys[:MOST_CANDIDATES]) for value, keys in found.items()}


async def _ticket_owners(tx: Transaction, ref_keys: Collection[str]) -> dict[str, tuple[str, ...]]:
    if not ref_keys:
        return {}
    owned = select(tickets.c.ref_key, tickets.c.subject_key).where(
        tickets.c.ref_key.in_(list(ref_keys)[:2000]), tickets.c.subject_key.is_not(None)
    )
    return {row["ref_key"]: (row["subject_key"],) for row in await tx.rows(owned)}


def _without_overlaps(found: Iterable[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for one in sorted(found, key=lambda one: (one.start, -one.end, one.by)):
        if not kept or one.start >= kept[-1].end:
            kept.append(one)
    return kept
