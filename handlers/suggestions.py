"""The offer to save a promise or a preference that an agent's message holds."""

from datetime import date

from bot.features import suggestions
from bot.features.customers import stranger_in
from bot.features.suggestions import Offer
from handlers.customers import bold_name, picker_blocks
from handlers.preferences import EDIT_PREFERENCE
from handlers.promises import promise_blocks
from handlers.slack.blocks import SHORT_LIMIT, Rendered, actions, button, context, section
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json, day, line
from memory.ledger.posts import Post
from memory.values.understanding import Noted

SAVE_SUGGESTION = "suggestion.save"
DISMISS_SUGGESTION = "suggestion.dismiss"


def register(router: Router) -> None:
    router.posts[suggestions.SUGGESTION] = render
    router.actions[SAVE_SUGGESTION] = Route(save)
    router.actions[DISMISS_SUGGESTION] = Route(dismiss)


async def render(bot: Bot, post: Post) -> Rendered | None:
    offer = await suggestions.offer(bot.desk, post.ref)
    return suggestion_message(offer, bot.desk.today(), await stranger_in(bot.desk, offer.ticket)) if offer else None


async def save(asked: Interaction) -> None:
    entry_id, _, slot = asked.value.partition("/")
    await suggestions.accept(asked.bot.desk, entry_id, slot, by=asked.user)


async def dismiss(asked: Interaction) -> None:
    await suggestions.dismiss(asked.bot.desk, asked.value)


def suggestion_message(offer: Offer, today: date, stranger: str) -> Rendered:
    entry_id, blocks = offer.entry.id, list[Json]()
    whom = bold_name(offer.customer) if offer.customer else "this customer"
    unsaved = [slot for slot, one in (*offer.promises.items(), *offer.preferences.items()) if isinstance(one, Noted)]

    def choices(label: str, slot: str) -> Json:
        """Dismiss takes the whole offer away, so it stands once, at the end."""
        dismiss = [button("Dismiss", DISMISS_SUGGESTION, entry_id)] if slot == unsaved[-1] else []
        return actions(button(label, SAVE_SUGGESTION, f"{entry_id}/{slot}", "primary"), *dismiss)

    for slot, promise in offer.promises.items():
        if isinstance(promise, Noted):
            due = f"due {promise.due:%a} {day(promise.due)}" if promise.due else "no due date"
            ask = f"📌 A promise to {whom}?\n{line(promise.text, SHORT_LIMIT)} ({due})"
            blocks += [section(ask), choices("Save promise", slot)]
        else:
            blocks += [
                context(f"Promise saved for {whom}"),
                *promise_blocks(promise, offer.owners, today),
            ]
    for slot, preference in offer.preferences.items():
        text = line(preference.text, SHORT_LIMIT)
        if isinstance(preference, Noted):
            ask = f"A standing preference of {whom}?\n{text}"
            blocks += [section(ask), choices("Save preference", slot)]
        else:
            edit = button("Edit", EDIT_PREFERENCE, preference.id)
            blocks += [context(f"Preference saved for {whom}"), section(text, edit)]
    if offer.customer is None:
        blocks += picker_blocks(offer.ticket, (), stranger)
    return Rendered("A promise to keep" if offer.promises else "A preference to keep", blocks)
