"""Keeping promises: making and changing them, and reminding their owners."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from bot.desk import Desk, Refusal
from bot.features.records import listed_customer
from memory.ledger import Transaction, audit, customers, jobs, new_id, now, posts, promises, workspace
from memory.ledger.jobs import Priority
from memory.ledger.posts import Post
from memory.values import Promise, PromiseState

REMINDER = "reminder"
"""The kind of the job that looks for due promises, and of the direct message that it queues."""
SAID = "said/"
"""Starts the origin of what was saved from a message: `said/entry ID/slot`."""
REMIND_FROM = time(9)
REMINDERS_AT_ONCE = 10

_VERBS = {PromiseState.OPEN: "reopened", PromiseState.KEPT: "kept", PromiseState.WITHDRAWN: "withdrawn"}


async def held(tx: Transaction, promise_id: str) -> Promise:
    """The promise that a button points to, or a `Refusal`."""
    promise = await promises.get(tx, promise_id)
    if promise and await customers.get(tx, promise.subject_key):
        return promise
    raise Refusal("This promise is no longer on record.")


async def add(desk: Desk, customer_key: str, text: str, *, due: date | None, owner: str, by: str) -> Promise:
    async with desk.ledger.write() as tx:
        customer = await listed_customer(tx, customer_key)
        return await make(tx, Promise(new_id(), customer.key, _said(text), now(), due, owner), by=by)


async def make(tx: Transaction, promise: Promise, *, by: str, origin: str | None = None) -> Promise:
    promise = await promises.put(tx, promise, by=by, origin=origin)
    await _announce(tx, promise, "made", by)
    return promise


async def edit(desk: Desk, promise_id: str, text: str, *, due: date | None, owner: str | None, by: str) -> Promise:
    """An `owner` of None leaves it as it is. A new due date or owner is reminded anew."""
    async with desk.ledger.write() as tx:
        promise = await held(tx, promise_id)
        wanted = replace(promise, text=_said(text), due=due, owner=promise.owner if owner is None else owner)
        return await _change(tx, promise, wanted, "edited", by)


async def set_state(desk: Desk, promise_id: str, state: PromiseState, *, by: str) -> Promise:
    """Mark it kept, withdraw it or reopen it. A second click changes nothing."""
    async with desk.ledger.write() as tx:
        promise = await held(tx, promise_id)
        return await _change(tx, promise, replace(promise, state=state), _VERBS[state], by)


async def reassign(desk: Desk, promise_id: str, owner: str, *, by: str) -> Promise:
    async with desk.ledger.write() as tx:
        promise = await held(tx, promise_id)
        return await _change(tx, promise, replace(promise, owner=owner), "reassigned", by)


async def remind(desk: Desk, at: datetime, is_user: Callable[[str], bool]) -> int:
    """Queue a few of the reminders that are due `at` this time, and say how many.

    A promise is marked in the transaction that queues its message, so no restart or replica sends a second one.
    `is_user` tells the ID of someone whom we haven't met from a name that an import gave.
    """
    local = at.astimezone(desk.timezone)
    due_by = local.date() - timedelta(days=local.time() < REMIND_FROM)
    async with desk.ledger.read() as tx:
        team, owners = await workspace.team(tx), await promises.owners(tx)
        names = [owner for owner in owners if owner not in team and not is_user(owner)]
        matched = {name: one for name in names if (one := promises.teammate_called(name, team.values()))}
        reachable = (set(owners) - set(names)) | {one.id for one in matched.values()}
        if not matched and not await promises.to_remind(tx, due_by, reachable, 1):
            return 0
    async with desk.ledger.write() as tx:
        for name, teammate in matched.items():
            await promises.rename_owner(tx, name, teammate)
        due = await promises.to_remind(tx, due_by, reachable, REMINDERS_AT_ONCE)
        for promise in due:
            await promises.mark_reminded(tx, promise)
            post = Post(f"{REMINDER}/{promise.owner}/{new_id()}", REMINDER, promise.id, promise.owner)
            about = replace(post, ticket_id=promise.ticket_id, subject_key=promise.subject_key)
            await posts.send(tx, about, Priority.BACKGROUND)
    return len(due)


async def refresh_offer(tx: Transaction, origin: str) -> None:
    """The offer that a promise or a preference came from shows it as it now stands."""
    if origin.startswith(SAID):
        await posts.refresh(tx, ref=origin.split("/")[1])


def addressee(reminder: Post) -> str:
    return reminder.id.split("/")[1]


def _said(text: str) -> str:
    if not text.strip():
        raise Refusal("Say what was promised.", field="text")
    return text


async def _change(tx: Transaction, promise: Promise, wanted: Promise, verb: str, by: str) -> Promise:
    if wanted != promise:
        promise = await promises.edit(tx, wanted)
        await _announce(tx, promise, verb, by)
    return promise


async def _announce(tx: Transaction, promise: Promise, verb: str, by: str) -> None:
    await audit.record(tx, by, f"promise.{verb}", promise.id, subject_key=promise.subject_key)
    await posts.refresh(tx, ref=promise.id)
    await refresh_offer(tx, await promises.origin_of(tx, promise.id))
    await jobs.enqueue(tx, REMINDER, "all")
