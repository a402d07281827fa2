"""`/supportmind erase`, for admins. A receipt stays in Slack, so it names nobody."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo

from bot.features import erasure
from bot.features.erasure import Status
from handlers.customers import customer_label
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, context, field, modal, section, text_box
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.text import Json, escape, line, link, moment
from memory.ledger.posts import Post
from memory.privacy.erasure import LABELS, STAYS, Part, Preview, Receipt, doubts
from memory.privacy.erasure.job import RECEIPT_POST
from memory.values import Customer
from memory.values.people import Contact

CONFIRM = "erasure_confirm"

TITLE = "Erase a customer"
_MOST_LINKS = 20


def register(router: Router) -> None:
    router.commands["erase"] = Command(
        Route(ask, Role.ADMIN), "erase CUSTOMER", "erases a customer, or one contact, for good"
    )
    router.forms[CONFIRM] = Route(confirm, Role.ADMIN)
    router.posts[RECEIPT_POST] = render_receipt


async def ask(asked: Interaction) -> None:
    ledger = asked.bot.desk.ledger
    found = await erasure.meant(ledger, asked.value)
    await asked.loading(TITLE)
    if isinstance(found, Receipt):
        await asked.show(modal(TITLE, _status_blocks(asked.bot, await erasure.retry(ledger, found))))
    else:
        await asked.show(confirmation(found, await erasure.preview(ledger, found)))


async def confirm(asked: Interaction) -> Json:
    await erasure.erase(
        asked.bot.desk.ledger, asked.metadata, by=asked.user, tell=asked.user, typed_id=asked.form["account_id"]
    )
    return under_way(asked.metadata)


async def render_receipt(bot: Bot, post: Post) -> Rendered | None:
    status = await erasure.status(bot.desk.ledger, post.ref)
    return Rendered("An erasure's receipt", _status_blocks(bot, status)) if status else None


def _status_blocks(bot: Bot, status: Status) -> list[Json]:
    refused = [bot.message_url(post.channel, post.ts or "") for post in status.refused]
    return receipt_blocks(status.receipt, bot.desk.timezone, refused)


def confirmation(customer: Customer | Contact, preview: Preview) -> Json:
    if isinstance(customer, Contact):
        who, to_type = f"*{line(customer.label)}*, a contact. Their company stays.", customer.label
    else:
        who, to_type = f"*{line(customer_label(customer))}*", "their account ID"
    blocks = [
        section(f"{who}\nThis can't be undone, not even from a backup."),
        section(_count_lines(preview.counts)),
        context(*filter(None, [doubts(preview.doubtful), STAYS])),
        field("account_id", f"Type {to_type} to confirm", text_box(limit=200)),
    ]
    return modal(TITLE, blocks, form=CONFIRM, submit="Erase", metadata=customer.key)


def under_way(reference: str) -> Json:
    said = (
        "The customer can no longer be found, and the rest is under way. I'll send you the receipt once it is checked."
    )
    return modal(TITLE, [section(said), context(f"Reference {reference}")])


def receipt_blocks(receipt: Receipt, zone: tzinfo, refused: Sequence[str] = ()) -> list[Json]:
    """`refused` are links to the posts that Slack would not delete."""
    if receipt.finished_at:
        state = f"*Erased.* Checked in the ledger, Hindsight and Slack on {moment(receipt.finished_at, zone)}."
    elif refused:
        links = ", ".join(link(url, f"post {number}") for number, url in enumerate(refused[:_MOST_LINKS], 1))
        state = (
            f"*Not finished:* Slack hasn't let me delete {len(refused)} of my posts: {links}. "
            "Invite me back to the channel or unarchive it, or delete them by hand. I try again every hour."
        )
    else:
        state = "*Under way.* It goes on until the ledger, Hindsight and Slack have all been checked."
    asked = f"Reference {receipt.reference} · asked for on {moment(receipt.at, zone)}"
    notes = filter(None, [doubts(receipt.progress.doubtful), STAYS, asked])
    return [section(state), section(_count_lines(receipt.counts)), *map(context, notes)]


def _count_lines(counts: Mapping[Part, int]) -> str:
    return "\n".join(f"• {escape(LABELS[part])}: {counts[part]:,}" for part in Part if counts[part])
