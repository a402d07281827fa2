"""The jobs that can't succeed, in the admin's App Home, and the direct message about a reply that Slack refused."""

from bot.features import dead_letters, outbox
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, actions, button, section
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.screens import LONG_PAGE, Page, listed
from handlers.slack.text import Json, dotted, line, link, moment
from memory.ledger.posts import Post

RETRY = "job.retry"
RETRY_ALL = "job.retry_all"
DROP = "job.drop"


def register(router: Router) -> None:
    router.posts[dead_letters.UNDELIVERED] = render_undelivered
    for action, handle in ((RETRY, retry), (RETRY_ALL, retry_all), (DROP, drop)):
        router.actions[action] = Route(handle, Role.ADMIN, changes_home=True)


async def retry(asked: Interaction) -> None:
    await dead_letters.retry(asked.bot.desk.ledger, [asked.value], by=asked.user)


async def retry_all(asked: Interaction) -> None:
    await dead_letters.retry(asked.bot.desk.ledger, None, by=asked.user)


async def drop(asked: Interaction) -> None:
    await dead_letters.drop(asked.bot.desk.ledger, [asked.value], by=asked.user)


async def failures_section(page: Page) -> list[Json]:
    desk, blocks = page.bot.desk, []
    rows, _ = page.show(await dead_letters.listing(desk, page.window(LONG_PAGE)))
    for one in rows:
        about = dotted(line(one.key), moment(one.failed_at, desk.timezone), "" if one.stopped else "I keep trying")
        buttons = [button("Retry", RETRY, one.key), *([button("Drop", DROP, one.key)] if one.stopped else [])]
        blocks += [section(f"*{line(one.reason, 300)}*\n{about}"), actions(*buttons)]
    above = [section("Mend the cause, then retry.", button("Retry all", RETRY_ALL))] if rows else []
    return listed("Dead letters", blocks, empty="No job has failed for good.", above=above)


async def render_undelivered(bot: Bot, post: Post) -> Rendered | None:
    code, _, post_id = post.ref.partition("/")
    refused = await outbox.get(bot.desk, post_id)
    if refused is None or refused.ts or refused.withdrawn:
        return None
    thread = link(bot.message_url(refused.channel, refused.thread_ts or ""), "your thread")
    said = f"I couldn't post my reply in {thread}: Slack said `{code}`. Ask in another thread, or tell an admin."
    return Rendered("I couldn't post my reply", [section(said)])
