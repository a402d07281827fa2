"""Storing events before they are acknowledged: if the write fails there is no ack, and Slack sends them again."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp

from bot.conversation import threads
from bot.features.notices import Notice, notify
from handlers.slack.bot import Bot
from handlers.slack.incoming import message_of
from memory.ledger import Transaction, hurry, messages, workspace
from memory.privacy.erasure import tombstones
from memory.values import Message

CHECK_MARKS = ("white_check_mark", "heavy_check_mark", "ballot_box_with_check")


def store_events(app: AsyncApp, bot: Bot) -> None:
    inbox = _Inbox(bot)

    async def store(body: Mapping[str, Any], next_: Callable[[], Awaitable[None]]) -> BoltResponse | None:
        hurry()  # Slack waits three seconds for any request, however many jobs are waiting to write
        event, shared = body.get("event") or {}, bool(body.get("is_ext_shared_channel"))
        if event.get("type") in ("message", "app_mention"):
            message = message_of(event, bot.user_id, bot.bot_id)
            if message and (message.channel in bot.access.channels or message.mentions_bot):
                await inbox.store(message, shared=shared)
        elif event.get("type") == "reaction_added":
            await _store_reaction(bot, event, shared=shared)
        else:
            await next_()
            return None
        return BoltResponse(status=200, body="")

    app.use(store)


class _Inbox:
    """Messages that come while one waits for its turn to write share its transaction, so a burst waits only once."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._waiting: list[tuple[Message, bool]] = []
        self._writing: asyncio.Task[None] | None = None

    async def store(self, message: Message, *, shared: bool) -> None:
        """Returns once it is committed."""
        if self._writing is None or self._writing.done():
            self._waiting = []
            self._writing = asyncio.create_task(self._write(self._waiting))
        self._waiting.append((message, shared))
        await asyncio.shield(self._writing)

    async def _write(self, waiting: list[tuple[Message, bool]]) -> None:
        async with self._bot.desk.ledger.write() as tx:
            self._writing = None
            for message, shared in waiting:
                await _store_message(tx, message, is_ours=message.channel in self._bot.access.channels, shared=shared)


async def _store_message(tx: Transaction, message: Message, *, is_ours: bool, shared: bool) -> None:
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
        await threads.see_check_mark(bot.desk, item["channel"], item["ts"])
