"""One leased queue for everything that must happen even if this process dies."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from functools import partial
from operator import itemgetter
from typing import Any, Protocol

from sqlalchemy import (
    ColumnElement,
    RowMapping,
    UpdateBase,
    bindparam,
    case,
    func,
    literal,
    or_,
    select,
    tuple_,
    union_all,
)

from memory.ledger.database import Transaction, new_id, now
from memory.ledger.schema import jobs
from memory.ledger.upserts import Insert, Upsert


class Priority(IntEnum):
    """Lower runs first, and background work never takes a live job's place."""

    LIVE = 0
    BACKGROUND = 10


@dataclass(frozen=True)
class Job:
    """`attempts` counts this run too: above 1, an earlier run failed or died at an unknown point.

    `failures` are the earlier runs that crashed or were refused.
    """

    key: str
    kind: str
    stored_payload: str
    priority: Priority
    attempts: int
    wakes: int
    lease: str
    failures: int

    @property
    def payload(self) -> Mapping[str, Any]:
        """Parsed by the handler, so that a broken one fails its own job and not the claim of others."""
        return json.loads(self.stored_payload)  # type: ignore[no-any-return]

    @property
    def ref(self) -> str:
        """What the job is about, as given to `enqueue`."""
        return self.key.removeprefix(f"{self.kind}:")


class Taker(Protocol):
    """A worker in this process."""

    lease_seconds: float

    def choose(self, offered: Sequence[tuple[str, str, Priority]]) -> list[str]:
        """The keys that it has room for, of these keys with their kinds and priorities."""

    def start(self, job: Job) -> None: ...


# A reply passes through the queue three times, and building these takes longer than running them.
_NOW = bindparam("now", type_=jobs.c.due_at.type)
_FREE = (jobs.c.due_at <= _NOW) & or_(jobs.c.leased_until.is_(None), jobs.c.leased_until < _NOW)
_DUE = union_all(
    *(
        select(*jobs.c["key", "kind", "priority", "due_at"])
        .where(jobs.c.priority == priority, jobs.c.kind.in_(bindparam(priority.name, expanding=True)), _FREE)
        .order_by(jobs.c.due_at)
        .limit(bindparam("limit"))
        .subquery()
        .select()
        for priority in Priority
    )
)
_CLAIM = (
    jobs.update()
    .where(jobs.c.key.in_(bindparam("keys", expanding=True)), _FREE)
    .values(attempts=jobs.c.attempts + 1)
    .returning(jobs)
)
_FINISH = (
    jobs.delete()
    .where(tuple_(*jobs.c["key", "lease", "wakes"]).in_(bindparam("runs", expanding=True)))
    .where(jobs.c.key.in_(bindparam("keys", expanding=True)))  # or SQLite would scan the queue
    .returning(jobs.c.key)
)


def _merged(insert: Insert) -> UpdateBase:
    new = insert.excluded
    is_taken = new.lease.is_not(None) & or_(jobs.c.leased_until.is_(None), jobs.c.leased_until < new.due_at)
    merged = {
        "lease": case((is_taken, new.lease), else_=jobs.c.lease),
        "leased_until": case((is_taken, new.leased_until), else_=jobs.c.leased_until),
        "attempts": case((is_taken, jobs.c.attempts + 1), else_=jobs.c.attempts),
        "payload": new.payload,
        "wakes": jobs.c.wakes + 1,
        "priority": case((new.priority < jobs.c.priority, new.priority), else_=jobs.c.priority),
        "due_at": case((new.due_at < jobs.c.due_at, new.due_at), else_=jobs.c.due_at),
    }
    return insert.on_conflict_do_update(index_elements=["key"], set_=merged).returning(jobs)


_ENQUEUE = Upsert(jobs, _merged)


async def enqueue(
    tx: Transaction,
    kind: str,
    ref: str,
    payload: Mapping[str, object] | None = None,
    *,
    priority: Priority = Priority.LIVE,
    due: datetime | None = None,
) -> None:
    """Ask for a job. One (kind, ref) never runs twice at once; asked for while it runs, it runs again afterwards.

    It is in the queue once the transaction ends. A payload holds IDs, never customers' words.
    """
    key, due = f"{kind}:{ref}", due or now()
    if earlier := tx.jobs.get(key):
        priority, due = min(priority, earlier["priority"]), min(due, earlier["due_at"])
    row = {"key": key, "kind": kind, "payload": json.dumps(payload or {}), "priority": priority, "due_at": due}
    tx.jobs[key] = row | {"lease": None, "leased_until": None, "attempts": 0}
    tx.last_step = _queue


