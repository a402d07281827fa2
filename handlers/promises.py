"""Promises: a customer's list, the form, the buttons that also stand on posts and in App Home, and reminders."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from functools import partial

from bot.desk import Refusal
from bot.features import customers, promises
from bot.features.promises import Listing
from handlers import preferences
from handlers.customers import bold_name
from handlers.slack import team
from handlers.slack.blocks import (
    DIVIDER,
    SHORT_LIMIT,
    Rendered,
    actions,
    button,
    context,
    date_box,
    field,
    modal,
    pager,
    section,
    short_text_box,
    user_box,
)
from handlers.slack.bot import Bot
from handlers.slack.editing import Editing
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router, Work
from handlers.slack.text import Json, day, is_user_id, line, link
from memory.ledger.jobs import Job
from memory.ledger.posts import Post
from memory.values import Customer, Promise, PromiseState, Teammate

LIST_CHOICE = "promises"
LIST_PAGE = "care.record.page"
ADD_PROMISE = "care.promise.add"
EDIT_PROMISE = "care.promise.edit"
PROMISE_FORM = "care.promise.form"
KEEP_PROMISE = "care.promise.keep"
WITHDRAW_PROMISE = "care.promise.withdraw"
REOPEN_PROMISE = "care.promise.reopen"
REASSIGN_PROMISE = "care.promise.reassign"
"""A choice of user, in a block whose ID ends with `/promise ID`."""

TITLE = "Promises and preferences"
PAGE = 10
REMIND_SECONDS = 15
_MARKS = {PromiseState.OPEN: "📌", PromiseState.KEPT: "✅ *Kept:*", PromiseState.WITHDRAWN: "↩️ *Withdrawn:*"}


def register(router: Router) -> None:
    router.choices[LIST_CHOICE] = Route(from_menu)
    router.commands["promises"] = Command(
        Route(from_command), "promises CUSTOMER", "lists and edits their promises and preferences"
    )
    router.actions[LIST_PAGE] = Route(turn_page)
    router.actions[ADD_PROMISE] = Route(add)
    router.actions[EDIT_PROMISE] = Route(edit)
    router.actions[KEEP_PROMISE] = Route(partial(set_state, PromiseState.KEPT), changes_home=True)
    router.actions[WITHDRAW_PROMISE] = Route(partial(set_state, PromiseState.WITHDRAWN))
    router.actions[REOPEN_PROMISE] = Route(partial(set_state, PromiseState.OPEN))
    router.actions[REASSIGN_PROMISE] = Route(reassign)
    router.forms[PROMISE_FORM] = Route(save)
    router.jobs[promises.REMINDER] = Work(remind, periodic=True)
    router.posts[promises.REMINDER] = render_reminder
    preferences.register(router, _redraw)


async def from_menu(asked: Interaction) -> None:
    await _open_list(asked, await customers.of_answer(asked.bot.desk, asked.value))


async def from_command(asked: Interaction) -> None:
    await _open_list(asked, await customers.named(asked.bot.desk, asked.value))


async def turn_page(asked: Interaction) -> None:
    await asked.replace(await _load_list(asked.bot, asked.value))


async def add(asked: Interaction) -> None:
    customer = await customers.by_key(asked.bot.desk, asked.value)
    await asked.show(promise_form(customer, None, asked.user, Editing.from_click(asked, customer.key).metadata))


async def edit(asked: Interaction) -> None:
    promise, customer = await promises.with_customer(asked.bot.desk, asked.value)
    editing = Editing.from_click(asked, customer.key, promise.id)
    await asked.show(promise_form(customer, promise, promise.owner, editing.metadata))


async def set_state(state: PromiseState, asked: Interaction) -> None:
    await promises.set_state(asked.bot.desk, asked.value, state, by=asked.user)
    await _redraw(asked)


async def reassign(asked: Interaction) -> None:
    try:
        await check_owner(asked.bot, asked.value)
        await promises.reassign(asked.bot.desk, asked.block_id.rpartition("/")[2], asked.value, by=asked.user)
    finally:
        await _redraw(asked)


async def save(asked: Interaction) -> None:
    desk, editing = asked.bot.desk, Editing.from_form(asked)
    text, due, owner = asked.form["text"], asked.date("due"), asked.form.get("owner", "")
    earlier = (await promises.with_customer(desk, editing.record_id))[0].owner if editing.record_id else ""
    if owner and owner != earlier:
        await check_owner(asked.bot, owner)
    if editing.record_id:  # The form can't show an imported name, so an empty field doesn't clear one.
        chosen = owner if owner or is_user_id(earlier) else None
        await promises.edit(desk, editing.record_id, text, due=due, owner=chosen, by=asked.user)
    else:
        await promises.add(desk, editing.customer_key, text, due=due, owner=owner, by=asked.user)
    await _redraw(editing.beneath(asked))


async def check_owner(bot: Bot, user: str) -> None:
    """A reminder names a customer, so it goes only to someone who may ask about them."""
    info = (await bot.client.users_info(user=user))["user"]
    grid = (info.get("enterprise_user") or {}).get("enterprise_id")
    is_ours = info.get("team_id") == bot.team_id or (grid and grid == bot.enterprise_id)
    if info.get("is_bot") or info.get("deleted") or not is_ours or not await bot.access.role(user):
        raise Refusal("Only one of this team's agents, leads or admins can own a promise.", field="owner")
    await team.meet(bot, [user])


async def remind(bot: Bot, _: Job) -> float:
    """Each round sends only a few, so that an imported backlog stays within Slack's rate limits."""
    await promises.remind(bot.desk, datetime.now(UTC), is_user_id)
    return REMIND_SECONDS


