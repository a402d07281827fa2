"""Saying which customer a thread is about: pick, search, add or change one. And merging two records."""

from collections.abc import Sequence

from bot.features import customers
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, actions, button, context, field, modal, note, option, section, text_box
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.screens import Place
from handlers.slack.text import Json, dotted, fit, line, plain
from memory.ledger.posts import Post
from memory.values import Customer, Ticket

PICK_CUSTOMER = "customer.pick"
SEARCH_CUSTOMER = "customer.search"
ADD_CUSTOMER = "customer.add"
ADD_CUSTOMER_FORM = "customer.add.form"
CUSTOMER_FIELD = "customer.field"
"""A searchable customer picker in any form; its value is the customer's key."""
CHANGE_CHOICE = "change_customer"
CHANGE_CUSTOMER_FORM = "customer.change.form"
MERGE = "customer.merge"
MERGE_FORM = "customer.merge.form"
MERGE_CONFIRMED = "customer.merge.confirmed"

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
    router.choices[CHANGE_CHOICE] = Route(open_change_form)
    router.forms[CHANGE_CUSTOMER_FORM] = Route(change)
    router.posts[customers.MOVED_POST] = render_moved
    router.actions[MERGE] = Route(open_merge_form, Role.LEAD)
    router.commands["merge"] = Command(router.actions[MERGE], "merge", "merges two records of one customer")
    router.forms[MERGE_FORM] = Route(confirm_merge, Role.LEAD)
    router.forms[MERGE_CONFIRMED] = Route(merge, Role.LEAD)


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
    details = Customer(key="", status_on=None, fields=(), **{name: asked.form.get(name, "") for name in _FIELDS})
    await customers.add_customer(asked.bot.desk, asked.metadata, details, by=asked.user)


async def open_change_form(asked: Interaction) -> None:
    await asked.show(change_customer_form(*await customers.linked_thread(asked.bot.desk, asked.value)))


async def change(asked: Interaction) -> None:
    await customers.change_customer(asked.bot.desk, Place.of(asked.metadata).ref, asked.form["customer"], by=asked.user)


async def render_moved(bot: Bot, post: Post) -> Rendered | None:
    customer, mover = await customers.move_of(bot.desk, post)
    return moved_message(customer, mover) if customer else None


async def open_merge_form(asked: Interaction) -> None:
    await asked.show(merge_form(Place.of(asked.metadata)))


async def confirm_merge(asked: Interaction) -> Json:
    duplicate, kept = await customers.to_merge(asked.bot.desk, asked.form["duplicate"], asked.form["kept"])
    return merge_confirmation(duplicate, kept, Place.of(asked.metadata))


async def merge(asked: Interaction) -> Json:
    duplicate_key, _, kept_key = Place.of(asked.metadata).ref.partition("/")
    kept = await customers.merge(asked.bot.desk, duplicate_key, kept_key, by=asked.user)
    return note("Merged", f"Both records are now {kept.label}.")


def change_customer_form(ticket_id: str, current: Customer) -> Json:
    blocks = [
        section(f"This thread is filed under *{line(current.label)}*."),
        field("customer", "The right customer", customer_search()),
        context("What the thread taught moves to them. I delete my earlier replies in it, and answer again."),
    ]
    return Place(ref=ticket_id).screen("Change customer", blocks, form=CHANGE_CUSTOMER_FORM, submit="Move")


def moved_message(customer: Customer, mover: str) -> Rendered:
    said = f"{line(mover, 80)} moved this thread to *{line(customer.label)}*, so I deleted my earlier replies."
    return Rendered("Customer changed", [context(said)])


def merge_form(place: Place) -> Json:
    blocks = [
        context("For two records of one person. You will see both before anything is merged."),
        field("duplicate", "The duplicate", customer_search()),
        field("kept", "The record to keep", customer_search()),
    ]
    return place.screen("Merge two records", blocks, form=MERGE_FORM, submit="Next")


def merge_confirmation(duplicate: Customer, kept: Customer, place: Place) -> Json:
    blocks = [
        section(f"*The duplicate*\n{_details(duplicate)}"),
        section(f"*The record to keep*\n{_details(kept)}"),
        section(
            "Its tickets, promises and preferences move to the record you keep, and its ID, phone and e-mail will find "
            "that record. *This can't be undone.*"
        ),
    ]
    place = place.but(ref=f"{duplicate.key}/{kept.key}")
    return place.screen("Merge two records", blocks, form=MERGE_CONFIRMED, submit="Merge")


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


def _details(customer: Customer) -> str:
    rest = dotted(*(line(one, 80) for one in (customer.email, customer.plan, customer.router)))
    return f"{line(customer_label(customer))}\n{rest}".strip()
