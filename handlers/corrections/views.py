"""The forms that change a memory, the answers that it reached, and the correction in their threads."""

from collections.abc import Sequence
from datetime import tzinfo

from bot.features import cautions
from bot.features.corrections import Erratum, Held, Impact, Memory
from handlers.cautions import CAVEAT_HINT, RISKS, caution_blocks, with_caution
from handlers.slack.blocks import (
    DIVIDER,
    INPUT_LIMIT,
    Rendered,
    actions,
    button,
    context,
    field,
    header,
    option,
    pager,
    quoted,
    section,
    select,
    text_box,
)
from handlers.slack.screens import AUDIT, Names, Place, headline
from handlers.slack.text import Json, counted, day, dotted, fit, line, moment, person
from memory.ledger.corrections import Change, Correction, Use
from memory.ledger.doubts import Reason
from memory.ledger.worklists import FailingFix
from memory.values import Entry, Evidence, Fix, State

LOOK = "memory.look"
CORRECT = "memory.correct"
CORRECT_FORM = "memory.correct.form"
RETRACT = "memory.retract"
RETRACT_FORM = "memory.retract.form"
IMPACT = "correction.open"
UNDO = "correction.undo"
TELL_THREADS = "correction.post"
ADD_FIX = "fix.add"
ADD_FIX_FORM = "fix.add.form"
KEEP_FIX = "fix.keep"
APPROVE_FIXES = "fixes.keep"

MOST_SOURCES = 20
PLAYBOOK_TITLE = "Playbook"
VERBS, PLAYBOOK_VERBS = ("Correct", "Retract"), ("Edit", "Retire")
_REASON_HINT = "Agents read this in a posted correction. Customers' names are taken out."
_WITHHELD = "Its words are being taken out of earlier answers, and no correction quotes them."
_STILL_QUOTED = "Earlier answers and corrections quote it. If it holds something private, undo and retract it anew."


def change_buttons(item: Evidence, labels: tuple[str, str] = VERBS) -> list[Json]:
    """A memory made of several entries, or one that taught a fix, first shows them apart."""
    ids = list(dict.fromkeys([*filter(None, [item.fix_id]), *(source.id for source in item.sources)]))
    if len(ids) > 1:
        return [button("Correct or retract…", LOOK, ",".join(ids[:MOST_SOURCES]))]
    return _buttons(ids[0], labels) if ids else []


def seen(fix: Fix) -> str:
    """For a button that must act only on the words that it stood beside."""
    return f"{fix.id}/{fix.revision}"


def change_line(change: Correction, zone: tzinfo) -> str:
    undone = f" (undone by {person(change.undone_by)} on {day(change.undone_at, zone)})" if change.undone_at else ""
    mark = "↩️" if change.undone_at else "✏️"
    who = f"{person(change.by)} on {day(change.at, zone)}"
    return f"{mark} *{change.action.capitalize()}* by {who}{undone}: {line(change.reason, 500)}"


def sources_modal(found: Sequence[tuple[Held, Names]], place: Place) -> Json:
    blocks = [context("What this memory is made of, as it reads now." if found else "It is no longer held.")]
    for held, names in found:
        memory = held.memory
        buttons = _buttons(memory.id) if memory.state is State.LIVE else []
        blocks += [section(dotted(_title(memory, names), _use_count(held))), *_in_full(memory)]
        if held.change:
            blocks.append(context(change_line(held.change, names.zone)))
            buttons.append(button("See the change", IMPACT, held.change.batch))
        blocks += [actions(*buttons)] if buttons else []
    return place.screen("Correct or retract", blocks)


def correct_form(held: Held, names: Names, place: Place, product: str) -> Json:
    memory = held.memory
    blocks = [section(dotted(_title(memory, names), _use_count(held)))]
    if len(memory.text) > INPUT_LIMIT:
        blocks.append(context("It is too long for this form. What you save replaces all of it."))
    if isinstance(memory, Fix):
        blocks += _fix_fields(product, memory)
        blocks.append(context("A changed fix also replaces the resolution of each ticket that it solved."))
    else:
        blocks.append(field("text", "What it should say", text_box(memory.text, multiline=True)))
    place = place.but(ref=f"{memory.id}/{memory.revision}")
    return place.screen(_verbs(place)[0], [*blocks, _reason_field()], form=CORRECT_FORM)


