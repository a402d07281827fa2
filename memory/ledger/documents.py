"""Which bank documents are behind the ledger."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, case, exists, func, or_, select, tuple_

from memory.ledger import jobs, schema
from memory.ledger.database import Transaction, now
from memory.ledger.jobs import Priority
from memory.ledger.rows import as_value
from memory.ledger.schema import documents, subjects
from memory.ledger.upserts import Insert, Upsert
from memory.values import SubjectKind, SubjectState

SYNC = "sync"
REPORTS = "reports"
"""The key of the bank of open tickets, which is no subject's."""
RECALL_FIRST = timedelta(seconds=0.4)
"""Sending a new question to a bank at once would slow down the recall for its answer, which has no use for it."""
_AHEAD_OF_ALL = datetime(2000, 1, 1, tzinfo=UTC)


class DocumentKind(StrEnum):
    ENTRY = "entry"
    FIX_SOURCE = "fix_source"
    REPORT = "report"


@dataclass(frozen=True)
class Behind:
    """A document that its bank lacks, or has in an older state. `raw` ones failed once, and go alone and as text."""

    id: str
    kind: DocumentKind
    wanted: int
    raw: bool


@dataclass(frozen=True)
class Send:
    """An operation that Hindsight may be working on."""

    operation_id: str
    at: datetime
    priority: Priority
    raw: bool


def digest(text: str) -> str:
    """Sent with a document, so that a memory of it can be told from one of an earlier wording."""
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def _touched_again(insert: Insert) -> Insert:
    new = insert.excluded
    merged = {
        "wanted": documents.c.wanted + 1,
        "dirty": True,
        "sent_at": case((documents.c.operation_id.is_not(None), documents.c.sent_at)),
        "priority": case(
            (documents.c.dirty & (documents.c.priority < new.priority), documents.c.priority), else_=new.priority
        ),
        "changed_at": case((documents.c.dirty, documents.c.changed_at), else_=new.changed_at),
    }
    return insert.on_conflict_do_update(index_elements=["subject_key", "id"], set_=merged)


_TOUCH = Upsert(documents, _touched_again)


async def touch(
    tx: Transaction,
    subject_key: str,
    kind: DocumentKind,
    ids: Collection[str],
    priority: Priority = Priority.LIVE,
    *,
    due: datetime | None = None,
) -> None:
    """Note that these rows changed, came or left. The sync reads the ledger to learn which, and sends or deletes."""
    if not ids:
        return
    row = {"subject_key": subject_key, "kind": kind, "priority": priority, "changed_at": now()}
    await tx.run(_TOUCH, [row | {"id": id_} for id_ in ids])
    if priority is Priority.BACKGROUND and subject_key == tx.installation.playbook_key:
        due = _AHEAD_OF_ALL
    await jobs.enqueue(tx, SYNC, subject_key, priority=priority, due=due)


async def live_kind(tx: Transaction, subject_key: str) -> SubjectKind | None:
    """What the subject is, or None if it was erased or merged and should have no bank."""
    if subject_key == REPORTS:
        return SubjectKind.REPORTS
    kind = await tx.value(
        select(subjects.c.kind).where(subjects.c.key == subject_key, subjects.c.state == SubjectState.LIVE)
    )
    return SubjectKind(kind) if kind else None


async def unsent(
    tx: Transaction, subject_key: str, priority: Priority, *, limit: int, refused_before: datetime
) -> list[Behind]:
    """Documents that are behind with no operation in flight, less those that Hindsight refused since that time."""
    rested = or_(documents.c.sent_at.is_(None), documents.c.sent_at < refused_before)
    waiting = select(documents).where(
        _behind(subject_key), documents.c.priority == priority, documents.c.operation_id.is_(None), rested
    )
    return [as_value(Behind, row) for row in await tx.rows(waiting.limit(limit))]


async def in_flight(tx: Transaction, subject_key: str) -> list[Send]:
    rows = await tx.rows(select(documents).where(_behind(subject_key), documents.c.operation_id.is_not(None)))
    sends = {r["operation_id"]: Send(r["operation_id"], r["sent_at"], Priority(r["priority"]), r["raw"]) for r in rows}
    return list(sends.values())


async def sent_in(tx: Transaction, subject_key: str, operation_id: str) -> list[str]:
    return await tx.column(select(documents.c.id).where(_sent_in(subject_key, operation_id)))


