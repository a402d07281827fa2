"""Keeping promises: making and changing them, and reminding their owners."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from bot.desk import Desk, Refusal
from bot.features.records import listed_customer
from memory.ledger import (
    Transaction,
    audit,
    customers,
    jobs,
    new_id,
    now,
    posts,
    preferences,
    promises,
    tickets,
    workspace,
)
from memory.ledger.jobs import Priority
from memory.ledger.posts import Post
from memory.values import Customer, Preference, Promise, PromiseState, Teammate, Ticket

REMINDER = "reminder"
"""The kind of the job that looks for due promises, and of the direct message that it queues."""
SAID = "said/"
"""Starts the origin of what was saved from a message: `said/entry ID/slot`."""
REMIND_FROM = time(9)
REMINDERS_AT_ONCE = 10

_VERBS = {PromiseState.OPEN: "reopened", PromiseState.KEPT: "kept", PromiseState.WITHDRAWN: "withdrawn"}


@dataclass(frozen=True)
class Listing:
    """All of a customer's promises and preferences. `owners` has those who are known teammates, by ID."""

    customer: Customer
    promises: Sequence[Promise]
    preferences: Sequence[Preference]
    owners: Mapping[str, Teammate]


@dataclass(frozen=True)
class Reminder:
    """`addressee` owned the promise when the reminder was queued, and `ticket` is where it was made."""

    addressee: str
    promise: Promise
    customer: Customer
    owners: Mapping[str, Teammate]
    ticket: Ticket | None


async def listing(desk: Desk, customer_key: str) -> Listing:
    async with desk.ledger.read() as tx:
        customer = await listed_customer(tx, customer_key)
        owed = await promises.of_customer(tx, customer.key)
        owners = await workspace.team(tx, {one.owner for one in owed})
        return Listing(customer, owed, await preferences.of_customer(tx, customer.key), owners)


async def record_viewed(desk: Desk, customer_key: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        await audit.record(tx, by, "promises.viewed", customer_key, subject_key=customer_key)


async def with_customer(desk: Desk, promise_id: str) -> tuple[Promise, Customer]:
    async with desk.ledger.read() as tx:
        promise = await held(tx, promise_id)
        return promise, await listed_customer(tx, promise.subject_key)


async def held(tx: Transaction, promise_id: str) -> Promise:
    """The promise that a button points to, or a `Refusal`."""
    promise = await promises.get(tx, promise_id)
    if promise and await customers.get(tx, promise.subject_key):
        return promise
    raise Refusal("This promise is no longer on record.")


async def add(desk: Desk, customer_key: str, text: str, *, due: date | None, owner: str, by: str) -> Promise:
    async with desk.ledger.write() as tx:
        customer = await listed_customer(tx, customer_key)
        return await make(tx, Promise(new_id(), customer.key, require_text(text), now(), due, owner), by=by)


async def make(tx: Transaction, promise: Promise, *, by: str, origin: str | None = None) -> Promise:
    promise = await promises.put(tx, promise, by=by, origin=origin)
    await _record_change(tx, promise, "made", by)
    return promise


async def edit(desk: Desk, promise_id: str, text: str, *, due: date | None, owner: str | None, by: str) -> Promise:
    """An `owner` of None leaves it as it is. A new due date or owner is reminded anew."""
    async with desk.ledger.write() as tx:
        promise = await held(tx, promise_id)
        wanted = replace(promise, text=require_text(text), due=due, owner=promise.owner if owner is None else owner)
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


async def reminder(desk: Desk, post: Post) -> Reminder | None:
    """None if the promise is gone, or if the post is still unsent and no longer due to its addressee."""
    addressee = post.id.split("/")[1]
    async with desk.ledger.read() as tx:
        promise = await promises.get(tx, post.ref)
        customer = await customers.get(tx, promise.subject_key) if promise else None
        if promise is None or customer is None:
            return None
        is_due = promise.state is PromiseState.OPEN and promise.due is not None and promise.due <= desk.today()
        if post.ts is None and not (is_due and promise.owner == addressee):
            return None
        owners = await workspace.team(tx, [promise.owner])
        return Reminder(addressee, promise, customer, owners, await tickets.get(tx, promise.ticket_id))


async def refresh_offer(tx: Transaction, origin: str) -> None:
    """The offer that a promise or a preference came from shows it as it now stands."""
    if origin.startswith(SAID):
        await posts.refresh(tx, ref=origin.split("/")[1])


def require_text(text: str) -> str:
    if not text.strip():
        raise Refusal("Say what was promised.", field="text")
    return text


async def _change(tx: Transaction, promise: Promise, wanted: Promise, verb: str, by: str) -> Promise:
    if wanted != promise:
        promise = await promises.edit(tx, wanted)
        await _record_change(tx, promise, verb, by)
    return promise


async def _record_change(tx: Transaction, promise: Promise, verb: str, by: str) -> None:
    await audit.record(tx, by, f"promise.{verb}", promise.id, subject_key=promise.subject_key)
    await posts.refresh(tx, ref=promise.id)
    await refresh_offer(tx, await promises.origin_of(tx, promise.id))
    await jobs.enqueue(tx, REMINDER, "all")
