"""What a Slack message says, as plain text. Live events and exports are both read here."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from bot.understand.cues import TEAMMATE

_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def plain_text(text: str, *bots: str) -> str:
    """The text as it was typed, less mentions of `bots`: Slack's links unwrapped, its entities decoded."""

    def unwrap(token: re.Match[str]) -> str:
        target, label = token[1], token[2]
        if target[0] == "@":
            return "" if target[1:] in bots else TEAMMATE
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


def mentioned(text: str) -> set[str]:
    """Whom the markup calls on: `@U123` for a user, `!here` or `!subteam^S123` for a group."""
    return {token[1] for token in _TOKEN.finditer(text) if token[1][0] in "@!" and not token[1].startswith("!date")}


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
