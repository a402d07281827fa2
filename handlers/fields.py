"""`/supportmind fields`: a lead names the product, and chooses which of the team's fields a card shows."""

from bot.features import fields
from handlers.slack.access import Role
from handlers.slack.blocks import context, field, note, option, text_box
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.screens import Place
from handlers.slack.text import Json
from memory.ledger.fields import Fields

CHOOSE_FIELDS = "fields.choose"
FIELDS_FORM = "fields.form"

TITLE = "Customer fields"
_BOXES = 10  # Slack's limit for one set of checkboxes


def register(router: Router) -> None:
    router.actions[CHOOSE_FIELDS] = Route(open_form, Role.LEAD)
    router.commands["fields"] = Command(router.actions[CHOOSE_FIELDS], "fields", "chooses the fields that a card shows")
    router.forms[FIELDS_FORM] = Route(save, Role.LEAD)


async def open_form(asked: Interaction) -> None:
    await asked.show(fields_form(await fields.current(asked.bot.desk), Place.of(asked.metadata)))


async def save(asked: Interaction) -> Json:
    ticked = ",".join(value for name, value in asked.form.items() if name.startswith("fields"))
    positions = [int(one) for one in ticked.split(",") if one.isdecimal()]
    await fields.choose(asked.bot.desk, asked.form["product"], positions, by=asked.user)
    return note(TITLE, "Saved. New cards show it.")


def fields_form(current: Fields, place: Place) -> Json:
    hint = "What a customer has and a ticket is about: Product, Device, App…"
    blocks = [field("product", "What you call a product", text_box(current.product, limit=30), hint=hint)]
    options = [option(name, str(at)) for at, name in enumerate(current.names)]
    for start in range(0, len(options), _BOXES):
        some = options[start : start + _BOXES]
        boxes: Json = {"type": "checkboxes", "action_id": "value", "options": some}
        if ticked := [one for one in some if current.names[int(one["value"])] in current.on_card]:
            boxes["initial_options"] = ticked
        blocks.append(field(f"fields{start}", "More fields" if start else "Show on the card", boxes, optional=True))
    if not options:
        blocks.append(context("`supportmind import customers FILE --keep-columns` brings in fields of your own."))
    return place.screen(TITLE, blocks, form=FIELDS_FORM, submit="Save")
