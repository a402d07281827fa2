"""Finding `project NAME` in what someone typed."""

import re
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from memory.ledger import Transaction, projects
from memory.ledger.projects import NAME_WORD, name_key
from memory.values import Project
from memory.values.understanding import ProjectName

LONGEST_NAME = 60

_PROJECT = re.compile(r"(?<![\w-])project(?:\s*:\s*|\s+)", re.IGNORECASE)
_TITLE = re.compile(r"([^:\n?]{1,80}):(?!\S)")
_AFTER_NAME = re.compile(
    r"\W*(?:decision|note|question|update|outcome|config|remember|fyi|we|i|wh\w+|how)\b", re.IGNORECASE
)
_EDGES = " \t\n:,;.-–—\"'“”‘’*_`"


@dataclass(frozen=True)
class Found:
    """`rest` is the text without the known name that it begins with."""

    name: ProjectName
    rest: str


async def find(tx: Transaction, text: str) -> Found | None:
    """The longest known name after the word "project". An unknown one counts only at the start of the text."""
    marks = list(_PROJECT.finditer(text[:4000]))[:10]
    known = {name_key(one.name): one for one in await projects.every(tx)} if marks else {}
    for mark in marks:
        before, after = text[: mark.start()], text[mark.end() :]
        leads = not before.strip(_EDGES)
        title = _TITLE.match(after) if leads else None
        ends = [word.end() for word in NAME_WORD.finditer(after[: 2 * LONGEST_NAME])]
        whole = [end for end in ends if name_key(after[:end]) in known and not re.match(r"[-_.]\w", after[end:])]
        end = max(whole, default=0)
        # "project Atlas 2: ..." is not about Atlas.
        more = after[end : title.end(1)].strip(_EDGES) if title else ""
        if end and not (0 < len(more.split()) <= 2 and after[end] == " " and not _AFTER_NAME.match(more)):
            project, rest = known[name_key(after[:end])], after[end:].lstrip(_EDGES)
            return Found(ProjectName(project.key, project.name, leads), rest if leads else text)
        if leads and ends:
            name = title[1] if title else re.split(r"[,?\n]|\s(?=(?:wh\w+|how|we|did|is)\b)", after, maxsplit=1)[0]
            name = name.strip(_EDGES)[:LONGEST_NAME]
            # "project status?" in a project's channel wasn't meant as a name.
            is_slip = title is not None or nearest(name, list(known.values())) is not None
            return Found(ProjectName(None, name, slip=is_slip), text)
    return None


def nearest(name: str, known: list[Project]) -> Project | None:
    words = name.split()[:6]
    keys = [name_key(one.name) for one in known]
    starts = [name_key(" ".join(words[:count])) for count in range(1, len(words) + 1)]
    close = filter(None, (process.extractOne(start, keys, scorer=fuzz.ratio, score_cutoff=75) for start in starts))
    best = max(close, key=lambda match: match[1], default=None)
    return known[best[2]] if best else None
