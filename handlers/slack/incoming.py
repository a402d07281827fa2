"""From Slack's message events to plain values."""

from collections.abc import Mapping
from typing import Any

from bot.understand.markup import mentioned, plain_text, words_of
from memory.values import Message

_SPOKEN = (None, "file_share", "thread_broadcast", "bot_message", "me_message")


def message_of(event: Mapping[str, Any], bot_user_id: str, bot_id: str) -> Message | None:
    """The post that this event is about, in its new state. None for our own posts, joins and the like."""
    subtype = event.get("subtype")
    post = {"message_changed": event.get("message"), "message_deleted": event.get("previous_message") or {}}.get(
        subtype or "", event
    )
    ts = event.get("deleted_ts") or (post or {}).get("ts")
    if post is None or not ts or post.get("user") == bot_user_id or post.get("bot_id") == bot_id:
        return None
    place = (event["channel"], ts, post.get("thread_ts") or ts, post.get("user") or post.get("bot_id") or "")
    if subtype == "message_deleted" or post.get("subtype") == "tombstone":
        return Message(*place, text="", version=event.get("event_ts") or event["ts"], deleted=True)
    raw = words_of(post)
    if post.get("subtype") not in _SPOKEN or (
        subtype == "message_changed" and raw == words_of(event.get("previous_message") or {})
    ):
        return None  # a link preview or a reply count, not an edit
    called = mentioned(raw)
    return Message(
        *place,
        text=plain_text(raw, bot_user_id),
        version=(post.get("edited") or {}).get("ts") or (event["ts"] if subtype == "message_changed" else ts),
        mentions_bot=f"@{bot_user_id}" in called,
        mentions_people=bool(called - {f"@{bot_user_id}"}),
        from_app=bool(post.get("bot_id")),
        has_files=bool(post.get("files")),
    )
