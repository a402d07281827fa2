"""Promises and preferences: the list, its forms, and the buttons that also stand on posts and in App Home."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from bot.desk import Refusal
from bot.features import preferences as preferring
from bot.features import promises as promising
from bot.features.records import listed_customer
from bot.understand.identity import one_customer
from handlers.actions import Choice
from handlers.care.subject import customer_of_answer
from handlers.slack import team
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.text import Json, is_user_id
from handlers.views.care import record as views
from handlers.views.care.actions import Care
from memory.ledger import audit, preferences, promises, workspace
from memory.values import PromiseState, Style


@dataclass(frozen=True)
class Editing:
    """A form's metadata. `record_id` is empty for a new one; the rest says where the form was opened from."""

    customer_key: str
    record_id: str
    surface: str
    view_id: str
    list_place: str

    @classmethod
    def of(cls, form: Interaction) -> Self:
        return cls(*form.metadata.split("/", 4))

    @staticmethod
    def metadata(asked: Interaction, customer_key: str, record_id: str = "") -> str:
        list_place = asked.metadata if asked.surface in ("modal", "home") else ""
        return "/".join([customer_key, record_id, asked.surface, asked.view_id or "", list_place])


def register(router: Router) -> None:
    buttons = Buttons(router)
    router.choices[Choice.PROMISES] = Route(from_menu)
    router.commands["promises"] = Command(
        Route(from_command), "promises CUSTOMER", "lists and edits their promises and preferences"
    )
    router.actions[Care.RECORD_PAGE] = Route(turn_page)
    router.actions[Care.ADD_PROMISE] = Route(add_promise)
    router.actions[Care.EDIT_PROMISE] = Route(edit_promise)
    router.actions[Care.ADD_PREFERENCE] = Route(add_preference)
    router.actions[Care.EDIT_PREFERENCE] = Route(edit_preference)
    router.actions[Care.KEEP_PROMISE] = Route(partial(buttons.set_state, PromiseState.KEPT))
    router.actions[Care.WITHDRAW_PROMISE] = Route(partial(buttons.set_state, PromiseState.WITHDRAWN))
    router.actions[Care.REOPEN_PROMISE] = Route(partial(buttons.set_state, PromiseState.OPEN))
    router.actions[Care.REASSIGN_PROMISE] = Route(buttons.reassign)
    router.actions[Care.REMOVE_PREFERENCE] = Route(buttons.remove_preference)
    router.forms[Care.PROMISE_FORM] = Route(buttons.save_promise)
    router.forms[Care.PREFERENCE_FORM] = Route(buttons.save_preference)


async def from_menu(asked: Interaction) -> None:
    await _open(asked, (await customer_of_answer(asked)).key)


