"""Showing that an answer is on its way. It is a courtesy: the answer never waits for it, and a failure is let go."""

import asyncio
import logging
import warnings
from collections.abc import Awaitable
from typing import TypeVar

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from bot.conversation import replies
from handlers.slack.bot import Bot
from memory.errors import describe_error
from memory.ledger.answers import Request

log = logging.getLogger(__name__)

# The SDK points to a successor that only an app with an agent pane may call.
warnings.filterwarnings("ignore", "assistant.threads.setStatus is deprecated")

Written = TypeVar("Written")

STATUS = "is searching its memory…"


async def shown_during(bot: Bot, asked: Request, answering: Awaitable[Written | None]) -> Written | None:
    """A reply clears the status. So we do, where none follows or it may have overtaken the status."""
    shown, written = asyncio.create_task(_show(bot, asked)), None
    try:
        written = await answering
    finally:
        is_cleared_by_reply = written is not None and shown.done()
        if (thread_ts := await shown) and not is_cleared_by_reply:
            await _set_status(bot, asked.channel, thread_ts, "")
    return written


async def _show(bot: Bot, asked: Request) -> str | None:
    """Only where a reply is certain to follow. Returns the thread, if Slack may be showing the status in it."""
    thread_ts = await replies.awaited_in(bot.desk, asked)
    if thread_ts is None:
        return None
    calls = [_set_status(bot, asked.channel, thread_ts, STATUS)]
    if asked.ts:
        calls.append(_tried(bot.client.reactions_add(channel=asked.channel, timestamp=asked.ts, name="eyes")))
    is_set, *_ = await asyncio.gather(*calls)
    return thread_ts if is_set else None


async def _set_status(bot: Bot, channel: str, thread_ts: str, status: str) -> bool:
    return await _tried(bot.client.assistant_threads_setStatus(channel_id=channel, thread_ts=thread_ts, status=status))


async def _tried(call: Awaitable[object]) -> bool:
    """False if Slack refused it. One whose answer was lost may have taken effect."""
    try:
        await call
    except (SlackApiError, ClientError, TimeoutError) as error:
        log.debug("can't show that an answer is coming: %s", describe_error(error))
        return not isinstance(error, SlackApiError)
    return True
