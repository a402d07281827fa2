"""What an answer about a customer may stand on: recall from the banks, and the facts of record from the ledger."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial, reduce

from bot.conversation import facts
from bot.conversation.questions import Question
from bot.desk import Desk
from bot.features.incidents import matching
from bot.writer.choosing import choose
from bot.writer.words import repeats
from memory.ledger import attempts, fields, incidents, now, open_tickets, preferences, promises, tickets
from memory.ledger.repeats import REPEAT_WINDOW
from memory.search import past_tickets, recollections
from memory.search.logs import without_noise
from memory.search.recall import recall, recall_articles
from memory.values import Briefing, Customer, Evidence, EvidenceKind, MemoryState, Recollection, SubjectKind
from memory.values.helpdesk import TicketState
from memory.values.understanding import Ask

MOST_TRIED = 6
_OPEN_THREAD = timedelta(days=7)
"""A thread that is older and unresolved has more likely been forgotten than is being worked on."""


async def gather(desk: Desk, question: Question, *, search: bool) -> Briefing:
    """Everything that the answer may stand on. Without `search`, only what the ledger says of the customer."""
    customer = question.customer
    briefing = Briefing(
        question.text, desk.today(), customer, thread=question.thread, suggested=question.case.suggested
    )
    if not question.memory_on:
        bare = customer and Customer(
            customer.key, customer.account_id, customer.name, plan=customer.plan, router=customer.router
        )
        return replace(briefing, customer=bare, memory=MemoryState.OFF)
    if not search:
        briefing, _ = await _from_ledger(desk, question, briefing)
        if not facts.may_be_in_runbooks(question):
            return briefing
        return replace(
            briefing, articles=_numbered(await recall_articles(desk.ledger, desk.banks, question.queries[0]))
        )
    problems = [question.case.problem] if question.case.problem else question.queries
    found, (briefing, failed), incident = await asyncio.gather(
        _recall(desk, question),
        _from_ledger(desk, question, briefing),
        matching(desk, problems, customer, question.ticket_id, question.router),
    )
    briefing = replace(briefing, outage=incident)
    playbook = [item for item in found.playbook if item.fix_id not in failed]
    history, briefing = await _as_cases(desk, question, found.history, briefing)
    history = [replace(item, worked=False) if item.fix_id in failed else item for item in history]
    near = () if briefing.outage else found.maybe
    maybe = [item for item in near if item.bank is SubjectKind.PLAYBOOK and item.fix_id not in failed]
    numbered = _numbered([*history, *playbook, *found.articles, *maybe])
    sure = len(history) + len(playbook)
    written = sure + len(found.articles)
    return replace(
        briefing,
        memory=found.state,
        unreadable=found.unreadable,
        history=numbered[: len(history)],
        playbook=numbered[len(history) : sure],
        articles=numbered[sure:written],
        maybe=numbered[written:],
        own_maybes=_own_maybes(question, numbered[: len(history)], near),
        tried=_tried(question, failed, found),
        contacts=1 + len({item.ticket_id for item in history if _is_recent_contact(item)}),
    )


def _own_maybes(question: Question, history: Sequence[Evidence], maybes: Sequence[Evidence]) -> tuple[int, ...]:
    """Found by their sources, since a thread may by now stand under the number of the ticket that it names."""
    if any(item.related for item in history):
        return ()
    sources = {source for item in maybes for source in item.sources}
    return tuple(item.number for item in history if item.ticket_id != question.same_as and sources & {*item.sources})


def _numbered(items: Sequence[Evidence]) -> tuple[Evidence, ...]:
    return tuple(replace(item, number=number) for number, item in enumerate(items, 1))


async def _recall(desk: Desk, question: Question) -> Recollection:
    """Search proposes, and a model, where there is one, chooses. If it fails or is late, search's thresholds stand."""
    customer = question.customer
    search = partial(
        recall,
        desk.ledger,
        desk.banks,
        customer=customer,
        current_ticket=question.ticket_id,
        router=question.router or (customer.router if customer else ""),
        shortlist=desk.writer.has_model,
        how_to=bool(question.asks & {Ask.HOW_TO, Ask.OTHER}),
    )
    found = reduce(recollections.merged, await asyncio.gather(*map(search, question.queries)))
    if not found.shortlist:
        return found
    chosen = await choose(desk.writer, [without_noise(query) for query in question.queries], found.shortlist)
    return found if chosen is None else recollections.narrowed(found, chosen)


async def _as_cases(
    desk: Desk, question: Question, recalled: Sequence[Evidence], briefing: Briefing
) -> tuple[list[Evidence], Briefing]:
    """One item for each case, and the briefing with how each stands. This thread's own case is no earlier contact."""
    if not recalled:
        return [], briefing
    async with desk.ledger.read() as tx:
        known = await past_tickets.tickets_of(tx, recalled)
        states = await open_tickets.states(tx, known.values())
    history = [
        replace(item, related=False) if question.same_as and item.ticket_id == question.same_as else item
        for item in past_tickets.as_cases(recalled, known)
    ]
    stale = {one.id for one in known.values() if one.channel and now() - one.opened_at > _OPEN_THREAD}
    told = [one for id_, one in states.items() if id_ not in stale and one != TicketState(one.ref)]
    return history, replace(briefing, tickets=tuple(told))


async def _from_ledger(
    desk: Desk, question: Question, briefing: Briefing
) -> tuple[Briefing, dict[str, tuple[str, str]]]:
    """What must never be missed isn't left to a search."""
    customer = question.customer
    async with desk.ledger.read() as tx:
        failed = (
            await attempts.failed_for(tx, question.ticket_id, customer.key if customer else None)
            if customer or question.ticket_id
            else {}
        )
        if customer is None:
            return briefing, failed
        kept = await preferences.of_customer(tx, customer.key)
        owed = await promises.open_for(tx, customer.key)
        outage = await incidents.outage_over(tx, customer)
        on_card = (await fields.get(tx)).on_card if customer.fields else ()
        own = await open_tickets.states(
            tx, (await tickets.many(tx, [question.same_as] if question.same_as else [])).values()
        )
    return replace(
        briefing,
        promises=tuple(owed),
        preferences=tuple(kept),
        style=preferences.style_for(kept),
        outage=outage,
        card_fields=on_card,
        own_ticket=own.get(question.same_as or ""),
    ), failed


def _tried(question: Question, failed: dict[str, tuple[str, str]], found: Recollection) -> tuple[str, ...]:
    """Steps from this thread, and those that failed for this customer where they bear on this problem."""
    steps = [one.text for one in question.case.tried]
    recalled = {item.fix_id for item in found.playbook + found.history if item.related}
    related = {question.ticket_id, *(item.ticket_id for item in found.history if item.related)}
    bearing = [text for fix_id, (text, ticket_id) in failed.items() if fix_id in recalled or ticket_id in related]
    steps += [text for text in bearing if not any(repeats(text, said) for said in steps)]
    return tuple(dict.fromkeys(steps))[-MOST_TRIED:]


def _is_recent_contact(item: Evidence) -> bool:
    return item.related and item.kind is EvidenceKind.FACT and now() - item.at <= REPEAT_WINDOW
