"""JSON records, Zendesk's and Freshdesk's among them, flattened into columns and a conversation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from seed.faults import BadRow
from seed.sources.text import cell, keyword
from seed.values import Role

MAX_DEPTH = 4
SOLVED = frozenset({"solved", "closed", "resolved", "done", "completed", "4", "5"})  # Freshdesk's API counts.
_CONVERSATIONS = ("comments", "conversations")
_BODIES = ("plain_body", "body_text", "body", "html_body", "text")


@dataclass(frozen=True, slots=True)
class Posted:
    """A comment as the export spells it, with its markup and its date not yet read."""

    text: str
    at: str = ""
    role: Role = Role.UNKNOWN


def columns(record: Mapping[str, Any]) -> dict[str, object]:
    """Nested values under dotted names, such as `requester.email`."""
    flat = dict(_flatten({key: value for key, value in record.items() if not _is_conversation(key, value)}, "", 1))
    # Zendesk's API gives no address for the requester, but a mail that they sent in themselves has one.
    if record.get("submitter_id") == record.get("requester_id") and "via.source.from.address" in flat:
        flat["sender_email"] = flat["via.source.from.address"]
    return flat


def _is_conversation(key: str, value: object) -> bool:
    return keyword(key) in _CONVERSATIONS and isinstance(value, list)


def _flatten(record: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            if depth < MAX_DEPTH:
                yield from _flatten(value, f"{prefix}{key}.", depth + 1)
        elif not isinstance(value, list):
            yield prefix + key, value
        elif all(isinstance(item, dict) and "id" in item for item in value) and value:
            # Zendesk's custom fields: [{"id": 360001, "value": "Archer C6"}]
            yield from _flatten({str(item["id"]): item.get("value") for item in value}, f"{prefix}{key}.", MAX_DEPTH)
        else:
            yield prefix + key, "; ".join(str(item) for item in value if isinstance(item, str | int))


def conversation(record: Mapping[str, Any]) -> tuple[tuple[Posted, ...], tuple[str, ...]]:
    """A ticket's comments, and what the export says is missing from them. Raises BadRow for spam and deleted ones."""
    if record.get("spam") is True or record.get("deleted") is True or record.get("status") == "deleted":
        raise BadRow("the help desk marks it as spam or deleted")
    requester = record.get("requester")
    requester_id = record.get("requester_id") or (requester.get("id") if isinstance(requester, dict) else None)
    comments, warnings = [], []
    for item in (item for key, value in record.items() if _is_conversation(key, value) for item in value):
        if not isinstance(item, dict):
            comments.append(Posted(cell(item) if isinstance(item, str) else ""))
        elif item.get("error"):
            warnings.append(f"the export left out some of its comments ({cell(item['error'])[:60]})")
        else:
            text = next((cell(item[key]) for key in _BODIES if item.get(key) and isinstance(item[key], str)), "")
            comments.append(Posted(text, cell(item.get("created_at")), _role(item, requester_id)))
    return tuple(comment for comment in comments if comment.text), tuple(warnings)


def _role(comment: Mapping[str, Any], requester_id: object) -> Role:
    if isinstance(comment.get("incoming"), bool):
        return Role.CUSTOMER if comment["incoming"] else Role.AGENT
    if comment.get("public") is False:
        return Role.AGENT
    author = comment.get("author_id")
    if author is None or requester_id is None or author == -1:  # -1 is Zendesk's own automation.
        return Role.UNKNOWN
    return Role.CUSTOMER if author == requester_id else Role.AGENT
