"""Who did what. Rows are only ever added, and hold IDs and counts, never customers' words."""

from memory.ledger.database import Transaction, now
from memory.schema import audit


async def record(
    tx: Transaction, actor: str, action: str, target: str = "", *, subject_key: str | None = None, detail: str = ""
) -> None:
    """`action` reads as `thing.verb`, such as `answer.viewed`; `target` is that thing's ID."""
    await tx.run(
        audit.insert().values(
            at=now(), actor=actor, action=action, target=target, subject_key=subject_key, detail=detail
        )
    )
