"""A help desk's JSON record, flattened into columns and its comments."""

from collections.abc import Iterator, Mapping
from typing import Any

from seed.sources.layouts import meaning
from seed.sources.text import keyword

MAX_DEPTH = 4
_CONVERSATIONS = ("comments", "conversations", "conversationparts")


def flattened(record: Mapping[str, Any]) -> tuple[dict[str, object], list[dict[str, object]]]:
    """The record's values and each of its comments', nested ones under dotted names such as `requester.email`."""
    listed: list[object] = []
    flat = dict(_flatten(record, "", 1, listed))
    comments = [dict(_flatten(one, "", 1, [])) if isinstance(one, dict) else {"text": one} for one in listed]
    # Zendesk's API gives no address for the requester, but a mail that they sent in themselves has one.
    if record.get("submitter_id") == record.get("requester_id") and "via.source.from.address" in flat:
        flat["sender_email"] = flat["via.source.from.address"]
    # Intercom's customer is the first of them to write: the team may have opened the conversation.
    if "source.author.type" in flat:
        opening = {key.removeprefix("source."): value for key, value in flat.items() if key.startswith("source.")}
        theirs = (one for one in [opening, *comments] if meaning("role", str(one.get("author.type"))) == "customer")
        first = next(theirs, {})
        flat |= {f"sender_{key}": first.get(f"author.{key}") for key in ("id", "name", "email")}
    return flat, comments


def _flatten(
    record: Mapping[str, Any], prefix: str, depth: int, comments: list[object]
) -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            if value.get("type") == "doc":
                yield prefix + key, _document(value).strip()
            elif depth < MAX_DEPTH:
                yield from _flatten(value, f"{prefix}{key}.", depth + 1, comments)
        elif not isinstance(value, list):
            yield prefix + key, value
        elif keyword(key) in _CONVERSATIONS and prefix in ("", "conversation_parts.", "fields.comment."):
            comments += [one for one in value if isinstance(one, dict | str)]
        elif all(isinstance(item, dict) and "id" in item for item in value) and value:
            # Zendesk's custom fields: [{"id": 360001, "value": "Archer C6"}]
            custom = {str(item["id"]): item.get("value") for item in value}
            yield from _flatten(custom, f"{prefix}{key}.", MAX_DEPTH, [])
        else:
            yield prefix + key, "; ".join(str(item) for item in value if isinstance(item, str | int))


def _document(node: object, depth: int = 0) -> str:
    """The text of an Atlassian document, as Jira's API gives descriptions and comments."""
    if not isinstance(node, dict) or depth > 20:
        return ""
    inner = node["content"] if isinstance(node.get("content"), list) else []
    text = str(node.get("text", "")) + "".join(_document(one, depth + 1) for one in inner)
    return text + "\n" * (node.get("type") in ("paragraph", "heading", "codeBlock", "hardBreak"))
