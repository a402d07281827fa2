"""Resolve: a person says how a thread ended, and both banks learn it."""

import re
from dataclasses import dataclass, replace
from datetime import date

from bot.desk import Desk, Refusal
from bot.features.attempts import pointed_at
from bot.features.records import open_ticket
from bot.features.workspace import name_of
from bot.understand import cues, endings
from bot.understand.stored import said_on
from memory.ledger import (
    Transaction,
    answers,
    attempts,
    audit,
    customers,
    entries,
    fixes,
    messages,
    new_id,
    now,
    posts,
    projects,
    promises,
    resolutions,
    tickets,
    workspace,
)
from memory.ledger.workspace import Mode
from memory.privacy import names
from memory.values import (
    EntryKind,
    Fix,
    Outcome,
    Promise,
    PromiseState,
    Resolution,
    ResolutionDraft,
    State,
    Ticket,
)
from memory.values.phrasing import covers, key_words, same_step
from memory.values.understanding import Kind

OFFER = "offer"
RESOLUTION = "resolution"
"""The kinds of its posts."""


@dataclass(frozen=True)
class Form:
    """`suggested` are the playbook fixes that this thread was offered; `model` says that a model filled the form in."""

    ticket: Ticket
    draft: ResolutionDraft
    suggested: tuple[Fix, ...] = ()
    model: bool = False


@dataclass(frozen=True)
class NewPromise:
    text: str
    due: date | None = None


@dataclass(frozen=True)
class Resolved:
    """A resolution as its thread is told of it. `by` is a name."""

    resolution: Resolution
    ticket: Ticket
    fix: Fix | None
    by: str


async def form(desk: Desk, ticket_id: str) -> Form:
    """The form as an agent first sees it, filled in from the thread."""
    async with desk.ledger.read() as tx:
        ticket = await _unresolved(tx, ticket_id)
        lines = await entries.as_lines(tx, await entries.said_on(tx, ticket.id))
        suggested = await _suggested(tx, ticket)
    quoted = await quote(desk, ticket)
    summary = await desk.writer.summarise_resolution(lines, quoted.router)
    if summary:
        summary = replace(summary, fix=summary.fix or quoted.fix, router=summary.router or quoted.router)
    return Form(ticket, summary or quoted, tuple(suggested), model=summary is not None)


async def quote(desk: Desk, ticket: Ticket, up_to_ts: str | None = None) -> ResolutionDraft:
    """The question, and the message that says what was done, in the agents' own words."""
    said = [one for one in await said_on(desk, ticket) if up_to_ts is None or one.entry.origin <= up_to_ts]
    problem, replies = endings.problem_and_replies([one.understanding for one in said])
    ending = endings.ending_of(replies)
    async with desk.ledger.read() as tx:
        customer = await customers.get(tx, ticket.subject_key)
        router = ticket.router or (customer.router if customer else "")
        if ending.outcome is not Outcome.FIXED:
            return ResolutionDraft(problem, ending.text, router, ending.outcome)
        worked = [fix_id for fix_id, did_work in (await attempts.on_ticket(tx, ticket.id)).items() if did_work]
        marked = next((fix.text for fix in (await fixes.many(tx, worked)).values() if fix.state is State.LIVE), "")
        last = next((one for one in reversed(said) if Kind.FIXED in one.understanding.kinds), None)
        credited = " ".join(await pointed_at(tx, last, worked=True)) if last else ""
    return ResolutionDraft(problem, marked or credited or ending.text, router)


async def offer(tx: Transaction, ticket: Ticket, up_to_ts: str) -> None:
    """Queue the one-click offer to resolve the thread as it stands at that message."""
    await posts.reply(tx, ticket, OFFER, up_to_ts)


async def offered(desk: Desk, ticket_id: str | None, up_to_ts: str) -> ResolutionDraft | None:
    """What an offer proposes, unless the thread has been resolved since."""
    async with desk.ledger.read() as tx:
        ticket = await tickets.get(tx, ticket_id)
    return await quote(desk, ticket, up_to_ts) if ticket and not ticket.resolved_at else None


async def resolved(desk: Desk, resolution_id: str) -> Resolved | None:
    async with desk.ledger.read() as tx:
        resolution = await resolutions.get(tx, resolution_id)
        ticket = await tickets.get(tx, resolution.ticket_id) if resolution else None
        if resolution is None or ticket is None:
            return None
        return Resolved(resolution, ticket, await fixes.get(tx, resolution.fix_id), await name_of(tx, resolution.by))


async def see_check_mark(desk: Desk, channel_id: str, ts: str) -> None:
    """A ✅ on any post of a thread says what "working now" says."""
    async with desk.ledger.write() as tx:
        post = await posts.at(tx, channel_id, ts)
        thread_ts = (post.thread_ts if post else await messages.thread_of(tx, channel_id, ts)) or ts
        ticket = await tickets.by_thread(tx, channel_id, thread_ts)
        is_live = (await workspace.channel(tx, channel_id)).mode is Mode.LIVE
        if ticket is None or ticket.resolved_at or ticket.quiet or not is_live:
            return
        stored = await messages.of_thread(tx, channel_id, thread_ts)
        if stored and await answers.ids_on(tx, ticket.id) and not await projects.get(tx, ticket.subject_key):
            await offer(tx, ticket, stored[-1].message.ts)


