"""One modal that changes in place. Slack stacks at most three, and a lead's trail is longer than that."""

from collections.abc import Awaitable, Callable, Collection

from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.text import Json
from handlers.views.leads.place import Names, Place
from memory.ledger import tickets, worklists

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


async def names_for(bot: Bot, ticket_ids: Collection[str | None], subject_keys: Collection[str | None] = ()) -> Names:
    """For these tickets, their subjects and any others."""
    async with bot.desk.ledger.read() as tx:
        found = await tickets.many(tx, list(filter(None, ticket_ids)))
        subjects = await worklists.labels(tx, [*subject_keys, *(ticket.subject_key for ticket in found.values())])
    urls = {ticket.id: url for ticket in found.values() if (url := bot.thread_url(ticket))}
    return Names(subjects, found, urls, bot.desk.timezone)
