"""How a runbook is cited: by title and link, and in its own words."""

from collections.abc import Sequence

from handlers.slack.blocks import context, quoted, section
from handlers.slack.text import Json, escape, line, link
from memory.values import Evidence

MOST_QUOTED = 1_600
"""Characters on one card. A section that doesn't fit is only named, and Show memories has its words."""


def article_blocks(items: Sequence[Evidence]) -> list[Json]:
    blocks, room = list[Json](), MOST_QUOTED
    for item in items:
        if len(item.text) <= room or not blocks:
            blocks += [section(f"📖 *Runbook:* {citation(item)} [{item.number}]"), quoted(item.text)]
            room -= len(item.text)
        else:
            blocks.append(context(f"📖 See also {citation(item)} [{item.number}]"))
    return blocks


def citation(item: Evidence) -> str:
    return " › ".join(filter(None, [link(escape(item.url), item.ticket_ref), line(item.problem, 120)]))
