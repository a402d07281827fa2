"""Projects by name: making them, finding the one that is meant, and tying a channel to one."""

from bot.desk import Refusal
from bot.understand import project_names
from bot.understand.project_names import LONGEST_NAME
from memory.ledger import Transaction, audit, projects, workspace
from memory.ledger.projects import name_key
from memory.ledger.rows import clean
from memory.values import Project


async def meant(tx: Transaction, channel_id: str | None, text: str) -> tuple[Project | None, str]:
    """The project that a command is about, and its other words: `project NAME` in the text, or else the channel's.

    Raises `Refusal` for an unknown name.
    """
    own = await projects.get(tx, (await workspace.channel(tx, channel_id or "")).project_key)
    found = await project_names.find(tx, text)
    if found and found.name.key:
        return await projects.get(tx, found.name.key), found.rest
    if found and (own is None or found.name.slip):
        raise Refusal(await unknown(tx, found.name.name))
    return own, text


async def one_project(tx: Transaction, name: str, *, how: str = "/supportmind project new NAME") -> Project:
    """The project of this name, or a `Refusal` that lists the others. `how` is the command that makes one."""
    if project := await projects.by_name(tx, name):
        return project
    raise Refusal(await unknown(tx, name, how))


async def unknown(tx: Transaction, name: str, how: str = "/supportmind project new NAME") -> str:
    known = await projects.every(tx)
    if near := project_names.nearest(name, known):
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
