"""The tickets that a text names: by number, by the digits alone, or by a link to the help desk."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, select

from memory.ledger.database import Transaction
from memory.ledger.pacing import batches
from memory.ledger.rows import as_value
from memory.ledger.schema import HAS_URL, IS_ARTICLE, tickets
from memory.values import Ticket
from memory.values.identifiers import id_key

MOST_BY_DIGITS = 10

_LINK = re.compile(r"https?://(?P<host>[^\s/?#<>|]{1,200})[^\s<>|)]{0,500}(?<![.,;:!?])", re.IGNORECASE)
_TICKET_PAGE = re.compile(r"/(?:tickets?|requests?|cases?|conversations?)/(\d{1,20})(?![^/?#])", re.IGNORECASE)


@dataclass(frozen=True)
class Numbered:
    start: int
    end: int
    ticket: Ticket
    is_link: bool = False


async def find_all(
    tx: Transaction, texts: Sequence[str], numbers: Sequence[Sequence[tuple[int, int, str]]]
) -> list[list[Numbered]]:
    """For each text, its links to tickets, and those of its `numbers` (spans with an `id_key`) that are tickets'."""
    links = [list(_LINK.finditer(text)) for text in texts]
    urls = {url for some in links for link in some for url in _spellings(link[0])}
    paged = {page[1] for some in links for link in some if (page := _TICKET_PAGE.search(link[0]))}
    keys = paged | {key for some in numbers for *_, key in some}
    rows = [row for some in batches(keys, 2000) for row in await tx.matching(tickets, ref_key=some)]
    by_key = {id_key(row["ref"]): as_value(Ticket, row) for row in rows}
    by_url = {
        one.url: one
        for some in batches(urls, 2000)
        for one in await _where(tx, and_(HAS_URL, ~IS_ARTICLE, tickets.c.url.in_(some)))
    }
    by_digits = await ending_in(tx, paged - by_key.keys())

    def linked(link: re.Match[str]) -> Iterator[Ticket]:
        """Agents and customers see one ticket at different addresses, but on one host."""
        yield from (by_url[url] for url in _spellings(link[0]) if url in by_url)
        if page := _TICKET_PAGE.search(link[0]):
            on_host = f"://{link['host'].lower()}/"
            if (exact := by_key.get(page[1])) and (not exact.url or on_host in exact.url.lower()):
                yield exact
            yield from (
                one for one in by_digits if id_key(one.ref).endswith(f"-{page[1]}") and on_host in one.url.lower()
            )

    return [
        [Numbered(start, end, by_key[key]) for start, end, key in numbered if key in by_key]
        + [Numbered(*link.span(), ticket, True) for link in pasted if (ticket := next(linked(link), None))]
        for numbered, pasted in zip(numbers, links, strict=True)
    ]


async def ending_in(tx: Transaction, digits: Collection[str]) -> list[Ticket]:
    """Those whose number has letters before these digits."""
    return await _where(tx, tickets.c.number.in_(list(digits)[:200]), MOST_BY_DIGITS * len(digits)) if digits else []


def _spellings(url: str) -> list[str]:
    bare = url.partition("#")[0]
    return list(dict.fromkeys([url, bare, bare.partition("?")[0].rstrip("/")]))


async def _where(tx: Transaction, condition: ColumnElement[bool], limit: int | None = None) -> list[Ticket]:
    return [as_value(Ticket, row) for row in await tx.rows(select(tickets).where(condition).limit(limit))]
