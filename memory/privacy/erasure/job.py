"""An erasure from its request to its receipt. The job goes on, through crashes and outages, until all is checked."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import func, select

from memory.jobs.worker import Runner
from memory.ledger import Ledger, Transaction, audit, customers, documents, jobs, now, posts, schema
from memory.ledger.dead_letters import IS_DEAD
from memory.ledger.jobs import Job, Priority
from memory.ledger.pacing import Turns
from memory.ledger.posts import POST, Post
from memory.ledger.schema import erasures
from memory.privacy.erasure import journal, receipt
from memory.privacy.erasure.free_space import wipe_free_space
from memory.privacy.erasure.person import records_of
from memory.privacy.erasure.receipt import ERASE, Part, Progress, Receipt
from memory.privacy.erasure.scrubbing import scrub, shut_out
from memory.search.banks import Banks, MemoryUnreachable
from memory.values import identifiers

RECEIPT_POST = "erasure"
_SOON_SECONDS, _OUTAGE_SECONDS, _REFUSED_SECONDS = 1.0, 5.0, 3600.0


@dataclass(frozen=True)
class Pending:
    """What keeps an erasure from its receipt. `refused` are the posts that Slack would not delete."""

    ledger: bool = False
    banks: int = 0
    outage: str = ""
    posts: int = 0
    refused: tuple[Post, ...] = ()

    def __bool__(self) -> bool:
        return self != Pending()

    @property
    def only_refused(self) -> bool:
        """Waiting won't help."""
        return bool(self.refused) and self == Pending(refused=self.refused)


async def begin(tx: Transaction, key: str, *, by: str, tell: str = "", head_start: timedelta = timedelta()) -> None:
    """`tell` is the Slack user who gets the receipt. A caller that does the work itself asks for a `head_start`."""
    await tx.run(erasures.insert().values(subject_key=key, by=by, at=now()))
    await receipt.note(tx, key, {Part.RECORDS: await shut_out(tx, key)}, tell=tell)
    await audit.record(tx, by, "customer.erased", key, subject_key=key)
    await jobs.enqueue(tx, ERASE, key, due=now() + head_start)


async def earlier(tx: Transaction, text: str) -> Receipt | None:
    """The erasure that `text` names: by its reference, or by the account ID, phone or e-mail that was erased."""
    names = [identifiers.id_alias(text), identifiers.email_alias(text), identifiers.phone_alias(text, tx.region)]
    digests = [customers.tombstone(tx, name) for name in names if name]
    key = await tx.value(select(schema.tombstones.c.subject_key).where(schema.tombstones.c.digest.in_(digests)))
    return await receipt.get(tx, key or text.strip())


async def clear_ledger(ledger: Ledger, home: Path, key: str) -> bool:
    """The part that needs neither Hindsight nor Slack. False if it has to be tried again."""
    async with ledger.read() as tx:
        found = await receipt.get(tx, key)
    if found is None or found.progress.scrubbed_at:
        return True
    await journal.write(ledger, home)
    done = await scrub(Turns.at(ledger), key)
    await journal.write(ledger, home)
    await wipe_free_space(ledger)
    return done


async def try_again(ledger: Ledger, key: str) -> None:
    """Ask Slack once more for what it refused, and wake the job."""
    async with ledger.write() as tx:
        await _ask_slack_again(tx, key)
        await jobs.enqueue(tx, ERASE, key)


async def advance(ledger: Ledger, banks: Banks, home: Path, key: str) -> Pending:
    """Do what can be done now, and finish if nothing is pending. The sync and the posts are other jobs' work."""
    if not await clear_ledger(ledger, home, key):
        return Pending(ledger=True)
    async with ledger.read() as tx:
        found = await receipt.get(tx, key)
        if found is None or found.finished_at:
            return Pending()
        pending = await in_slack(tx, found)
    pending = await _in_hindsight(ledger, banks, found, pending)
    if pending:
        return pending
    await journal.write(ledger, home)
    async with ledger.write() as tx:
        await tx.run(schema.posts.delete().where(schema.posts.c.subject_key == key, schema.posts.c.withdrawn))
    if not await wipe_free_space(ledger):
        return Pending(ledger=True)
    async with ledger.write() as tx:
        await _finish(tx, key)
    return Pending()


