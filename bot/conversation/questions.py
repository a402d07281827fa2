"""A question as it is put to memory, from a thread or from the command line."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.conversation import cases
from bot.conversation.cases import Case
from bot.desk import Desk
from bot.features.attempts import Tried
from bot.understand.reader import Context, read_thread
from bot.understand.stored import Said, messages_of, said_on
from memory.ledger import Transaction, answers, customers, entries, mentions, open_tickets, tickets, workspace
from memory.ledger.rows import clean
from memory.search import past_tickets
from memory.values import Customer, Line, Message, Project, Ticket
from memory.values.identifiers import id_key
from memory.values.phrasing import key_words
from memory.values.understanding import Ask, Kind, Topic, Understanding

_PROJECT_LINES = 12


@dataclass(frozen=True)
class Question:
    """`text` and `thread` hold no secret and no other customer. `queries` are what memory is searched for.

    `candidates` are who may be meant, where there is no `customer`. `numbers` may name tickets, and
    `named_tickets` are the IDs of those that are surely named. `same_as` is the help desk's ticket for this very case.
    """

    text: str
    queries: tuple[str, ...]
    customer: Customer | None = None
    project: Project | None = None
    candidates: tuple[Customer, ...] = ()
    ticket_id: str | None = None
    thread: tuple[Line, ...] = ()
    case: Case = field(default_factory=Case)
    wants_steps: bool = True
    asks: frozenset[Ask] = frozenset()
    numbers: tuple[str, ...] = ()
    named_tickets: tuple[str, ...] = ()
    same_as: str | None = None
    fields: tuple[str, ...] = ()
    foreign: bool = False
    topic: Topic | None = None
    router: str = ""
    memory_on: bool = True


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
        case = Case(read.problem if read.brings_a_problem else "", tried=tuple(Tried(one, False) for one in read.tried))
        own = open_tickets.case_among((await tickets.many(tx, read.who.tickets)).values(), read.subject)
        question = Question(text, (), customer, case=case, same_as=own.id if own else None, memory_on=memory_on)
        return await _of_reading(tx, question, read, read)


async def about_customer(desk: Desk, ticket: Ticket, ts: str | None) -> Question:
    """The message at `ts`. Without one, or with one that only calls the bot, the thread is taken up where it stands."""
    said = await said_on(desk, ticket, ts)
    async with desk.ledger.read() as tx:
        customer = await customers.get(tx, ticket.subject_key)
        question = Question("", ("",), customer, ticket_id=ticket.id, router=ticket.router, memory_on=ticket.memory_on)
        if not said:
            return question
        case = await cases.of_thread(tx, ticket, said)
        opening = next((one for one in said if one.understanding.brings_a_problem), said[0])
        given = next((one for one in said if one.entry.origin == ts), None)
        asked = given or (None if case.has_card else await _last_asked(tx, said)) or opening
        thread = await entries.as_lines(tx, [one.entry for one in said if one is not asked])
        question = replace(question, text=asked.entry.bank_text, thread=thread, case=case, same_as=ticket.same_as)
        question = await _of_reading(tx, question, asked.understanding, opening.understanding)
    if given is None and case.problem:
        return replace(question, wants_steps=True, asks=frozenset() if case.has_card else question.asks)
    return question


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


async def _of_reading(tx: Transaction, question: Question, read: Understanding, opening: Understanding) -> Question:
    """A follow-up is looked up by what the thread began with, and also on its own if it has enough to say."""
    only_asks = read.kinds & {Kind.QUESTION} and not read.kinds & {Kind.PROBLEM, Kind.NEXT, Kind.FAILED}
    is_about_the_case = not only_asks or {Ask.HISTORY, Ask.LAST_TICKET} & read.asks
    searched = [read] if read.stands_alone and not (only_asks and is_about_the_case) else []
    # "Why does that matter?" has words enough to be searched for, yet means nothing without the card above it.
    if is_about_the_case or not searched or (question.case.has_card and Ask.OTHER in read.asks):
        searched.append(opening)
    queries = [await _query(tx, question, one) for one in searched]
    if question.case.details and read.kinds & {Kind.NEXT, Kind.FAILED}:  # What has come out since may lead elsewhere.
        queries.append(f"{queries[-1]}. {'. '.join(question.case.details[-2:])}")
    return replace(
        question,
        queries=tuple(dict.fromkeys(queries)),
        candidates=() if question.customer else await _candidates(tx, [read, opening]),
        wants_steps=not only_asks or (Ask.HOW_TO in read.asks and not question.case.has_card),
        asks=read.asks,
        numbers=read.numbers,
        named_tickets=read.who.tickets,
        fields=read.fields,
        foreign=read.foreign,
        topic=read.topic or opening.topic,
    )


async def _query(tx: Transaction, question: Question, read: Understanding) -> str:
    """ "Same as last time" is the problem of their last ticket, and "HD-12 is back" the problem of that one.

    A ticket's number isn't searched for, since to an embedding all of them look alike.
    """
    if question.customer is None:
        return read.problem
    key, here = question.customer.key, question.ticket_id
    if named := await past_tickets.by_id(tx, key, read.who.tickets, but=here) if read.who.tickets else []:
        numbers = {id_key(one.ticket_ref) for one in named}
        words = " ".join(word for word in read.problem.split() if id_key(word) not in numbers)
        return words if len(key_words(words)) >= 2 else named[0].problem
    if Ask.LAST_TICKET in read.asks and read.brings_a_problem and not read.stands_alone:
        for last in await past_tickets.newest(tx, key, 1, but=here):
            return last.problem
    return read.problem


async def _candidates(tx: Transaction, read: Sequence[Understanding]) -> tuple[Customer, ...]:
    keys = [key for one in read for key in ((one.who.customer,) if one.who.customer else one.who.candidates)]
    return tuple(sorted(await customers.many(tx, keys), key=lambda one: keys.index(one.key)))


async def _last_asked(tx: Transaction, said: Sequence[Said]) -> Said | None:
    asked = [one.briefing.question for one in await answers.on_ticket(tx, said[0].entry.ticket_id)][-1:]
    return next((one for one in reversed(said) if one.entry.bank_text in asked), None)
