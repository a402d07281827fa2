"""Small facts about this installation, by name."""

from sqlalchemy import select

from memory.ledger.database import Transaction
from memory.ledger.schema import installation


async def get(tx: Transaction, name: str) -> str:
    return await tx.value(select(installation.c.value).where(installation.c.name == name)) or ""


async def put(tx: Transaction, name: str, value: str) -> None:
    await tx.upsert(installation, name=name, value=value)


async def count(tx: Transaction, name: str) -> int:
    """The counter's next number, from 1."""
    number = int(await get(tx, name) or 0) + 1
    await put(tx, name, str(number))
    return number
