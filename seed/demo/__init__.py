"""The fictional demo data. Code learns the demo's names only from these files."""

from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel

FOLDER = Path(__file__).parent
CUSTOMERS = FOLDER / "customers.csv"
TICKETS = FOLDER / "tickets.csv"


class Company(StrEnum):
    BROADBAND = "broadband"
    SOFTWARE = "software"

    @property
    def folder(self) -> Path:
        return FOLDER if self is Company.BROADBAND else FOLDER / self


class Story(BaseModel, frozen=True):
    """A question about one demo customer."""

    id: str
    customer_id: str
    query: str


class Script(BaseModel, frozen=True):
    """What there is to try in the demo: first messages for the sandbox, and stories for an evaluation.

    `already_posted` are in the channel when it opens. `product` and `on_card` are what a lead would have chosen.
    """

    suggestions: tuple[str, ...]
    stories: tuple[Story, ...] = ()
    already_posted: tuple[str, ...] = ()
    product: str = ""
    on_card: tuple[str, ...] = ()


def script(company: Company = Company.BROADBAND) -> Script:
    """The demo's suggested messages and stories."""
    return Script.model_validate_json((company.folder / "stories.json").read_bytes())