async def _queue(tx: Transaction) -> None:
    """One statement queues all of a transaction's jobs, and leases the live ones that a worker here can start."""
    moment, takers = now(), dict[str, Taker]()
    ready = [row for row in tx.jobs.values() if row["priority"] is Priority.LIVE and row["due_at"] <= moment]
    for worker in tx.workers:
        for key in worker.choose([(row["key"], row["kind"], Priority.LIVE) for row in ready if not row["lease"]]):
            tx.jobs[key] |= _lease(worker.lease_seconds) | {"attempts": 1}
            takers[key] = worker
    stored = {row["key"]: row for row in await tx.rows(_ENQUEUE, list(tx.jobs.values()))}
    for key, worker in takers.items():
        if stored[key]["lease"] == tx.jobs[key]["lease"]:
            tx.on_commit.append(partial(worker.start, _job(stored[key])))


async def due(tx: Transaction, lanes: Collection[tuple[str, Priority]], limit: int) -> list[tuple[str, str, Priority]]:
    """The key, kind and priority of jobs that could start now in one of `lanes`, most urgent first."""
    kinds = {priority.name: [kind for kind, lane in lanes if lane is priority] for priority in Priority}
    rows = await tx.rows(_DUE, kinds | {"now": now(), "limit": limit})
    rows = sorted(rows, key=itemgetter("priority", "due_at"))
    return [(row["key"], row["kind"], Priority(row["priority"])) for row in rows]


async def claim(tx: Transaction, keys: Collection[str], lease_seconds: float) -> list[Job]:
    """Lease those of `keys` that nobody else has taken meanwhile."""
    return [_job(row) for row in await tx.rows(_CLAIM, _lease(lease_seconds) | {"keys": list(keys), "now": now()})]


def _lease(seconds: float) -> dict[str, object]:
    return {"lease": new_id(), "leased_until": now() + timedelta(seconds=seconds)}


def _job(row: RowMapping) -> Job:
    runs = row["attempts"], row["wakes"], row["lease"], row["failures"]
    return Job(row["key"], row["kind"], row["payload"], Priority(row["priority"]), *runs)


async def renew(tx: Transaction, held: Collection[Job], lease_seconds: float) -> set[str]:
    """Extend the leases, and return the keys of the jobs that are still ours."""
    ours = jobs.c.key.in_([job.key for job in held]) & jobs.c.lease.in_({job.lease for job in held})
    until = now() + timedelta(seconds=lease_seconds)
    return set(await tx.column(jobs.update().where(ours).values(leased_until=until).returning(jobs.c.key)))


async def finish(tx: Transaction, done: Collection[Job]) -> None:
    """One that was asked for while it ran stays, to run again."""
    runs = [(job.key, job.lease, job.wakes) for job in done]
    gone = await tx.column(_FINISH, {"runs": runs, "keys": [job.key for job in done]})
    for job in done:
        if job.key not in gone:
            await release(tx, job, 0, failed=False)


async def release(tx: Transaction, job: Job, delay: float, *, failed: bool, crashed: bool = False) -> None:
    """Give the job back, to run again after `delay` seconds, or at once if it was asked for meanwhile."""
    later = now() + timedelta(seconds=delay)
    due_at = later if failed else case((jobs.c.wakes == job.wakes, _moment(later)), else_=_moment(now()))
    well = {"attempts": 0, "failures": 0, "failed_at": None, "reason": ""}
    state = {"failures": job.failures + crashed} if failed else well
    await tx.run(jobs.update().where(held(job)).values(lease=None, leased_until=None, due_at=due_at, **state))


async def waiting(tx: Transaction) -> dict[str, int]:
    """How many jobs of each kind are due or running, less the dead letters."""
    is_due = (jobs.c.due_at <= now()) & jobs.c.failed_at.is_(None)
    counted = select(jobs.c.kind, func.count().label("n")).where(is_due).group_by(jobs.c.kind)
    return {row["kind"]: row["n"] for row in await tx.rows(counted)}


def _moment(value: datetime) -> ColumnElement[datetime]:
    return literal(value, jobs.c.due_at.type)


def held(job: Job) -> ColumnElement[bool]:
    return (jobs.c.key == job.key) & (jobs.c.lease == job.lease)
