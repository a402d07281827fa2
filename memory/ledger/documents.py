"""Which bank documents are behind the ledger."""

from collections.abc import Collection
from enum import StrEnum

from sqlalchemy import case

from memory.ledger import jobs
from memory.ledger.database import Transaction, now
from memory.ledger.jobs import Priority
from memory.schema import documents

SYNC = "sync"


class DocumentKind(StrEnum):
    ENTRY = "entry"
    FIX_SOURCE = "fix_source"


async def touch(
    tx: Transaction, subject_key: str, kind: DocumentKind, ids: Collection[str], priority: Priority = Priority.LIVE
) -> None:
    """Note that these rows changed, came or left. The sync reads the ledger to learn which, and sends or deletes."""
    if not ids:
        return
    insert = tx.insert(documents)
    new = insert.excluded
    merged = {
        "wanted": documents.c.wanted + 1,
        "dirty": True,
        "priority": case(
            (documents.c.dirty & (documents.c.priority < new.priority), documents.c.priority), else_=new.priority
        ),
        "changed_at": case((documents.c.dirty, documents.c.changed_at), else_=new.changed_at),
    }
    await tx.run(
        insert.on_conflict_do_update(index_elements=["subject_key", "id"], set_=merged),
        [
            {"subject_key": subject_key, "id": id_, "kind": kind, "priority": priority, "changed_at": now()}
            for id_ in ids
        ],
    )
    await jobs.enqueue(tx, SYNC, subject_key, priority=priority)
