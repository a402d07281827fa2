"""The message shortcut "Remember this"."""

from bot.desk import Refusal
from bot.features.projects import keeping
from handlers.slack.blocks import note
from handlers.slack.incoming import message_of
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json
from handlers.views import projects as views
from handlers.views.projects import ProjectAction
from memory.ledger import projects
from memory.ledger.rows import clean


def register(router: Router) -> None:
    router.actions[ProjectAction.REMEMBER] = Route(remember)
    router.forms[ProjectAction.REMEMBER_FORM] = Route(remember_in_chosen)


async def remember(asked: Interaction) -> None:
    bot = asked.bot
    if asked.message.get("bot_id") == bot.bot_id:
        raise Refusal("I keep what people say, not my own replies. Say it in your words, and I'll remember that.")
    message = message_of({**asked.message, "channel": asked.channel}, bot.user_id, bot.bot_id)
    if message is None or not any(map(str.isalnum, message.text)):
        raise Refusal("That message has no words to remember, and I can't open files.")
    if project := await keeping.hold(bot.desk, message):
        await keeping.remember_message(bot.desk, project.key, message.channel, message.ts, by=asked.user)
        await asked.tell(f"Kept in project {project.name}.")
        return
    async with bot.desk.ledger.read() as tx:
        every = await projects.every(tx)
    if not every:
        raise Refusal(views.NONE_YET)
    await asked.show(views.which_project(every, clean(message.text), keeping.source_of(message)))


async def remember_in_chosen(asked: Interaction) -> Json:
    channel, _, ts = asked.metadata.partition("/")
    await asked.bot.access.require_channel(channel)
    project = await keeping.remember_message(asked.bot.desk, asked.form["project"], channel, ts, by=asked.user)
    return note("Remember this", f"Kept in project {project.name}.")
