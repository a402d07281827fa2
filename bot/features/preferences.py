"""Keeping a customer's standing preferences."""

from collections.abc import Collection
from dataclasses import replace

from bot.desk import Desk, Refusal
from bot.features.promises import refresh_offer
from bot.features.records import listed_customer
from memory.ledger import Transaction, audit, preferences
from memory.values import Customer, Preference, State, Style


async def with_customer(desk: Desk, preference_id: str) -> tuple[Preference, Customer]:
    async with desk.ledger.read() as tx:
        preference = await _require_preference(tx, preference_id)
        return preference, await listed_customer(tx, preference.subject_key)


async def add(
    desk: Desk, customer_key: str, text: str, style: Style, *, by: str, automatic: Collection[str] = ()
) -> None:
    """The fields of `style` that `automatic` names are read from the text instead."""
    read = vars(preferences.style_of(text))
    style = replace(style, **{name: read[name] for name in automatic})
    async with desk.ledger.write() as tx:
        customer = await listed_customer(tx, customer_key)
        if preference_id := await preferences.add(tx, customer.key, _require_text(text), by=by, style=style):
            await audit.record(tx, by, "preference.added", preference_id, subject_key=customer.key)


async def edit(desk: Desk, preference_id: str, text: str, style: Style, *, by: str) -> None:
    """A field that was read from the old words, and that the agent left alone, follows the new words."""
    async with desk.ledger.write() as tx:
        preference = await _require_preference(tx, preference_id)
        old, new = vars(preferences.style_of(preference.text)), vars(preferences.style_of(text))
        kept = vars(preference.style)
        following = {name: new[name] for name, value in vars(style).items() if value == kept[name] == old[name]}
        await _change(
            tx, replace(preference, text=_require_text(text), style=replace(style, **following)), State.LIVE, by
        )


async def remove(desk: Desk, preference_id: str, *, by: str) -> None:
    """A second click changes nothing."""
    async with desk.ledger.write() as tx:
        if preference := await preferences.get(tx, preference_id):
            await _change(tx, preference, State.DELETED, by)


async def _require_preference(tx: Transaction, preference_id: str) -> Preference:
    if preference := await preferences.get(tx, preference_id):
        return preference
    raise Refusal("This preference has been removed.")


def _require_text(text: str) -> str:
    if not text.strip():
        raise Refusal("Say what the customer prefers.", field="text")
    return text


async def _change(tx: Transaction, preference: Preference, state: State, by: str) -> None:
    await preferences.edit(tx, preference, state)
    action = "preference.edited" if state is State.LIVE else "preference.removed"
    await audit.record(tx, by, action, preference.id, subject_key=preference.subject_key)
    await refresh_offer(tx, await preferences.origin_of(tx, preference.id))
