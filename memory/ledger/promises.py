"""What the team told a customer it would do."""

from collections.abc import Collection
from dataclasses import asdict, replace
from datetime import date

from sqlalchemy import ColumnElement, or_, select

from memory.ledger import mentions, workspace
from memory.ledger.database import Transaction, now
from memory.ledger.rows import as_value, clean
from memory.ledger.schema import promises
from memory.values import Promise, PromiseState, Teammate
from memory.values.identifiers import name_words

_OPEN = promises.c.state == PromiseState.OPEN


async def get(tx: Transaction, promise_id: str) -> Promise | None:
    return next(iter(await where(tx, promises.c.id == promise_id)), None)


async def by_origin(tx: Transaction, origin: str) -> Promise | None:
    return next(iter(await where(tx, promises.c.origin == origin)), None)


async def open_for(tx: Transaction, subject_key: str) -> list[Promise]:
    return await where(tx, (promises.c.subject_key == subject_key) & _OPEN)


async def origin_of(tx: Transaction, promise_id: str) -> str:
    return await tx.value(select(promises.c.origin).where(promises.c.id == promise_id)) or ""


async def of_customer(tx: Transaction, subject_key: str) -> list[Promise]:
    """The open ones, soonest due first; then the others, last closed first."""
    closed = select(promises).where(promises.c.subject_key == subject_key, ~_OPEN)
    rows = await tx.rows(closed.order_by(promises.c.closed_at.desc().nulls_last(), promises.c.made_at.desc()))
    return await open_for(tx, subject_key) + [as_value(Promise, row) for row in rows]


async def put(tx: Transaction, promise: Promise, *, by: str, origin: str | None = None) -> Promise:
    """Add a promise, or update the one with this `origin`, unless someone has edited that one since."""
    if origin and (row := await tx.row(select(promises).where(promises.c.origin == origin))):
        if row["edited"]:
            return as_value(Promise, row)
        return await _update(tx, replace(promise, id=row["id"]), edited=False)
    promise = await _storable(tx, promise)
    await tx.run(promises.insert().values(**asdict(promise), made_by=by, origin=origin))
    return promise


async def edit(tx: Transaction, promise: Promise) -> Promise:
    """A person's change to its text, owner, due date or state. No later import undoes it."""
    return await _update(tx, promise, edited=True)


async def owners(tx: Transaction) -> list[str]:
    """Everyone who has an open promise."""
    return await tx.column(select(promises.c.owner).where(_OPEN, promises.c.owner != "").distinct())


def teammate_called(owner: str, team: Collection[Teammate]) -> Teammate | None:
    """The one teammate whom an imported name or e-mail address can mean."""
    words = set(name_words(owner.lstrip("@").partition("@")[0]))
    likely = [one for one in team if words and words <= set(name_words(one.name))]
    return likely[0] if len(likely) == 1 else None


async def rename_owner(tx: Transaction, name: str, teammate: Teammate) -> None:
    await tx.run(promises.update().where(promises.c.owner == name).values(owner=teammate.id))


async def to_remind(tx: Transaction, due_by: date, reachable: Collection[str], limit: int) -> list[Promise]:
    """The open promises of these owners that have fallen due, and had no reminder for this due date."""
    unreminded = or_(promises.c.reminded_for.is_(None), promises.c.reminded_for != promises.c.due)
    return await where(tx, _OPEN & (promises.c.due <= due_by) & promises.c.owner.in_(reachable) & unreminded, limit)


async def mark_reminded(tx: Transaction, promise: Promise) -> None:
    await tx.run(promises.update().where(promises.c.id == promise.id).values(reminded_for=promise.due))


async def where(tx: Transaction, condition: ColumnElement[bool], limit: int | None = None) -> list[Promise]:
    """Soonest due first."""
    chosen = select(promises).where(condition).order_by(promises.c.due.asc().nulls_last(), promises.c.made_at)
    return [as_value(Promise, row) for row in await tx.rows(chosen.limit(limit))]


async def _update(tx: Transaction, promise: Promise, *, edited: bool) -> Promise:
    promise, earlier = await _storable(tx, promise), await get(tx, promise.id)
    values = asdict(promise) | {"edited": edited}
    if earlier and earlier.state is not promise.state:
        values["closed_at"] = None if promise.state is PromiseState.OPEN else now()
    if earlier and (earlier.owner, earlier.due) != (promise.owner, promise.due):
        values["reminded_for"] = None
    await tx.run(promises.update().where(promises.c.id == promise.id).values(values))
    return promise


async def _storable(tx: Transaction, promise: Promise) -> Promise:
    text, _ = await mentions.mask_others(tx, clean(promise.text), promise.subject_key)
    known = teammate_called(promise.owner, (await workspace.team(tx)).values()) if promise.owner else None
    return replace(promise, text=text, owner=known.id if known else promise.owner)
