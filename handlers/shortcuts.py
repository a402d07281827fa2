"""The message shortcuts "Save as a promise" and "Save as the fix"."""

from bot.desk import Refusal
from bot.features import customers, shortcuts
from bot.features.shortcuts import Promised
from handlers import promises, resolutions
from handlers.customers import bold_name, customer_search
from handlers.slack.blocks import field, modal, section
from handlers.slack.editing import Editing
from handlers.slack.incoming import message_of
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json
from memory.ledger.rows import clean
from memory.values import Message

SAVE_AS_PROMISE = "shortcut.promise"
SAVE_AS_FIX = "shortcut.fix"
PROMISE_FORM = "shortcut.promise.form"

_PROMISE = "Save as a promise"


def register(router: Router) -> None:
    router.actions[SAVE_AS_PROMISE] = Route(open_promise)
    router.forms[PROMISE_FORM] = Route(save_promise)
    router.actions[SAVE_AS_FIX] = Route(open_fix)


async def open_promise(asked: Interaction) -> None:
    message = _message(asked)
    await asked.loading(_PROMISE)
    found = await shortcuts.promise_in(asked.bot.desk, message)
    if found.saved and found.customer:
        editing = Editing.from_click(asked, found.customer.key, found.saved.id)
        await asked.show(promises.promise_form(found.customer, found.saved, found.saved.owner, editing.metadata))
    else:
        await asked.show(promise_form(found, message, asked.user if message.from_app else message.author))


async def save_promise(asked: Interaction) -> Json:
    desk, form = asked.bot.desk, asked.form
    channel, thread_ts, ts = asked.metadata.split("/")
    await asked.bot.access.require_channel(channel)
    if form["owner"]:
        await promises.check_owner(asked.bot, form["owner"])
    promise = await shortcuts.save_promise(
        desk,
        (channel, thread_ts, ts),
        form["text"],
        customer_key=form.get("customer", ""),
        due=asked.date("due"),
        owner=form["owner"],
        by=asked.user,
    )
    name = bold_name(await customers.by_key(desk, promise.subject_key))
    return modal(_PROMISE, [section(f"📌 Saved for {name}: {promises.promise_line(promise, desk.today())}")])


async def open_fix(asked: Interaction) -> None:
    message = _message(asked)
    await asked.loading(resolutions.TITLE)
    ticket = await shortcuts.ticket_of(asked.bot.desk, message, by=asked.user)
    await asked.show(await resolutions.form_or_resolution(asked.bot, ticket.id, clean(message.text)))


def _message(asked: Interaction) -> Message:
    bot = asked.bot
    if asked.message.get("bot_id") == bot.bot_id:
        raise Refusal("That is my own reply. If a step of mine solved it, press Worked beside that step.")
    message = message_of({**asked.message, "channel": asked.channel}, bot.user_id, bot.bot_id)
    if message is None or not any(map(str.isalnum, message.text)):
        raise Refusal("That message has no words to save, and I can't open files.")
    return message


def promise_form(found: Promised, message: Message, owner: str) -> Json:
    to = section(bold_name(found.customer)) if found.customer else field("customer", "Customer", customer_search())
    blocks = [to, *promises.promise_fields(found.noted.text, found.noted.due, owner)]
    return modal(_PROMISE, blocks, form=PROMISE_FORM, metadata=f"{message.channel}/{message.thread_ts}/{message.ts}")
