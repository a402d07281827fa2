"""Show memories: what an answer stood on, as it was then."""

from collections.abc import Mapping
from datetime import tzinfo

from handlers.actions import Action
from handlers.slack.blocks import DIVIDER, actions, button, context, modal, pager, quoted, section
from handlers.slack.text import Json, day, dotted, line, link, moment
from handlers.views.evidence import promise_line, track_record
from memory.values import Answer, Evidence, MemoryState, SubjectKind

TITLE = "Memories"
PAGE = 12
_BANKS = {
    SubjectKind.CUSTOMER: "Customer's bank",
    SubjectKind.PLAYBOOK: "Playbook",
    SubjectKind.PROJECT: "Project's bank",
}
_EMPTY = {
    MemoryState.OK: "Memory was searched, and had nothing relevant.",
    MemoryState.OFF: "Memory was off for this answer.",
    MemoryState.UNREACHABLE: "Memory was unreachable when this answer was written.",
}


def memories_modal(answer: Answer, links: Mapping[str, str], zone: tzinfo, page: int = 0) -> Json:
    """`links` has the thread's address for each source ticket that has one."""
    briefing = answer.briefing
    blocks = [context(f"The evidence as it was on {moment(answer.at, zone)}, when this answer was written.")]
    if not briefing.evidence:
        blocks.append(section(_EMPTY[briefing.memory]))
    for item in briefing.evidence[page * PAGE : (page + 1) * PAGE]:
        ref = f"{answer.id}/{item.number}"
        buttons = [button("Worked", Action.FIX_WORKED, ref), button("Didn't work", Action.FIX_FAILED, ref)]
        flag = button("Flag", Action.FLAG_MEMORY, ref)
        blocks += [DIVIDER, *memory_blocks(item, links, zone), actions(*(buttons if item.fix_id else []), flag)]
    kept = [f"Promise: {promise_line(one, briefing.today)}" for one in briefing.promises]
    kept += [f"Preference: {line(one.text)}" for one in briefing.preferences]
    if kept and page == 0:
        blocks += [DIVIDER, section("\n".join(["*From the customer's record, on every answer*", *kept]))]
    has_more = len(briefing.evidence) > (page + 1) * PAGE
    return modal(TITLE, blocks + pager(Action.MEMORIES_PAGE, answer.id, page, has_more=has_more))


def memory_blocks(item: Evidence, links: Mapping[str, str], zone: tzinfo) -> list[Json]:
    """One frozen memory: its bank, kind, date and source, whether it was cited, and its text."""
    source = link(links.get(item.ticket_id or ""), f"ticket {item.ticket_ref}") if item.ticket_ref else ""
    use = "✅ *cited*" if item.cited else "not cited" if item.related else "background, not cited"
    title = dotted(f"*[{item.number}] {_BANKS[item.bank]}*", item.kind, day(item.at, zone), source, use)
    blocks = [section(title), quoted(item.text)]
    return [*blocks, context(dotted(line(item.router, 60), track_record(item.record)))] if item.record else blocks
