"""An answer's post: the card with its buttons and menu, Show memories, and Memory off and on."""

from collections.abc import Mapping
from datetime import tzinfo
from functools import partial

from bot.features import answers
from bot.features.customers import stranger_in
from bot.features.notices import PostKind
from handlers import briefs, customers, direct_messages, drafts, promises, resolutions, reviews, verdicts
from handlers.card import answer_blocks, has_run_out, memory_blocks
from handlers.slack.blocks import (
    DIVIDER,
    Rendered,
    actions,
    button,
    context,
    feedback,
    modal,
    option,
    pager,
    section,
    select,
)
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import MENU, Route, Router
from handlers.slack.text import Json, escape, line, moment
from memory.ledger.posts import Post
from memory.values import Answer, Form, MemoryState, Ticket

SHOW_MEMORIES = "answer.memories"
MEMORIES_PAGE = "answer.memories.page"
SUMMARISE = "answer.summarise"
SUMMARY_CHOICE = "summary"
MEMORY_OFF_CHOICE = "memory_off"
MEMORY_ON_CHOICE = "memory_on"

TITLE = "Memories"
PAGE = 12
_EMPTY = {
    MemoryState.OK: "Memory was searched, and had nothing relevant.",
    MemoryState.OFF: "Memory was off for this answer.",
    MemoryState.UNREACHABLE: "Memory was unreachable when this answer was written.",
}


def register(router: Router) -> None:
    router.posts[PostKind.ANSWER] = render
    router.actions[SHOW_MEMORIES] = Route(show_memories)
    router.actions[MEMORIES_PAGE] = Route(turn_page)
    router.actions[SUMMARISE] = router.choices[SUMMARY_CHOICE] = Route(summarise)
    router.choices[MEMORY_OFF_CHOICE] = Route(partial(switch_memory, on=False))
    router.choices[MEMORY_ON_CHOICE] = Route(partial(switch_memory, on=True))


async def render(bot: Bot, post: Post) -> Rendered | None:
    found = await answers.with_ticket(bot.desk, post)
    return answer_message(*found, bot.desk.timezone, await stranger_in(bot.desk, found[1])) if found else None


async def show_memories(asked: Interaction) -> None:
    await asked.loading(TITLE)
    await asked.show(await _load_memories(asked, asked.value, 0))


async def turn_page(asked: Interaction) -> None:
    answer_id, _, page = asked.value.partition("/")
    await asked.replace(await _load_memories(asked, answer_id, int(page)))


async def summarise(asked: Interaction) -> None:
    await answers.summarise(asked.bot.desk, asked.value, by=asked.user)


async def switch_memory(asked: Interaction, *, on: bool) -> None:
    await answers.switch_memory(asked.bot.desk, asked.value, on=on, by=asked.user)


async def _load_memories(asked: Interaction, answer_id: str, page: int) -> Json:
    bot = asked.bot
    answer, sources = await answers.view_memories(bot.desk, answer_id, by=asked.user)
    links = {ticket.id: url for ticket in sources if (url := bot.thread_url(ticket) or escape(ticket.url))}
    return memories_modal(answer, links, bot.desk.timezone, page)


def answer_message(answer: Answer, ticket: Ticket, zone: tzinfo, stranger: str = "") -> Rendered:
    blocks = answer_blocks(answer, zone, with_buttons=True)
    if ticket.subject_key is None and (answer.is_first or (answer.form is Form.DIRECT and not answer.facts)):
        blocks += customers.picker_blocks(ticket, answer.candidates, stranger)
    buttons = [button("Show memories", SHOW_MEMORIES, answer.id), _menu(answer, ticket)]
    buttons[:0] = direct_messages.save_buttons(answer, ticket)
    if has_run_out(answer):
        buttons.insert(0, button("Summarise", SUMMARISE, answer.id))
    if ticket.resolved_at is None and answer.briefing.project is None and answer.form is not Form.DIRECT:
        buttons.insert(0, button("Resolve", resolutions.RESOLVE, ticket.id, "primary"))
    rating = feedback(MENU, f"{reviews.HELPFUL_CHOICE}/{answer.id}", f"{reviews.WRONG_CHOICE}/{answer.id}")
    briefing = answer.briefing
    about = (
        briefing.customer.label if briefing.customer else briefing.project.name if briefing.project else "the playbook"
    )
    return Rendered(
        f"What we know: {about}", [*blocks, *direct_messages.privacy_blocks(answer, ticket), actions(*buttons), rating]
    )


def _menu(answer: Answer, ticket: Ticket) -> Json:
    briefing = answer.briefing
    entries: list[tuple[str, str]] = []
    for item in briefing.evidence:
        if item.fix_id and item.related:
            for label, choice in (("Worked", verdicts.WORKED_CHOICE), ("Didn't work", verdicts.FAILED_CHOICE)):
                entries.append((f"{label}: [{item.number}] {item.fix}", f"{choice}/{answer.id}/{item.number}"))
    choices = {} if briefing.project else {"Draft for the customer": drafts.DRAFT_CHOICE, "Summarise": SUMMARY_CHOICE}
    if briefing.customer:
        choices |= {"Customer brief": briefs.BRIEF_CHOICE, "Promises and preferences": promises.LIST_CHOICE}
        choices["Change customer"] = customers.CHANGE_CHOICE
    choices |= {"Memory off": MEMORY_OFF_CHOICE} if ticket.memory_on else {"Memory on": MEMORY_ON_CHOICE}
    choices |= {
        "Mark helpful": reviews.HELPFUL_CHOICE,
        "Mark wrong": reviews.WRONG_CHOICE,
        "Audit this answer (leads)": reviews.AUDIT_CHOICE,
    }
    entries = [(label, f"{choice}/{answer.id}") for label, choice in choices.items()] + entries[:20]
    return select("More…", MENU, [option(" ".join(label.split()), value) for label, value in entries])


def memories_modal(answer: Answer, links: Mapping[str, str], zone: tzinfo, page: int = 0) -> Json:
    """`links` has the thread's address for each source ticket that has one."""
    briefing = answer.briefing
    blocks = [context(f"The evidence as it was on {moment(answer.at, zone)}, when this answer was written.")]
    if answer.reply.notice:
        blocks.append(context(line(answer.reply.notice, 300)))
    if not briefing.memories:
        blocks.append(section("This was answered from the record." if answer.facts else _EMPTY[briefing.memory]))
    for item in briefing.memories[page * PAGE : (page + 1) * PAGE]:
        ref = f"{answer.id}/{item.number}"
        buttons = verdicts.verdict_buttons(answer.id, item.number)
        flag = button("Flag", reviews.FLAG_MEMORY, ref)
        blocks += [DIVIDER, *memory_blocks(item, links, zone), actions(*(buttons if item.fix_id else []), flag)]
    kept = [f"Promise: {promises.promise_line(one, briefing.today)}" for one in briefing.promises]
    kept += [f"Preference: {line(one.text)}" for one in briefing.preferences]
    if kept and page == 0:
        blocks += [DIVIDER, section("\n".join(["*From the customer's record, on every answer*", *kept]))]
    has_more = len(briefing.memories) > (page + 1) * PAGE
    return modal(TITLE, blocks + pager(MEMORIES_PAGE, answer.id, page, has_more=has_more))
