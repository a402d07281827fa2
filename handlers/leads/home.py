"""App Home: publishing it, its tabs and its filters."""

import logging
from collections.abc import Mapping
from datetime import date
from functools import partial
from typing import Any

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from handlers import customers
from handlers.leads import tabs
from handlers.leads.screens import paged
from handlers.slack.access import Role
from handlers.slack.blocks import section
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.home import home_view
from handlers.views.leads.place import Place, Tab
from memory.ledger import audit

log = logging.getLogger(__name__)

_NOT_AN_AGENT = "Only agents, leads and admins can use SupportMind. An admin can add you to `SUPPORTMIND_AGENTS`."


def register(router: Router) -> None:
    router.events["app_home_opened"] = opened
    router.actions[LeadAction.TAB] = Route(turn_to)
    router.actions[LeadAction.FILTER_CUSTOMER] = Route(partial(set_filter, name="customer"), Role.LEAD)
    router.actions[LeadAction.FILTER_AGENT] = Route(partial(set_filter, name="agent"), Role.LEAD)
    router.actions[LeadAction.FILTER_DAY] = Route(partial(set_filter, name="day"), Role.LEAD)
    router.actions[LeadAction.CLEAR_FILTERS] = Route(clear_filters, Role.LEAD)
    router.searches[LeadAction.FILTER_CUSTOMER] = Route(customers.search, Role.LEAD)


async def opened(bot: Bot, event: Mapping[str, Any]) -> None:
    """It opens where it was left, so that a lead can look at a thread and come back."""
    if event.get("tab") == "home":
        await publish(bot, event["user"], Place.of((event.get("view") or {}).get("private_metadata", "")))


async def turn_to(asked: Interaction) -> None:
    """Filters hold while paging, and end with the tab."""
    name, page = paged(asked.value)
    tab, place = Tab(name), Place.of(asked.metadata)
    if tab is not Tab.MINE:
        await asked.bot.access.require(asked.user, Role.LEAD)
    await publish(asked.bot, asked.user, place.but(page=page) if tab is place.tab else Place(tab=tab))


async def set_filter(asked: Interaction, *, name: str) -> None:
    value = (date.fromisoformat(asked.value) if asked.value else None) if name == "day" else asked.value
    await publish(asked.bot, asked.user, Place.of(asked.metadata).but(page=0, **{name: value}))


async def clear_filters(asked: Interaction) -> None:
    await publish(asked.bot, asked.user, Place(tab=Place.of(asked.metadata).tab))


async def refresh(asked: Interaction) -> None:
    """Show a change in the App Home that it began from. The change stands even if Slack won't take the view."""
    place = Place.of(asked.metadata)
    if place.tab:
        try:
            await publish(asked.bot, asked.user, place.but(ref="", back=None))
        except (SlackApiError, ClientError, TimeoutError) as error:
            log.warning("can't refresh the App Home of %s: %s", asked.user, error)


async def publish(bot: Bot, user: str, place: Place) -> None:
    role = await bot.access.role(user)
    if role >= Role.LEAD:
        place = place.but(tab=place.tab or Tab.REVIEW)
        blocks = await tabs.lead_blocks(bot, user, place)
    else:
        place = place if place.tab is Tab.MINE else Place(tab=Tab.MINE)
        blocks = await tabs.agent_blocks(bot, user, place) if role else [section(_NOT_AN_AGENT)]
    if role:
        async with bot.desk.ledger.write() as tx:
            await audit.record(tx, user, "home.viewed", place.tab or "", subject_key=place.customer or None)
    await bot.client.views_publish(user_id=user, view=home_view(place, blocks))
