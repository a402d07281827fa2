"""`/supportmind project new|list|link|unlink`."""

from bot.desk import Refusal
from bot.features.projects import directory
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.views import projects as views
from handlers.views.projects import ProjectAction
from memory.ledger import new_id, posts, projects
from memory.ledger.posts import Post
from memory.values import Project

LINKED = "project.linked"


def register(router: Router) -> None:
    purpose = "makes, lists or links projects, whose decisions I keep"
    router.commands["project"] = Command(Route(run), "project new|list|link|unlink NAME", purpose)
    router.actions[ProjectAction.LINK] = Route(link_by_button)
    router.posts[LINKED] = render_linked


async def run(asked: Interaction) -> None:
    verb, name = [*asked.value.split(maxsplit=1), "", ""][:2]
    match verb.casefold():
        case "" | "list":
            await _list(asked)
        case "unlink":
            await _unlink(asked)
        case "new" | "link" if not name:
            raise Refusal(f"Give the project's name: `/supportmind project {verb.casefold()} NAME`.")
        case "new":
            async with asked.bot.desk.ledger.write() as tx:
                project, is_new = await directory.find_or_add(tx, name, by=asked.user)
            await asked.tell(f"Project {project.name}", views.made_blocks(project, is_new=is_new))
        case "link":
            async with asked.bot.desk.ledger.read() as tx:
                project = await directory.one_project(tx, name)
            await _link(asked, project)
        case _:
            raise Refusal(views.USAGE)


async def link_by_button(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        project = await projects.get(tx, asked.value)
    if project is None:
        raise Refusal("That project no longer exists.")
    await _link(asked, project)


async def render_linked(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        project = await projects.get(tx, post.ref)
    return views.linked(project) if project else None


async def _link(asked: Interaction, project: Project) -> None:
    """Everyone in the channel is told, since what they say there will be kept."""
    ledger, channel = asked.bot.desk.ledger, asked.channel or ""
    async with ledger.read() as tx:
        serves_customers = await projects.serves_customers(tx, channel)
    if serves_customers:
        try:
            await asked.bot.access.require(asked.user, Role.LEAD)
        except Refusal as refusal:
            raise Refusal(f"Linking this channel would stop my answers about customers in it. {refusal}") from None
    async with ledger.write() as tx:
        if not await directory.link(tx, channel, project, by=asked.user):
            raise Refusal(f"This channel already belongs to project {project.name}.")
        await posts.send(tx, Post(f"{LINKED}/{new_id()}", LINKED, project.key, channel, subject_key=project.key))


async def _unlink(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.write() as tx:
        project = await directory.unlink(tx, asked.channel or "", by=asked.user)
    await asked.tell(f"This channel no longer belongs to project {project.name}, which keeps its memories and threads.")


async def _list(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        every, channels = await projects.every(tx), await projects.linked_channels(tx)
        sizes = {project: await projects.size(tx, project) for project in every[: views.MOST_LISTED]}
    if not every:
        raise Refusal(views.NONE_YET)
    await asked.tell("Projects", views.list_blocks(sizes, channels, len(every)))
