"""The jobs that read Slack's history, a page at a time, for what the bot has missed."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.conversation import history, intake
from bot.conversation.history import Page, Shown
from bot.conversation.intake import Missed
from handlers.slack.bot import Bot
from handlers.slack.incoming import completed, message_of
from handlers.slack.refusals import retry_after
from handlers.slack.router import Router, Work
from memory.errors import describe_error, slack_code
from memory.ledger.history import CHANNEL, HOURLY, THREAD, ChannelRead, ThreadRead
from memory.ledger.jobs import Job, Priority
from memory.values.records import ts_of

log = logging.getLogger(__name__)

PAGE_SIZE = 200
BEGINNING_SECONDS = 75
"""How long a mention waits for its thread's beginning. An app that Slack allows one call a minute gets its turn."""
_GONE = ("not_in_channel", "channel_not_found", "thread_not_found")

Call = Callable[[], Awaitable[AsyncSlackResponse]]
Posts = Mapping[str, Mapping[str, Any]]


def register(router: Router) -> None:
    router.jobs[CHANNEL] = Work(read_channel, live=1)
    router.jobs[THREAD] = Work(read_thread, live=1)
    router.jobs[HOURLY] = Work(hourly)


async def catch_up(bot: Bot) -> None:
    """Call it whenever events have begun to arrive again."""
    await history.begin(bot.desk, bot.access.channels, outage=True)


async def hourly(bot: Bot, _: Job) -> float:
    await history.begin(bot.desk, bot.access.channels, outage=False)
    return history.HOUR.total_seconds()


async def read_channel(bot: Bot, job: Job) -> None:
    read = ChannelRead(**job.payload)
    call = partial(bot.client.conversations_history, channel=read.channel, latest=read.before or None, limit=PAGE_SIZE)
    if found := await _page(bot, read.channel, call):
        page, posts = found
        await _store(bot, read.channel, await history.missed_in_channel(bot.desk, read, page), posts)
        await history.go_on_in_channel(bot.desk, read, page)


async def read_thread(bot: Bot, job: Job) -> None:
    read = ThreadRead(**job.payload)
    replies = partial(bot.client.conversations_replies, channel=read.channel, ts=read.thread_ts, limit=PAGE_SIZE)

    async def call() -> AsyncSlackResponse:
        try:
            return await replies(cursor=read.cursor or None)
        except SlackApiError as error:
            if slack_code(error) != "invalid_cursor":
                raise
        return await replies()  # cursors expire

    if found := await _page(bot, read.channel, call, gives_way=job.priority is Priority.BACKGROUND):
        page, posts = found
        await _store(bot, read.channel, await history.missed_in_thread(bot.desk, read, page), posts)
        await history.go_on_in_thread(bot.desk, read, page)


async def read_beginning(bot: Bot, channel: str, thread_ts: str, agents: Collection[str]) -> bool:
    """Whether an agent has mentioned the bot in a thread whose beginning it lacked. It answers even without that."""
    mention = await history.mention_without_beginning(bot.desk, channel, thread_ts, agents)
    if mention is None:
        return False
    call = partial(bot.client.conversations_replies, channel=channel, ts=thread_ts, latest=mention, limit=PAGE_SIZE)
    try:
        async with asyncio.timeout(BEGINNING_SECONDS):
            found = await _page(bot, channel, call)
    except (SlackApiError, ClientError, TimeoutError) as error:
        log.warning("can't read the beginning of thread %s/%s: %s", channel, thread_ts, describe_error(error))
        return False
    if found:
        page, posts = found
        await _store(bot, channel, await history.missed_in_beginning(bot.desk, channel, page), posts)
    return True


async def _page(bot: Bot, channel: str, call: Call, *, gives_way: bool = False) -> tuple[Page, Posts] | None:
    """None if it is out of the bot's reach. A rate limit is waited out here, so the jobs behind this one wait too.

    A read that `gives_way` waits twice as long, which leaves calls for those that someone is waiting for.
    """
    while channel in bot.access.channels:
        asked_at = ts_of(datetime.now(UTC))
        try:
            reply = await call()
        except SlackApiError as error:
            if seconds := retry_after(error):
                await asyncio.sleep(seconds * (2 if gives_way else 1))
                continue
            if (reason := slack_code(error)) not in _GONE:
                raise
            log.warning("can't catch up in channel %s: %s", channel, reason)
            break
        posts = {post["ts"]: {**post, "channel": channel} for post in reply["messages"]}
        cursor = (reply.get("response_metadata") or {}).get("next_cursor") or ""
        return Page(
            [_shown(bot, post) for post in posts.values()], asked_at, bool(reply.get("has_more")), cursor
        ), posts
    return None


def _shown(bot: Bot, post: Mapping[str, Any]) -> Shown:
    is_ours = post.get("bot_id") == bot.bot_id
    return Shown(
        post["ts"],
        post.get("thread_ts") or post["ts"],
        message_of(post, bot.user_id, bot.bot_id),
        edited=(post.get("edited") or {}).get("ts") or "",
        post_id=(post.get("blocks") or [{}])[0].get("block_id", "") if is_ours else "",
        replies=post.get("reply_count") or 0,
        latest_reply=post.get("latest_reply") or "",
    )


async def _store(bot: Bot, channel: str, missed: Sequence[Missed], posts: Posts) -> None:
    """An event says whether its channel is shared. The history doesn't, so Slack is asked."""
    if missed:
        whole = [
            one
            if one.message.deleted
            else replace(one, message=await completed(bot, one.message, posts[one.message.ts]))
            for one in missed
        ]
        await intake.store_missed(bot.desk, whole, shared=await bot.access.is_shared(channel))
