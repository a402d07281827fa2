"""The five-second brief: what the ledger holds on a customer, and what Hindsight's mental model makes of them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from bot.desk import Desk
from bot.features import cautions
from bot.features.records import listed_customer
from bot.understand.identity import without_name
from bot.writer.citations import invents_promise
from bot.writer.figures import invented
from bot.writer.orders import without_orders
from bot.writer.prompts import quoted
from memory.ledger import (
    Transaction,
    attempts,
    audit,
    fixes,
    incidents,
    now,
    preferences,
    promises,
    recallable,
    repeats,
)
from memory.ledger.attempts import Attempt
from memory.ledger.repeats import REPEAT_WINDOW
from memory.search import past_tickets, reflection
from memory.search.banks import MemoryUnreachable
from memory.search.reflection import CannotReflect
from memory.values import Caution, Customer, Evidence, Preference, Promise
from memory.values.incidents import Incident
from memory.values.months import MONTH
from memory.values.phrasing import key_words
from memory.values.sentences import sentences

MOST_TICKETS = 60
_MOST_SUBJECTS = 8
QUESTION = (
    "Brief a support agent who is about to speak to this customer, in four short lines that start with "
    "'Mood:', 'Keeps coming back:', 'What helped:' and 'How to talk to them:'. Use only what the memories say, and "
    "write 'not known' where they say nothing. Give no dates, amounts or promises: those are shown separately."
)

_ABOUT_A_PROMISE = re.compile(r"\b(?:promis\w+|overdue|deadline|due (?:on|by))\b", re.IGNORECASE)
_ABOUT_A_DAY = re.compile(
    rf"\b(?:20\d\d|\d\d?/\d\d?|\d\d?(?:st|nd|rd|th)? (?:of )?(?-i:May)|(?-i:May) \d|(?!may){MONTH})\b",
    re.IGNORECASE,
)
_ANY_PROBLEM = frozenset(key_words("not no on still very keeps says since every internet wifi router connection can"))


@dataclass(frozen=True)
class Recurring:
    """Tickets about one problem, newest first, and how many of them are within the last 90 days."""

    tickets: tuple[Evidence, ...]
    recent: int


@dataclass(frozen=True)
class Brief:
    """`tickets` are the newest, and `tried` says how each fix last went for this customer."""

    customer: Customer
    today: date
    promises: tuple[Promise, ...]
    preferences: tuple[Preference, ...]
    tickets: tuple[Evidence, ...]
    recurring: tuple[Recurring, ...]
    tried: tuple[Attempt, ...]
    outage: Incident | None
    cautions: Mapping[str, Caution]
    """By the ID of each fix that was tried."""


@dataclass(frozen=True)
class Impression:
    """The model's lines, or else why there are none."""

    lines: tuple[str, ...] = ()
    missing: str = ""


async def view(desk: Desk, customer_key: str, *, by: str) -> Brief:
    """The brief, with an audit entry that says who saw it."""
    async with desk.ledger.write() as tx:
        await audit.record(tx, by, "brief.viewed", customer_key, subject_key=customer_key)
    return await from_ledger(desk, customer_key)


async def from_ledger(desk: Desk, customer_key: str) -> Brief:
    """Needs neither Hindsight nor a model."""
    async with desk.ledger.read() as tx:
        customer = await listed_customer(tx, customer_key)
        tickets = await _tickets(tx, customer)
        own = {one.ticket_id: one for one in tickets}
        tried = [_in_own_words(one, own.get(one.ticket_id)) for one in await attempts.latest_for(tx, customer.key)]
        known = await fixes.many(tx, [one.fix_id for one in tried if one])
        return Brief(
            customer,
            desk.today(),
            tuple(await promises.open_for(tx, customer.key)),
            tuple(await preferences.of_customer(tx, customer.key)),
            tuple(tickets),
            _recurring(tickets, await repeats.among(tx, list(filter(None, own)))),
            tuple(filter(None, tried)),
            await incidents.outage_over(tx, customer),
            {fix.id: cautions.of_fix(fix) for fix in known.values()},
        )


