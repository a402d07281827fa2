"""Runs the ledger's jobs. Any number of workers, in any number of processes, may share one ledger."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from memory.ledger import Ledger, jobs
from memory.ledger.jobs import Job, Priority

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
MAX_BACKOFF_SECONDS = 15.0
GRACE_SECONDS = 10.0


class NotNowError(Exception):
    """An expected failure (a rate limit, a service that is down): try again, after `seconds` if given."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


@dataclass(frozen=True)
class Runner:
    """How to run one kind of job, and how many at once.

    `run` returns None when the job is done, or the seconds after which to run it again. If it raises, the job is
    tried again with a growing pause, so it must be safe to repeat. A `periodic` job is queued when a worker starts.
    """

    run: Callable[[Job], Awaitable[float | None]]
    live: int = 4
    background: int = 1
    periodic: bool = False


class Worker:
    def __init__(self, ledger: Ledger, runners: Mapping[str, Runner], lease_seconds: float = 20) -> None:
        self._ledger = ledger
        self._runners = runners
        self._lease_seconds = lease_seconds
        self._running: dict[asyncio.Task[None], Job] = {}
        self._stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Work in the background. On leaving, jobs under way get a moment to finish, and the rest are given back."""
        for kind, runner in self._runners.items():
            if runner.periodic:
                async with self._ledger.write() as tx:
                    await jobs.enqueue(tx, kind, "all")
        loop = asyncio.create_task(self._loop())
        try:
            yield
        finally:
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
        renewed = time.monotonic()
        while self._running or not self._stopping:
            self._ledger.work_queued.clear()
            try:
                if time.monotonic() - renewed > self._lease_seconds / 4:
                    renewed = time.monotonic()
                    await self._renew()
                if not self._stopping:
                    await self._start_due()
            except Exception:
                log.exception("can't reach the job queue")
                await asyncio.sleep(1)
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._ledger.work_queued.wait()

    async def _start_due(self) -> None:
        room: Counter[tuple[str, Priority]] = Counter()
        for kind, runner in self._runners.items():
            room[kind, Priority.LIVE] = runner.live
            room[kind, Priority.BACKGROUND] = runner.background
        room.subtract((job.kind, job.priority) for job in self._running.values())
        async with self._ledger.read() as tx:
            due = await jobs.due(tx, list(+room), limit=64)
        ours = {job.key for job in self._running.values()}
        chosen = []
        for key, kind, priority in due:
            if room[kind, priority] > 0 and key not in ours:
                room[kind, priority] -= 1
                chosen.append(key)
        if not chosen:
            return
        async with self._ledger.write() as tx:
            claimed = await jobs.claim(tx, chosen, self._lease_seconds)
        for job in claimed:
            task = asyncio.create_task(self._run(job))
            self._running[task] = job
            task.add_done_callback(self._forget)
        if len(chosen) < len(due):  # a lane filled up, and may have hidden other lanes' jobs
            self._ledger.work_queued.set()

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        self._ledger.work_queued.set()

    async def _renew(self) -> None:
        if not self._running:
            return
        async with self._ledger.write() as tx:
            held = dict(self._running)
            ours = await jobs.renew(tx, held.values(), self._lease_seconds)
        for task, job in held.items():
            if job.key not in ours:
                task.cancel()

    async def _run(self, job: Job) -> None:
        backoff = min(0.5 * 2 ** min(job.attempts - 1, 10), MAX_BACKOFF_SECONDS)
        failed = True
        try:
            again = await self._runners[job.kind].run(job)
            failed = False
        except NotNowError as error:
            log.warning("job %s waits: %s", job.key, error)
            again = backoff if error.seconds is None else error.seconds
        except Exception:
            log.exception("job %s failed on attempt %d", job.key, job.attempts)
            again = backoff
        try:
            async with self._ledger.write() as tx:
                await (jobs.finish(tx, job) if again is None else jobs.release(tx, job, again, failed=failed))
        except Exception:
            log.exception("job %s will run again when its lease ends", job.key)
