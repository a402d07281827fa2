"""App Home. It gathers the features' sections into tabs.

A section is an async function from a `Page` to blocks, and stands in its feature's module. To add a section or a tab,
add it to `TABS`. A route whose work changes what a section shows says `changes_home=True`.
"""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from http import HTTPStatus
from typing import Any

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from bot.features import home
from bot.features.home import Overview
from handlers import (
    channels,
    corrections,
    customers,
    dead_letters,
    doubts,
    figures,
    handovers,
    incidents,
    memories,
    reviews,
)
from handlers.corrections.views import ADD_FIX
from handlers.fields import CHOOSE_FIELDS
from handlers.slack.access import Role
from handlers.slack.blocks import (
    MOST_VIEW_BLOCKS,
    actions,
    button,
    context,
    date_box,
    header,
    option,
    pager,
    section,
    user_box,
)
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router, Work
from handlers.slack.screens import Page, Place, listed, paged
from handlers.slack.text import Json, dotted, plain
from memory.ledger.jobs import Job
from memory.ledger.workspace import Mode
from memory.privacy.places import HOMES

log = logging.getLogger(__name__)

TAB = "home.tab"
FILTER_CUSTOMER = "home.filter.customer"
FILTER_AGENT = "home.filter.agent"
FILTER_DAY = "home.filter.day"
CLEAR_FILTERS = "home.filter.clear"

FIRST, SHADOW, FAILURES, MINE = "review", "shadow", "failures", "mine"
_NOT_AN_AGENT = "Only agents, leads and admins can use SupportMind. An admin can add you to `SUPPORTMIND_AGENTS`."


@dataclass(frozen=True)
class Tab:
    """`empty` is shown when no section has anything."""

    label: str
    sections: Sequence[Callable[[Page], Awaitable[list[Json]]]]
    filters: Callable[[Place, Overview], Json] | None = None
    empty: Sequence[Json] = ()


def owner_filter(place: Place, _: Overview) -> Json:
    everyone = [button("Show everyone's", CLEAR_FILTERS)] if place.agent else []
    owner = user_box(place.agent, FILTER_AGENT, "Filter by owner")
    return actions(owner, *everyone, button("Hand over a shift…", handovers.HAND_OVER))


def answer_filters(place: Place, overview: Overview) -> Json:
    customer = customers.customer_search(FILTER_CUSTOMER, "Any customer")
    if overview.customer is not None:
        customer["initial_option"] = option(overview.customer, place.customer)
    day = date_box(place.day, FILTER_DAY) | {"placeholder": plain("Any day")}
    clear = [button("Clear filters", CLEAR_FILTERS)] if place.customer or place.agent or place.day else []
    return actions(customer, user_box(place.agent, FILTER_AGENT, "Any agent"), day, *clear)


async def shortcuts_section(page: Page) -> list[Json]:
    playbook_key = page.bot.desk.ledger.installation.playbook_key
    browse = button("Browse the playbook", memories.BROWSE, f"{playbook_key}//0")
    merge = button("Merge two records", customers.MERGE)
    buttons = actions(browse, button("Add a fix", ADD_FIX), merge, button("Customer fields", CHOOSE_FIELDS))
    return [header("Playbook and customers"), buttons]


# The keys are the values of the tabs' buttons, so they never change.
TABS = {
    FIRST: Tab(
        "Review",
        [reviews.flags_section, corrections.failing_section, handovers.overdue_section, doubts.queue_section],
        empty=listed("Nothing to review", [], empty="Flags, doubtful or failing fixes and overdue promises come here."),
    ),
    "threads": Tab("Threads", [handovers.threads_section], owner_filter),
    "promises": Tab("Promises", [handovers.promises_section], owner_filter),
    "answers": Tab("Answers", [reviews.answers_section], answer_filters),
    SHADOW: Tab("Shadow", [partial(reviews.answers_section, shadow=True)], answer_filters),
    "changes": Tab("Changes", [corrections.changes_section]),
    "figures": Tab("Figures", [figures.figures_section]),
    "controls": Tab("Controls", [incidents.controls_section, shortcuts_section, channels.controls_section]),
    FAILURES: Tab("⚠️ Failures", [dead_letters.failures_section]),
    MINE: Tab("Mine", [partial(handovers.threads_section, mine=True), partial(handovers.promises_section, mine=True)]),
}


