"""Masking the customer in other people's rows. Every column that can hold somebody's words is searched."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import RowMapping, select

from memory.ledger import Transaction, schema
from memory.ledger.schema import entries
from memory.privacy import places
from memory.privacy.erasure import belongings, receipt
from memory.privacy.erasure.person import Person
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


async def _changes(tx: Transaction, person: Person, place: Place, keys: Sequence[RowKey]) -> list[Change]:
    rows = await places.rows(tx, place, places.with_keys(place, keys))
    rows = [row for row in rows if person.keys.isdisjoint([row["ticket_owner"], row["about"]])]
    owners = {row[name] for row in rows for name in ("ticket_owner", "about")} - {None}
    borne = defaultdict(set)
    for alias in await tx.rows(select(schema.aliases).where(schema.aliases.c.subject_key.in_(owners))):
        borne[alias["subject_key"]].add(alias["value"])
    return [_change(person, place, row, borne[row["ticket_owner"]] | borne[row["about"]]) for row in rows]


def _change(person: Person, place: Place, row: RowMapping, borne: set[str]) -> Change:
    doubts = []
    was_moved = row["on_ticket"] in person.moved_away

    def masked(text: str) -> str:
        if not person.may_be_in(text):
            return text
        without, doubt = person.mask(text, borne=borne, expected=was_moved)
        doubts.append(doubt)
        return without_label(without) if was_moved and without != text else without

    return Change(row, places.changed(place, row, masked), any(doubts))
