"""A project's background jobs, for the command line and programs, which need no bot to be running."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from bot.desk import Desk
from bot.features.projects import capture, decisions, review
from memory.jobs import sync
from memory.jobs.worker import Runner, Worker
from memory.ledger import documents
from memory.ledger.replacements import COMPARE
from memory.search.banks import MemoryUnreachable
from memory.values import Project

_CHECK_SECONDS = 2


@asynccontextmanager
async def running(desk: Desk, lease_seconds: float) -> AsyncIterator[None]:
    runners = {
        documents.SYNC: sync.runner(desk.ledger, desk.banks),
        COMPARE: Runner(partial(decisions.run_job, desk)),
    }
    if desk.writer.has_model:
        runners[capture.JUDGE] = Runner(partial(review.judge, desk), live=1)
    async with Worker(desk.ledger, runners, lease_seconds).running():
        yield


async def wait_for_bank(desk: Desk, project: Project, seconds: float) -> bool:
    """Wait, while a worker runs, until the bank has all that the project holds. False if Hindsight is down or slow."""

    async def is_behind() -> bool:
        async with desk.ledger.read() as tx:
            return await documents.is_behind(tx, project.key)

    deadline, checked_at = time.monotonic() + seconds, -math.inf
    while await is_behind():
        if (left := deadline - time.monotonic()) <= 0:
            return False
        if time.monotonic() - checked_at > _CHECK_SECONDS:
            checked_at = time.monotonic()
            try:
                await asyncio.wait_for(desk.banks.check(), left)
            except (TimeoutError, MemoryUnreachable):
                return False
        await asyncio.sleep(0.1)
    return True
