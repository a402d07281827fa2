"""Every column that can hold somebody's words, and how to change one so that the banks and Slack follow."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, Table, and_, false, null, or_, select, true

from memory.ledger import Transaction, documents, jobs, projects, reports, schema
from memory.ledger.documents import DocumentKind
from memory.ledger.schema import answers, entries, evidence, fix_sources, fixes, messages, posts, subjects, tickets
from memory.values import SubjectKind
from memory.values.phrasing import fingerprint

HOMES = "homes"
"""The kind of the job that publishes App Home afresh for all who have opened it."""

RowKey = tuple[object, ...]

_JSON = ("body", "before")
# Inside JSON: values that aren't prose.
_NOT_WORDS = ("url", "id", "key", "at", "due", "today", "state", "kind", "memory", "model", "by")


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
        ("text", "problem", "fix", "router", "caveat"),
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
    Place(fixes, ("problem", "text", "router", "caveat"), ref="id"),
    Place(fix_sources, ("problem", "router", "caveat")),
    Place(schema.resolutions, ("caveat",), schema.resolutions.c.ticket_id),
    Place(schema.attempts, ("router",)),
    Place(schema.outages, ("place", "note", "workaround", "link", "plan", "product", "fix"), ref="id"),
    Place(tickets, ("ref", "url"), tickets.c.id, only=schema.IS_ARTICLE),
    Place(
        evidence,
        ("ticket_ref", "url"),
        _of_answer(evidence, "ticket_id"),
        ref="answer_id",
        only=evidence.c.bank == SubjectKind.ARTICLES,
    ),
    Place(subjects, ("name",), ref="key", only=subjects.c.kind == SubjectKind.PROJECT),
)


@dataclass(frozen=True)
class Stale:
    """What still has a row's earlier words: banks, whose documents are queued, and posts, which the caller queues."""

    banks: Sequence[str]
    posts: ColumnElement[bool]


async def rows(
    tx: Transaction, place: Place, chosen: ColumnElement[bool], limit: int | None = None
) -> Sequence[RowMapping]:
    """In order of key, each with whose it is: `on_ticket`, `ticket_owner` and `about`."""
    owning = tickets.alias()
    ticket_owner = select(owning.c.subject_key).where(owning.c.id == place.ticket).correlate(place.table)
    whose = (
        place.ticket.label("on_ticket"),
        ticket_owner.scalar_subquery().label("ticket_owner"),
        (null() if place.owner is None else place.owner).label("about"),
    )
    found = select(place.table, *whose).where(chosen, place.only)
    return await tx.rows(found.order_by(*place.table.primary_key).limit(limit))


def texts(place: Place, row: RowMapping) -> set[str]:
    """All that `changed` would offer for change."""
    found: dict[str, str] = {}
    changed(place, row, lambda text: found.setdefault(text, text))
    return set(found)


def changed(place: Place, row: RowMapping, change: Callable[[str], str]) -> dict[str, str]:
    """The new values of those columns in which `change` alters a text."""
    values = {}
    for name in place.words:
        if name in _JSON and row[name]:
            if (after := _walk(before := json.loads(row[name]), change)) != before:
                values[name] = json.dumps(after, ensure_ascii=False)
        elif (text := change(row[name])) != row[name]:
            values[name] = "" if name == "url" else text  # Masked, a link would lead nowhere.
    return values


async def store(tx: Transaction, place: Place, row: RowMapping, values: Mapping[str, Any]) -> Stale:
    """Write new words to a row that `rows` gave."""
    unread = {"understanding": ""} if place.table is messages else {}
    await tx.run(place.table.update().where(with_keys(place, [key_of(place, row)])).values({**values, **unread}))
    shown: ColumnElement[bool] = false()
    if place.ref:
        in_its_thread = (posts.c.ticket_id == (row["on_ticket"] or "")) & posts.c.ref.startswith(row[place.ref])
        shown = (posts.c.ref == row[place.ref]) | in_its_thread
    if place.table is subjects:
        alias = f"project:{projects.name_key(values['name'])}"
        await tx.run(schema.aliases.update().where(schema.aliases.c.subject_key == row["key"]).values(value=alias))
    if place.table is entries and "bank_text" in values:
        shown |= posts.c.ticket_id == row["ticket_id"]
    if place.table is fixes:
        shown |= posts.c.ref.in_(select(schema.resolutions.c.id).where(schema.resolutions.c.fix_id == row["id"]))
    return Stale(await _tell_banks(tx, place, row, values), shown)


async def refresh_homes(tx: Transaction) -> None:
    """Slack keeps each person's App Home as it was last published, with whatever names were in it."""
    await jobs.enqueue(tx, HOMES, "all")


async def _tell_banks(tx: Transaction, place: Place, row: RowMapping, values: Mapping[str, str]) -> list[str]:
    """Queue the documents that held the masked words, and return whose banks they are in."""
    table = place.table
    bank, kind, ids = row["ticket_owner"], DocumentKind.ENTRY, []
    if table is entries and "bank_text" in values:
        await tx.run(entries.update().where(entries.c.id == row["id"]).values(revision=entries.c.revision + 1))
        ids = [row["id"]]
        await reports.follow(tx, [row["ticket_id"]])
    elif table is schema.outages and await reports.described(tx, [row["id"]]):
        bank, kind, ids = documents.REPORTS, DocumentKind.REPORT, [row["id"]]
    elif table is tickets:
        ids = await tx.column(select(entries.c.id).where(entries.c.ticket_id == row["id"]))
    elif table is fixes or table is fix_sources:
        bank, kind = tx.installation.playbook_key, DocumentKind.FIX_SOURCE
        column = fix_sources.c.fix_id if table is fixes else fix_sources.c.id
        ids = await tx.column(select(fix_sources.c.id).where(column == row["id"]))
    if table is fixes:
        masked = {"revision": fixes.c.revision + 1, "fingerprint": fingerprint(values.get("text", row["text"]))}
        await tx.run(fixes.update().where(fixes.c.id == row["id"]).values(masked))
        as_taught = (fix_sources.c.fix_id == row["id"]) & (fix_sources.c.taught == row["fingerprint"])
        await tx.run(fix_sources.update().where(as_taught).values(taught=masked["fingerprint"]))
    if not (bank and ids):
        return []
    await documents.touch(tx, bank, kind, ids)
    return [bank]


def _walk(value: object, change: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        if "account_id" in value:  # A customer's own details aren't prose, but the team's fields may name anyone.
            return value | ({"fields": _walk(value["fields"], change)} if "fields" in value else {})
        return {
            name: part if name.rpartition("_")[2] in _NOT_WORDS else _walk(part, change) for name, part in value.items()
        }
    if isinstance(value, list):
        return [_walk(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def key_of(place: Place, row: RowMapping) -> RowKey:
    return tuple(row[column.name] for column in place.table.primary_key)


def with_keys(place: Place, keys: Sequence[RowKey]) -> ColumnElement[bool]:
    columns = list(place.table.primary_key)
    return or_(*(and_(*(column == part for column, part in zip(columns, key, strict=True))) for key in keys))
