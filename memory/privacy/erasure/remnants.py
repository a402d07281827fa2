"""Recognising the erased, by their tombstones, in text that arrives after their erasure."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import func, select

from memory.ledger import Transaction, customers, mentions
from memory.ledger.mentions import By
from memory.ledger.pacing import batches
from memory.ledger.schema import erasures, tombstones
from memory.privacy.erasure.mentioned import borne_by
from memory.privacy.erasure.person import Person, as_borne, shared_aliases
from memory.privacy.erasure.tombstones import at_work, of_name
from memory.values import identifiers

_EVER = datetime(2000, 1, 1, tzinfo=UTC)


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
    person = await _person(tx, found)
    first = next((span for span in person.spans(text) if span.alone), None)
    living = [one.start for one in await mentions.find(tx, text) if one.sure and one.by <= By.NAME]
    about = found.get(first.alias) if first and all(first.start < start for start in living) else None
    return Screened(person.mask(text)[0], about)


async def masked(tx: Transaction, texts: Iterable[str], owner: str | None) -> dict[str, str]:
    """Each of an import's texts without anyone who was ever erased. `owner` is the customer whose texts they are."""
    said = {text: text for text in texts}
    if not await erasure_count(tx):
        return said
    found = await _erased(tx, {alias for text in said for alias in _aliases_in(text, tx.region)}, _EVER, owner)
    for erasure in sorted(set(found.values())):
        theirs = [alias for alias, key in found.items() if key == erasure]
        person = await _person(tx, set(map(as_borne, theirs)))
        borne = (await borne_by(tx, person, [owner]))[owner] if owner else set()
        worked_there = any(alias.startswith("contact:") for alias in theirs)
        said = {text: person.mask(left, borne=borne, at_work=worked_there)[0] for text, left in said.items()}
    return said


async def _person(tx: Transaction, found: Collection[str]) -> Person:
    """As far as these aliases tell who they were."""
    names = (alias.removeprefix("name:") for alias in found if alias.startswith("name:"))
    vague = {identifiers.part_alias(word) for name in names for word in name.split()} - set(found)
    shared, nothing = vague | await shared_aliases(tx, found, []), frozenset[str]()
    return Person("", (), frozenset([*found, *vague]), frozenset(shared), nothing, nothing, nothing, tx.region)


def _aliases_in(text: str, region: str) -> set[str]:
    words = [word for word in identifiers.WORD.findall(identifiers.fold(text)) if len(word) > 1]
    sizes = range(2, identifiers.MAX_NAME_WORDS + 1)
    names = {identifiers.name_alias(words[at : at + size]) for size in sizes for at in range(len(words) - size + 1)}
    return names | {alias for *_, alias in mentions.alias_spans(text, region)}


async def _erased(
    tx: Transaction, aliases: Collection[str], since: datetime, owner: str | None = None
) -> dict[str, str]:
    """Each alias of someone who was erased since then, with their erasure."""

    def mark(alias: str) -> str:
        if alias.startswith("contact:"):
            return at_work(owner or "", as_borne(alias))
        return of_name(alias) if alias.startswith(("name:", "part:")) else alias

    digests = {customers.tombstone(tx, mark(alias)): alias for alias in aliases}
    later = select(tombstones).join(erasures, erasures.c.subject_key == tombstones.c.subject_key)
    return {
        digests[row["digest"]]: row["subject_key"]
        for some in batches(digests, 2000)
        for row in await tx.rows(later.where(erasures.c.at >= since, tombstones.c.digest.in_(some)))
    }
