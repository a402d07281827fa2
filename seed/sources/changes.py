"""What a help desk gives to `seed.load.sync`. A second help desk needs only to be a `HelpDesk`."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from seed.faults import Unusable
from seed.sources.articles import Article
from seed.values import Contact, Customer, Ticket

Cursors = Mapping[str, Mapping[str, str]]
"""How far each of a help desk's lists has been read. They hold times and page links, never a customer's words."""
Outdated = Callable[[Mapping[str, str]], Awaitable[set[str]]]
"""Given tickets' versions by their ID, says which of those tickets need reading. A later version sorts later."""


class HelpDeskError(Exception):
    """The message says why, and holds no secret. `seconds` is how long the help desk asked to be left alone.

    `body` is the help desk's answer. It may repeat the request, so it is never shown.
    """

    def __init__(self, message: str, *, status: int = 0, seconds: float = 0, body: bytes = b"") -> None:
        super().__init__(message)
        self.status, self.seconds, self.body = status, seconds, body


class WrongSettings(HelpDeskError):
    """Trying again won't help: the address or the credentials must change."""


@dataclass
class Changes:
    """One page. It brings the companies that its contacts and tickets name, so that it can be loaded by itself.

    A company's `contact_id` is the help desk's own lasting number for it. `people` are customers without a company.
    `cursors` are stored once all the rest is. `all_articles`, if given, are the IDs of the only ones that remain.
    """

    cursors: Cursors = field(default_factory=dict)
    companies: list[Customer] = field(default_factory=list)
    people: list[Customer] = field(default_factory=list)
    contacts: list[Contact] = field(default_factory=list)
    tickets: list[Ticket] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    articles: list[Article] = field(default_factory=list)
    deleted_tickets: list[str] = field(default_factory=list)
    deleted_users: list[str] = field(default_factory=list)
    deleted_articles: list[str] = field(default_factory=list)
    all_articles: set[str] | None = None
    skipped: list[Unusable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class HelpDesk(Protocol):
    """It only reads. Each method raises `HelpDeskError`."""

    name: str
    """Its articles' IDs start with this and a colon."""
    ticket_link: str
    """With a ticket's ID after it, that ticket's `url`, by which it is told from another system's of that number."""

    def changes(self, cursors: Cursors, outdated: Outdated) -> AsyncIterator[Changes]:
        """All that has changed since the cursors. It may repeat what it gave before."""

    async def reread(self, ticket_ids: Sequence[str]) -> Changes:
        """These tickets as they stand now, whether or not the help desk counts them as changed."""

    async def check(self) -> list[str]:
        """Try the credentials. Returns a sentence for each thing that a sync would have to go without."""
