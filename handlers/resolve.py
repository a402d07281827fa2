"""Resolve: the form, the one-click offer, and Undo."""

from bot.desk import Refusal
from bot.features import resolutions as resolving
from bot.features.notices import PostKind
from bot.features.resolutions import NewPromise
from handlers.actions import Action
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.views import resolve as views
from memory.ledger import fixes, resolutions, tickets
from memory.ledger.posts import Post
from memory.values import Outcome, ResolutionDraft


def register(router: Router) -> None:
    router.actions[Action.RESOLVE] = Route(open_form)
    router.forms[Action.RESOLVE_FORM] = Route(submit)
    router.actions[Action.RESOLVE_NOW] = Route(accept_offer)
    router.actions[Action.UNDO_RESOLVE] = Route(undo)
    router.posts[PostKind.OFFER] = render_offer
    router.posts[PostKind.RESOLUTION] = render_resolution


async def open_form(asked: Interaction) -> None:
    await asked.loading(views.TITLE)
    form = await resolving.form(asked.bot.desk, asked.value)
    await asked.show(views.resolve_form(form.ticket, form.draft, form.suggested, by_model=form.model))


async def submit(asked: Interaction) -> None:
    form = asked.form
    if form.get("promise_due") and not form.get("promise"):
        raise Refusal("Say what was promised, or clear the due date.", field="promise")
    await resolving.resolve(
        asked.bot.desk,
        asked.metadata,
        ResolutionDraft(form["problem"], form["fix"], form["router"], Outcome(form["outcome"])),
        by=asked.user,
        same_as=form.get("same_as"),
        promise=NewPromise(form["promise"], asked.date("promise_due")) if form.get("promise") else None,
    )


async def accept_offer(asked: Interaction) -> None:
    ticket_id, _, up_to_ts = asked.value.partition("/")
    await resolving.accept_offer(asked.bot.desk, ticket_id, up_to_ts, by=asked.user)


async def undo(asked: Interaction) -> None:
    await resolving.undo(asked.bot.desk, asked.value, by=asked.user)


async def render_offer(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        ticket = await tickets.get(tx, post.ticket_id)
        if ticket is None or ticket.resolved_at:
            return None
        return views.offer_message(ticket, await resolving.quote(tx, ticket, post.ref), post.ref)


async def render_resolution(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        resolution, ticket = await resolutions.get(tx, post.ref), await tickets.get(tx, post.ticket_id)
        if resolution is None or ticket is None:
            return None
        fix, resolver = await fixes.get(tx, resolution.fix_id), await bot.name_of(tx, resolution.by)
    return views.resolution_message(resolution, ticket, fix, resolver)
