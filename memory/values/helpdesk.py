"""How a ticket stands, as an answer shows it."""

from dataclasses import dataclass

from memory.values.records import OPEN_STATUSES


@dataclass(frozen=True)
class TicketState:
    """A thread that isn't resolved is `open`, and its `assignee` is the name of its owner."""

    ref: str
    status: str = ""
    assignee: str = ""
    url: str = ""

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    @property
    def in_words(self) -> str:
        """ "pending, with Ida Berg"."""
        who = f"with {self.assignee}" if self.assignee else "unassigned" if self.is_open else ""
        return ", ".join(filter(None, [self.status, who]))
