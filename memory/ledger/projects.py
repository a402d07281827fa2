"""Projects, and the entries that they keep."""

import re
import unicodedata
from collections.abc import Collection

from sqlalchemy import ColumnElement, Select, exists, func, select

from memory.ledger import audit, tickets
from memory.ledger.database import Transaction, new_id, now
from memory.ledger.rows import as_value
from memory.ledger.schema import aliases, channels, entries, subjects
from memory.ledger.schema import tickets as ticket_rows
from memory.values import Entry, EntryKind, Project, State, SubjectKind, SubjectState, Ticket

MOST_PARTS = 30
NAME_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])+[+#]*")

_ALIAS = "project:"
_IS_ALIAS = (aliases.c.value >= _ALIAS) & (aliases.c.value < _ALIAS + "\U0010ffff")
_PROJECTS = select(subjects.c.key, subjects.c.name).where(
    subjects.c.kind == SubjectKind.PROJECT, subjects.c.state == SubjectState.LIVE
)
_LIVE = (entries.c.state == State.LIVE) & (entries.c.bank_text != "")


def name_key(name: str) -> str:
    """The same for "Firmware roll-out" and "firmware rollout". Figures stay apart: 1.10 is not 11.0."""
    words = " ".join(NAME_WORD.findall(unicodedata.normalize("NFKC", name).casefold()))
    return re.sub(r"(?<!\d) | (?!\d)", "", words)


async def get(tx: Transaction, key: str | None) -> Project | None:
    """None for a customer's key."""
    return next(iter(await _projects(tx, subjects.c.key == key)), None) if key else None


async def by_name(tx: Transaction, name: str) -> Project | None:
    return await get(
        tx, await tx.value(select(aliases.c.subject_key).where(aliases.c.value == _ALIAS + name_key(name)))
    )


async def every(tx: Transaction) -> list[Project]:
    """In order of name."""
    return await _projects(tx, subjects.c.key.in_(select(aliases.c.subject_key).where(_IS_ALIAS)))


async def add(tx: Transaction, name: str, *, by: str) -> Project:
    project = Project(new_id(), name)
    row = {"key": project.key, "kind": SubjectKind.PROJECT, "name": name, "created_by": by, "created_at": now()}
    await tx.run(subjects.insert().values(row))
    await tx.run(aliases.insert().values(value=_ALIAS + name_key(name), subject_key=project.key))
    await audit.record(tx, by, "project.added", project.key, subject_key=project.key)
    return project


async def notebook(tx: Transaction, project: Project) -> Ticket:
    """The ticket for whatever is kept outside the project's own threads. Its ID is the project's key."""
    return await tickets.get(tx, project.key) or await tickets.add(tx, Ticket(project.key, "", now(), project.key))


async def linked_channels(tx: Transaction) -> dict[str, str]:
    """Each linked channel's project key."""
    return {row["id"]: row["project_key"] for row in await tx.rows(select(channels)) if row["project_key"]}


async def serves_customers(tx: Transaction, channel_id: str) -> bool:
    theirs = (subjects.c.key == ticket_rows.c.subject_key) & (subjects.c.kind == SubjectKind.CUSTOMER)
    return bool(await tx.value(select(exists().where(ticket_rows.c.channel == channel_id, theirs))))


async def size(tx: Transaction, project: Project) -> int:
    return int(await tx.value(select(func.count()).select_from(_of(project).where(_LIVE).subquery())))


async def newest(tx: Transaction, project: Project, kinds: Collection[EntryKind], limit: int) -> list[Entry]:
    """The live entries of these kinds, newest first."""
    chosen = _of(project).where(_LIVE, entries.c.kind.in_(kinds))
    rows = await tx.rows(chosen.order_by(entries.c.at.desc(), entries.c.origin.desc()).limit(limit))
    return [as_value(Entry, row) for row in rows]


async def of_source(tx: Transaction, ticket_id: str, source: str) -> list[Entry]:
    """The entries, in any state, that one message or text gave. Their origins are `source#0`, `source#1` and so on."""
    chosen = select(entries).where(entries.c.ticket_id == ticket_id, entries.c.origin.in_(origins(source)))
    return [as_value(Entry, row) for row in await tx.rows(chosen.order_by(entries.c.origin))]


async def holders(tx: Transaction, source: str, channel_id: str, thread_ts: str) -> list[Ticket]:
    """The tickets that have kept something of a message: its own thread's, and projects' notebooks."""
    thread = select(ticket_rows.c.id).where(ticket_rows.c.channel == channel_id, ticket_rows.c.thread_ts == thread_ts)
    possible = thread.union_all(select(aliases.c.subject_key).where(_IS_ALIAS))
    holding = select(entries.c.ticket_id).where(entries.c.ticket_id.in_(possible), entries.c.origin == f"{source}#0")
    return list((await tickets.many(tx, await tx.column(holding))).values())


async def pin(tx: Transaction, ids: Collection[str]) -> None:
    await tx.run(entries.update().where(entries.c.id.in_(ids)).values(pinned=True))


async def is_pinned(tx: Transaction, ids: Collection[str]) -> bool:
    """Whether someone asked for one of these to be kept, so that it stays whatever it is taken for."""
    return bool(ids) and bool(await tx.value(select(exists().where(entries.c.id.in_(ids), entries.c.pinned))))


def origins(source: str) -> list[str]:
    return [f"{source}#{number}" for number in range(MOST_PARTS)]


def _of(project: Project) -> Select[tuple[object, ...]]:
    its_tickets = select(ticket_rows.c.id).where(ticket_rows.c.subject_key == project.key)
    return select(entries).where(entries.c.ticket_id.in_(its_tickets))


async def _projects(tx: Transaction, condition: ColumnElement[bool]) -> list[Project]:
    found = [as_value(Project, row) for row in await tx.rows(_PROJECTS.where(condition))]
    return sorted(found, key=lambda project: project.name.casefold())
