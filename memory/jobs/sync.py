"""Brings each bank up to the ledger. Editing, moving, retracting, erasing and rebuilding all end here.

A document has one operation in flight at a time. Its ID is stored before it is sent, the whole document goes each
time, and it counts as done only when Hindsight says so. A delete therefore waits for the send before it.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from typing import Any
from uuid import uuid4

from memory.jobs.failures import JobError, NotNowError, RefusedError, classify
from memory.jobs.worker import Runner, Worker
from memory.ledger import Ledger, Transaction, documents, now, recallable, reports, workspace
from memory.ledger.documents import SYNC, Behind, Send
from memory.ledger.jobs import Job, Priority
from memory.ledger.recallable import LiveEntry, LiveSource
from memory.search.banks import Banks, Document, MemoryUnreachable, Progress
from memory.values import EntryKind, SubjectKind

log = logging.getLogger(__name__)

RESOLVED, CONFIRMED = "ticket resolved", "confirmed fix"
VERBATIM = (SubjectKind.PLAYBOOK, SubjectKind.ARTICLES, SubjectKind.REPORTS)
"""Their banks hold texts as they were written, and no model learns from them."""

# Small batches, and few of them at once, leave Hindsight room for live threads during an import.
_BATCH, _BATCHES_IN_FLIGHT = 16, 2
_LIVE_BANKS, _IMPORTING_BANKS = 8, 4
_POLL_SECONDS, _IMPORT_POLL_SECONDS = 0.1, 0.25
# Meanwhile an import gathers each customer's tickets, which then go in one request and not in one each.
_PLAYBOOK_FIRST_SECONDS = 20
# After the first a run starts no more imports, and after the second it stops waiting, so that other banks get a turn.
_TURN_SECONDS, _LONGEST_TURN_SECONDS = 5.0, 60.0
# A request whose sender died may still be on its way. Sending again before it lands could let it land last.
_IN_TRANSIT = timedelta(seconds=10)
_REST_AFTER_REFUSAL = timedelta(seconds=30)
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
_OUTAGE_SECONDS = 30.0
_ONE_CHUNK = 2_500


def runner(ledger: Ledger, banks: Banks) -> Runner:
    """How a worker runs `sync` jobs."""
    return Runner(partial(sync_subject, ledger, banks), live=_LIVE_BANKS, background=_IMPORTING_BANKS, essential=True)


async def sync_subject(ledger: Ledger, banks: Banks, job: Job) -> float | None:
    """Work on one subject's bank. Returns None when it is up to date, or the seconds after which to go on."""
    return await _Turn(ledger, banks, job.ref, job.priority).take()


async def catch_up(
    ledger: Ledger,
    banks: Banks,
    progress: Callable[[int, int], object] | None = None,
    *,
    beside: asyncio.Future[Any] | None = None,
) -> None:
    """Return when all that the ledger holds now can be recalled, sharing the work with any running bot.

    `progress` is given the documents done and their total. Raises `MemoryUnreachable` if Hindsight stays away or
    refuses some; they remain queued. With `beside`, an import that is still writing, it goes on until that is in too.
    """
    started, total, fewest, moved_at = now(), 0, 0, time.monotonic()
    failure: JobError | None = None

    async def run(job: Job) -> float | None:
        nonlocal failure
        try:
            again = await sync_subject(ledger, banks, job)
        except Exception as error:
            failure = classify(error)
            raise
        if isinstance(failure, NotNowError):  # it has passed, which a dead letter's cause has not
            failure = None
        return again

    def working(banks_at_once: int) -> AbstractAsyncContextManager[None]:
        return Worker(ledger, {SYNC: Runner(run, _LIVE_BANKS, banks_at_once, essential=True)}).running()

    async with AsyncExitStack() as workers:
        await workers.enter_async_context(working(1 if beside else _IMPORTING_BANKS))
        if beside:
            await asyncio.wait([beside], timeout=_PLAYBOOK_FIRST_SECONDS)
            await workers.enter_async_context(working(_IMPORTING_BANKS - 1))
            await asyncio.wait([beside])
            started, moved_at = now(), time.monotonic()
        while True:
            async with ledger.read() as tx:
                left, refused = await documents.left(tx, started)
            if left != fewest or not total:
                total, fewest, moved_at = max(total, left), left, time.monotonic()
                if progress:
                    progress(total - left, total)
            stalled = time.monotonic() - moved_at > _OUTAGE_SECONDS
            if not left:
                return
            if stalled and refused == left:
                raise MemoryUnreachable(f"Hindsight refused {left} of {total} memories. They stay queued.")
            if stalled and failure:
                raise MemoryUnreachable(f"{failure} {left} of {total} memories stay queued until it is back.")
            await asyncio.sleep(min(_POLL_SECONDS + left / 1_000, 2))


