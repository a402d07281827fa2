"""Answering in a thread: one stored answer and one post for each request, whatever crashes in between."""

import time
from dataclasses import replace

from bot.conversation import briefings, questions
from bot.conversation.questions import Question
from bot.desk import Desk
from bot.features import outages
from bot.features.notices import Notice, PostKind
from bot.features.projects import evidence
from memory.ledger import (
    answers,
    corrections,
    messages,
    new_id,
    now,
    posts,
    projects,
    tickets,
    workspace,
)
from memory.ledger.answers import Request
from memory.ledger.workspace import Mode
from memory.privacy.erasure import tombstones
from memory.values import Answer, Briefing, Customer, Project, Ticket, Timings


class TicketChanged(Exception):
    """The thread's customer or memory switch changed, or its evidence was corrected or erased, during the answer."""


async def ask(desk: Desk, text: str, *, subject: Customer | Project | None = None, memory_on: bool = True) -> Answer:
    """Answer outside any thread, as Slack would. Nothing is stored."""
    started = time.perf_counter()
    question = await questions.typed(desk, text, subject, memory_on=memory_on)
    return await _word(desk, question, await _gather(desk, question), started)


async def answer(desk: Desk, asked: Request) -> Answer | None:
    """Write, store and queue the post. None where there is nothing to say, or it has been said."""
    started = time.perf_counter()
    async with desk.ledger.read() as tx:
        ticket = await tickets.get(tx, asked.ticket_id)
        said = [one.message for one in await messages.of_thread(tx, asked.channel, (ticket and ticket.thread_ts) or "")]
        if ticket is None or any(one.ts == asked.ts and one.deleted for one in said):
            return None
        project = await projects.get(tx, ticket.subject_key)
        seen = await answers.sources_shown_on(tx, ticket.id) if asked.if_evidence else set()
    if project:
        question = await questions.about_project(desk, ticket, project, asked.ts)
    else:
        question = await questions.about_customer(desk, ticket, asked.ts)
    briefing = await _gather(desk, question)
    if asked.if_evidence and not _has_news(briefing, seen):
        return None
    written = replace(
        await _word(desk, question, briefing, started),
        id=asked.answer_id,
        asked_by=asked.by,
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


async def _gather(desk: Desk, question: Question) -> Briefing:
    if question.project is None:
        return await briefings.gather(desk, question)
    briefing = await evidence.gather(desk, question.project, question.queries[0], memory_on=question.memory_on)
    return replace(briefing, question=question.text, thread=question.thread)


async def _word(desk: Desk, question: Question, briefing: Briefing, started: float) -> Answer:
    """Have the reply written, and mark what it cited. `started` is the `perf_counter` at which the question came."""
    recalled = time.perf_counter()
    if briefing.outage:
        briefing, reply = await outages.reply_during(desk, briefing, question.topic)
    else:
        reply = await desk.writer.reply(briefing)
    written = time.perf_counter()
    cited = {number for step in reply.steps for number in step.cites}
    history, playbook = (
        tuple(replace(item, cited=item.number in cited) for item in items)
        for items in (briefing.history, briefing.playbook)
    )
    model_seconds = written - recalled if desk.writer.has_model else 0
    timings = Timings(*(round(1000 * seconds) for seconds in (recalled - started, model_seconds, written - started)))
    briefing = replace(briefing, history=history, playbook=playbook)
    return Answer(new_id(), now(), briefing, reply, question.ticket_id, candidates=question.candidates, timings=timings)


def _has_news(briefing: Briefing, seen: set[str]) -> bool:
    return any(item.related and not {source.id for source in item.sources} & seen for item in briefing.evidence)
