"""What App Home's tabs and its modals share.

A modal here changes in place: Slack stacks at most three, and a lead's way through them is longer than that.
"""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, tzinfo
from typing import Self, TypeVar

from pydantic import BaseModel, ValidationError

from bot.features.home import Overview
from bot.features.lists import Labels, Listing, Window
from handlers.slack.blocks import actions, button, context, header, modal
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.text import Json, dotted, fit, line, link
from memory.values import Ticket

Row = TypeVar("Row")

AUDIT = "audit.open"
"""Any list of answers offers it, also in modules that `reviews`, which listens for it, imports."""
LONG_PAGE, SHORT_PAGE = 20, 10


class Place(BaseModel, frozen=True):
    """Where a person is in App Home and its modals. Slack keeps it for us, as the view's metadata.

    `tab` is empty in a modal that App Home didn't open. `ref` is what a form is about.
    `back` is the label, action and value of the button that leads to the list where the person began.
    """

    tab: str = ""
    page: int = 0
    customer: str = ""
    agent: str = ""
    day: date | None = None
    reason: str = ""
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

    @classmethod
    def of(cls, bot: Bot, labels: Labels) -> Self:
        urls = {ticket.id: url for ticket in labels.tickets.values() if (url := bot.thread_url(ticket))}
        return cls(labels.subjects, labels.tickets, urls, bot.desk.timezone)

    def about(self, subject_key: str | None, ticket_id: str | None) -> str:
        return dotted(f"*{line(self.subjects.get(subject_key or '', 'No customer'), 80)}*", self.ticket(ticket_id))

    def ticket(self, ticket_id: str | None) -> str:
        ticket = self.tickets.get(ticket_id or "")
        return link(self.urls.get(ticket.id), ticket.ref) if ticket else ""


@dataclass
class Page:
    """One page of a tab, as its sections are given it. `filters` are the tab's controls, for above its list."""

    bot: Bot
    user: str
    place: Place
    overview: Overview
    filters: Sequence[Json]
    has_rows: bool = False
    has_more: bool = False

    def window(self, size: int) -> Window:
        return Window(self.place.page, size)

    def show(self, listing: Listing[Row]) -> tuple[Sequence[Row], Names]:
        """The rows to render. The tab has a next page if any list shown on it has."""
        self.has_rows |= bool(listing.rows)
        self.has_more |= listing.has_more
        return listing.rows, Names.of(self.bot, listing.labels)


Screen = Callable[[Interaction, Place], Awaitable[Json]]


def opens(title: str, screen: Screen) -> Callable[[Interaction], Awaitable[None]]:
    """A handler that shows the screen: in the modal that was clicked in, or else in a new one."""

    async def handle(asked: Interaction) -> None:
        place = Place.of(asked.metadata).but(ref="")
        if asked.surface == "modal":
            await asked.replace(await screen(asked, place))
        else:
            await asked.loading(title)
            await asked.show(await screen(asked, place))

    return handle


def paged(value: str) -> tuple[str, int]:
    """A button's `ref/page`, or a bare `ref`, which is its first page."""
    ref, slash, page = value.rpartition("/")
    return (ref, int(page)) if slash else (value, 0)


def listed(title: str, rows: Sequence[Json], *, empty: str = "", above: Sequence[Json] = ()) -> list[Json]:
    """A list under its heading. Without rows or words for their absence, nothing."""
    return [header(title), *above, *(rows or [context(empty)])] if rows or empty else []


def headline(problem: str) -> str:
    return fit(problem.partition("\n")[0], 100)
