"""Who did what. Rows are only ever added, and hold IDs and counts, never customers' words."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value
from memory.ledger.schema import audit, subjects, teammates


@dataclass(frozen=True)
class Event:
    """`actor_name` and `account_id` are as they read today, and None where there is none."""

    id: int
    at: datetime
    actor: str
    actor_name: str | None
    action: str
    target: str
    subject_key: str | None
    account_id: str | None
    detail: str


@dataclass(frozen=True)
class Selection:
    since: datetime | None = None
    before: datetime | None = None
    actor: str | None = None
    subject_key: str | None = None


async def record(
    tx: Transaction, actor: str, action: str, target: str = "", *, subject_key: str | None = None, detail: str = ""
) -> None:
    """`action` reads as `thing.verb`, such as `answer.viewed`; `target` is that thing's ID."""
    await tx.run(
        audit.insert().values(
            at=now(), actor=actor, action=action, target=target, subject_key=subject_key, detail=detail
        )
    )


async def events(tx: Transaction, wanted: Selection, *, after: int, limit: int) -> list[Event]:
    """Oldest first, from the one after the ID `after`. A customer's include those of records merged into theirs."""
    chosen = (
        select(audit, teammates.c.name.label("actor_name"), subjects.c.account_id)
        .outerjoin(teammates, teammates.c.id == audit.c.actor)
        .outerjoin(subjects, subjects.c.key == audit.c.subject_key)
        .where(audit.c.id > after)
    )
    if wanted.since:
        chosen = chosen.where(audit.c.at >= wanted.since)
    if wanted.before:
        chosen = chosen.where(audit.c.at < wanted.before)
    if wanted.actor:
        chosen = chosen.where(audit.c.actor == wanted.actor)
    if wanted.subject_key:
        merged = await tx.column(select(subjects.c.key).where(subjects.c.merged_into == wanted.subject_key))
        chosen = chosen.where(audit.c.subject_key.in_([wanted.subject_key, *merged]))
    return [as_value(Event, row) for row in await tx.rows(chosen.order_by(audit.c.id).limit(limit))]


async def last_targets(tx: Transaction, action: str) -> dict[str, str]:
    """For everyone who has done this, what they last did it to."""
    latest = select(func.max(audit.c.id)).where(audit.c.action == action).group_by(audit.c.actor)
    return {row["actor"]: row["target"] for row in await tx.rows(select(audit).where(audit.c.id.in_(latest)))}