async def resolve(
    desk: Desk,
    ticket_id: str,
    draft: ResolutionDraft,
    *,
    by: str,
    same_as: str | None = None,
    promise: NewPromise | None = None,
) -> Resolution:
    """The first to resolve a ticket does; anyone after them gets a `Refusal` that says so."""
    async with desk.ledger.write() as tx:
        return await _resolve(tx, await _unresolved(tx, ticket_id), draft, by, same_as, promise)


async def accept_offer(desk: Desk, ticket_id: str, up_to_ts: str, *, by: str) -> Resolution:
    """Resolve in one click, with the very words that the offer showed."""
    async with desk.ledger.read() as tx:
        ticket = await _unresolved(tx, ticket_id)
    return await resolve(desk, ticket_id, await quote(desk, ticket, up_to_ts), by=by)


async def undo(desk: Desk, resolution_id: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        resolution = await resolutions.get(tx, resolution_id)
        if resolution is None or resolution.undone:
            raise Refusal("This resolution has already been undone.")
        ticket = await open_ticket(tx, resolution.ticket_id)
        await resolutions.undo(tx, ticket)
        await entries.delete(tx, ticket, entries.SUMMARY)
        if promise := await promises.by_origin(tx, f"resolution/{resolution.id}"):
            await promises.edit(tx, replace(promise, state=PromiseState.WITHDRAWN))
        await audit.record(tx, by, "ticket.reopened", ticket.id, subject_key=ticket.subject_key)
        await posts.refresh(tx, ticket_id=ticket.id)


async def _resolve(
    tx: Transaction, ticket: Ticket, draft: ResolutionDraft, by: str, same_as: str | None, promise: NewPromise | None
) -> Resolution:
    if promise and not ticket.subject_key:
        raise Refusal("A promise needs a customer. Pick one in the thread first.", field="promise")
    said, suggested = await entries.said_on(tx, ticket.id), await _suggested(tx, ticket)
    if chosen := next((fix for fix in suggested if fix.id == same_as), None):
        draft = replace(draft, fix=draft.fix if cues.is_a_fix(draft.fix) else chosen.text)
    twin = chosen or next((fix for fix in suggested if _is_same(draft.fix, fix.text)), None)
    if draft.problem.strip() and not any(draft.problem.strip() in entry.bank_text for entry in said):
        await entries.put(tx, ticket, entries.SUMMARY, EntryKind.PROBLEM, draft.problem, author=by, at=ticket.opened_at)
    if ticket.subject_key is None and said:
        draft = _without_stranger(draft, said[0].text)
    resolution = await resolutions.record(
        tx, ticket, draft, by=by, at=now(), teaches=cues.is_a_fix(draft.fix), same_as=twin.id if twin else None
    )
    if promise and ticket.subject_key:
        made = Promise(new_id(), ticket.subject_key, promise.text, now(), promise.due, by, ticket_id=ticket.id)
        await promises.put(tx, made, by=by, origin=f"resolution/{resolution.id}")
    await audit.record(tx, by, "ticket.resolved", ticket.id, subject_key=ticket.subject_key, detail=draft.outcome)
    await posts.refresh(tx, ticket_id=ticket.id)
    await posts.reply(tx, ticket, RESOLUTION, resolution.id)
    return resolution


def _is_same(done: str, known: str) -> bool:
    """An agent's shorter account of a known fix is that fix; one that adds to it is another."""
    if same_step(done, known) or (covers(known, done, share=1) and covers(done, known, share=0.4)):
        return True
    did, steps = " ".join(cues.actions_in(done)), cues.actions_in(known)
    main_step = next(filter(cues.says_what_was_done, steps), "")
    return same_step(did, " ".join(steps)) or (len(key_words(did)) > 1 and covers(main_step, did, share=1))


def _without_stranger(draft: ResolutionDraft, opening: str) -> ResolutionDraft:
    """The directory can't mask a customer whom it doesn't know, but the thread's first message names them."""
    words = [re.escape(word) for word in names.label(opening).split() if word.istitle()]
    if not words:
        return draft
    name = re.compile(rf"\b(?:(?:{'|'.join(words)})\b ?)+(?<! )", re.IGNORECASE)
    return replace(draft, problem=name.sub("[customer]", draft.problem), fix=name.sub("[customer]", draft.fix))


async def _unresolved(tx: Transaction, ticket_id: str) -> Ticket:
    ticket = await open_ticket(tx, ticket_id)
    if ticket.resolved_at:
        raise Refusal("This thread is already resolved. To change how, press Undo on the resolution in the thread.")
    return ticket


async def _suggested(tx: Transaction, ticket: Ticket) -> list[Fix]:
    """The fixes behind the thread's evidence: the playbook's, and those of the customer's own earlier tickets."""
    ids: list[str] = []
    for answer_id in await answers.ids_on(tx, ticket.id):
        answer = await answers.get(tx, answer_id)
        ids += [item.fix_id for item in answer.briefing.evidence if item.related and item.fix_id] if answer else []
    known = await fixes.many(tx, ids)
    return [known[fix_id] for fix_id in dict.fromkeys(ids) if fix_id in known and known[fix_id].state is State.LIVE]