async def from_command(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        customer = await one_customer(tx, asked.value)
    await _open(asked, customer.key)


async def turn_page(asked: Interaction) -> None:
    await asked.replace(await _list(asked.bot, asked.value))


async def add_promise(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        customer = await listed_customer(tx, asked.value)
    await asked.show(views.promise_form(customer, None, asked.user, Editing.metadata(asked, customer.key)))


async def edit_promise(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        promise = await promising.held(tx, asked.value)
        customer = await listed_customer(tx, promise.subject_key)
    await asked.show(
        views.promise_form(customer, promise, promise.owner, Editing.metadata(asked, customer.key, promise.id))
    )


async def add_preference(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        customer = await listed_customer(tx, asked.value)
    await asked.show(views.preference_form(customer, None, Editing.metadata(asked, customer.key)))


async def edit_preference(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        preference = await preferring.held(tx, asked.value)
        customer = await listed_customer(tx, preference.subject_key)
    await asked.show(views.preference_form(customer, preference, Editing.metadata(asked, customer.key, preference.id)))


async def check_owner(bot: Bot, user: str) -> None:
    """A reminder names a customer, so it goes only to someone who may ask about them."""
    info = (await bot.client.users_info(user=user))["user"]
    grid = (info.get("enterprise_user") or {}).get("enterprise_id")
    is_ours = info.get("team_id") == bot.team_id or (grid and grid == bot.enterprise_id)
    if info.get("is_bot") or info.get("deleted") or not is_ours or not await bot.access.role(user):
        raise Refusal("Only one of this team's agents, leads or admins can own a promise.", field="owner")
    await team.meet(bot, [user])


@dataclass(frozen=True)
class Buttons:
    """Changes, each followed by drawing the list or App Home again. Posts are refreshed by the desk."""

    router: Router

    async def set_state(self, state: PromiseState, asked: Interaction) -> None:
        await promising.set_state(asked.bot.desk, asked.value, state, by=asked.user)
        await self._redraw(asked)

    async def reassign(self, asked: Interaction) -> None:
        try:
            await check_owner(asked.bot, asked.value)
            await promising.reassign(asked.bot.desk, asked.block_id.rpartition("/")[2], asked.value, by=asked.user)
        finally:
            await self._redraw(asked)

    async def remove_preference(self, asked: Interaction) -> None:
        await preferring.remove(asked.bot.desk, asked.value, by=asked.user)
        await self._redraw(asked)

    async def save_promise(self, asked: Interaction) -> Json | None:
        desk, editing = asked.bot.desk, Editing.of(asked)
        text, due, owner = asked.form["text"], asked.date("due"), asked.form.get("owner", "")
        async with desk.ledger.read() as tx:
            earlier = (await promising.held(tx, editing.record_id)).owner if editing.record_id else ""
        if owner and owner != earlier:
            await check_owner(asked.bot, owner)
        if editing.record_id:  # The form can't show an imported name, so an empty field doesn't clear one.
            chosen = owner if owner or is_user_id(earlier) else None
            await promising.edit(desk, editing.record_id, text, due=due, owner=chosen, by=asked.user)
        else:
            await promising.add(desk, editing.customer_key, text, due=due, owner=owner, by=asked.user)
        await self._redraw_beneath(asked, editing)
        return None

    async def save_preference(self, asked: Interaction) -> Json | None:
        desk, editing, form = asked.bot.desk, Editing.of(asked), asked.form
        most, plain = form.get("max_steps", ""), form.get("plain_words", "")
        style = Style(int(most) if most.isdigit() else None, plain == "yes", form.get("language", ""))
        if editing.record_id:
            await preferring.edit(desk, editing.record_id, form["text"], style, by=asked.user)
        else:
            chosen = {name: value for name, value in vars(style).items() if form.get(name)}
            style = replace(preferences.style_of(form["text"]), **chosen)
            await preferring.add(desk, editing.customer_key, form["text"], style, by=asked.user)
        await self._redraw_beneath(asked, editing)
        return None

    async def _redraw_beneath(self, form: Interaction, editing: Editing) -> None:
        if editing.surface == "home":
            await self._redraw(replace(form, surface="home", metadata=editing.list_place))
        elif editing.surface == "modal":
            await self._redraw(replace(form, view_id=editing.view_id, metadata=editing.list_place))

    async def _redraw(self, asked: Interaction) -> None:
        if asked.surface == "modal":
            await asked.replace(await _list(asked.bot, asked.metadata))
        elif asked.surface == "home" and (publish := self.router.events.get("app_home_opened")):
            view = {"private_metadata": asked.metadata}  # which of App Home's tabs is open
            await publish(asked.bot, {"type": "app_home_opened", "user": asked.user, "tab": "home", "view": view})


async def _open(asked: Interaction, customer_key: str) -> None:
    await asked.show(await _list(asked.bot, f"{customer_key}/0"))
    async with asked.bot.desk.ledger.write() as tx:
        await audit.record(tx, asked.user, "promises.viewed", customer_key, subject_key=customer_key)


async def _list(bot: Bot, place: str) -> Json:
    """`place` is `customer key/page`."""
    key, _, page = place.partition("/")
    async with bot.desk.ledger.read() as tx:
        customer = await listed_customer(tx, key)
        owed, kept = await promises.of_customer(tx, customer.key), await preferences.of_customer(tx, customer.key)
        owners = await workspace.team(tx, {one.owner for one in owed})
    return views.record_modal(customer, owed, kept, owners, bot.desk.today(), int(page))
