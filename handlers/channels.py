"""Pausing the bot in a channel, or putting it in shadow mode there."""

from functools import partial

from bot.features import channels
from handlers.slack.access import Role
from handlers.slack.blocks import header, option, section, select
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.screens import Page
from handlers.slack.text import Json, dotted
from memory.ledger.workspace import Mode

SET_MODE = "channel.mode"

MOST_LISTED = 60
_COMMANDS = {
    "pause": (Mode.PAUSED, "stops me answering and remembering in this channel", "I'm paused in this channel."),
    "shadow": (
        Mode.SHADOW,
        "has me answer only into leads' App Home",
        "I'm in shadow in this channel: my answers go only to the Shadow tab of leads' App Home.",
    ),
    "resume": (Mode.LIVE, "ends a pause or shadow mode", "I'm answering in this channel again."),
}
_MEANINGS = {
    Mode.LIVE: "I answer in threads",
    Mode.SHADOW: "Only leads see my answers",
    Mode.PAUSED: "I neither answer nor remember",
}


def register(router: Router) -> None:
    router.actions[SET_MODE] = Route(choose_mode, Role.LEAD, changes_home=True)
    for name, (mode, purpose, said) in _COMMANDS.items():
        router.commands[name] = Command(Route(partial(set_mode, mode=mode, said=said), Role.LEAD), name, purpose)


async def set_mode(asked: Interaction, *, mode: Mode, said: str) -> None:
    await asked.bot.access.require_channel(asked.channel or "")
    await channels.set_mode(asked.bot.desk, asked.channel or "", mode, by=asked.user)
    await asked.tell(said if mode is Mode.LIVE else f"{said} `/supportmind resume` ends that.")


async def choose_mode(asked: Interaction) -> None:
    channel_id, _, mode = asked.value.partition("/")
    await channels.set_mode(asked.bot.desk, channel_id, Mode(mode), by=asked.user)


async def controls_section(page: Page) -> list[Json]:
    blocks = [header("Channels")]
    for channel in page.overview.channels[:MOST_LISTED]:
        modes = [option(mode.capitalize(), f"{channel.id}/{mode}", meaning) for mode, meaning in _MEANINGS.items()]
        chooser = select("Mode", SET_MODE, modes, f"{channel.id}/{channel.mode}")
        blocks.append(section(dotted(f"<#{channel.id}>", _MEANINGS[channel.mode]), chooser))
    return blocks
