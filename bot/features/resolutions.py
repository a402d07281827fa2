"""Resolve: a person says how a thread ended, and both banks learn it."""

import re
from dataclasses import dataclass, replace
from datetime import date

from bot.desk import Desk, Refusal
from bot.features.notices import PostKind
from bot.features.records import open_ticket
from bot.understand import cues
from bot.understand import steps as referring
from bot.understand.identity import without_name
from memory.ledger import (
    Transaction,
    answers,
    attempts,
    audit,
    customers,
    entries,
    fixes,
    new_id,
    now,
    posts,
    promises,
    resolutions,
)
from memory.privacy import names as naming
from memory.values import Entry, EntryKind, Fix, Promise, PromiseState, Resolution, ResolutionDraft, State, Ticket
from memory.values.phrasing import covers, key_words, same_step

_SUMMARY = "summary"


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


async def form(desk: Desk, ticket_id: str) -> Form:
    """The form as an agent first sees it, filled in from the thread."""
    async with desk.ledger.read() as tx:
        ticket = await _unresolved(tx, ticket_id)
        quoted = await quote(tx, ticket)
        lines = await entries.as_lines(tx, await _said(tx, ticket))
        suggested = await _suggested(tx, ticket)
    summary = await desk.writer.summarise_resolution(lines, quoted.router)
    if summary:
        summary = replace(summary, fix=summary.fix or quoted.fix, router=summary.router or quoted.router)
    return Form(ticket, summary or quoted, tuple(suggested), model=summary is not None)


async def quote(tx: Transaction, ticket: Ticket, up_to_ts: str | None = None) -> ResolutionDraft:
    """The question, and the message that says what was done, in the agents' own words."""
    said = [one for one in await _said(tx, ticket) if up_to_ts is None or one.origin <= up_to_ts]
    customer = await customers.get(tx, ticket.subject_key)
    texts, problem = [one.bank_text for one in said], ""
    while texts and not any(map(str.isalnum, problem)):  # a thread may open with the name alone
        problem = await without_name(tx, texts.pop(0), customer)
    router = ticket.router or (customer.router if customer else "")
    for text in reversed(texts):
        if cues.says_it_works(text):
            break
        if ending := cues.ending(text):
            return ResolutionDraft(problem, text, router, ending)
    worked = [fix_id for fix_id, did_work in (await attempts.on_ticket(tx, ticket.id)).items() if did_work]
    marked = next((fix.text for fix in (await fixes.many(tx, worked)).values() if fix.state is State.LIVE), "")
    last = next((one for one in reversed(said) if cues.says_it_works(one.bank_text)), None)
    credited = await referring.step_that_worked(tx, ticket.id, last) if last else ""
    return ResolutionDraft(problem, marked or credited or _what_was_done(texts), router)


def _what_was_done(replies: list[str]) -> str:
    """The last step since anything was said to have failed: one followed by "didn't help" is not the cure."""
    failed = max((index for index, text in enumerate(replies) if cues.says_it_failed(text)), default=-1)
    reports = [text for text in replies[failed + 1 :] if cues.is_a_fix(text)]
    steps = [text for text in reports if cues.says_what_was_done(text) and not cues.only_looked(text)]
    if steps:
        while len(steps) > 1 and re.match(r"(?:and|also|then|plus)\b", steps[-1], re.IGNORECASE):
            steps[-2:] = ["; ".join(steps[-2:])]
        return steps[-1]
    told = [
        text for text in reports if not cues.asks(text) and (cues.explains_the_cure(text) or cues.only_looked(text))
    ]
    return told[-1] if told else ""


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
    async with desk.ledger.write() as tx:
        ticket = await _unresolved(tx, ticket_id)
        return await _resolve(tx, ticket, await quote(tx, ticket, up_to_ts), by, None, None)


async def undo(desk: Desk, resolution_id: str, *, by: str) -> None:
    async with desk.ledger.write() as tx:
        resolution = await resolutions.get(tx, resolution_id)
        if resolution is None or resolution.undone:
            raise Refusal("This resolution has already been undone.")
        ticket = await open_ticket(tx, resolution.ticket_id)
        await resolutions.undo(tx, ticket)
        await entries.delete(tx, ticket, _SUMMARY)
        if promise := await promises.by_origin(tx, f"resolution/{resolution.id}"):
            await promises.edit(tx, replace(promise, state=PromiseState.WITHDRAWN))
        await audit.record(tx, by, "ticket.reopened", ticket.id, subject_key=ticket.subject_key)
        await posts.refresh(tx, ticket_id=ticket.id)


async def _resolve(
    tx: Transaction, ticket: Ticket, draft: ResolutionDraft, by: str, same_as: str | None, promise: NewPromise | None
) -> Resolution:
    if promise and not ticket.subject_key:
        raise Refusal("A promise needs a customer. Pick one in the thread first.", field="promise")
    said, suggested = await _said(tx, ticket), await _suggested(tx, ticket)
    if chosen := next((fix for fix in suggested if fix.id == same_as), None):
        draft = replace(draft, fix=draft.fix if cues.is_a_fix(draft.fix) else chosen.text)
    twin = chosen or next((fix for fix in suggested if _is_same(draft.fix, fix.text)), None)
    if draft.problem.strip() and not any(draft.problem.strip() in entry.bank_text for entry in said):
        await entries.put(tx, ticket, _SUMMARY, EntryKind.PROBLEM, draft.problem, author=by, at=ticket.opened_at)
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
    await posts.reply(tx, ticket, PostKind.RESOLUTION, resolution.id)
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
    names = [re.escape(word) for word in naming.label(opening).split() if word.istitle()]
    if not names:
        return draft
    name = re.compile(rf"\b(?:(?:{'|'.join(names)})\b ?)+(?<! )", re.IGNORECASE)
    return replace(draft, problem=name.sub("[customer]", draft.problem), fix=name.sub("[customer]", draft.fix))


async def _unresolved(tx: Transaction, ticket_id: str) -> Ticket:
    ticket = await open_ticket(tx, ticket_id)
    if ticket.resolved_at:
        raise Refusal("This thread is already resolved. To change how, press Undo on the resolution in the thread.")
    return ticket


async def _said(tx: Transaction, ticket: Ticket) -> list[Entry]:
    live = await entries.of_tickets(tx, [ticket.id])
    return [one for one in live if one.kind in (EntryKind.PROBLEM, EntryKind.MESSAGE) and one.origin != _SUMMARY]


async def _suggested(tx: Transaction, ticket: Ticket) -> list[Fix]:
    """The fixes behind the thread's evidence: the playbook's, and those of the customer's own earlier tickets."""
    ids: list[str] = []
    for answer_id in await answers.ids_on(tx, ticket.id):
        answer = await answers.get(tx, answer_id)
        ids += [item.fix_id for item in answer.briefing.evidence if item.related and item.fix_id] if answer else []
    known = await fixes.many(tx, ids)
    return [known[fix_id] for fix_id in dict.fromkeys(ids) if fix_id in known and known[fix_id].state is State.LIVE]
