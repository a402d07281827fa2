"""What happened: tickets, their entries, and the fixes that came of them."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Self


class State(StrEnum):
    """Only live rows are recalled. A person deletes or undoes, a lead retracts, an admin erases."""

    LIVE = "live"
    DELETED = "deleted"
    RETRACTED = "retracted"
    ERASED = "erased"


OPEN_STATUSES = ("open", "pending")


@dataclass(frozen=True)
class Ticket:
    """A Slack thread or an imported case. `ref` is the number that people quote.

    `status` (`open`, `pending`, `solved` or unknown), `assignee` and `url` are the help desk's. A thread that names a
    ticket there is one case with it, and has that ticket's ID in `same_as`.

    A thread in a direct message is `private` until its agent saves it: in no bank, history, list or count.
    """

    id: str
    ref: str
    opened_at: datetime
    subject_key: str | None = None
    channel: str | None = None
    thread_ts: str | None = None
    opened_by: str = ""
    owner: str = ""
    router: str = ""
    resolved_at: datetime | None = None
    memory_on: bool = True
    quiet: bool = False
    status: str = ""
    assignee: str = ""
    url: str = ""
    same_as: str | None = None
    private: bool = False

    @property
    def case_id(self) -> str:
        """What to count by, so that a thread and its ticket count once."""
        return self.same_as or self.id

    @property
    def is_open(self) -> bool:
        """A thread until it is resolved, and an imported ticket only while its help desk says so."""
        return self.resolved_at is None if self.channel else self.status in OPEN_STATUSES


class EntryKind(StrEnum):
    PROBLEM = "problem"
    MESSAGE = "message"
    RESOLUTION = "resolution"
    NOTE = "note"
    DECISION = "decision"
    CONFIGURATION = "configuration"
    OUTCOME = "outcome"


@dataclass(frozen=True)
class Entry:
    """One thing said or done on a ticket, without secrets. `bank_text` also has other customers masked.

    `origin` is stable within the ticket (a Slack timestamp, "problem", "resolution"), so a repeat finds its row.
    """

    id: str
    ticket_id: str
    origin: str
    kind: EntryKind
    author: str
    at: datetime
    text: str
    bank_text: str
    revision: int = 1
    state: State = State.LIVE
    corrected: bool = False
    topic: str = ""


class Outcome(StrEnum):
    FIXED = "fixed"
    NOT_FIXED = "not_fixed"
    FIELD_VISIT = "field_visit"
    DUPLICATE = "duplicate"
    NO_RESPONSE = "no_response"


@dataclass(frozen=True)
class ResolutionDraft:
    problem: str
    fix: str
    router: str = ""
    outcome: Outcome = Outcome.FIXED
    caveat: str = ""


@dataclass(frozen=True)
class Resolution:
    id: str
    ticket_id: str
    outcome: Outcome
    by: str
    at: datetime
    fix_id: str | None = None
    undone: bool = False
    kept_out: bool = False
    """It has a fix, which is for this customer's history alone."""
    caveat: str = ""
    """Of a fix that the playbook doesn't have."""


class Risk(StrEnum):
    MONEY = "money"
    SECURITY = "security"
    DATA = "data"


@dataclass(frozen=True)
class Fix:
    """A playbook fix. Its texts hold no personal data."""

    id: str
    problem: str
    text: str
    router: str
    created_by: str
    created_at: datetime
    revision: int = 1
    state: State = State.LIVE
    caveat: str = ""
    approved: bool = False
    """A lead has read these words, and lets them be offered as a step even if they are risky."""
    router_edited: bool = False
    """A lead set `router`, so it stands for that of every ticket that taught the fix."""
    marked_risk: Risk | None = None
    """The risk that a lead gave it by hand. It stands whatever the classifier reads."""
    withheld: bool = False
    """It was retracted for holding something private, so no thread shows its words."""


@dataclass(frozen=True)
class Caution:
    """What code prints with a fix, wherever it is shown. No prompt or draft is given it."""

    caveat: str = ""
    risk: Risk | None = None
    approved: bool = False

    @property
    def holds_back(self) -> bool:
        """The fix may be told of, but is no step."""
        return self.risk is not None and not self.approved


@dataclass(frozen=True)
class TrackRecord:
    """Counted from a fix's attempts: all of them, and those on the router that was asked about."""

    worked: int = 0
    tried: int = 0
    worked_on_router: int = 0
    tried_on_router: int = 0
    unconfirmed: bool = False
    """An import read the fix out of a conversation, and nobody has said since that it works."""
    product: str = field(default="router", compare=False)
    """What the team calls the thing that `tried_on_router` is about. Answers of release 1.0.0 had only one word."""


@dataclass(frozen=True)
class Message:
    """The newest known state of a post in a channel, as plain text without secrets."""

    channel: str
    ts: str
    thread_ts: str
    author: str
    text: str
    version: str
    mentions_bot: bool = False
    mentions_people: bool = False
    from_app: bool = False
    has_files: bool = False
    deleted: bool = False

    @property
    def at(self) -> datetime:
        return time_of(self.ts)

    @classmethod
    def unsent(cls, text: str) -> Self:
        """Text from outside Slack, as if it opened a thread just now."""
        ts = ts_of(datetime.now(UTC))
        return cls("", ts, ts, "", text, ts)


def is_direct(channel: str) -> bool:
    """Whether this is the ID of a direct message."""
    return channel.startswith("D")


def time_of(ts: str) -> datetime:
    """When Slack stamped a message."""
    return datetime.fromtimestamp(float(ts), UTC)


def ts_of(moment: datetime) -> str:
    """The moment as Slack would stamp it."""
    return f"{moment.timestamp():.6f}"