class _Turn:
    """One run of one subject's job. Imported documents are sent only from the background lane, which is narrow."""

    def __init__(self, ledger: Ledger, banks: Banks, key: str, lane: Priority) -> None:
        self._ledger = ledger
        self._banks = banks
        self._key = key
        self._lane = lane
        self._started = time.monotonic()
        self._set_up_for_later: bool | None = None

    async def take(self) -> float | None:
        while (elapsed := time.monotonic() - self._started) < _LONGEST_TURN_SECONDS:
            async with self._ledger.read() as tx:
                kind = await documents.live_kind(tx, self._key)
                sends = await documents.in_flight(tx, self._key)
            running = [send for send in sends if not await self._ended(send, kind)]
            if kind is None and not running:
                await self._delete_bank()
                return None
            lanes = [Priority.LIVE]
            is_playbook = kind is SubjectKind.PLAYBOOK  # Every answer needs it, so it never gives up its turn.
            if self._lane is Priority.BACKGROUND and (is_playbook or elapsed < _TURN_SECONDS):
                lanes.append(Priority.BACKGROUND)
            started = False
            for lane in lanes if kind else []:
                if sum(send.priority is lane for send in running) < _BATCHES_IN_FLIGHT:
                    started |= await self._send_next(lane, kind)
            if not started and not [send for send in running if kind is None or send.priority <= self._lane]:
                return await self._hand_back()
            if started and is_playbook:
                self._started = time.monotonic()
            pause = _POLL_SECONDS if self._lane is Priority.LIVE else _IMPORT_POLL_SECONDS
            await asyncio.sleep(min(pause + elapsed / 20, 1))
        return 1.0

    async def _hand_back(self) -> float | None:
        async with self._ledger.read() as tx:
            if not await documents.is_behind(tx, self._key):
                return None  # Whatever changes from now on asks for this job again.
        async with self._ledger.write() as tx:
            if not await documents.is_behind(tx, self._key):
                return None
            sends = await documents.in_flight(tx, self._key)
            for lane in Priority:
                if await self._unsent(tx, lane) or any(send.priority is lane for send in sends):
                    await documents.set_priority(tx, self._key, lane)
                    return 0.0
        raise RefusedError("Hindsight refused some of this bank's documents, or failed to store them.")

    async def _delete_bank(self) -> None:
        await self._banks.delete_bank(self._key)
        async with self._ledger.write() as tx:
            await documents.bank_deleted(tx, self._key)

    async def _ended(self, send: Send, kind: SubjectKind | None) -> bool:
        """Ask how an operation stands, and record it if it is over."""
        progress = await self._banks.progress(self._key, send.operation_id)
        if progress is Progress.RUNNING or (progress is Progress.UNKNOWN and now() - send.at < _IN_TRANSIT):
            return False
        empty = []
        as_text = kind in VERBATIM or send.raw or self._learns_later(send.priority)
        if progress is Progress.COMPLETE and not as_text and await self._banks.learning() == "facts":
            async with self._ledger.read() as tx:
                sent = await documents.sent_in(tx, self._key, send.operation_id)
            empty = [id_ for id_ in sent if not await self._banks.remembers(self._key, id_)]

        async def record(tx: Transaction) -> None:
            if progress is Progress.UNKNOWN:
                await documents.drop_send(tx, self._key, send.operation_id)
            if progress is Progress.COMPLETE:
                await documents.finish_send(tx, self._key, send.operation_id, but=empty)
            if progress is Progress.FAILED or empty:
                log.warning("operation %s failed or found no facts; its text goes again, raw", send.operation_id)
                await documents.fail_send(tx, self._key, send.operation_id)

        await self._ledger.write_shared(record)
        return True

    async def _unsent(self, tx: Transaction, lane: Priority) -> list[Behind]:
        found = await documents.unsent(tx, self._key, lane, limit=_BATCH, refused_before=now() - _REST_AFTER_REFUSAL)
        return [one for one in found if not one.raw] or found[:1]

    async def _send_next(self, lane: Priority, kind: SubjectKind | None) -> bool:
        """Send or delete the next few documents. False if there were none."""
        playbook, learns = kind is SubjectKind.PLAYBOOK, kind not in VERBATIM
        async with self._ledger.read() as tx:
            if not (batch := await self._unsent(tx, lane)):
                return False
            live = {document.id: document for document in await self._documents(tx, batch, playbook)}
        later = self._learns_later(lane)
        if live and later is not self._set_up_for_later:
            await self._banks.set_up(self._key, learns=learns, later=later)
            self._set_up_for_later = later
        if learns and any(one.wanted > 1 for one in batch):
            await self._banks.delete_mental_models(self._key)  # They keep the words that they were built from.
        for one in batch:
            # Hindsight doesn't look at unchanged text again, so what goes again as raw text has to leave first.
            if one.raw or one.id not in live:
                await self._banks.delete(self._key, one.id)
        operation_id = str(uuid4())

        async def start(tx: Transaction) -> list[str]:
            for one in batch:
                if one.id not in live:
                    await documents.deleted(tx, self._key, one)
            return await documents.start_send(tx, self._key, [one for one in batch if one.id in live], operation_id)

        unchanged = await self._ledger.write_shared(start)
        if sending := [document for document in live.values() if document.id in unchanged]:
            await self._retain(sending, operation_id, raw=batch[0].raw or later)
        return True

    def _learns_later(self, lane: Priority) -> bool:
        """A model call for each imported text would spend a day's quota within minutes."""
        return lane is Priority.BACKGROUND and not self._banks.learns_imports

    async def _retain(self, sending: Sequence[Document], operation_id: str, *, raw: bool) -> None:
        try:
            await self._banks.retain(self._key, sending, operation_id, raw=raw)
        except MemoryUnreachable as error:
            refused = error.status in _REFUSALS
            if error.undelivered:
                async with self._ledger.write() as tx:
                    await (documents.fail_send if refused else documents.drop_send)(tx, self._key, operation_id)
            if not refused:
                raise
            log.warning("Hindsight refused operation %s with HTTP %s", operation_id, error.status)

    async def _documents(self, tx: Transaction, batch: Sequence[Behind], playbook: bool) -> list[Document]:
        ids = [one.id for one in batch]
        if self._key == documents.REPORTS:
            return await _report_documents(tx, ids)
        if playbook:
            return [_fix_document(source) for source in (await recallable.sources_by_id(tx, ids)).values()]
        entries = (await recallable.entries_by_id(tx, self._key, ids)).values()
        team = await workspace.team(tx, {entry.author for entry in entries})
        names = {mate.id: mate.name for mate in team.values()}
        return [_entry_document(entry, names.get(entry.author, entry.author)) for entry in entries]


