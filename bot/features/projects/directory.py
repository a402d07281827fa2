"""Projects by name: making them, finding the one that is meant, and tying a channel to one."""

import re
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from bot.desk import Refusal
from memory.ledger import Transaction, audit, projects, workspace
from memory.ledger.projects import NAME_WORD, name_key
from memory.ledger.rows import clean
from memory.values import Project

LONGEST_NAME = 60

_PROJECT = re.compile(r"(?<![\w-])project(?:\s*:\s*|\s+)", re.IGNORECASE)
_TITLE = re.compile(r"([^:\n?]{1,80}):(?!\S)")
_AFTER_NAME = re.compile(
    r"\W*(?:decision|note|question|update|outcome|config|remember|fyi|we|i|wh\w+|how)\b", re.IGNORECASE
)
_EDGES = " \t\n:,;.-–—\"'“”‘’*_`"


@dataclass(frozen=True)
class Naming:
    """What a text says with `project NAME`, and the `rest` of it. Without a `project`, `name` is an unknown one.

    `leads` is true where the text begins with it, and `titled` where a colon also ends the name.
    """

    project: Project | None
    name: str
    rest: str
    leads: bool = True
    titled: bool = False


async def naming(tx: Transaction, text: str) -> Naming | None:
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
            return Naming(project, project.name, rest if leads else text, leads, title is not None)
        if leads and ends:
            name = title[1] if title else re.split(r"[,?\n]|\s(?=(?:wh\w+|how|we|did|is)\b)", after, maxsplit=1)[0]
            return Naming(None, name.strip(_EDGES)[:LONGEST_NAME], text, titled=title is not None)
    return None


async def meant(tx: Transaction, channel_id: str | None, text: str) -> tuple[Project | None, str]:
    """The project that a command is about, and its other words: `project NAME` in the text, or else the channel's.

    Raises `Refusal` for an unknown name.
    """
    own = await projects.get(tx, (await workspace.channel(tx, channel_id or "")).project_key)
    named = await naming(tx, text)
    if named and named.project:
        return named.project, named.rest
    if named and (own is None or await is_a_slip(tx, named)):
        raise Refusal(await unknown(tx, named.name))
    return own, text


async def is_a_slip(tx: Transaction, named: Naming) -> bool:
    """Whether an unknown name was surely meant as one: "project status?" in a project's channel was not."""
    return named.titled or _nearest(named.name, await projects.every(tx)) is not None


async def one_project(tx: Transaction, name: str, *, how: str = "/supportmind project new NAME") -> Project:
    """The project of this name, or a `Refusal` that lists the others. `how` is the command that makes one."""
    if project := await projects.by_name(tx, name):
        return project
    raise Refusal(await unknown(tx, name, how))


async def unknown(tx: Transaction, name: str, how: str = "/supportmind project new NAME") -> str:
    known = await projects.every(tx)
    if near := _nearest(name, known):
        hint = f"Did you mean “{near.name}”?"
    elif known:
        hint = f"The projects are: {', '.join(one.name for one in known[:15])}{', …' if known[15:] else '.'}"
    else:
        hint = "There are none yet."
    return f"I know no project “{' '.join(name.split())[:LONGEST_NAME]}”. {hint} `{how}` makes one."


def checked_name(name: str) -> str:
    name = " ".join(clean(name).split()).strip("\"“”'‘’`*")
    if not name_key(name):
        raise Refusal("A project's name needs a letter or a digit.")
    if len(name) > LONGEST_NAME:
        raise Refusal(f"That name has {len(name):,} characters; a project's may have {LONGEST_NAME}.")
    return name


async def find_or_add(tx: Transaction, name: str, *, by: str) -> tuple[Project, bool]:
    """The project, and whether it is new."""
    name = checked_name(name)
    project = await projects.by_name(tx, name)
    return (project, False) if project else (await projects.add(tx, name, by=by), True)


async def link(tx: Transaction, channel_id: str, project: Project, *, by: str) -> bool:
    """Give the channel's new threads to the project. False if it had them already."""
    current = await projects.get(tx, (await workspace.channel(tx, channel_id)).project_key)
    if current == project:
        return False
    if current:
        raise Refusal(f"This channel belongs to project {current.name}. Run `/supportmind project unlink` first.")
    await workspace.change_channel(tx, channel_id, project_key=project.key)
    await audit.record(tx, by, "project.linked", channel_id, subject_key=project.key)
    return True


async def unlink(tx: Transaction, channel_id: str, *, by: str) -> Project:
    """The project keeps its memories, and the threads that were already its own."""
    project = await projects.get(tx, (await workspace.channel(tx, channel_id)).project_key)
    if project is None:
        raise Refusal("This channel isn't linked to a project.")
    await workspace.change_channel(tx, channel_id, project_key=None)
    await audit.record(tx, by, "project.unlinked", channel_id, subject_key=project.key)
    return project


def _nearest(name: str, known: list[Project]) -> Project | None:
    words = name.split()[:6]
    keys = [name_key(one.name) for one in known]
    starts = [name_key(" ".join(words[:count])) for count in range(1, len(words) + 1)]
    close = filter(None, (process.extractOne(start, keys, scorer=fuzz.ratio, score_cutoff=75) for start in starts))
    best = max(close, key=lambda match: match[1], default=None)
    return known[best[2]] if best else None
