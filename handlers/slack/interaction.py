"""A click, a form, a shortcut or a slash command as one typed value, and the ways to respond to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, Self

from slack_sdk.errors import SlackApiError
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bot.understand.markup import plain_text
from handlers.slack.blocks import context, modal, note, section
from handlers.slack.bot import Bot
from handlers.slack.text import Json, escape

Surface = Literal["message", "modal", "home", "command"]


@dataclass
class Interaction:
    """`value` is a button's or option's value, what was typed into a search, or a command's words after its name.

    `form` holds a view's inputs by field name, and `metadata` what the view was given. `message` is the post that a
    button or a shortcut was on, as Slack sent it.
    """

    bot: Bot
    user: str
    team_id: str
    surface: Surface
    value: str = ""
    block_id: str = ""
    trigger_id: str = ""
    channel: str | None = None
    thread_ts: str | None = None
    message: Mapping[str, Any] = field(default_factory=dict)
    view_id: str | None = None
    metadata: str = ""
    form: Mapping[str, str] = field(default_factory=dict)
    response_url: str = ""
    shown: Mapping[str, str] = field(default_factory=dict)
    """What each of the form's inputs held when it was drawn."""
    _opened: str | None = None

    @classmethod
    def of(cls, bot: Bot, body: Mapping[str, Any]) -> Self:
        if "command" in body:
            words = plain_text(body.get("text", ""), bot.user_id)
            made = cls(bot, body["user_id"], body["team_id"], "command", words, channel=body["channel_id"])
        else:
            view, message = body.get("view") or {}, body.get("message") or {}
            action = (body.get("actions") or [body])[0]
            made = cls(
                bot,
                body["user"]["id"],
                body["user"].get("team_id") or body["team"]["id"],
                view.get("type", "message"),
                _held(action),
                name_of(action.get("block_id", "")),
                channel=(body.get("channel") or {}).get("id"),
                thread_ts=message.get("thread_ts") or (body.get("container") or {}).get("thread_ts"),
                message=message,
                view_id=view.get("id"),
                metadata=view.get("private_metadata", ""),
                form=_form(view),
                shown={name_of(block["block_id"]): _initial(block) for block in _inputs(view)},
            )
        made.trigger_id, made.response_url = body.get("trigger_id", ""), body.get("response_url", "")
        return made

    def changed(self, name: str) -> bool:
        """Whether the person has changed the form's field."""
        return self.form.get(name, "") != self.shown.get(name, "")

    def date(self, name: str) -> date | None:
        """The form's date field."""
        return date.fromisoformat(self.form[name]) if self.form.get(name) else None

    async def loading(self, title: str) -> None:
        """Open a modal at once, since a trigger lasts three seconds. `show` then fills it."""
        await self.show(modal(title, [context("Loading…")]))

    async def show(self, view: Json) -> None:
        """Open a modal, on top of the one that was clicked in if any; or fill the one that this interaction opened."""
        if self._opened:
            await self._update(self._opened, view)
            return
        client = self.bot.client
        opens = client.views_push if self.surface == "modal" else client.views_open
        trigger_id, self.trigger_id = self.trigger_id, ""
        self._opened = (await opens(trigger_id=trigger_id, view=view))["view"]["id"]

    async def replace(self, view: Json) -> None:
        """Change the modal that was clicked in."""
        await self._update(self.view_id, view)

    async def tell(self, text: str, blocks: Sequence[Json] = ()) -> None:
        """Say something to this person alone, where they are looking. `text` is raw."""
        blocks = blocks or [section(escape(text))]
        client, summary = self.bot.client, escape(text, 300)
        if self._opened or (self.surface in ("modal", "home") and self.trigger_id):
            try:
                await self.show(note("SupportMind", text) | {"blocks": blocks})
            except SlackApiError:
                await client.chat_postMessage(channel=self.user, text=summary, blocks=blocks)
        elif self.surface == "command":
            await AsyncWebhookClient(self.response_url).send(text=summary, blocks=blocks, response_type="ephemeral")
        elif self.channel and self.channel in self.bot.access.channels:
            await client.chat_postEphemeral(
                channel=self.channel, user=self.user, thread_ts=self.thread_ts, text=summary, blocks=blocks
            )
        elif self.response_url:
            await AsyncWebhookClient(self.response_url).send(
                text=summary, blocks=blocks, response_type="ephemeral", replace_original=False
            )
        else:
            await client.chat_postMessage(channel=self.user, text=summary, blocks=blocks)

    async def _update(self, view_id: str | None, view: Json) -> None:
        try:
            await self.bot.client.views_update(view_id=view_id, view=view)
        except SlackApiError as error:
            if error.response.get("error") != "not_found":  # they closed it meanwhile
                raise


def name_of(slack_id: str) -> str:
    """A block's or an action's ID without the suffix that only makes it unique."""
    return slack_id.partition("#")[0]


def _form(view: Mapping[str, Any]) -> dict[str, str]:
    """A form that `views.update` filled in may come back without the values that nobody touched.

    An input that is left out holds what it showed. So does an empty one, if a required one is empty too: Slack lets
    nobody submit that, so the values must have been dropped.
    """
    values = view.get("state", {}).get("values", {})
    form = {name: _held(*held.values()) for name, held in values.items() if len(held) == 1}
    inputs = _inputs(view)
    are_dropped = any(not one.get("optional") and _initial(one) and form.get(one["block_id"]) == "" for one in inputs)
    for block in inputs:
        if block["block_id"] not in form or (are_dropped and not form[block["block_id"]]):
            form[block["block_id"]] = _initial(block)
    return {name_of(block_id): held for block_id, held in form.items()}


def _inputs(view: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [block for block in view.get("blocks", []) if block.get("type") == "input"]


def _initial(block: Mapping[str, Any]) -> str:
    element = block["element"]
    selected = {f"selected_{name}": element.get(f"initial_{name}") for name in ("option", "options", "user", "date")}
    return _held({"value": element.get("initial_value"), **selected})


def _held(element: Mapping[str, Any]) -> str:
    """Any element's value as text; several ticked boxes are joined by commas."""
    chosen = element.get("selected_options") or filter(None, [element.get("selected_option")])
    typed = element.get("value") or element.get("selected_user") or element.get("selected_date") or ""
    return ",".join(one["value"] for one in chosen) or str(typed).strip()
