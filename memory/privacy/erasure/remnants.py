"""Recognising the erased, by their tombstones, in what was written before their erasure and is read only now."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from memory.ledger import Transaction, customers, mentions
from memory.ledger.mentions import By
from memory.ledger.pacing import batches
from memory.ledger.schema import erasures, tombstones
from memory.privacy.erasure.person import Person, shared_aliases
from memory.privacy.erasure.tombstones import of_name
from memory.values import identifiers


@dataclass(frozen=True)
class Screened:
    """`text` is without them. `about` is the erasure of the one whom it names before any living customer."""

    text: str
    about: str | None = None


async def erasure_count(tx: Transaction) -> int:
    """A text has to be screened again if this has changed."""
    return int(await tx.value(select(func.count()).select_from(erasures)))


async def screen(tx: Transaction, text: str, written: datetime) -> Screened:
    """By the rules of the erasure itself, so a name that someone else bears too is left alone."""
    if not await tx.value(select(erasures.c.subject_key).where(erasures.c.at >= written).limit(1)):
        return Screened(text)
    found = await _erased(tx, _aliases_in(text, tx.region), written)
    if not found:
        return Screened(text)
    names = (alias.removeprefix("name:") for alias in found if alias.startswith("name:"))
    vague = {identifiers.part_alias(word) for name in names for word in name.split()} - set(found)
    shared, nothing = vague | await shared_aliases(tx, found, []), frozenset[str]()
    person = Person("", (), frozenset([*found, *vague]), frozenset(shared), nothing, nothing, nothing, tx.region)
    first = next((span for span in person.spans(text) if span.alone), None)
    living = [one.start for one in await mentions.find(tx, text) if one.sure and one.by <= By.NAME]
    about = found.get(first.alias) if first and all(first.start < start for start in living) else None
    return Screened(person.mask(text)[0], about)


def _aliases_in(text: str, region: str) -> set[str]:
    words = [word for word in identifiers.WORD.findall(identifiers.fold(text)) if len(word) > 1]
    sizes = range(2, identifiers.MAX_NAME_WORDS + 1)
    names = {identifiers.name_alias(words[at : at + size]) for size in sizes for at in range(len(words) - size + 1)}
    return names | {alias for *_, alias in mentions.alias_spans(text, region)}


async def _erased(tx: Transaction, aliases: Collection[str], since: datetime) -> dict[str, str]:
    """Each alias of someone who was erased since then, with their erasure."""
    digests = {
        customers.tombstone(tx, of_name(alias) if alias.startswith(("name:", "part:")) else alias): alias
        for alias in aliases
    }
    later = select(tombstones).join(erasures, erasures.c.subject_key == tombstones.c.subject_key)
    return {
        digests[row["digest"]]: row["subject_key"]
        for some in batches(digests, 2000)
        for row in await tx.rows(later.where(erasures.c.at >= since, tombstones.c.digest.in_(some)))
    }
