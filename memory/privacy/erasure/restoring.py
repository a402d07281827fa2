"""Erasing again those whom a restored backup still holds."""

from collections import defaultdict
from pathlib import Path

from sqlalchemy import select

from memory.ledger import Transaction, customers, jobs, schema
from memory.ledger.pacing import Turns
from memory.ledger.schema import aliases, erasures, messages, subjects, tickets
from memory.privacy.erasure import belongings, journal, receipt, tombstones
from memory.privacy.erasure.person import load
from memory.privacy.erasure.receipt import ERASE
from memory.privacy.erasure.scrubbing import scrub, shut_out
from memory.values import SubjectKind, SubjectState
from memory.values.identifiers import id_alias


async def reapply(tx: Transaction, home: Path) -> int:
    """In the transaction of a restore, so that they are never back for a moment. Returns how many people it erased.

    The journal in `home` counts as well as the ledger's own tombstones.
    """
    await journal.take_in(tx, home)
    blank = await _add_blank_records(tx)
    erased = {row["digest"]: row["subject_key"] for row in await tx.rows(select(schema.tombstones))}
    back = await _gather_records(tx, erased, blank) | await _gather_threads(tx, erased) if erased else set()
    for key in back:
        earlier = await receipt.get(tx, key)
        await shut_out(tx, key)
        await scrub(Turns.within(tx), key)
        if earlier and earlier.finished_at and (again := await receipt.get(tx, key)):
            await receipt.save(tx, key, again.progress.model_copy(update={"counts": earlier.progress.counts}))
    await tx.run(erasures.update().where(erasures.c.subject_key.in_(back)).values(finished_at=None))
    for waiting in await receipt.unfinished(tx):
        await jobs.enqueue(tx, ERASE, waiting.reference)
    return len(back)


async def _add_blank_records(tx: Transaction) -> set[str]:
    """Someone may have been added after the backup was made, and their threads in it need an owner to go with."""
    missing = await tx.rows(select(erasures).where(erasures.c.subject_key.not_in(select(subjects.c.key))))
    blank = {"kind": SubjectKind.CUSTOMER, "state": SubjectState.ERASED}
    await tx.run(subjects.insert(), [{"key": row["subject_key"], "created_at": row["at"], **blank} for row in missing])
    return {row["subject_key"] for row in missing}


async def _gather_records(tx: Transaction, erased: dict[str, str], blank: set[str]) -> set[str]:
    """Join each record that was erased to its erasure. Someone who came back since, with their old ID, is not one."""
    when = {row["subject_key"]: row["at"] for row in await tx.rows(select(erasures))}
    records = select(*subjects.c["key", "account_id", "created_at"]).where(
        subjects.c.kind == SubjectKind.CUSTOMER, subjects.c.account_id != ""
    )
    found = {}
    for row in await tx.rows(records):
        by_id = erased.get(customers.tombstone(tx, id_alias(row["account_id"])))
        by_key = erased.get(customers.tombstone(tx, tombstones.of_record(row["key"])))
        if key := by_key or (by_id if by_id in when and row["created_at"] < when[by_id] else None):
            found[row["key"]] = key
    people = select(aliases.c.value, *subjects.c["key", "created_at"]).join(
        subjects, subjects.c.key == aliases.c.subject_key
    )
    for row in await tx.rows(people.where(subjects.c.kind == SubjectKind.CONTACT)):
        by_mail = erased.get(customers.tombstone(tx, row["value"])) if row["value"].startswith("mail:") else None
        by_key = erased.get(customers.tombstone(tx, tombstones.of_record(row["key"])))
        # One address may be a contact of two companies, of which only one was erased.
        is_unknown = by_mail in blank and row["created_at"] < when[by_mail]
        if key := by_key or (by_mail if is_unknown else None):
            found[row["key"]] = key
    for record, key in found.items():
        await tx.run(
            subjects.update().where(subjects.c.key == record).values(merged_into=None if record == key else key)
        )
    return set(found.values())


async def _gather_threads(tx: Transaction, erased: dict[str, str]) -> set[str]:
    """A thread may have been nobody's, or taken for someone else's, when the backup was made."""
    found: set[str] = set()
    for row in await tx.rows(select(*tickets.c["id", "channel", "thread_ts"])):
        names = [tombstones.of_record(row["id"]), tombstones.of_thread(row["channel"], row["thread_ts"])]
        for key in {erased.get(customers.tombstone(tx, name)) for name in names[: 2 if row["channel"] else 1]}:
            if key:
                await tx.run(tickets.update().where(tickets.c.id == row["id"]).values(subject_key=key))
                for table in (schema.promises, schema.preferences):
                    await tx.run(table.update().where(table.c.ticket_id == row["id"]).values(subject_key=key))
                found.add(key)
    threads = defaultdict(list)
    for row in await tx.rows(select(*messages.c["channel", "thread_ts"]).distinct()):
        if key := erased.get(customers.tombstone(tx, tombstones.of_thread(row["channel"], row["thread_ts"]))):
            threads[key].append((row["channel"], row["thread_ts"]))
    for key, theirs in threads.items():
        await belongings.claim_threads(tx, await load(tx, key), theirs)
    return found | set(threads)