async def start_send(tx: Transaction, subject_key: str, batch: Collection[Behind], operation_id: str) -> list[str]:
    """Commit this before sending, so that a crash leaves the operation known.

    Returns the IDs of those that haven't changed since `batch` was read. Only they may be sent.
    """
    if not batch:
        return []
    return await tx.column(
        documents.update()
        .where(documents.c.subject_key == subject_key, documents.c.id.in_([one.id for one in batch]))
        .where(tuple_(documents.c.id, documents.c.wanted).in_([(one.id, one.wanted) for one in batch]))
        .values(operation_id=operation_id, sending=documents.c.wanted, sent_at=now())
        .returning(documents.c.id)
    )


async def finish_send(tx: Transaction, subject_key: str, operation_id: str, *, but: Collection[str] = ()) -> None:
    """Hindsight reported it complete. A document that changed meanwhile stays behind."""
    await tx.run(
        documents.update()
        .where(_sent_in(subject_key, operation_id), documents.c.id.not_in(but))
        .values(
            synced=documents.c.sending,
            dirty=documents.c.wanted != documents.c.sending,
            operation_id=None,
            sent_at=None,
            raw=False,
        )
    )


async def fail_send(tx: Transaction, subject_key: str, operation_id: str) -> None:
    """Try again as raw text. One that already went so counts as refused, from now until it changes."""
    refused = documents.c.raw & (documents.c.wanted == documents.c.sending)
    of_send = documents.update().where(_sent_in(subject_key, operation_id))
    await tx.run(of_send.where(refused).values(operation_id=None, sent_at=now()))
    await tx.run(of_send.values(operation_id=None, sent_at=None, raw=True))


async def drop_send(tx: Transaction, subject_key: str, operation_id: str) -> None:
    """Hindsight doesn't have the operation."""
    await tx.run(documents.update().where(_sent_in(subject_key, operation_id)).values(operation_id=None, sent_at=None))


async def deleted(tx: Transaction, subject_key: str, document: Behind) -> None:
    """The bank no longer has it. If it came back meanwhile, it stays behind."""
    unchanged = (documents.c.id == document.id) & (documents.c.wanted == document.wanted)
    await tx.run(documents.delete().where(documents.c.subject_key == subject_key, unchanged))


async def bank_deleted(tx: Transaction, subject_key: str) -> None:
    await tx.run(documents.delete().where(documents.c.subject_key == subject_key))


async def give_up_all_but(tx: Transaction, subject_keys: Collection[str]) -> None:
    """For a scratch ledger: leave unfilled the banks that nothing will be asked of."""
    await tx.run(documents.delete().where(documents.c.subject_key.not_in(subject_keys)))
    kept = [f"{SYNC}:{key}" for key in subject_keys]
    await tx.run(schema.jobs.delete().where(schema.jobs.c.kind == SYNC, schema.jobs.c.key.not_in(kept)))


async def set_priority(tx: Transaction, subject_key: str, priority: Priority) -> None:
    """Move the subject's job to this lane. Asking for a job only ever makes it more urgent."""
    await tx.run(schema.jobs.update().where(schema.jobs.c.key == f"{SYNC}:{subject_key}").values(priority=priority))


async def left(tx: Transaction, since: datetime) -> tuple[int, int]:
    """How many documents have been behind since that time or before, and how many of them Hindsight refused."""
    refused = documents.c.operation_id.is_(None) & documents.c.sent_at.is_not(None)
    counted = select(func.count().label("behind"), func.count(case((refused, 1))).label("refused"))
    (row,) = await tx.rows(counted.where(documents.c.dirty, documents.c.changed_at <= since))
    return row["behind"], row["refused"]


async def is_behind(tx: Transaction, subject_key: str, *, changes_only: bool = False) -> bool:
    """With `changes_only`, whether the bank may still hold words that were since changed, moved or retracted."""
    changed = [documents.c.wanted > 1] if changes_only else []
    return bool(await tx.value(select(exists().where(_behind(subject_key), *changed))))


async def has_bank(tx: Transaction, subject_key: str) -> bool:
    return bool(await tx.value(select(exists().where(documents.c.subject_key == subject_key, ~documents.c.dirty))))


async def version(tx: Transaction, subject_key: str) -> str:
    """Changes whenever one of the subject's documents does."""
    totals = select(func.count(), func.sum(documents.c.wanted), func.max(documents.c.changed_at))
    (row,) = await tx.rows(totals.where(documents.c.subject_key == subject_key))
    return digest(str(list(row.values())))


def _behind(subject_key: str) -> ColumnElement[bool]:
    return documents.c.dirty & (documents.c.subject_key == subject_key)


def _sent_in(subject_key: str, operation_id: str) -> ColumnElement[bool]:
    return _behind(subject_key) & (documents.c.operation_id == operation_id)
