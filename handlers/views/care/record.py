"""A customer's promises and preferences: the list, and the forms that change it."""

from collections.abc import Mapping, Sequence
from datetime import date

from handlers.slack.blocks import (
    DIVIDER,
    actions,
    button,
    context,
    date_box,
    field,
    modal,
    option,
    pager,
    section,
    select,
    text_box,
    user_box,
)
from handlers.slack.text import Json, dotted, is_user_id, line
from handlers.views.care.actions import Care
from handlers.views.evidence import promise_line
from memory.values import Customer, Preference, Promise, PromiseState, Style, Teammate

TITLE = "Promises and preferences"
PAGE = 10
LONGEST = 500
NO_LIMIT = "none"
_MARKS = {PromiseState.OPEN: "📌", PromiseState.KEPT: "✅ *Kept:*", PromiseState.WITHDRAWN: "↩️ *Withdrawn:*"}


def who(customer: Customer) -> str:
    account = line(customer.account_id, 40)
    return f"*{line(customer.name, 100)}* ({account})" if customer.name else f"*{account}*"


def record_modal(
    customer: Customer,
    promises: Sequence[Promise],
    preferences: Sequence[Preference],
    team: Mapping[str, Teammate],
    today: date,
    page: int,
) -> Json:
    """Open promises, then preferences, then the promises that are over."""
    still_open = [one for one in promises if one.state is PromiseState.OPEN]
    rows = [("Open promises", promise_blocks(one, team, today)) for one in still_open]
    rows = rows or [("Open promises", [context("None.")])]
    rows += [("Preferences", _preference_blocks(one)) for one in preferences] or [("Preferences", [context("None.")])]
    rows += [("Kept and withdrawn", promise_blocks(one, team, today)) for one in promises if one not in still_open]
    page = min(page, (len(rows) - 1) // PAGE)
    adding = [
        button("Add a promise", Care.ADD_PROMISE, customer.key),
        button("Add a preference", Care.ADD_PREFERENCE, customer.key),
    ]
    blocks, shown = [section(who(customer)), actions(*adding)], ""
    for title, row in rows[page * PAGE : (page + 1) * PAGE]:
        blocks += row if title == shown else [DIVIDER, section(f"*{title}*"), *row]
        shown = title
    blocks += pager(Care.RECORD_PAGE, customer.key, page, has_more=len(rows) > (page + 1) * PAGE)
    return modal(TITLE, blocks, metadata=f"{customer.key}/{page}")


def promise_blocks(promise: Promise, team: Mapping[str, Teammate], today: date) -> list[Json]:
    """A promise as it stands, with the buttons that change it."""
    text = f"{_MARKS[promise.state]} {promise_line(promise, today, LONGEST)}"
    if promise.state is not PromiseState.OPEN:
        return [section(text, button("Reopen", Care.REOPEN_PROMISE, promise.id))]
    buttons = actions(
        button("Mark kept", Care.KEEP_PROMISE, promise.id),
        button("Edit", Care.EDIT_PROMISE, promise.id),
        button("Withdraw", Care.WITHDRAW_PROMISE, promise.id),
    )
    return [section(f"{text}\n{_owner(promise, team)}"), buttons]


def _owner(promise: Promise, team: Mapping[str, Teammate]) -> str:
    """By name, since a mention would ping them."""
    if promise.owner in team:
        return f"Owner: {line(team[promise.owner].name, 80)}"
    if is_user_id(promise.owner):
        return "Owner: a teammate"
    if promise.owner:
        return f"Owner: {line(promise.owner, 80)}, who matches no one teammate, so nobody is reminded"
    return "No owner, so nobody is reminded"


def style_words(style: Style) -> str:
    steps = f"at most {style.max_steps} step{'s' if style.max_steps != 1 else ''}" if style.max_steps else ""
    return dotted(steps, "plain words" if style.plain_words else "", line(style.language, 40))


def _preference_blocks(preference: Preference) -> list[Json]:
    enforced = style_words(preference.style)
    buttons = actions(
        button("Edit", Care.EDIT_PREFERENCE, preference.id), button("Remove", Care.REMOVE_PREFERENCE, preference.id)
    )
    return [section(line(preference.text, LONGEST) + (f"\n_Applied: {enforced}_" if enforced else "")), buttons]


def promise_form(customer: Customer, promise: Promise | None, owner: str, metadata: str) -> Json:
    named = bool(owner) and not is_user_id(owner)
    hint = f"Imported as “{owner[:80]}”. Choose someone to be reminded." if named else "Reminded once, on the due date."
    text = promise.text if promise else ""
    blocks = [
        section(who(customer)),
        field("text", "What was promised", text_box(text, limit=_room(text))),
        field("due", "Due date", date_box(promise.due if promise else None), optional=True),
        field("owner", "Owner", user_box("" if named else owner), optional=True, hint=hint),
    ]
    return modal("Edit promise" if promise else "Add a promise", blocks, form=Care.PROMISE_FORM, metadata=metadata)


def preference_form(customer: Customer, preference: Preference | None, metadata: str) -> Json:
    text, style = (preference.text, preference.style) if preference else ("", Style())
    limits = [option("No limit", NO_LIMIT), *(option(str(most), str(most)) for most in range(1, 10))]
    wording = [option("Yes", "yes"), option("No", "no")]
    most = str(style.max_steps or NO_LIMIT) if preference else None
    plain = ("yes" if style.plain_words else "no") if preference else None
    blocks = [
        section(who(customer)),
        field("text", "Preference", text_box(text, limit=_room(text)), hint="Shown on every answer for this customer."),
        context("Answers and drafts obey the fields below. Leave one alone, and I set it from your wording."),
        field("max_steps", "Most steps", select("Automatic", "value", limits, most), optional=True),
        field("plain_words", "Plain words", select("Automatic", "value", wording, plain), optional=True),
        field(
            "language",
            "Language",
            text_box(style.language, limit=40),
            optional=True,
            hint="For drafts to the customer; needs a model.",
        ),
    ]
    title = "Edit preference" if preference else "Add a preference"
    return modal(title, blocks, form=Care.PREFERENCE_FORM, metadata=metadata)


def _room(text: str) -> int:
    """An imported text may be longer than one that is typed, and opening it mustn't cut it."""
    return LONGEST if 2 * len(text) <= LONGEST else 3000
