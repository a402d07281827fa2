"""The team's runbooks: one subject with a bank of its own, a ticket for each article and an entry for each section.

So a section is synced, checked, audited, corrected and retracted like any other entry. The ticket's `ref` is the
article's title, and its `ref_key` is one that no ticket number can match.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import select

from memory.ledger import audit, entries, installation, mentions, schema, tickets
from memory.ledger.database import Transaction, new_id, now
from memory.ledger.documents import digest
from memory.ledger.jobs import Priority
from memory.ledger.rows import as_value
from memory.values import EntryKind, State, SubjectKind, Ticket

LABEL = "Runbooks"
_KEY, _PREFIX, _THEN = "articles_key", schema.ARTICLE_PREFIX, " › "


@dataclass(frozen=True)
class Section:
    """`heading` is empty for what stands right under the title."""

    heading: str
    text: str

    @property
    def origin(self) -> str:
        """A section is known by its words, so a lead's correction or retraction holds until the source rewrites it."""
        return digest(f"{self.heading}\n{self.text}")

    def under(self, title: str) -> str:
        """As it is stored and embedded: many a section names its subject only in the article's title."""
        return f"{_THEN.join(filter(None, [title, self.heading]))}\n{self.text}"


def section_in(stored: str, title: str) -> Section:
    """The reverse of `Section.under`. A lead's correction may have left the first line out."""
    first, _, rest = stored.partition("\n")
    if rest and first.startswith(title):
        return Section(first.removeprefix(title).removeprefix(_THEN), rest)
    return Section("", stored)


async def subject_key(tx: Transaction) -> str | None:
    """None for a team that has never imported an article."""
    return await installation.get(tx, _KEY) or None


async def get(tx: Transaction, article_id: str) -> Ticket | None:
    row = await tx.row(select(schema.tickets).where(schema.tickets.c.ref_key == _ref_key(article_id)))
    return None if row is None else as_value(Ticket, row)


async def ids(tx: Transaction, prefix: str) -> list[str]:
    """Of the articles that have any section left, those whose ID starts so."""
    held = select(schema.entries.c.ticket_id).where(schema.entries.c.state != State.DELETED)
    named = schema.tickets.c.ref_key.startswith(_PREFIX + prefix, autoescape=True)
    keys = await tx.column(select(schema.tickets.c.ref_key).where(named, schema.tickets.c.id.in_(held)))
    return [key[len(_PREFIX) : -1] for key in keys if key.startswith(_PREFIX + prefix)]


async def is_current(tx: Transaction, article: Ticket, title: str, url: str, sections: Sequence[Section]) -> bool:
    same_words = await _origins(tx, article) == {one.origin for one in sections}
    return same_words and (article.ref, article.url) == await _label(tx, article, title, url)


async def save(
    tx: Transaction, article_id: str, title: str, url: str, sections: Sequence[Section], *, at: datetime, by: str
) -> None:
    """Add the article or replace it. Only the sections that differ are touched. The texts must be `clean`."""
    before = await get(tx, article_id) or await _add(tx, article_id, at, by)
    shown, link = await _label(tx, before, title, url)
    article = await tickets.change(tx, before, ref=shown, url=link)
    given = schema.tickets.update().values(import_digest=digest(f"{title}\n{url}"))
    await tx.run(given.where(schema.tickets.c.id == article.id))
    held, wanted = await _origins(tx, article), {one.origin: one for one in sections}
    for origin in held - wanted.keys():
        await entries.delete(tx, article, origin, Priority.BACKGROUND)
    for origin, section in wanted.items():
        if origin not in held or before.ref != shown:
            text = section.under(shown)
            await entries.put(
                tx, article, origin, EntryKind.MESSAGE, text, author=by, at=at, priority=Priority.BACKGROUND
            )
    action = "article.replaced" if held else "article.added"
    await audit.record(tx, by, action, article.id, subject_key=article.subject_key)


async def remove(tx: Transaction, article_id: str, *, by: str) -> bool:
    """False if there was no such article. Answers that cited it keep their frozen copy."""
    article = await get(tx, article_id)
    if article is None or not (held := await _origins(tx, article)):
        return False
    for origin in held:
        await entries.delete(tx, article, origin, Priority.BACKGROUND)
    await audit.record(tx, by, "article.removed", article.id, subject_key=article.subject_key)
    return True


async def _add(tx: Transaction, article_id: str, at: datetime, by: str) -> Ticket:
    if not (key := await subject_key(tx)):
        key = new_id()
        await tx.run(schema.subjects.insert().values(key=key, kind=SubjectKind.ARTICLES, created_at=now()))
        await installation.put(tx, _KEY, key)
    article = Ticket(new_id(), "", at, key, opened_by=by)
    await tx.run(schema.tickets.insert().values(**asdict(article), ref_key=_ref_key(article_id)))
    return article


async def _origins(tx: Transaction, article: Ticket) -> set[str]:
    column = schema.entries.c
    return set(
        await tx.column(select(column.origin).where(column.ticket_id == article.id, column.state != State.DELETED))
    )


async def _label(tx: Transaction, article: Ticket, title: str, url: str) -> tuple[str, str]:
    """Its title and link, which every customer's thread may show. What an erasure took from them stays out."""
    given = await tx.value(select(schema.tickets.c.import_digest).where(schema.tickets.c.id == article.id))
    if given == digest(f"{title}\n{url}"):
        title, url = article.ref, article.url
    return (await mentions.mask_others(tx, title, None))[0], url


def _ref_key(article_id: str) -> str:
    """A ticket is also found by the digits that end its key, so this ends in none."""
    return f"{_PREFIX}{article_id}:"
