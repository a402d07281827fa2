"""The hourly job that applies `SUPPORTMIND_RETENTION_DAYS`."""

import logging
from datetime import datetime, timedelta

from memory.jobs.worker import Runner
from memory.ledger import Ledger, Transaction, audit, messages, now, retention
from memory.ledger.jobs import Job
from memory.ledger.pacing import Turns
from memory.privacy import places

log = logging.getLogger(__name__)

RETENTION = "retention"
_EVERY_SECONDS = 3600
_TICKETS_AT_ONCE = 200


def runner(ledger: Ledger, days: int) -> Runner:
    """With no `days`, it ends the job that an earlier start with some left in the queue."""

    async def run(_: Job) -> float | None:
        if not days:
            return None
        await remove_before(ledger, now() - timedelta(days=days))
        return _EVERY_SECONDS

    return Runner(run, live=1, periodic=bool(days))


async def remove_before(ledger: Ledger, before: datetime) -> None:
    """In short transactions, each ticket whole. Cut short, it loses nothing by starting again."""
    turns, position, removed = Turns.at(ledger), None, 0

    async def remove(tx: Transaction, ticket_id: str) -> None:
        nonlocal removed
        if await retention.expired(tx, [ticket_id], before):  # unless someone has just written in it
            await retention.remove(tx, ticket_id)
            removed += 1

    while True:
        async with ledger.read() as tx:
            if not (page := await retention.oldest(tx, before, position, _TICKETS_AT_ONCE)):
                break
            position = page[-1]
            expired = await retention.expired(tx, [ticket_id for _, ticket_id in page], before)
        await turns.each(expired, remove)
    async with turns.write() as tx:
        await messages.forget_chatter(tx, before)
        if removed:
            await audit.record(tx, RETENTION, "tickets.expired", detail=f"{removed} before {before.date()}")
            await places.refresh_homes(tx)
            log.info("retention removed the words of %d tickets", removed)
