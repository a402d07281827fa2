"""The fictional demo data. Code learns the demo's names only from these files."""

from pathlib import Path

from pydantic import BaseModel

FOLDER = Path(__file__).parent
CUSTOMERS = FOLDER / "customers.csv"
TICKETS = FOLDER / "tickets.csv"


class Story(BaseModel, frozen=True):
    """A question about one demo customer."""

    id: str
    customer_id: str
    query: str


class Script(BaseModel, frozen=True):
    """What there is to try in the demo: first messages for the sandbox, and stories for an evaluation."""

    suggestions: tuple[str, ...]
    stories: tuple[Story, ...]


def script() -> Script:
    """The demo's suggested messages and stories."""
    return Script.model_validate_json((FOLDER / "stories.json").read_bytes())
