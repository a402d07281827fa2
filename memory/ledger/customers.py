"""The customer directory."""

import hashlib
import hmac
from collections.abc import Callable, Collection, Iterable

from rapidfuzz import fuzz, process
from sqlalchemy import ColumnElement, FromClause, exists, func, select

from memory.ledger.database import Transaction, now
from memory.ledger.fields import clean_field
from memory.ledger.rows import as_value, clean
from memory.ledger.schema import aliases, subjects, tombstones
from memory.values import Customer, SubjectKind, SubjectState, identifiers

_LIVE = (subjects.c.kind == SubjectKind.CUSTOMER) & (subjects.c.state == SubjectState.LIVE)
# What finds a contact finds their customer.
_OWNERS = select(func.coalesce(subjects.c.account_key, subjects.c.key)).join_from(
    aliases, subjects, subjects.c.key == aliases.c.subject_key
)
_NOT_PROSE = ("key", "account_id", "phone", "email", "domain", "status_on", "fields")


async def get(tx: Transaction, key: str | None) -> Customer | None:
    """The live customer with this key; None for a project, or for a record that was merged away or erased."""
    return next(iter(await many(tx, [key])), None) if key else None


async def many(tx: Transaction, keys: Collection[str]) -> list[Customer]:
    """In order of name."""
    rows = await tx.matching(
        subjects, "name", "account_id", key=keys, kind=SubjectKind.CUSTOMER, state=SubjectState.LIVE
    )
    return [as_value(Customer, row) for row in rows]


async def by_alias(tx: Transaction, alias: str | None, limit: int = 10, *, or_contact: bool = False) -> list[Customer]:
    bearers = _OWNERS if or_contact else select(aliases.c.subject_key)
    return await many(tx, await tx.column(bearers.where(aliases.c.value == alias).limit(limit))) if alias else []


async def by_account_id(tx: Transaction, account_id: str) -> Customer | None:
    """Also finds a customer by a further ID, or by the ID of a record that was merged into them."""
    found = await by_alias(tx, identifiers.id_alias(account_id))
    key = identifiers.id_key(account_id)
    return next((one for one in found if identifiers.id_key(one.account_id) == key), found[0] if found else None)


async def named(tx: Transaction, text: str, *, or_contact: bool = False) -> list[Customer]:
    """Everyone whom the whole of `text` names exactly: by ID, phone, e-mail, or some words of their name.

    With `or_contact`, also by one of their people, or by their domain.
    """
    if customer := await by_account_id(tx, text):
        return [customer]
    words, host = identifiers.name_words(text), text.strip().rpartition("@")[2]
    if "@" in text:
        alias: str | None = identifiers.email_alias(text)
    elif any(map(str.isdigit, text)):
        alias = identifiers.phone_alias(text, tx.region)
    else:
        alias = identifiers.part_alias(words[0]) if len(words) == 1 else identifiers.name_alias(words)
    found = await by_alias(tx, alias, or_contact=or_contact)
    for domain in identifiers.domain_readings(host) if or_contact and identifiers.HOST.fullmatch(host) else ():
        found = found or await by_alias(tx, domain)
    return found


async def search(tx: Transaction, text: str, limit: int = 25) -> list[Customer]:
    """For a picker: exact matches, then those that start with what was typed, or else near spellings."""
    text = text.strip()[:200]
    if not text:
        return []
    digits = "".join(filter(str.isdigit, text))
    prefixes = (identifiers.id_alias(text), identifiers.email_alias(text), identifiers.domain_alias(text))
    starts = [_starts(aliases, prefix) for prefix in prefixes]
    if digits and not any(map(str.isalpha, text)):
        starts.insert(0, aliases.c.number == digits)
        phones = identifiers.phone_readings(digits, tx.region) if len(digits) >= 4 else []
        starts += [_starts(aliases, prefix) for prefix in phones]
    elif not digits and (words := sorted(identifiers.name_words(text), key=len, reverse=True)):
        starts = [_has_words(words, identifiers.part_alias), *starts, _has_words(words, identifiers.contact_part_alias)]
    found = await named(tx, text, or_contact=True)
    for condition in starts:
        found += await many(tx, await tx.column(_OWNERS.where(condition).limit(limit)))
    return (list(dict.fromkeys(found)) or await spelled_like(tx, text))[:limit]


