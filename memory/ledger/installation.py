"""Small facts about this installation, by name."""

from sqlalchemy import Integer, Text, bindparam, cast, select

from memory.ledger.database import Transaction
from memory.ledger.schema import installation
from memory.ledger.upserts import Upsert

_VALUE = select(installation.c.value).where(installation.c.name == bindparam("name"))
_NEXT = {"value": cast(cast(installation.c.value, Integer) + 1, Text)}
_COUNT = Upsert(
    installation,
    lambda insert: insert.on_conflict_do_update(index_elements=["name"], set_=_NEXT).returning(installation.c.value),
)


async def get(tx: Transaction, name: str) -> str:
    return await tx.value(_VALUE, {"name": name}) or ""


async def put(tx: Transaction, name: str, value: str) -> None:
    await tx.upsert(installation, name=name, value=value)


async def count(tx: Transaction, name: str) -> int:
    """The counter's next number, from 1."""
    return int(await tx.value(_COUNT, {"name": name, "value": "1"}))
