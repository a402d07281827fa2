"""Changes to a channel's messages, whoever makes them, each with the events that Slack sends for it."""

import asyncio
import mimetypes
from urllib.parse import quote

from bot.sandbox import forms
from bot.sandbox.delivery import Delivery
from bot.sandbox.directory import APP, BOT, BOT_USER, TEAM, Channel
from bot.sandbox.limits import check_blocks
from bot.sandbox.refusal import Json, RefusedError
from bot.sandbox.store import File, Ping, Post, Store
from bot.sandbox.text import pinged

POST_CHARACTERS = 40_000
STATUS_SECONDS = 120
PREVIEW_LINES = 5
_SUBSCRIPTIONS = {"channel": "message.channels", "group": "message.groups", "im": "message.im"}


def _content(args: Json) -> Json:
    blocks = args.get("blocks") or []
    check_blocks(blocks)
    text = str(args.get("text") or "")
    if not blocks and not text.strip():
        raise RefusedError("no_text")
    content: Json = {"text": text[:POST_CHARACTERS]}
    if blocks:
        content["blocks"] = forms.with_ids(blocks)
    if metadata := args.get("metadata"):
        well_formed = isinstance(metadata, dict) and isinstance(metadata.get("event_payload"), dict)
        if not well_formed or not metadata.get("event_type"):
            raise RefusedError("invalid_metadata_format")
        content["metadata"] = metadata
    return content


def _preview(file: File) -> Json:
    """A text file is a snippet, of which a message shows the first lines."""
    if not file.text:
        return {"mode": "hosted"}
    lines = file.text.splitlines()
    return {"mode": "snippet", "preview": "\n".join(lines[:PREVIEW_LINES]), "lines_more": len(lines[PREVIEW_LINES:])}


