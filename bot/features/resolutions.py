"""Resolve: a person says how a thread ended, and both banks learn it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from bot.desk import Desk, Refusal
from bot.features.attempts import pointed_at, tried_in
from bot.features.records import open_ticket
from bot.features.scrubbing import for_playbook
from bot.features.workspace import name_of
from bot.understand import endings, steps
from bot.understand.stored import Said, said_on
from bot.understand.titles import title_of
from bot.writer.words import echoes, repeats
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
    Entry,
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
from memory.values.phrasing import contradicts, covers, key_words
from memory.values.understanding import Remedy, Result, Standing, Understanding

OFFER = "offer"
RESOLUTION = "resolution"
"""The kinds of its posts."""


LIKELIEST = "likeliest"
"""The key of the candidate that the form is filled in with."""
_MOST_CANDIDATES = 20
_ALREADY_RESOLVED = "This thread is already resolved. To change how, press Undo on the resolution."


@dataclass(frozen=True)
class Form:
    """`shared` is the draft as other customers' threads would show it, and `model` says that a model wrote the draft.

    `suggested` are the playbook fixes that this thread was offered. `candidates` are the words of its messages that
    may be the fix, by a key, the likeliest first.
    """

    ticket: Ticket
    draft: ResolutionDraft
    shared: ResolutionDraft
    suggested: tuple[Fix, ...] = ()
    candidates: Mapping[str, str] = field(default_factory=dict)
    model: bool = False


@dataclass(frozen=True)
class NewPromise:
    text: str
    due: date | None = None


@dataclass(frozen=True)
class Resolved:
    """A resolution as its thread is told of it. `by` is a name, and `problem` is in the playbook's words."""

    resolution: Resolution
    ticket: Ticket
    fix: Fix | None
    by: str
    problem: str
    is_posted: bool


async def form(desk: Desk, ticket_id: str) -> Form:
    """The form as an agent first sees it, filled in from the thread."""
    async with desk.ledger.read() as tx:
        ticket = await _unresolved(tx, ticket_id)
        lines = await entries.as_lines(tx, await entries.said_on(tx, ticket.id))
        is_offered = any(one.kind == OFFER and not one.withdrawn for one in await posts.of_ticket(tx, ticket.id))
    quoted = await quote(desk, ticket, confirmed=is_offered)
    summary = await desk.writer.summarise_resolution(lines, quoted.router)
    if summary is None:
        return await filled(desk, ticket_id, quoted)
    said = await said_on(desk, ticket)
    async with desk.ledger.read() as tx:
        failed = [one.text for one in await tried_in(tx, said) if one.worked is False]
    fix = steps.as_a_fix(summary.fix) if summary.outcome is Outcome.FIXED else ""
    has_failed = any(repeats(fix, step) and not repeats(quoted.fix, step) for step in failed)
    if has_failed or not steps.is_a_fix(fix) or echoes(summary.fix, lines[0].text):
        fix = quoted.fix if summary.outcome is Outcome.FIXED else ""
    summary = replace(summary, fix=fix, router=summary.router or quoted.router)
    return replace(await filled(desk, ticket_id, summary), model=True)


async def form_with(desk: Desk, ticket_id: str, message: str) -> Form:
    """The form with the fix that an agent has pointed out in a message."""
    async with desk.ledger.read() as tx:
        ticket = await _unresolved(tx, ticket_id)
    fix = steps.as_a_fix(message) or message
    return await filled(desk, ticket_id, replace(await quote(desk, ticket), fix=fix, outcome=Outcome.FIXED))


async def filled(desk: Desk, ticket_id: str, draft: ResolutionDraft) -> Form:
    """The form with these words in it."""
    async with desk.ledger.read() as tx:
        ticket = await _unresolved(tx, ticket_id)
        suggested = await _suggested(tx, ticket)
    return Form(ticket, draft, await _shared(desk, ticket, draft), tuple(suggested), await candidates(desk, ticket_id))


async def candidates(desk: Desk, ticket_id: str) -> dict[str, str]:
    """What an agent can choose as the fix: never a step that failed, a promise or thanks."""
    async with desk.ledger.read() as tx:
        ticket = await open_ticket(tx, ticket_id)
    said = await said_on(desk, ticket)
    thread = await _with_steps_spelt_out(desk, said)
    found = {LIKELIEST: (await quote(desk, ticket, confirmed=True)).fix}
    for position, words in list(endings.candidates(thread).items())[:_MOST_CANDIDATES]:
        found |= {} if words in found.values() else {said[position].entry.id: words}
    return {key: words for key, words in found.items() if words}


