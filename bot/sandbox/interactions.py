"""What people do to the app itself: buttons, pickers, forms, shortcuts and slash commands."""

import contextlib
import secrets
from collections.abc import Iterator
from typing import Any

from bot.sandbox import forms
from bot.sandbox.delivery import Delivery
from bot.sandbox.directory import APP, TEAM, Channel
from bot.sandbox.limits import check_suggestions, check_view, elements_of, options_of
from bot.sandbox.methods import push_modal
from bot.sandbox.refusal import Json, RefusedError
from bot.sandbox.store import Post, ResponseUrl, Store, Trigger, View
from bot.sandbox.text import as_sent
from bot.sandbox.timeline import Timeline


def _find(surface: Post | View, block_id: str, action_id: str) -> tuple[Json, Json]:
    for block in surface.data.get("blocks", []):
        for element in elements_of(block):
            if (block["block_id"], element["action_id"]) == (block_id, action_id):
                return block, element
    raise RefusedError("not_found", "That control is no longer there.")


def _whereabouts(surface: Post | View) -> Json:
    if isinstance(surface, View):
        return {"container": {"type": "view", "view_id": surface.id}, "view": surface.wire()}
    channel, message = surface.channel, surface.wire()
    container: Json = {"type": "message", "message_ts": surface.ts, "channel_id": channel.id}
    container["is_ephemeral"] = bool(surface.only_for)
    if "thread_ts" in message:
        container["thread_ts"] = message["thread_ts"]
    found = {"container": container, "channel": {"id": channel.id, "name": channel.name}}
    # Slack does not keep ephemeral messages, so it cannot send one back.
    return found if surface.only_for else found | {"message": message}


