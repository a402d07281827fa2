"""What a sync has brought from a help desk. A ticket is that help desk's if its `url` is `link` and its number."""

import json
from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, select

from memory.ledger import audit, entries, imports, resolutions, schema, tickets
from memory.ledger.database import Transaction
from memory.ledger.jobs import Priority
from memory.ledger.rows import as_value
from memory.values import Ticket
from memory.values.identifiers import id_key

_TICKETS = schema.tickets.c
_VERSION = "version"


async def versions(tx: Transaction, link: str, refs: Collection[str]) -> dict[str, str]:
    """Of those of these tickets that are held. One that came from a file has an empty version."""
    rows = await tx.rows(select(_TICKETS.ref, _TICKETS.import_digest).where(_among(link, refs)))
    return {row["ref"]: json.loads(row["import_digest"] or "{}").get(_VERSION, "") for row in rows}


async def note_versions(tx: Transaction, link: str, given: Mapping[str, str]) -> None:
    for row in await tx.rows(select(*_TICKETS["id", "ref", "import_digest"]).where(_among(link, given))):
        parts = json.loads(row["import_digest"] or "{}") | {_VERSION: given[row["ref"]]}
        await tx.run(schema.tickets.update().where(_TICKETS.id == row["id"]).values(import_digest=json.dumps(parts)))


async def refs_after(tx: Transaction, link: str, last: str, limit: int) -> list[str]:
    """The next of the help desk's tickets, in an order that stays the same."""
    later = select(_TICKETS.ref).where(_TICKETS.url == link + _TICKETS.ref, _TICKETS.ref_key > id_key(last))
    return await tx.column(later.order_by(_TICKETS.ref_key).limit(limit))


async def held(tx: Transaction, link: str, refs: Collection[str]) -> list[Ticket]:
    return [as_value(Ticket, row) for row in await tx.rows(select(schema.tickets).where(_among(link, refs)))]


async def empty_ticket(tx: Transaction, ticket: Ticket, *, by: str) -> None:
    """Its words, its fix and its standing go. The number stays, for the threads that name it and for a restore."""
    await resolutions.undo(tx, ticket, Priority.BACKGROUND)
    for origin in await tx.column(select(schema.entries.c.origin).where(schema.entries.c.ticket_id == ticket.id)):
        await entries.delete(tx, ticket, origin, Priority.BACKGROUND)
    await imports.drop_promise(tx, f"{imports.AUTHOR}:{ticket.id}")
    await tickets.change(tx, ticket, status="", assignee="", url="", router="")
    if stored := await imports.by_ref(tx, ticket.ref):
        known_by = {name: stored.parts[name] for name in ("customer", "opened") if name in stored.parts}
        await imports.note_parts(tx, ticket, known_by, moved=stored.moved)
    await audit.record(tx, by, "ticket.deleted", ticket.id, subject_key=ticket.subject_key)


async def drop_contact(tx: Transaction, key: str, alias: str) -> bool:
    """The help desk's user with this alias is gone. False if the contact stays, being another of its users too."""
    theirs = schema.aliases.c.subject_key == key
    await tx.run(schema.aliases.delete().where(theirs, schema.aliases.c.value == alias))
    if await tx.row(select(schema.aliases).where(theirs, schema.aliases.c.value.startswith("id:")).limit(1)):
        return False
    await tx.run(schema.aliases.delete().where(theirs))
    await tx.run(schema.subjects.delete().where(schema.subjects.c.key == key))
    return True


def _among(link: str, refs: Collection[str]) -> ColumnElement[bool]:
    return _TICKETS.ref_key.in_([id_key(ref) for ref in refs]) & (_TICKETS.url == link + _TICKETS.ref)
