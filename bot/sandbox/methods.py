"""The Web API's methods. Each takes the call's arguments and returns its result, or raises RefusedError."""

import time
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from bot.sandbox.delivery import Delivery
from bot.sandbox.directory import BOT, BOT_USER, TEAM, Channel
from bot.sandbox.limits import check_view
from bot.sandbox.refusal import Json, RefusedError
from bot.sandbox.store import File, Post, Store, Trigger, View
from bot.sandbox.timeline import Timeline

UPDATE_CHARACTERS = 4000
MOST_MODALS = 3
UNLISTED_PAGE = 15
MEMBERS_A_PAGE = 20


def _flag(args: Json, name: str) -> bool:
    return args.get(name) in (True, "1", "true")


def _paged(name: str, items: list[Any], args: Json) -> Json:
    cursor = str(args.get("cursor") or "next:0").removeprefix("next:")
    if not cursor.isdecimal():
        raise RefusedError("invalid_cursor")
    end = int(cursor) + min(int(args.get("limit") or 100), 1000)
    more = end < len(items)
    metadata = {"next_cursor": f"next:{end}" if more else ""}
    return {name: items[int(cursor) : end], "has_more": more, "response_metadata": metadata}


def _between(posts: list[Post], args: Json) -> list[Post]:
    oldest, latest = Decimal(args.get("oldest") or 0), Decimal(args.get("latest") or "inf")
    edges = (oldest, latest) if _flag(args, "inclusive") else ()
    return [post for post in posts if oldest < Decimal(post.ts) < latest or Decimal(post.ts) in edges]


def _messages(posts: list[Post], args: Json, *, unlisted: bool) -> Json:
    limit = int(args.get("limit") or 100)
    page = _paged("messages", posts, args | {"limit": min(limit, UNLISTED_PAGE) if unlisted else limit})
    return page | {"messages": [post.wire(metadata=_flag(args, "include_all_metadata")) for post in page["messages"]]}


def push_modal(store: Store, user: str, view: Json) -> View:
    stack = store.modals.get(user)
    if not stack:
        raise RefusedError("not_found", "No modal is open.")
    if len(stack) >= MOST_MODALS:
        raise RefusedError("push_limit_reached")
    stack.append(View(user, below=stack[-1]).show(view))
    return stack[-1]