def runner(ledger: Ledger, banks: Banks, home: Path) -> Runner:
    """How a worker runs `erase` jobs."""

    async def run(job: Job) -> float | None:
        pending = await advance(ledger, banks, home, job.ref)
        if pending.only_refused:
            return await _after_refusal(ledger, job.ref)
        return (_OUTAGE_SECONDS if pending.outage else _SOON_SECONDS) if pending else None

    return Runner(run, live=2, essential=True)


async def _after_refusal(ledger: Ledger, key: str) -> float:
    """Say so to whoever is waiting for the receipt, and try again now and then."""
    async with ledger.write() as tx:
        await _ask_slack_again(tx, key, due=now() + timedelta(seconds=_REFUSED_SECONDS))
        if found := await receipt.get(tx, key):
            await _tell(tx, found)
    return _REFUSED_SECONDS


async def _ask_slack_again(tx: Transaction, key: str, due: datetime | None = None) -> None:
    for post in await _still_in_slack(tx, key):
        await jobs.enqueue(tx, POST, post.id, priority=Priority.BACKGROUND, due=due)


async def _still_in_slack(tx: Transaction, key: str) -> list[Post]:
    """Their own posts, and other people's whose update became a dead letter, and so still name them."""
    post, found = schema.posts.c, await receipt.get(tx, key)
    dead = select(schema.jobs.c.key).where(schema.jobs.c.key == f"{POST}:" + post.id, IS_DEAD).exists()
    not_updated = post.id.in_(found.progress.posts if found else ()) & dead
    return await posts.where(tx, (((post.subject_key == key) & post.withdrawn) | not_updated) & post.ts.is_not(None))


async def in_slack(tx: Transaction, found: Receipt) -> Pending:
    """A post has no `ts` once Slack has confirmed that it is gone."""
    post = schema.posts.c
    ours = {*await tx.column(select(post.id).where(post.subject_key == found.reference)), *found.progress.posts}
    job = schema.jobs.c
    resting = ((job.attempts == 0) | IS_DEAD) & (job.due_at > now())  # refused, and to be asked for again later
    queued = {
        key.removeprefix(f"{POST}:") for key in await tx.column(select(job.key).where(job.kind == POST, ~resting))
    }
    refused = [one for one in await _still_in_slack(tx, found.reference) if one.id not in queued]
    return Pending(posts=len(ours & queued), refused=tuple(refused))


async def _in_hindsight(ledger: Ledger, banks: Banks, found: Receipt, pending: Pending) -> Pending:
    """Their banks are gone, by Hindsight's own word, and no other bank has a document from before the masking."""
    document = schema.documents.c
    async with ledger.read() as tx:
        keys = {found.reference, *(record.key for record in await records_of(tx, found.reference))}
        banks_behind = select(func.count(document.subject_key.distinct()))
        stale = document.dirty & (document.wanted > 1) & (document.changed_at <= (found.progress.scrubbed_at or now()))
        others = await tx.value(banks_behind.where(stale, document.subject_key.in_(found.progress.banks)))
        unsettled = set(await tx.column(select(document.subject_key).distinct().where(document.subject_key.in_(keys))))
    try:
        present = [key for key in keys if await banks.exists(key) or key in unsettled]
    except MemoryUnreachable as error:
        return replace(pending, banks=len(keys) + others, outage=str(error))
    if present:
        async with ledger.write() as tx:
            for key in present:
                await jobs.enqueue(tx, documents.SYNC, key)
    return replace(pending, banks=len(present) + others)


async def _finish(tx: Transaction, key: str) -> None:
    found = await receipt.get(tx, key)
    if found is None or found.finished_at:
        return
    done = found.progress
    kept = Progress(counts=done.counts, doubtful=done.doubtful, scrubbed_at=done.scrubbed_at)
    await receipt.save(tx, key, kept, finished_at=now())
    await audit.record(tx, found.by, "erasure.checked", key, subject_key=key)
    await _tell(tx, found, "finished")
    await tx.run(schema.jobs.delete().where(schema.jobs.c.key == f"{ERASE}:{key}", schema.jobs.c.lease.is_(None)))


async def _tell(tx: Transaction, found: Receipt, news: str = "refused") -> None:
    if found.progress.tell:
        key = found.reference
        await posts.send(tx, Post(f"{RECEIPT_POST}/{key}/{news}", RECEIPT_POST, key, found.progress.tell))
