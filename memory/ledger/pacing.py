"""A long job as many short transactions, so that a running bot never waits behind it."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import Self, TypeVar

from memory.ledger.database import Ledger, Transaction

Item = TypeVar("Item")

TURN_SECONDS = 0.04
# A process that waits for SQLite's lock looks again every 25 ms or sooner during its first 130 ms.
PAUSE_SECONDS = 0.03


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


@dataclass(frozen=True)
class Turns:
    """Where a long job gets its transactions."""

    read: Callable[[], AbstractAsyncContextManager[Transaction]]
    write: Callable[[], AbstractAsyncContextManager[Transaction]]

    @classmethod
    def at(cls, ledger: Ledger, *, dry_run: bool = False) -> Self:
        """Write transactions with a pause between them. A dry run only ever gets read transactions."""
        ended = 0.0

        @asynccontextmanager
        async def write() -> AsyncIterator[Transaction]:
            nonlocal ended
            await asyncio.sleep(max(0.0, ended + PAUSE_SECONDS - time.monotonic()))
            async with ledger.write() as tx:
                yield tx
            ended = time.monotonic()

        return cls(ledger.read, ledger.read if dry_run else write)

    @classmethod
    def within(cls, tx: Transaction) -> Self:
        """For a caller that needs the whole job in one transaction."""
        return cls(lambda: nullcontext(tx), lambda: nullcontext(tx))

    async def each(self, items: Iterable[Item], work: Callable[[Transaction, Item], Awaitable[None]]) -> None:
        """Do each item whole, as many to a transaction as fit into `TURN_SECONDS`."""
        waiting = deque(items)
        while waiting:
            async with self.write() as tx:
                deadline = time.monotonic() + TURN_SECONDS
                while waiting and time.monotonic() < deadline:
                    await work(tx, waiting.popleft())
