"""Worked and Didn't work, in an answer's menu and in Show memories."""

from functools import partial

from bot.features import verdicts
from handlers.actions import Action, Choice
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.views.care.actions import Care
from handlers.views.care.messages import verdict_blocks, verdict_message
from memory.ledger.posts import Post


def register(router: Router) -> None:
    router.choices[Choice.WORKED] = router.actions[Action.FIX_WORKED] = Route(partial(give, worked=True))
    router.choices[Choice.FAILED] = router.actions[Action.FIX_FAILED] = Route(partial(give, worked=False))
    router.actions[Care.RESOLVE_WITH_FIX] = Route(resolve)
    router.posts[verdicts.VERDICT] = render


async def give(asked: Interaction, *, worked: bool) -> None:
    answer_id, _, number = asked.value.partition("/")
    verdict = await verdicts.give(asked.bot.desk, answer_id, int(number), worked=worked, by=asked.user)
    if asked.surface != "message" or not verdict.posted:  # a modal hides the thread
        await asked.tell("Recorded", verdict_blocks(verdict))


async def resolve(asked: Interaction) -> None:
    ticket_id, _, fix_id = asked.value.partition("/")
    await verdicts.resolve_with(asked.bot.desk, ticket_id, fix_id, by=asked.user)


async def render(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        verdict = await verdicts.standing(tx, post.ticket_id, post.ref.partition("/")[0])
    return verdict_message(verdict) if verdict else None
