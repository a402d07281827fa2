"""Resolve: the form, the one-click offer, the note that a thread was resolved, and Undo."""

from collections.abc import Sequence

from bot.desk import Refusal
from bot.features import resolutions
from bot.features.resolutions import NewPromise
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
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json, line
from memory.ledger.posts import Post
from memory.values import Fix, Outcome, ResolutionDraft, State, Ticket

RESOLVE = "resolve.open"
RESOLVE_FORM = "resolve.form"
RESOLVE_NOW = "resolve.now"
UNDO_RESOLVE = "resolve.undo"

TITLE = "Resolve"
OUTCOMES = {
    Outcome.FIXED: "Fixed",
    Outcome.NOT_FIXED: "Closed, but not fixed",
    Outcome.FIELD_VISIT: "Field visit",
    Outcome.DUPLICATE: "Duplicate",
    Outcome.NO_RESPONSE: "No response",
}


def register(router: Router) -> None:
    router.actions[RESOLVE] = Route(open_form)
    router.forms[RESOLVE_FORM] = Route(submit)
    router.actions[RESOLVE_NOW] = Route(accept_offer)
    router.actions[UNDO_RESOLVE] = Route(undo)
    router.posts[resolutions.OFFER] = render_offer
    router.posts[resolutions.RESOLUTION] = render_resolution


async def open_form(asked: Interaction) -> None:
    await asked.loading(TITLE)
    form = await resolutions.form(asked.bot.desk, asked.value)
    await asked.show(resolve_form(form.ticket, form.draft, form.suggested, by_model=form.model))


async def submit(asked: Interaction) -> None:
    form = asked.form
    if form.get("promise_due") and not form.get("promise"):
        raise Refusal("Say what was promised, or clear the due date.", field="promise")
    await resolutions.resolve(
        asked.bot.desk,
        asked.metadata,
        ResolutionDraft(form["problem"], form["fix"], form["router"], Outcome(form["outcome"])),
        by=asked.user,
        same_as=form.get("same_as"),
        promise=NewPromise(form["promise"], asked.date("promise_due")) if form.get("promise") else None,
    )


async def accept_offer(asked: Interaction) -> None:
    ticket_id, _, up_to_ts = asked.value.partition("/")
    await resolutions.accept_offer(asked.bot.desk, ticket_id, up_to_ts, by=asked.user)


async def undo(asked: Interaction) -> None:
    await resolutions.undo(asked.bot.desk, asked.value, by=asked.user)


async def render_offer(bot: Bot, post: Post) -> Rendered | None:
    draft = await resolutions.offered(bot.desk, post.ticket_id, post.ref)
    return offer_message(post.ticket_id, draft, post.ref) if draft and post.ticket_id else None


async def render_resolution(bot: Bot, post: Post) -> Rendered | None:
    resolved = await resolutions.resolved(bot.desk, post.ref)
    return resolution_message(resolved) if resolved else None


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
    return modal(TITLE, blocks, form=RESOLVE_FORM, submit="Resolve", metadata=ticket.id)


def offer_message(ticket_id: str, draft: ResolutionDraft, up_to_ts: str) -> Rendered:
    if not draft.fix:
        ask = section("Sounds fixed. What did it? Resolve, and the next customer benefits.")
        return Rendered("Sounds fixed", [ask, actions(button("Resolve", RESOLVE, ticket_id, "primary"))])
    ending = "" if draft.outcome is Outcome.FIXED else f"\n*Outcome:* {OUTCOMES[draft.outcome]}"
    summary = (
        f"Sounds fixed. Resolve it like this?\n*Problem:* {line(draft.problem, 300)}\n*Fix:* {line(draft.fix, 600)}"
    )
    buttons = actions(
        button("Resolve", RESOLVE_NOW, f"{ticket_id}/{up_to_ts}", "primary"),
        button("Edit first", RESOLVE, ticket_id),
    )
    return Rendered("Sounds fixed", [section(summary + ending), buttons])


def resolution_message(resolved: resolutions.Resolved) -> Rendered:
    resolution, ticket, fix = resolved.resolution, resolved.ticket, resolved.fix
    if resolution.undone:
        return Rendered("Resolution undone", [context("↩️ This resolution was undone, and taken out of memory.")])
    lines = [f"✅ *Resolved* by {line(resolved.by, 80)} · {OUTCOMES[resolution.outcome]} · {line(ticket.ref)}"]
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
    return Rendered("Resolved", [section("\n".join(lines), button("Undo", UNDO_RESOLVE, resolution.id))])
