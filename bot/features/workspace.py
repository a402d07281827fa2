"""What is known of the Slack workspace: the teammates' names, and the state of each channel."""

from collections.abc import Collection

from bot.desk import Desk
from memory.ledger import Transaction, workspace
from memory.ledger.workspace import Channel
from memory.values import Teammate


async def teammates(desk: Desk, users: Collection[str]) -> dict[str, Teammate]:
    """By ID, those of `users` who are known."""
    async with desk.ledger.read() as tx:
        return await workspace.team(tx, users)


async def save_teammate(desk: Desk, teammate: Teammate) -> None:
    async with desk.ledger.write() as tx:
        await workspace.meet(tx, teammate)


async def name_of(tx: Transaction, user: str) -> str:
    """For saying who did something without pinging them."""
    known = await workspace.team(tx, [user])
    return known[user].name if known else "a teammate"


async def channel(desk: Desk, channel_id: str) -> Channel:
    async with desk.ledger.read() as tx:
        return await workspace.channel(tx, channel_id)


async def set_shared(desk: Desk, channel_id: str, *, shared: bool) -> None:
    async with desk.ledger.write() as tx:
        await workspace.change_channel(tx, channel_id, shared=shared)
