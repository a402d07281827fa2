"""The posts: an offer to save something, a reminder, and a verdict on a fix."""

from collections.abc import Mapping
from datetime import date

from bot.features.suggestions import Offer
from bot.features.verdicts import Verdict
from bot.understand.notes import Noted
from handlers.actions import Action
from handlers.slack.blocks import Rendered, actions, button, context, section
from handlers.slack.text import Json, day, line, link
from handlers.views.care.actions import Care
from handlers.views.care.record import LONGEST, promise_blocks, who
from handlers.views.evidence import promise_line, track_record
from memory.values import Customer, Promise, PromiseState, Teammate


def suggestion_message(offer: Offer, team: Mapping[str, Teammate], today: date) -> Rendered:
    entry_id, blocks = offer.entry.id, list[Json]()
    unsaved = [slot for slot, one in (*offer.promises.items(), *offer.preferences.items()) if isinstance(one, Noted)]

    def choices(label: str, slot: str) -> Json:
        """Dismiss takes the whole offer away, so it stands once, at the end."""
        dismiss = [button("Dismiss", Care.DISMISS_SUGGESTION, entry_id)] if slot == unsaved[-1] else []
        return actions(button(label, Care.SAVE_SUGGESTION, f"{entry_id}/{slot}", "primary"), *dismiss)

    for slot, promise in offer.promises.items():
        if isinstance(promise, Noted):
            due = f"due {promise.due:%a} {day(promise.due)}" if promise.due else "no due date"
            ask = f"📌 A promise to {who(offer.customer)}?\n{line(promise.text, LONGEST)} ({due})"
            blocks += [section(ask), choices("Save promise", slot)]
        else:
            blocks += [context(f"Promise saved for {who(offer.customer)}"), *promise_blocks(promise, team, today)]
    for slot, preference in offer.preferences.items():
        text = line(preference.text, LONGEST)
        if isinstance(preference, Noted):
            ask = f"A standing preference of {who(offer.customer)}?\n{text}"
            blocks += [section(ask), choices("Save preference", slot)]
        else:
            edit = button("Edit", Care.EDIT_PREFERENCE, preference.id)
            blocks += [context(f"Preference saved for {who(offer.customer)}"), section(text, edit)]
    return Rendered("A promise to keep" if offer.promises else "A preference to keep", blocks)


def reminder_message(
    promise: Promise, customer: Customer, team: Mapping[str, Teammate], today: date, thread_url: str | None
) -> Rendered:
    is_open = promise.state is PromiseState.OPEN
    state = " is overdue" if promise.overdue(today) else " is due today" if is_open and promise.due == today else ""
    blocks = [section(f"Your promise to {who(customer)}{state}"), *promise_blocks(promise, team, today)]
    if thread_url:
        blocks.append(context(link(thread_url, "The thread where it was made")))
    return Rendered(f"Your promise to {customer.label}{state}", blocks)


def handed_over_message(promise: Promise, customer: Customer, today: date) -> Rendered:
    text = f"This promise to {who(customer)} is no longer yours: {promise_line(promise, today)}"
    return Rendered("A promise is no longer yours", [context(text)])


def verdict_message(verdict: Verdict) -> Rendered:
    ticket = verdict.ticket
    blocks = verdict_blocks(verdict)
    if verdict.worked and ticket.resolved_at is None:
        resolve = button("Resolve with this fix", Care.RESOLVE_WITH_FIX, f"{ticket.id}/{verdict.fix.id}", "primary")
        blocks.append(actions(resolve, button("Edit first", Action.RESOLVE, ticket.id)))
    return Rendered("The fix worked" if verdict.worked else "The fix didn't work", blocks)


def verdict_blocks(verdict: Verdict) -> list[Json]:
    title = "✅ *Worked:*" if verdict.worked else "❌ *Didn't work:*"
    where = "for this customer" if verdict.ticket.subject_key else "in this thread"
    record = f"Recorded. This fix has now {track_record(verdict.record)}."
    return [
        section(f"{title} {line(verdict.fix.text, 300)}"),
        context(record if verdict.worked else f"{record} I won't suggest it again {where}."),
    ]
