"""Putting what was said into a project's memory, and following its edits."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from bot.desk import Desk, Refusal
from bot.features.projects import decisions
from bot.understand import reader
from bot.understand.decisions import statements
from bot.understand.reader import Context, read_thread
from memory.ledger import Transaction, audit, entries, jobs, messages, now, posts, projects, tickets, workspace
from memory.ledger.documents import digest
from memory.ledger.rows import MAX_TEXT, clean
from memory.values import Entry, EntryKind, Message, Project, State, Ticket
from memory.values.records import is_direct, time_of
from memory.values.understanding import Kind, Statement, Understanding

JUDGE = "project.judge"
KEPT = "project.kept"
"""The kind of the post that confirms what a mention told the bot. Its `ref` is the message's `channel/ts`."""


async def keep_text(
    tx: Transaction, project: Project, said: Sequence[Statement], *, by: str, judged: bool, asked: bool = True
) -> list[Entry]:
    """Keep statements made outside Slack. The same words are one memory.

    `judged` has a model look at them afterwards. Unless they were `asked` for, it may find them not worth keeping.
    """
    notebook, kept = await projects.notebook(tx, project), []
    for statement in said:
        source = digest(clean(statement.text))
        pinned = asked or statement.kind is EntryKind.NOTE  # only a request makes a note
        kept += await put(tx, notebook, source, [statement], author=by, at=now(), pinned=pinned)
    for entry in kept:
        await audit.record(tx, by, "memory.kept", entry.id, subject_key=project.key)
        if judged and entry.kind is not EntryKind.OUTCOME:
            await jobs.enqueue(tx, JUDGE, entry.id)
    return kept


def checked_text(text: str) -> list[Statement]:
    """A text that someone asks to have kept, as statements."""
    if len(text) > MAX_TEXT:
        raise Refusal(f"The text has {len(text):,} characters; the limit is {MAX_TEXT:,}. Keep it in parts.")
    if not any(map(str.isalnum, text)):
        raise Refusal("There are no words to remember.")
    return statements.asked_to_keep(clean(text))


def require_kept(kept: Sequence[Entry]) -> None:
    if not kept:
        raise Refusal("A lead has retracted or corrected these very words, so they weren't kept again.")


async def project_of_thread(tx: Transaction, channel_id: str, thread_ts: str) -> Project | None:
    """The thread's own project; or its channel's, unless the thread is about a customer."""
    ticket = await tickets.by_thread(tx, channel_id, thread_ts)
    key = (ticket and ticket.subject_key) or (await workspace.channel(tx, channel_id)).project_key
    return await projects.get(tx, key)


async def store_message(desk: Desk, message: Message) -> Project | None:
    """Make sure that a message is in the ledger, without answering it if it is an old one. Returns its project."""
    async with desk.ledger.write() as tx:
        if not await messages.thread_of(tx, message.channel, message.ts):
            await messages.store(tx, message)
            await messages.mark_handled(tx, message, None, answered=True)
        return await project_of_thread(tx, message.channel, message.thread_ts)


async def remember_message(desk: Desk, project_key: str, channel_id: str, ts: str, *, by: str) -> Project:
    """ "Remember this": keep all of a message that `store_message` has seen, whatever it is."""
    async with desk.ledger.read() as tx:
        project, message = await projects.get(tx, project_key), await stored_message(tx, channel_id, ts)
        if project is None:
            raise Refusal("That project no longer exists.")
        if message is None or message.deleted:
            raise Refusal("That message has been deleted.")
        checked_text(await reader.own_words(tx, message))
        (read,) = await read_thread(tx, [message], Context(desk.timezone, project.key, pinned=frozenset([ts])))
    async with desk.ledger.write() as tx:
        if await stored_message(tx, channel_id, ts) != message:
            raise Refusal("That message has just been changed. Try again.")
        is_its_own = not is_direct(channel_id) and project == await project_of_thread(tx, channel_id, message.thread_ts)
        ticket = await (thread_ticket(tx, project, message) if is_its_own else projects.notebook(tx, project))
        kept = await _keep(desk, tx, ticket, message, read)
        require_kept(kept)
        for entry in kept:
            await audit.record(tx, by, "memory.kept", entry.id, subject_key=project.key)
    return project


async def tie(
    desk: Desk, tx: Transaction, message: Message, read: Understanding, earlier: Mapping[Message, Understanding]
) -> Ticket | None:
    """Give the thread to the project that the message names, with what was said in it `earlier`."""
    project = await projects.get(tx, read.project.key if read.project else None)
    if project is None:
        return None
    ticket = await thread_ticket(tx, project, message)
    for one, meaning in earlier.items():
        if not one.from_app:
            await _keep(desk, tx, ticket, one, meaning)
    return ticket


