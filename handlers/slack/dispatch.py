"""Bolt's listeners: each checks permission, calls the handler that the router names, and says why if it fails."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from rapidfuzz import process
from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.desk import Refusal
from bot.features import outbox
from handlers.slack.access import Role
from handlers.slack.blocks import note
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction, name_of
from handlers.slack.router import MENU, Route, Router
from handlers.slack.text import Json, fit
from memory.values.records import is_direct

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Body = Mapping[str, Any]

COMMAND = "/supportmind"
ACK_SECONDS = 2.0
"""Slack sends a click only once, so the ack waits this long for its effect to be stored."""
_ANY = re.compile(".*")


class Dispatcher:
    def __init__(self, bot: Bot, router: Router) -> None:
        self._bot = bot
        self._router = router

    def listen(self, app: AsyncApp) -> None:
        app.action(_ANY)(self._action)
        app.message_shortcut(_ANY)(self._action)
        app.view_submission(_ANY)(self._form)
        app.options(_ANY)(self._search)
        app.command(_ANY)(self._command)
        app.event(_ANY)(self._event)

    async def _action(self, ack: AsyncAck, body: Body) -> None:
        asked = Interaction.of(self._bot, body)
        action = (body.get("actions") or [{}])[0]
        action_id = body.get("callback_id") or name_of(action["action_id"])
        route = self._router.actions.get(action_id)
        if action_id == MENU:
            choice, _, asked.value = asked.value.partition("/")
            route = self._router.choices.get(choice)
        await _acknowledged(ack, self._tell_failure(asked, self._run(route, asked)))
        if asked.channel and asked.message and action.get("type", "").endswith("_select"):
            await outbox.redraw(self._bot.desk, asked.channel, asked.message["ts"])  # or it keeps showing the choice

    async def _command(self, ack: AsyncAck, body: Body) -> None:
        asked = Interaction.of(self._bot, body)
        name, asked.value = [*asked.value.split(maxsplit=1), "", ""][:2]
        await _acknowledged(ack, self._tell_failure(asked, self._run_command(name.casefold() or "help", asked)))

    async def _run_command(self, name: str, asked: Interaction) -> None:
        commands = self._router.commands
        if name not in commands:
            near = process.extractOne(name, list(commands), score_cutoff=70)
            hint = f"Did you mean `{COMMAND} {near[0]}`?" if near else f"`{COMMAND} help` lists them."
            raise Refusal(f"I have no command “{name[:40]}”. {hint}")
        await self._run(commands[name].route, asked)

    async def _form(self, ack: AsyncAck, body: Body) -> None:
        asked = Interaction.of(self._bot, body)
        asked.trigger_id = ""
        work = asyncio.ensure_future(self._run(self._router.forms.get(body["view"]["callback_id"]), asked))
        await asyncio.wait([work], timeout=ACK_SECONDS)
        if not work.done():
            await ack(response_action="update", view=note("SupportMind", "Saving…"))
            try:
                await asked.replace(await work or note("SupportMind", "Saved."))
            except Exception as error:  # noqa: BLE001 - `_explain` logs it
                await asked.replace(note("SupportMind", _explain(error)))
        elif failure := work.exception():
            await ack(**_form_error(failure, body["view"]))
        else:
            await (ack(response_action="update", view=view) if (view := work.result()) else ack())

    async def _search(self, ack: AsyncAck, body: Body) -> None:
        options: list[Json] = []
        with suppress(Refusal):
            route = self._router.searches.get(name_of(body["action_id"]))
            options = await self._run(route, Interaction.of(self._bot, body))
        await ack({"options": options})

    async def _event(self, event: Body) -> None:
        if listener := self._router.events.get(event["type"]):
            await listener(self._bot, event)

    async def _run(self, route: Route[Result] | None, asked: Interaction) -> Result:
        bot = self._bot
        if route is None:
            raise Refusal("This release of SupportMind doesn't know that action.")
        if asked.team_id != bot.team_id and not await self._is_in_our_organisation(asked.user):
            raise Refusal("Only this organisation's own agents can use SupportMind.")
        if asked.channel and not (route.anywhere or await self._is_in_our_dm(asked, asked.channel)):
            await bot.access.require_channel(asked.channel)
        if route.role > Role.NOBODY:
            await bot.access.require(asked.user, route.role)
        is_stale = asked.surface == "home"  # even if the click is refused: what it was on may be gone
        try:
            result = await route.handle(asked)
            is_stale = True
        finally:
            if route.changes_home and is_stale:
                for refresh in self._router.on_home_change:
                    await refresh(asked)
        return result

    async def _is_in_our_dm(self, asked: Interaction, channel: str) -> bool:
        """A command or a shortcut can also come from a direct message between two people."""
        if not is_direct(channel):
            return False
        if asked.message.get("bot_id") == self._bot.bot_id:
            return True
        return bool((await self._bot.client.conversations_open(users=asked.user))["channel"]["id"] == channel)

    async def _is_in_our_organisation(self, user: str) -> bool:
        """On Enterprise Grid a colleague's home workspace may not be the bot's."""
        if not self._bot.enterprise_id:
            return False
        info = (await self._bot.client.users_info(user=user))["user"]
        return bool((info.get("enterprise_user") or {}).get("enterprise_id") == self._bot.enterprise_id)

    async def _tell_failure(self, asked: Interaction, work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:  # noqa: BLE001 - `_explain` logs it
            await asked.tell(_explain(error))


async def _acknowledged(ack: AsyncAck, work: Awaitable[None]) -> None:
    task = asyncio.ensure_future(work)
    await asyncio.wait([task], timeout=ACK_SECONDS)
    await ack()
    await task


def _form_error(error: BaseException, view: Body) -> dict[str, Any]:
    """Shown beside a field, so that the form stays open with all that was typed."""
    fields = [block["block_id"] for block in view["blocks"] if block["type"] == "input"]
    if not fields:
        return {"response_action": "update", "view": note("SupportMind", _explain(error))}
    named = error.field if isinstance(error, Refusal) else None
    at_fault = next((one for one in fields if name_of(one) == named), fields[0])
    return {"response_action": "errors", "errors": {at_fault: fit(_explain(error), 500)}}


def _explain(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return str(error)
    log.error("an interaction failed", exc_info=error)
    return "Something went wrong on my side. Try again; if it keeps happening, an admin can run `supportmind doctor`."