async def quote(desk: Desk, ticket: Ticket, up_to_ts: str | None = None, *, confirmed: bool = False) -> ResolutionDraft:
    """The problem and the fix in the agents' own words. `confirmed` says that someone has called the thread fixed."""
    said = await said_on(desk, ticket, up_to_ts)
    thread = await _with_steps_spelt_out(desk, said)
    problem, ending = title_of(endings.problem_and_replies(thread)[0]), endings.ending_of(thread, confirmed=confirmed)
    async with desk.ledger.read() as tx:
        customer = await customers.get(tx, ticket.subject_key)
        router = ticket.router or (customer.router if customer else "")
        if ending.outcome is not Outcome.FIXED:
            return ResolutionDraft(problem, "", router, ending.outcome)
        worked = [fix_id for fix_id, did_work in (await attempts.on_ticket(tx, ticket.id)).items() if did_work]
        marked = next((fix.text for fix in (await fixes.many(tx, worked)).values() if fix.state is State.LIVE), "")
    return ResolutionDraft(problem, marked or ending.text, router)


async def offer(tx: Transaction, ticket: Ticket, up_to_ts: str) -> None:
    """Queue the one-click offer to resolve the thread as it stands at that message, in place of any older one."""
    for post in await posts.of_ticket(tx, ticket.id):
        if post.kind == OFFER and post.ref != up_to_ts and not post.withdrawn:
            await posts.withdraw(tx, post.id)
    await posts.reply(tx, ticket, OFFER, up_to_ts)


async def offered(desk: Desk, ticket_id: str | None, up_to_ts: str | None = None) -> Form | None:
    """What an offer proposes, unless the thread has been resolved since."""
    async with desk.ledger.read() as tx:
        ticket = await tickets.get(tx, ticket_id)
    if ticket is None or ticket.resolved_at:
        return None
    draft = await quote(desk, ticket, up_to_ts, confirmed=True)
    return Form(ticket, draft, await _shared(desk, ticket, draft) if draft.fix else draft)


async def resolved(desk: Desk, resolution_id: str) -> Resolved | None:
    async with desk.ledger.read() as tx:
        resolution = await resolutions.get(tx, resolution_id)
        ticket = await tickets.get(tx, resolution.ticket_id) if resolution else None
        if resolution is None or ticket is None:
            return None
        fix, by = await fixes.get(tx, resolution.fix_id), await name_of(tx, resolution.by)
        problem = await resolutions.problem_taught(tx, ticket.id)
        return Resolved(resolution, ticket, fix, by, problem, is_posted=not await _is_in_shadow(tx, ticket))


async def standing(desk: Desk, ticket_id: str) -> Resolved | None:
    """How the ticket was resolved, if it is."""
    async with desk.ledger.read() as tx:
        resolution = await resolutions.of_ticket(tx, ticket_id)
    return await resolved(desk, resolution.id) if resolution else None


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
    shared: ResolutionDraft | None = None,
    kept_out: bool = False,
    same_as: str | None = None,
    promise: NewPromise | None = None,
) -> Resolution:
    """The first to resolve a ticket does; anyone after them gets a `Refusal` that says so.

    `shared` holds the playbook's words. Whatever it leaves blank is taken from the draft.
    """
    async with desk.ledger.read() as tx:
        ticket = await _unresolved(tx, ticket_id)
        said, suggested = await entries.said_on(tx, ticket.id), await _suggested(tx, ticket)
    if promise and not ticket.subject_key:
        raise Refusal("A promise needs a customer. Pick one in the thread first.", field="promise")
    chosen = next((fix for fix in suggested if fix.id == same_as), None)
    draft = await _completed(desk, ticket, draft, chosen)
    own = _without_stranger(draft, ticket, said)
    shared = replace(own, problem=shared.problem or own.problem, fix=shared.fix or own.fix) if shared else own
    twin = chosen or next((fix for fix in suggested if _is_same(shared.fix, fix.text)), None)
    teaches = bool(chosen) or steps.is_a_fix(shared.fix)
    is_reworded = not covers(" ".join(entry.text for entry in said), draft.problem, share=1)
    async with desk.ledger.write() as tx:
        ticket = await tickets.share(tx, await _unresolved(tx, ticket_id), by=by)
        if draft.problem.strip() and is_reworded:
            kind, at = EntryKind.PROBLEM, ticket.opened_at
            await entries.put(tx, ticket, entries.SUMMARY, kind, draft.problem, author=by, at=at)
        resolution = await resolutions.record(
            tx,
            ticket,
            own,
            by=by,
            at=now(),
            teaches=teaches,
            shared=shared,
            kept_out=kept_out,
            same_as=twin.id if twin else None,
        )
        await _announce(tx, ticket, resolution, promise)
        return resolution


