"""Reassigning threads and promises, one by one or all of one person's."""

from collections.abc import Awaitable, Callable
from functools import partial

from bot.desk import Refusal
from bot.features import handovers
from bot.features.post_kinds import LeadPost
from handlers.leads import home
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, modal, section
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json, person
from handlers.views.leads import forms
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.place import Place
from memory.ledger.posts import Post


def register(router: Router) -> None:
    router.actions[LeadAction.ASSIGN_THREAD] = Route(partial(assign, give=handovers.assign_thread), Role.LEAD)
    router.actions[LeadAction.ASSIGN_PROMISE] = Route(partial(assign, give=handovers.assign_promise), Role.LEAD)
    router.actions[LeadAction.HAND_OVER] = Route(ask_whose, Role.LEAD)
    router.forms[LeadAction.HAND_OVER_FORM] = Route(hand_over, Role.LEAD)
    router.posts[LeadPost.HANDOVER] = render_handover


async def assign(asked: Interaction, *, give: Callable[..., Awaitable[None]]) -> None:
    try:
        await _require_agent(asked.bot, asked.value)
        await give(asked.bot.desk, asked.block_id.partition("/")[0], asked.value, by=asked.user)
    finally:
        await home.refresh(asked)


async def ask_whose(asked: Interaction) -> None:
    await asked.show(forms.handover_form(Place.of(asked.metadata)))


async def hand_over(asked: Interaction) -> Json:
    successor = asked.form["successor"]
    await _require_agent(asked.bot, successor)
    moved = await handovers.hand_over(asked.bot.desk, asked.form["owner"], successor, by=asked.user)
    await home.refresh(asked)
    return modal("Handed over", [section(f"{forms.workload(*moved)} went to {person(successor)}.")])


async def render_handover(bot: Bot, post: Post) -> Rendered:
    lead, threads, promises = post.ref.split("/")
    async with bot.desk.ledger.read() as tx:
        return forms.handover_message(await bot.name_of(tx, lead), int(threads), int(promises))


async def _require_agent(bot: Bot, user: str) -> None:
    """Slack's picker also offers apps, and people who don't work in support."""
    if user and await bot.access.role(user):
        info = (await bot.client.users_info(user=user))["user"]
        if not (info.get("is_bot") or info.get("deleted") or info.get("is_stranger")):
            return
    raise Refusal("Only an agent, a lead or an admin can own a thread or a promise.", field="successor")
