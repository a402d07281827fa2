"""Jobs that can't succeed. One stays in the queue's table with its reason, until a run succeeds or it is dropped.

It runs again when someone retries it or when it is asked for anew, and some kinds also after a rest.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, case, func, literal, select, true

from memory.ledger.database import Transaction, now
from memory.ledger.jobs import Job, held
from memory.ledger.schema import jobs

UNKNOWN_KIND = "No running bot knows this kind of job"
IS_DEAD = jobs.c.failed_at.is_not(None)
_NEVER = datetime(9000, 1, 1, tzinfo=UTC)
# During a rolling upgrade, a newer replica takes its own kinds well within this.
_UNCLAIMED = timedelta(minutes=1)
_STOPPED = (jobs.c.due_at == _NEVER) | (jobs.c.reason == UNKNOWN_KIND)


@dataclass(frozen=True)
class DeadLetter:
    """One that is not `stopped` will run again by itself."""

    key: str
    kind: str
    reason: str
    failed_at: datetime
    stopped: bool


async def add(tx: Transaction, job: Job, reason: str, rest: timedelta | None) -> None:
    """Give up on the job for that long, or with None for good. If it was asked for meanwhile, it runs once more."""
    later, soon = (
        literal(at, jobs.c.due_at.type) for at in (now() + rest if rest else _NEVER, now() + timedelta(seconds=1))
    )
    await tx.run(
        jobs.update()
        .where(held(job))
        .values(
            lease=None,
            leased_until=None,
            due_at=case((jobs.c.wakes == job.wakes, later), else_=soon),
            failures=job.failures + 1,
            failed_at=now(),
            reason=reason,
        )
    )


async def add_new(tx: Transaction, kind: str, ref: str, reason: str) -> None:
    """For a part that another job had to leave out. It runs only when someone retries it."""
    dead = {"due_at": _NEVER, "failed_at": now(), "reason": reason}
    await tx.upsert(jobs, key=f"{kind}:{ref}", kind=kind, payload="{}", **dead)


async def unknown(tx: Transaction, known: Collection[str]) -> list[str]:
    """The keys of the jobs of other kinds that nobody has taken, and that aren't listed yet."""
    since = now() - _UNCLAIMED
    untaken = (jobs.c.due_at < since) & (jobs.c.leased_until.is_(None) | (jobs.c.leased_until < since))
    return await tx.column(select(jobs.c.key).where(jobs.c.kind.not_in(known), untaken, ~IS_DEAD).limit(500))


async def add_unknown(tx: Transaction, keys: Collection[str]) -> None:
    """They stay due, so a release that knows them runs them."""
    await tx.run(jobs.update().where(jobs.c.key.in_(keys)).values(failed_at=now(), reason=UNKNOWN_KIND))


async def wake(tx: Transaction, kinds: Collection[str]) -> None:
    """End the rest of those of these kinds. They stay on the list until they succeed."""
    await tx.run(jobs.update().where(IS_DEAD, jobs.c.kind.in_(kinds)).values(due_at=now()))


async def newest(tx: Transaction, limit: int | None = None, offset: int = 0) -> list[DeadLetter]:
    found = select(*jobs.c["key", "kind", "reason", "failed_at"], _STOPPED.label("stopped")).where(IS_DEAD)
    rows = await tx.rows(found.order_by(jobs.c.failed_at.desc(), jobs.c.key).limit(limit).offset(offset))
    return [DeadLetter(**row) for row in rows]


async def counts(tx: Transaction) -> dict[str, int]:
    """By kind."""
    counted = select(jobs.c.kind, func.count().label("n")).where(IS_DEAD).group_by(jobs.c.kind)
    return {row["kind"]: row["n"] for row in await tx.rows(counted)}


async def retry(tx: Transaction, keys: Collection[str] | None) -> list[str]:
    """Queue these again, or with None all, and return their keys.

    `attempts` stays, so that a post is looked for before it is sent again.
    """
    tx.queued_work = True
    again = jobs.update().where(_chosen(keys)).values(due_at=now(), failures=0, failed_at=None, reason="")
    return await tx.column(again.returning(jobs.c.key))


async def drop(tx: Transaction, keys: Collection[str] | None) -> list[str]:
    """Forget those that are stopped, and return their keys. The others keep the banks and erasures right."""
    return await tx.column(jobs.delete().where(_chosen(keys), _STOPPED).returning(jobs.c.key))


def _chosen(keys: Collection[str] | None) -> ColumnElement[bool]:
    return IS_DEAD & (true() if keys is None else jobs.c.key.in_(keys))
