"""After an upgrade, today's rules are applied once to what release 1.0.0 stored. It resumes where it stopped."""

import asyncio
import json
import logging
from functools import partial

from sqlalchemy import RowMapping, select

from memory.jobs.worker import Runner
from memory.ledger import Ledger, Transaction, installation, jobs, posts
from memory.ledger.database import RESCRUBBED
from memory.ledger.jobs import Job, Priority
from memory.ledger.pacing import Turns
from memory.ledger.schema import attempts, corrections, evidence, fix_sources, fixes, tickets
from memory.ledger.scrubbing import scrub
from memory.privacy import places, rescrubbing
from memory.privacy.masking import mask_secrets
from memory.privacy.places import PLACES, Place, Stale
from memory.privacy.scrubbing import Keep
from memory.values import SourceKind, SubjectKind

log = logging.getLogger(__name__)

RESCRUB = "rescrub"
_PROGRESS = "rescrub_progress"
_REST_SECONDS = 0.05
_SLICES_A_RUN = 10
_MOST_OWNERS = 3


def runner(ledger: Ledger) -> Runner:
    async def run(_: Job) -> float | None:
        for _slice in range(_SLICES_A_RUN):
            if not await advance(ledger):
                return None
        return _REST_SECONDS

    return Runner(run, live=1, periodic=True)


async def advance(ledger: Ledger) -> bool:
    """Do one slice. False when nothing is left."""
    async with ledger.read() as tx:
        if await installation.get(tx, RESCRUBBED):
            return False
        # By table: the key of the last row done, or None when all are.
        progress = json.loads(await installation.get(tx, _PROGRESS) or "{}")
    # The playbook goes first, since that is what crosses between customers.
    left = [one for one in PLACES if progress.get(one.table.name, ()) is not None]
    place = min(left, key=lambda one: one.table not in (fixes, fix_sources), default=None)
    if place:
        after = tuple(progress.get(place.table.name, ()))
        change = partial(_by_todays_rules, place, {})
        progress[place.table.name] = await rescrubbing.next_slice(Turns.at(ledger), place, after, change, refresh)
    async with ledger.write() as tx:
        await installation.put(tx, _PROGRESS, json.dumps(progress) if place else "")
        if not place:
            await installation.put(tx, RESCRUBBED, "yes")
            await places.refresh_homes(tx)
            log.info("what earlier releases stored has been scrubbed")
    return bool(place)


async def refresh(tx: Transaction, stale: Stale) -> None:
    """Have the posts that Slack shows rendered again, behind live work."""
    for post in await posts.where(tx, stale.posts):
        if not post.withdrawn:
            await jobs.enqueue(tx, posts.POST, post.id, priority=Priority.BACKGROUND)


async def _by_todays_rules(
    place: Place, known: dict[tuple[str, str | None], str], tx: Transaction, row: RowMapping, text: str
) -> str:
    """Secrets go from every text. The playbook's are scrubbed too, as those of the customers whom they came from."""
    await asyncio.sleep(0)  # so that a slice of long messages holds up no reply
    fix_id = _fix_of(place, row)
    if not (fix_id and text) or text == row.get("caveat"):  # 1.0.0 had no caveats
        return mask_secrets(text)
    taught = select(tickets.c.subject_key).join(fix_sources, fix_sources.c.ticket_id == tickets.c.id)
    first = taught.where(fix_sources.c.fix_id == fix_id).order_by(fix_sources.c.at).limit(_MOST_OWNERS)
    own = await tx.value(select(tickets.c.subject_key).where(tickets.c.id == row.get("ticket_id")))
    for owner in dict.fromkeys([own, *await tx.column(first)]):
        if (text, owner) not in known:
            known[text, owner] = await scrub(tx, text, owner, Keep.TEAM_CONTACTS)
        text = known[text, owner]
    return text


def _fix_of(place: Place, row: RowMapping) -> str | None:
    """The fix whose words this row holds."""
    if place.table is corrections:
        return row["source_id"] if row["source_kind"] == SourceKind.FIX else None
    if place.table is evidence and row["bank"] != SubjectKind.PLAYBOOK:
        return None
    column = {fixes: "id", fix_sources: "fix_id", attempts: "fix_id", evidence: "fix_id"}.get(place.table)
    return row[column] if column else None
