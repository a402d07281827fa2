"""Change customer, and merging two records."""

from bot.desk import Refusal
from bot.features import moves
from bot.features.post_kinds import LeadPost
from bot.features.records import open_ticket, stored_answer
from handlers.customers import CHANGE_CHOICE
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, note
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.text import Json
from handlers.views.leads import forms
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.place import Place
from memory.ledger import customers
from memory.ledger.posts import Post


def register(router: Router) -> None:
    router.choices[CHANGE_CHOICE] = Route(ask_whom)
    router.forms[LeadAction.CHANGE_CUSTOMER_FORM] = Route(change)
    router.posts[LeadPost.MOVED] = render_moved
    router.actions[LeadAction.MERGE] = merging = Route(ask_which, Role.LEAD)
    router.commands["merge"] = Command(merging, "merge", "merges two records of one customer")
    router.forms[LeadAction.MERGE_FORM] = Route(confirm, Role.LEAD)
    router.forms[LeadAction.MERGE_CONFIRMED] = Route(merge, Role.LEAD)


async def ask_whom(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        ticket = await open_ticket(tx, (await stored_answer(tx, asked.value)).ticket_id)
        current = await customers.get(tx, ticket.subject_key)
    if current is None:
        raise Refusal("This thread isn't linked to a customer.")
    await asked.show(forms.change_customer_form(ticket.id, current))


async def change(asked: Interaction) -> None:
    await moves.change_customer(asked.bot.desk, Place.of(asked.metadata).ref, asked.form["customer"], by=asked.user)


async def render_moved(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        customer = await customers.get(tx, post.subject_key)
        mover = await bot.name_of(tx, post.ref.partition("/")[0])
    return forms.moved_message(customer, mover) if customer else None


async def ask_which(asked: Interaction) -> None:
    await asked.show(forms.merge_form(Place.of(asked.metadata)))


async def confirm(asked: Interaction) -> Json:
    async with asked.bot.desk.ledger.read() as tx:
        duplicate, kept = await moves.pair(tx, asked.form["duplicate"], asked.form["kept"])
    return forms.merge_confirmation(duplicate, kept, Place.of(asked.metadata))


async def merge(asked: Interaction) -> Json:
    duplicate_key, _, kept_key = Place.of(asked.metadata).ref.partition("/")
    kept = await moves.merge(asked.bot.desk, duplicate_key, kept_key, by=asked.user)
    return note("Merged", f"Both records are now {kept.label}.")
