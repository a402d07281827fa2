"""The five-second brief: `/supportmind brief CUSTOMER`, and the same from an answer's menu."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from bot.features import briefs, customers
from bot.features.briefs import Brief, Impression
from handlers.card import AT_RISK_CONTACTS
from handlers.cautions import with_caution
from handlers.customers import bold_name
from handlers.promises import LIST_PAGE, promise_line
from handlers.slack.blocks import DIVIDER, actions, button, context, modal, section
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.text import Json, day, dotted, line
from memory.values import Customer

BRIEF_CHOICE = "brief"

TITLE = "Customer brief"
MOST_SHOWN = 3


def register(router: Router) -> None:
    router.choices[BRIEF_CHOICE] = Route(from_menu)
    router.commands["brief"] = Command(Route(from_command), "brief CUSTOMER", "says who they are, in five seconds")


async def from_menu(asked: Interaction) -> None:
    await _show(asked, await customers.of_answer(asked.bot.desk, asked.value))


async def from_command(asked: Interaction) -> None:
    await _show(asked, await customers.named(asked.bot.desk, asked.value))


async def _show(asked: Interaction, customer: Customer) -> None:
    """The ledger's part comes at once, and is read again once the model has written its own."""
    desk = asked.bot.desk
    await asked.loading(TITLE)
    brief = await briefs.view(desk, customer.key, by=asked.user)
    impression = Impression(missing="No model is set up (GROQ_API_KEY).")
    if desk.writer.has_model:
        await asked.show(brief_modal(brief, None, desk.timezone))
        impression = await briefs.impression(desk, customer.key)
        brief = await briefs.from_ledger(desk, customer.key)
    await asked.show(brief_modal(brief, impression, desk.timezone))


def brief_modal(brief: Brief, impression: Impression | None, zone: tzinfo) -> Json:
    """Without an `impression`, the model is still writing."""
    customer = brief.customer
    status = f"account *{line(customer.status, 40)}*" if customer.status else ""
    about = dotted(*(line(part, 50) for part in (customer.city, customer.plan, customer.router)), status)
    promises = [promise_line(one, brief.today) for one in brief.promises]
    recurring = [
        f"{line(group.tickets[0].problem, 100)} ({len(group.tickets)} times, {day(group.tickets[-1].at, zone)} to "
        f"{day(group.tickets[0].at, zone)})"
        for group in brief.recurring
    ]
    worked, failed = (
        [
            with_caution(f"{line(one.text, 140)} ({day(one.at, zone)})", brief.cautions[one.fix_id])
            for one in brief.tried
            if one.worked is how
        ]
        for how in (True, False)
    )
    latest = [dotted(day(one.at, zone), line(one.problem or one.text, 100)) for one in brief.tickets[:MOST_SHOWN]]
    parts = [
        "\n".join(filter(None, [bold_name(customer), about])),
        "\n".join(_warnings(brief, zone)),
        _bullet_list("📌 *Open promises*", promises, 8),
        _bullet_list("*How to talk to them*", [line(one.text, 160) for one in brief.preferences], 8),
        _bullet_list("*Recurring problems*", recurring),
        _bullet_list("*What worked*", worked),
        _bullet_list("*What didn't*", failed),
        _bullet_list("*Latest contacts*", latest),
    ]
    blocks = [section(part) for part in parts if part]
    nothing = {"open promises": promises, "preferences": brief.preferences, "recurring problems": recurring}
    if absent := [name for name, found in (nothing | {"tickets": latest}).items() if not found]:
        blocks.append(context(f"On record: no {', no '.join(absent)}."))
    blocks += [DIVIDER, *_impression_blocks(impression)]
    if impression:  # Not before: the model's part would replace the view that this button leads to.
        blocks.append(actions(button("Promises and preferences", LIST_PAGE, f"{customer.key}/0")))
    return modal(TITLE, blocks)


def _warnings(brief: Brief, zone: tzinfo) -> Iterator[str]:
    for group in brief.recurring[:MOST_SHOWN]:
        if group.recent >= AT_RISK_CONTACTS:
            problem = line(group.tickets[0].problem, 80)
            yield f"🚩 *Customer at risk:* {group.recent} contacts about “{problem}” in 90 days."
    if outage := brief.outage:
        yield f"🚧 *Outage in {line(outage.place, 80)}* since {day(outage.declared_at, zone)}"


def _bullet_list(title: str, lines: Sequence[str], most: int = MOST_SHOWN) -> str:
    more = [f"and {len(lines) - most} more"] if len(lines) > most else []
    return "\n• ".join([title, *lines[:most], *more]) if lines else ""


def _impression_blocks(impression: Impression | None) -> list[Json]:
    if impression is None:
        return [context("The model is reading their history for their mood…")]
    if not impression.lines:
        return [context(f"From the ledger alone, so without their mood. {line(impression.missing, 300)}")]
    return [
        section(_bullet_list("*The model's impression*", [line(one, 350) for one in impression.lines[:8]], 8)),
        context("Written from this customer's history. Everything above it is printed from the records."),
    ]
