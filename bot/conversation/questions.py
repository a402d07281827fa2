"""From a question to an answer: recall, number the evidence, have it worded. Nothing here is stored."""

import asyncio
import time
from dataclasses import dataclass, replace

from bot.desk import Desk
from bot.understand import cues
from bot.understand.identity import identify, without_name
from bot.understand.topics import reply_to
from memory.ledger import attempts, mentions, new_id, now, outages, preferences, promises
from memory.ledger.repeats import REPEAT_WINDOW
from memory.ledger.rows import clean
from memory.search.recall import recall
from memory.values import (
    Answer,
    Briefing,
    Customer,
    Evidence,
    EvidenceKind,
    Line,
    MemoryState,
    Recollection,
    Timings,
)
from memory.values.phrasing import key_words

MOST_FIXES = 5
MOST_TRIED = 6


@dataclass(frozen=True)
class Question:
    """`text` and `thread` hold no secret and no other customer. `problem` is what the thread began with.

    `tried` are suggested steps that the thread reports by their number.
    """

    text: str
    customer: Customer | None = None
    ticket_id: str | None = None
    problem: str = ""
    thread: tuple[Line, ...] = ()
    router: str = ""
    memory_on: bool = True
    tried: tuple[str, ...] = ()


async def ask(desk: Desk, text: str, *, customer: Customer | None = None, memory_on: bool = True) -> Answer:
    """Answer outside any thread, as Slack would. Without a `customer`, the text says who it is."""
    started = time.perf_counter()
    text, candidates = clean(text), tuple[Customer, ...]()
    async with desk.ledger.read() as tx:
        if customer is None:
            identity = await identify(tx, text)
            customer, candidates = identity.customer, identity.candidates
        if customer:
            text, _ = await mentions.mask_others(tx, text, customer.key)
    briefing = await gather(desk, Question(text, customer, memory_on=memory_on))
    return replace(await word(desk, briefing, started), candidates=candidates)


async def gather(desk: Desk, question: Question) -> Briefing:
    """Everything that the answer may stand on."""
    customer = question.customer
    briefing = Briefing(question.text, desk.today(), customer, thread=question.thread)
    if not question.memory_on:
        bare = customer and Customer(
            customer.key, customer.account_id, customer.name, plan=customer.plan, router=customer.router
        )
        return replace(briefing, customer=bare, memory=MemoryState.OFF)
    found, (briefing, failed) = await asyncio.gather(_recall(desk, question), _from_ledger(desk, question, briefing))
    playbook = [item for item in found.playbook if item.fix_id not in failed]
    history = [replace(item, worked=False) if item.fix_id in failed else item for item in found.history]
    numbered = [replace(item, number=number) for number, item in enumerate(history + playbook, 1)]
    return replace(
        briefing,
        memory=found.state,
        unreadable=found.unreadable,
        history=tuple(numbered[: len(history)]),
        playbook=tuple(numbered[len(history) :]),
        tried=_tried(question, failed, found),
        contacts=1 + len({item.ticket_id for item in history if _is_recent_contact(item)}),
    )


async def word(desk: Desk, briefing: Briefing, started: float) -> Answer:
    """Have the reply written, and mark what it cited. `started` is the `perf_counter` at which the question came."""
    recalled = time.perf_counter()
    briefing, reply = await reply_to(desk.writer, briefing)
    written = time.perf_counter()
    cited = {number for step in reply.steps for number in step.cites}
    history, playbook = (
        tuple(replace(item, cited=item.number in cited) for item in items)
        for items in (briefing.history, briefing.playbook)
    )
    model_seconds = written - recalled if desk.writer.has_model else 0
    timings = Timings(*(round(1000 * seconds) for seconds in (recalled - started, model_seconds, written - started)))
    return Answer(new_id(), now(), replace(briefing, history=history, playbook=playbook), reply, timings=timings)


async def _recall(desk: Desk, question: Question) -> Recollection:
    """A follow-up is looked up by what the thread began with, and also on its own if it has enough to say."""
    customer = question.customer
    async with desk.ledger.read() as tx:
        queries = [await without_name(tx, question.text, customer)]
        if question.problem and question.problem != question.text:
            stands_alone = len(key_words(queries[0])) >= 2 and not cues.says_it_failed(question.text)
            queries = [*(queries if stands_alone else []), await without_name(tx, question.problem, customer)]
    router = question.router or (customer.router if customer else "")
    found = await asyncio.gather(
        *(
            recall(desk.ledger, desk.banks, query, customer=customer, current_ticket=question.ticket_id, router=router)
            for query in queries
        )
    )
    return found[0] if len(found) == 1 else _merged(*found)


def _merged(first: Recollection, second: Recollection) -> Recollection:
    def distinct(items: list[Evidence]) -> tuple[Evidence, ...]:
        kept: dict[object, Evidence] = {}
        for item in items:
            is_fact = item.kind is EvidenceKind.FACT
            kept.setdefault((item.ticket_id if item in history else item.fix_id) if is_fact else item.text, item)
        return tuple(kept.values())

    history = sorted(first.history + second.history, key=lambda item: not item.related)
    return Recollection(
        first.state if first.state is not MemoryState.OK else second.state,
        distinct(history)[: max(len(first.history), len(second.history))],
        distinct([*first.playbook[:3], *second.playbook, *first.playbook[3:]])[:MOST_FIXES],
        first.unreadable or second.unreadable,
    )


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
        outage = await outages.affecting(tx, customer)
    return replace(
        briefing, promises=tuple(owed), preferences=tuple(kept), style=preferences.style_for(kept), outage=outage
    ), failed


def _tried(question: Question, failed: dict[str, tuple[str, str]], found: Recollection) -> tuple[str, ...]:
    """Steps from this thread, and those that failed for this customer where they bear on this problem."""
    said = [line.text for line in question.thread] + [question.text]
    steps = [step for text in said for step in cues.steps_tried(text, opening=text == (question.problem or said[0]))]
    steps += question.tried
    recalled = {item.fix_id for item in found.playbook + found.history if item.related}
    related = {question.ticket_id, *(item.ticket_id for item in found.history if item.related)}
    steps += [text for fix_id, (text, ticket_id) in failed.items() if fix_id in recalled or ticket_id in related]
    return tuple(dict.fromkeys(steps))[-MOST_TRIED:]


def _is_recent_contact(item: Evidence) -> bool:
    return item.related and item.kind is EvidenceKind.FACT and now() - item.at <= REPEAT_WINDOW
