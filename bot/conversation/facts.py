"""Answers to questions of fact, from the ledger alone: no search for them is needed, and no model."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from bot.conversation import accounts
from bot.conversation.accounts import MISSING, RECORD
from bot.conversation.questions import Question
from bot.desk import Desk
from bot.features import alarms
from bot.understand.fields import OWN_ASKS
from bot.understand.titles import title_of
from memory.ledger import Transaction, fields, open_tickets, tickets
from memory.search import past_tickets
from memory.search.banks import MemoryUnreachable
from memory.values import Briefing, Customer, Evidence, EvidenceKind, Fact, MemoryState
from memory.values.helpdesk import TicketState
from memory.values.incidents import Sighting
from memory.values.understanding import Ask

MOST_TICKETS, MOST_OPEN = 4, 10
_FIELD_QUESTION_WORDS = 6
_OF_FIELDS = {*OWN_ASKS, Ask.PLAN, Ask.PHONE, Ask.EMAIL, Ask.ADDRESS, Ask.PRODUCT, Ask.STATUS, Ask.ACCOUNT_ID}
_NO_ENDING = "No ending is recorded."
_THREAD = "this thread"
_RESULTS = {True: "worked", False: "didn't help", None: "no result yet"}


@dataclass
class Lookup:
    """One question's look into the record. A ticket that a fact cites joins the briefing's `history`."""

    tx: Transaction
    question: Question
    briefing: Briefing
    customer: Customer
    zone: tzinfo
    history: list[Evidence] = field(default_factory=list)

    async def past(self, limit: int) -> list[Evidence]:
        """Their newest tickets, but for this thread."""
        return await past_tickets.newest(self.tx, self.customer.key, limit, but=self.question.ticket_id)

    def related(self) -> list[Evidence]:
        """Their tickets about this thread's problem, newest first."""
        found = [one for one in self.history if one.related and one.kind is EvidenceKind.FACT]
        return sorted(found, key=lambda one: one.at, reverse=True)

    async def ticket(self, label: str, item: Evidence, *, with_ending: bool = True) -> Fact:
        known = next((one for one in self.history if one.sources and one.ticket_id == item.ticket_id), None)
        if known is None:
            numbers = [one.number for one in (*self.history, *self.briefing.memories)]
            known = replace(item, number=max(numbers, default=0) + 1)
            self.history.append(known)
        stored = await tickets.many(self.tx, [item.ticket_id or ""])
        state = next(iter((await open_tickets.states(self.tx, stored.values())).values()), TicketState(""))
        problem = " ".join(item.problem.partition("\n")[0].split())[:160]
        standing = state.in_words[:1].upper() + state.in_words[1:]
        ending = standing if state.is_open or not with_ending else _ending(item) or standing or _NO_ENDING
        text, day = " → ".join(filter(None, [problem, ending])), item.at.astimezone(self.zone).date()
        return Fact(label, text, f"ticket {item.ticket_ref},", day, (known.number,), state.url)


async def answer(
    desk: Desk, question: Question, briefing: Briefing, asks: Collection[Ask]
) -> tuple[Briefing, list[Fact]]:
    """The facts that were asked for, and the briefing with the tickets that they cite. Empty if there are none."""
    wanted = dict.fromkeys(look for ask, look in _ANSWERS.items() if ask in asks)
    if not wanted or briefing.memory is MemoryState.OFF:
        return briefing, []
    if question.customer is None:
        return briefing, list(_thread_summary(question)) if {Ask.SUMMARY, Ask.TRIED} & set(asks) else []
    async with desk.ledger.read() as tx:
        lookup = Lookup(tx, question, briefing, question.customer, desk.timezone, list(briefing.history))
        found = [fact for look in wanted for fact in await look(lookup)]
    return replace(briefing, history=tuple(lookup.history)), list(dict.fromkeys(found))


async def others(desk: Desk, question: Question, briefing: Briefing) -> tuple[tuple[Sighting, ...] | None, list[Fact]]:
    """Other customers' open tickets on this problem, if that was asked; or a fact that says why there is no list."""
    if Ask.OTHERS not in question.asks or question.project or briefing.memory is MemoryState.OFF:
        return None, []
    problems = list(filter(None, dict.fromkeys([question.case.problem, *question.queries])))
    key = question.customer.key if question.customer else None
    try:
        return await alarms.others_with(desk, problems, key, question.ticket_id), []
    except MemoryUnreachable:
        return None, [Fact("Anyone else", "Memory is unreachable, so I couldn't look.")]


