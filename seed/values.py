"""What every source of history yields, and the loader takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Protocol, TypeVar

from bot.understand.closings import Closing
from memory.values import PromiseState
from seed.faults import Unusable

Value_co = TypeVar("Value_co", covariant=True)


class Source(Protocol[Value_co]):
    """Customers or tickets that can be gone through more than once. A list is one."""

    def __iter__(self) -> Iterator[Value_co | Unusable]: ...

    def __len__(self) -> int: ...


@dataclass(frozen=True, slots=True)
class Customer:
    """`details` holds only the fields that the source has, so the others are left as they are. The same holds for
    `fields`, which are the team's own.
    """

    where: str
    account_id: str
    details: dict[str, str]
    other_ids: tuple[str, ...] | None = None
    preferences: tuple[str, ...] | None = None
    status_on: date | None = None
    contact_id: str = ""
    warnings: tuple[str, ...] = ()
    fields: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Contact:
    """A person at the customer `account_id`. `details` holds those of name, email, phone and role that the source has.

    `contact_id` is the help desk's own number for them, by which their tickets then find the customer.
    """

    where: str
    account_id: str
    details: dict[str, str]
    contact_id: str = ""
    warnings: tuple[str, ...] = ()


class Role(StrEnum):
    """Who wrote a comment."""

    UNKNOWN = ""
    AGENT = "agent"
    CUSTOMER = "customer"
    AUTOMATIC = "automatic"


@dataclass(frozen=True, slots=True)
class Comment:
    """One message of a ticket. A `private` one is a note that the customer never saw.

    A Slack post has its timestamp `ts` and its `user`, and may be `ticked` with a check mark.
    """

    text: str
    at: datetime | None = None
    role: Role = Role.UNKNOWN
    private: bool = False
    ts: str = ""
    user: str = ""
    ticked: bool = False


@dataclass(frozen=True, slots=True)
class Promise:
    text: str
    due: date | None
    state: PromiseState
    owner: str


@dataclass(frozen=True, slots=True)
class Ticket:
    """A ticket with its whole conversation. A Slack thread has `channel` and `thread_ts` in place of a `ticket_id`.

    `fields` are those that the source has, blank or not. `contact_id` is the help desk's own number for the requester,
    which is no account ID. The loader fills in `closing`, and `confirmed`, which is false for a fix that it has read
    out of the conversation.
    """

    where: str
    fields: frozenset[str] = frozenset()
    ticket_id: str = ""
    channel: str = ""
    thread_ts: str = ""
    account_id: str = ""
    other_ids: tuple[str, ...] = ()
    phones: tuple[str, ...] = ()
    emails: tuple[str, ...] = ()
    contact_id: str = ""
    name: str = ""
    area: str = ""
    opened_at: datetime | None = None
    resolved_at: datetime | None = None
    problem: str = ""
    conversation: tuple[Comment, ...] = ()
    resolution: str = ""
    closing: Closing = Closing.NOTHING_SAID
    confirmed: bool = True
    status: str = ""
    """`open`, `pending` or `solved`; empty where the source doesn't say, or in words that aren't known."""
    assignee: str = ""
    url: str = ""
    caveat: str = ""
    router: str = ""
    promise: Promise | None = None
    warnings: tuple[str, ...] = ()

    @property
    def solved(self) -> bool:
        return self.status == "solved"