def register(router: Router) -> None:
    router.events["app_home_opened"] = opened
    router.jobs[HOMES] = Work(publish_all, live=1)
    router.on_home_change.append(refresh)
    router.actions[TAB] = Route(open_tab)
    router.actions[FILTER_CUSTOMER] = Route(partial(set_filter, name="customer"), Role.LEAD)
    router.actions[FILTER_AGENT] = Route(partial(set_filter, name="agent"), Role.LEAD)
    router.actions[FILTER_DAY] = Route(partial(set_filter, name="day"), Role.LEAD)
    router.actions[doubts.FILTER_REASON] = Route(partial(set_filter, name="reason"), Role.LEAD)
    router.actions[CLEAR_FILTERS] = Route(clear_filters, Role.LEAD)
    router.searches[FILTER_CUSTOMER] = Route(customers.search, Role.LEAD)


async def opened(bot: Bot, event: Mapping[str, Any]) -> None:
    """It opens where it was left, so that a lead can look at a thread and come back."""
    if event.get("tab") == "home":
        await publish(bot, event["user"], Place.of((event.get("view") or {}).get("private_metadata", "")))


async def open_tab(asked: Interaction) -> None:
    """Filters hold while paging, and end with the tab."""
    tab, page = paged(asked.value)
    place = Place.of(asked.metadata)
    if tab != MINE:
        await asked.bot.access.require(asked.user, Role.ADMIN if tab == FAILURES else Role.LEAD)
    await publish(asked.bot, asked.user, place.but(page=page) if tab == place.tab else Place(tab=tab))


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


async def publish_all(bot: Bot, _: Job) -> None:
    """After words were erased or scrubbed. Someone whom Slack refuses, such as a leaver, holds up nobody else."""
    for user, tab in (await home.last_tabs(bot.desk)).items():
        try:
            await publish(bot, user, Place(tab=tab), is_visit=False)
        except SlackApiError as error:
            if error.response.status_code != HTTPStatus.OK:  # a rate limit or an outage, so the job is tried again
                raise
            log.warning("can't refresh the App Home of %s: %s", user, error.response.get("error"))


async def publish(bot: Bot, user: str, place: Place, *, is_visit: bool = True) -> None:
    role = await bot.access.role(user)
    if role >= Role.LEAD:
        may_see = place.tab in TABS and (place.tab != FAILURES or role is Role.ADMIN)
        place = place if may_see else place.but(tab=FIRST)
    elif place.tab != MINE:
        place = Place(tab=MINE)
    blocks = [section(_NOT_AN_AGENT)]
    if role:
        blocks = await _home_blocks(bot, user, place, role, is_visit=is_visit)
    view = {"type": "home", "blocks": blocks[:MOST_VIEW_BLOCKS], "private_metadata": place.metadata}
    await bot.client.views_publish(user_id=user, view=view)


async def _home_blocks(bot: Bot, user: str, place: Place, role: Role, *, is_visit: bool) -> list[Json]:
    by, as_lead = user if is_visit else None, role >= Role.LEAD
    overview = await home.visit(bot.desk, place.tab, place.customer, bot.access.channels, by=by, as_lead=as_lead)
    blocks = [*_notices(overview), *await _tab_blocks(bot, user, place, overview)]
    if as_lead:
        return [_tab_bar(place.tab, overview, role), *blocks]
    return [*blocks, context("`/supportmind help` says what I can do.")]


async def _tab_blocks(bot: Bot, user: str, place: Place, overview: Overview) -> list[Json]:
    tab = TABS[place.tab]
    page = Page(bot, user, place, overview, [tab.filters(place, overview)] if tab.filters else [])
    blocks = [block for render in tab.sections for block in await render(page)]
    if place.page and not page.has_rows:  # Its last row has just been dealt with.
        return await _tab_blocks(bot, user, place.but(page=place.page - 1), overview)
    return [*(blocks or tab.empty), *pager(TAB, place.tab, place.page, has_more=page.has_more)]


def _tab_bar(current: str, overview: Overview, role: Role) -> Json:
    in_use = {
        SHADOW: any(one.mode is Mode.SHADOW for one in overview.channels),
        FAILURES: role is Role.ADMIN and bool(overview.counts.get(FAILURES)),
    }
    buttons = []
    for name, tab in TABS.items():
        if name == current or in_use.get(name, True):
            label = f"{tab.label} ({count:,})" if (count := overview.counts.get(name)) else tab.label
            buttons.append(button(label, TAB, name, "primary" if name == current else None))
    return actions(*buttons)


def _notices(overview: Overview) -> list[Json]:
    """What is out of the ordinary stays in view on every tab."""
    said = [incidents.title(one) for one in overview.outages[:10]]
    said += [
        f"⚠️ <#{one.id}> is *{'paused' if one.mode is Mode.PAUSED else 'in shadow'}*"
        for one in overview.channels
        if one.mode is not Mode.LIVE
    ]
    return [context(dotted(*said))] if said else []
