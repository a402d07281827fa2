"""App Home's frame, and the rows of its lists."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo

from bot.features.corrections import Memory
from handlers.card import answer_blocks
from handlers.customers import customer_search
from handlers.promises import KEEP_PROMISE, promise_line
from handlers.slack.blocks import (
    DIVIDER,
    MOST_VIEW_BLOCKS,
    actions,
    button,
    context,
    date_box,
    header,
    option,
    section,
    select,
    user_box,
)
from handlers.slack.text import Json, dotted, fit, is_user_id, line, moment, person, plain
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.changes import change_buttons, change_line
from handlers.views.leads.place import Names, Place, Tab, counted
from memory.ledger.corrections import Correction
from memory.ledger.flags import Flag
from memory.ledger.worklists import FailingFix, OpenThread
from memory.ledger.workspace import Channel, Mode
from memory.values import Answer, Entry, Evidence, Fix, Outage, Promise

TABS = {
    Tab.REVIEW: "Review",
    Tab.THREADS: "Threads",
    Tab.PROMISES: "Promises",
    Tab.ANSWERS: "Answers",
    Tab.SHADOW: "Shadow",
    Tab.CHANGES: "Changes",
    Tab.FIGURES: "Figures",
    Tab.CONTROLS: "Controls",
    Tab.MINE: "Mine",
}
MODES = {
    Mode.LIVE: "I answer in threads",
    Mode.SHADOW: "Only leads see my answers",
    Mode.PAUSED: "I neither answer nor remember",
}
MOST_LISTED = 30


def home_view(place: Place, blocks: Sequence[Json]) -> Json:
    return {"type": "home", "blocks": list(blocks)[:MOST_VIEW_BLOCKS], "private_metadata": place.metadata}


def tab_bar(current: Tab, counts: Mapping[Tab, int], *, has_shadow: bool) -> Json:
    def tab(one: Tab) -> Json:
        label = f"{TABS[one]} ({counts[one]:,})" if counts.get(one) else TABS[one]
        return button(label, LeadAction.TAB, one, "primary" if one is current else None)

    return actions(*(tab(one) for one in TABS if one is not Tab.SHADOW or has_shadow))


def standing_notices(outages: Sequence[Outage], channels: Sequence[Channel]) -> list[Json]:
    """What is out of the ordinary stays in view on every tab."""
    said = [f"🚧 Outage in *{line(one.place, 60)}*" for one in outages[:10]]
    said += [
        f"⚠️ <#{one.id}> is *{'paused' if one.mode is Mode.PAUSED else 'in shadow'}*"
        for one in channels
        if one.mode is not Mode.LIVE
    ]
    return [context(dotted(*said))] if said else []


def listed(title: str, rows: Sequence[Json], *, empty: str = "", above: Sequence[Json] = ()) -> list[Json]:
    """A list under its heading. Without rows or words for their absence, nothing."""
    return [header(title), *above, *(rows or [context(empty)])] if rows or empty else []


def flag_row(flag: Flag, item: Evidence | None, names: Names) -> list[Json]:
    """`item` is the flagged memory, as the answer was given it. Without one, the answer itself was flagged."""
    said = (f"{_headline(item.problem)} → {item.fix}" if item.fix else item.text) if item else flag.question
    lines = [
        dotted(names.about(flag.subject_key, flag.ticket_id), moment(flag.at, names.zone)),
        f"🚩 {person(flag.by)} flagged {'a memory' if item else 'the answer'}: *{line(flag.reason, 300)}*",
        f"“{line(said, 300)}”",
    ]
    buttons = [button("Audit", LeadAction.AUDIT, flag.answer_id), *(change_buttons(item) if item else [])]
    return [section("\n".join(lines)), actions(*buttons, button("Mark reviewed", LeadAction.CLOSE_FLAG, flag.id))]


def failing_row(fix: FailingFix) -> list[Json]:
    record = f"failed {fix.failed} of its last {fix.failed + fix.worked} tries"
    buttons = [("Correct", LeadAction.CORRECT), ("Retract", LeadAction.RETRACT), ("Keep", LeadAction.KEEP_FIX)]
    return [
        section(f"*{line(_headline(fix.problem))}* · {record}\n{line(fix.text, 300)}"),
        actions(*(button(label, action, fix.id) for label, action in buttons)),
    ]


def thread_row(thread: OpenThread, names: Names, at: datetime, *, assignable: bool) -> Json:
    ticket = thread.ticket
    title = dotted(names.about(ticket.subject_key, ticket.id), f"open {spoken(at - ticket.opened_at)}")
    text = f"{title}\n{line(thread.problem, 160)}"
    return _assignable(text, ticket.id, ticket.owner, LeadAction.ASSIGN_THREAD) if assignable else section(text)


def promise_row(promise: Promise, names: Names, today: date, *, assignable: bool) -> Json:
    text = f"{names.about(promise.subject_key, promise.ticket_id)}\n{promise_line(promise, today, 220)}"
    if not assignable:
        return section(text, button("Mark kept", KEEP_PROMISE, promise.id))
    named = f" · {person(promise.owner)}" if promise.owner and not is_user_id(promise.owner) else ""
    return _assignable(text + named, promise.id, promise.owner, LeadAction.ASSIGN_PROMISE)


def owner_filter(place: Place) -> Json:
    everyone = [button("Show everyone's", LeadAction.CLEAR_FILTERS)] if place.agent else []
    owner = user_box(place.agent, LeadAction.FILTER_AGENT, "Filter by owner")
    return actions(owner, *everyone, button("Hand over a shift…", LeadAction.HAND_OVER))


def answer_filters(place: Place, names: Names) -> Json:
    customer = customer_search(LeadAction.FILTER_CUSTOMER, "Any customer")
    if place.customer in names.subjects:
        customer["initial_option"] = option(names.subjects[place.customer], place.customer)
    day = date_box(place.day, LeadAction.FILTER_DAY) | {"placeholder": plain("Any day")}
    clear = [button("Clear filters", LeadAction.CLEAR_FILTERS)] if place.customer or place.agent or place.day else []
    return actions(customer, user_box(place.agent, LeadAction.FILTER_AGENT, "Any agent"), day, *clear)


def answer_row(answer: Answer, subject_key: str | None, names: Names) -> Json:
    briefing = answer.briefing
    related = sum(item.related for item in briefing.evidence)
    basis = f"memory {briefing.memory}" if briefing.memory != "ok" else "from memory" if related else "nothing relevant"
    about = names.about(subject_key, answer.ticket_id)
    title = dotted(
        about, person(answer.asked_by), moment(answer.at, names.zone), basis, "shadow" if answer.shadow else ""
    )
    return section(f"{title}\n“{line(briefing.question, 160)}”", button("Audit", LeadAction.AUDIT, answer.id))


def shadow_row(answer: Answer, subject_key: str | None, names: Names) -> list[Json]:
    return [answer_row(answer, subject_key, names), *answer_blocks(answer, names.zone), DIVIDER]


def change_row(change: Correction, memory: Memory | None, names: Names) -> Json:
    about = "*Playbook*" if isinstance(memory, Fix) else "No longer held"
    if isinstance(memory, Entry) and (ticket := names.tickets.get(memory.ticket_id)):
        about = names.about(ticket.subject_key, ticket.id)
    text = f"{dotted(about, line(memory.text, 180) if memory else None)}\n{change_line(change, names.zone)}"
    return section(text, button("Open", LeadAction.IMPACT, change.batch))


def controls(outages: Sequence[Outage], channels: Sequence[Channel], zone: tzinfo, playbook_key: str) -> list[Json]:
    blocks = [header("Outages")]
    for one in outages[:MOST_LISTED]:
        said = dotted(f"🚧 *{line(one.place, 80)}* since {moment(one.declared_at, zone)}", line(one.note, 300))
        blocks.append(section(said, button("Clear", LeadAction.CLEAR_OUTAGE, one.id)))
    blocks += [
        context("Clearing one tells the threads that it reached." if outages else "None is declared."),
        actions(button("Declare an outage", LeadAction.DECLARE_OUTAGE)),
        header("Playbook and customers"),
        actions(
            button("Browse the playbook", LeadAction.BROWSE, f"{playbook_key}//0"),
            button("Add a fix", LeadAction.ADD_FIX),
            button("Merge two records", LeadAction.MERGE),
        ),
        header("Channels"),
    ]
    for channel in channels[: 2 * MOST_LISTED]:
        modes = [option(mode.capitalize(), f"{channel.id}/{mode}", meaning) for mode, meaning in MODES.items()]
        chooser = select("Mode", LeadAction.SET_MODE, modes, f"{channel.id}/{channel.mode}")
        blocks.append(section(dotted(f"<#{channel.id}>", MODES[channel.mode]), chooser))
    return blocks


def spoken(span: timedelta) -> str:
    minutes = max(int(span.total_seconds() // 60), 0)
    if minutes >= 48 * 60:
        return counted(minutes // (24 * 60), "day")
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"


def _headline(problem: str) -> str:
    return fit(problem.partition("\n")[0], 100)


def _assignable(text: str, record_id: str, owner: str, action: str) -> Json:
    """Slack keeps a picker's choice for as long as its block's ID stays, so the ID changes with the owner."""
    owner = owner if is_user_id(owner) else ""
    return section(text, user_box(owner, action, "Assign to")) | {"block_id": f"{record_id}/{owner}"}
