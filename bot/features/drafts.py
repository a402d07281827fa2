"""A message for the customer, from their thread as it stands now. The bot never sends one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from bot.conversation import cases
from bot.conversation.cases import Case
from bot.desk import Desk, Refusal
from bot.features import cautions, resolutions, suggestions
from bot.features.records import open_ticket, stored_answer
from bot.understand import audience, endings
from bot.understand.kinds import is_foreign, prose_of
from bot.understand.stored import Said, said_on
from bot.writer.drafts import Material
from bot.writer.orders import asks_for_secret, without_orders
from bot.writer.words import repeats
from memory.ledger import (
    Transaction,
    attempts,
    audit,
    customers,
    entries,
    fixes,
    incidents,
    preferences,
    promises,
)
from memory.ledger import resolutions as resolved
from memory.values import (
    Answer,
    Briefing,
    Draft,
    Evidence,
    MemoryState,
    Outcome,
    Reply,
    SourceKind,
    State,
    SubjectKind,
    Ticket,
)
from memory.values.incidents import IncidentKind
from memory.values.understanding import Ask, Kind, Noted, Understanding

SHORTER = "Make it shorter."
_MOST_CHANGES = 4
_LEFT_OUT = "Steps that have since failed, or whose memory was changed or retracted, are left out."
_UNSURE = "Fixes that are unconfirmed, or need care, are left out."
_HAS_CAVEAT = "A step has a caveat, which the draft leaves out: read it in the answer before you send this."
_TEAMS = "Steps for the team to take are left out."
_UNWORDED = "A step that I couldn't word for the customer is left out."
_UNFIT_PROMISE = "A promise that I couldn't word for the customer is left out."


@dataclass
class _Steps:
    """What the customer is asked to do, the memories that it comes from, and `notes` on what they aren't asked."""

    worded: list[str] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)
    used: list[Evidence] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


async def draft(desk: Desk, answer_id: str, *, by: str, change: str = "", current: str = "") -> Draft:
    """For the thread of that answer. With a `change`, the model rewrites the `current` text. Nothing is stored."""
    async with desk.ledger.write() as tx:
        answer = await stored_answer(tx, answer_id)
        ticket = await open_ticket(tx, answer.ticket_id)
        if answer.briefing.customer and answer.briefing.customer.key != ticket.subject_key:
            raise Refusal("This answer was written before the thread's customer was changed. Use a newer one.")
        await audit.record(tx, by, "answer.drafted", answer.id, subject_key=ticket.subject_key)
    given, _, notes = await _material(desk, ticket, await said_on(desk, ticket))
    return await _worded(desk, replace(given, changes=(change,), current=current) if change else given, notes)


async def in_thread(desk: Desk, ticket: Ticket, ts: str) -> tuple[Briefing, Reply]:
    """The draft that the message at `ts` asks for, as an answer holds it. "Shorter" after "in German" means both."""
    said = await said_on(desk, ticket, ts)
    given, briefing, notes = await _material(desk, ticket, said)
    asked = [one.entry.bank_text for one in said if Ask.DRAFT in one.understanding.asks]
    written = await _worded(desk, replace(given, changes=tuple(asked[-_MOST_CHANGES:])), notes)
    cites = tuple(item.number for item in briefing.evidence)
    reply = Reply(summary=written.text, model=written.model, notice=written.notice, cites=cites)
    return replace(briefing, question=asked[-1] if asked else ""), reply


async def _worded(desk: Desk, given: Material, notes: Sequence[str]) -> Draft:
    written = await desk.writer.draft(given)
    notes = [*notes, _UNWORDED] if given.foreign_steps and not written.model else notes
    return replace(written, notice=" ".join(dict.fromkeys([*notes, written.notice])).strip())


async def _material(desk: Desk, ticket: Ticket, said: Sequence[Said]) -> tuple[Material, Briefing, list[str]]:
    """What the draft may say, the records that it stands on, and notes for the agent on what it leaves out."""
    ending = await resolutions.quote(desk, ticket)
    async with desk.ledger.read() as tx:
        case, briefing = await cases.of_thread(tx, ticket, said), await _on_record(tx, desk, ticket)
        promised = [Noted(one.text, one.due) for one in briefing.promises] + await suggestions.unsaved(tx, ticket, said)
        is_fixed, fix = await _fix(tx, ticket, said, case, ending.fix)
        incident = None if is_fixed or ticket.resolved_at else briefing.outage
        place = incident.place if incident and incident.kind is IncidentKind.OUTAGE else ""
        steps = _Steps() if is_fixed or ticket.resolved_at or place else await _steps(tx, ticket, said, case, briefing)
    if incident and (workaround := audience.advice_from(without_orders(incident.workaround)).text):
        steps.worded = [workaround, *steps.worded][: briefing.max_steps]
    owed = [replace(one, text=audience.promise_to_read(without_orders(one.text))) for one in promised]
    notes = [*steps.notes, *([_UNFIT_PROMISE] if not all(one.text for one in owed) else [])]
    done = "" if is_fixed or ending.outcome is not Outcome.FIXED or ticket.resolved_at else ending.fix
    # A suggested fix is in another customer's words, with their results.
    failed = [
        audience.advice_from(one.text).text if one.text in case.suggested else one.text
        for one in case.tried
        if one.worked is False
    ]
    given = Material(
        briefing.today,
        name=briefing.customer.name if briefing.customer else "",
        thread=tuple(filter(None, map(_readable, (case.problem, *case.details[-3:])))),
        tried=() if is_fixed else tuple(filter(None, map(_readable, failed[-6:]))),
        is_fixed=is_fixed,
        fix=_readable(fix),
        done=_readable(done) if audience.advice_from(done).needs_the_team else "",
        steps=tuple(steps.worded),
        foreign_steps=tuple(steps.foreign),
        promises=tuple(dict.fromkeys(one for one in owed if one.text)),
        outage=place,
        is_known=incident is not None,
        style=briefing.style,
    )
    used = [replace(item, number=number, cited=True) for number, item in enumerate(steps.used, 1)]
    own = tuple(item for item in used if item.bank is not SubjectKind.PLAYBOOK)
    return given, replace(briefing, history=own, playbook=tuple(item for item in used if item not in own)), notes


