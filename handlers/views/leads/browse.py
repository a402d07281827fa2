"""Search results from one bank, and a reflection with its sources."""

from bot.features.memories import PLAYBOOK, Found
from handlers.slack.blocks import DIVIDER, actions, button, context, header, modal, pager, quoted, section
from handlers.slack.text import Json, day, dotted, fit, line
from handlers.verdicts import track_record
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.changes import PLAYBOOK_TITLE, PLAYBOOK_VERBS, VERBS, change_buttons
from handlers.views.leads.place import Names, Place
from memory.search.reflection import Reflection
from memory.values import Evidence, EvidenceKind, MemoryState

MOST_SOURCES = 20


def found_modal(found: Found, query: str, page: int, names: Names, place: Place, *, for_lead: bool) -> Json:
    """`query` is the bank's key, a slash and the words."""
    words, is_playbook = query.partition("/")[2], found.label == PLAYBOOK
    searched = words and found.state is MemoryState.OK and not found.unreadable
    heading = dotted(
        f"*{'Fixes' if is_playbook else line(found.label, 100)}*", f"“{line(words)}”" if searched else "newest first"
    )
    blocks = [section(heading, button("Add a fix", LeadAction.ADD_FIX) if for_lead and is_playbook else None)]
    if found.state is MemoryState.UNREACHABLE:
        blocks.append(context("⚠️ Memory is unreachable, so I couldn't search it."))
    if found.unreadable:
        blocks.append(context("⚠️ I can't search memory in this script. Search in English."))
    if not found.items:
        blocks.append(section("Nothing that is remembered matches those words." if searched else "Nothing here yet."))
    for item in found.items:
        blocks += [DIVIDER, *_memory(item, names, 1200)]
        if for_lead:
            blocks.append(actions(*change_buttons(item, PLAYBOOK_VERBS if is_playbook else VERBS)))
    blocks += pager(LeadAction.BROWSE, query, page, has_more=found.has_more)
    title = PLAYBOOK_TITLE if is_playbook else "Memories"
    return modal(title, blocks, metadata=place.but(back=(title, LeadAction.BROWSE, f"{query}/{page}")).metadata)


def reflection_modal(about: str, question: str, reflection: Reflection, names: Names) -> Json:
    blocks = [
        section(f"*{line(question, 300)}*"),
        quoted(reflection.text),
        context(f"Written by Hindsight's model from {line(about, 100)}. Its wording is not checked: read the sources."),
        header("Sources" if reflection.sources else "It gave no sources"),
    ]
    for item in reflection.sources[:MOST_SOURCES]:
        blocks += _memory(item, names, 600)
    if more := len(reflection.sources[MOST_SOURCES:]):
        blocks.append(context(f"And {more} more."))
    return modal("Reflection", blocks)


def _memory(item: Evidence, names: Names, limit: int) -> list[Json]:
    kind = "observation" if item.kind is EvidenceKind.OBSERVATION else ""
    record = track_record(item.record) if item.record else ""
    origin = dotted(day(item.at, names.zone), kind, names.ticket(item.ticket_id), line(item.router, 60), record)
    return [quoted(fit(item.text, limit)), context(origin)]
