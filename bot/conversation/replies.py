"""Answering in a thread: one stored answer and one post for each request, whatever crashes in between."""

import time
from dataclasses import replace

from bot.conversation import questions
from bot.conversation.questions import Question
from bot.desk import Desk
from bot.features.notices import Notice, PostKind
from bot.features.projects import evidence as project_answering
from bot.understand import steps
from bot.understand.identity import identify
from memory.ledger import (
    Transaction,
    answers,
    corrections,
    customers,
    entries,
    messages,
    posts,
    projects,
    tickets,
    workspace,
)
from memory.ledger.answers import Request
from memory.ledger.workspace import Mode
from memory.privacy.erasure import tombstones
from memory.values import Answer, Briefing, Customer, Entry, EntryKind, Ticket


class TicketChanged(Exception):
    """The thread's customer or memory switch changed, or its evidence was corrected or erased, during the answer."""


async def answer(desk: Desk, asked: Request) -> Answer | None:
    """Write, store and queue the post. None where there is nothing to say, or it has been said."""
    started = time.perf_counter()
    async with desk.ledger.read() as tx:
        ticket = await tickets.get(tx, asked.ticket_id)
        said = [one.message for one in await messages.of_thread(tx, asked.channel, (ticket and ticket.thread_ts) or "")]
        if ticket is None or any(one.ts == asked.ts and one.deleted for one in said):
            return None
        project = await projects.get(tx, ticket.subject_key)
        question, candidates = (Question(""), ()) if project else await _question(tx, ticket, asked)
        seen = await answers.sources_shown_on(tx, ticket.id) if asked.if_evidence else set()
    if project:
        briefing = await project_answering.in_thread(desk, project, ticket, asked.ts)
    else:
        briefing = await questions.gather(desk, question)
    if asked.if_evidence and not _has_news(briefing, seen):
        return None
    written = replace(
        await questions.word(desk, briefing, started),
        id=asked.answer_id,
        ticket_id=ticket.id,
        asked_by=asked.by,
        candidates=candidates,
        unread_attachment=any(one.has_files and not one.deleted for one in said),
    )
    return await deliver(desk, ticket, written)


async def deliver(desk: Desk, ticket: Ticket, written: Answer) -> Answer | None:
    """Store the answer and queue its post, unless that was done before. In a shadow channel it is only stored."""
    async with desk.ledger.write() as tx:
        current = await tickets.get(tx, ticket.id)
        if current is None:
            return None
        changed = (current.subject_key, current.memory_on) != (ticket.subject_key, ticket.memory_on)
        if changed or await tombstones.overtook(tx, written) or await corrections.overtook(tx, written):
            raise TicketChanged
        written = replace(written, shadow=(await workspace.channel(tx, ticket.channel or "")).mode is Mode.SHADOW)
        if not await answers.save(tx, written):
            return None
        if not written.shadow:
            await posts.reply(tx, current, PostKind.ANSWER, written.id)
    return written


async def give_up(desk: Desk, asked: Request) -> None:
    """Say that no answer is coming, rather than nothing."""
    async with desk.ledger.write() as tx:
        if not asked.if_evidence and (ticket := await tickets.get(tx, asked.ticket_id)):
            await posts.reply(tx, ticket, PostKind.NOTICE, f"{Notice.FAILED}/{asked.answer_id}")


async def _question(tx: Transaction, ticket: Ticket, asked: Request) -> tuple[Question, tuple[Customer, ...]]:
    said = [
        one for one in await entries.of_tickets(tx, [ticket.id]) if one.kind in (EntryKind.PROBLEM, EntryKind.MESSAGE)
    ]
    said = [one for one in said if asked.ts is None or one.origin <= asked.ts]
    problem = next((one for one in said if one.kind is EntryKind.PROBLEM), said[0] if said else None)
    latest = (
        next((one for one in said if one.origin == asked.ts), None) or await _last_asked(tx, ticket, said) or problem
    )
    customer = await customers.get(tx, ticket.subject_key)
    candidates: tuple[Customer, ...] = ()
    if customer is None:
        for entry in dict.fromkeys(filter(None, [latest, problem])):
            identity = await identify(tx, entry.text)
            candidates += (identity.customer,) if identity.customer else identity.candidates
    question = Question(
        latest.bank_text if latest else "",
        customer,
        ticket.id,
        problem=problem.bank_text if problem else "",
        thread=await entries.as_lines(tx, [one for one in said if one is not latest]),
        router=ticket.router,
        memory_on=ticket.memory_on,
        tried=await steps.steps_tried(tx, ticket.id, said),
    )
    return question, tuple(dict.fromkeys(candidates))


async def _last_asked(tx: Transaction, ticket: Ticket, said: list[Entry]) -> Entry | None:
    earlier = await answers.ids_on(tx, ticket.id)
    last = await answers.get(tx, earlier[-1]) if earlier else None
    return next((one for one in reversed(said) if last and one.bank_text == last.briefing.question), None)


def _has_news(briefing: Briefing, seen: set[str]) -> bool:
    return any(item.related and not {source.id for source in item.sources} & seen for item in briefing.evidence)
