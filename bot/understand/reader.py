"""The one door from words to meaning: each message of a thread becomes an `Understanding`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cache

from bot.understand import fields, notes, project_names, steps, topics
from bot.understand.decisions import statements
from bot.understand.identity import identify, without_name
from bot.understand.kinds import Meaning, ending_in, meaning_of
from bot.understand.terms import ends_of
from memory.ledger import Transaction, customers, mentions, projects
from memory.values import Customer, Message, identifiers
from memory.values.phrasing import key_words
from memory.values.sentences import sentences
from memory.values.understanding import Ask, Ending, Kind, Understanding

VERSION = 6
"""Raise it when the reader changes. Stored messages are then read again when their thread is next needed."""

_MOST_NUMBERS = 10
_OF_A_TICKET = frozenset([Ask.STATUS, Ask.OWNER, Ask.OPEN, Ask.LAST_TICKET, Ask.LAST_CONTACT, Ask.OTHER])
"""Beside a ticket's number, "who has it?" and "what's the status?" ask about that ticket."""
_NUMBER = re.compile(r"(?<![\w-])(?=[\w-]{0,30}\d)\w(?:[\w-]*\w)?")
_ABOUT_LAST_TIME = frozenset(key_words("same thing like last time before previous ticket back says exactly what"))


@dataclass(frozen=True)
class Context:
    """What is known of a thread before it is read. The keys are its own subject's and its channel's project's.

    `known` holds earlier readings by timestamp, and `pinned` the messages that a project was asked to keep.
    """

    zone: tzinfo
    subject: str | None = None
    channel_project: str | None = None
    known: Mapping[str, Understanding] = field(default_factory=dict)
    pinned: frozenset[str] = frozenset()


async def read_thread(
    tx: Transaction, said: Sequence[Message], context: Context, *, may_link: bool = True
) -> list[Understanding]:
    """One for each message, oldest first. `tx` is for look-ups in the directory, and shouldn't be a write.

    With `may_link`, a thread that has no subject is read for the one that its messages name.
    """
    known = {ts: one for ts, one in context.known.items() if one.reader == VERSION}
    meant = cache(meaning_of)  # needed both to tell whom a message is about and to read the rest
    read = [known.get(message.ts) or await _addressed(tx, message, meant) for message in said]
    subject = context.subject
    if subject is None and may_link:
        new_first = sorted(zip(said, read, strict=True), key=lambda pair: pair[0].ts in known)
        subject = next(filter(None, (one.named_subject(context.channel_project) for _, one in new_first)), None)
    stale = [index for index, message in enumerate(said) if message.ts not in known or read[index].subject != subject]
    customer = await customers.get(tx, subject) if stale else None
    is_project = bool(stale and not customer and await projects.get(tx, subject))
    for index in stale:
        message, about = said[index], replace(read[index], subject=subject)
        if is_project:
            read[index] = await _for_project(tx, message, about, pinned=message.ts in context.pinned)
            continue
        opens = not any(one.has_substance and any(map(str.isalnum, one.problem)) for one in read[:index])
        meaning = meant(message.text, opens=opens)
        read[index] = await _for_customer(tx, message, about, meaning, customer, context.zone, opens=opens)
        if message.ts in context.pinned:
            read[index] = with_statements(read[index], await own_words(tx, message), message, pinned=True)
    return read


async def own_words(tx: Transaction, message: Message) -> str:
    """The message without the `project NAME` that addresses it."""
    named = await project_names.find(tx, message.text) if message.mentions_bot else None
    return named.rest if named else message.text


def with_statements(read: Understanding, text: str, message: Message, *, pinned: bool) -> Understanding:
    """Add what a project would keep of `text`: what is durable, or all of it if someone asked."""
    told = statements.told_to_remember(text) if message.mentions_bot else ""
    pinned = pinned or bool(told)
    found = statements.asked_to_keep(told or text) if pinned else statements.durable(text)
    return replace(read, statements=tuple(found), pinned=pinned)


async def _addressed(tx: Transaction, message: Message, meant: Callable[..., Meaning]) -> Understanding:
    """Whom the message is about, which decides how the rest of it is read."""
    meaning = meant(message.text, opens=message.ts == message.thread_ts)
    who = (await identify(tx, message.text, meaning)).who
    named = await project_names.find(tx, message.text) if message.mentions_bot else None
    return Understanding(VERSION, None, frozenset(), who=who, project=named.name if named else None)


async def _for_customer(
    tx: Transaction,
    message: Message,
    about: Understanding,
    meaning: Meaning,
    customer: Customer | None,
    zone: tzinfo,
    *,
    opens: bool,
) -> Understanding:
    text, _ = await mentions.mask_others(tx, message.text, about.subject)
    problem = await without_name(tx, text, customer)
    meaning, asked = fields.asked_for(problem, meaning, customer) if customer else (meaning, ())
    if about.who.tickets and meaning.kinds == {Kind.QUESTION} and meaning.asks & _OF_A_TICKET:
        meaning = replace(meaning, asks=meaning.asks - _OF_A_TICKET | {Ask.TICKET})
    if opens and meaning.kinds == {Kind.CHATTER} and customer and text.partition(":")[2].strip() == problem != "":
        meaning = replace(meaning, kinds=frozenset([Kind.PROBLEM]))  # "Acme: the coffee machine leaks" is a ticket.
    kinds, outcome = meaning.kinds, None if opens or meaning.foreign else ending_in(text)
    telling = set(key_words(problem)) - (_ABOUT_LAST_TIME if Ask.LAST_TICKET in meaning.asks else set())
    told = steps.steps_in(text, opens=opens)
    return replace(
        about,
        kinds=kinds,
        sure=meaning.sure,
        aside=meaning.aside,
        asks=meaning.asks,
        fields=asked,
        foreign=meaning.foreign,
        numbers=tuple(dict.fromkeys(map(identifiers.id_key, _NUMBER.findall(ends_of(text)))))[:_MOST_NUMBERS],
        problem=problem,
        stands_alone=len(telling) >= 2 and not kinds & {Kind.FAILED, Kind.NEXT},
        topic=topics.topic_of(text),
        tried=told.tried,
        step_numbers=told.step_numbers,
        remedy=told.remedy,
        results=told.results,
        ending=Ending(outcome, text) if outcome else None,
        promises=tuple(notes.promises_in(text, message.at.astimezone(zone)) if Kind.PROMISE in kinds else ()),
        preferences=tuple(notes.preferences_in(text) if Kind.PREFERENCE in kinds else ()),
    )


async def _for_project(tx: Transaction, message: Message, about: Understanding, *, pinned: bool) -> Understanding:
    text = await own_words(tx, message)
    meaning = meaning_of(text, opens=False)
    asks = any(map(statements.asks, sentences(text[:4000])))
    found = {Kind.CHATTER: statements.is_chatter(text) and not meaning.foreign, Kind.QUESTION: asks}
    read = replace(
        about,
        kinds=frozenset(kind for kind, holds in found.items() if holds),
        aside=meaning.aside if text else None,
        problem=(await mentions.mask_others(tx, text, about.subject))[0],
        stands_alone=statements.stands_alone(text),
    )
    return with_statements(read, text, message, pinned=pinned)
