"""What Slack does to text: it links what people type, and pings whoever a message mentions."""

import html
import re
from collections.abc import Iterator

from bot.sandbox.directory import Directory
from bot.sandbox.emoji import NAMES
from bot.sandbox.refusal import Json

_BROADCASTS = ("here", "channel", "everyone")
_LINKABLE = "|".join(
    (
        r"(?P<url>\bhttps?://[^\s<>|]*[^\s<>|.,;:!?)'\"*])",
        r"(?P<email>(?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]+(?:\.[a-z\d-]+)+)",
        (
            r"(?P<host>(?<![\w.@/-])(?:(?:[a-z\d-]{1,63}\.){1,8}(?:com|net|org|in|io|co|dev)|\d{1,3}(?:\.\d{1,3}){3})"
            r"(?![\w-]|\.\w))"
        ),
        r"(?P<phone>(?<![\w.+/:#-])(?<!\d )(?!\d{4}-\d\d-\d\d)\+?\d(?:[ -]?\d){9,12}(?!\w|[ .:/-]\d))",
        "(?P<emoji>" + "|".join(NAMES) + ")",
    )
)
_TOKEN = re.compile(r"<(?:@(\w+)|!(here|channel|everyone)|!subteam\^(\w+))(?:\|[^<>]*)?>")
_BARE = re.compile(r"(?<![\w@])@([\w-]+)")


def _mentions(directory: Directory) -> dict[str, str]:
    tokens = {f"@{word}": f"<!{word}>" for word in _BROADCASTS}
    for user in directory.users.values():
        tokens[f"@{user.name.lower()}"] = f"<@{user.id}>"
        tokens.setdefault(f"@{user.handle}", f"<@{user.id}>")
    for group in directory.groups.values():
        tokens[f"@{group.handle.lower()}"] = f"<!subteam^{group.id}|@{group.handle}>"
    for channel in directory.channels.values():
        if not channel.direct_with:
            tokens[f"#{channel.name.lower()}"] = f"<#{channel.id}|{channel.name}>"
    return tokens


def as_sent(typed: str, directory: Directory) -> str:
    """Typed text as an app receives it: escaped, with links, mentions and emoji as tokens."""
    mentions = _mentions(directory)
    names = "|".join(re.escape(name) for name in sorted(mentions, key=len, reverse=True))

    def convert(match: re.Match[str]) -> str:
        found = html.escape(match[0], quote=False)
        if match.lastgroup == "mention":
            return mentions.get(match[0].lower(), found)
        if match.lastgroup == "emoji":
            return f":{NAMES[match[0]]}:"
        return {
            "url": f"<{found}>",
            "email": f"<mailto:{found}|{found}>",
            "host": f"<http://{found}|{found}>",
            "phone": f"<tel:{re.sub('[ -]', '', found)}|{found}>",
        }.get(match.lastgroup or "", found)

    return re.sub(rf"{_LINKABLE}|(?P<mention>(?<!\w)(?:{names})(?![\w-]))|[&<>]", convert, typed, flags=re.IGNORECASE)


def text_objects(value: object) -> Iterator[Json]:
    """Every text object in some blocks, in order."""
    if isinstance(value, dict) and value.get("type") in ("mrkdwn", "plain_text"):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from text_objects(child)


def pinged(message: Json, directory: Directory, *, parsed: bool) -> set[str]:
    """User IDs, group IDs and `here`, `channel` or `everyone`. `parsed` says that bare names in `text` are live."""
    bare = {group.handle: group.id for group in directory.groups.values()} | {word: word for word in _BROADCASTS}
    texts = [(message.get("text", ""), parsed)]
    texts += [(t["text"], not t.get("verbatim")) for t in text_objects(message.get("blocks")) if t["type"] == "mrkdwn"]
    targets: set[str] = set()
    for text, live in texts:
        targets.update("".join(groups) for groups in _TOKEN.findall(text))
        if live:
            targets.update(bare[name] for name in _BARE.findall(text.lower()) if name in bare)
    return targets