async def accept_offer(desk: Desk, ticket_id: str, up_to_ts: str, *, by: str) -> Resolution:
    """Resolve in one click, with the very words that the offer showed."""
    found = await offered(desk, ticket_id, up_to_ts)
    if found is None:
        async with desk.ledger.read() as tx:
            await open_ticket(tx, ticket_id)
        raise Refusal(_ALREADY_RESOLVED)
    return await resolve(desk, ticket_id, found.draft, by=by, shared=found.shared)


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


async def _completed(desk: Desk, ticket: Ticket, draft: ResolutionDraft, chosen: Fix | None) -> ResolutionDraft:
    """A form without a fix gets the suggestion that was chosen, or for another outcome what the thread says of it."""
    if chosen and not steps.is_a_fix(draft.fix):
        return replace(draft, fix=chosen.text)
    if draft.fix or draft.outcome is Outcome.FIXED:
        return draft
    ending = endings.ending_of([one.understanding for one in await said_on(desk, ticket)])
    return replace(draft, fix=ending.text) if ending.outcome is draft.outcome else draft


async def _announce(tx: Transaction, ticket: Ticket, resolution: Resolution, promise: NewPromise | None) -> None:
    by = resolution.by
    if promise and ticket.subject_key:
        made = Promise(new_id(), ticket.subject_key, promise.text, now(), promise.due, by, ticket_id=ticket.id)
        await promises.put(tx, made, by=by, origin=f"resolution/{resolution.id}")
    await audit.record(tx, by, "ticket.resolved", ticket.id, subject_key=ticket.subject_key, detail=resolution.outcome)
    await posts.refresh(tx, ticket_id=ticket.id)
    if not await _is_in_shadow(tx, ticket):
        await posts.reply(tx, ticket, RESOLUTION, resolution.id)


async def _with_steps_spelt_out(desk: Desk, said: Sequence[Said]) -> list[Understanding]:
    """The remedy of "trying step 2" and of "step 2 worked" is that step of the bot's answer."""
    thread = []
    async with desk.ledger.read() as tx:
        for one in said:
            read = one.understanding
            named = await pointed_at(tx, one, worked=True)
            if not (named or read.remedy or Result.FAILED in endings.results_of(read)):
                named = await pointed_at(tx, one, worked=False)
            thread.append(replace(read, remedy=Remedy(" ".join(named), Standing.DONE)) if named else read)
    return thread


async def _shared(desk: Desk, ticket: Ticket, draft: ResolutionDraft) -> ResolutionDraft:
    async with desk.ledger.read() as tx:
        said = await entries.said_on(tx, ticket.id)
    return await for_playbook(desk, _without_stranger(draft, ticket, said), ticket.subject_key)


def _is_same(done: str, known: str) -> bool:
    """An agent's shorter account of a suggested fix is that fix. One with a word of its own may be another."""
    did, actions = " ".join(steps.actions_in(done)) or done, steps.actions_in(known)
    if not covers(known, did, share=1) or contradicts(done, known):
        return False
    return covers(done, known, share=0.4) or (
        len(key_words(did)) > 1 and any(covers(one, did, 1) for one in actions[:1])
    )


def _without_stranger(draft: ResolutionDraft, ticket: Ticket, said: Sequence[Entry]) -> ResolutionDraft:
    """The directory can't mask a customer whom it doesn't know, but the thread's first message names them."""
    label = names.label(said[0].text) if said and ticket.subject_key is None else ""
    words = [re.escape(word) for word in label.split() if word.istitle()]
    if not words:
        return draft
    name = re.compile(rf"\b(?:(?:{'|'.join(words)})\b ?)+(?<! )", re.IGNORECASE)
    return replace(draft, problem=name.sub("[customer]", draft.problem), fix=name.sub("[customer]", draft.fix))


async def _is_in_shadow(tx: Transaction, ticket: Ticket) -> bool:
    return (await workspace.channel(tx, ticket.channel or "")).mode is Mode.SHADOW


async def _unresolved(tx: Transaction, ticket_id: str) -> Ticket:
    ticket = await open_ticket(tx, ticket_id)
    if ticket.resolved_at:
        raise Refusal(_ALREADY_RESOLVED)
    return ticket


async def _suggested(tx: Transaction, ticket: Ticket) -> list[Fix]:
    """The fixes behind the thread's evidence: the playbook's, and those of the customer's own earlier tickets."""
    ids: list[str] = []
    for answer_id in await answers.ids_on(tx, ticket.id):
        answer = await answers.get(tx, answer_id)
        ids += [item.fix_id for item in answer.briefing.evidence if item.related and item.fix_id] if answer else []
    known = await fixes.many(tx, ids)
    return [known[fix_id] for fix_id in dict.fromkeys(ids) if fix_id in known and known[fix_id].state is State.LIVE]
