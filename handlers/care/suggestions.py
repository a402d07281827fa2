"""The offer to save a promise or a preference."""

from bot.features import suggestions
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.views.care.actions import Care
from handlers.views.care.messages import suggestion_message
from memory.ledger import workspace
from memory.ledger.posts import Post
from memory.values import Promise


def register(router: Router) -> None:
    router.posts[suggestions.SUGGESTION] = render
    router.actions[Care.SAVE_SUGGESTION] = Route(save)
    router.actions[Care.DISMISS_SUGGESTION] = Route(dismiss)


async def render(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        offer = await suggestions.offer(tx, post.ref, bot.desk.timezone)
        if offer is None:
            return None
        owners = await workspace.team(tx, [one.owner for one in offer.promises.values() if isinstance(one, Promise)])
    return suggestion_message(offer, owners, bot.desk.today())


async def save(asked: Interaction) -> None:
    entry_id, _, slot = asked.value.partition("/")
    await suggestions.accept(asked.bot.desk, entry_id, slot, by=asked.user)


async def dismiss(asked: Interaction) -> None:
    await suggestions.dismiss(asked.bot.desk, asked.value)
