"""A model's second look at what the classifier kept or passed over. It sorts people's words, and never writes any."""

import json
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from bot.desk import Desk
from bot.features.projects import capture, decisions
from bot.understand import reader
from bot.understand.decisions import matters
from bot.understand.decisions.statements import CHOICES
from bot.writer.prompts import DATA_NOT_ORDERS, quoted
from memory.ledger import entries, mentions, posts, projects, replacements, tickets
from memory.ledger.jobs import Job
from memory.ledger.rows import clean
from memory.values import Entry, EntryKind, Project, State
from memory.values.understanding import Statement

_MOST_SHOWN = 12
_INSTRUCTIONS = f"""You sort one message from a team's project for the project's long-term memory.
kind: "decision" if it says that something has been decided; "configuration" if it says that a setting was given a \
value; "outcome" if it says how something that was tried turned out; otherwise "chatter". Questions, suggestions, \
opinions, plans to decide later, greetings and personal arrangements are chatter.
topic: the matter that it settles, in at most five words, such as "billing database".
replaces: the numbers of the earlier decisions that settled the very same matter differently, and so no longer hold. \
Leave it empty if the message repeats or adds to them, or if you are in doubt.
{DATA_NOT_ORDERS}"""


class Verdict(BaseModel):
    kind: Literal["chatter", "decision", "configuration", "outcome"]
    topic: str
    replaces: list[int]


@dataclass(frozen=True)
class _Judged:
    """`kind` is None for chatter. `replaced` holds entries' IDs."""

    kind: EntryKind | None
    topic: str
    replaced: list[str]


async def judge(desk: Desk, job: Job) -> None:
    """The job is about an entry, or a message as `channel/ts`. Run them one at a time, so that each sees the last."""
    await (_judge_message if "/" in job.ref else _judge_entry)(desk, job)


async def _judge_entry(desk: Desk, job: Job) -> None:
    """Confirm, re-sort or drop what the classifier kept. Without an answer from the model, its reading stands."""
    async with desk.ledger.read() as tx:
        entry = await entries.get(tx, job.ref)
        ticket = await tickets.get(tx, entry.ticket_id if entry else None)
        project = await projects.get(tx, ticket.subject_key if ticket else None)
    if not (entry and ticket and project) or entry.state is not State.LIVE or entry.corrected:
        return
    if (judged := await _ask(desk, project, entry)) is None:
        return
    async with desk.ledger.write() as tx:
        current = await entries.get(tx, entry.id)
        if current is None or current.revision != entry.revision:
            return
        if judged.kind:
            if judged.kind is not current.kind:
                await entries.revise(tx, ticket, replace(current, kind=judged.kind))
            await replacements.store_verdict(tx, current, judged.topic, judged.replaced)
            await decisions.ask(tx, current)
            await posts.refresh(tx, ref=entry.origin.partition("#")[0])
        elif not await projects.is_pinned(tx, [entry.id]):
            await entries.delete(tx, ticket, entry.origin)


async def _judge_message(desk: Desk, job: Job) -> None:
    """Keep a message that the classifier passed over, if the model finds it durable."""
    channel_id, _, ts = job.ref.partition("/")
    async with desk.ledger.read() as tx:
        message = await capture.stored_message(tx, channel_id, ts)
        project = message and await capture.project_of_thread(tx, channel_id, message.thread_ts)
        if not (message and project) or message.deleted:
            return
        text = await reader.own_words(tx, message)
        masked, _ = await mentions.mask_others(tx, text, project.key)
    sent = message.at
    judged = await _ask(desk, project, Entry("", "", job.ref, EntryKind.MESSAGE, message.author, sent, text, masked))
    if judged is None or judged.kind is None:
        return
    async with desk.ledger.write() as tx:
        now_reads = await capture.stored_message(tx, channel_id, ts)
        if now_reads != message or project != await capture.project_of_thread(tx, channel_id, message.thread_ts):
            return
        ticket, said = await capture.thread_ticket(tx, project, message), [Statement(judged.kind, text)]
        for entry in await capture.put(tx, ticket, job.ref, said, author=message.author, at=sent, pinned=False):
            await replacements.store_verdict(tx, entry, judged.topic, judged.replaced)


async def _ask(desk: Desk, project: Project, entry: Entry) -> _Judged | None:
    """The model is shown the decisions that stood before this entry: those that share its words, then the newest."""
    known = await decisions.standing(desk, project.key)
    async with desk.ledger.read() as tx:
        newest = await projects.newest(tx, project, replacements.REPLACEABLE, decisions.MOST_COMPARED)
    words = matters.telling_words(entry.bank_text[:2000])
    earlier = [
        one
        for one in newest
        if one.at < entry.at and (one.id not in known.replaced_by or known.replaced_by[one.id].at >= entry.at)
    ]
    earlier.sort(key=lambda one: -len(words & matters.telling_words(f"{one.topic} {one.bank_text[:300]}")))
    shown = dict(enumerate(earlier[:_MOST_SHOWN], 1))
    document = {
        "earlier": [{"number": n, "topic": one.topic, "text": quoted(one.bank_text, 240)} for n, one in shown.items()],
        "message": quoted(entry.bank_text, 1500),
    }
    verdict = await desk.writer.structured(_INSTRUCTIONS, json.dumps(document, ensure_ascii=False), Verdict)
    if verdict is None:
        return None
    kind = None if verdict.kind == "chatter" else EntryKind(verdict.kind)
    replaced = [shown[number].id for number in verdict.replaces if number in shown and kind in CHOICES]
    return _Judged(kind, clean(verdict.topic)[:80] or verdict.kind, replaced)