async def keep_in_thread(desk: Desk, tx: Transaction, message: Message, read: Understanding) -> Ticket | None:
    """Keep a message of a project's thread. The thread gets a ticket once it has a statement or a mention."""
    project = await project_of_thread(tx, message.channel, message.thread_ts)
    if not (project and (read.statements or message.mentions_bot)):
        await _queue_review(desk, tx, message, read, [])
        return await tickets.by_thread(tx, message.channel, message.thread_ts)
    ticket = await thread_ticket(tx, project, message)
    await _keep(desk, tx, ticket, message, read)
    return ticket


async def confirm(tx: Transaction, ticket: Ticket, message: Message) -> None:
    """Say that a mention was kept, which also holds it against a model that takes it for chatter."""
    await projects.pin(tx, [entry.id for entry in await projects.of_source(tx, ticket.id, source_of(message))])
    await posts.reply(tx, ticket, KEPT, source_of(message))


async def follow_change(desk: Desk, tx: Transaction, message: Message, read: Understanding | None) -> None:
    """An edit, or a deletion without a `read`, reaches every project that kept the message, wherever it was said."""
    for ticket in await projects.holders(tx, source_of(message), message.channel, message.thread_ts):
        await _keep(desk, tx, ticket, message, read)


async def is_pinned(tx: Transaction, message: Message) -> bool:
    """Whether a project was asked to keep this message."""
    holders = await projects.holders(tx, source_of(message), message.channel, message.thread_ts)
    held = [entry.id for one in holders for entry in await projects.of_source(tx, one.id, source_of(message))]
    return await projects.is_pinned(tx, held)


async def _keep(
    desk: Desk, tx: Transaction, ticket: Ticket, message: Message, read: Understanding | None
) -> list[Entry]:
    """Bring the ticket up to a message as it reads now."""
    said, pinned = (read.statements, read.pinned) if read else ((), False)
    kept = await put(tx, ticket, source_of(message), said, author=message.author, at=message.at, pinned=pinned)
    await posts.refresh(tx, ref=source_of(message))
    if read:
        await _queue_review(desk, tx, message, read, kept)
    return kept


async def _queue_review(
    desk: Desk, tx: Transaction, message: Message, read: Understanding, kept: Sequence[Entry]
) -> None:
    """It looks again at what was kept, and at what was passed over but for plain chatter and questions."""
    if desk.writer.has_model:
        for entry in kept:
            await jobs.enqueue(tx, JUDGE, entry.id)
        if not (read.statements or read.kinds & {Kind.CHATTER, Kind.QUESTION}):
            await jobs.enqueue(tx, JUDGE, source_of(message))


async def kept_of(desk: Desk, ticket_id: str, source: str) -> tuple[Project, list[tuple[Entry, Entry]]] | None:
    """The project that has kept something of a message, and each decision that this replaced, with its successor."""
    async with desk.ledger.read() as tx:
        ticket = await tickets.get(tx, ticket_id)
        project = await projects.get(tx, ticket.subject_key if ticket else None)
        kept = [one for one in await projects.of_source(tx, ticket_id, source) if one.state is State.LIVE]
    if not (project and kept):
        return None
    known = await decisions.standing(desk, project.key)
    return project, [(one, known.replaced_by[one.id]) for one in known.replaced_directly(kept)]


async def put(
    tx: Transaction, ticket: Ticket, source: str, said: Sequence[Statement], *, author: str, at: datetime, pinned: bool
) -> list[Entry]:
    """Make `said` all that the source has on this ticket. Returns those of its entries that a lead hasn't overruled."""
    held = {entry.origin: entry for entry in await projects.of_source(tx, ticket.id, source)}
    kept = []
    for origin, statement in zip(projects.origins(source), said, strict=False):
        held.pop(origin, None)
        entry = await entries.put(tx, ticket, origin, statement.kind, statement.text, author=author, at=at)
        if entry.state is State.LIVE and not entry.corrected:
            kept.append(entry)
    for origin in held:
        await entries.delete(tx, ticket, origin)
    if pinned:
        await projects.pin(tx, [entry.id for entry in kept])
    return kept


async def thread_ticket(tx: Transaction, project: Project, message: Message) -> Ticket:
    """The message's thread as a ticket of the project. What it held as a question about nobody is dropped."""
    ticket = await tickets.by_thread(tx, message.channel, message.thread_ts)
    if ticket is None:
        opened = time_of(message.thread_ts)
        place = message.channel, message.thread_ts
        return await tickets.open_thread(tx, *place, by=message.author, at=opened, subject_key=project.key)
    if ticket.subject_key is None:
        for entry in await entries.of_tickets(tx, [ticket.id]):
            await entries.delete(tx, ticket, entry.origin)
    return await tickets.link(tx, ticket, project.key, by=message.author)


async def stored_message(tx: Transaction, channel_id: str, ts: str) -> Message | None:
    thread = await messages.of_thread(tx, channel_id, await messages.thread_of(tx, channel_id, ts) or ts)
    return next((one.message for one in thread if one.message.ts == ts), None)


def source_of(message: Message) -> str:
    return f"{message.channel}/{message.ts}"
