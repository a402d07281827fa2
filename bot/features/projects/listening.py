"""Following a project's threads: what is durable is kept, and only a mention is answered."""

import re
from collections.abc import Sequence
from enum import StrEnum

from bot.desk import Desk
from bot.features.notices import Notice, notify
from bot.features.projects import directory, keeping
from bot.features.projects.directory import Naming
from bot.understand import cues
from bot.understand.decisions import statements
from bot.understand.identity import identify
from memory.ledger import Transaction, answers, posts, projects, tickets
from memory.ledger.messages import Stored
from memory.ledger.posts import Post
from memory.ledger.workspace import Channel, Mode
from memory.values import Entry, Message, Project

NOTICE = "project.notice"

_REQUEST = re.compile(
    r"\W*(?:please )?(?:(?:tell|remind|show|give) (?:me|us)|summari[sz]e|recap|list)\b", re.IGNORECASE
)


class ProjectNotice(StrEnum):
    """A post's `ref` is one of these, a slash, and the timestamp of the message that it answers."""

    UNKNOWN = "unknown"
    TAKEN = "taken"
    GREETING = "greeting"


async def follow_change(desk: Desk, tx: Transaction, message: Message) -> None:
    """An edit or a deletion reaches every project that kept the message, wherever it was said."""
    for ticket in await projects.holders(tx, keeping.source_of(message), message.channel, message.thread_ts):
        if project := await projects.get(tx, ticket.subject_key):
            await keeping.keep_message(desk, tx, project, ticket, message)


async def hear(desk: Desk, tx: Transaction, channel: Channel, thread: Sequence[Stored], stored: Stored) -> bool | None:
    """Deal with a message if it is a project's, and return whether the bot has now responded to it. Otherwise None."""
    message = stored.message
    ticket = await tickets.by_thread(tx, message.channel, message.thread_ts)
    is_tied = bool(ticket and ticket.subject_key)
    project = await keeping.project_of_thread(tx, message.channel, message.thread_ts)
    named = await directory.naming(tx, message.text) if message.mentions_bot else None
    if named and (notice := await _objection(tx, named, project, is_tied=is_tied)):
        await _tell(tx, channel, message, notice)
        return False  # so that mending the name by an edit is answered
    if named and named.project and not is_tied and (named.leads or await _may_tie(tx, message, project)):
        project = named.project
        ticket = await keeping.thread_ticket(tx, project, message)
        for earlier in thread:
            if earlier.message.ts < message.ts and not (earlier.message.from_app or channel.project_key):
                await keeping.keep_message(desk, tx, project, ticket, earlier.message)
    if project is None:
        return None
    kept = []
    if message.mentions_bot or not message.from_app:
        kept = await keeping.keep_message(desk, tx, project, ticket if ticket and ticket.subject_key else None, message)
    if message.mentions_bot and not stored.answered:
        await _respond(tx, channel, project, message, kept)
    return stored.answered or message.mentions_bot


async def _objection(tx: Transaction, named: Naming, own: Project | None, *, is_tied: bool) -> ProjectNotice | None:
    """Why a mention that begins with `project NAME` can't be taken as it stands."""
    if named.project:
        return ProjectNotice.TAKEN if named.leads and is_tied and named.project != own else None
    if await directory.is_a_slip(tx, named):
        return ProjectNotice.UNKNOWN
    # "project files won't upload for SN-1001" is a customer's question.
    return None if own or is_tied or (await identify(tx, named.rest)).customer else ProjectNotice.UNKNOWN


async def _may_tie(tx: Transaction, message: Message, own: Project | None) -> bool:
    """A project that is named in passing doesn't take a question from the channel's project, or from a customer."""
    return own is None and (await identify(tx, message.text)).customer is None


async def _respond(
    tx: Transaction, channel: Channel, project: Project, message: Message, kept: Sequence[Entry]
) -> None:
    """A mention that only tells something is confirmed, where an answer would just read it back."""
    text = await keeping.own_words(tx, message, project)
    if text and (cues.is_courtesy(text) or cues.asks_for_quiet(text) or text.casefold().strip(" ?!.") == "help"):
        await _tell(tx, channel, message, ProjectNotice.GREETING)
        return
    ticket = await keeping.thread_ticket(tx, project, message)
    if kept and channel.mode is Mode.LIVE and not _wants_an_answer(text):
        await projects.pin(tx, [entry.id for entry in kept])
        await posts.reply(tx, ticket, keeping.KEPT, keeping.source_of(message))
        return
    await answers.request(tx, ticket, by=message.author, ts=message.ts)
    if channel.mode is not Mode.LIVE:
        await notify(tx, message, Notice.SHADOW)


def _wants_an_answer(text: str) -> bool:
    return any(statements.asks(one) or _REQUEST.match(one) for one in re.split(r"[.!]\s|\n", text))


async def _tell(tx: Transaction, channel: Channel, message: Message, notice: ProjectNotice) -> None:
    if channel.mode is not Mode.LIVE:
        await notify(tx, message, Notice.SHADOW)
        return
    post_id = f"{NOTICE}/{keeping.source_of(message)}"
    await posts.send(tx, Post(post_id, NOTICE, f"{notice}/{message.ts}", message.channel, message.thread_ts))
