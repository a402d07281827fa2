"""Puts any embedding model's closeness on the default model's scale, for which the thresholds were chosen.

A few made-up tickets are kept in a bank of their own. How close their questions come to the wrong ones shows what
"unrelated" looks like on this server. They stay there, so asking again tells when the model has changed.
"""

import asyncio
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter

from memory.ledger import Ledger, installation
from memory.search.banks import Banks, Document, MemoryUnreachable
from memory.search.scale import USUAL, Marks, Scale

log = logging.getLogger(__name__)

BANK = _NAME = "calibration"
_CHECK_SECONDS = 300
# The first question's closeness to the first three tickets tells one model from another.
_USUAL_FINGERPRINT, _TOLERANCE = (0.452, 0.296, 0.319), 0.02
# Where a floor lies between the closest wrong ticket and the right one, for short questions and for long ones.
_TOWARDS_THE_RIGHT_ONE = {"short": 0.25, "long": 0.0}
# Hindsight embeds a text with its month.
_WRITTEN = datetime(2026, 1, 15, tzinfo=UTC)


class ModelChanged(MemoryUnreachable):
    def __init__(self) -> None:
        super().__init__("Hindsight's embedding model is not the one that filled the banks. Run `supportmind rebuild`.")


@dataclass(frozen=True)
class _Stored:
    fingerprint: tuple[float, ...]
    scale: Scale


_STORED = TypeAdapter(_Stored)


async def scale_of(ledger: Ledger, banks: Banks) -> Scale:
    """The server's scale, checked every few minutes and measured when there is none. Raises `MemoryUnreachable`."""
    known = banks.scale
    if known and time.monotonic() < banks.scale_expires:
        return known
    banks.scale_expires = time.monotonic() + _CHECK_SECONDS  # Other questions don't wait for this one's check.
    try:
        banks.scale = await calibrate(ledger, banks)
    except MemoryUnreachable as error:
        banks.scale_expires = 0
        if error.status is None:
            raise
        # A server that refuses a write may still answer a question.
        log.warning("calibration failed: %s", error)
        stored = await _stored(ledger)
        return stored.scale if stored else USUAL
    return banks.scale


async def calibrate(ledger: Ledger, banks: Banks) -> Scale:
    """Check the stored scale against the server, or measure it. Raises `ModelChanged` until the banks are rebuilt."""
    stored = await _stored(ledger)
    if stored and (fingerprint := await _fingerprint(banks)):
        if not _same(fingerprint, stored.fingerprint):
            raise ModelChanged
        return stored.scale
    async with banks.calibrating:
        if (meanwhile := await _stored(ledger)) and meanwhile != stored:
            return meanwhile.scale
        await _store(ledger, None)  # If this is cut short, the new bank must not be held against the old fingerprint.
        measured = await _measure(banks)
        await _store(ledger, measured)
    return measured.scale


async def _measure(banks: Banks) -> _Stored:
    probe = _probe()
    tickets = [
        Document(f"{group}-{number}", problem, "", _WRITTEN, "calibration")
        for group in _TOWARDS_THE_RIGHT_ONE
        for number, (problem, _) in enumerate(probe[group])
    ]
    await banks.set_up(BANK, learns=False)
    await banks.retain_now(BANK, tickets[: len(_USUAL_FINGERPRINT)])
    fingerprint = await _fingerprint(banks)
    if _same(fingerprint, _USUAL_FINGERPRINT):
        return _Stored(fingerprint, USUAL)
    await banks.retain_now(BANK, tickets[len(_USUAL_FINGERPRINT) :])
    short, long = await _marks(banks, "short"), await _marks(banks, "long")
    found = [(await _ask(banks, question, "short"), right) for right, question in probe["other_scripts"]]
    multilingual = sum(row.index(max(row)) == right for row, right in found if row) > len(found) / 2
    return _Stored(fingerprint, Scale(short, long, multilingual))


async def _marks(banks: Banks, group: str) -> Marks:
    rows = await asyncio.gather(*(_ask(banks, question, group) for _, question in _probe()[group]))
    if not all(rows):
        raise MemoryUnreachable("Hindsight lost the bank that it was being calibrated with.")
    wrong = [row[:right] + row[right + 1 :] for right, row in enumerate(rows)]
    near_miss, match = fmean(map(max, wrong)), fmean(row[right] for right, row in enumerate(rows))
    return Marks(fmean(map(fmean, wrong)), near_miss + _TOWARDS_THE_RIGHT_ONE[group] * (match - near_miss))


async def _fingerprint(banks: Banks) -> tuple[float, ...]:
    return tuple((await _ask(banks, _probe()["short"][0][1], "short"))[: len(_USUAL_FINGERPRINT)])


async def _ask(banks: Banks, question: str, group: str) -> list[float]:
    """The question's closeness to each ticket of the group; nothing if the bank is gone."""
    if (memories := await banks.recall(BANK, question, learns=False)) is None:
        return []
    closeness = {origin.id: memory.closeness for memory in memories for origin in memory.origins}
    return [closeness.get(f"{group}-{number}", 0.0) for number in range(len(_probe()[group]))]


def _same(one: Sequence[float], other: Sequence[float]) -> bool:
    return len(one) == len(other) and all(abs(a - b) <= _TOLERANCE for a, b in zip(one, other, strict=True))


@cache
def _probe() -> Any:
    return json.loads(Path(__file__).with_name("probe.json").read_bytes())


async def _stored(ledger: Ledger) -> _Stored | None:
    async with ledger.read() as tx:
        text = await installation.get(tx, _NAME)
    return _STORED.validate_json(text) if text else None


async def _store(ledger: Ledger, measured: _Stored | None) -> None:
    async with ledger.write() as tx:
        await installation.put(tx, _NAME, _STORED.dump_json(measured).decode() if measured else "")
