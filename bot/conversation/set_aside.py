"""A message that crashes its thread's job is set aside as a dead letter of its own, so that the thread goes on."""

from bot.desk import Desk
from bot.features.notices import Notice, notify
from memory.ledger import Transaction, dead_letters, jobs, messages, tickets, workspace
from memory.ledger.messages import THREAD, Stored
from memory.ledger.workspace import Mode

MESSAGE = "message"
"""The kind of the job that takes such a message up again. Its `ref` is `channel/ts`."""


async def give_up(desk: Desk, channel_id: str, thread_ts: str, crash: str | None) -> None:
    """The thread's job failed on its first new message. Without a `crash`, a service refused: it is not to blame."""
    async with desk.ledger.write() as tx:
        stuck = next((one for one in await messages.of_thread(tx, channel_id, thread_ts) if one.is_new), None)
        if stuck is None:
            return
        if await _is_awaited(tx, stuck):
            await notify(tx, stuck.message, Notice.SET_ASIDE if crash else Notice.FAILED)
        if crash:
            await messages.set_aside(tx, stuck)
            await dead_letters.add_new(tx, MESSAGE, f"{channel_id}/{stuck.message.ts}", crash)
            await jobs.enqueue(tx, THREAD, f"{channel_id}/{thread_ts}")


async def take_up(desk: Desk, channel_id: str, ts: str) -> None:
    async with desk.ledger.write() as tx:
        if thread_ts := await messages.take_up(tx, channel_id, ts):
            await jobs.enqueue(tx, THREAD, f"{channel_id}/{thread_ts}")


async def _is_awaited(tx: Transaction, stuck: Stored) -> bool:
    """Whether its author may be waiting for a reply. What it says is just what couldn't be read."""
    message = stuck.message
    if message.deleted or stuck.answered or stuck.stale or (message.from_app and message.ts != message.thread_ts):
        return False
    if (await workspace.channel(tx, message.channel)).mode is not Mode.LIVE:
        return False
    ticket = await tickets.by_thread(tx, message.channel, message.thread_ts)
    return message.mentions_bot or (not ticket.quiet if ticket else message.ts == message.thread_ts)
