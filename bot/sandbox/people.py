"""What people do in a channel. The page and the tests both act through this."""

import uuid
from collections.abc import Mapping

from bot.sandbox.delivery import Delivery
from bot.sandbox.directory import BOT_USER
from bot.sandbox.refusal import Json, RefusedError
from bot.sandbox.store import File, Post, Store
from bot.sandbox.text import as_sent
from bot.sandbox.timeline import POST_CHARACTERS, Timeline


class People:
    def __init__(self, store: Store, timeline: Timeline, delivery: Delivery) -> None:
        self._store = store
        self._timeline = timeline
        self._delivery = delivery

    def say(
        self,
        user: str,
        channel: str,
        text: str,
        *,
        thread_ts: str | None = None,
        files: Mapping[str, bytes] | None = None,
        broadcast: bool = False,
        raw: bool = False,
    ) -> Post:
        """Posts `text` as typed, or with `raw` exactly as the app is to receive it."""
        where = self._store.directory.joined(channel, user)
        if where.direct_with and not self._store.app.takes_messages:
            raise RefusedError("messages_tab_disabled", "Sending messages to this app has been turned off.")
        data: Json = {"user": user, "team": self._store.directory.user(user).team, "client_msg_id": str(uuid.uuid4())}
        data["text"] = text if raw else self._typed(text, may_be_empty=bool(files))
        if files:
            data |= {"subtype": "file_share", "files": [self._timeline.share(File(*file)) for file in files.items()]}
        return self._timeline.add(where, data, thread_ts, broadcast=broadcast)

    def workflow(self, channel: str, text: str, *, name: str = "Workflow", thread_ts: str | None = None) -> Post:
        """Posts as Workflow Builder does: a bot_message without a user."""
        data = {"subtype": "bot_message", "bot_id": "B0WORKFLOW", "username": name, "text": self._typed(text)}
        self._store.apps["B0WORKFLOW"] = name
        return self._timeline.add(self._store.directory.channels[channel], data, thread_ts)

    def through_app(self, bot_id: str, user: str, channel: str, text: str, *, thread_ts: str | None = None) -> Post:
        """Posts through another app's token. `user` is that app's bot user, or the person whose token it holds."""
        data = {"user": user, "bot_id": bot_id, "text": self._typed(text)}
        return self._timeline.add(self._store.directory.channels[channel], data, thread_ts)

    def invite(self, mention: Post) -> None:
        """Accepts Slack's offer to invite the app that was mentioned. That message then comes as `app_mention` only."""
        mention.channel.members.add(BOT_USER)
        self._timeline.announce_mention(mention)

    def edit(self, user: str, ts: str, text: str) -> None:
        post = self._store.seen_by(user, ts)
        if post.data.get("user") != user:
            raise RefusedError("cant_update_message", "Only its author can edit a message.")
        edited = {"user": user, "ts": f"{self._store.next_ts().partition('.')[0]}.000000"}  # Slack drops the rest
        self._timeline.change(post, post.data | {"text": self._typed(text), "edited": edited})

    def delete(self, user: str, ts: str) -> None:
        """Deletes a message, or dismisses an ephemeral one."""
        post = self._store.seen_by(user, ts)
        if user not in (post.data.get("user"), post.only_for) and not self._store.directory.user(user).admin:
            raise RefusedError("cant_delete_message", "Only its author or an admin can delete a message.")
        self._timeline.remove(post)

    def react(self, user: str, ts: str, name: str, *, add: bool = True) -> None:
        post = self._store.post(self._store.seen_by(user, ts).channel, ts)
        self._timeline.react(post, user, name, add=add)

    def open_home(self, user: str, tab: str = "home") -> None:
        event: Json = {"type": "app_home_opened", "user": user, "tab": tab, "event_ts": self._store.next_ts()}
        event["channel"] = self._store.directory.direct(user).id
        if tab == "home" and user in self._store.homes:
            event["view"] = self._store.homes[user].wire()
        if self._store.app.hears("app_home_opened"):
            self._delivery.send_event(event)

    def _typed(self, text: str, *, may_be_empty: bool = False) -> str:
        if len(text) > POST_CHARACTERS:
            raise RefusedError("msg_too_long", f"A message can have at most {POST_CHARACTERS:,} characters.")
        if not text.strip() and not may_be_empty:
            raise RefusedError("no_text", "A message cannot be empty.")
        return as_sent(text.strip(), self._store.directory)