async def render_reminder(bot: Bot, post: Post) -> Rendered | None:
    reminder, today = await promises.reminder(bot.desk, post), bot.desk.today()
    if reminder is None or not await bot.access.role(reminder.addressee):
        return None
    promise, customer = reminder.promise, reminder.customer
    if promise.owner != reminder.addressee:
        return handed_over_message(promise, customer, today)
    thread_url = bot.thread_url(reminder.ticket) if reminder.ticket else None
    return reminder_message(promise, customer, reminder.owners, today, thread_url)


async def _open_list(asked: Interaction, customer: Customer) -> None:
    """The audit entry comes second: a modal must open within three seconds, and a write may have to queue."""
    await asked.show(await _load_list(asked.bot, f"{customer.key}/0"))
    await promises.record_viewed(asked.bot.desk, customer.key, by=asked.user)


async def _load_list(bot: Bot, place: str) -> Json:
    """`place` is `customer key/page`."""
    key, _, page = place.partition("/")
    return list_modal(await promises.listing(bot.desk, key), bot.desk.today(), int(page))


async def _redraw(asked: Interaction) -> None:
    """Draw the list again, if the click was there. The feature refreshes posts itself."""
    if asked.surface == "modal":
        await asked.replace(await _load_list(asked.bot, asked.metadata))


def list_modal(listing: Listing, today: date, page: int) -> Json:
    """Open promises, then preferences, then the promises that are over."""
    customer, owners, none = listing.customer, listing.owners, [[context("None.")]]
    still_open = [one for one in listing.promises if one.state is PromiseState.OPEN]
    groups = {
        "Open promises": [promise_blocks(one, owners, today) for one in still_open] or none,
        "Preferences": [preferences.preference_blocks(one) for one in listing.preferences] or none,
        "Kept and withdrawn": [promise_blocks(one, owners, today) for one in listing.promises if one not in still_open],
    }
    rows = [(title, row) for title, group in groups.items() for row in group]
    page = min(page, (len(rows) - 1) // PAGE)
    adding = [
        button("Add a promise", ADD_PROMISE, customer.key),
        button("Add a preference", preferences.ADD_PREFERENCE, customer.key),
    ]
    blocks, shown = [section(bold_name(customer)), actions(*adding)], ""
    for title, row in rows[page * PAGE : (page + 1) * PAGE]:
        blocks += row if title == shown else [DIVIDER, section(f"*{title}*"), *row]
        shown = title
    blocks += pager(LIST_PAGE, customer.key, page, has_more=len(rows) > (page + 1) * PAGE)
    return modal(TITLE, blocks, metadata=f"{customer.key}/{page}")


def promise_line(promise: Promise, today: date, limit: int = 160) -> str:
    due = f"due {day(promise.due)}" if promise.due else "no due date"
    return f"{line(promise.text, limit)} ({due}{', *overdue*' if promise.overdue(today) else ''})"


def promise_blocks(promise: Promise, owners: Mapping[str, Teammate], today: date) -> list[Json]:
    """A promise as it stands, with the buttons that change it."""
    text = f"{_MARKS[promise.state]} {promise_line(promise, today, SHORT_LIMIT)}"
    if promise.state is not PromiseState.OPEN:
        return [section(text, button("Reopen", REOPEN_PROMISE, promise.id))]
    buttons = actions(
        button("Mark kept", KEEP_PROMISE, promise.id),
        button("Edit", EDIT_PROMISE, promise.id),
        button("Withdraw", WITHDRAW_PROMISE, promise.id),
    )
    return [section(f"{text}\n{_owner_line(promise, owners)}"), buttons]


def _owner_line(promise: Promise, owners: Mapping[str, Teammate]) -> str:
    """By name, since a mention would ping them."""
    if promise.owner in owners:
        return f"Owner: {line(owners[promise.owner].name, 80)}"
    if is_user_id(promise.owner):
        return "Owner: a teammate"
    if promise.owner:
        return f"Owner: {line(promise.owner, 80)}, who matches no one teammate, so nobody is reminded"
    return "No owner, so nobody is reminded"


def promise_form(customer: Customer, promise: Promise | None, owner: str, metadata: str) -> Json:
    text, due = (promise.text, promise.due) if promise else ("", None)
    blocks = [section(bold_name(customer)), *promise_fields(text, due, owner)]
    return modal("Edit promise" if promise else "Add a promise", blocks, form=PROMISE_FORM, metadata=metadata)


def promise_fields(text: str, due: date | None, owner: str) -> list[Json]:
    named = bool(owner) and not is_user_id(owner)
    hint = f"Imported as “{owner[:80]}”. Choose someone to be reminded." if named else "Reminded once, on the due date."
    return [
        field("text", "What was promised", short_text_box(text)),
        field("due", "Due date", date_box(due), optional=True),
        field("owner", "Owner", user_box("" if named else owner), optional=True, hint=hint),
    ]


def reminder_message(
    promise: Promise, customer: Customer, owners: Mapping[str, Teammate], today: date, thread_url: str | None
) -> Rendered:
    is_open = promise.state is PromiseState.OPEN
    state = " is overdue" if promise.overdue(today) else " is due today" if is_open and promise.due == today else ""
    blocks = [section(f"Your promise to {bold_name(customer)}{state}"), *promise_blocks(promise, owners, today)]
    if thread_url:
        blocks.append(context(link(thread_url, "The thread where it was made")))
    return Rendered(f"Your promise to {customer.label}{state}", blocks)


def handed_over_message(promise: Promise, customer: Customer, today: date) -> Rendered:
    text = f"This promise to {bold_name(customer)} is no longer yours: {promise_line(promise, today)}"
    return Rendered("A promise is no longer yours", [context(text)])
