"""What can be wrong with a file, or with one row of it."""

from dataclasses import dataclass


class BadFile(ValueError):
    """The file can't be imported as it is. The message says why, and what to do."""


class BadRow(ValueError):
    """One row can't be used; the rest of the file can."""


ERASED = "this customer was erased"
ERASED_ADDRESS = "its phone or e-mail is an erased customer's"
ERASED_CONTACT = "this contact was erased"
DELETED = "the help desk marks it as spam or deleted"
SCRUBBED = "the help desk has scrubbed its text"
MERGED = "this record was merged into"


@dataclass(frozen=True, slots=True)
class Unusable:
    """A row that is left out. `where` is "line 7", "row 7" or "record 7", as the user's editor counts."""

    where: str
    reason: str


def quoted(value: str) -> str:
    """A cell's value, short enough for a message."""
    return repr(value if len(value) <= 40 else value[:40] + "…")