async def spelled_like(tx: Transaction, name: str, limit: int = 5) -> list[Customer]:
    """Customers whose name is a typo away from `name`, closest first."""
    words = identifiers.name_words(name)
    keys: list[str] = []
    for word in words:
        near = select(aliases.c.value).distinct().where(_starts(aliases, identifiers.part_alias(word[:2]))).limit(5000)
        parts = [value.partition(":")[2] for value in await tx.column(near)]
        like = [part for part, _, _ in process.extract(word, parts, scorer=fuzz.ratio, score_cutoff=75)]
        spoken = identifiers.as_spoken(word)
        like += [part for part in parts if identifiers.as_spoken(part) == spoken or word.startswith(part)]
        close = list(map(identifiers.part_alias, like))
        keys += await tx.column(select(aliases.c.subject_key).where(aliases.c.value.in_(close)).limit(500))

    def closeness(customer: Customer) -> float:
        return min(likeness(word, customer) for word in words)

    return sorted((one for one in await many(tx, keys) if closeness(one) >= 75), key=closeness, reverse=True)[:limit]


def likeness(word: str, customer: Customer) -> float:
    """Out of 100, how near `word` is to a word of the customer's name, or to all of it run together."""
    parts = identifiers.name_words(customer.name)
    if identifiers.as_spoken(word) in map(identifiers.as_spoken, [*parts, "".join(parts)]):
        return 100 if word in parts else 95
    return max((fuzz.ratio(word, part) for part in parts), default=0)


async def save(tx: Transaction, customer: Customer, *, by: str, other_ids: Iterable[str] = ()) -> None:
    """Add or replace the customer with this key, and the aliases that find them."""
    values = stored_fields(customer)
    insert = tx.insert(subjects).values(**values, kind=SubjectKind.CUSTOMER, created_by=by, created_at=now())
    await tx.run(insert.on_conflict_do_update(index_elements=["key"], set_=values))
    await tx.run(aliases.delete().where(aliases.c.subject_key == customer.key, ~aliases.c.extra))
    await tx.run(tx.insert(aliases).on_conflict_do_nothing(), alias_rows(customer, tx.region, other_ids))


def stored_fields(customer: Customer) -> dict[str, object]:
    """A customer's columns. Identifiers are kept as they are: a long account number is no card number."""
    prose = {name: clean(value) for name, value in vars(customer).items() if name not in _NOT_PROSE}
    return vars(customer) | prose | {"fields": tuple(clean_field(*one) for one in customer.fields)}


def alias_rows(customer: Customer, region: str, other_ids: Iterable[str] = ()) -> list[dict[str, object]]:
    extra = dict.fromkeys(map(identifiers.id_alias, other_ids), True)
    extra |= dict.fromkeys(identifiers.aliases_of(customer, region), False)
    return [{"value": value, "subject_key": customer.key, "extra": is_extra} for value, is_extra in extra.items()]


def tombstone(tx: Transaction, value: str) -> str:
    """What is kept of an erased alias, or of an erased ticket as `ticket:` and its `id_key`."""
    return hmac.new(tx.installation.salt.encode(), value.encode(), hashlib.sha256).hexdigest()


async def erased(tx: Transaction, values: Iterable[str]) -> set[str]:
    """Those of `values` that belonged to someone who was erased."""
    digests = {tombstone(tx, value): value for value in values}
    return {digests[row["digest"]] for row in await tx.matching(tombstones, digest=digests)}


def _has_words(starts: list[str], alias_of: Callable[[str], str]) -> ColumnElement[bool]:
    """One person has a word that begins with each of these."""
    condition = _starts(aliases, alias_of(starts[0]))
    for start in starts[1:]:
        other = aliases.alias()
        condition &= exists().where(other.c.subject_key == aliases.c.subject_key, _starts(other, alias_of(start)))
    return condition


def _starts(table: FromClause, prefix: str) -> ColumnElement[bool]:
    return (table.c.value >= prefix) & (table.c.value < prefix + "\U0010ffff")