def _readable(text: str) -> str:
    """The classifier can't judge another language, so those words stay as they are."""
    text = without_orders(prose_of(text))
    return text if is_foreign(text) else audience.fit_to_read(text)


async def _on_record(tx: Transaction, desk: Desk, ticket: Ticket) -> Briefing:
    customer = await customers.get(tx, ticket.subject_key)
    if customer is None or not ticket.memory_on:
        return Briefing("", desk.today(), customer, memory=MemoryState.OK if ticket.memory_on else MemoryState.OFF)
    return Briefing(
        "",
        desk.today(),
        customer,
        promises=tuple(await promises.open_for(tx, customer.key)),
        style=preferences.style_for(await preferences.of_customer(tx, customer.key)),
        outage=await incidents.listing(tx, ticket.id) or await incidents.outage_over(tx, customer),
    )


async def _fix(tx: Transaction, ticket: Ticket, said: Sequence[Said], case: Case, quoted: str) -> tuple[bool, str]:
    """Whether it is solved, and by what. What was typed into the Resolve form outranks the thread."""
    if resolution := await resolved.of_ticket(tx, ticket.id):
        is_fixed = resolution.outcome is Outcome.FIXED
        typed = await entries.by_origin(tx, ticket.id, resolved.ORIGIN)
        return is_fixed, typed.bank_text if is_fixed and typed and typed.state is State.LIVE else ""
    has_worked = any((await attempts.on_ticket(tx, ticket.id)).values()) and not case.has_failed
    told = [one.understanding for one in said if one.understanding.kinds != {Kind.QUESTION} or one is said[0]]
    is_fixed = case.is_fixed or has_worked or endings.story_of(told).is_cured
    return is_fixed, quoted if is_fixed else ""


async def _steps(tx: Transaction, ticket: Ticket, said: Sequence[Said], case: Case, briefing: Briefing) -> _Steps:
    """The fixes that the thread was offered and that still stand, in their own words and never a model's."""
    shown = _since_a_vague_failure(case.shown, said)
    offered = {
        item.fix: item
        for answer in shown
        for cites in (*(step.cites for step in answer.reply.steps), () if answer.is_draft else answer.reply.cites)
        for item in answer.briefing.evidence
        if item.number in cites and item.related and item.fix
    }
    if briefing.style.plain_words:  # Notes on other customers weren't written in plain words; their own were.
        offered = {fix: item for fix, item in offered.items() if item.bank is SubjectKind.CUSTOMER} or offered
    failed = await attempts.failed_for(tx, ticket.id, ticket.subject_key)
    ruled_out = [*(one.text for one in case.tried if one.worked is False), *(text for text, _ in failed.values())]
    records = await attempts.records(tx, {item.fix_id for item in offered.values() if item.fix_id})
    steps = _Steps(notes=[_LEFT_OUT] if len(shown) < len(case.shown) else [])
    for item in await cautions.marked(tx, list(offered.values())):
        advice, record = audience.advice_from(without_orders(item.fix)), records.get(item.fix_id or "")
        is_confirmed = not (record and record.unconfirmed) and (item.worked or item.bank is SubjectKind.PLAYBOOK)
        if item.fix_id in failed or any(repeats(item.fix, one) for one in ruled_out) or await _is_stale(tx, item):
            steps.notes.append(_LEFT_OUT)
        elif item.caution.holds_back or not is_confirmed or asks_for_secret(item.fix):
            steps.notes.append(_UNSURE)
        elif not (advice.text or advice.is_foreign):
            steps.notes.append(_TEAMS if advice.needs_the_team else _UNWORDED)
        elif len(steps.used) < briefing.max_steps and not any(repeats(advice.text, one) for one in steps.worded):
            (steps.foreign if advice.is_foreign else steps.worded).append(advice.text or without_orders(item.fix))
            steps.used.append(item)
            steps.notes += [_TEAMS] if advice.needs_the_team else []
            steps.notes += [_HAS_CAVEAT] if item.caution.caveat else []
    return steps


def _since_a_vague_failure(shown: Sequence[Answer], said: Sequence[Said]) -> list[Answer]:
    """After a "didn't work" that names no step, any step before it may be the one that failed."""

    def names_a_step(read: Understanding) -> bool:
        return bool(read.step_numbers or ((read.tried or read.remedy) and not read.promises))

    vague = [
        one.entry.at
        for before, one in pairwise(said)
        if Kind.FAILED in one.understanding.kinds
        and not (names_a_step(one.understanding) or (before is not said[0] and names_a_step(before.understanding)))
    ]
    return [answer for answer in shown if not vague or answer.at > vague[-1]]


async def _is_stale(tx: Transaction, item: Evidence) -> bool:
    """Whether the memory no longer reads as it did."""
    said = await entries.many(tx, {one.id for one in item.sources if one.kind is SourceKind.ENTRY})
    known = await fixes.many(tx, {item.fix_id} if item.fix_id else ())
    live = {entry.id: entry.revision for entry in said if entry.state is State.LIVE}
    live |= {fix.id: fix.revision for fix in known.values() if fix.state is State.LIVE}
    return any(live.get(one.id) != one.revision for one in item.sources) or bool(
        item.fix_id and not known.keys() & live
    )
