"""Bringing the ledger up to a source of tickets or threads.

Each part of a ticket is written only when the file's version of it has changed. That is what makes a repeat harmless,
resumes an import that was killed, and leaves alone what people have done to the ticket since.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import astuple, replace
from datetime import datetime, timedelta

from bot.understand.closings import Closing
from memory.ledger import (
    Ledger,
    Transaction,
    entries,
    fixes,
    imports,
    new_id,
    now,
    open_tickets,
    promises,
    resolutions,
    tickets,
)
from memory.ledger.imports import AUTHOR, Imported, digest
from memory.ledger.jobs import Priority
from memory.ledger.pacing import Turns, batches
from memory.ledger.rows import clean
from memory.privacy.erasure import remnants
from memory.values import EntryKind, Outcome, Promise, ResolutionDraft
from memory.values import Ticket as Stored
from memory.values.identifiers import id_key
from seed.faults import ERASED, BadRow, Unusable
from seed.load import owners, threads
from seed.load.backlog import Backlog
from seed.load.endings import with_ending
from seed.load.threads import PassedOver
from seed.report import Progress, Report
from seed.values import Comment, Role, Source, Ticket

BATCH = 50
_COMMENT = "comment:"
_OUTCOMES = {
    Closing.FIELD_VISIT: Outcome.FIELD_VISIT,
    Closing.NO_RESPONSE: Outcome.NO_RESPONSE,
    Closing.DUPLICATE: Outcome.DUPLICATE,
    Closing.NOT_FIXED: Outcome.NOT_FIXED,
}


async def load_tickets(ledger: Ledger, source: Source[Ticket], report: Report, progress: Progress) -> None:
    """Customers are made first, in a pass of their own, so that every name is known before any text is masked."""
    turns, load = Turns.at(ledger, dry_run=report.dry_run), _Load(report)
    done = 0
    with closing(Backlog()) as backlog:
        for batch in batches(source, BATCH):
            report.skipped += [row for row in batch if isinstance(row, Unusable)]
            usable = [row for row in batch if isinstance(row, Ticket)]
            backlog.add(usable)
            async with ledger.read() as tx:
                news = await load.news(tx, [row for row in usable if not row.channel], counting=False)
            await turns.each(news, load.meet_customer)
            done += 2 * len(batch) - len(usable)
            progress(done, 2 * len(source))
        for usable in batches(backlog, BATCH):
            async with ledger.read() as tx:
                news = await load.news(tx, usable, counting=True)
            await turns.each(news, load.store)
            done += len(usable)
            progress(done, 2 * len(source))
    report.rows = report.usable + len(report.skipped)
    report.notes += [f"{why.value}: {load.passed_over[why]:,}." for why in PassedOver if load.passed_over[why]]
    if load.undated:
        report.notes.append(f"Without a date, and so dated today: {load.undated:,}. --map opened_at=COLUMN names one.")


class _Load:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._new: set[str] = set()  # The keys of the customers made; in a dry run, their aliases.
        self.undated = 0
        self.passed_over: Counter[PassedOver] = Counter()

    async def news(self, tx: Transaction, rows: Sequence[Ticket], *, counting: bool) -> list[Ticket]:
        """Those that may need a write, read to the end: reading is too slow to do under the write lock."""
        stored = await imports.parts_by_ref(tx, [row.ticket_id for row in rows if row.ticket_id])
        news = []
        for given in rows:
            if not counting:  # Only who wrote matters yet, and reading the comments is the slowest part.
                news += [given] if stored.get(id_key(given.ticket_id), {}).get("customer") != _who(given) else []
                continue
            row = await self._read_thread(tx, given) if given.channel else with_ending(given)
            if row is None:
                continue
            before = stored.get(id_key(row.ticket_id), {})
            if row.channel or _parts(row, before) != before:
                news.append(row)
            else:
                self.count(row, is_new=False, changed=False, matched=True)
        return news

    async def _read_thread(self, tx: Transaction, thread: Ticket) -> Ticket | None:
        try:
            read = await threads.read(tx, thread)
        except BadRow as error:
            self._report.skip(thread.where, str(error))
            return None
        if isinstance(read, Ticket):
            return read
        self.passed_over[read] += 1
        if read is PassedOver.SEEN:
            seen = await imports.by_thread(tx, thread.channel, thread.thread_ts)
            self.count(thread, is_new=False, changed=False, matched=bool(seen and seen.ticket.subject_key))
        return None

    async def meet_customer(self, tx: Transaction, row: Ticket) -> None:
        try:
            customer = await owners.find(tx, row)
            if customer is None:
                stored = await _stored(tx, row)
                if stored and not _changes_hands(stored, row):
                    return
        except BadRow:
            return  # It is listed in the second pass.
        if customer is None:
            clues = owners.clues(row, tx.region)
            if not self._new.intersection(clues):
                self._report.customers_created += 1
                self._report.nameless_customers += not owners.newcomer(row).name
                if alike := await owners.with_leading_zeros(tx, row.account_id):
                    doubt = f"if it is {alike.account_id}, a spreadsheet dropped its zeros; export that column as text"
                    self._report.warn(row.where, f"{row.account_id} is taken for a new customer: {doubt}")
            if self._report.dry_run:
                self._new.update(clues)
                return
            customer = await owners.add(tx, row)
            self._new.add(customer.key)
        if not self._report.dry_run:
            await owners.remember_contact(tx, row, customer)

    def count(self, row: Ticket, *, is_new: bool, changed: bool, matched: bool) -> None:
        report = self._report
        report.count(new=is_new, changed=changed)
        report.warn(row.where, *row.warnings)
        report.matched += matched
        report.with_fix += _teaches(row)
        report.promises += row.promise is not None
        self.undated += is_new and not (row.opened_at or row.channel)

    async def store(self, tx: Transaction, row: Ticket) -> None:
        report = self._report
        try:
            customer, stored = await owners.find(tx, row), await _stored(tx, row)
            if not (customer or stored or report.dry_run):
                raise BadRow("its customer changed during the import; import it again")
        except BadRow as error:
            report.skip(row.where, str(error))
            return
        before = stored.parts if stored else {}
        parts = _parts(row, before)
        changed = {name for name in parts.keys() | before.keys() if parts.get(name) != before.get(name)}
        matched = customer is not None and customer.key not in self._new
        self.count(row, is_new=stored is None, changed=bool(changed), matched=matched)
        report.memories += len(changed & parts.keys() & {"problem", *_comments(row)})
        report.memories += "ending" in changed and bool(row.resolution)
        if changed and not report.dry_run:
            ticket = await _ticket(tx, row, stored, customer.key if customer else None)
            if stored is None and not row.channel:
                await open_tickets.join_earlier_threads(tx, ticket)
            row, said = await _without_erased(tx, row, ticket)
            await _write_words(tx, row, ticket, changed, before, said)
            if "ending" in changed:
                if stored and await imports.ending_was_reviewed(tx, ticket):
                    report.warn(row.where, "its resolution stays as someone on the team left it")
                else:
                    await _write_ending(tx, row, ticket)
            if "promise" in changed:
                await _write_promise(tx, row, ticket)
            await imports.note_parts(tx, ticket, parts, moved=bool(stored and stored.moved))


async def _stored(tx: Transaction, row: Ticket) -> Imported | None:
    """The ticket that an earlier import made of this row. Raises BadRow if its number is another ticket's."""
    if row.channel:
        return await imports.by_thread(tx, row.channel, row.thread_ts)
    stored = await imports.by_ref(tx, row.ticket_id)
    if stored is None:
        return None
    if stored.ticket.subject_key and await imports.is_erased(tx, stored.ticket):
        raise BadRow(ERASED)
    parts = _parts(row, {})
    alike = any(stored.parts.get(name) == parts[name] for name in ("customer", "opened", "problem") if name in parts)
    if stored.ticket.channel or not alike:
        raise BadRow("another ticket already has this ID; --prefix keeps two systems' numbers apart")
    return stored


