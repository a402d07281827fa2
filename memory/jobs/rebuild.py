"""Making the banks again from the ledger: after a restore, on another Hindsight, or with another embedding model."""

import asyncio
from collections.abc import Callable

from sqlalchemy import literal, select, true

from memory.jobs import sync
from memory.ledger import Ledger, Transaction, now
from memory.ledger.documents import SYNC
from memory.ledger.jobs import Priority
from memory.ledger.schema import documents, jobs
from memory.search.banks import Banks

_BANKS_AT_ONCE = 4


async def distrust_banks(tx: Transaction) -> int:
    """Queue every document to be sent again, behind live work, and return their number.

    Commit this before emptying a bank. Whatever stops a rebuild after that, the next bot or command finishes it.
    """
    clean = documents.update().where(~documents.c.dirty)
    await tx.run(clean.values(priority=Priority.BACKGROUND, changed_at=now()))
    await tx.run(documents.update().where(documents.c.operation_id.is_(None)).values(sent_at=None, raw=False))
    count = await tx.run(documents.update().values(dirty=True, wanted=documents.c.wanted + 1))
    wanted = select(
        literal(f"{SYNC}:") + documents.c.subject_key,
        literal(SYNC),
        literal("{}"),
        literal(int(Priority.BACKGROUND)),
        literal(now(), jobs.c.due_at.type),
    )
    # SQLite needs a WHERE between a SELECT and its ON CONFLICT.
    queue = tx.insert(jobs).from_select(
        ["key", "kind", "payload", "priority", "due_at"], wanted.where(true()).group_by(documents.c.subject_key)
    )
    await tx.run(queue.on_conflict_do_update(index_elements=["key"], set_={"wakes": jobs.c.wakes + 1, "due_at": now()}))
    tx.queued_work = True
    return count


async def delete_banks(banks: Banks) -> int:
    """Delete all of one installation's banks, those that its ledger doesn't know included, and return their number."""
    keys = await banks.subject_keys()
    for start in range(0, len(keys), _BANKS_AT_ONCE):
        await asyncio.gather(*map(banks.delete_bank, keys[start : start + _BANKS_AT_ONCE]))
    return len(keys)


async def rebuild(ledger: Ledger, banks: Banks, progress: Callable[[int, int], object] | None = None) -> int:
    """Empty the banks and refill them. Returns how many documents were sent, once all can be recalled."""
    await banks.check()
    async with ledger.write() as tx:
        count = await distrust_banks(tx)
    if await delete_banks(banks):
        async with ledger.write() as tx:  # A running bot may have refilled a bank just before it went.
            count = await distrust_banks(tx)
    await sync.catch_up(ledger, banks, progress)
    return count
