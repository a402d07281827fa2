"""Storing events before they are acknowledged: if the write fails there is no ack, and Slack sends them again."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp

from bot.conversation.intake import Inbox
from bot.features import resolutions
from handlers.slack.bot import Bot
from handlers.slack.incoming import completed, message_of, post_of
from memory.ledger import hurry
from memory.values.records import is_direct

CHECK_MARKS = ("white_check_mark", "heavy_check_mark", "ballot_box_with_check")


def store_events(app: AsyncApp, bot: Bot) -> None:
    inbox = Inbox(bot.desk, bot.access.channels)

    async def store(body: Mapping[str, Any], next_: Callable[[], Awaitable[None]]) -> BoltResponse | None:
        hurry()  # Slack waits three seconds for any request, however many jobs are waiting to write
        event, shared = body.get("event") or {}, bool(body.get("is_ext_shared_channel"))
        if event.get("type") in ("message", "app_mention"):
            message = message_of(event, bot.user_id, bot.bot_id)
            if message and (
                message.channel in bot.access.channels or is_direct(message.channel) or message.mentions_bot
            ):
                is_kept = not (shared or message.deleted)
                await inbox.store(await completed(bot, message, post_of(event)) if is_kept else message, shared=shared)
        elif event.get("type") == "reaction_added":
            await _store_reaction(bot, event, shared=shared)
        else:
            await next_()
            return None
        return BoltResponse(status=200, body="")

    app.use(store)


async def _store_reaction(bot: Bot, event: Mapping[str, Any], *, shared: bool) -> None:
    item = event.get("item") or {}
    is_ours = item.get("channel") in bot.access.channels and not shared
    if is_ours and event.get("reaction") in CHECK_MARKS and await bot.access.role(event["user"]):
        await resolutions.see_check_mark(bot.desk, item["channel"], item["ts"])
