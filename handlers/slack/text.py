"""The one way that text reaches Slack: escaped, and cut to the limit of its field."""

import html
import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

Json = dict[str, Any]

SECTION_LIMIT = 3000


def escape(text: str, limit: int = SECTION_LIMIT) -> str:
    """Users' text for use inside mrkdwn, at most `limit` characters after escaping. It can ping and link nothing."""
    return fit(text[: limit + 1].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"), limit)


def line(text: str, limit: int = 200) -> str:
    """`escape`, on one line, so that it can't pass for a heading of ours."""
    return escape(" ".join(text[: limit * 4].split()), limit)


def fit(text: str, limit: int) -> str:
    """Cut with an ellipsis, at a space if one is near, and never inside an entity or a link."""
    if _length(text) <= limit:
        return text
    cut = text.encode("utf-16-le", "replace")[: 2 * (limit - 1)].decode("utf-16-le", "ignore")
    cut = re.sub(r"&[a-z]{0,3}$|<[^>]*$", "", cut)
    space = cut.rfind(" ", max(len(cut) - 20, len(cut) // 2))
    return (cut[:space] if space > cut.rfind(">") and space > 0 else cut).rstrip(" ,") + "…"


def mrkdwn(text: str, limit: int = SECTION_LIMIT) -> Json:
    """`text` is our own markup around escaped pieces. Verbatim, so that a bare `@here` stays text too."""
    return {"type": "mrkdwn", "text": fit(text, limit) or "–", "verbatim": True}


def plain(text: str, limit: int = 75) -> Json:
    """Raw text: Slack reads no markup here, so it needs no escaping."""
    return {"type": "plain_text", "text": fit(text.strip(), limit) or "–", "emoji": False}


def text_of(blocks: Iterable[Json]) -> str:
    """What a message's sections and footnotes say, without markup, for a terminal or a script."""
    said = [block.get("text") or block["elements"][0] for block in blocks if block["type"] in ("section", "context")]
    text = re.sub(r"<([^<>|]+)\|([^<>]*)>", r"\2 (\1)", "\n\n".join(one["text"] for one in said))
    return printable(html.unescape(re.sub(r"(?<!\S)([*_])(?=\S)([^\n]+?)\1(?![\w])", r"\2", text)))


def printable(text: str) -> str:
    """Without the control characters that could steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def day(when: date | datetime, zone: tzinfo | None = None) -> str:
    local = when.astimezone(zone) if isinstance(when, datetime) else when
    return f"{local.day} {local:%b %Y}"


def moment(when: datetime, zone: tzinfo) -> str:
    return f"{day(when, zone)}, {when.astimezone(zone):%H:%M}"


def duration(span: timedelta) -> str:
    minutes = max(int(span.total_seconds() // 60), 0)
    if minutes >= 48 * 60:
        return counted(minutes // (24 * 60), "day")
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def person(who: str) -> str:
    """A Slack user as a mention, which pings them in a new message; anyone else by name."""
    return f"<@{who}>" if is_user_id(who) else line(who, 80)


def is_user_id(who: str) -> bool:
    """An ID needs no digit. One without is told from a name in capitals by the two lengths that Slack issues."""
    return bool(re.fullmatch(r"[UW](?:(?=[A-Z]*\d)[A-Z0-9]{2,20}|[A-Z]{8}|[A-Z]{10})", who))


def link(url: str | None, label: str) -> str:
    """`url` is ours, never a user's. Without one, the label alone."""
    return f"<{url}|{line(label, 80)}>" if url else line(label, 80)


def dotted(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def _length(text: str) -> int:
    """Slack may count an emoji as two."""
    return len(text.encode("utf-16-le", "replace")) // 2
