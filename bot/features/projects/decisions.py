"""Comparing a project's new and changed decisions with the others, and storing what replaces what."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence

from bot.desk import Desk
from bot.understand.decisions.statements import CHOICES
from memory.ledger import entries, projects, replacements
from memory.ledger.replacements import REPLACEABLE, Standing
from memory.migrations import decisions_1_0 as rules
from memory.values import Entry

MOST_COMPARED = 2_000


async def standing(desk: Desk, project_key: str) -> Standing:
    """What is replaced, counting what was said a moment ago and whose job hasn't run yet."""
    await compare(desk, project_key)
    async with desk.ledger.read() as tx:
        return await replacements.standing(tx, project_key)


async def compare(desk: Desk, project_key: str) -> None:
    """Runs outside any write. Where an entry changes meanwhile, that change queues another run."""
    async with desk.ledger.read() as tx:
        waiting = {one.id: one for one in await replacements.uncompared(tx, project_key)}
        project = await projects.get(tx, project_key)
        if not (waiting and project):
            return
        compared = await projects.newest(tx, project, REPLACEABLE, MOST_COMPARED)
        known = await replacements.standing(tx, project_key)
    pairs = await asyncio.to_thread(_new_pairs, compared[::-1], known, waiting, project_key)
    read = {one.id: one for one in compared} | waiting
    async with desk.ledger.write() as tx:
        reloaded = await entries.many(tx, {*waiting, *(id_ for pair in pairs for id_ in pair)})
        unchanged = {one.id for one in reloaded if one == read[one.id]}
        if stored := [pair for pair in pairs if unchanged.issuperset(pair)]:
            await replacements.add(tx, stored)
        stale = {id_ for pair in pairs if pair not in stored for id_ in pair}
        await replacements.mark_compared(tx, unchanged - stale)


def _new_pairs(
    oldest_first: Sequence[Entry], known: Standing, waiting: Collection[str], notebook: str
) -> list[tuple[str, str]]:
    """A reworded or restored entry may also be replaced by one that came after it. A model's verdict isn't reopened."""
    verdicts = defaultdict(list)
    for earlier, later in known.replaced_by.items():
        verdicts[later.id].append(earlier)
    first = next((at for at, one in enumerate(oldest_first) if one.id in waiting), len(oldest_first))
    open_ids = {one.id for one in oldest_first[first:] if one.corrected or not one.topic}
    said = [
        rules.Said(
            one.id,
            one.bank_text,
            one.kind in CHOICES,
            one.origin.partition("#")[0],
            None if one.ticket_id == notebook else one.ticket_id,
        )
        for one in oldest_first
    ]
    return [
        pair for pair in rules.replacements(said, verdicts, open_ids).items() if any(map(waiting.__contains__, pair))
    ]
