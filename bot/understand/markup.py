"""What a Slack message says, as plain text. Live events and exports are both read here."""

import html
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

MAX_DEPTH = 20

TEAMMATE = "@teammate"
"""Stands in stored text for a mention of a person or a group."""

_OF_A_PREVIEW = ("original_url", "from_url", "is_msg_unfurl", "is_app_unfurl", "app_unfurl_url", "service_name")
_INLINE = {
    "text": "{text}",
    "raw_text": "{text}",
    "raw_number": "{text}",
    "date": "{fallback}",
    "emoji": ":{name}:",
    "link": "<{url}|{text}>",
    "user": "<@{user_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
    "channel": "<#{channel_id}>",
}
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
    """All that a post says, as markup: its text, blocks, tables, attachments, forwarded mail and snippets.

    Link previews are left out: nobody on the team wrote them, and Slack adds them later, as if by an edit.
    """
    text, from_app = _markup(post.get("text")), bool(post.get("bot_id"))
    parts = [text]
    for block in _objects(post.get("blocks")):
        said = _markup(block)
        # A person's `text` is their rich text over again. An app's may be only its notification.
        if block.get("type") != "rich_text" or not text or (from_app and not _words(said) <= _words(text)):
            parts.append(said)
    for attachment in _objects(post.get("attachments")):
        if attachment.get("is_share") or not any(attachment.get(key) for key in _OF_A_PREVIEW):
            parts += _attached(attachment)
    parts += map(_file, _objects(post.get("files")))
    return "\n".join(dict.fromkeys(filter(None, parts)))


def unread_files(post: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The post's files that `words_of` reads only in part, or not at all."""

    def is_whole(file: Mapping[str, Any]) -> bool:
        if _is_mail(file):
            return bool(file.get("plain_text"))
        is_cut = file.get("lines_more") or file.get("preview_is_truncated") or not file.get("preview")
        return file.get("mode") == "snippet" and bool(file.get("content") or not is_cut)

    return [file for file in _objects(post.get("files")) if not is_whole(file)]


def _is_mail(file: Mapping[str, Any]) -> bool:
    return "email" in (file.get("mode"), file.get("filetype"))


def _attached(attachment: Mapping[str, Any]) -> list[str]:
    """A forwarded message is an attachment, and so is a pasted table."""
    parts = [_markup(attachment.get(key)) for key in ("pretext", "title", "text", "fields")]
    forwarded = [one.get("message") for one in _objects(attachment.get("message_blocks"))]
    for block in (block for one in (attachment, *_objects(forwarded)) for block in _objects(one.get("blocks"))):
        parts += [] if block.get("type") == "rich_text" and attachment.get("text") else [_markup(block)]
    return [*parts, *map(_file, _objects(attachment.get("files")))]


def _file(file: Mapping[str, Any]) -> str:
    """Mail comes whole with its post. Of a snippet only the first lines do, unless its `content` was fetched."""
    if not _is_mail(file):
        return _escaped(file.get("content") or file.get("preview")) if file.get("mode") == "snippet" else ""
    senders = [f"From: {one.get('name') or ''} {one.get('address') or ''}" for one in _objects(file.get("from"))]
    lines = [*senders, file.get("subject"), file.get("plain_text") or file.get("preview_plain_text")]
    return "\n".join(filter(None, map(_escaped, lines)))


def _markup(node: object, depth: int = 0) -> str:
    """The words of a block, or of any part of one. Whatever has an unexpected shape says nothing."""
    if isinstance(node, str):
        return node
    if depth > MAX_DEPTH or not isinstance(node, dict | list):
        return ""

    def each(parts: object) -> list[str]:
        return [_markup(part, depth + 1) for part in parts] if isinstance(parts, list) else []

    if isinstance(node, list):
        return "\n".join(filter(None, each(node)))
    kind = str(node.get("type"))
    if kind in _INLINE:
        return _inline(kind, node)
    match kind:
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            return "".join(each(node.get("elements")))
        case "rich_text_list":
            return "\n".join(f"- {item}" for item in each(node.get("elements")))
        case "table" if isinstance(node.get("rows"), list):
            return "\n".join(" | ".join(each(row)) for row in node["rows"])
        case "actions" | "button" | "image" | "input":
            return ""
    if "value" in node:  # an attachment's field
        return ": ".join(filter(None, each([node.get("title"), node["value"]])))
    return _markup([node.get(key) for key in ("text", "fields", "elements")], depth + 1)


def _inline(kind: str, node: Mapping[str, Any]) -> str:
    """A piece of rich text, as Slack writes it in a post's `text`."""
    pieces = {key: _escaped(value) for key, value in node.items()}
    return _INLINE[kind].format_map(defaultdict(str, pieces)).replace("|>", ">")


def _objects(listed: object) -> list[Mapping[str, Any]]:
    return [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []


def _escaped(text: object) -> str:
    """Words that Slack sends as they were typed, so that nothing in them is taken for a mention or a link."""
    return html.escape(text, quote=False) if isinstance(text, str) else ""


def _words(markup: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", plain_text(markup)))