def is_of_record(asks: Collection[Ask]) -> bool:
    """Whether the ledger alone answers this, so that memory needn't be searched."""
    return bool(asks) and all(ask in _ANSWERS and ask not in (Ask.HISTORY, Ask.LAST_TICKET) for ask in asks)


def may_be_in_runbooks(question: Question) -> bool:
    """A question about a rule ("can they drop seats mid-contract?") can sound like one about a field of the record."""
    if question.customer is None:
        return not question.asks & {Ask.SUMMARY, Ask.TRIED}
    is_wordy = len(question.queries[0].split()) > _FIELD_QUESTION_WORDS
    return question.asks <= _OF_FIELDS and (is_wordy or (Ask.FIELD in question.asks and not question.fields))


def _field(label: str, *names: str) -> Callable[[Lookup], Awaitable[Sequence[Fact]]]:
    async def look(lookup: Lookup) -> list[Fact]:
        value = ", ".join(filter(None, (getattr(lookup.customer, name) for name in names)))
        return [Fact(label, value or MISSING, RECORD)]

    return look


def _reached_at(label: str, name: str) -> Callable[[Lookup], Awaitable[Sequence[Fact]]]:
    return lambda lookup: accounts.reached_at(lookup.tx, lookup.question, lookup.customer, label, name)


async def _own_fields(lookup: Lookup) -> list[Fact]:
    return await accounts.fields_asked(lookup.tx, lookup.question, lookup.customer)


async def _product(lookup: Lookup) -> Sequence[Fact]:
    return await _field((await fields.get(lookup.tx)).product, "router")(lookup)


async def _status(lookup: Lookup) -> list[Fact]:
    customer = lookup.customer
    source = f"{RECORD}, as of" if customer.status and customer.status_on else RECORD
    return [Fact("Account status", customer.status or MISSING, source, customer.status_on)]


async def _promises(lookup: Lookup) -> list[Fact]:
    today, saved = lookup.briefing.today, lookup.briefing.promises
    found = [
        Fact(
            "Promised",
            one.text,
            ("overdue since" if one.overdue(today) else "due") if one.due else "no due date",
            one.due,
        )
        for one in saved
    ]
    texts = {one.text.casefold() for one in saved}
    found += [
        Fact("Promised", one.text, f"{_THREAD}, not saved yet{', due' if one.due else ''}", one.due)
        for one in lookup.question.case.promised
        if one.text.casefold() not in texts
    ]
    return found or [Fact("Promised", "Nothing is open.", RECORD)]


async def _preferences(lookup: Lookup) -> list[Fact]:
    liked = "; ".join(one.text for one in lookup.briefing.preferences)
    return [Fact("Preferences", liked or "None on record.", RECORD)]


async def _last_contact(lookup: Lookup) -> list[Fact]:
    found = [await lookup.ticket("Last contact", one) for one in await lookup.past(1)]
    return found or [Fact("Last contact", "This is their first on record.")]


async def _last_ticket(lookup: Lookup) -> list[Fact]:
    """Under a problem, "last time" is the last time that they had it. A ticket about something else says so."""
    if related := lookup.related():
        return [await lookup.ticket("Last time", related[0])]
    label = "Last ticket, about something else" if lookup.question.case.problem else "Last ticket"
    return [await lookup.ticket(label, one) for one in await lookup.past(1)] or [Fact("Last ticket", "They have none.")]


async def _history(lookup: Lookup) -> list[Fact]:
    if related := lookup.related():
        return [await lookup.ticket("Before", one) for one in related[:MOST_TICKETS]]
    past = [await lookup.ticket("Earlier ticket", one) for one in await lookup.past(MOST_TICKETS)]
    if past and lookup.question.case.problem:
        return [Fact("Before", "None of their earlier tickets looks like this problem."), *past]
    return past or [Fact("Before", "They have no earlier ticket.")]


async def _open(lookup: Lookup) -> list[Fact]:
    key, here = lookup.customer.key, lookup.question.ticket_id
    ids = [one.id for one in await open_tickets.of_customer(lookup.tx, key) if one.id != here]
    items = await past_tickets.by_id(lookup.tx, key, ids[:MOST_OPEN], but=here)
    found = [await lookup.ticket("Open", one) for one in items]
    if more := len(ids[MOST_OPEN:]):
        found.append(Fact("", f"And {more:,} more."))
    but_for = " but this thread" if here and lookup.question.case.problem else ""
    return found or [Fact("Open", f"Nothing{but_for}.", RECORD)]


