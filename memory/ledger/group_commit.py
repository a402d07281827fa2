"""Small writes that arrive while one waits for the write lock share its transaction, so a burst waits only once."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Generic, TypeVar

Item = TypeVar("Item")
Tx = TypeVar("Tx")


class GroupCommit(Generic[Tx, Item]):
    """`store` writes a group. If it fails, that fails for all of them. The first waits `linger` seconds for others."""

    def __init__(
        self,
        write: Callable[[], AbstractAsyncContextManager[Tx]],
        store: Callable[[Tx, list[Item]], Awaitable[None]],
        linger: float = 0,
    ) -> None:
        self._write = write
        self._store = store
        self._linger = linger
        self._waiting: list[Item] = []
        self._writing: asyncio.Task[None] | None = None

    async def add(self, item: Item) -> None:
        """Returns once it is committed."""
        if self._writing is None or self._writing.done():
            self._waiting = []
            self._writing = asyncio.create_task(self._commit(self._waiting))
        self._waiting.append(item)
        await asyncio.shield(self._writing)

    async def _commit(self, group: list[Item]) -> None:
        if self._linger:
            await asyncio.sleep(self._linger)
        async with self._write() as tx:
            self._writing = None
            await self._store(tx, group)
