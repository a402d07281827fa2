"""Customers, what the team owes them and how they like to be spoken to."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

PRODUCT = "Product"
"""What `router` is called until the team says otherwise."""


class SubjectKind(StrEnum):
    CUSTOMER = "customer"
    CONTACT = "contact"
    PLAYBOOK = "playbook"
    PROJECT = "project"
    REPORTS = "reports"
    ARTICLES = "articles"


class SubjectState(StrEnum):
    LIVE = "live"
    MERGED = "merged"
    ERASED = "erased"


@dataclass(frozen=True)
class Customer:
    """A person or a company. `key` is random and names the bank; `account_id` is what the team calls the customer.

    `router` is their product, whatever the team calls that. `domain` may hold several, as `phone` and `email` may.
    `fields` are the team's own, by name.
    """

    key: str
    account_id: str
    name: str = ""
    phone: str = ""
    email: str = ""
    city: str = ""
    area: str = ""
    plan: str = ""
    router: str = ""
    status: str = ""
    status_on: date | None = None
    domain: str = ""
    fields: tuple[tuple[str, str], ...] = ()

    @property
    def label(self) -> str:
        return f"{self.name} ({self.account_id})" if self.name else self.account_id


@dataclass(frozen=True)
class Contact:
    """A person at the customer whose key is `account_key`."""

    key: str
    account_key: str
    name: str = ""
    email: str = ""
    phone: str = ""
    role: str = ""

    @property
    def label(self) -> str:
        return self.name or self.email or self.phone


@dataclass(frozen=True)
class Project:
    key: str
    name: str


@dataclass(frozen=True)
class Teammate:
    id: str
    name: str
    team_id: str = ""


class PromiseState(StrEnum):
    OPEN = "open"
    KEPT = "kept"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Promise:
    """`owner` is a Slack user ID, a name that an import gave, or empty."""

    id: str
    subject_key: str
    text: str
    made_at: datetime
    due: date | None = None
    owner: str = ""
    state: PromiseState = PromiseState.OPEN
    ticket_id: str | None = None

    def overdue(self, today: date) -> bool:
        return self.state is PromiseState.OPEN and self.due is not None and self.due < today


@dataclass(frozen=True)
class Style:
    """The part of a preference that code can enforce."""

    max_steps: int | None = None
    plain_words: bool = False
    language: str = ""


@dataclass(frozen=True)
class Preference:
    id: str
    subject_key: str
    text: str
    style: Style = Style()
