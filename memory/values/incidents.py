"""A problem that several customers share."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from memory.values.records import Ticket


class IncidentKind(StrEnum):
    OUTAGE = "outage"
    """It explains every problem with the service in its place."""
    INCIDENT = "incident"
    KNOWN_ISSUE = "known_issue"
    SUSPECTED = "suspected"
    """The bot has noticed it, and no lead has opened it yet."""


@dataclass(frozen=True)
class Incident:
    """`note` describes it. `place`, `plan` and `product` are its scope, and `fix` resolved its threads."""

    id: str
    place: str
    note: str
    declared_by: str
    declared_at: datetime
    cleared_at: datetime | None = None
    kind: IncidentKind = IncidentKind.OUTAGE
    workaround: str = ""
    link: str = ""
    plan: str = ""
    product: str = ""
    fix: str = ""


@dataclass(frozen=True)
class Sighting:
    """Another customer's ticket, without its words. Only its ID is ever stored."""

    ticket: Ticket
    account: str
