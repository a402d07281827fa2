"""Outages, and pausing or shadowing the bot in a channel."""

from functools import partial

from bot.features import outages as declaring
from bot.features.post_kinds import LeadPost
from handlers.leads import home
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, note
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.text import Json
from handlers.views.leads import forms
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.place import Place, counted
from memory.ledger import outages
from memory.ledger.posts import Post
from memory.ledger.workspace import Mode

_MODES = {
    "pause": (Mode.PAUSED, "stops me answering and remembering in this channel", "I'm paused in this channel."),
    "shadow": (
        Mode.SHADOW,
        "has me answer only into leads' App Home",
        "I'm in shadow in this channel: my answers go only to the Shadow tab of leads' App Home.",
    ),
    "resume": (Mode.LIVE, "ends a pause or shadow mode", "I'm answering in this channel again."),
}


def register(router: Router) -> None:
    router.commands["outage"] = Command(
        Route(outage, Role.LEAD), "outage [clear] PLACE", "declares or clears an outage"
    )
    router.actions[LeadAction.DECLARE_OUTAGE] = Route(ask_where, Role.LEAD)
    router.forms[LeadAction.OUTAGE_FORM] = Route(declare, Role.LEAD)
    router.actions[LeadAction.CLEAR_OUTAGE] = Route(clear, Role.LEAD)
    router.posts[LeadPost.OUTAGE_OVER] = render_outage_over
    router.actions[LeadAction.SET_MODE] = Route(choose_mode, Role.LEAD)
    for name, (mode, purpose, said) in _MODES.items():
        router.commands[name] = Command(Route(partial(set_mode, mode=mode, said=said), Role.LEAD), name, purpose)


async def outage(asked: Interaction) -> None:
    first, _, place = asked.value.partition(" ")
    if first.casefold() != "clear":
        await asked.show(forms.outage_form(Place(), asked.value))
        return
    meant = await declaring.outage_in(asked.bot.desk, place.strip())
    told = await declaring.clear_outage(asked.bot.desk, meant.id, by=asked.user)
    await asked.tell(f"The outage in {meant.place} is cleared. I'm telling {counted(told, 'thread')}.")


async def ask_where(asked: Interaction) -> None:
    await asked.show(forms.outage_form(Place.of(asked.metadata)))


async def declare(asked: Interaction) -> Json:
    form = asked.form
    made, covered = await declaring.declare_outage(asked.bot.desk, form["place"], form["note"], by=asked.user)
    await home.refresh(asked)
    ending = "Clear it under Controls in App Home, or with `/supportmind outage clear`."
    return note("Outage declared", f"The outage in {made.place} covers {counted(covered, 'customer')}. {ending}")


async def clear(asked: Interaction) -> None:
    await declaring.clear_outage(asked.bot.desk, asked.value, by=asked.user)
    await home.refresh(asked)


async def render_outage_over(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        over = await outages.get(tx, post.ref)
    return forms.outage_over_message(over, bot.desk.timezone) if over else None


async def set_mode(asked: Interaction, *, mode: Mode, said: str) -> None:
    await declaring.set_mode(asked.bot.desk, asked.channel or "", mode, by=asked.user)
    await asked.tell(said if mode is Mode.LIVE else f"{said} `/supportmind resume` ends that.")


async def choose_mode(asked: Interaction) -> None:
    channel_id, _, mode = asked.value.partition("/")
    await declaring.set_mode(asked.bot.desk, channel_id, Mode(mode), by=asked.user)
    await home.refresh(asked)
