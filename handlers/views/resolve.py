"""The Resolve form, the one-click offer, and the note that a thread was resolved."""

from collections.abc import Sequence

from handlers.actions import Action
from handlers.slack.blocks import (
    Rendered,
    actions,
    button,
    context,
    date_box,
    field,
    modal,
    option,
    section,
    select,
    text_box,
)
from handlers.slack.text import Json, line
from memory.values import Fix, Outcome, Resolution, ResolutionDraft, State, Ticket

TITLE = "Resolve"
OUTCOMES = {
    Outcome.FIXED: "Fixed",
    Outcome.NOT_FIXED: "Closed, but not fixed",
    Outcome.FIELD_VISIT: "Field visit",
    Outcome.DUPLICATE: "Duplicate",
    Outcome.NO_RESPONSE: "No response",
}


def resolve_form(ticket: Ticket, draft: ResolutionDraft, suggested: Sequence[Fix], *, by_model: bool) -> Json:
    outcomes = [option(label, outcome) for outcome, label in OUTCOMES.items()]
    blocks = [
        context(
            f"{'Summarised by the model' if by_model else 'Quoted'} from the thread. Correct anything that is off."
        ),
        field("problem", "Problem", text_box(draft.problem, multiline=True)),
        field(
            "fix",
            "Fix",
            text_box(draft.fix, multiline=True),
            optional=True,
            hint="Names, phones and account IDs are kept out of the playbook.",
        ),
    ]
    if suggested:
        known = select("Choose a fix", "value", [option(" ".join(fix.text.split()), fix.id) for fix in suggested])
        blocks.append(
            field("same_as", "It was a suggestion that worked", known, optional=True, hint="Adds to its record.")
        )
    blocks += [
        field("router", "Router", text_box(draft.router, limit=100), optional=True),
        field(
            "outcome",
            "Outcome",
            select("Outcome", "value", outcomes, draft.outcome),
            hint="Only “Fixed” teaches the playbook.",
        ),
    ]
    if ticket.subject_key:
        blocks += [
            field("promise", "Promise to the customer", text_box(limit=500), optional=True),
            field("promise_due", "Due date", date_box(), optional=True),
        ]
    return modal(TITLE, blocks, form=Action.RESOLVE_FORM, submit="Resolve", metadata=ticket.id)


def offer_message(ticket: Ticket, draft: ResolutionDraft, up_to_ts: str) -> Rendered:
    if not draft.fix:
        ask = section("Sounds fixed. What did it? Resolve, and the next customer benefits.")
        return Rendered("Sounds fixed", [ask, actions(button("Resolve", Action.RESOLVE, ticket.id, "primary"))])
    ending = "" if draft.outcome is Outcome.FIXED else f"\n*Outcome:* {OUTCOMES[draft.outcome]}"
    summary = (
        f"Sounds fixed. Resolve it like this?\n*Problem:* {line(draft.problem, 300)}\n*Fix:* {line(draft.fix, 600)}"
    )
    buttons = actions(
        button("Resolve", Action.RESOLVE_NOW, f"{ticket.id}/{up_to_ts}", "primary"),
        button("Edit first", Action.RESOLVE, ticket.id),
    )
    return Rendered("Sounds fixed", [section(summary + ending), buttons])


def resolution_message(resolution: Resolution, ticket: Ticket, fix: Fix | None, resolver: str) -> Rendered:
    if resolution.undone:
        return Rendered("Resolution undone", [context("↩️ This resolution was undone, and taken out of memory.")])
    lines = [f"✅ *Resolved* by {line(resolver, 80)} · {OUTCOMES[resolution.outcome]} · {line(ticket.ref)}"]
    lines.append(
        "Saved to this customer's history." if ticket.subject_key else "No customer is linked, so no history has it."
    )
    if fix and fix.state is State.LIVE:
        lines.append(f"Confirmed fix for the playbook: {line(fix.text, 400)}")
    elif fix:
        lines.append("A lead has retracted this fix, so the playbook doesn't offer it.")
    elif resolution.outcome is Outcome.FIXED:
        lines.append("The playbook learned nothing, since the form didn't say what was done.")
    else:
        lines.append("This outcome teaches the playbook no fix.")
    return Rendered("Resolved", [section("\n".join(lines), button("Undo", Action.UNDO_RESOLVE, resolution.id))])