class Timeline:
    def __init__(self, store: Store, delivery: Delivery) -> None:
        self._store = store
        self._delivery = delivery
        self._expiries: dict[str, asyncio.TimerHandle] = {}

    @property
    def app_author(self) -> Json:
        profile = {"id": BOT, "app_id": APP, "name": self._store.app.name}
        return {"user": BOT_USER, "bot_id": BOT, "app_id": APP, "team": TEAM, "bot_profile": profile}

    def add(self, channel: Channel, data: Json, thread_ts: str | None = None, *, broadcast: bool = False) -> Post:
        root = self._store.root(channel, thread_ts) if thread_ts else None
        if root and root.locked:
            raise RefusedError("restricted_action_thread_locked")
        post = Post(channel, {"type": "message", **data, "ts": self._store.next_ts()})
        if root:
            root.replies.append(post)
            post.data["thread_ts"] = root.ts
            if "user" in root.data:
                post.data["parent_user_id"] = root.data["user"]
            if broadcast:
                post.data |= {"subtype": "thread_broadcast", "root": root.wire()}
        self._store.posts[post.ts] = post
        self._announce(channel, post.data)
        self.announce_mention(post)
        return post

    def announce_mention(self, post: Post) -> None:
        if f"<@{BOT_USER}>" in post.data["text"] and not post.by_app and not post.channel.direct_with:
            mention = post.data | {"type": "app_mention", "channel": post.channel.id, "event_ts": post.ts}
            self._send("app_mention", post.channel, mention)

    def change(self, post: Post, data: Json) -> None:
        before = post.wire()
        post.data = data
        self._announce_hidden(post, "message_changed", message=post.wire(), previous_message=before)

    def remove(self, post: Post) -> None:
        """A first message with replies leaves a tombstone, which goes with the last reply."""
        if post.replies:
            tombstone = {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
            self.change(post, {"type": "message", **tombstone, "hidden": True, "ts": post.ts})
            return
        post.deleted = True
        del self._store.posts[post.ts]
        self._announce_hidden(post, "message_deleted", deleted_ts=post.ts, previous_message=post.wire())
        root = self._store.posts.get(post.thread_ts)
        if root and not post.only_for:
            root.replies.remove(post)
            if not root.replies and root.data.get("subtype") == "tombstone":
                self.remove(root)

    def react(self, post: Post, user: str, name: str, *, add: bool) -> None:
        users = {reaction["name"]: reaction["users"] for reaction in post.data.get("reactions", [])}
        before = users.get(name, [])
        if (user in before) == add:
            raise RefusedError("already_reacted" if add else "no_reaction")
        users[name] = [*before, user] if add else [other for other in before if other != user]
        post.data["reactions"] = [{"name": n, "users": who, "count": len(who)} for n, who in users.items() if who]
        kind = "reaction_added" if add else "reaction_removed"
        item = {"type": "message", "channel": post.channel.id, "ts": post.ts}
        event = {"type": kind, "user": user, "reaction": name, "item": item, "event_ts": self._store.next_ts()}
        self._send(kind, post.channel, event | ({"item_user": post.data["user"]} if "user" in post.data else {}))

    def share(self, file: File, title: str | None = None) -> Json:
        """The file as a message lists it."""
        file.shared = True
        self._store.files[file.id] = file
        url = f"{self._store.url}/files/{file.id}/{quote(file.name, safe='')}"
        return _preview(file) | {
            "id": file.id,
            "name": file.name,
            "title": title or file.name,
            "mimetype": mimetypes.guess_type(file.name)[0] or "application/octet-stream",
            "filetype": file.name.rpartition(".")[2],
            "size": len(file.content or b""),
            "url_private": url,
            "permalink": url,
        }

    def app_posts(self, channel: Channel, args: Json) -> Post:
        broadcast = args.get("reply_broadcast") in (True, "1", "true")
        post = self.add(channel, self.app_author | _content(args), args.get("thread_ts"), broadcast=broadcast)
        self.note_pings(post, args)
        self.set_status(self._store.posts[post.thread_ts], "")
        return post

    def set_status(self, root: Post, status: str) -> None:
        """It lasts until the app replies in the thread, or for two minutes."""
        if expiry := self._expiries.pop(root.ts, None):
            expiry.cancel()
        if status:
            self._expiries[root.ts] = asyncio.get_running_loop().call_later(STATUS_SECONDS, self.set_status, root, "")
        root.status = status
        self._store.touch()

    def app_whispers(self, channel: Channel, user: str, args: Json) -> Post:
        """An ephemeral message. In a thread without replies Slack accepts it and shows it to nobody."""
        data = {"type": "message", **self.app_author, **_content(args), "ts": self._store.next_ts()}
        post = Post(channel, data, only_for=user)
        if args.get("thread_ts"):
            root = self._store.root(channel, args["thread_ts"])
            data["thread_ts"] = root.ts
            if not root.replies:
                self._store.refused("chat.postEphemeral", RefusedError("never_shown", "The thread has no replies."))
                return post
        self._store.posts[post.ts] = post
        self._store.touch()
        return post

    def app_rewrites(self, post: Post, args: Json) -> None:
        """New text without blocks removes the old blocks. Metadata stays unless it is replaced."""
        kept = {name: value for name, value in post.data.items() if name != "blocks"}
        self.change(post, kept | _content(args))
        self.note_pings(post, args)

    def note_pings(self, post: Post, args: Json) -> None:
        parsed = args.get("link_names") in (True, "1", "true") or args.get("parse", "none") != "none"
        if not post.only_for:
            targets = sorted(pinged(post.data, self._store.directory, parsed=parsed))
            self._store.pings += [Ping(target, post.channel.id, post.ts) for target in targets]

    def _announce_hidden(self, post: Post, subtype: str, **fields: object) -> None:
        if post.only_for:
            self._store.touch()
            return
        event = {"type": "message", "subtype": subtype, "hidden": True, "ts": self._store.next_ts(), **fields}
        self._announce(post.channel, event)

    def _announce(self, channel: Channel, message: Json) -> None:
        event = message | {"channel": channel.id, "channel_type": channel.kind, "event_ts": message["ts"]}
        self._send(_SUBSCRIPTIONS[channel.kind], channel, event)

    def _send(self, subscription: str, channel: Channel, event: Json) -> None:
        self._store.touch()
        if BOT_USER in channel.members and self._store.app.hears(subscription):
            self._delivery.send_event(event, ext_shared=channel.ext_shared)
