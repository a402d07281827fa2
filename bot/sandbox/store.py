"""Everything in the workspace, held in memory, and the record of what the app did."""

import asyncio
import secrets
import time
from dataclasses import dataclass, field

from bot.sandbox import forms
from bot.sandbox.directory import APP, BOT, TEAM, Channel, Directory, new_id
from bot.sandbox.installation import Installation
from bot.sandbox.refusal import Json, RefusedError


@dataclass(eq=False)
class Post:
    """A message. `data` is in Slack's shape; `only_for` is the reader of an ephemeral one."""

    channel: Channel
    data: Json
    only_for: str | None = None
    deleted: bool = False
    replies: list["Post"] = field(default_factory=list)
    values_by_user: dict[str, forms.Values] = field(default_factory=dict)
    locked: bool = False
    """An admin has closed its thread to replies."""
    status: str = ""
    """What the app says it is doing in this message's thread."""

    @property
    def ts(self) -> str:
        return str(self.data["ts"])

    @property
    def thread_ts(self) -> str:
        """The ts of its thread's first message, which may be its own."""
        return str(self.data.get("thread_ts", self.ts))

    @property
    def in_channel(self) -> bool:
        """Whether it shows in the channel itself, and not only in a thread."""
        return self.thread_ts == self.ts or self.data.get("subtype") == "thread_broadcast"

    @property
    def by_app(self) -> bool:
        return self.data.get("bot_id") == BOT

    def wire(self, *, metadata: bool = True) -> Json:
        message = {name: value for name, value in self.data.items() if metadata or name != "metadata"}
        if self.replies:
            users = list(dict.fromkeys(reply.data["user"] for reply in self.replies if "user" in reply.data))
            message |= {"thread_ts": self.ts, "reply_count": len(self.replies), "reply_users": users}
            message["latest_reply"] = self.replies[-1].ts
        return message


@dataclass(eq=False)
class View:
    """A modal or an App Home, with what its user has entered."""

    user: str
    id: str = field(default_factory=lambda: new_id("V"))
    below: "View | None" = None
    data: Json = field(default_factory=dict)
    values: forms.Values = field(default_factory=dict)
    hash: str = ""

    def show(self, view: Json) -> "View":
        self.data = view | {"blocks": forms.with_ids(view["blocks"])}
        self.values = forms.carried_over(self.data["blocks"], self.values)
        self.hash = f"{int(time.time())}.{secrets.token_hex(4)}"
        return self

    @property
    def root(self) -> "View":
        return self.below.root if self.below else self

    def wire(self) -> Json:
        return {
            "private_metadata": "",
            "callback_id": "",
            "external_id": "",
            **self.data,
            "id": self.id,
            "team_id": TEAM,
            "app_id": APP,
            "bot_id": BOT,
            "hash": self.hash,
            "state": forms.state(self.data["blocks"], self.values),
            "root_view_id": self.root.id,
            "previous_view_id": self.below.id if self.below else None,
        }


@dataclass
class Trigger:
    user: str
    issued: float = field(default_factory=time.monotonic)
    used: bool = False


@dataclass
class ResponseUrl:
    user: str
    channel: Channel
    source: Post | None
    issued: float = field(default_factory=time.monotonic)
    uses: int = 0


@dataclass
class File:
    name: str
    content: bytes | None = None
    id: str = field(default_factory=lambda: new_id("F"))
    shared: bool = False

    @property
    def text(self) -> str:
        """Empty unless it is a text file."""
        is_text = self.name.endswith((".txt", ".log"))
        return (self.content or b"").decode(errors="replace") if is_text else ""


@dataclass
class Call:
    """One Web API call. `error` is set if it failed, by a refusal or by a planned fault."""

    method: str
    args: Json
    error: str | None = None
    at: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Refusal:
    method: str
    error: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ping:
    """`target` is a user ID, a group ID, `here`, `channel` or `everyone`."""

    target: str
    channel: str
    ts: str


class Store:
    def __init__(self, app: Installation) -> None:
        self.app = app
        self.directory = Directory.fictional(app.name)
        self.url = ""
        # Slack's three seconds, for an acknowledgement and for a trigger.
        self.patience = 3.0
        self.posts: dict[str, Post] = {}
        self.modals: dict[str, list[View]] = {}
        self.homes: dict[str, View] = {}
        self.triggers: dict[str, Trigger] = {}
        self.response_urls: dict[str, ResponseUrl] = {}
        self.files: dict[str, File] = {}
        # The names of other apps, by bot ID.
        self.apps: dict[str, str] = {}
        self.calls: list[Call] = []
        self.refusals: list[Refusal] = []
        self.pings: list[Ping] = []
        self.changed = asyncio.Event()
        self._last_microsecond = 0

    def touch(self) -> None:
        """Wakes whoever waits on `changed`."""
        self.changed.set()
        self.changed = asyncio.Event()

    def refused(self, method: str, refusal: RefusedError) -> None:
        self.refusals.append(Refusal(method, refusal.error, refusal.details))

    def next_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        seconds, microseconds = divmod(self._last_microsecond, 1_000_000)
        return f"{seconds}.{microseconds:06d}"

    def post(self, channel: Channel, ts: object, *, error: str = "message_not_found") -> Post:
        """A message that the whole channel can see."""
        post = self.posts.get(ts) if isinstance(ts, str) else None
        if post is None or post.channel is not channel or post.only_for:
            raise RefusedError(error)
        return post

    def root(self, channel: Channel, ts: object) -> Post:
        """The first message of the thread that `ts` is in."""
        return self.posts[self.post(channel, ts, error="thread_not_found").thread_ts]

    def seen_by(self, user: str, ts: str) -> Post:
        post = self.posts.get(ts)
        if post is None or post.only_for not in (None, user):
            raise RefusedError("message_not_found")
        self.directory.channel(post.channel.id, user)
        return post

    def view(self, user: str, view_id: str) -> View:
        """The person's App Home or topmost modal; the ones beneath cannot be touched."""
        for view in (*self.modals.get(user, [])[-1:], self.homes.get(user)):
            if view and view.id == view_id:
                return view
        raise RefusedError("not_found", "That view is no longer in front.")

    def permalink(self, post: Post) -> str:
        link = f"{self.url}/archives/{post.channel.id}/p{post.ts.replace('.', '')}"
        return link if post.thread_ts == post.ts else f"{link}?thread_ts={post.thread_ts}&cid={post.channel.id}"
