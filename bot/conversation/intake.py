"""The first step of a message: it is stored, which queues the job that follows its thread."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.desk import Desk
from bot.features import direct_messages
from bot.features.notices import Notice, notify
from memory.jobs.failures import NotNowError
from memory.ledger import Transaction, messages, now, tickets, workspace
from memory.ledger.group_commit import GroupCommit
from memory.ledger.pacing import Turns
from memory.privacy.erasure import remnants, tombstones
from memory.values import Message
from memory.values.records import is_direct

CHATTER_KEPT = timedelta(days=7)


@dataclass(frozen=True)
class Missed:
    """A message from Slack's history. A `stale` one is too old for a reply, or has had one."""

    message: Message
    stale: bool


class Inbox:
    """Stores messages as they arrive, a burst in one transaction."""

    def __init__(self, desk: Desk, channels: Collection[str]) -> None:
        self._channels = channels
        self._arrivals = GroupCommit(desk.ledger.write, self._write)

    async def store(self, message: Message, *, shared: bool) -> None:
        """Returns once it is committed."""
        await self._arrivals.add((message, shared))

    async def _write(self, tx: Transaction, arrivals: list[tuple[Message, bool]]) -> None:
        for message, shared in arrivals:
            notice = await _store_message(tx, message, is_ours=message.channel in self._channels, shared=shared)
            if notice and (message.mentions_bot or is_direct(message.channel)):
                await notify(tx, message, notice)


async def store_missed(desk: Desk, missed: Sequence[Missed], *, shared: bool) -> None:
    """Store them as their events would have, in short transactions, and without anyone who was erased meanwhile."""
    async with desk.ledger.read() as tx:
        erasures = await remnants.erasure_count(tx)
        screened = {one: await remnants.screen(tx, one.message.text, one.message.at) for one in missed}

    async def store(tx: Transaction, one: Missed) -> None:
        if await remnants.erasure_count(tx) != erasures:
            raise NotNowError("Someone was erased while the history was being read")
        message, about = replace(one.message, text=screened[one].text), screened[one].about
        if about and message.ts == message.thread_ts:
            await _erase_thread(tx, message.channel, message.thread_ts, about)
        await _store_message(tx, message, is_ours=True, shared=shared, stale=one.stale)

    await Turns.at(desk.ledger).each(missed, store)


async def _store_message(
    tx: Transaction, message: Message, *, is_ours: bool, shared: bool, stale: bool = False
) -> Notice | None:
    """Returns what to tell a mention that wasn't stored."""
    if is_direct(message.channel):
        message, is_ours = await direct_messages.addressed(tx, message), True
    if is_ours and shared:
        await workspace.change_channel(tx, message.channel, shared=True)
    if await tombstones.is_erased_thread(tx, message.channel, message.thread_ts):
        return Notice.ERASED if message.version == message.ts != message.thread_ts else None
    if is_ours and (message.deleted or not shared):
        await messages.store(tx, message, stale=stale)
        return None
    return Notice.SHARED_CHANNEL if shared else Notice.WRONG_CHANNEL


async def _erase_thread(tx: Transaction, channel: str, thread_ts: str, erasure: str) -> None:
    """As the erasure would have, had it known of the thread. One that has a ticket is someone else's by now."""
    if await tickets.by_thread(tx, channel, thread_ts):
        return
    for one in await messages.of_thread(tx, channel, thread_ts):
        if one.is_new and one.message.mentions_bot and not one.stale:
            await notify(tx, one.message, Notice.ERASED)
    await tombstones.lay(tx, erasure, [tombstones.of_thread(channel, thread_ts)])
    await messages.forget_thread(tx, channel, thread_ts)


async def authors(desk: Desk, channel_id: str, thread_ts: str) -> set[str]:
    """The people who wrote the thread's stored messages."""
    async with desk.ledger.read() as tx:
        stored = await messages.of_thread(tx, channel_id, thread_ts)
    return {one.message.author for one in stored if not (one.message.from_app or one.message.deleted)}


async def delete_expired(desk: Desk) -> None:
    """Delete the old messages of threads that never became a ticket."""
    async with desk.ledger.write() as tx:
        await messages.forget_chatter(tx, now() - CHATTER_KEPT)
