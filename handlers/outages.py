"""Declaring an outage, and clearing it."""

from datetime import tzinfo

from bot.features import outages
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, actions, button, context, field, header, note, section, text_box
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.screens import Page, Place
from handlers.slack.text import Json, counted, dotted, line, moment
from memory.ledger.posts import Post
from memory.values import Outage

DECLARE_OUTAGE = "outage.declare"
OUTAGE_FORM = "outage.declare.form"
CLEAR_OUTAGE = "outage.clear"

MOST_LISTED = 30


def register(router: Router) -> None:
    router.commands["outage"] = Command(
        Route(command, Role.LEAD), "outage [clear] PLACE", "declares or clears an outage"
    )
    router.actions[DECLARE_OUTAGE] = Route(open_form, Role.LEAD)
    router.forms[OUTAGE_FORM] = Route(declare, Role.LEAD, changes_home=True)
    router.actions[CLEAR_OUTAGE] = Route(clear, Role.LEAD, changes_home=True)
    router.posts[outages.OUTAGE_OVER_POST] = render_outage_over


async def command(asked: Interaction) -> None:
    first, _, place = asked.value.partition(" ")
    if first.casefold() != "clear":
        await asked.show(outage_form(Place(), asked.value))
        return
    meant, told = await outages.clear_outage_in(asked.bot.desk, place.strip(), by=asked.user)
    await asked.tell(f"The outage in {meant.place} is cleared. I'm telling {counted(told, 'thread')}.")


async def open_form(asked: Interaction) -> None:
    await asked.show(outage_form(Place.of(asked.metadata)))


async def declare(asked: Interaction) -> Json:
    form = asked.form
    made, covered = await outages.declare_outage(asked.bot.desk, form["place"], form["note"], by=asked.user)
    ending = "Clear it under Controls in App Home, or with `/supportmind outage clear`."
    return note("Outage declared", f"The outage in {made.place} covers {counted(covered, 'customer')}. {ending}")


async def clear(asked: Interaction) -> None:
    await outages.clear_outage(asked.bot.desk, asked.value, by=asked.user)


async def render_outage_over(bot: Bot, post: Post) -> Rendered | None:
    outage = await outages.outage_of(bot.desk, post)
    return outage_over_message(outage, bot.desk.timezone) if outage else None


async def controls_section(page: Page) -> list[Json]:
    declared, zone = page.overview.outages, page.bot.desk.timezone
    blocks = [header("Outages")]
    for one in declared[:MOST_LISTED]:
        said = dotted(f"🚧 *{line(one.place, 80)}* since {moment(one.declared_at, zone)}", line(one.note, 300))
        blocks.append(section(said, button("Clear", CLEAR_OUTAGE, one.id)))
    hint = "Clearing one tells the threads that it reached." if declared else "None is declared."
    return [*blocks, context(hint), actions(button("Declare an outage", DECLARE_OUTAGE))]


def outage_form(place: Place, where: str = "") -> Json:
    hint = "As customers' records spell it. Write “area, city” if two cities have such an area."
    blocks = [
        field("place", "City or area", text_box(where, limit=200), hint=hint),
        field("note", "Note for agents", text_box(limit=300), optional=True, hint="The cause, and when it should end."),
        context("Until you clear it, answers for customers there say so in place of router steps."),
    ]
    return place.screen("Declare an outage", blocks, form=OUTAGE_FORM, submit="Declare")


def outage_over_message(outage: Outage, zone: tzinfo) -> Rendered:
    when = f" as of {moment(outage.cleared_at, zone)}" if outage.cleared_at else ""
    said = f"✅ *The outage in {line(outage.place, 80)} is over*{when}. If the problem is still there, mention me."
    return Rendered("The outage is over", [section(said)])
