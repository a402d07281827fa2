"""`/supportmind memories`, `playbook`, `runbooks` and `reflect`."""

from bot.desk import Refusal
from bot.features import memories
from bot.features.memories import PLAYBOOK, Found
from handlers.articles import citation
from handlers.cautions import caution_blocks
from handlers.corrections.views import ADD_FIX, PLAYBOOK_TITLE, PLAYBOOK_VERBS, VERBS, change_buttons
from handlers.slack.access import Role
from handlers.slack.blocks import DIVIDER, actions, button, context, header, modal, pager, quoted, section
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.screens import Names, Place, opens, paged
from handlers.slack.text import Json, day, dotted, fit, line
from handlers.verdicts import track_record
from memory.search.reflection import Reflection
from memory.values import Evidence, EvidenceKind, MemoryState, SubjectKind

BROWSE = "memory.browse"

MOST_SOURCES = 20
MOST_CHARACTERS = 300
"""The words travel in the buttons that turn the page."""


def register(router: Router) -> None:
    router.commands["memories"] = Command(
        Route(search_subject), "memories CUSTOMER [words]", "searches what is remembered about a customer"
    )
    router.commands["playbook"] = Command(
        Route(search_playbook), "playbook [words]", "searches the fixes; leads can edit them"
    )
    router.commands["runbooks"] = Command(
        Route(search_runbooks), "runbooks [words]", "searches the runbooks; leads can correct or retract a section"
    )
    router.commands["reflect"] = Command(
        Route(reflect), "reflect QUESTION", "asks the playbook, one customer's memory or a project's; needs a model"
    )
    router.actions[BROWSE] = Route(opens("Memories", turn_page))


async def search_subject(asked: Interaction) -> None:
    key, words = await memories.subject_and_words(asked.bot.desk, asked.channel, asked.value)
    await _open_results(asked, "Memories", key, words)


async def search_playbook(asked: Interaction) -> None:
    await _open_results(asked, "Playbook", asked.bot.desk.ledger.installation.playbook_key, asked.value)


async def search_runbooks(asked: Interaction) -> None:
    await _open_results(asked, "Memories", await memories.runbooks_key(asked.bot.desk), asked.value)


async def turn_page(asked: Interaction, place: Place) -> Json:
    return await _results_modal(asked, place, *paged(asked.value))


async def reflect(asked: Interaction) -> None:
    if not asked.value:
        raise Refusal("Add a question: `/supportmind reflect what keeps going wrong after power cuts?`")
    await asked.loading("Reflection")
    about, found, labels = await memories.reflect(asked.bot.desk, asked.channel, asked.value, by=asked.user)
    await asked.show(reflection_modal(about, asked.value, found, Names.of(asked.bot, labels)))


async def _open_results(asked: Interaction, title: str, key: str, words: str) -> None:
    if len(words) > MOST_CHARACTERS:
        raise Refusal(f"Search with a few words: at most {MOST_CHARACTERS} characters.")
    await asked.loading(title)
    await asked.show(await _results_modal(asked, Place(), f"{key}/{words}", 0))


async def _results_modal(asked: Interaction, place: Place, query: str, page: int) -> Json:
    key, _, words = query.partition("/")
    found = await memories.search(asked.bot.desk, key, words, page, by=asked.user)
    names = Names.of(asked.bot, found.labels)
    for_lead = await asked.bot.access.role(asked.user) >= Role.LEAD
    return found_modal(found, query, page, names, place, for_lead=for_lead)


def found_modal(found: Found, query: str, page: int, names: Names, place: Place, *, for_lead: bool) -> Json:
    """`query` is the bank's key, a slash and the words."""
    words, is_playbook = query.partition("/")[2], found.label == PLAYBOOK
    searched = words and found.state is MemoryState.OK and not found.unreadable
    heading = dotted(
        f"*{'Fixes' if is_playbook else line(found.label, 100)}*", f"“{line(words)}”" if searched else "newest first"
    )
    blocks = [section(heading, button("Add a fix", ADD_FIX) if for_lead and is_playbook else None)]
    if found.state is MemoryState.UNREACHABLE:
        blocks.append(context("⚠️ Memory is unreachable, so I couldn't search it."))
    if found.unreadable:
        blocks.append(context("⚠️ I can't search memory in this script. Search in English."))
    if not found.items:
        blocks.append(section("Nothing that is remembered matches those words." if searched else "Nothing here yet."))
    for item in found.items:
        blocks += [DIVIDER, *_memory_blocks(item, names, 1200)]
        if for_lead:
            blocks.append(actions(*change_buttons(item, PLAYBOOK_VERBS if is_playbook else VERBS)))
    blocks += pager(BROWSE, query, page, has_more=found.has_more)
    title = PLAYBOOK_TITLE if is_playbook else "Memories"
    return modal(title, blocks, metadata=place.but(back=(title, BROWSE, f"{query}/{page}")).metadata)


def reflection_modal(about: str, question: str, reflection: Reflection, names: Names) -> Json:
    blocks = [
        section(f"*{line(question, 300)}*"),
        quoted(reflection.text),
        context(f"Written by Hindsight's model from {line(about, 100)}. Its wording is not checked: read the sources."),
        header("Sources" if reflection.sources else "It gave no sources"),
    ]
    for item in reflection.sources[:MOST_SOURCES]:
        blocks += _memory_blocks(item, names, 600)
    if more := len(reflection.sources[MOST_SOURCES:]):
        blocks.append(context(f"And {more} more."))
    return modal("Reflection", blocks)


def _memory_blocks(item: Evidence, names: Names, limit: int) -> list[Json]:
    kind = "observation" if item.kind is EvidenceKind.OBSERVATION else ""
    record = track_record(item.record, item.ticket_ref) if item.record else ""
    source = citation(item) if item.bank is SubjectKind.ARTICLES else names.ticket(item.ticket_id)
    origin = dotted(day(item.at, names.zone), kind, source, line(item.router, 60), record)
    return [quoted(fit(item.text, limit)), *caution_blocks(item.caution), context(origin)]
