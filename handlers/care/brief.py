"""`/supportmind brief CUSTOMER`, and the same from an answer's menu."""

from bot.features import briefs
from bot.features.briefs import Impression
from bot.understand.identity import one_customer
from handlers.actions import Choice
from handlers.care.subject import customer_of_answer
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.views.care.brief import TITLE, brief_modal
from memory.ledger import audit
from memory.values import Customer


def register(router: Router) -> None:
    router.choices[Choice.BRIEF] = Route(from_menu)
    router.commands["brief"] = Command(Route(from_command), "brief CUSTOMER", "says who they are, in five seconds")


async def from_menu(asked: Interaction) -> None:
    await _show(asked, await customer_of_answer(asked))


async def from_command(asked: Interaction) -> None:
    async with asked.bot.desk.ledger.read() as tx:
        customer = await one_customer(tx, asked.value)
    await _show(asked, customer)


async def _show(asked: Interaction, customer: Customer) -> None:
    """The ledger's part comes at once, and is read again once the model has written its own."""
    desk = asked.bot.desk
    await asked.loading(TITLE)
    async with desk.ledger.write() as tx:
        await audit.record(tx, asked.user, "brief.viewed", customer.key, subject_key=customer.key)
    impression = Impression(missing="No model is set up (GROQ_API_KEY).")
    if desk.writer.has_model:
        await asked.show(brief_modal(await briefs.from_ledger(desk, customer.key), None, desk.timezone))
        impression = await briefs.impression(desk, customer.key)
    await asked.show(brief_modal(await briefs.from_ledger(desk, customer.key), impression, desk.timezone))
