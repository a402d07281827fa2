"""What is known of the Slack workspace: the teammates, and how the bot behaves in each channel."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from enum import StrEnum

from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value
from memory.ledger.schema import channels, teammates
from memory.values import Teammate


class Mode(StrEnum):
    LIVE = "live"
    PAUSED = "paused"
    SHADOW = "shadow"


@dataclass(frozen=True)
class Channel:
    """`shared` with another organisation, as Slack last said."""

    id: str
    mode: Mode = Mode.LIVE
    project_key: str | None = None
    shared: bool = False


async def channel(tx: Transaction, channel_id: str) -> Channel:
    return next((as_value(Channel, row) for row in await tx.matching(channels, id=channel_id)), Channel(channel_id))


async def change_channel(tx: Transaction, channel_id: str, **fields: object) -> None:
    await tx.upsert(channels, id=channel_id, **fields)


async def team(tx: Transaction, ids: Collection[str] | None = None) -> dict[str, Teammate]:
    """Everyone, or those of `ids` who are known."""
    rows = await (tx.matching(teammates) if ids is None else tx.matching(teammates, id=ids))
    return {row["id"]: as_value(Teammate, row) for row in rows}


async def meet(tx: Transaction, teammate: Teammate) -> None:
    await tx.upsert(teammates, **asdict(teammate), seen_at=now())
