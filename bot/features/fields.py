"""What the team calls a product, and which of its own fields a card shows."""

from collections.abc import Sequence

from bot.desk import Desk, Refusal
from memory.ledger import audit, fields
from memory.ledger.fields import MOST_ON_CARD, Fields


async def current(desk: Desk) -> Fields:
    async with desk.ledger.read() as tx:
        return await fields.get(tx)


async def product_label(desk: Desk) -> str:
    return (await current(desk)).product


async def choose(desk: Desk, product: str, positions: Sequence[int], *, by: str) -> None:
    """`positions` are among the fields' names, to which imports only ever add."""
    if not any(map(str.isalpha, product)):
        raise Refusal("Give a word such as Product, Device or App.", field="product")
    if len(positions) > MOST_ON_CARD:
        raise Refusal(f"A card has room for {MOST_ON_CARD} fields. Any other can still be asked for.", field="fields0")
    async with desk.ledger.write() as tx:
        names = (await fields.get(tx)).names
        await fields.choose(tx, " ".join(product.split()), [name for at, name in enumerate(names) if at in positions])
        await audit.record(tx, by, "fields.chosen")
