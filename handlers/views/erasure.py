"""The confirmation before an erasure, and its receipt. A receipt stays in Slack, so it names nobody."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from enum import StrEnum

from handlers.slack.blocks import Rendered, context, customer_label, field, modal, section, text_box
from handlers.slack.text import Json, escape, line, link, moment
from memory.privacy.erasure import LABELS, STAYS, Part, Preview, Receipt, doubts
from memory.values import Customer

TITLE = "Erase a customer"
CONFIRMATION = "account_id"
_MOST_LINKS = 20


class ErasureAction(StrEnum):
    CONFIRM = "erasure_confirm"


def confirmation(customer: Customer, preview: Preview) -> Json:
    blocks = [
        section(f"*{line(customer_label(customer))}*\nThis can't be undone, not even from a backup."),
        section(_counted(preview.counts)),
        context(*filter(None, [doubts(preview.doubtful), STAYS])),
        field(CONFIRMATION, "Type their account ID to confirm", text_box(limit=200)),
    ]
    return modal(TITLE, blocks, form=ErasureAction.CONFIRM, submit="Erase", metadata=customer.key)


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
    return [section(state), section(_counted(receipt.counts)), *map(context, notes)]


def receipt_message(receipt: Receipt, zone: tzinfo, refused: Sequence[str]) -> Rendered:
    return Rendered("An erasure's receipt", receipt_blocks(receipt, zone, refused))


def _counted(counts: Mapping[Part, int]) -> str:
    return "\n".join(f"• {escape(LABELS[part])}: {counts[part]:,}" for part in Part if counts[part])
