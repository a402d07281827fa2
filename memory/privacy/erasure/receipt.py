"""What an erasure has done, and what it still waits for. It holds counts and IDs, never words."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel
from sqlalchemy import ColumnElement, select

from memory.ledger import Transaction
from memory.ledger.schema import erasures

ERASE = "erase"


class Part(StrEnum):
    """What is counted. The values are stored, and are the keys in `--json`."""

    RECORDS = "records"
    TICKETS = "tickets"
    ENTRIES = "entries"
    MESSAGES = "messages"
    ANSWERS = "answers"
    PROMISES = "promises"
    PREFERENCES = "preferences"
    POSTS = "slack_posts"
    MENTIONS = "mentions_masked"
    OTHERS_ANSWERS = "other_answers_changed"
    FIXES = "fixes_unlinked"


LABELS = {
    Part.RECORDS: "Records of customers (with their memory banks) and of contacts",
    Part.TICKETS: "Tickets and threads",
    Part.ENTRIES: "Memories",
    Part.MESSAGES: "Stored Slack messages",
    Part.ANSWERS: "Answers, with their evidence",
    Part.PROMISES: "Promises",
    Part.PREFERENCES: "Preferences",
    Part.POSTS: "The bot's own Slack posts",
    Part.MENTIONS: "Mentions elsewhere (masked)",
    Part.OTHERS_ANSWERS: "Other answers that drew on them (changed)",
    Part.FIXES: "Playbook fixes (kept, unlinked)",
}
STAYS = "What stays: people's own Slack messages, and backups made before the erasure."


def doubts(count: int) -> str:
    """What to say of the texts that were left because they may be about a namesake."""
    return f"Texts left as they are, since the name in them may be someone else's: {count:,}." if count else ""


class Progress(BaseModel):
    """`doubtful` texts may mean a namesake, and were left. `banks` and `posts` are others', and must catch up."""

    counts: dict[Part, int] = {}
    doubtful: int = 0
    scrubbed_at: datetime | None = None
    banks: set[str] = set()
    posts: set[str] = set()
    tell: str = ""


@dataclass(frozen=True)
class Receipt:
    """`reference` is the erased record's random key. It is finished only once every check has passed."""

    reference: str
    by: str
    at: datetime
    finished_at: datetime | None
    progress: Progress

    @property
    def counts(self) -> dict[Part, int]:
        return {part: self.progress.counts.get(part, 0) for part in Part}


async def get(tx: Transaction, key: str) -> Receipt | None:
    return next(iter(await where(tx, erasures.c.subject_key == key)), None)


async def unfinished(tx: Transaction) -> list[Receipt]:
    return await where(tx, erasures.c.finished_at.is_(None))


async def where(tx: Transaction, condition: ColumnElement[bool]) -> list[Receipt]:
    return [
        Receipt(row["subject_key"], row["by"], row["at"], row["finished_at"], _progress(row["receipt"]))
        for row in await tx.rows(select(erasures).where(condition).order_by(erasures.c.at))
    ]


async def save(tx: Transaction, key: str, progress: Progress, **columns: object) -> None:
    stored = erasures.update().where(erasures.c.subject_key == key)
    await tx.run(stored.values(receipt=progress.model_dump_json(), **columns))


async def note(
    tx: Transaction,
    key: str,
    counts: dict[Part, int] | None = None,
    *,
    banks: Iterable[str] = (),
    posts: Iterable[str] = (),
    **fields: object,
) -> None:
    """Add to the receipt, in the transaction that did the work, so that a crash loses neither."""
    progress = _progress(await tx.value(select(erasures.c.receipt).where(erasures.c.subject_key == key)))
    for part, count in (counts or {}).items():
        progress.counts[part] = progress.counts.get(part, 0) + count
    progress.banks.update(banks)
    progress.posts.update(posts)
    await save(tx, key, progress.model_copy(update=fields))


def _progress(stored: str | None) -> Progress:
    return Progress.model_validate_json(stored or "{}")
