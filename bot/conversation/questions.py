"""A question as it is put to memory, from a thread or from the command line."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.desk import Desk
from bot.features.attempts import tried_in
from bot.understand.reader import Context, read_thread
from bot.understand.stored import Said, messages_of, said_on
from memory.ledger import Transaction, answers, customers, entries, mentions, workspace
from memory.ledger.rows import clean
from memory.values import Customer, EntryKind, Line, Message, Project, Ticket
from memory.values.understanding import Topic, Understanding

_PROJECT_LINES = 12


@dataclass(frozen=True)
class Question:
    """`text` and `thread` hold no secret and no other customer. `queries` are what memory is searched for.

    `candidates` are who may be meant, where there is no `customer`.
    """

    text: str
    queries: tuple[str, ...]
    customer: Customer | None = None
    project: Project | None = None
    candidates: tuple[Customer, ...] = ()
    ticket_id: str | None = None
    thread: tuple[Line, ...] = ()
    topic: Topic | None = None
    router: str = ""
    memory_on: bool = True
    tried: tuple[str, ...] = ()


async def typed(desk: Desk, text: str, subject: Customer | Project | None, *, memory_on: bool) -> Question:
    """As if it were a thread's first message. Without a `subject`, the text says who it is about."""
    text = clean(text)
    async with desk.ledger.read() as tx:
        context = Context(desk.timezone, subject.key if subject else None)
        (read,) = await read_thread(tx, [Message.unsent(text)], context)
        if isinstance(subject, Project):
            return Question(read.problem, (read.problem,), project=subject, memory_on=memory_on)
        if customer := await customers.get(tx, read.subject):
            text, _ = await mentions.mask_others(tx, text, customer.key)
        candidates = () if customer else await _candidates(tx, [read])
    return Question(
        text, (read.problem,), customer, candidates=candidates, topic=read.topic, memory_on=memory_on, tried=read.tried
    )


async def about_customer(desk: Desk, ticket: Ticket, ts: str | None) -> Question:
    """The message at `ts`, or else the thread's last question.

    A follow-up is looked up by what the thread began with, and also on its own if it has enough to say.
    """
    said = [one for one in await said_on(desk, ticket) if ts is None or one.entry.origin <= ts]
    async with desk.ledger.read() as tx:
        customer = await customers.get(tx, ticket.subject_key)
        if not said:
            return Question("", ("",), customer, ticket_id=ticket.id, memory_on=ticket.memory_on)
        opening = next((one for one in said if one.entry.kind is EntryKind.PROBLEM), said[0])
        asked = next((one for one in said if one.entry.origin == ts), None) or await _last_asked(tx, said) or opening
        read, first = asked.understanding, opening.understanding
        searched = [read, first] if read.stands_alone else [first]
        return Question(
            asked.entry.bank_text,
            tuple(dict.fromkeys(one.problem for one in searched)),
            customer,
            candidates=() if customer else await _candidates(tx, [read, first]),
            ticket_id=ticket.id,
            thread=await entries.as_lines(tx, [one.entry for one in said if one is not asked]),
            topic=read.topic or first.topic,
            router=ticket.router,
            memory_on=ticket.memory_on,
            tried=await tried_in(tx, said),
        )


async def about_project(desk: Desk, ticket: Ticket, project: Project, ts: str | None) -> Question:
    """The mention at `ts`, or else the thread's last one. A bare "why?" is looked up by what came before it."""
    read = await messages_of(desk, ticket)
    ts = ts or next((one.ts for one in reversed(read) if one.mentions_bot), "")
    said = [one for one in read if one.ts <= ts][-_PROJECT_LINES:]
    async with desk.ledger.read() as tx:
        team = await workspace.team(tx, {one.author for one in said})
    lines = [Line(team[one.author].name if one.author in team else "Teammate", read[one].problem) for one in said]
    query = next((read[one].problem for one in reversed(said) if read[one].stands_alone), "")
    text = (lines.pop().text if lines else "") or query or "What does the project know?"
    return Question(
        text, (query,), project=project, ticket_id=ticket.id, thread=tuple(lines), memory_on=ticket.memory_on
    )


async def _candidates(tx: Transaction, read: Sequence[Understanding]) -> tuple[Customer, ...]:
    keys = [key for one in read for key in ((one.who.customer,) if one.who.customer else one.who.candidates)]
    return tuple(sorted(await customers.many(tx, keys), key=lambda one: keys.index(one.key)))


async def _last_asked(tx: Transaction, said: Sequence[Said]) -> Said | None:
    earlier = await answers.ids_on(tx, said[0].entry.ticket_id)
    last = await answers.get(tx, earlier[-1]) if earlier else None
    return next((one for one in reversed(said) if last and one.entry.bank_text == last.briefing.question), None)
