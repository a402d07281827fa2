"""Saying which customer a thread is about: pick a likely one, search, or add one."""

from bot.features import customers as steering
from handlers.actions import Action
from handlers.slack.blocks import customer_label, field, modal, option, text_box
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json
from memory.ledger import customers
from memory.values import Customer

_FIELDS = {
    "name": "Name",
    "account_id": "Account ID",
    "phone": "Phone",
    "email": "E-mail",
    "city": "City",
    "plan": "Plan",
    "router": "Router",
}


def register(router: Router) -> None:
    router.actions[Action.PICK_CUSTOMER] = Route(pick_likely)
    router.actions[Action.SEARCH_CUSTOMER] = Route(pick_found)
    router.searches[Action.SEARCH_CUSTOMER] = router.searches[Action.CUSTOMER_FIELD] = Route(search)
    router.actions[Action.ADD_CUSTOMER] = Route(open_form)
    router.forms[Action.ADD_CUSTOMER_FORM] = Route(add)


async def pick_likely(asked: Interaction) -> None:
    ticket_id, _, key = asked.value.partition("/")
    await steering.pick_customer(asked.bot.desk, ticket_id, key, by=asked.user)


async def pick_found(asked: Interaction) -> None:
    await steering.pick_customer(asked.bot.desk, asked.block_id, asked.value, by=asked.user)


async def search(asked: Interaction) -> list[Json]:
    async with asked.bot.desk.ledger.read() as tx:
        return [option(customer_label(one), one.key) for one in await customers.search(tx, asked.value)]


async def open_form(asked: Interaction) -> None:
    required = ("name", "account_id")
    fields = [field(name, label, text_box(limit=200), optional=name not in required) for name, label in _FIELDS.items()]
    await asked.show(modal("Add a customer", fields, form=Action.ADD_CUSTOMER_FORM, submit="Add", metadata=asked.value))


async def add(asked: Interaction) -> None:
    details = Customer(key="", status_on=None, **{name: asked.form.get(name, "") for name in _FIELDS})
    await steering.add_customer(asked.bot.desk, asked.metadata, details, by=asked.user)
