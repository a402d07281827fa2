"""JSON records, Zendesk's and Freshdesk's among them, flattened into columns and a conversation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from seed.faults import BadRow
from seed.text import cell, keyword

MAX_DEPTH = 4
SOLVED = frozenset({"solved", "closed", "resolved", "done", "completed", "4", "5"})  # Freshdesk's API counts.
_CONVERSATIONS = ("comments", "conversations")
_BODIES = ("plain_body", "body_text", "body", "html_body", "text")


@dataclass(frozen=True, slots=True)
class Comment:
    """One message on a help desk's ticket. `by_agent` is None where the export doesn't say who wrote it."""

    text: str
    at: str = ""
    by_agent: bool | None = None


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


def conversation(record: Mapping[str, Any]) -> tuple[tuple[Comment, ...], tuple[str, ...]]:
    """A ticket's comments, and what the export says is missing from them. Raises BadRow for spam and deleted ones."""
    if record.get("spam") is True or record.get("deleted") is True or record.get("status") == "deleted":
        raise BadRow("the help desk marks it as spam or deleted")
    requester = record.get("requester")
    requester_id = record.get("requester_id") or (requester.get("id") if isinstance(requester, dict) else None)
    comments, warnings = [], []
    for item in (item for key, value in record.items() if _is_conversation(key, value) for item in value):
        if not isinstance(item, dict):
            comments.append(Comment(cell(item) if isinstance(item, str) else ""))
        elif item.get("error"):
            warnings.append(f"the export left out some of its comments ({cell(item['error'])[:60]})")
        else:
            text = next((cell(item[key]) for key in _BODIES if item.get(key) and isinstance(item[key], str)), "")
            comments.append(Comment(text, cell(item.get("created_at")), _by_agent(item, requester_id)))
    return tuple(comment for comment in comments if comment.text), tuple(warnings)


def _by_agent(comment: Mapping[str, Any], requester_id: object) -> bool | None:
    if isinstance(comment.get("incoming"), bool):
        return not comment["incoming"]
    if comment.get("public") is False:
        return True
    author = comment.get("author_id")
    if author is None or requester_id is None or author == -1:  # -1 is Zendesk's own automation.
        return None
    return bool(author != requester_id)
