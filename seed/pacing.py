"""Taking short turns at the ledger, so that a running bot never waits behind an import."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from itertools import islice
from typing import TypeVar

from memory.ledger import Ledger, Transaction

Item = TypeVar("Item")

TURN_SECONDS = 0.08
# A process that waits for SQLite's lock looks again every 25 ms or sooner during its first 130 ms.
PAUSE_SECONDS = 0.03


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


class Turns:
    """Write transactions with a pause between them. A dry run only ever gets read transactions."""

    def __init__(self, ledger: Ledger, *, dry_run: bool) -> None:
        self._ledger = ledger
        self._dry_run = dry_run
        self._ended = 0.0

    @asynccontextmanager
    async def take(self) -> AsyncIterator[Transaction]:
        if self._dry_run:
            async with self._ledger.read() as tx:
                yield tx
            return
        await asyncio.sleep(max(0.0, self._ended + PAUSE_SECONDS - time.monotonic()))
        async with self._ledger.write() as tx:
            yield tx
        self._ended = time.monotonic()

    async def each(self, items: Iterable[Item], work: Callable[[Transaction, Item], Awaitable[None]]) -> None:
        """Do each item whole, as many to a turn as fit into it."""
        waiting = deque(items)
        while waiting:
            async with self.take() as tx:
                deadline = time.monotonic() + TURN_SECONDS
                while waiting and time.monotonic() < deadline:
                    await work(tx, waiting.popleft())
