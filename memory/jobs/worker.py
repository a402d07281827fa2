"""Runs the ledger's jobs. Any number of workers, in any number of processes, may share one ledger."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from memory.jobs.failures import CrashError, JobError, NotNowError, classify
from memory.ledger import Ledger, Transaction, dead_letters, jobs
from memory.ledger.group_commit import GroupCommit
from memory.ledger.jobs import Job, Priority

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
MAX_BACKOFF_SECONDS = 15.0
GRACE_SECONDS = 10.0
MOST_CRASHES = 4
FIRST_REST, LONGEST_REST = timedelta(seconds=30), timedelta(minutes=15)
_SWEEP_SECONDS = 60
_LINGER_SECONDS = 0.02


@dataclass(frozen=True)
class Runner:
    """How to run one kind of job, and how many at once.

    `run` returns None when the job is done, or the seconds after which to run it again. It must be safe to repeat:
    an outage is retried for as long as it lasts, and a crash a few times. After that, or after a refusal, the job is a
    dead letter, and `on_dead` tells whoever was waiting for it.

    A `periodic` job is queued when a worker starts. It and an `essential` one are still tried now and then when dead.
    """

    run: Callable[[Job], Awaitable[float | None]]
    live: int = 4
    background: int = 1
    periodic: bool = False
    essential: bool = False
    on_dead: Callable[[Job, JobError], Awaitable[None]] | None = None


class Worker:
    """One that `knows_all` kinds lists the jobs of any other kind as dead letters."""

    def __init__(
        self, ledger: Ledger, runners: Mapping[str, Runner], lease_seconds: float = 20, *, knows_all: bool = False
    ) -> None:
        self._knows_all = knows_all
        self._ledger = ledger
        self._runners = runners
        self.lease_seconds = lease_seconds
        self._running: dict[asyncio.Task[None], Job] = {}
        self._stopping = False
        self._context = copy_context()
        # Waiting a moment lets the jobs that one has queued go first.
        self._ended: GroupCommit[Transaction, Job] = GroupCommit(ledger.write, jobs.finish, _LINGER_SECONDS)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Work in the background. On leaving, jobs under way get a moment to finish, and the rest are given back."""
        async with self._ledger.write() as tx:
            for kind, runner in self._runners.items():
                if runner.periodic:
                    await jobs.enqueue(tx, kind, "all")
            # A restart often brings the mended key.
            await dead_letters.wake(tx, [kind for kind, runner in self._runners.items() if runner.essential])
        loop = asyncio.create_task(self._loop())
        self._ledger.workers.append(self)
        try:
            yield
        finally:
            self._ledger.workers.remove(self)
            self._stopping = True
            self._ledger.work_queued.set()
            if self._running:
                await asyncio.wait(list(self._running), timeout=GRACE_SECONDS)
            unfinished = dict(self._running)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(loop, *unfinished, return_exceptions=True)
            if unfinished:
                async with self._ledger.write() as tx:
                    for job in unfinished.values():
                        await jobs.release(tx, job, 0, failed=True)

    async def _loop(self) -> None:
        renewed, swept = time.monotonic(), -float("inf")
        while self._running or not self._stopping:
            self._ledger.work_queued.clear()
            try:
                if time.monotonic() - renewed > self.lease_seconds / 4:
                    renewed = time.monotonic()
                    await self._renew()
                if not self._stopping:
                    await self._start_due()
                if self._knows_all and time.monotonic() - swept > _SWEEP_SECONDS:
                    swept = time.monotonic()
                    await self._list_unknown()
            except Exception:
                log.exception("can't reach the job queue")
                await asyncio.sleep(1)
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._ledger.work_queued.wait()

    async def _start_due(self) -> None:
        async with self._ledger.read() as tx:
            due = await jobs.due(tx, list(+self._room()), limit=64)
        if not (chosen := self.choose(due)):
            return
        async with self._ledger.write() as tx:
            claimed = {job.key: job for job in await jobs.claim(tx, self.choose(due), self.lease_seconds)}
            tx.on_commit += [partial(self.start, claimed[key]) for key, *_ in due if key in claimed]
        if len(chosen) < len(due):  # a lane filled up, and may have hidden other lanes' jobs
            self._ledger.work_queued.set()

    def _room(self) -> Counter[tuple[str, Priority]]:
        room: Counter[tuple[str, Priority]] = Counter()
        for kind, runner in self._runners.items():
            room[kind, Priority.LIVE] = runner.live
            room[kind, Priority.BACKGROUND] = runner.background
        room.subtract((job.kind, job.priority) for job in self._running.values())
        return room

    def choose(self, offered: Sequence[tuple[str, str, Priority]]) -> list[str]:
        room, ours, chosen = self._room(), {job.key for job in self._running.values()}, []
        for key, kind, priority in offered:
            if room[kind, priority] > 0 and key not in ours and not self._stopping:
                room[kind, priority] -= 1
                chosen.append(key)
        return chosen

    def start(self, job: Job) -> None:
        # A job doesn't inherit the hurry, or the clock, of whoever queued it.
        task = asyncio.create_task(self._run(job), context=self._context.copy())
        self._running[task] = job
        task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        self._ledger.work_queued.set()

    async def _renew(self) -> None:
        if not self._running:
            return
        async with self._ledger.write() as tx:
            held = dict(self._running)
            ours = await jobs.renew(tx, held.values(), self.lease_seconds)
        for task, job in held.items():
            if job.key not in ours:
                task.cancel()

    async def _list_unknown(self) -> None:
        async with self._ledger.read() as tx:
            keys = await dead_letters.unknown(tx, list(self._runners))
        if keys:
            async with self._ledger.write() as tx:
                await dead_letters.add_unknown(tx, keys)
        for key in keys:
            log.error("job %s is a dead letter: %s", key, dead_letters.UNKNOWN_KIND)

    async def _run(self, job: Job) -> None:
        try:
            try:
                again = await self._runners[job.kind].run(job)
            except Exception as error:  # noqa: BLE001 - it is classified and logged
                await self._failed(job, error)
                return
            if again is None:
                await self._ended.add(job)
            else:
                async with self._ledger.write() as tx:
                    await jobs.release(tx, job, again, failed=False)
        except Exception:
            log.exception("job %s will run again when its lease ends", job.key)

    async def _failed(self, job: Job, error: Exception) -> None:
        failure = classify(error)
        if isinstance(failure, NotNowError):
            log.warning("job %s waits: %s", job.key, str(failure))
            delay = _backoff(job.attempts - 1) if failure.seconds is None else failure.seconds
        elif isinstance(failure, CrashError) and job.failures + 1 < MOST_CRASHES:
            log.error("job %s failed on attempt %d", job.key, job.attempts, exc_info=error)
            delay = _backoff(job.failures)
        else:
            trace = error if isinstance(failure, CrashError) else None
            log.error("job %s is a dead letter: %s", job.key, str(failure), exc_info=trace)
            await self._give_up(job, failure)
            return
        async with self._ledger.write() as tx:
            await jobs.release(tx, job, delay, failed=True, crashed=isinstance(failure, CrashError))

    async def _give_up(self, job: Job, failure: JobError) -> None:
        runner = self._runners[job.kind]
        try:
            if runner.on_dead:
                await runner.on_dead(job, failure)
        except Exception as error:
            if isinstance(classify(error), NotNowError):
                raise
            log.exception("can't tell anyone that job %s failed", job.key)
        rest = min(FIRST_REST * 2 ** min(job.failures, 10), LONGEST_REST)
        async with self._ledger.write() as tx:
            await dead_letters.add(tx, job, str(failure), rest if runner.periodic or runner.essential else None)


def _backoff(earlier_runs: int) -> float:
    return min(0.5 * 2.0 ** min(earlier_runs, 10), MAX_BACKOFF_SECONDS)
