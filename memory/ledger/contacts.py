"""The people at a customer that is a company. Whatever finds one of them finds the company."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, select

from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value
from memory.ledger.schema import aliases, subjects
from memory.values import SubjectKind, SubjectState, identifiers
from memory.values.people import Contact

_LIVE = (subjects.c.kind == SubjectKind.CONTACT) & (subjects.c.state == SubjectState.LIVE)


async def get(tx: Transaction, key: str) -> Contact | None:
    return next(iter(await _where(tx, subjects.c.key == key)), None)


async def of_customer(tx: Transaction, customer_key: str, limit: int | None = None) -> list[Contact]:
    """In order of name."""
    return await _where(tx, subjects.c.account_key == customer_key, limit)


async def bearing(
    tx: Transaction, values: Collection[str], customer_keys: Collection[str]
) -> list[tuple[str, Contact]]:
    """Those of these customers' contacts who have one of these aliases, each with the alias."""
    rows = await tx.rows(_with_aliases(values)) if values else []
    return [(row["value"], as_value(Contact, row)) for row in rows if row["account_key"] in customer_keys]


async def named(tx: Transaction, text: str) -> list[Contact]:
    """Those whose e-mail, phone or full name is the whole of `text`."""
    words = identifiers.name_words(text)
    if "@" in text:
        alias: str | None = identifiers.email_alias(text)
    elif any(map(str.isdigit, text)):
        alias = identifiers.phone_alias(text, tx.region)
    else:
        alias = identifiers.name_alias(words) if len(words) > 1 else None
    return [as_value(Contact, row) for row in await tx.rows(_with_aliases([alias or ""]).limit(10))]


async def save(tx: Transaction, saved: Sequence[tuple[Contact, Collection[str]]], *, by: str) -> None:
    """Add or replace contacts whose fields are already clean, each with their `identifiers.contact_aliases`."""
    if not saved:
        return
    made = {"kind": SubjectKind.CONTACT, "created_by": by, "created_at": now()}
    insert = tx.insert(subjects)
    changed = {name: insert.excluded[name] for name in vars(saved[0][0]) if name != "key"}
    await tx.run(
        insert.on_conflict_do_update(index_elements=["key"], set_=changed), [vars(one) | made for one, _ in saved]
    )
    await tx.run(aliases.delete().where(aliases.c.subject_key.in_([one.key for one, _ in saved])))
    await tx.run(aliases.insert(), [{"value": value, "subject_key": one.key} for one, own in saved for value in own])


def name_mark(customer_key: str, name: str) -> str:
    """What the tombstone of a contact is made from who had no address and no phone."""
    return f"contact-of:{customer_key}:{identifiers.name_alias(identifiers.name_words(name))}"


def _with_aliases(values: Collection[str]) -> Select[Any]:
    joined = select(aliases.c.value, subjects).join(subjects, subjects.c.key == aliases.c.subject_key)
    return joined.where(aliases.c.value.in_(values), _LIVE)


async def _where(tx: Transaction, condition: ColumnElement[bool], limit: int | None = None) -> list[Contact]:
    chosen = select(subjects).where(condition, _LIVE).order_by(subjects.c.name, subjects.c.key).limit(limit)
    return [as_value(Contact, row) for row in await tx.rows(chosen)]
