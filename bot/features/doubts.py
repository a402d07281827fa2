"""The leads' queue of risky, near-twin, unconfirmed and long-unused fixes."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from bot.desk import Desk, Refusal
from bot.features.lists import Labels, Listing, Window
from bot.understand import risks
from memory.ledger import Transaction, audit, corrections, doubts, fixes, posts
from memory.ledger.doubts import Doubt, Reason, Unassessed
from memory.ledger.pacing import Turns, batches
from memory.values import Fix, Risk, State
from memory.values.phrasing import figures, key_words

Seen = tuple[str, int]
"""A fix's ID, and the revision that the lead was shown."""

_ROUND_SECONDS = 60.0
_MOST_IN_A_ROUND, _MOST_COMPARED = 2_000, 20_000
_KEPT_AT_ONCE = 500
_NEAR = 0.65
_RARE_WORDS, _MOST_WITH_A_WORD = 4, 200
_CHANGED = "This fix has been changed or dealt with since. Look at the list again."


class Twins:
    """Finds the fix that says nearly what a text does, among those that share one of its rarest words."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._words: dict[str, frozenset[str]] = {}
        self._with: dict[str, list[str]] = defaultdict(list)
        for fix_id, text in texts.items():
            self.add(fix_id, text)

    def add(self, fix_id: str, text: str) -> None:
        self._words[fix_id] = frozenset(key_words(text))
        for word in self._words[fix_id]:
            self._with[word].append(fix_id)

    def nearest(self, text: str) -> str | None:
        """Another figure makes another fix, however alike the rest."""
        words = frozenset(key_words(text))
        rarest = sorted(filter(None, map(self._with.get, sorted(words))), key=len)[:_RARE_WORDS]
        shares = {
            fix_id: len(words & (theirs := self._words[fix_id])) / max(len(words), len(theirs))
            for ids in rarest
            for fix_id in ids[:_MOST_WITH_A_WORD]
        }
        near = (fix_id for fix_id, share in Counter(shares).most_common() if share >= _NEAR)
        return next((fix_id for fix_id in near if figures(self._words[fix_id]) == figures(words)), None)


async def assess(desk: Desk) -> float:
    """Find the risk and the near twin of each new or reworded fix. Returns the seconds until the next round."""
    model = risks.version()
    async with desk.ledger.read() as tx:
        new = await doubts.unassessed(tx, model, _MOST_IN_A_ROUND)
        known = await doubts.assessed_texts(tx, _MOST_COMPARED) if new else {}

    async def note(tx: Transaction, found: tuple[Unassessed, Risk | None, str | None]) -> None:
        await doubts.note(tx, found[0], model, *found[1:])

    await Turns.at(desk.ledger).each(await asyncio.to_thread(_read, new, known), note)
    return 0 if len(new) == _MOST_IN_A_ROUND else _ROUND_SECONDS


def _read(new: Sequence[Unassessed], known: Mapping[str, str]) -> list[tuple[Unassessed, Risk | None, str | None]]:
    twins, found = Twins(known), []
    for fix in new:
        found.append((fix, risks.risk_of(fix.text), twins.nearest(fix.text) if fix.is_reworded else None))
        twins.add(fix.id, fix.text)
    return found


async def queue(desk: Desk, only: Reason | None, window: Window) -> tuple[Listing[Doubt], dict[Reason, int]]:
    """A page of it, and how many fixes wait for each reason."""
    async with desk.ledger.read() as tx:
        counts = await doubts.counts(tx)
        rows = await doubts.waiting(tx, only if only in counts else None, offset=window.offset, limit=window.limit)
    return Listing.of(rows, window, Labels({}, {})), counts


async def keep(desk: Desk, reason: Reason, seen: Sequence[Seen], *, by: str) -> None:
    """Approve, confirm or keep these fixes, each only if it still reads as the lead saw it."""
    async with desk.ledger.write() as tx:
        for one in seen:
            fix = await _unchanged(tx, one)
            await doubts.keep(tx, [fix.id], reason)
            await audit.record(tx, by, "fix.approved" if reason is Reason.RISKY else "fix.kept", fix.id, detail=reason)


async def keep_all(desk: Desk, reason: Reason, *, by: str) -> None:
    """Whatever turns out to be risky stays in the queue: that is approved only by someone who has it before them."""
    if reason is Reason.RISKY:
        raise Refusal("Risky fixes are approved a page at a time.")
    async with desk.ledger.write() as tx:
        ids = await doubts.ids_of(tx, reason)
        await audit.record(tx, by, "fix.kept", "all", detail=f"{reason}: {len(ids)}")
    await Turns.at(desk.ledger).each(batches(ids, _KEPT_AT_ONCE), lambda tx, some: doubts.keep(tx, some, reason))


async def merge(desk: Desk, gone: Seen, kept: Seen, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        await doubts.merge(tx, await _unchanged(tx, gone), await _unchanged(tx, kept))
        await audit.record(tx, by, "fix.merged", gone[0], detail=kept[0])
        for resolution_id in await corrections.resolutions_with(tx, kept[0]):
            await posts.refresh(tx, ref=resolution_id)


async def _unchanged(tx: Transaction, seen: Seen) -> Fix:
    fix = await fixes.get(tx, seen[0])
    if fix is None or fix.state is not State.LIVE or fix.revision != seen[1]:
        raise Refusal(_CHANGED)
    return fix
