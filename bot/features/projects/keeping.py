"""Putting what was said into a project's memory, and following its edits."""

from collections.abc import Sequence
from datetime import datetime

from bot.desk import Desk, Refusal
from bot.features.projects import directory, standing
from bot.understand import cues
from bot.understand.decisions import statements
from bot.understand.decisions.statements import Statement
from memory.ledger import Transaction, audit, entries, jobs, messages, now, posts, projects, tickets, workspace
from memory.ledger.documents import digest
from memory.ledger.rows import MAX_TEXT, clean
from memory.values import Entry, EntryKind, Message, Project, State, Ticket
from memory.values.records import time_of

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


async def hold(desk: Desk, message: Message) -> Project | None:
    """Make sure that a message is in the ledger, without answering it if it is an old one. Returns its project."""
    async with desk.ledger.write() as tx:
        if not await messages.thread_of(tx, message.channel, message.ts):
            await messages.store(tx, message)
            await messages.mark_handled(tx, message, answered=True)
        return await project_of_thread(tx, message.channel, message.thread_ts)


async def remember_message(desk: Desk, project_key: str, channel_id: str, ts: str, *, by: str) -> Project:
    """ "Remember this": keep all of a message that `hold` has seen, whatever it is."""
    async with desk.ledger.write() as tx:
        project, message = await projects.get(tx, project_key), await stored_message(tx, channel_id, ts)
        if project is None:
            raise Refusal("That project no longer exists.")
        if message is None or message.deleted:
            raise Refusal("That message has been deleted.")
        checked_text(await own_words(tx, message, project))
        is_its_own = project == await project_of_thread(tx, channel_id, message.thread_ts)
        ticket = await (thread_ticket(tx, project, message) if is_its_own else projects.notebook(tx, project))
        kept = await keep_message(desk, tx, project, ticket, message, asked=True)
        require_kept(kept)
        for entry in kept:
            await audit.record(tx, by, "memory.kept", entry.id, subject_key=project.key)
    return project


async def keep_message(
    desk: Desk, tx: Transaction, project: Project, ticket: Ticket | None, message: Message, *, asked: bool = False
) -> list[Entry]:
    """Bring the project up to a message as it reads now: by the rules at once, and by a model later if there is one."""
    text = await own_words(tx, message, project)
    held = await projects.of_source(tx, ticket.id, source_of(message)) if ticket else []
    told = statements.told_to_remember(text) if message.mentions_bot else ""
    asked = asked or bool(told) or await projects.is_pinned(tx, [entry.id for entry in held])
    text = told or text
    said = statements.asked_to_keep(text) if asked else statements.durable(text)
    kept = []
    if said or held:
        ticket = ticket or await thread_ticket(tx, project, message)
        kept = await put(tx, ticket, source_of(message), said, author=message.author, at=message.at, pinned=asked)
        await posts.refresh(tx, ref=source_of(message))
    if desk.writer.has_model:
        for entry in kept:
            await jobs.enqueue(tx, JUDGE, entry.id)
        if not (said or message.deleted) and _could_be_durable(text):
            await jobs.enqueue(tx, JUDGE, source_of(message))
    return kept


async def kept_of(tx: Transaction, ticket_id: str, source: str) -> tuple[list[Entry], list[Entry]]:
    """What a message has in its project now, and the decisions that this replaced."""
    ticket = await tickets.get(tx, ticket_id)
    project = await projects.get(tx, ticket.subject_key if ticket else None)
    kept = [one for one in await projects.of_source(tx, ticket_id, source) if one.state is State.LIVE]
    return (kept, (await standing.of(tx, project)).replaced_directly(kept)) if project else ([], [])


async def put(
    tx: Transaction, ticket: Ticket, source: str, said: Sequence[Statement], *, author: str, at: datetime, pinned: bool
) -> list[Entry]:
    """Make `said` all that the source has on this ticket. Returns those of its entries that a lead hasn't overruled."""
    held = {entry.origin: entry for entry in await projects.of_source(tx, ticket.id, source)}
    kept = []
    for origin, statement in zip(projects.origins(source), said, strict=False):
        earlier = held.pop(origin, None)
        entry = await entries.put(tx, ticket, origin, statement.kind, statement.text, author=author, at=at)
        if entry.state is State.LIVE and not entry.corrected:
            kept.append(entry)
        if earlier and earlier != entry:
            await projects.judge(tx, entry, "", [])
    for origin, entry in held.items():
        await entries.delete(tx, ticket, origin)
        await projects.judge(tx, entry, "", [])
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


async def own_words(tx: Transaction, message: Message, project: Project) -> str:
    """The message without the `project NAME` that addresses it."""
    named = await directory.naming(tx, message.text) if message.mentions_bot else None
    return named.rest if named and named.project == project else message.text


async def stored_message(tx: Transaction, channel_id: str, ts: str) -> Message | None:
    thread = await messages.of_thread(tx, channel_id, await messages.thread_of(tx, channel_id, ts) or ts)
    return next((one.message for one in thread if one.message.ts == ts), None)


def source_of(message: Message) -> str:
    return f"{message.channel}/{message.ts}"


def _could_be_durable(text: str) -> bool:
    """Plain chatter and questions aren't worth a call to the model."""
    is_chatter = cues.is_courtesy(text) or cues.is_team_talk(text) or len(text) < 12
    return not is_chatter and not text.rstrip().endswith("?")
