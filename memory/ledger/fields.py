"""The team's own words for a customer's record: what a product is called, and their further fields."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from memory.ledger import installation
from memory.ledger.database import Transaction
from memory.ledger.rows import clean
from memory.ledger.schema import installation as settings
from memory.values.people import PRODUCT

MOST_FIELDS = 100
MOST_ON_CARD = 6

_LABEL, _NAMES, _ON_CARD = "product_label", "field_names", "card_fields"


@dataclass(frozen=True)
class Fields:
    """`product` is the label of `router`. `names` are all the fields that imports have brought."""

    product: str = PRODUCT
    names: tuple[str, ...] = ()
    on_card: tuple[str, ...] = ()


async def get(tx: Transaction) -> Fields:
    rows = await tx.rows(select(settings).where(settings.c.name.in_([_LABEL, _NAMES, _ON_CARD])))
    stored = {row["name"]: row["value"] for row in rows}
    names, on_card = (tuple(json.loads(stored.get(name, "[]"))) for name in (_NAMES, _ON_CARD))
    return Fields(stored.get(_LABEL) or PRODUCT, names, on_card)


async def choose(tx: Transaction, product: str, on_card: Sequence[str]) -> None:
    await installation.put(tx, _LABEL, clean(product))
    await installation.put(tx, _ON_CARD, json.dumps(list(on_card)))


def clean_field(name: str, value: str) -> tuple[str, str]:
    """It is often only the name that shows a value to be a secret, so the two are masked together."""
    name = clean(name)
    both = clean(f"{name}: {value}")
    return name, both[len(name) + 2 :] if both.startswith(f"{name}:") else clean(value)


async def add_names(tx: Transaction, names: Iterable[str]) -> None:
    known = (await get(tx)).names
    if (wanted := tuple(dict.fromkeys([*known, *names]))[:MOST_FIELDS]) != known:
        await installation.put(tx, _NAMES, json.dumps(wanted))


async def suggest_label(tx: Transaction, product: str) -> None:
    """The first file that has a column of products names them, until a lead says otherwise."""
    if not await installation.get(tx, _LABEL):
        await installation.put(tx, _LABEL, clean(product))
