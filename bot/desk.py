"""What every desk function works with."""

from dataclasses import dataclass
from datetime import date, timedelta
from zoneinfo import ZoneInfo

from bot.writer import Writer
from memory.ledger import Ledger, now
from memory.search.banks import Banks


class Refusal(Exception):
    """The request can't be carried out. The message is for the person who made it; `field` names the input at fault."""

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Desk:
    ledger: Ledger
    banks: Banks
    writer: Writer
    timezone: ZoneInfo
    incident_customers: int = 3
    incident_window: timedelta = timedelta(hours=1)
    intake_apps: tuple[str, ...] = ()
    fresh_for: timedelta = timedelta(hours=2)

    def today(self) -> date:
        """In the team's time zone."""
        return now().astimezone(self.timezone).date()