def _changes_hands(stored: Imported, row: Ticket) -> bool:
    return not stored.moved and stored.parts.get("customer") != _who(row)


def _who(row: Ticket) -> str:
    return digest(id_key(row.account_id) or (row.other_ids, row.emails, row.phones, row.contact_id))


def _teaches(row: Ticket) -> bool:
    return row.closing is Closing.FIX and bool(row.problem)


def _role(said: Comment) -> str:
    """As entries and their digests have it, which know only agents and customers."""
    return "" if said.role is Role.AUTOMATIC else said.role.value


def _comments(row: Ticket) -> dict[str, Comment]:
    return {
        said.ts or _COMMENT + digest(_role(said), said.at and said.at.timestamp(), said.text): said
        for said in row.conversation
    }


def _parts(row: Ticket, before: Mapping[str, str]) -> dict[str, str]:
    """A digest of each part. One that this file has no column for stays as an earlier file gave it."""
    if row.channel:  # An export covers a period, so a post that it lacks stays.
        parts = {**before, **{said.ts: digest(said.text) for said in row.conversation}}
        if row.resolution and (parts != before or "ending" not in before):
            parts["ending"] = digest(row.resolution, row.resolved_at)
        return parts
    parts = {**before, "customer": _who(row)}
    if row.opened_at:
        parts["opened"] = digest(row.opened_at.timestamp())
    if "router" in row.fields:
        parts["router"] = digest(row.router)
    if row.problem and ("description" in row.fields or not before.get("described")):
        parts["problem"] = digest(row.problem)
        parts["described"] = "yes" if "description" in row.fields else ""
    if "comment" in row.fields:
        parts = {name: value for name, value in parts.items() if not name.startswith(_COMMENT)}
        parts |= dict.fromkeys(_comments(row), "")
    if row.fields & {"resolution", "comment"} or not before.get("ending"):
        closed = row.resolved_at and row.resolved_at.timestamp()
        taught = [parts.get(name) for name in ("problem", "router", "opened")] + [row.caveat] * bool(row.caveat)
        parts["ending"] = digest(row.resolution, closed, *taught) if row.resolution else ""
    if row.fields & {"status", "resolved_at"}:
        parts["solved"] = digest(row.solved, row.resolved_at and row.resolved_at.timestamp())
    # That it is solved is told above, so a file that says no more leaves an older import as it is.
    parts |= {name: value and digest(value) for name, value in _standing(row).items() if value != "solved"}
    if row.solved:
        parts.pop("status", None)
    if "promise" in row.fields:
        parts["promise"] = digest(*astuple(row.promise)) if row.promise else ""
    return {name: value for name, value in parts.items() if value or name.startswith(_COMMENT)}


