"""What follows a message in a project's thread: a model's second look, and the bot's fixed replies."""

from bot.features.projects import directory, judging, keeping, notices
from bot.features.projects.notices import ProjectNotice
from bot.understand import project_names
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.router import Router, Work
from handlers.views import projects as views
from memory.ledger import projects
from memory.ledger.posts import Post


def register(router: Router) -> None:
    router.jobs[keeping.JUDGE] = Work(lambda bot, job: judging.judge(bot.desk, job), live=1)
    router.posts[notices.NOTICE] = render_notice
    router.posts[keeping.KEPT] = render_kept


async def render_kept(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        project = await projects.get(tx, post.subject_key)
        kept, replaced = await keeping.kept_of(tx, post.ticket_id or "", post.ref)
    return views.kept_message(project, replaced, bot.desk.timezone) if project and kept else None


async def render_notice(bot: Bot, post: Post) -> Rendered:
    notice, _, ts = post.ref.partition("/")
    if notice != ProjectNotice.UNKNOWN:
        return views.notice(views.TAKEN if notice == ProjectNotice.TAKEN else views.GREETING)
    async with bot.desk.ledger.read() as tx:
        message = await keeping.stored_message(tx, post.channel, ts)
        named = await project_names.find(tx, message.text if message else "")
        return views.notice(await directory.unknown(tx, named.name.name if named else ""))
