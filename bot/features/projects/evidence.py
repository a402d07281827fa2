"""What an answer about a project is given. It is then worded, stored and posted like any other."""

import re
from dataclasses import replace

from bot.desk import Desk
from bot.features.projects import search
from memory.values import Briefing, Evidence, MemoryState, Project, Style

MOST_MEMORIES = 6
_REPLACED = re.compile(r"Replaced by \[\d+\]: ")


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
    findings = await search.find(desk, project, question, limit=limit)
    history: list[Evidence] = []
    for found in findings.found:
        number = len(history) + 1
        history.append(replace(found.item, number=number))
        for old in found.replaced:
            history.append(replace(old, number=len(history) + 1, text=f"Replaced by [{number}]: {old.text}"))
    return replace(briefing, memory=findings.state, unreadable=findings.unreadable, history=tuple(history))
