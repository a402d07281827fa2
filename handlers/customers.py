"""Saying which customer a thread is about: pick, search, add or change one. And merging two records."""

from collections.abc import Sequence
from functools import partial

from bot.features import customers
from bot.features.customers import MoveOffer
from bot.features.fields import product_label
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, actions, button, context, field, modal, note, option, section, text_box
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router, Work
from handlers.slack.screens import Place
from handlers.slack.text import Json, dotted, fit, line, plain
from memory.ledger.jobs import Job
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
MOVE_TO = "customer.move"
MOVE_TO_FOUND = "customer.move.search"
MOVE_TO_NEW = "customer.move.add"
MOVE_TO_NEW_FORM = "customer.move.add.form"
KEEP_CUSTOMER = "customer.keep"
MERGE = "customer.merge"
MERGE_FORM = "customer.merge.form"
MERGE_CONFIRMED = "customer.merge.confirmed"

_REQUIRED = ("name", "account_id")
_FIELDS = {
    "name": "Name",
    "account_id": "Account ID",
    "phone": "Phone",
    "email": "E-mail",
    "domain": "E-mail domain, for a company",
    "city": "City",
    "plan": "Plan",
}


def register(router: Router) -> None:
    router.actions[PICK_CUSTOMER] = Route(pick_likely)
    router.actions[SEARCH_CUSTOMER] = Route(pick_found)
    router.searches[SEARCH_CUSTOMER] = router.searches[CUSTOMER_FIELD] = Route(search)
    router.actions[ADD_CUSTOMER] = Route(partial(open_form, form=ADD_CUSTOMER_FORM))
    router.forms[ADD_CUSTOMER_FORM] = Route(partial(add, moves_thread=False))
    router.posts[customers.MOVE_OFFER] = render_move_offer
    router.actions[MOVE_TO] = Route(move_to_likely)
    router.actions[MOVE_TO_FOUND] = Route(move_to_found)
    router.searches[MOVE_TO_FOUND] = Route(search)
    router.actions[MOVE_TO_NEW] = Route(partial(open_form, form=MOVE_TO_NEW_FORM))
    router.forms[MOVE_TO_NEW_FORM] = Route(partial(add, moves_thread=True))
    router.actions[KEEP_CUSTOMER] = Route(keep)
    router.jobs[customers.MOVE] = Work(move)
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


async def open_form(asked: Interaction, *, form: str) -> None:
    ticket_id, _, typed = asked.value.partition("/")
    fields = [
        field(name, label, text_box(typed if name == "name" else "", limit=200), optional=name not in _REQUIRED)
        for name, label in (_FIELDS | {"router": await product_label(asked.bot.desk)}).items()
    ]
    await asked.show(modal("Add a customer", fields, form=form, submit="Add", metadata=ticket_id))


async def add(asked: Interaction, *, moves_thread: bool) -> None:
    details = Customer(
        key="", status_on=None, fields=(), **{name: asked.form.get(name, "") for name in (*_FIELDS, "router")}
    )
    await customers.add_customer(asked.bot.desk, asked.metadata, details, by=asked.user, moves_thread=moves_thread)


async def render_move_offer(bot: Bot, post: Post) -> Rendered | None:
    offer = await customers.move_offer(bot.desk, post)
    return move_offer_message(offer) if offer else None


async def move_to_likely(asked: Interaction) -> None:
    ticket_id, _, key = asked.value.partition("/")
    await customers.change_customer(asked.bot.desk, ticket_id, key, by=asked.user)


async def move_to_found(asked: Interaction) -> None:
    await customers.change_customer(asked.bot.desk, asked.block_id, asked.value, by=asked.user)


async def keep(asked: Interaction) -> None:
    await customers.keep_customer(asked.bot.desk, asked.value)


async def move(bot: Bot, job: Job) -> None:
    await customers.move(bot.desk, job.ref, job.payload["customer_key"], by=job.payload["by"])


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


def move_offer_message(offer: MoveOffer) -> Rendered:
    ticket, filed = offer.ticket, f"It is filed under {bold_name(offer.current)}."
    if offer.is_sure:
        (meant,) = offer.likely
        ask = f"Is this thread about {bold_name(meant)}? {filed}"
        choices = [button(f"Move to {meant.name or meant.account_id}", MOVE_TO, f"{ticket.id}/{meant.key}", "primary")]
    else:
        ask = f"*Which customer is this thread about?* {filed}"
        choices = _choices(ticket, offer.likely, offer.stranger, MOVE_TO, MOVE_TO_FOUND, MOVE_TO_NEW)
    row = actions(*choices, button("Leave it", KEEP_CUSTOMER, ticket.id), ref=ticket.id)
    return Rendered("Is this the right customer?", [section(ask), row])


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


def picker_blocks(ticket: Ticket, candidates: Sequence[Customer], stranger: str) -> list[Json]:
    row = actions(*_choices(ticket, candidates, stranger, PICK_CUSTOMER, SEARCH_CUSTOMER, ADD_CUSTOMER), ref=ticket.id)
    return [section("*Which customer is this?*"), row]


def _choices(ticket: Ticket, likely: Sequence[Customer], stranger: str, pick: str, find: str, add: str) -> list[Json]:
    """`pick`, `find` and `add` are the action IDs."""
    known = [button(customer_label(one), pick, f"{ticket.id}/{one.key}") for one in likely]
    return [*known, customer_search(find), button(f"Add {stranger or 'a customer'}", add, f"{ticket.id}/{stranger}")]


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
    rest = dotted(*(line(one, 80) for one in (customer.email, customer.domain, customer.plan, customer.router)))
    return f"{line(customer_label(customer))}\n{rest}".strip()
