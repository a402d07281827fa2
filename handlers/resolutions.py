"""Resolve: the form, the one-click offer, the note that a thread was resolved, and Undo."""

from dataclasses import replace

from bot.desk import Refusal
from bot.features import cautions, resolutions
from bot.features.fields import product_label
from bot.features.resolutions import Form, NewPromise
from handlers.cautions import CAVEAT_HINT, with_caution
from handlers.slack.blocks import (
    DIVIDER,
    Rendered,
    actions,
    button,
    context,
    date_box,
    field,
    modal,
    note,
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
from memory.values import Outcome, ResolutionDraft, State

RESOLVE = "resolve.open"
RESOLVE_FORM = "resolve.form"
RESOLVE_NOW = "resolve.now"
UNDO_RESOLVE = "resolve.undo"
CHOOSE_CANDIDATE = "resolve.candidate"
PREVIEW = "resolve.preview"

TITLE = "Resolve"
OUTCOMES = {
    Outcome.FIXED: "Fixed",
    Outcome.NOT_FIXED: "Closed, but not fixed",
    Outcome.FIELD_VISIT: "Field visit",
    Outcome.DUPLICATE: "Duplicate",
    Outcome.NO_RESPONSE: "No response",
}
_SAVES = " Resolving saves this thread to the customer's history."
_UNDONE = "↩️ This resolution was undone, and taken out of memory."


def register(router: Router) -> None:
    router.actions[RESOLVE] = Route(open_form)
    router.forms[RESOLVE_FORM] = Route(submit)
    router.actions[CHOOSE_CANDIDATE] = Route(choose_candidate)
    router.actions[PREVIEW] = Route(preview)
    router.actions[RESOLVE_NOW] = Route(accept_offer)
    router.actions[UNDO_RESOLVE] = Route(undo)
    router.posts[resolutions.OFFER] = render_offer
    router.posts[resolutions.RESOLUTION] = render_resolution


async def open_form(asked: Interaction) -> None:
    await asked.loading(TITLE)
    await asked.show(await form_or_resolution(asked.bot, asked.value))


async def form_or_resolution(bot: Bot, ticket_id: str, fix: str = "") -> Json:
    """The form, with this `fix` if one is given; for a thread that is already resolved, how it was, with Undo."""
    if resolved := await resolutions.standing(bot.desk, ticket_id):
        return modal(TITLE, [context("This thread is already resolved."), *resolution_message(resolved).blocks])
    form = await (resolutions.form_with(bot.desk, ticket_id, fix) if fix else resolutions.form(bot.desk, ticket_id))
    return resolve_form(form, await product_label(bot.desk))


async def choose_candidate(asked: Interaction) -> None:
    found = await resolutions.candidates(asked.bot.desk, asked.metadata)
    await _redraw(asked, replace(_draft(asked), fix=found.get(asked.value, asked.form["fix"])))


async def preview(asked: Interaction) -> None:
    await _redraw(asked, _draft(asked))


async def submit(asked: Interaction) -> Json | None:
    form, desk, draft = asked.form, asked.bot.desk, _draft(asked)
    if form.get("promise_due") and not form.get("promise"):
        raise Refusal("Say what was promised, or clear the due date.", field="promise")
    if asked.changed("candidate") and not asked.changed("fix"):  # submitted before the form was drawn again
        found = await resolutions.candidates(desk, asked.metadata)
        draft = replace(draft, fix=found.get(form["candidate"], draft.fix))
    # A playbook text that nobody touched follows its field, if that has changed since it was shown.
    problem, fix = (
        form.get(f"shared_{name}", "") if asked.changed(f"shared_{name}") or words == asked.shown.get(name) else ""
        for name, words in (("problem", draft.problem), ("fix", draft.fix))
    )
    resolution = await resolutions.resolve(
        desk,
        asked.metadata,
        draft,
        by=asked.user,
        shared=ResolutionDraft(problem, fix),
        kept_out=bool(form.get("kept_out")) or (asked.changed("shared_fix") and not fix),
        same_as=form.get("same_as"),
        promise=NewPromise(form["promise"], asked.date("promise_due")) if form.get("promise") else None,
    )
    resolved = await resolutions.resolved(desk, resolution.id)
    return modal(TITLE, resolution_message(resolved).blocks) if resolved and not resolved.is_posted else None


async def accept_offer(asked: Interaction) -> None:
    ticket_id, _, up_to_ts = asked.value.partition("/")
    await resolutions.accept_offer(asked.bot.desk, ticket_id, up_to_ts, by=asked.user)


async def undo(asked: Interaction) -> None:
    await resolutions.undo(asked.bot.desk, asked.value, by=asked.user)
    if asked.surface == "modal":
        await asked.replace(note(TITLE, _UNDONE))


async def render_offer(bot: Bot, post: Post) -> Rendered | None:
    offered = await resolutions.offered(bot.desk, post.ticket_id, post.ref)
    return offer_message(offered, post.ref) if offered else None


async def render_resolution(bot: Bot, post: Post) -> Rendered | None:
    resolved = await resolutions.resolved(bot.desk, post.ref)
    return resolution_message(resolved) if resolved else None


def _draft(asked: Interaction) -> ResolutionDraft:
    form = asked.form
    outcome = Outcome(form["outcome"] or Outcome.FIXED)
    return ResolutionDraft(form["problem"], form["fix"], form["router"], outcome, form.get("caveat", ""))


async def _redraw(asked: Interaction, draft: ResolutionDraft) -> None:
    """Slack keeps what is in the other fields."""
    form = await resolutions.filled(asked.bot.desk, asked.metadata, draft)
    await asked.replace(resolve_form(form, await product_label(asked.bot.desk)))


def resolve_form(form: Form, product: str) -> Json:
    ticket, draft = form.ticket, form.draft
    source = "Summarised by the model" if form.model else "Quoted"
    blocks = [
        context(f"{source} from the thread. Correct anything that is off.{_SAVES if ticket.private else ''}"),
        field("problem", "Problem", text_box(draft.problem, multiline=True)),
    ]
    if form.candidates:
        options = [option(" ".join(words.split()), key) for key, words in form.candidates.items()]
        chosen = next((key for key, words in form.candidates.items() if words == draft.fix), None)
        choice = select("Choose a message", CHOOSE_CANDIDATE, options, chosen)
        blocks.append(field("candidate", "What solved it", choice, optional=True) | {"dispatch_action": True})
    blocks.append(field("fix", "Fix", text_box(draft.fix, multiline=True), optional=True))
    blocks.append(field("caveat", "Caveat", text_box(limit=300), optional=True, hint=CAVEAT_HINT))
    if form.suggested:
        known = select("Choose a fix", "value", [option(" ".join(fix.text.split()), fix.id) for fix in form.suggested])
        blocks.append(
            field("same_as", "It was a suggestion that worked", known, optional=True, hint="Adds to its record.")
        )
    outcome = select("Outcome", "value", [option(label, one) for one, label in OUTCOMES.items()], draft.outcome)
    blocks += [
        field("router", product, text_box(draft.router, limit=100), optional=True),
        field("outcome", "Outcome", outcome, hint="Only “Fixed” teaches the playbook."),
    ]
    if ticket.subject_key:
        blocks += [
            field("promise", "Promise to the customer", text_box(limit=500), optional=True),
            field("promise_due", "Due date", date_box(), optional=True),
        ]
    return modal(
        TITLE, [*blocks, *_playbook_blocks(form.shared)], form=RESOLVE_FORM, submit="Resolve", metadata=ticket.id
    )


def _playbook_blocks(shared: ResolutionDraft) -> list[Json]:
    keep_out = {"type": "checkboxes", "action_id": "value", "options": [option("Keep it out of the playbook", "yes")]}
    about = "*What agents will see for other customers*\nTake out anything that is particular to this one."
    return [
        DIVIDER,
        section(about, button("Update from above", PREVIEW)),
        field("shared_problem", "Problem in the playbook", text_box(shared.problem, multiline=True), optional=True),
        field("shared_fix", "Fix in the playbook", text_box(shared.fix, multiline=True), optional=True),
        field("kept_out", "Only for this customer", keep_out, optional=True),
    ]


def offer_message(offered: Form, up_to_ts: str) -> Rendered:
    ticket_id, draft, shared = offered.ticket.id, offered.draft, offered.shared
    if not draft.fix:
        ask = section("Sounds fixed. What did it? Resolve, and the next customer benefits.")
        return Rendered("Sounds fixed", [ask, actions(button("Resolve", RESOLVE, ticket_id, "primary"))])
    is_as_said = (shared.problem, shared.fix) == (draft.problem, draft.fix)
    seen = " just these words." if is_as_said else f":\n{_problem_and_fix(shared)}"
    blocks = [
        section(f"Sounds fixed. Resolve it like this?\n{_problem_and_fix(draft)}"),
        context(f"For other customers, agents will see{seen}"),
        *([context(_SAVES.strip())] if offered.ticket.private else []),
        actions(
            button("Resolve", RESOLVE_NOW, f"{ticket_id}/{up_to_ts}", "primary"),
            button("Edit first", RESOLVE, ticket_id),
        ),
    ]
    return Rendered("Sounds fixed", blocks)


def _problem_and_fix(draft: ResolutionDraft) -> str:
    return f"*Problem:* {line(draft.problem, 600)}\n*Fix:* {line(draft.fix, 2000)}"


def resolution_message(resolved: resolutions.Resolved) -> Rendered:
    resolution, ticket, fix = resolved.resolution, resolved.ticket, resolved.fix
    if resolution.undone:
        return Rendered("Resolution undone", [context(_UNDONE)])
    lines = [f"✅ *Resolved* by {line(resolved.by, 80)} · {OUTCOMES[resolution.outcome]} · {line(ticket.ref)}"]
    lines.append(
        "Saved to this customer's history." if ticket.subject_key else "No customer is linked, so no history has it."
    )
    if fix and fix.state is State.LIVE:
        lines.append(with_caution(f"Confirmed fix for the playbook: {line(fix.text, 1500)}", cautions.of_fix(fix)))
        lines += [f"Filed under: {line(resolved.problem, 600)}"] if resolved.problem else []
    elif fix:
        lines.append("A lead has retracted this fix, so the playbook doesn't offer it.")
    elif resolution.kept_out:
        lines.append("The fix is kept out of the playbook.")
    elif resolution.outcome is Outcome.FIXED:
        lines.append("The playbook learned nothing, since the form didn't say what was done.")
    else:
        lines.append("This outcome teaches the playbook no fix.")
    return Rendered("Resolved", [section("\n".join(lines), button("Undo", UNDO_RESOLVE, resolution.id))])
