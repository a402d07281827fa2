"""Open threads and promises by owner, and reassigning them: one by one, or all of one person's."""

from collections.abc import Awaitable, Callable
from datetime import UTC, date, datetime
from functools import partial

from bot.desk import Refusal
from bot.features import handovers
from handlers.promises import KEEP_PROMISE, promise_line
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, actions, button, context, field, modal, section, user_box
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.screens import LONG_PAGE, SHORT_PAGE, Names, Page, Place, listed
from handlers.slack.text import Json, counted, dotted, duration, is_user_id, line, person
from memory.ledger.posts import Post
from memory.ledger.worklists import OpenThread
from memory.values import Promise

ASSIGN_THREAD = "home.assign.thread"
ASSIGN_PROMISE = "home.assign.promise"
HAND_OVER = "home.handover"
HAND_OVER_FORM = "home.handover.form"


def register(router: Router) -> None:
    for action, give in ((ASSIGN_THREAD, handovers.assign_thread), (ASSIGN_PROMISE, handovers.assign_promise)):
        router.actions[action] = Route(partial(assign, give=give), Role.LEAD, changes_home=True)
    router.actions[HAND_OVER] = Route(open_form, Role.LEAD)
    router.forms[HAND_OVER_FORM] = Route(hand_over, Role.LEAD, changes_home=True)
    router.posts[handovers.HANDOVER_POST] = render_handover


async def assign(asked: Interaction, *, give: Callable[..., Awaitable[None]]) -> None:
    await _require_agent(asked.bot, asked.value)
    await give(asked.bot.desk, asked.block_id.partition("/")[0], asked.value, by=asked.user)


async def open_form(asked: Interaction) -> None:
    await asked.show(handover_form(Place.of(asked.metadata)))


async def hand_over(asked: Interaction) -> Json:
    successor = asked.form["successor"]
    await _require_agent(asked.bot, successor)
    moved = await handovers.hand_over(asked.bot.desk, asked.form["owner"], successor, by=asked.user)
    return modal("Handed over", [section(f"{_workload(*moved)} went to {person(successor)}.")])


async def render_handover(bot: Bot, post: Post) -> Rendered:
    return handover_message(*await handovers.handover_of(bot.desk, post))


async def threads_section(page: Page, *, mine: bool = False) -> list[Json]:
    owner = page.user if mine else page.place.agent
    threads, names = page.show(await handovers.open_threads(page.bot.desk, owner, page.window(LONG_PAGE)))
    rows = [thread_row(one, names, datetime.now(UTC), assignable=not mine) for one in threads]
    return listed("My open threads" if mine else "Open threads, oldest first", rows, empty="None.", above=page.filters)


async def promises_section(page: Page, *, mine: bool = False) -> list[Json]:
    desk, owner = page.bot.desk, page.user if mine else page.place.agent
    promises, names = page.show(await handovers.open_promises(desk, owner, page.window(LONG_PAGE)))
    rows = [block for one in promises for block in promise_row(one, names, desk.today(), assignable=not mine)]
    return listed("My promises" if mine else "Open promises, soonest first", rows, empty="None.", above=page.filters)


async def overdue_section(page: Page) -> list[Json]:
    desk = page.bot.desk
    overdue, names = page.show(await handovers.open_promises(desk, "", page.window(SHORT_PAGE), only_overdue=True))
    rows = [block for one in overdue for block in promise_row(one, names, desk.today(), assignable=True)]
    return listed("Overdue promises", rows)


def thread_row(thread: OpenThread, names: Names, at: datetime, *, assignable: bool) -> Json:
    ticket = thread.ticket
    title = dotted(names.about(ticket.subject_key, ticket.id), f"open {duration(at - ticket.opened_at)}")
    text = f"{title}\n{line(thread.problem, 160)}"
    return _row_with_owner(text, ticket.id, ticket.owner, ASSIGN_THREAD) if assignable else section(text)


def promise_row(promise: Promise, names: Names, today: date, *, assignable: bool) -> list[Json]:
    text = f"{names.about(promise.subject_key, promise.ticket_id)}\n{promise_line(promise, today, 220)}"
    keep = button("Mark kept", KEEP_PROMISE, promise.id)
    if not assignable:
        return [section(text, keep)]
    named = f" · {person(promise.owner)}" if promise.owner and not is_user_id(promise.owner) else ""
    return [_row_with_owner(text + named, promise.id, promise.owner, ASSIGN_PROMISE), actions(keep)]


def handover_form(place: Place) -> Json:
    blocks = [
        context("Moves all of one person's open threads and open promises to another, who gets a direct message."),
        field("owner", "From", user_box(place.agent)),
        field("successor", "To", user_box()),
    ]
    return place.screen("Hand over a shift", blocks, form=HAND_OVER_FORM, submit="Hand over")


def handover_message(lead: str, threads: int, promises: int) -> Rendered:
    said = f"handed you {_workload(threads, promises)}"
    return Rendered(f"{lead} {said}", [section(f"{line(lead, 80)} {said}. See my *Home* tab.")])


def _workload(threads: int, promises: int) -> str:
    return " and ".join(counted(n, thing) for n, thing in ((threads, "thread"), (promises, "promise")) if n)


def _row_with_owner(text: str, record_id: str, owner: str, action: str) -> Json:
    """Slack keeps a picker's choice for as long as its block's ID stays, so the ID changes with the owner."""
    owner = owner if is_user_id(owner) else ""
    return section(text, user_box(owner, action, "Assign to"), ref=record_id)


async def _require_agent(bot: Bot, user: str) -> None:
    """Slack's picker also offers apps, and people who don't work in support."""
    if user and await bot.access.role(user):
        info = (await bot.client.users_info(user=user))["user"]
        if not (info.get("is_bot") or info.get("deleted") or info.get("is_stranger")):
            return
    raise Refusal("Only an agent, a lead or an admin can own a thread or a promise.", field="successor")
