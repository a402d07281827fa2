"""What an answer about a project is given. It is then worded, stored and posted like any other."""

import re
import time
from dataclasses import replace

from bot.conversation import questions
from bot.desk import Desk
from bot.features.projects import keeping, recalling
from memory.ledger import mentions, messages, workspace
from memory.ledger.rows import clean
from memory.values import Answer, Briefing, Evidence, Line, MemoryState, Project, Style, Ticket

MOST_MEMORIES = 6
_MOST_LINES = 12
_REPLACED = re.compile(r"Replaced by \[\d+\]: ")


async def ask(desk: Desk, project: Project, text: str, *, memory_on: bool = True) -> Answer:
    """Answer outside any thread. Nothing is stored."""
    started = time.perf_counter()
    async with desk.ledger.read() as tx:
        question, _ = await mentions.mask_others(tx, clean(text), project.key)
    return await questions.word(desk, await gather(desk, project, question, memory_on=memory_on), started)


async def in_thread(desk: Desk, project: Project, ticket: Ticket, ts: str | None) -> Briefing:
    """For the mention at `ts`, or else the thread's last one. A bare "why?" is looked up by what came before it."""
    async with desk.ledger.read() as tx:
        stored = await messages.of_thread(tx, ticket.channel or "", ticket.thread_ts or "")
        said = [one.message for one in stored if not one.message.deleted]
        ts = ts or next((one.ts for one in reversed(said) if one.mentions_bot), "")
        said = [one for one in said if one.ts <= ts][-_MOST_LINES:]
        team = await workspace.team(tx, {one.author for one in said})
        lines = []
        for one in said:
            text, _ = await mentions.mask_others(tx, await keeping.own_words(tx, one, project), project.key)
            lines.append(Line(team[one.author].name if one.author in team else "Teammate", text))
    question = lines.pop().text if lines else ""
    query = next(filter(recalling.stands_alone, [question, *(line.text for line in reversed(lines))]), "")
    briefing = await gather(desk, project, query, memory_on=ticket.memory_on)
    return replace(briefing, question=question or query or "What does the project know?", thread=tuple(lines))


def replaced_words(item: Evidence) -> str:
    """What a decision said, if `gather` gave it as replaced; otherwise ""."""
    mark = _REPLACED.match(item.text)
    return item.text[mark.end() :] if mark else ""


async def gather(
    desk: Desk, project: Project, question: str, *, memory_on: bool = True, limit: int = MOST_MEMORIES
) -> Briefing:
    """The project's memories, numbered. Each current decision is followed by those it replaced, which say so."""
    briefing = Briefing(question, desk.today(), project=project, style=Style(max_steps=MOST_MEMORIES))
    if not memory_on:
        return replace(briefing, memory=MemoryState.OFF)
    findings = await recalling.search(desk, project, question, limit=limit)
    history: list[Evidence] = []
    for found in findings.found:
        number = len(history) + 1
        history.append(replace(found.item, number=number))
        for old in found.replaced:
            history.append(replace(old, number=len(history) + 1, text=f"Replaced by [{number}]: {old.text}"))
    return replace(briefing, memory=findings.state, unreadable=findings.unreadable, history=tuple(history))