def _standing(row: Ticket) -> dict[str, str]:
    """How the ticket stands in its help desk, as far as the source says."""
    given = {"status": row.status, "assignee": row.assignee, "url": row.url}
    return {name: value for name, value in given.items() if value or name in row.fields}


async def _ticket(tx: Transaction, row: Ticket, stored: Imported | None, key: str | None) -> Stored:
    if row.channel:
        if stored:
            return stored.ticket
        first = row.conversation[0]
        at = first.at or now()
        return await tickets.open_thread(tx, row.channel, row.thread_ts, by=first.user, at=at, subject_key=key)
    opened_at = row.opened_at or (stored.ticket.opened_at if stored else now())
    closed_at = row.resolved_at or (opened_at if row.solved else None)
    if stored is None:
        new = Stored(
            new_id(), row.ticket_id, opened_at, key, opened_by=AUTHOR, router=clean(row.router), resolved_at=closed_at
        )
        return await tickets.add(tx, replace(new, status=row.status, assignee=clean(row.assignee), url=clean(row.url)))
    fields: dict[str, object] = {"opened_at": opened_at}
    fields |= {name: clean(value) for name, value in _standing(row).items()}
    if "router" in row.fields:
        fields["router"] = clean(row.router)
    if row.fields & {"status", "resolved_at"} and not await resolutions.of_ticket(tx, stored.ticket.id):
        fields["resolved_at"] = closed_at
    ticket = await tickets.change(tx, stored.ticket, **fields)
    return await tickets.link(tx, ticket, key, by=AUTHOR) if key and _changes_hands(stored, row) else ticket


