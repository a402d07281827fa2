"""Proof that a Hindsight can do all that the bot needs of it, in a scratch bank."""

import asyncio
import time
from contextlib import suppress
from uuid import uuid4

from memory.ledger import new_id, now
from memory.search.banks import Banks, Document, MemoryUnreachable, Progress

_SECONDS, _POLL_SECONDS = 60, 0.2
_TEXT = "The printer on the second floor is out of paper"


class RoundTripFailed(Exception):
    """The message names the step and what to do, and is fit to show."""


async def round_trip(banks: Banks) -> None:
    """Set up a bank, retain a text as the sync does, recall it and delete the bank. No model is called."""
    key, step = f"scratch-{new_id()}", "set up a bank"
    try:
        await banks.set_up(key, learns=False)
        step = "retain a text"
        await _retain(banks, key)
        step = "recall it"
        found = await banks.recall(key, _TEXT, learns=False) or []
        if not any(memory.closeness and memory.origins for memory in found):
            raise MemoryUnreachable("It didn't come back with its document and its semantic score.")
        step = "delete the bank"
        await banks.delete_bank(key)
        if await banks.exists(key):
            raise MemoryUnreachable("It is still there, so a customer couldn't be erased.")
    except MemoryUnreachable as error:
        with suppress(MemoryUnreachable):
            await banks.delete_bank(key)
        raise RoundTripFailed(f"Couldn't {step}. {error}") from None


async def _retain(banks: Banks, key: str) -> None:
    operation_id = str(uuid4())
    await banks.retain(key, [Document("test", _TEXT, "test", now(), "test")], operation_id, raw=True)
    deadline = time.monotonic() + _SECONDS
    while (progress := await banks.progress(key, operation_id)) is Progress.RUNNING:
        if time.monotonic() > deadline:
            raise MemoryUnreachable(f"It was still queued after {_SECONDS} s. Is Hindsight's worker running?")
        await asyncio.sleep(_POLL_SECONDS)
    if progress is not Progress.COMPLETE:
        raise MemoryUnreachable("The operation failed. Hindsight's log says why.")
