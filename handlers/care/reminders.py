"""The direct message that tells a promise's owner that it is due."""

from bot.features import promises as promising
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.router import Router, Work
from handlers.slack.text import is_user_id
from handlers.views.care.messages import handed_over_message, reminder_message
from memory.ledger import customers, now, promises, workspace
from memory.ledger.jobs import Job
from memory.ledger.posts import Post
from memory.values import PromiseState

ROUND_SECONDS = 15


def register(router: Router) -> None:
    router.jobs[promising.REMINDER] = Work(remind, periodic=True)
    router.posts[promising.REMINDER] = render


async def remind(bot: Bot, _: Job) -> float:
    """Each round sends only a few, so that an imported backlog stays within Slack's rate limits."""
    await promising.remind(bot.desk, now(), is_user_id)
    return ROUND_SECONDS


async def render(bot: Bot, post: Post) -> Rendered | None:
    addressee, today = promising.addressee(post), bot.desk.today()
    async with bot.desk.ledger.read() as tx:
        promise = await promises.get(tx, post.ref)
        customer = await customers.get(tx, promise.subject_key) if promise else None
        if promise is None or customer is None:
            return None
        owners, urls = await workspace.team(tx, [promise.owner]), await bot.thread_urls(tx, [promise.ticket_id])
    is_theirs = promise.owner == addressee
    is_due = promise.state is PromiseState.OPEN and promise.due is not None and promise.due <= today
    if (post.ts is None and not (is_theirs and is_due)) or not await bot.access.role(addressee):
        return None
    if not is_theirs:
        return handed_over_message(promise, customer, today)
    return reminder_message(promise, customer, owners, today, urls.get(promise.ticket_id or ""))
