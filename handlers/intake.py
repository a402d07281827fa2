"""Storing events before they are acknowledged: if the write fails there is no ack, and Slack sends them again."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp

from bot.desk import listening
from bot.desk.posting import Notice, notify
from handlers.bot import Bot
from handlers.incoming import message_of
from memory.erasure import tombstones
from memory.ledger import messages, workspace

CHECK_MARKS = ("white_check_mark", "heavy_check_mark", "ballot_box_with_check")


def store_events(app: AsyncApp, bot: Bot) -> None:
    async def store(body: Mapping[str, Any], next_: Callable[[], Awaitable[None]]) -> BoltResponse | None:
        event = body.get("event") or {}
        if event.get("type") in ("message", "app_mention"):
            await _store_message(bot, event, shared=bool(body.get("is_ext_shared_channel")))
        elif event.get("type") == "reaction_added":
            await _store_reaction(bot, event, shared=bool(body.get("is_ext_shared_channel")))
        else:
            await next_()
            return None
        return BoltResponse(status=200, body="")

    app.use(store)


async def _store_message(bot: Bot, event: Mapping[str, Any], *, shared: bool) -> None:
    message = message_of(event, bot.user_id, bot.bot_id)
    if message is None:
        return
    is_ours = message.channel in bot.access.channels
    if not (is_ours or message.mentions_bot):
        return
    async with bot.desk.ledger.write() as tx:
        if is_ours and shared:
            await workspace.change_channel(tx, message.channel, shared=True)
        if await tombstones.is_erased_thread(tx, message.channel, message.thread_ts):
            if message.mentions_bot and message.version == message.ts != message.thread_ts:
                await notify(tx, message, Notice.ERASED)
        elif is_ours and (message.deleted or not shared):
            await messages.store(tx, message)
        elif message.mentions_bot:
            await notify(tx, message, Notice.SHARED_CHANNEL if shared else Notice.WRONG_CHANNEL)


async def _store_reaction(bot: Bot, event: Mapping[str, Any], *, shared: bool) -> None:
    item = event.get("item") or {}
    is_ours = item.get("channel") in bot.access.channels and not shared
    if is_ours and event.get("reaction") in CHECK_MARKS and await bot.access.role(event["user"]):
        await listening.see_check_mark(bot.desk, item["channel"], item["ts"])
