"""From Slack's message events to plain values."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from bot.understand.cues import TEAMMATE
from memory.values import Message

_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_SPOKEN = (None, "file_share", "thread_broadcast", "bot_message", "me_message")


def plain_text(text: str, bot_user_id: str = "") -> str:
    """The text as it was typed, less the bot's own mention: Slack's links unwrapped, its entities decoded."""

    def unwrap(token: re.Match[str]) -> str:
        target, label = token[1], token[2]
        if target[0] == "@":
            return "" if target[1:] == bot_user_id else TEAMMATE
        if target[0] == "!":
            return label if target.startswith("!date") and label else TEAMMATE
        if target[0] == "#":
            return f"#{label or 'channel'}"
        if target.startswith(("mailto:", "tel:")):
            address = target.partition(":")[2]
            spells_it = label and ("@" in label or sum(map(str.isdigit, label)) >= min(len(address) - 1, 10))
            return label if spells_it else address
        return target if not label else label if label in target else f"{label} ({target})"

    text = _TOKEN.sub(unwrap, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return re.sub(r"^[\s,:]+(?=\s)|^,", "", text).strip()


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
    mentioned = {token[1] for token in _TOKEN.finditer(raw) if token[1][0] in "@!" and not token[1].startswith("!date")}
    return Message(
        *place,
        text=plain_text(raw, bot_user_id),
        version=(post.get("edited") or {}).get("ts") or (event["ts"] if subtype == "message_changed" else ts),
        mentions_bot=f"@{bot_user_id}" in mentioned,
        mentions_people=bool(mentioned - {f"@{bot_user_id}"}),
        from_app=bool(post.get("bot_id")),
        has_files=bool(post.get("files")),
    )


def words_of(post: Mapping[str, Any]) -> str:
    """A post's markup. An app's form has its fields in blocks or attachments; a forwarded post is an attachment."""
    parts = [post.get("text") or ""]
    if post.get("bot_id"):
        parts += _texts([block for block in post.get("blocks") or [] if block.get("type") != "rich_text"])
    parts += _texts([one for one in post.get("attachments") or [] if post.get("bot_id") or one.get("is_share")])
    return "\n".join(dict.fromkeys(filter(None, parts)))


def _texts(blocks: list[Mapping[str, Any]]) -> Iterator[str]:
    for block in blocks:
        for text in (block.get("text"), *(block.get("fields") or [])):
            yield text if isinstance(text, str) else str((text or {}).get("text") or (text or {}).get("value") or "")