async def _report_documents(tx: Transaction, ids: Sequence[str]) -> list[Document]:
    found = [(one.id, await reports.words_of(tx, one), one.text) for one in (await reports.by_id(tx, ids)).values()]
    found += [(id_, note, note) for id_, note in (await reports.described(tx, ids)).items()]
    return [Document(id_, words, documents.digest(source), now(), "report") for id_, words, source in found]


def _entry_document(entry: LiveEntry, author: str) -> Document:
    tag = RESOLVED if entry.kind is EntryKind.RESOLUTION else entry.kind.value
    context = f"{tag}, from {author or 'an agent'}, on ticket {entry.ticket_ref}"
    tags = tuple(filter(None, [tag, entry.router]))
    return Document(entry.id, entry.bank_text, documents.digest(entry.bank_text), entry.at, context, tags)


def _fix_document(source: LiveSource) -> Document:
    """A question resembles a problem, not its fix, so the problem alone is embedded and the fix is its context."""
    # Hindsight keeps the old context of a chunk whose text is unchanged. One chunk, with a space for each edit of the
    # fix, is replaced in one step; deleting it first would leave a moment in which the fix can't be recalled.
    text = (source.problem or source.fix)[:_ONE_CHUNK] + " " * (source.revision - 1)
    context = f"{CONFIRMED}{f' on {source.router}' if source.router else ''}: {source.fix}"
    tags = tuple(filter(None, [CONFIRMED, source.router]))
    return Document(source.id, text, documents.digest(source.problem), source.at, context, tags)
