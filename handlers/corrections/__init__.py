"""Correct, retract and undo; the answers that a memory reached; and the correction in their threads."""

from bot.features import corrections
from bot.features.fields import product_label
from bot.features.lists import Window
from handlers.corrections import views
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.screens import LONG_PAGE, SHORT_PAGE, Names, Page, Place, Screen, listed, opens, paged
from handlers.slack.text import Json
from memory.ledger.posts import Post
from memory.values import ResolutionDraft, Risk


def register(router: Router) -> None:
    screens: dict[str, tuple[str, Screen]] = {
        views.LOOK: ("Correct or retract", show_sources),
        views.CORRECT: ("Correct", correct_form),
        views.RETRACT: ("Retract", retract_form),
        views.ADD_FIX: ("Add a fix", add_fix_form),
        views.IMPACT: ("Change", show_impact),
        views.TELL_THREADS: ("Change", tell_threads),
    }
    for action, (title, screen) in screens.items():
        router.actions[action] = Route(opens(title, screen), Role.LEAD)
    router.actions[views.UNDO] = Route(opens("Change", undo), Role.LEAD, changes_home=True)
    router.actions[views.KEEP_FIX] = Route(keep_fix, Role.LEAD, changes_home=True)
    router.forms[views.CORRECT_FORM] = Route(correct, Role.LEAD, changes_home=True)
    router.forms[views.RETRACT_FORM] = Route(retract, Role.LEAD, changes_home=True)
    router.forms[views.ADD_FIX_FORM] = Route(add_fix, Role.LEAD, changes_home=True)
    router.posts[corrections.CORRECTION_POST] = render_correction


async def show_sources(asked: Interaction, place: Place) -> Json:
    found = await corrections.look_at(asked.bot.desk, asked.value.split(","), by=asked.user)
    return views.sources_modal([(held, Names.of(asked.bot, held.labels)) for held in found], place)


async def correct_form(asked: Interaction, place: Place) -> Json:
    held = await corrections.look_at_live(asked.bot.desk, asked.value, by=asked.user)
    return views.correct_form(held, Names.of(asked.bot, held.labels), place, await product_label(asked.bot.desk))


async def retract_form(asked: Interaction, place: Place) -> Json:
    held = await corrections.look_at_live(asked.bot.desk, asked.value, by=asked.user)
    return views.retract_form(held, Names.of(asked.bot, held.labels), place)


async def add_fix_form(asked: Interaction, place: Place) -> Json:
    return views.add_fix_form(place, await product_label(asked.bot.desk))


async def correct(asked: Interaction) -> Json:
    place, reason = Place.of(asked.metadata), asked.form["reason"]
    source_id, revision = paged(place.ref)
    desk, words = asked.bot.desk, _draft(asked)
    batch = await corrections.correct(desk, source_id, revision, words, reason, by=asked.user, risk=_risk(asked))
    return await _impact_modal(asked, place, batch)


async def retract(asked: Interaction) -> Json:
    place, withhold = Place.of(asked.metadata), bool(asked.form.get("withhold"))
    batch = await corrections.retract(asked.bot.desk, place.ref, asked.form["reason"], by=asked.user, withhold=withhold)
    return await _impact_modal(asked, place, batch)


async def add_fix(asked: Interaction) -> Json:
    fix, is_new = await corrections.add_fix(asked.bot.desk, _draft(asked), by=asked.user, risk=_risk(asked))
    return views.added_modal(fix, Place.of(asked.metadata), is_new=is_new)


async def keep_fix(asked: Interaction) -> None:
    await corrections.keep_fix(asked.bot.desk, asked.value, by=asked.user)


async def show_impact(asked: Interaction, place: Place) -> Json:
    return await _impact_modal(asked, place, *paged(asked.value))


async def tell_threads(asked: Interaction, place: Place) -> Json:
    await corrections.tell_threads(asked.bot.desk, asked.value, by=asked.user)
    return await _impact_modal(asked, place, asked.value)


async def undo(asked: Interaction, place: Place) -> Json:
    await corrections.undo(asked.bot.desk, asked.value, by=asked.user)
    return await _impact_modal(asked, place, asked.value)


async def render_correction(bot: Bot, post: Post) -> Rendered | None:
    erratum = await corrections.erratum(bot.desk, post.ref, post.ticket_id or "")
    return views.correction_message(erratum) if erratum else None


async def failing_section(page: Page) -> list[Json]:
    fixes, _ = page.show(await corrections.failing_fixes(page.bot.desk, page.window(SHORT_PAGE)))
    return listed("Fixes that keep failing", [block for fix in fixes for block in views.failing_row(fix)])


async def changes_section(page: Page) -> list[Json]:
    changes, names = page.show(await corrections.recent_changes(page.bot.desk, page.window(LONG_PAGE)))
    rows = [views.change_row(change, memory, names) for change, memory in changes]
    return listed("Corrections and retractions", rows, empty="None yet. Audit an answer to make one.")


def _draft(asked: Interaction) -> ResolutionDraft:
    form = asked.form
    return ResolutionDraft(form.get("problem", ""), form["text"], form.get("router", ""), caveat=form.get("caveat", ""))


def _risk(asked: Interaction) -> Risk | None:
    return next((risk for risk in Risk if risk == asked.form.get("risk")), None)


async def _impact_modal(asked: Interaction, place: Place, batch: str, page: int = 0) -> Json:
    impact = await corrections.impact(asked.bot.desk, batch, Window(page, LONG_PAGE), by=asked.user)
    return views.impact_modal(impact, Names.of(asked.bot, impact.page.labels), place.but(ref=""), page)
