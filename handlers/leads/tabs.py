"""What each tab of App Home lists. One more row than fits is read, to know whether there is a next page."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import partial
from typing import TypeVar

from bot.features import corrections as correcting
from bot.features import reviews
from handlers.leads.screens import names_for
from handlers.slack.blocks import context, pager
from handlers.slack.bot import Bot
from handlers.slack.text import Json
from handlers.views.leads import figures as figure_views
from handlers.views.leads import home as views
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.place import Place, Tab
from memory.ledger import answers, corrections, figures, flags, now, outages, worklists, workspace
from memory.ledger.figures import Week
from memory.ledger.worklists import AnswerFilter
from memory.values import Entry

Row = TypeVar("Row")

PAGE, SHORT_PAGE, SHADOW_PAGE = 20, 10, 5
FAILURES_COUNT_FOR = timedelta(days=30)


@dataclass
class Page:
    bot: Bot
    user: str
    place: Place
    has_rows: bool = False
    has_more: bool = False

    def window(self, size: int) -> dict[str, int]:
        return {"offset": self.place.page * size, "limit": size + 1}

    def fitted(self, rows: Sequence[Row], size: int) -> Sequence[Row]:
        self.has_rows |= bool(rows)
        self.has_more |= len(rows) > size
        return rows[:size]


async def lead_blocks(bot: Bot, user: str, place: Place) -> list[Json]:
    today, tab = bot.desk.today(), place.tab or Tab.REVIEW
    async with bot.desk.ledger.read() as tx:
        failing = await worklists.failing_fixes(tx, now() - FAILURES_COUNT_FOR)
        overdue = await worklists.count_open_promises(tx, None, due_before=today)
        counts = {
            Tab.REVIEW: await flags.count_waiting(tx) + len(failing) + overdue,
            Tab.THREADS: await worklists.count_open_threads(tx, None),
            Tab.PROMISES: await worklists.count_open_promises(tx, None),
        }
        channels = [await workspace.channel(tx, one) for one in bot.access.channels]
        has_shadow = any(one.mode is workspace.Mode.SHADOW for one in channels) or tab is Tab.SHADOW
        notices = views.standing_notices(await outages.active(tx), channels)
    return [views.tab_bar(tab, counts, has_shadow=has_shadow), *notices, *await tab_blocks(bot, user, place)]


async def agent_blocks(bot: Bot, user: str, place: Place) -> list[Json]:
    async with bot.desk.ledger.read() as tx:
        notices = views.standing_notices(await outages.active(tx), [])
    return [*notices, *await tab_blocks(bot, user, place), context("`/supportmind help` says what I can do.")]


async def tab_blocks(bot: Bot, user: str, place: Place) -> list[Json]:
    page, tab = Page(bot, user, place), place.tab or Tab.REVIEW
    blocks = await _TABS[tab](page)
    if place.page and not page.has_rows:  # Its last row has just been dealt with.
        return await tab_blocks(bot, user, place.but(page=place.page - 1))
    return blocks + pager(LeadAction.TAB, tab, place.page, has_more=page.has_more)


async def _review(page: Page) -> list[Json]:
    today, window = page.bot.desk.today(), page.window(SHORT_PAGE)
    async with page.bot.desk.ledger.read() as tx:
        flagged = page.fitted(await flags.waiting(tx, **window), SHORT_PAGE)
        items = [await reviews.flagged_memory(tx, one) for one in flagged]
        failing = await worklists.failing_fixes(tx, now() - FAILURES_COUNT_FOR)
        overdue = page.fitted(await worklists.open_promises(tx, None, due_before=today, **window), SHORT_PAGE)
    failing_here = page.fitted(failing[window["offset"] :], SHORT_PAGE)
    ticket_ids = [one.ticket_id for one in flagged] + [one.ticket_id for one in overdue]
    names = await names_for(page.bot, ticket_ids, [one.subject_key for one in overdue])
    flag_rows = [block for one, item in zip(flagged, items, strict=True) for block in views.flag_row(one, item, names)]
    blocks = [
        *views.listed("Flagged by agents", flag_rows),
        *views.listed("Fixes that keep failing", [block for one in failing_here for block in views.failing_row(one)]),
        *views.listed("Overdue promises", [views.promise_row(one, names, today, assignable=True) for one in overdue]),
    ]
    return blocks or views.listed("Nothing to review", [], empty="Flags, failing fixes and overdue promises come here.")


async def _threads(page: Page, *, mine: bool = False) -> list[Json]:
    owner = page.user if mine else page.place.agent
    async with page.bot.desk.ledger.read() as tx:
        found = page.fitted(await worklists.open_threads(tx, owner, **page.window(PAGE)), PAGE)
    names = await names_for(page.bot, [one.ticket.id for one in found])
    rows = [views.thread_row(one, names, now(), assignable=not mine) for one in found]
    if mine:
        return views.listed("My open threads", rows, empty="None.")
    return views.listed("Open threads, oldest first", rows, empty="None.", above=[views.owner_filter(page.place)])


async def _promises(page: Page, *, mine: bool = False) -> list[Json]:
    owner, window = page.user if mine else page.place.agent, page.window(PAGE)
    async with page.bot.desk.ledger.read() as tx:
        found = page.fitted(await worklists.open_promises(tx, owner, due_before=None, **window), PAGE)
    names = await names_for(page.bot, [one.ticket_id for one in found], [one.subject_key for one in found])
    rows = [views.promise_row(one, names, page.bot.desk.today(), assignable=not mine) for one in found]
    if mine:
        return views.listed("My promises", rows, empty="None.")
    return views.listed("Open promises, soonest first", rows, empty="None.", above=[views.owner_filter(page.place)])


async def _mine(page: Page) -> list[Json]:
    return await _threads(page, mine=True) + await _promises(page, mine=True)


async def _answers(page: Page, *, shadow: bool = False) -> list[Json]:
    place, size = page.place, SHADOW_PAGE if shadow else PAGE
    since = datetime.combine(place.day, time.min, page.bot.desk.timezone) if place.day else None
    wanted = AnswerFilter(place.customer, place.agent, since, since + timedelta(days=1) if since else None, shadow)
    async with page.bot.desk.ledger.read() as tx:
        ids = page.fitted(await worklists.answer_ids(tx, wanted, **page.window(size)), size)
        found = [answer for answer_id in ids if (answer := await answers.get(tx, answer_id))]
    names = await names_for(page.bot, [one.ticket_id for one in found], [place.customer])
    rows: list[Json] = []
    for answer in found:
        key = reviews.subject_of(answer)
        rows += views.shadow_row(answer, key, names) if shadow else [views.answer_row(answer, key, names)]
    title = "What I would have answered" if shadow else "Recent answers"
    return views.listed(title, rows, empty="None.", above=[views.answer_filters(place, names)])


async def _changes(page: Page) -> list[Json]:
    async with page.bot.desk.ledger.read() as tx:
        made = page.fitted(await corrections.newest(tx, **page.window(PAGE)), PAGE)
        held = [await correcting.find(tx, one.source_id) for one in made]
    names = await names_for(page.bot, [one.ticket_id for one in held if isinstance(one, Entry)])
    rows = [views.change_row(change, memory, names) for change, memory in zip(made, held, strict=True)]
    return views.listed("Corrections and retractions", rows, empty="None yet. Audit an answer to make one.")


async def _figures(page: Page) -> list[Json]:
    desk = page.bot.desk
    weeks = [Week.of(desk.today(), desk.timezone, back) for back in (0, 1)]
    async with desk.ledger.read() as tx:
        counted = [await figures.of_week(tx, week, desk.today()) for week in weeks]
        gaps = page.fitted(await figures.gaps(tx, weeks[0], **page.window(PAGE)), PAGE)
    names = await names_for(page.bot, [one.ticket_id for one in gaps])
    rows = [figure_views.gap_row(one, names) for one in gaps]
    return figure_views.figure_blocks(*counted) + views.listed("The playbook had nothing for these", rows)


async def _controls(page: Page) -> list[Json]:
    desk = page.bot.desk
    async with desk.ledger.read() as tx:
        channels = [await workspace.channel(tx, one) for one in page.bot.access.channels]
        return views.controls(await outages.active(tx), channels, desk.timezone, tx.installation.playbook_key)


_TABS: dict[Tab, Callable[[Page], Awaitable[list[Json]]]] = {
    Tab.REVIEW: _review,
    Tab.THREADS: _threads,
    Tab.PROMISES: _promises,
    Tab.ANSWERS: _answers,
    Tab.SHADOW: partial(_answers, shadow=True),
    Tab.CHANGES: _changes,
    Tab.FIGURES: _figures,
    Tab.CONTROLS: _controls,
    Tab.MINE: _mine,
}