async def _without_erased(tx: Transaction, row: Ticket, ticket: Stored) -> tuple[Ticket, dict[str, str]]:
    """Comments are known by a digest of their words as given, so their masked texts are returned beside the row."""
    texts = [row.problem, row.resolution, row.caveat, row.promise.text if row.promise else ""]
    said = await remnants.masked(tx, [*texts, *(one.text for one in row.conversation)], ticket.subject_key)
    problem, resolution, caveat, promised = (said[text] for text in texts)
    promise = row.promise and replace(row.promise, text=promised)
    return replace(row, problem=problem, resolution=resolution, caveat=caveat, promise=promise), said


async def _write_words(
    tx: Transaction, row: Ticket, ticket: Stored, changed: set[str], before: Mapping[str, str], texts: Mapping[str, str]
) -> None:
    async def put(origin: str, kind: EntryKind, text: str, author: str, at: datetime) -> None:
        await entries.put(tx, ticket, origin, kind, text, author=author, at=at, priority=Priority.BACKGROUND)

    if "problem" in changed:
        await put("problem", EntryKind.PROBLEM, row.problem, AUTHOR, ticket.opened_at)
    elif "opened" in changed and (entry := await entries.by_origin(tx, ticket.id, "problem")):
        await put("problem", EntryKind.PROBLEM, entry.text, AUTHOR, ticket.opened_at)
    comments = _comments(row)
    for number, (origin, said) in enumerate(comments.items(), 1):
        if origin in changed:
            at = said.at or ticket.opened_at + timedelta(seconds=number)
            opens = number == 1 and said.ts and said.ts <= min(before, default=said.ts)
            kind = EntryKind.PROBLEM if opens else EntryKind.MESSAGE
            await put(origin, kind, texts[said.text], said.user or _role(said) or AUTHOR, at)
    for origin in (name for name in changed if name.startswith(_COMMENT) and name not in comments):
        if (entry := await entries.by_origin(tx, ticket.id, origin)) and not entry.corrected:
            await entries.delete(tx, ticket, origin, Priority.BACKGROUND)


async def _write_ending(tx: Transaction, row: Ticket, ticket: Stored) -> None:
    if not row.resolution:
        await resolutions.undo(tx, ticket, Priority.BACKGROUND)
        return
    problem = await entries.by_origin(tx, ticket.id, "problem")
    outcome = _OUTCOMES.get(row.closing, Outcome.FIXED)
    draft = ResolutionDraft(
        problem.text if problem else row.problem if row.channel else "",
        row.resolution,
        ticket.router or row.router,
        outcome,
        row.caveat if "caveat" in row.fields else await fixes.caveat_from(tx, ticket),
    )
    last_word = ticket.opened_at + timedelta(seconds=len(row.conversation))
    at = row.resolved_at or max([last_word, *(said.at for said in row.conversation if said.at)])
    teaches = row.closing is Closing.FIX
    await resolutions.record(
        tx, ticket, draft, by=AUTHOR, at=at, teaches=teaches, confirmed=row.confirmed, priority=Priority.BACKGROUND
    )


async def _write_promise(tx: Transaction, row: Ticket, ticket: Stored) -> None:
    origin = f"{AUTHOR}:{ticket.id}"
    if not (given := row.promise) or not ticket.subject_key:
        await imports.drop_promise(tx, origin)
        return
    promise = Promise(
        new_id(), ticket.subject_key, given.text, ticket.opened_at, given.due, given.owner, given.state, ticket.id
    )
    await promises.put(tx, promise, by=AUTHOR, origin=origin)
