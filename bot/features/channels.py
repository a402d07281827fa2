"""Pausing the bot in a channel, or putting it in shadow mode there."""

from bot.desk import Desk
from memory.ledger import audit, workspace
from memory.ledger.workspace import Mode


async def set_mode(desk: Desk, channel_id: str, mode: Mode, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        await workspace.change_channel(tx, channel_id, mode=mode)
        await audit.record(tx, by, "channel.mode_set", channel_id, detail=mode)