async def impression(desk: Desk, customer_key: str) -> Impression:
    """The customer's mental model, which may take a minute to write, less whatever only the ledger may say."""
    async with desk.ledger.read() as tx:
        tickets = await _tickets(tx, await listed_customer(tx, customer_key))
    # Hindsight searches by likeness to the question, and an instruction alone is like no problem and no fix.
    told = [text for one in tickets[:_MOST_SUBJECTS] for text in (one.problem, one.fix) if text]
    subjects = "; ".join(dict.fromkeys(quoted(without_orders(text), 80) for text in told))
    try:
        text = await reflection.mental_model(desk.ledger, desk.banks, customer_key, f"Tickets: {subjects}\n{QUESTION}")
    except CannotReflect as error:
        return Impression(missing=str(error))
    except MemoryUnreachable:
        return Impression(missing="Memory is unreachable.")
    async with desk.ledger.read() as tx:
        said = [one.bank_text for one in await recallable.newest_entries(tx, customer_key, limit=500, but=None)]
    lines = checked_lines(text, said)
    return Impression(lines, "" if lines else "What the model wrote did not pass the check against the tickets.")


def checked_lines(text: str, said: Sequence[str]) -> tuple[str, ...]:
    """The model's lines without Markdown, dates, promises, orders, or figures that nobody `said`."""
    lines, heading = [], ""
    for raw in text.splitlines()[:40]:
        line = re.sub(r"^\s*(?:#+|[-*•]|\d[.)])\s+|\*\*|__|`", "", raw).strip()
        if raw.lstrip().startswith("#") or line.endswith(":"):
            heading = f"{line.rstrip(':')}: "
        elif kept := " ".join(one for one in sentences(without_orders(line)) if _may_say(one, said)):
            lines.append(kept if ":" in kept[:25] or not _may_say(heading, said) else heading + kept)
            heading = ""
    return tuple(lines)


def _may_say(sentence: str, said: Sequence[str]) -> bool:
    if _ABOUT_A_PROMISE.search(sentence) or _ABOUT_A_DAY.search(sentence):
        return False
    return not invented(sentence, said) and not invents_promise(sentence, promised=(), mentioned=said)


def _in_own_words(attempt: Attempt, ticket: Evidence | None) -> Attempt | None:
    """A resolution is told as the customer's ticket has it, and not at all once that was retracted."""
    if ticket is None or (attempt.from_resolution and ticket.fix_id != attempt.fix_id):
        return None
    return replace(attempt, text=ticket.fix) if ticket.fix_id == attempt.fix_id else attempt


def _recurring(tickets: Sequence[Evidence], related: Collection[tuple[str, str]]) -> tuple[Recurring, ...]:
    """Tickets go together where an answer found them related, or their subjects share most of their words."""
    words = {one.ticket_id: set(key_words(one.problem)) for one in tickets}
    left, groups = [one for one in tickets if one.problem], []
    while left:
        newest = left[0].ticket_id
        same = [
            one
            for one in left
            if one.ticket_id == newest
            or (newest, one.ticket_id) in related
            or _alike(words[newest], words[one.ticket_id])
        ]
        left = [one for one in left if one not in same]
        if len(same) > 1:
            groups.append(Recurring(tuple(same), sum(now() - one.at <= REPEAT_WINDOW for one in same)))
    return tuple(sorted(groups, key=lambda group: (-group.recent, -len(group.tickets))))


def _alike(one: set[str], other: set[str]) -> bool:
    """Words that any problem may have count only where a subject has no others."""
    first, second = one - _ANY_PROBLEM, other - _ANY_PROBLEM
    if not (first and second):
        first, second = one, other
        return len(first & second) >= min(len(first), len(second)) >= 2
    return 2 * len(first & second) >= min(len(first), len(second))


async def _tickets(tx: Transaction, customer: Customer) -> list[Evidence]:
    """Newest first, each `problem` cut to its first line."""
    found = await past_tickets.newest(tx, customer.key, MOST_TICKETS)
    return [replace(one, problem=await without_name(tx, one.problem.partition("\n")[0], customer)) for one in found]
