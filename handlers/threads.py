"""The jobs that follow a thread and answer in it."""

import asyncio
import logging
from contextlib import suppress

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from bot.conversation import replies, threads
from bot.conversation.replies import TicketChanged
from handlers.slack import team
from handlers.slack.bot import Bot
from handlers.slack.router import Router, Work
from memory.ledger import answers, messages, workspace
from memory.ledger.answers import Request
from memory.ledger.jobs import Job
from memory.ledger.workspace import Mode

log = logging.getLogger(__name__)

MOST_ATTEMPTS = 4


def register(router: Router) -> None:
    router.jobs[messages.THREAD] = Work(follow, live=16)
    router.jobs[answers.ANSWER] = Work(answer, live=64)


async def follow(bot: Bot, job: Job) -> None:
    channel, _, thread_ts = job.ref.partition("/")
    async with bot.desk.ledger.read() as tx:
        stored = await messages.of_thread(tx, channel, thread_ts)
    authors = {one.message.author for one in stored if not (one.message.from_app or one.message.deleted)}
    await team.meet(bot, authors)
    agents = {author for author in authors if await bot.access.role(author)}
    await threads.catch_up(bot.desk, channel, thread_ts, agents=agents, outsiders=authors - agents)


async def answer(bot: Bot, job: Job) -> float | None:
    asked = Request.of(job)
    sign = asyncio.create_task(_sign_of_life(bot, asked))
    try:
        if written := await replies.answer(bot.desk, asked):
            bot.on_answer(written)
    except TicketChanged:
        return 0
    except Exception:
        if job.attempts < MOST_ATTEMPTS:
            raise
        log.exception("giving up on answer %s", asked.answer_id)
        await replies.give_up(bot.desk, asked)
    finally:
        await sign
    return None


async def _sign_of_life(bot: Bot, asked: Request) -> None:
    """Only where a reply is certain to follow. It is a courtesy, so a failure is let go."""
    if asked.if_evidence or not asked.ts:
        return
    async with bot.desk.ledger.read() as tx:
        mode = (await workspace.channel(tx, asked.channel)).mode
    if mode is Mode.LIVE:
        with suppress(SlackApiError, ClientError, TimeoutError):
            await bot.client.reactions_add(channel=asked.channel, timestamp=asked.ts, name="eyes")
