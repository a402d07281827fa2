"""What the features' lists share: a page of rows, and the names of what those rows point to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from memory.ledger import Transaction, tickets, worklists
from memory.values import Ticket

Row = TypeVar("Row", covariant=True)  # noqa: PLC0105


@dataclass(frozen=True)
class Labels:
    """What to call each customer or project, by key; and the tickets, by ID."""

    subjects: Mapping[str, str]
    tickets: Mapping[str, Ticket]


@dataclass(frozen=True)
class Window:
    """A page, counted from 0. `limit` is one row more than fits, which shows whether there is a next page."""

    page: int
    size: int

    @property
    def offset(self) -> int:
        return self.page * self.size

    @property
    def limit(self) -> int:
        return self.size + 1


@dataclass(frozen=True)
class Listing(Generic[Row]):
    rows: Sequence[Row]
    has_more: bool
    labels: Labels

    @classmethod
    def of(cls, rows: Sequence[Row], window: Window, labels: Labels) -> "Listing[Row]":
        """`rows` were read with the window's offset and limit."""
        return cls(rows[: window.size], len(rows) > window.size, labels)


async def labels_for(
    tx: Transaction, ticket_ids: Collection[str | None], subject_keys: Collection[str | None] = ()
) -> Labels:
    """For these tickets, their subjects and any others."""
    found = await tickets.many(tx, list(filter(None, ticket_ids)))
    return Labels(await worklists.labels(tx, [*subject_keys, *(one.subject_key for one in found.values())]), found)