class Methods:
    def __init__(self, store: Store, timeline: Timeline, delivery: Delivery) -> None:
        self._store = store
        self._directory = store.directory
        self._timeline = timeline
        # Each method with the scope that it needs in every kind of channel.
        self._table: dict[str, tuple[str | None, Callable[[Json], Json]]] = {
            "auth.test": (None, self._identify),
            "apps.connections.open": (None, lambda _: {"url": delivery.socket_url()}),
            "assistant.threads.setStatus": ("chat:write", self._set_status),
            "chat.postMessage": ("chat:write", self._post),
            "chat.postEphemeral": ("chat:write", self._post_ephemeral),
            "chat.update": ("chat:write", self._update),
            "chat.delete": ("chat:write", self._delete),
            "chat.getPermalink": (None, self._permalink),
            "conversations.replies": (None, self._replies),
            "conversations.history": (None, self._history),
            "conversations.info": (None, lambda args: {"channel": self._described(args).info()}),
            "conversations.members": (None, self._members),
            "conversations.open": ("im:write", lambda a: {"channel": {"id": self._directory.direct(a["users"]).id}}),
            "reactions.add": ("reactions:write", lambda args: self._react(args, add=True)),
            "reactions.remove": ("reactions:write", lambda args: self._react(args, add=False)),
            "users.info": ("users:read", lambda args: {"user": self._directory.user(args["user"]).info()}),
            "bots.info": ("users:read", self._app_info),
            "files.info": ("files:read", self._file_info),
            "usergroups.users.list": ("usergroups:read", self._group_members),
            "views.open": (None, self._open_view),
            "views.push": (None, self._push_view),
            "views.update": (None, self._update_view),
            "views.publish": (None, self._publish_view),
            "files.getUploadURLExternal": ("files:write", self._begin_upload),
            "files.completeUploadExternal": ("files:write", self._complete_upload),
        }

    def call(self, method: str, args: Json) -> Json:
        if method not in self._table:
            raise RefusedError("unknown_method", f"The sandbox does not have {method}.")
        scope, run = self._table[method]
        if scope:
            self._store.app.require(scope)
        try:
            return run(args)
        except KeyError as missing:
            raise RefusedError("invalid_arguments", f"[ERROR] missing required field: {missing.args[0]}") from missing
        except (ValueError, TypeError, ArithmeticError) as wrong:
            raise RefusedError("invalid_arguments", f"[ERROR] {wrong}") from wrong

    def _identify(self, _: Json) -> Json:
        return {
            "url": f"{self._store.url}/",
            "team": "Sandbox",
            "team_id": TEAM,
            "user": self._directory.user(BOT_USER).handle,
            "user_id": BOT_USER,
            "bot_id": BOT,
            "is_enterprise_install": False,
        }

    def _joined(self, channel_id: str) -> Channel:
        return self._directory.joined(channel_id, BOT_USER)

    def _post(self, args: Json) -> Json:
        to = args["channel"]
        channel = self._directory.direct(to) if to in self._directory.users else self._joined(to)
        post = self._timeline.app_posts(channel, args)
        return {"channel": channel.id, "ts": post.ts, "message": post.wire()}

    def _set_status(self, args: Json) -> Json:
        self._timeline.set_status(self._store.root(self._joined(args["channel_id"]), args["thread_ts"]), args["status"])
        return {}

    def _post_ephemeral(self, args: Json) -> Json:
        channel = self._joined(args["channel"])
        if args["user"] not in channel.members:
            raise RefusedError("user_not_in_channel")
        return {"message_ts": self._timeline.app_whispers(channel, args["user"], args).ts}

    def _own(self, args: Json, otherwise: str) -> Post:
        post = self._store.post(self._joined(args["channel"]), args["ts"])
        if not post.by_app:
            raise RefusedError(otherwise)
        return post

    def _update(self, args: Json) -> Json:
        post = self._own(args, "cant_update_message")
        if len(args.get("text") or "") > UPDATE_CHARACTERS:
            raise RefusedError("msg_too_long")
        self._timeline.app_rewrites(post, {"parse": "client"} | args)
        return {"channel": post.channel.id, "ts": post.ts, "text": post.data["text"], "message": post.wire()}

    def _delete(self, args: Json) -> Json:
        post = self._own(args, "cant_delete_message")
        self._timeline.remove(post)
        return {"channel": post.channel.id, "ts": post.ts}

    def _permalink(self, args: Json) -> Json:
        post = self._store.post(self._directory.channel(args["channel"], BOT_USER), args["message_ts"])
        return {"channel": post.channel.id, "permalink": self._store.permalink(post)}

    def _readable(self, args: Json) -> Channel:
        channel = self._joined(args["channel"])
        self._store.app.require(channel.scope("history"))
        return channel

    def _described(self, args: Json) -> Channel:
        channel = self._directory.channel(args["channel"], BOT_USER)
        self._store.app.require(channel.scope("read"))
        return channel

    def _members(self, args: Json) -> Json:
        """A page may be shorter than was asked for, and here always is."""
        short = {"limit": min(int(args.get("limit") or 100), MEMBERS_A_PAGE)}
        return _paged("members", sorted(self._described(args).members), args | short)

    def _replies(self, args: Json) -> Json:
        first = self._store.post(self._readable(args), args["ts"], error="thread_not_found")
        return _messages([first, *_between(first.replies, args)], args, unlisted=self._store.app.unlisted)

    def _history(self, args: Json) -> Json:
        channel = self._readable(args)
        posts = [p for p in self._store.posts.values() if p.channel is channel and p.in_channel and not p.only_for]
        return _messages(_between(posts, args)[::-1], args, unlisted=self._store.app.unlisted)

    def _react(self, args: Json, *, add: bool) -> Json:
        post = self._store.post(self._joined(args["channel"]), args["timestamp"])
        if not args["name"].isascii() or args["name"].startswith(":"):
            raise RefusedError("invalid_name")
        self._timeline.react(post, BOT_USER, args["name"], add=add)
        return {}

    def _group_members(self, args: Json) -> Json:
        if args["usergroup"] not in self._directory.groups:
            raise RefusedError("no_such_subteam")
        return {"users": list(self._directory.groups[args["usergroup"]].members)}

    def _app_info(self, args: Json) -> Json:
        if args["bot"] not in self._store.apps:
            raise RefusedError("bot_not_found")
        return {"bot": {"id": args["bot"], "name": self._store.apps[args["bot"]], "deleted": False}}

    def _file_info(self, args: Json) -> Json:
        """A snippet's whole text stands beside the file, not in it."""
        file = self._store.files.get(args["file"])
        if file is None or not file.shared:
            raise RefusedError("file_not_found")
        return {"file": self._timeline.share(file)} | ({"content": file.text} if file.text else {})

    def _exchange(self, args: Json) -> Trigger:
        check_view(args["view"], "modal")
        trigger = self._store.triggers.get(args["trigger_id"])
        if trigger is None:
            raise RefusedError("invalid_trigger_id")
        if trigger.used:
            raise RefusedError("exchanged_trigger_id")
        if time.monotonic() - trigger.issued > self._store.patience:
            raise RefusedError("expired_trigger_id")
        trigger.used = True
        return trigger

    def _shown(self, view: View) -> Json:
        self._store.touch()
        return {"view": view.wire()}

    def _open_view(self, args: Json) -> Json:
        view = View(self._exchange(args).user).show(args["view"])
        self._store.modals[view.user] = [view]
        return self._shown(view)

    def _push_view(self, args: Json) -> Json:
        return self._shown(push_modal(self._store, self._exchange(args).user, args["view"]))

    def _replace(self, view: View, args: Json, kind: str) -> View:
        check_view(args["view"], kind)
        if view.hash and args.get("hash") not in (None, "", view.hash):
            raise RefusedError("hash_conflict")
        return view.show(args["view"])

    def _update_view(self, args: Json) -> Json:
        wanted = args.get("external_id") or args["view_id"]
        for view in (*(view for stack in self._store.modals.values() for view in stack), *self._store.homes.values()):
            if wanted in (view.id, view.data.get("external_id")):
                return self._shown(self._replace(view, args, view.data["type"]))
        raise RefusedError("not_found")

    def _publish_view(self, args: Json) -> Json:
        user = self._directory.user(args["user_id"]).id
        self._store.homes[user] = self._replace(self._store.homes.get(user) or View(user), args, "home")
        return self._shown(self._store.homes[user])

    def _begin_upload(self, args: Json) -> Json:
        if int(args["length"]) < 1:
            raise RefusedError("invalid_arguments", "[ERROR] must be greater than 0 [json-pointer:/length]")
        file = File(args["filename"])
        self._store.files[file.id] = file
        return {"file_id": file.id, "upload_url": f"{self._store.url}/upload/{file.id}"}

    def _complete_upload(self, args: Json) -> Json:
        channel = self._joined(args["channel_id"]) if args.get("channel_id") else None
        files = []
        for entry in args["files"]:
            file = self._store.files.get(entry["id"])
            if file is None or file.content is None or file.shared:
                raise RefusedError("file_not_found")
            files.append(self._timeline.share(file, entry.get("title")))
        if channel:
            content = {"subtype": "file_share", "text": args.get("initial_comment", ""), "files": files}
            post = self._timeline.add(channel, self._timeline.app_author | content, args.get("thread_ts"))
            self._timeline.note_pings(post, args)
        return {"files": files}
