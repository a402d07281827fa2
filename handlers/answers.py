"""An answer's post, Show memories, and Memory off and on."""

from functools import partial

from bot.features import customers
from bot.features.notices import PostKind
from bot.features.records import stored_answer
from handlers.actions import Action, Choice
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json
from handlers.views import memories
from handlers.views.answer import answer_message
from memory.ledger import answers, audit, tickets
from memory.ledger.posts import Post


def register(router: Router) -> None:
    router.posts[PostKind.ANSWER] = render
    router.actions[Action.SHOW_MEMORIES] = Route(show_memories)
    router.actions[Action.MEMORIES_PAGE] = Route(turn_page)
    router.choices[Choice.MEMORY_OFF] = Route(partial(switch_memory, on=False))
    router.choices[Choice.MEMORY_ON] = Route(partial(switch_memory, on=True))


async def render(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        answer, ticket = await answers.get(tx, post.ref), await tickets.get(tx, post.ticket_id)
    return answer_message(answer, ticket, bot.desk.timezone) if answer and ticket else None


async def show_memories(asked: Interaction) -> None:
    await asked.loading(memories.TITLE)
    await asked.show(await _memories(asked, asked.value, 0))


async def turn_page(asked: Interaction) -> None:
    answer_id, _, page = asked.value.partition("/")
    await asked.replace(await _memories(asked, answer_id, int(page)))


async def switch_memory(asked: Interaction, *, on: bool) -> None:
    desk = asked.bot.desk
    async with desk.ledger.read() as tx:
        answer = await stored_answer(tx, asked.value)
    await customers.switch_memory(desk, answer.ticket_id or "", on=on, by=asked.user)


async def _memories(asked: Interaction, answer_id: str, page: int) -> Json:
    bot = asked.bot
    async with bot.desk.ledger.write() as tx:
        answer = await stored_answer(tx, answer_id)
        links = await bot.thread_urls(tx, [item.ticket_id for item in answer.briefing.evidence])
        subject = answer.briefing.customer or answer.briefing.project
        await audit.record(tx, asked.user, "memories.viewed", answer.id, subject_key=subject.key if subject else None)
    return memories.memories_modal(answer, links, bot.desk.timezone, page)
