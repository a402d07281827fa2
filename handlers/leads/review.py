"""Flagging an answer or a memory, and auditing an answer."""

from bot.features import reviews
from bot.features.records import stored_answer
from handlers.leads import home
from handlers.leads.screens import names_for, opens, paged
from handlers.slack.access import Role
from handlers.slack.blocks import note
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json
from handlers.views.leads import audit as views
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.place import Place
from memory.ledger.flags import Verdict

HELPFUL_CHOICE = "helpful"
WRONG_CHOICE = "wrong"
AUDIT_CHOICE = "audit"
FLAG_MEMORY = "memory.flag"


def register(router: Router) -> None:
    router.choices[HELPFUL_CHOICE] = Route(mark_helpful)
    router.choices[WRONG_CHOICE] = router.actions[FLAG_MEMORY] = Route(ask_why)
    router.forms[LeadAction.FLAG_FORM] = Route(flag)
    router.actions[LeadAction.CLOSE_FLAG] = Route(close_flag, Role.LEAD)
    router.choices[AUDIT_CHOICE] = router.actions[LeadAction.AUDIT] = Route(opens(views.TITLE, audit), Role.LEAD)


async def mark_helpful(asked: Interaction) -> None:
    await reviews.flag(asked.bot.desk, asked.value, None, Verdict.HELPFUL, "", by=asked.user)
    await asked.tell("Thanks. This answer is marked helpful.")


async def ask_why(asked: Interaction) -> None:
    answer_id, number = _flagged(asked.value)
    async with asked.bot.desk.ledger.read() as tx:
        answer = await stored_answer(tx, answer_id)
    await asked.show(views.flag_form(answer, reviews.memory_of(answer, number) if number else None))


async def flag(asked: Interaction) -> Json:
    answer_id, number = _flagged(Place.of(asked.metadata).ref)
    await reviews.flag(asked.bot.desk, answer_id, number, Verdict.WRONG, asked.form["reason"], by=asked.user)
    return note("Flagged", "Thanks. It is in the leads' review queue.")


async def close_flag(asked: Interaction) -> None:
    await reviews.close_flag(asked.bot.desk, asked.value, by=asked.user)
    await home.refresh(asked)


async def audit(asked: Interaction, place: Place) -> Json:
    answer_id, page = paged(asked.value)
    found = await reviews.audit_answer(asked.bot.desk, answer_id, by=asked.user)
    ticket_ids = [found.answer.ticket_id, *(item.ticket_id for item in found.answer.briefing.evidence)]
    return views.audit_modal(found, await names_for(asked.bot, ticket_ids), place, page)


def _flagged(ref: str) -> tuple[str, int | None]:
    answer_id, _, number = ref.partition("/")
    return answer_id, int(number) if number else None
