"""Projects by name: making them, finding the one that is meant, and tying a channel to one."""

from dataclasses import dataclass

from bot.desk import Desk, Refusal
from bot.features.projects import capture
from bot.features.projects.notices import LINKED, UNLINKED
from bot.understand import project_names
from bot.understand.project_names import LONGEST_NAME
from memory.ledger import Transaction, audit, new_id, posts, projects, workspace
from memory.ledger.posts import Post
from memory.ledger.projects import name_key
from memory.ledger.rows import clean
from memory.values import Project

MOST_LISTED = 100


@dataclass(frozen=True)
class Listed:
    project: Project
    memories: int
    channels: list[str]


async def get(desk: Desk, key: str) -> Project | None:
    async with desk.ledger.read() as tx:
        return await projects.get(tx, key)


async def every(desk: Desk) -> list[Project]:
    async with desk.ledger.read() as tx:
        return await projects.every(tx)


async def listing(desk: Desk) -> tuple[list[Listed], int]:
    """The first projects by name, and how many there are in all."""
    async with desk.ledger.read() as tx:
        known, linked = await projects.every(tx), await projects.linked_channels(tx)
        return [
            Listed(one, await projects.size(tx, one), [channel for channel, key in linked.items() if key == one.key])
            for one in known[:MOST_LISTED]
        ], len(known)


async def by_name(desk: Desk, name: str) -> Project:
    async with desk.ledger.read() as tx:
        return await one_project(tx, name)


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


async def unknown_in(desk: Desk, channel_id: str, ts: str) -> str:
    """What to say of the unknown project that a message names."""
    async with desk.ledger.read() as tx:
        message = await capture.stored_message(tx, channel_id, ts)
        found = await project_names.find(tx, message.text if message else "")
        return f"{await unknown(tx, found.name.name if found else '')} Type it outside a thread."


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


async def create(desk: Desk, name: str, *, by: str) -> tuple[Project, bool]:
    async with desk.ledger.write() as tx:
        return await find_or_add(tx, name, by=by)


async def serves_customers(desk: Desk, channel_id: str) -> bool:
    async with desk.ledger.read() as tx:
        return await projects.serves_customers(tx, channel_id)


async def link(desk: Desk, channel_id: str, project: Project, *, by: str) -> None:
    """Give the channel's new threads to the project. Everyone there is told, since what they say will be kept."""
    async with desk.ledger.write() as tx:
        current = await projects.get(tx, (await workspace.channel(tx, channel_id)).project_key)
        if current == project:
            raise Refusal(f"This channel already belongs to project {project.name}.")
        if current:
            raise Refusal(f"This channel belongs to project {current.name}. Run `/supportmind project unlink` first.")
        await workspace.change_channel(tx, channel_id, project_key=project.key)
        await audit.record(tx, by, "project.linked", channel_id, subject_key=project.key)
        await posts.send(tx, Post(f"{LINKED}/{new_id()}", LINKED, project.key, channel_id, subject_key=project.key))


async def unlink(desk: Desk, channel_id: str, *, by: str) -> None:
    """The project keeps its memories, and the threads that were already its own. The channel is told."""
    async with desk.ledger.write() as tx:
        project = await projects.get(tx, (await workspace.channel(tx, channel_id)).project_key)
        if project is None:
            raise Refusal("This channel isn't linked to a project.")
        await workspace.change_channel(tx, channel_id, project_key=None)
        await audit.record(tx, by, "project.unlinked", channel_id, subject_key=project.key)
        post_id = f"{UNLINKED}/{new_id()}"
        await posts.send(tx, Post(post_id, UNLINKED, project.key, channel_id, subject_key=project.key))
