"""Answering in a thread: one stored answer and one post for each request, whatever crashes in between."""

import time
from collections.abc import Sequence
from dataclasses import replace

from bot.conversation import questions
from bot.conversation.answers import compose, gather
from bot.conversation.questions import Question
from bot.desk import Desk
from bot.features import drafts, incidents
from bot.features.notices import Notice, PostKind
from memory.ledger import (
    answers,
    corrections,
    messages,
    now,
    posts,
    projects,
    tickets,
    workspace,
)
from memory.ledger.answers import Request
from memory.ledger.workspace import Mode
from memory.privacy.erasure import tombstones
from memory.values import Answer, Briefing, Customer, Form, Message, Project, Ticket
from memory.values.understanding import Ask


class TicketChanged(Exception):
    """The thread's customer or memory switch changed, or its evidence was corrected or erased, during the answer."""


async def ask(desk: Desk, text: str, *, subject: Customer | Project | None = None, memory_on: bool = True) -> Answer:
    """Answer outside any thread, as Slack would. Nothing is stored."""
    started = time.perf_counter()
    question = await questions.typed(desk, text, subject, memory_on=memory_on)
    return await compose(desk, question, await gather(desk, question, always_search=True), started)


async def answer(desk: Desk, asked: Request) -> Answer | None:
    """Write, store and queue the post. None where there is nothing to say, or it has been said."""
    started = time.perf_counter()
    async with desk.ledger.read() as tx:
        ticket = await tickets.get(tx, asked.ticket_id)
        said = [one.message for one in await messages.of_thread(tx, asked.channel, (ticket and ticket.thread_ts) or "")]
        if ticket is None or any(one.ts == asked.ts and one.deleted for one in said):
            return None
        project = await projects.get(tx, ticket.subject_key)
    if project:
        question = await questions.about_project(desk, ticket, project, asked.ts)
    else:
        question = await questions.about_customer(desk, ticket, asked.ts)
    if asked.summary:
        question = replace(question, wants_steps=False, asks=frozenset([Ask.SUMMARY]))
    if asked.ts and Ask.DRAFT in question.asks:
        # A draft is made of the thread's steps, so a new problem gets its card first.
        if question.wants_steps or (question.case.problem and not question.case.has_card):
            await _answer(desk, ticket, asked, replace(question, wants_steps=True), said, started)
        briefing, reply = await drafts.in_thread(desk, ticket, asked.ts)
        draft = Answer(f"{asked.answer_id}-draft", now(), briefing, reply, ticket.id, asked.by, question.candidates)
        return await deliver(desk, ticket, replace(draft, form=Form.DIRECT, is_draft=True, is_first=False))
    return await _answer(desk, ticket, asked, question, said, started)


async def _answer(
    desk: Desk, ticket: Ticket, asked: Request, question: Question, said: Sequence[Message], started: float
) -> Answer | None:
    async with desk.ledger.read() as tx:
        seen = await answers.sources_shown_on(tx, ticket.id) if asked.if_evidence else set()
    briefing = await gather(desk, question)
    owes_a_card = question.customer and question.case.problem and not question.case.has_card
    if asked.if_evidence and not (owes_a_card or _has_news(briefing, seen)):
        return None
    written = replace(
        await compose(desk, question, briefing, started),
        id=asked.answer_id,
        asked_by=asked.by,
        unread_attachment=any(
            one.has_files and not one.deleted and (one.ts == asked.ts or not question.case.has_card) for one in said
        ),
    )
    cites = any(step.cites for step in written.reply.steps) or written.briefing.cited_articles
    if asked.if_evidence and written.form is not Form.CARD and not cites:
        return None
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
        await incidents.note_answer(tx, current, written)
        if not written.shadow:
            await posts.reply(tx, current, PostKind.ANSWER, written.id)
    return written


async def awaited_in(desk: Desk, asked: Request) -> str | None:
    """The thread's timestamp, if a reply is certain to be posted there."""
    if asked.if_evidence:
        return None
    async with desk.ledger.read() as tx:
        ticket, channel = await tickets.get(tx, asked.ticket_id), await workspace.channel(tx, asked.channel)
    return ticket.thread_ts if ticket and channel.mode is Mode.LIVE else None


async def give_up(desk: Desk, asked: Request) -> None:
    """Say that no answer is coming, rather than nothing."""
    async with desk.ledger.write() as tx:
        if not asked.if_evidence and (ticket := await tickets.get(tx, asked.ticket_id)):
            await posts.reply(tx, ticket, PostKind.NOTICE, f"{Notice.FAILED}/{asked.answer_id}")


def _has_news(briefing: Briefing, seen: set[str]) -> bool:
    return any(
        item.related and not {source.id for source in item.sources} & seen
        for item in briefing.evidence + briefing.articles
    )