async def _named_tickets(lookup: Lookup) -> list[Fact]:
    question, key = lookup.question, lookup.customer.key
    if Ask.OPEN in question.asks and not question.numbers:  # "What's open, and who has it?" is one question.
        return []
    by_link = (await tickets.many(lookup.tx, question.named_tickets)).values()
    named = list(dict.fromkeys([*by_link, *await tickets.numbered(lookup.tx, question.numbers, key)]))
    own = [one.id for one in named if one.subject_key == key][:MOST_TICKETS]
    own = own or ([question.same_as] if question.same_as and not question.numbers else [])
    items = await past_tickets.by_id(lookup.tx, key, own, but=question.ticket_id)
    found = (
        await _in_full(lookup, items[0]) if len(items) == 1 else [await lookup.ticket("Ticket", one) for one in items]
    )
    others = [one.ref for one in named if one.subject_key != key]
    found += [Fact(f"Ticket {ref}", "It isn't this customer's. Ask about it in a new thread.") for ref in others]
    if not (found or question.numbers):
        return await _last_ticket(lookup)
    return found or [Fact("Ticket", "I have no ticket of that number.")]


async def _in_full(lookup: Lookup, item: Evidence) -> list[Fact]:
    """A ticket that has a description gets a line for that, and one for how it ended or what was last said."""
    description = item.problem.partition("\n")[2]
    head = await lookup.ticket("Ticket", item, with_ending=not description)
    latest = "" if item.fix else item.text.removeprefix(item.problem).strip().rpartition("\n")[2]
    lines = {"Problem": description, "Latest": latest, "Ending": _ending(item) if description else ""}
    return [head, *(Fact(label, _both_ends(text), cites=head.cites) for label, text in lines.items() if text)]


def _ending(item: Evidence) -> str:
    return f"Fixed: {item.fix}" if item.worked else item.fix


def _both_ends(text: str) -> str:
    """How a matter stands is usually said last."""
    text = " ".join(text.split())
    return text if len(text) <= 260 else f"{text[:130].rpartition(' ')[0]} … {text[-125:].partition(' ')[2]}"


async def _tried(lookup: Lookup) -> list[Fact]:
    return list(_tried_in(lookup.question))


async def _summary(lookup: Lookup) -> list[Fact]:
    """Fit for a handover or an escalation. With no problem in the thread, it is the customer who is summarised."""
    if not lookup.question.case.problem:
        return [*await _history(lookup), *await _promises(lookup)]
    *told, next_step = _thread_summary(lookup.question)
    return [*told, *await _promises(lookup), next_step]


def _thread_summary(question: Question) -> Iterator[Fact]:
    yield Fact("Problem", title_of(question.case.problem) or "None has been stated.", _THREAD)
    if question.case.details:
        yield Fact("Details", "; ".join(question.case.details[-3:]), _THREAD)
    yield from _tried_in(question)
    waiting = [one.text for one in question.case.tried if one.worked is None]
    if question.case.is_fixed:
        yield Fact("Next", "It is reported fixed. Nothing is left but to resolve it, if nobody has.")
    elif waiting:
        yield Fact("Next", f"Find out whether this helped: {waiting[-1]}")
    elif question.case.untried:
        yield Fact("Next", next(iter(question.case.untried.values())), "suggested above, not tried yet")
    else:
        yield Fact("Next", "Memory has no untried fix, so it needs a new idea or an escalation.")


def _tried_in(question: Question) -> Iterator[Fact]:
    for step in question.case.tried[-8:]:
        yield Fact("Tried", step.text, _RESULTS[step.worked])
    if not question.case.tried:
        vague = "Something didn't help, but the thread doesn't say what."
        yield Fact("Tried", vague if question.case.has_failed else "Nothing yet.", _THREAD)


_ANSWERS: dict[Ask, Callable[[Lookup], Awaitable[Sequence[Fact]]]] = {
    Ask.SUMMARY: _summary,
    Ask.ACCOUNT_ID: _field("Account ID", "account_id"),
    Ask.PLAN: _field("Plan", "plan"),
    Ask.PHONE: _reached_at("Phone", "phone"),
    Ask.EMAIL: _reached_at("E-mail", "email"),
    Ask.ADDRESS: _field("Place", "area", "city"),
    Ask.PRODUCT: _product,
    Ask.STATUS: _status,
    **dict.fromkeys(OWN_ASKS, _own_fields),
    Ask.OPEN: _open,
    Ask.PROMISES: _promises,
    Ask.PREFERENCES: _preferences,
    Ask.TICKET: _named_tickets,
    Ask.LAST_CONTACT: _last_contact,
    Ask.LAST_TICKET: _last_ticket,
    Ask.HISTORY: _history,
    Ask.TRIED: _tried,
}
