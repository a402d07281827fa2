"""From Slack's message events, and the posts in its history, to plain values."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from bot.understand.markup import mentioned, plain_text, unread_files, words_of
from handlers.slack.bot import Bot
from memory.errors import describe_error, slack_code
from memory.values import Message

log = logging.getLogger(__name__)

SNIPPET_SECONDS = 1.5
"""The event isn't acknowledged yet, and Slack waits three seconds."""
SNIPPET_CHARACTERS = 30_000
_SPOKEN = (None, "file_share", "thread_broadcast", "bot_message", "me_message")


def post_of(event: Mapping[str, Any]) -> Mapping[str, Any]:
    inner = {"message_changed": "message", "message_deleted": "previous_message"}.get(event.get("subtype") or "")
    return (event.get(inner) or {}) if inner else event


def message_of(event: Mapping[str, Any], bot_user_id: str, bot_id: str) -> Message | None:
    """The post that this event is about, in its new state. None for our own posts, joins and the like."""
    subtype, post = event.get("subtype"), post_of(event)
    ts = event.get("deleted_ts") or post.get("ts")
    if not ts or post.get("user") == bot_user_id or post.get("bot_id") == bot_id:
        return None
    place = (event["channel"], ts, post.get("thread_ts") or ts, post.get("user") or post.get("bot_id") or "")
    changed_at = event.get("event_ts") or event.get("ts") or ts
    if subtype == "message_deleted" or post.get("subtype") == "tombstone":
        return Message(*place, text="", version=changed_at, deleted=True)
    raw = words_of(post)
    if post.get("subtype") not in _SPOKEN or (
        subtype == "message_changed" and raw == words_of(event.get("previous_message") or {})
    ):
        return None  # a link preview or a reply count, not an edit
    called = mentioned(raw)
    # `edited.ts` has whole seconds, so it can't order two edits, and may lie before the post itself.
    edited_at = changed_at if subtype == "message_changed" else (post.get("edited") or {}).get("ts") or ts
    return Message(
        *place,
        text=plain_text(raw, bot_user_id),
        version=max(ts, edited_at),
        mentions_bot=f"@{bot_user_id}" in called,
        mentions_people=bool(called - {f"@{bot_user_id}"}),
        from_app=bool(post.get("bot_id")),
        has_files=bool(unread_files(post)),
    )


async def completed(bot: Bot, message: Message, post: Mapping[str, Any]) -> Message:
    """With what only another call can tell: the rest of a long snippet, and who is behind an app's post.

    A person who posts through an app is its author, and so meets the role check. An app's own post is its bot ID's.
    """
    if cut := [file["id"] for file in unread_files(post) if file.get("mode") == "snippet" and file.get("id")]:
        contents = dict(zip(cut, await asyncio.gather(*(_content(bot, one) for one in cut)), strict=True))
        post = {**post, "files": [file | {"content": contents.get(file.get("id"))} for file in post["files"]]}
        is_long = any(len(one) == SNIPPET_CHARACTERS for one in contents.values())
        text = plain_text(words_of(post), bot.user_id)
        message = replace(message, text=text, has_files=is_long or bool(unread_files(post)))
    if not message.from_app:
        return message
    if post.get("user") and not await _is_bot_user(bot, post["user"]):
        return replace(message, from_app=False)
    return replace(message, author=post["bot_id"])


async def _content(bot: Bot, file_id: str) -> str:
    """Empty if Slack won't give it, as without the `files:read` scope. The snippet's first lines must then do."""
    try:
        async with asyncio.timeout(SNIPPET_SECONDS):
            return str((await bot.client.files_info(file=file_id)).get("content") or "")[:SNIPPET_CHARACTERS]
    except (SlackApiError, ClientError, TimeoutError) as error:
        log.warning("can't read snippet %s: %s", file_id, describe_error(error))
        return ""


async def _is_bot_user(bot: Bot, user: str) -> bool:
    """Raises if Slack can't say now, so the event comes again. An unknown user is left to the role check."""
    if user not in bot.is_bot_user:
        try:
            bot.is_bot_user[user] = bool((await bot.client.users_info(user=user))["user"].get("is_bot"))
        except SlackApiError as error:
            if slack_code(error) != "user_not_found":
                raise
            return False
    return bot.is_bot_user[user]
