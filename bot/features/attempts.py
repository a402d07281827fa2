"""What a thread has been offered and has tried: in the agents' own words, or as "step 2" of an answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.understand.stored import Said
from bot.writer.words import repeats
from memory.ledger import Transaction, answers, attempts, audit, customers, fixes, now
from memory.values import Answer, Message, State, Step, Ticket
from memory.values.understanding import Kind, Result, Understanding


@dataclass(frozen=True)
class Offered:
    """A step of one of the thread's answers. One that stands on a single fix is that fix, in the fix's own words."""

    text: str
    fix_id: str | None = None


@dataclass(frozen=True)
class Tried:
    """`worked` is None while the thread hasn't said."""

    text: str
    worked: bool | None = None


def steps_of(given: Iterable[Answer]) -> dict[int, Offered]:
    """The steps of a thread's answers by their numbers. A new card starts the count again."""
    steps: dict[int, Offered] = {}
    for answer in given:
        if answer.reply.steps:
            steps = steps if answer.first_step > 1 else {}
            steps |= {number: _offer(one, answer) for number, one in enumerate(answer.reply.steps, answer.first_step)}
    return steps


async def tried_in(tx: Transaction, said: Sequence[Said]) -> list[Tried]:
    """Oldest first. A verdict is on the steps of its own message, and on those that were still waiting for one."""
    tried: list[Tried] = []
    for one in said:
        read = one.understanding
        steps = [*read.tried, *await pointed_at(tx, one, worked=False), *await pointed_at(tx, one, worked=True)]
        fixed, failed = Kind.FIXED in read.kinds, Kind.FAILED in read.kinds
        # What was tried before the problem was brought here didn't solve it, nor did a step before the one that did.
        settled = failed or one is said[0] or (fixed and bool(steps))
        tried += [Tried(text) for text in steps if not any(repeats(text, earlier.text) for earlier in tried)]
        tried = [replace(step, worked=False) if step.worked is None and settled else step for step in tried]
        if fixed and tried and (steps or tried[-1].worked is None):
            tried[-1] = replace(tried[-1], worked=True)
    return tried


async def pointed_at(tx: Transaction, said: Said, *, worked: bool) -> list[str]:
    """The steps that the message names by number."""
    if not said.understanding.step_numbers:
        return []
    steps = await _offered(tx, said.entry.ticket_id, said.entry.at)
    return [one.text for one in _numbered(said.understanding, steps, worked=worked)]


async def record_failure(tx: Transaction, ticket: Ticket, message: Message, thread: Sequence[Understanding]) -> None:
    """Count the thread's last message against the suggested fixes that it surely means.

    A bare "didn't work" under several steps counts against none, since a wrong guess would spoil a fix's record.
    Nor does "already on the latest, no luck" count, where nothing was tried.
    """
    steps, read = await _offered(tx, ticket.id, message.at), thread[-1]
    judged = await attempts.on_ticket(tx, ticket.id)
    meant = _numbered(read, steps, worked=False)
    if not meant:
        before = [one for one in thread[1:-1][-1:] if Kind.FAILED not in one.kinds]
        told = _steps_told(read) or [text for one in before for text in _steps_told(one)]
        untried = [one for one in steps.values() if one.fix_id not in judged]
        meant = [one for one in untried if any(repeats(one.text, text) for text in told)]
        is_bare = not told and not any(Result.MOOT in one.results for one in (*before, read))
        meant = meant or (untried if len(untried) == 1 and is_bare else [])
    customer = await customers.get(tx, ticket.subject_key)
    router = ticket.router or (customer.router if customer else "")
    for fix in (await fixes.many(tx, {one.fix_id for one in meant if one.fix_id})).values():
        if fix.state is State.LIVE and judged.get(fix.id) is not False:
            await attempts.record(tx, fix.id, ticket, worked=False, router=router, by=message.author, at=now())
            await audit.record(
                tx, message.author, "fix.failed", fix.id, subject_key=ticket.subject_key, detail=ticket.id
            )


async def _offered(tx: Transaction, ticket_id: str, before: datetime) -> dict[int, Offered]:
    return steps_of(one for one in await answers.on_ticket(tx, ticket_id) if one.at <= before)


def _steps_told(read: Understanding) -> list[str]:
    return list(read.tried) or ([read.remedy.text] if read.remedy else [])


def _numbered(read: Understanding, steps: dict[int, Offered], *, worked: bool) -> list[Offered]:
    pointers = [one.numbers for one in read.step_numbers if one.worked == worked]
    return [step for meant in pointers for number, step in steps.items() if number in meant or not meant]


def _offer(step: Step, answer: Answer) -> Offered:
    cited = {item.fix: item.fix_id for item in answer.briefing.evidence if item.number in step.cites and item.fix}
    return Offered(*cited.popitem()) if len(cited) == 1 else Offered(step.text)