def retract_form(held: Held, names: Names, place: Place) -> Json:
    memory = held.memory
    also = ", and out of the histories of the customers it came from" if isinstance(memory, Fix) else ""
    blocks = [
        section(dotted(_title(memory, names), _use_count(held))),
        *_in_full(memory),
        context(f"It will be out of the very next answer{also}. You can undo this."),
        _reason_field(),
        *([_withhold_field()] if isinstance(memory, Fix) else []),
    ]
    verb = _verbs(place)[1]
    return place.but(ref=memory.id).screen(verb, blocks, form=RETRACT_FORM, submit=verb)


def add_fix_form(place: Place, product: str) -> Json:
    return place.screen("Add a fix", _fix_fields(product, None), form=ADD_FIX_FORM, submit="Add")


def added_modal(fix: Fix, place: Place, *, is_new: bool) -> Json:
    said = (
        "*Added to the playbook.*" if is_new else "*The playbook already had this fix,* and now has this problem too."
    )
    approve = (
        [button("Approve", APPROVE_FIXES, f"{Reason.RISKY},{seen(fix)}")] if cautions.of_fix(fix).holds_back else []
    )
    return place.screen(
        PLAYBOOK_TITLE, [section(said), *_in_full(fix), actions(*approve, button("Add another", ADD_FIX))]
    )


def impact_modal(impact: Impact, names: Names, place: Place, page: int) -> Json:
    change, memory = impact.change, impact.memory
    blocks = [section(change_line(change, names.zone))]
    if memory:
        blocks += [context(_title(memory, names)), *_in_full(memory)]
    if "text" in change.before and not change.undone_at:
        blocks.append(context(f"Before: {line(change.before['text'], 500)}"))
    buttons = []
    if change.undone_at:
        blocks.append(context("Memory is back as it was before this change."))
    else:
        what = "it" if change.action is Change.RETRACTED else "the old wording"
        echoes = f", or the {counted(impact.echoes, 'line')} of history that said the same" if impact.echoes else ""
        blocks.append(context(f"From now on no answer uses {what}{echoes}."))
        if isinstance(memory, Fix) and change.action is Change.RETRACTED:
            blocks.append(context(_WITHHELD if memory.withheld else _STILL_QUOTED))
        if untold := len(impact.untold):
            label = f"Post a correction in {counted(untold, 'thread')}"
            buttons.append(button(label, TELL_THREADS, change.batch, "primary"))
        buttons.append(button("Undo", UNDO, change.batch))
    blocks += [actions(*buttons)] if buttons else []
    blocks += [DIVIDER, header(f"{counted(len(impact.uses), 'earlier answer')} used it")]
    blocks += [_use_row(use, impact, names) for use in impact.page.rows]
    blocks += pager(IMPACT, change.batch, page, has_more=impact.page.has_more)
    return place.screen("Change undone" if change.undone_at else change.action.capitalize(), blocks)


def correction_message(erratum: Erratum) -> Rendered:
    change, was, now = erratum.change, erratum.was, erratum.now
    if change.undone_at:
        again = with_caution(f" This holds again: {line(was, 400)}", erratum.caution) if was else ""
        return Rendered("Correction taken back", [context(f"↩️ A correction that stood here was taken back.{again}")])
    lines = [f"⚠️ *Correction.* An answer above used a memory that {line(erratum.lead, 80)} has {change.action}."]
    if change.action is Change.RETRACTED:
        lines.append(f"*Don't rely on:* {line(was, 600) if was else 'the fix that has been removed from that answer'}")
    else:
        lines += [f"*{label}:* {line(text, 700)}" for label, text in (("It said", was), ("It now says", now)) if text]
        lines[-1] = with_caution(lines[-1], erratum.caution)
    lines.append(f"*Why:* {line(change.reason, 500)}")
    advice = "If you passed it on, tell the customer. Mention me for a fresh answer."
    return Rendered("Correction to an earlier answer", [section("\n".join(lines)), context(advice)])


