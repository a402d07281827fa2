"""`/supportmind memories`, `playbook` and `reflect`."""

from bot.desk import Refusal
from bot.features import memories as browsing
from handlers.leads.screens import names_for, opens, paged
from handlers.slack.access import Role
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.text import Json
from handlers.views.leads import browse as views
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.place import Place

MOST_CHARACTERS = 300
"""The words travel in the buttons that turn the page."""


def register(router: Router) -> None:
    router.commands["memories"] = Command(
        Route(memories), "memories CUSTOMER [words]", "searches what is remembered about a customer"
    )
    router.commands["playbook"] = Command(
        Route(playbook), "playbook [words]", "searches the fixes; leads can edit them"
    )
    router.commands["reflect"] = Command(
        Route(reflect), "reflect QUESTION", "asks the playbook, one customer's memory or a project's; needs a model"
    )
    router.actions[LeadAction.BROWSE] = Route(opens("Memories", turn_page))


async def memories(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        key, words = await browsing.subject_and_words(tx, asked.channel, asked.value)
    await _search(asked, "Memories", key, words)


async def playbook(asked: Interaction) -> None:
    await _search(asked, "Playbook", asked.bot.desk.ledger.installation.playbook_key, asked.value)


async def turn_page(asked: Interaction, place: Place) -> Json:
    return await _page(asked, place, *paged(asked.value))


async def reflect(asked: Interaction) -> None:
    if not asked.value:
        raise Refusal("Add a question: `/supportmind reflect what keeps going wrong after power cuts?`")
    await asked.loading("Reflection")
    about, found = await browsing.reflect(asked.bot.desk, asked.channel, asked.value, by=asked.user)
    names = await names_for(asked.bot, [item.ticket_id for item in found.sources])
    await asked.show(views.reflection_modal(about, asked.value, found, names))


async def _search(asked: Interaction, title: str, key: str, words: str) -> None:
    if len(words) > MOST_CHARACTERS:
        raise Refusal(f"Search with a few words: at most {MOST_CHARACTERS} characters.")
    await asked.loading(title)
    await asked.show(await _page(asked, Place(), f"{key}/{words}", 0))


async def _page(asked: Interaction, place: Place, query: str, page: int) -> Json:
    key, _, words = query.partition("/")
    found = await browsing.search(asked.bot.desk, key, words, page, by=asked.user)
    names = await names_for(asked.bot, [item.ticket_id for item in found.items])
    for_lead = await asked.bot.access.role(asked.user) >= Role.LEAD
    return views.found_modal(found, query, page, names, place, for_lead=for_lead)
