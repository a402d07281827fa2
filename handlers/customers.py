"""Saying which customer a thread is about: pick a likely one, search, or add one."""

from collections.abc import Sequence

from bot.features import customers
from handlers.slack.blocks import actions, button, field, modal, option, section, text_box
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json, fit, line, plain
from memory.values import Customer, Ticket

PICK_CUSTOMER = "customer.pick"
SEARCH_CUSTOMER = "customer.search"
ADD_CUSTOMER = "customer.add"
ADD_CUSTOMER_FORM = "customer.add.form"
CUSTOMER_FIELD = "customer.field"
"""A searchable customer picker in any form; its value is the customer's key."""
CHANGE_CHOICE = "change_customer"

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
    router.actions[PICK_CUSTOMER] = Route(pick_likely)
    router.actions[SEARCH_CUSTOMER] = Route(pick_found)
    router.searches[SEARCH_CUSTOMER] = router.searches[CUSTOMER_FIELD] = Route(search)
    router.actions[ADD_CUSTOMER] = Route(open_form)
    router.forms[ADD_CUSTOMER_FORM] = Route(add)


async def pick_likely(asked: Interaction) -> None:
    ticket_id, _, key = asked.value.partition("/")
    await customers.pick_customer(asked.bot.desk, ticket_id, key, by=asked.user)


async def pick_found(asked: Interaction) -> None:
    await customers.pick_customer(asked.bot.desk, asked.block_id, asked.value, by=asked.user)


async def search(asked: Interaction) -> list[Json]:
    return [option(customer_label(one), one.key) for one in await customers.search(asked.bot.desk, asked.value)]


async def open_form(asked: Interaction) -> None:
    required = ("name", "account_id")
    fields = [field(name, label, text_box(limit=200), optional=name not in required) for name, label in _FIELDS.items()]
    await asked.show(modal("Add a customer", fields, form=ADD_CUSTOMER_FORM, submit="Add", metadata=asked.value))


async def add(asked: Interaction) -> None:
    details = Customer(key="", status_on=None, **{name: asked.form.get(name, "") for name in _FIELDS})
    await customers.add_customer(asked.bot.desk, asked.metadata, details, by=asked.user)


def picker_blocks(ticket: Ticket, candidates: Sequence[Customer]) -> list[Json]:
    likely = [button(customer_label(one), PICK_CUSTOMER, f"{ticket.id}/{one.key}") for one in candidates]
    row = actions(*likely, customer_search(SEARCH_CUSTOMER), button("Add a customer", ADD_CUSTOMER, ticket.id))
    return [section("*Which customer is this?*"), row | {"block_id": ticket.id}]


def customer_search(action: str = CUSTOMER_FIELD, placeholder: str = "Search customers") -> Json:
    return {"type": "external_select", "action_id": action, "placeholder": plain(placeholder), "min_query_length": 2}


def customer_label(customer: Customer) -> str:
    """Enough to tell two namesakes apart. A long name gives way, so that the rest stays whole."""
    digits = "".join(filter(str.isdigit, customer.phone))[-4:]
    rest = " · ".join(filter(None, [fit(customer.account_id, 24), fit(customer.city, 18), digits and f"…{digits}"]))
    return f"{fit(customer.name, 72 - len(rest))} · {rest}" if customer.name else rest


def bold_name(customer: Customer) -> str:
    account = line(customer.account_id, 40)
    return f"*{line(customer.name, 100)}* ({account})" if customer.name else f"*{account}*"
