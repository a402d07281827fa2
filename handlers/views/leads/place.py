"""Where a person is in App Home and its modals. Slack keeps it for us, as the view's metadata."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, tzinfo
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ValidationError

from handlers.slack.blocks import actions, button, modal
from handlers.slack.text import Json, dotted, line, link
from memory.values import Ticket


class Tab(StrEnum):
    REVIEW = "review"
    THREADS = "threads"
    PROMISES = "promises"
    ANSWERS = "answers"
    SHADOW = "shadow"
    CHANGES = "changes"
    FIGURES = "figures"
    CONTROLS = "controls"
    MINE = "mine"


class Place(BaseModel, frozen=True):
    """`tab` is None in a modal that App Home didn't open. `ref` is what a form is about.

    `back` is the label, action and value of the button that leads to the list where the person began.
    """

    tab: Tab | None = None
    page: int = 0
    customer: str = ""
    agent: str = ""
    day: date | None = None
    ref: str = ""
    back: tuple[str, str, str] | None = None

    @classmethod
    def of(cls, metadata: str) -> Self:
        try:
            return cls.model_validate_json(metadata)
        except ValidationError:
            return cls()

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    @property
    def metadata(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def screen(self, title: str, blocks: Iterable[Json], *, form: str = "", submit: str = "Save") -> Json:
        """A modal that leads back to the list."""
        way_back = [actions(button(f"← {self.back[0]}", *self.back[1:]))] if self.back else []
        return modal(title, [*way_back, *blocks], form=form, submit=submit, metadata=self.metadata)


@dataclass(frozen=True)
class Names:
    """What to call the subjects and tickets that a list points to. `urls` has the tickets that are Slack threads."""

    subjects: Mapping[str, str]
    tickets: Mapping[str, Ticket]
    urls: Mapping[str, str]
    zone: tzinfo

    def about(self, subject_key: str | None, ticket_id: str | None) -> str:
        return dotted(f"*{line(self.subjects.get(subject_key or '', 'No customer'), 80)}*", self.ticket(ticket_id))

    def ticket(self, ticket_id: str | None) -> str:
        ticket = self.tickets.get(ticket_id or "")
        return link(self.urls.get(ticket.id), ticket.ref) if ticket else ""


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
