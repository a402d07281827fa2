"""The first step of a message: it is stored, which queues the job that follows its thread."""

import asyncio
from collections.abc import Collection
from datetime import timedelta

from bot.desk import Desk
from bot.features.notices import Notice, notify
from memory.ledger import Transaction, messages, now, workspace
from memory.privacy.erasure import tombstones
from memory.values import Message

CHATTER_KEPT = timedelta(days=7)


class Inbox:
    """Messages that arrive while one waits for the write lock share its transaction, so a burst waits only once."""

    def __init__(self, desk: Desk, channels: Collection[str]) -> None:
        self._desk = desk
        self._channels = channels
        self._waiting: list[tuple[Message, bool]] = []
        self._writing: asyncio.Task[None] | None = None

    async def store(self, message: Message, *, shared: bool) -> None:
        """Returns once it is committed."""
        if self._writing is None or self._writing.done():
            self._waiting = []
            self._writing = asyncio.create_task(self._write(self._waiting))
        self._waiting.append((message, shared))
        await asyncio.shield(self._writing)

    async def _write(self, waiting: list[tuple[Message, bool]]) -> None:
        async with self._desk.ledger.write() as tx:
            self._writing = None
            for message, shared in waiting:
                await _store_message(tx, message, is_ours=message.channel in self._channels, shared=shared)


async def _store_message(tx: Transaction, message: Message, *, is_ours: bool, shared: bool) -> None:
    if is_ours and shared:
        await workspace.change_channel(tx, message.channel, shared=True)
    if await tombstones.is_erased_thread(tx, message.channel, message.thread_ts):
        if message.mentions_bot and message.version == message.ts != message.thread_ts:
            await notify(tx, message, Notice.ERASED)
    elif is_ours and (message.deleted or not shared):
        await messages.store(tx, message)
    elif message.mentions_bot:
        await notify(tx, message, Notice.SHARED_CHANNEL if shared else Notice.WRONG_CHANNEL)


async def authors(desk: Desk, channel_id: str, thread_ts: str) -> set[str]:
    """The people who wrote the thread's stored messages."""
    async with desk.ledger.read() as tx:
        stored = await messages.of_thread(tx, channel_id, thread_ts)
    return {one.message.author for one in stored if not (one.message.from_app or one.message.deleted)}


async def delete_expired(desk: Desk) -> None:
    """Delete the old messages of threads that never became a ticket."""
    async with desk.ledger.write() as tx:
        await messages.forget_chatter(tx, now() - CHATTER_KEPT)