def failing_row(failing: FailingFix) -> list[Json]:
    fix, record = failing.fix, f"failed {failing.failed} of its last {failing.failed + failing.worked} tries"
    buttons = [("Correct", CORRECT), ("Retract", RETRACT), ("Keep", KEEP_FIX)]
    return [
        section(
            with_caution(f"*{line(headline(fix.problem))}* · {record}\n{line(fix.text, 300)}", cautions.of_fix(fix))
        ),
        actions(*(button(label, action, fix.id) for label, action in buttons)),
    ]


def change_row(change: Correction, memory: Memory | None, names: Names) -> Json:
    about = "*Playbook*" if isinstance(memory, Fix) else "No longer held"
    if isinstance(memory, Entry) and (ticket := names.tickets.get(memory.ticket_id)):
        about = names.about(ticket.subject_key, ticket.id)
    text = f"{dotted(about, line(memory.text, 180) if memory else None)}\n{change_line(change, names.zone)}"
    return section(text, button("Open", IMPACT, change.batch))


def _in_full(memory: Memory) -> list[Json]:
    if isinstance(memory, Entry):
        return [quoted(fit(memory.text, 1500))]
    return [quoted(f"{fit(memory.problem, 700)}\nFix: {memory.text}"), *caution_blocks(cautions.of_fix(memory))]


def _title(memory: Memory, names: Names) -> str:
    if isinstance(memory, Fix):
        return dotted("*Playbook fix*", line(memory.router, 60))
    ticket = names.tickets.get(memory.ticket_id)
    about = names.about(ticket.subject_key if ticket else None, memory.ticket_id)
    return dotted(about, memory.kind, day(memory.at, names.zone))


def _use_count(held: Held) -> str:
    return f"used in {counted(held.uses, 'answer')}" if held.uses else "in no answer yet"


def _use_row(use: Use, impact: Impact, names: Names) -> Json:
    how = "*suggested*" if use.cited else "given as evidence" if use.related else "given as background"
    told = "shadow, never posted" if use.shadow else "✅ correction posted" if use.ticket_id in impact.told else ""
    lines = [
        dotted(names.about(use.subject_key, use.ticket_id), moment(use.at, names.zone)),
        f"“{line(use.question, 140)}”",
        dotted(person(use.asked_by), how, told),
    ]
    return section("\n".join(lines), button("Audit", AUDIT, use.answer_id))


def _verbs(place: Place) -> tuple[str, str]:
    """A form is named as the button that led to it was."""
    return PLAYBOOK_VERBS if place.back and place.back[0] == PLAYBOOK_TITLE else VERBS


def _buttons(source_id: str, labels: tuple[str, str] = VERBS) -> list[Json]:
    return [button(labels[0], CORRECT, source_id), button(labels[1], RETRACT, source_id)]


def _fix_fields(product: str, fix: Fix | None) -> list[Json]:
    problem, text, router, caveat = (fix.problem, fix.text, fix.router, fix.caveat) if fix else ("", "", "", "")
    risks = [option("Let the bot judge", "unmarked"), *(option(f"It {does}", risk) for risk, does in RISKS.items())]
    risk = select("Mark as risky", "value", risks, fix.marked_risk if fix else None)
    return [
        field("problem", "Problem", text_box(problem, multiline=True), hint="As an agent would describe it."),
        field("text", "Fix", text_box(text, multiline=True), hint="Names and numbers are kept out of the playbook."),
        field("caveat", "Caveat", text_box(caveat, limit=600), optional=True, hint=CAVEAT_HINT),
        field("risk", "Risk", risk, optional=True, hint="A risky fix is no step until a lead approves it."),
        field("router", product, text_box(router, limit=100), optional=True),
    ]


def _withhold_field() -> Json:
    box = {"type": "checkboxes", "action_id": "value", "options": [option("Take its words out of threads", "yes")]}
    hint = "Otherwise earlier answers in other customers' threads keep it, and a correction quotes it there."
    return field("withhold", "If it holds something private", box, optional=True, hint=hint)


def _reason_field() -> Json:
    return field("reason", "Reason", text_box(limit=500), hint=_REASON_HINT)
