"""Correct, retract and undo; the answers that a memory reached; and the correction in their threads."""

from bot.features import corrections, reviews
from bot.features.post_kinds import LeadPost
from bot.features.reviews import Held
from handlers.leads import home
from handlers.leads.screens import Screen, names_for, opens, paged
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json
from handlers.views.leads import changes as views
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.place import Names, Place
from memory.ledger.posts import Post
from memory.values import Entry, ResolutionDraft


def register(router: Router) -> None:
    screens: dict[LeadAction, tuple[str, Screen]] = {
        LeadAction.LOOK: ("Correct or retract", look),
        LeadAction.CORRECT: ("Correct", correct_form),
        LeadAction.RETRACT: ("Retract", retract_form),
        LeadAction.ADD_FIX: ("Add a fix", add_fix_form),
        LeadAction.IMPACT: ("Change", impact),
        LeadAction.TELL_THREADS: ("Change", tell_threads),
        LeadAction.UNDO: ("Change", undo),
    }
    for action, (title, screen) in screens.items():
        router.actions[action] = Route(opens(title, screen), Role.LEAD)
    router.actions[LeadAction.KEEP_FIX] = Route(keep_fix, Role.LEAD)
    router.forms[LeadAction.CORRECT_FORM] = Route(correct, Role.LEAD)
    router.forms[LeadAction.RETRACT_FORM] = Route(retract, Role.LEAD)
    router.forms[LeadAction.ADD_FIX_FORM] = Route(add_fix, Role.LEAD)
    router.posts[LeadPost.CORRECTION] = render_correction


async def look(asked: Interaction, place: Place) -> Json:
    return views.sources_modal(*await _held(asked), place)


async def correct_form(asked: Interaction, place: Place) -> Json:
    return views.correct_form(*await _one_live(asked), place)


async def retract_form(asked: Interaction, place: Place) -> Json:
    return views.retract_form(*await _one_live(asked), place)


async def add_fix_form(_: Interaction, place: Place) -> Json:
    return views.add_fix_form(place)


async def correct(asked: Interaction) -> Json:
    source_id, revision = paged(Place.of(asked.metadata).ref)
    desk, reason = asked.bot.desk, asked.form["reason"]
    return await _changed(
        asked, await corrections.correct(desk, source_id, revision, _words(asked), reason, by=asked.user)
    )


async def retract(asked: Interaction) -> Json:
    source_id = Place.of(asked.metadata).ref
    return await _changed(
        asked, await corrections.retract(asked.bot.desk, source_id, asked.form["reason"], by=asked.user)
    )


async def add_fix(asked: Interaction) -> Json:
    fix, is_new = await corrections.add_fix(asked.bot.desk, _words(asked), by=asked.user)
    return views.added_modal(fix, Place.of(asked.metadata), is_new=is_new)


async def keep_fix(asked: Interaction) -> None:
    await corrections.keep_fix(asked.bot.desk, asked.value, by=asked.user)
    await home.refresh(asked)


async def impact(asked: Interaction, place: Place) -> Json:
    return await _impact(asked, place, *paged(asked.value))


async def tell_threads(asked: Interaction, place: Place) -> Json:
    await corrections.tell_threads(asked.bot.desk, asked.value, by=asked.user)
    return await _impact(asked, place, asked.value, 0)


async def undo(asked: Interaction, _: Place) -> Json:
    await corrections.undo(asked.bot.desk, asked.value, by=asked.user)
    return await _changed(asked, asked.value)


async def render_correction(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        told = await reviews.correction_for(tx, post.ref, post.ticket_id or "")
        return views.correction_message(told, await bot.name_of(tx, told.change.by)) if told else None


def _words(asked: Interaction) -> ResolutionDraft:
    return ResolutionDraft(asked.form.get("problem", ""), asked.form["text"], asked.form.get("router", ""))


async def _held(asked: Interaction) -> tuple[list[Held], Names]:
    found = await reviews.look_at(asked.bot.desk, asked.value.split(","), by=asked.user)
    return found, await names_for(asked.bot, [one.memory.ticket_id for one in found if isinstance(one.memory, Entry)])


async def _one_live(asked: Interaction) -> tuple[Held, Names]:
    found, names = await _held(asked)
    corrections.require_live(found[0].memory if found else None)
    return found[0], names


async def _changed(asked: Interaction, batch: str) -> Json:
    await home.refresh(asked)
    return await _impact(asked, Place.of(asked.metadata).but(ref=""), batch, 0)


async def _impact(asked: Interaction, place: Place, batch: str, page: int) -> Json:
    found = await reviews.impact(asked.bot.desk, batch, by=asked.user)
    ticket_ids = [use.ticket_id for use in found.uses[page * views.PAGE : (page + 1) * views.PAGE]]
    ticket_ids += [found.memory.ticket_id] if isinstance(found.memory, Entry) else []
    return views.impact_modal(found, await names_for(asked.bot, ticket_ids), place, page)