class Interactions:
    """Each method returns once the app has acknowledged, and raises RefusedError if it did not in time."""

    def __init__(self, store: Store, timeline: Timeline, delivery: Delivery) -> None:
        self._store = store
        self._timeline = timeline
        self._delivery = delivery

    async def act(self, user: str, surface: Post | View, block_id: str, action_id: str, value: Any = None) -> None:
        """Clicks a button, or gives an element a value. An input block tells the app only with `dispatch_action`."""
        block, element = _find(surface, block_id, action_id)
        values = surface.values if isinstance(surface, View) else surface.values_by_user.setdefault(user, {})
        values.setdefault(block_id, {})[action_id] = value
        if block["type"] == "input" and not block.get("dispatch_action"):
            return
        action = {"block_id": block_id, "action_id": action_id, "action_ts": self._store.next_ts()}
        payload = _whereabouts(surface) | {"actions": [action | forms.reported(element, value)]}
        payload["trigger_id"] = self._trigger(user)
        if isinstance(surface, Post):
            payload["state"] = forms.state(surface.data["blocks"], values)
            payload["response_url"] = self._response_url(user, surface.channel, surface)
        await self._ask("block_actions", user, payload)

    def enter(self, view: View, values: forms.Values) -> None:
        """Fills in a view without telling the app."""
        for block_id, held in view.values.items():
            held.update({name: value for name, value in values.get(block_id, {}).items() if name in held})

    async def suggest(self, user: str, surface: Post | View, block_id: str, action_id: str, query: str) -> list[Json]:
        """Types into an external_select, and returns the options that it then shows."""
        _, element = _find(surface, block_id, action_id)
        if len(query) < element.get("min_query_length", 3):
            return []
        typed = {"block_id": block_id, "action_id": action_id, "value": query}
        answer = await self._ask("block_suggestion", user, _whereabouts(surface) | typed)
        with self._recording("block_suggestion"):
            check_suggestions(answer)
        return options_of(answer)

    async def submit(self, view: View) -> dict[str, str]:
        """Submits a modal. Returns the errors that it then shows, by block_id."""
        if "submit" not in view.data:
            raise RefusedError("not_found", "This modal has no submit button.")
        if complaints := forms.complaints(view.data["blocks"], view.values):
            return complaints
        payload = {"view": view.wire(), "trigger_id": self._trigger(view.user), "response_urls": []}
        answer = await self._ask("view_submission", view.user, payload)
        with self._recording("view_submission"):
            return self._follow(view, answer)

    def _follow(self, view: View, answer: Json) -> dict[str, str]:
        match answer.get("response_action"):
            case "errors":
                errors = dict(answer.get("errors") or {})
                inputs = {block["block_id"] for block in view.data["blocks"] if block["type"] == "input"}
                if not errors or errors.keys() - inputs:
                    raise RefusedError("invalid_arguments", "Errors must be keyed by the block_id of an input.")
                return errors
            case "update":
                check_view(answer.get("view"), "modal")
                view.show(answer["view"])
            case "push":
                check_view(answer.get("view"), "modal")
                push_modal(self._store, view.user, answer["view"])
            case "clear":
                self._dismiss(view.root)
            case None if not answer:
                self._dismiss(view)
            case _:
                raise RefusedError("invalid_arguments", "The ack of a submission must be empty or a response_action.")
        self._store.touch()
        return {}

    async def close(self, view: View, *, everything: bool = False) -> None:
        """Cancels a modal, or with `everything` its whole stack."""
        everything = everything or view.data.get("clear_on_close", False)
        self._dismiss(view.root if everything else view)
        if view.data.get("notify_on_close"):
            await self._ask("view_closed", view.user, {"view": view.wire(), "is_cleared": everything})

    async def shortcut(self, user: str, post: Post, callback_id: str) -> None:
        self._store.app.require("commands")
        if callback_id not in self._store.app.shortcuts or post.only_for:
            raise RefusedError("not_found", f"There is no shortcut {callback_id} on this message.")
        payload = {
            "callback_id": callback_id,
            "channel": {"id": post.channel.id, "name": post.channel.name},
            "message": post.wire(),
            "message_ts": post.ts,
            "action_ts": self._store.next_ts(),
            "trigger_id": self._trigger(user),
            "response_url": self._response_url(user, post.channel),
        }
        await self._ask("message_action", user, payload)

    async def command(self, user: str, channel_id: str, line: str) -> None:
        """Runs a slash command. The body of the ack is shown to its user, or to all if it says `in_channel`."""
        app, person = self._store.app, self._store.directory.user(user)
        channel = self._store.directory.joined(channel_id, user)
        name, text = [*line.strip().split(maxsplit=1), "", ""][:2]
        declared = {} if app.commands is None else app.commands.get(name)
        if declared is None or person.team != TEAM or "commands" not in app.scopes:
            raise RefusedError("unknown_command", f"{name} is not a valid command.")
        payload = {
            "command": name,
            "text": as_sent(text, self._store.directory) if declared.get("should_escape") else text,
            "team_id": TEAM,
            "team_domain": "sandbox",
            "api_app_id": APP,
            "channel_id": channel.id,
            "channel_name": channel.name,
            "user_id": user,
            "user_name": person.handle,
            "is_enterprise_install": "false",
            "trigger_id": self._trigger(user),
            "response_url": self._response_url(user, channel),
        }
        answer = await self._delivery.ask("slash_commands", payload)
        if answer.get("text") or answer.get("blocks"):
            with self._recording("slash_command"):
                if answer.get("response_type") == "in_channel":
                    self._timeline.app_posts(channel, answer)
                else:
                    self._timeline.app_whispers(channel, user, answer)

    def _dismiss(self, view: View) -> None:
        stack = self._store.modals.get(view.user, [])
        if view in stack:
            del stack[stack.index(view) :]
        self._store.touch()

    def _trigger(self, user: str) -> str:
        trigger_id = f"{self._store.next_ts()}.{secrets.token_hex(8)}"
        self._store.triggers[trigger_id] = Trigger(user)
        return trigger_id

    def _response_url(self, user: str, channel: Channel, source: Post | None = None) -> str:
        key = secrets.token_hex(16)
        self._store.response_urls[key] = ResponseUrl(user, channel, source)
        return f"{self._store.url}/respond/{key}"

    async def _ask(self, kind: str, user: str, payload: Json) -> Json:
        person = self._store.directory.user(user)
        sender = {
            "type": kind,
            "api_app_id": APP,
            "team": {"id": TEAM, "domain": "sandbox"},
            "user": {"id": user, "username": person.handle, "name": person.handle, "team_id": person.team},
            "enterprise": None,
            "is_enterprise_install": False,
        }
        return await self._delivery.ask("interactive", sender | payload)

    @contextlib.contextmanager
    def _recording(self, what: str) -> Iterator[None]:
        try:
            yield
        except RefusedError as refusal:
            self._store.refused(what, refusal)
            raise
