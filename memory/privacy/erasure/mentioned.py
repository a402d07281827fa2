"""Masking the customer in other people's rows. Every column that can hold somebody's words is searched."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, Table, and_, null, or_, select, true

from memory.ledger import Transaction, documents, projects, schema
from memory.ledger.documents import DocumentKind
from memory.ledger.schema import answers, entries, evidence, fix_sources, fixes, messages, posts, subjects, tickets
from memory.privacy.erasure import belongings, receipt
from memory.privacy.erasure.person import Person
from memory.privacy.erasure.receipt import Part
from memory.values import SubjectKind
from memory.values.phrasing import fingerprint

RowKey = tuple[object, ...]

_JSON = ("body", "before")
# Inside JSON: other customers' own details, and values that aren't prose.
_NOT_WORDS = ("customer", "candidates", "id", "key", "at", "due", "today", "state", "kind", "memory", "model", "by")
_ROWS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Place:
    """`ticket` and `owner` say whose a row is. `ref` names the column that its posts are rendered from.

    `pin` is set on a masked row, so that no import puts the name back.
    """

    table: Table
    words: tuple[str, ...]
    ticket: ColumnElement[Any] = field(default_factory=null)
    owner: ColumnElement[Any] | None = None
    ref: str = ""
    pin: str = ""
    only: ColumnElement[bool] = field(default_factory=true)


def _of_answer(table: Table, column: str) -> ColumnElement[Any]:
    return select(answers.c[column]).where(answers.c.id == table.c.answer_id).correlate(table).scalar_subquery()


_THREAD = select(tickets.c.id).where(
    tickets.c.channel == messages.c.channel, tickets.c.thread_ts == messages.c.thread_ts
)
_CORRECTED = select(entries.c.ticket_id).where(entries.c.id == schema.corrections.c.source_id)

PLACES = (
    Place(entries, ("text", "bank_text", "topic"), entries.c.ticket_id, ref="id", pin="corrected"),
    Place(messages, ("text",), _THREAD.correlate(messages).scalar_subquery()),
    Place(tickets, ("router",), tickets.c.id),
    Place(schema.promises, ("text",), owner=schema.promises.c.subject_key, ref="id", pin="edited"),
    Place(schema.preferences, ("text", "language"), owner=schema.preferences.c.subject_key, ref="id", pin="edited"),
    Place(answers, ("question", "body"), answers.c.ticket_id, answers.c.subject_key, ref="id"),
    Place(
        evidence,
        ("text", "problem", "fix", "router"),
        _of_answer(evidence, "ticket_id"),
        _of_answer(evidence, "subject_key"),
        ref="answer_id",
    ),
    Place(schema.flags, ("reason",), _of_answer(schema.flags, "ticket_id"), _of_answer(schema.flags, "subject_key")),
    Place(
        schema.corrections,
        ("before", "reason"),
        _CORRECTED.correlate(schema.corrections).scalar_subquery(),
        ref="batch",
    ),
    Place(fixes, ("problem", "text", "router"), ref="id"),
    Place(fix_sources, ("problem", "router")),
    Place(schema.attempts, ("router",)),
    Place(schema.outages, ("place", "note"), ref="id"),
    Place(subjects, ("name",), ref="key", only=subjects.c.kind == SubjectKind.PROJECT),
)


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
                keys += [_key(place, change.row)] if change.values else []
                doubtful += change.doubtful and place.table is entries
        found += [(place, keys)] if keys else []
    return found, doubtful


async def mask(tx: Transaction, person: Person, place: Place, keys: Sequence[RowKey]) -> None:
    for change in await _changes(tx, person, place, keys):
        if not change.values:
            continue
        row, this = change.row, _rows(place, [_key(place, change.row)])
        await tx.run(
            place.table.update().where(this).values({**change.values, **({place.pin: True} if place.pin else {})})
        )
        if place.table is messages:
            await tx.run(messages.update().where(this).values(understanding=""))
        banks = await _tell_banks(tx, place, change)
        if place.ref:
            in_its_thread = (posts.c.ticket_id == (row["on_ticket"] or "")) & posts.c.ref.startswith(row[place.ref])
            await belongings.refresh(tx, person, (posts.c.ref == row[place.ref]) | in_its_thread)
        if place.table is subjects:
            alias = f"project:{projects.name_key(change.values['name'])}"
            await tx.run(schema.aliases.update().where(schema.aliases.c.subject_key == row["key"]).values(value=alias))
        if place.table is entries and "bank_text" in change.values:
            await belongings.refresh(tx, person, posts.c.ticket_id == row["ticket_id"])
        if place.table is fixes:
            closed = select(schema.resolutions.c.id).where(schema.resolutions.c.fix_id == row["id"])
            await belongings.refresh(tx, person, posts.c.ref.in_(closed))
        await receipt.note(tx, person.key, {Part.MENTIONS: 1}, banks=banks)


async def _tell_banks(tx: Transaction, place: Place, change: Change) -> list[str]:
    """Queue the documents that held the masked words, and return whose banks they are in."""
    row, table = change.row, place.table
    bank, kind, ids = row["ticket_owner"], DocumentKind.ENTRY, []
    if table is entries and "bank_text" in change.values:
        await tx.run(entries.update().where(entries.c.id == row["id"]).values(revision=entries.c.revision + 1))
        ids = [row["id"]]
    elif table is tickets:
        ids = await tx.column(select(entries.c.id).where(entries.c.ticket_id == row["id"]))
    elif table is fixes or table is fix_sources:
        bank, kind = tx.installation.playbook_key, DocumentKind.FIX_SOURCE
        column = fix_sources.c.fix_id if table is fixes else fix_sources.c.id
        ids = await tx.column(select(fix_sources.c.id).where(column == row["id"]))
    if table is fixes:
        masked = {"revision": fixes.c.revision + 1, "fingerprint": fingerprint(change.values.get("text", row["text"]))}
        await tx.run(fixes.update().where(fixes.c.id == row["id"]).values(masked))
    if not (bank and ids):
        return []
    await documents.touch(tx, bank, kind, ids)
    return [bank]


async def _changes(tx: Transaction, person: Person, place: Place, keys: Sequence[RowKey]) -> list[Change]:
    owning = tickets.alias()
    ticket_owner = select(owning.c.subject_key).where(owning.c.id == place.ticket).correlate(place.table)
    whose = (
        place.ticket.label("on_ticket"),
        ticket_owner.scalar_subquery().label("ticket_owner"),
        (null() if place.owner is None else place.owner).label("about"),
    )
    rows = await tx.rows(select(place.table, *whose).where(_rows(place, keys)))
    rows = [row for row in rows if person.keys.isdisjoint([row["ticket_owner"], row["about"]])]
    owners = {row[name] for row in rows for name in ("ticket_owner", "about")} - {None}
    borne = defaultdict(set)
    for alias in await tx.rows(select(schema.aliases).where(schema.aliases.c.subject_key.in_(owners))):
        borne[alias["subject_key"]].add(alias["value"])
    return [_change(person, place, row, borne[row["ticket_owner"]] | borne[row["about"]]) for row in rows]


def _change(person: Person, place: Place, row: RowMapping, borne: set[str]) -> Change:
    doubts = []

    def masked(text: str) -> str:
        if not person.may_be_in(text):
            return text
        text, doubt = person.mask(text, borne=borne, expected=row["on_ticket"] in person.moved_away)
        doubts.append(doubt)
        return text

    values = {}
    for name in place.words:
        if name in _JSON and row[name]:
            if (after := _walk(before := json.loads(row[name]), masked)) != before:
                values[name] = json.dumps(after, ensure_ascii=False)
        elif (text := masked(row[name])) != row[name]:
            values[name] = text
    return Change(row, values, any(doubts))


def _walk(value: object, change: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        return {
            name: part if name.rpartition("_")[2] in _NOT_WORDS else _walk(part, change) for name, part in value.items()
        }
    if isinstance(value, list):
        return [_walk(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def _key(place: Place, row: RowMapping) -> RowKey:
    return tuple(row[column.name] for column in place.table.primary_key)


def _rows(place: Place, keys: Sequence[RowKey]) -> ColumnElement[bool]:
    columns = list(place.table.primary_key)
    return or_(*(and_(*(column == part for column, part in zip(columns, key, strict=True))) for key in keys))
