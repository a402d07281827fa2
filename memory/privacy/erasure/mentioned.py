"""Masking the customer in other people's rows. Every column that can hold somebody's words is searched."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import RowMapping, Text, select, type_coerce

from memory.ledger import Transaction
from memory.ledger.schema import aliases, entries, subjects
from memory.privacy import places
from memory.privacy.erasure import belongings, receipt
from memory.privacy.erasure.person import Person, as_borne
from memory.privacy.erasure.receipt import Part
from memory.privacy.places import PLACES, Place, RowKey
from memory.privacy.scrubbing import without_label

_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Change:
    row: RowMapping
    values: Mapping[str, str]
    doubtful: bool


async def find(tx: Transaction, person: Person) -> tuple[list[tuple[Place, list[RowKey]]], int]:
    """The rows to mask, and how many of people's own messages and notes may be about a namesake instead."""
    found, doubtful = [], 0
    for place in PLACES:
        size, suspects = len(place.table.primary_key), []
        cells = select(*place.table.primary_key, *place.table.c[place.words]).where(place.only)
        async with tx.connection.stream(cells) as rows:
            async for some in rows.partitions(_ROWS_AT_ONCE):
                suspects += [tuple(row[:size]) for row in some if person.may_be_in("\n".join(row[size:]))]
        keys = []
        for start in range(0, len(suspects), 50):
            for change in await _changes(tx, person, place, suspects[start : start + 50]):
                keys += [places.key_of(place, change.row)] if change.values else []
                doubtful += change.doubtful and place.table is entries
        found += [(place, keys)] if keys else []
    return found, doubtful


async def mask(tx: Transaction, person: Person, place: Place, keys: Sequence[RowKey]) -> None:
    for change in await _changes(tx, person, place, keys):
        if change.values:
            stale = await places.store(
                tx, place, change.row, {**change.values, **({place.pin: True} if place.pin else {})}
            )
            await belongings.refresh(tx, person, stale.posts)
            await receipt.note(tx, person.key, {Part.MENTIONS: 1}, banks=stale.banks)


async def in_fields(tx: Transaction, person: Person) -> list[str]:
    """The keys of the other customers whose own fields name them."""
    described = select(*subjects.c["key", "fields"]).where(type_coerce(subjects.c.fields, Text) != "")
    async with tx.connection.stream(described) as rows:
        suspects = [key async for key, fields in rows if any(person.may_be_in(value) for _, value in fields)]
    return [key for key in suspects if key not in person.keys and await _fields_without(tx, person, key)]


async def mask_fields(person: Person, tx: Transaction, key: str) -> None:
    if fields := await _fields_without(tx, person, key):
        await tx.run(subjects.update().where(subjects.c.key == key).values(fields=fields))
        await receipt.note(tx, person.key, {Part.MENTIONS: 1})


async def _fields_without(tx: Transaction, person: Person, key: str) -> tuple[tuple[str, str], ...]:
    """Empty if they are as they should be."""
    before, borne = (
        await tx.value(select(subjects.c.fields).where(subjects.c.key == key)),
        await borne_by(tx, person, {key}),
    )
    at_work = key == person.account_key
    after = tuple((name, person.mask(value, borne=borne[key], at_work=at_work)[0]) for name, value in before)
    return after if after != before else ()


async def borne_by(tx: Transaction, person: Person, keys: Collection[str]) -> dict[str, set[str]]:
    """The aliases of each of these customers and of their other contacts."""
    theirs = subjects.c.key.in_(keys) | subjects.c.account_key.in_(keys)
    bearers = select(aliases.c.value, *subjects.c["key", "account_key"]).join(
        subjects, subjects.c.key == aliases.c.subject_key
    )
    borne = defaultdict(set)
    for row in await tx.rows(bearers.where(theirs)):
        if row["key"] not in person.keys:
            borne[row["account_key"] or row["key"]].add(as_borne(row["value"]))
    return borne


async def _changes(tx: Transaction, person: Person, place: Place, keys: Sequence[RowKey]) -> list[Change]:
    rows = await places.rows(tx, place, places.with_keys(place, keys))
    rows = [row for row in rows if person.keys.isdisjoint([row["ticket_owner"], row["about"]])]
    owners = {row[name] for row in rows for name in ("ticket_owner", "about")} - {None}
    borne = await borne_by(tx, person, owners)
    return [_change(person, place, row, borne[row["ticket_owner"]] | borne[row["about"]]) for row in rows]


def _change(person: Person, place: Place, row: RowMapping, borne: set[str]) -> Change:
    doubts = []
    was_moved = row["on_ticket"] in person.moved_away
    at_work = person.account_key is not None and person.account_key in (row["ticket_owner"], row["about"])

    def masked(text: str) -> str:
        if not person.may_be_in(text):
            return text
        without, doubt = person.mask(text, borne=borne, expected=was_moved, at_work=at_work)
        doubts.append(doubt)
        return without_label(without) if was_moved and without != text else without

    return Change(row, places.changed(place, row, masked), any(doubts))
