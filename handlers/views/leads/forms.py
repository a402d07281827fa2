"""Changing a thread's customer, merging, outages and handing over: their forms, and what they post."""

from datetime import tzinfo

from handlers.customers import customer_label, customer_search
from handlers.slack.blocks import Rendered, context, field, section, text_box, user_box
from handlers.slack.text import Json, dotted, line, moment
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.place import Place, counted
from memory.values import Customer, Outage


def change_customer_form(ticket_id: str, current: Customer) -> Json:
    blocks = [
        section(f"This thread is filed under *{line(current.label)}*."),
        field("customer", "The right customer", customer_search()),
        context("What the thread taught moves to them. I delete my earlier replies in it, and answer again."),
    ]
    return Place(ref=ticket_id).screen("Change customer", blocks, form=LeadAction.CHANGE_CUSTOMER_FORM, submit="Move")


def moved_message(customer: Customer, mover: str) -> Rendered:
    said = f"{line(mover, 80)} moved this thread to *{line(customer.label)}*, so I deleted my earlier replies."
    return Rendered("Customer changed", [context(said)])


def merge_form(place: Place) -> Json:
    blocks = [
        context("For two records of one person. You will see both before anything is merged."),
        field("duplicate", "The duplicate", customer_search()),
        field("kept", "The record to keep", customer_search()),
    ]
    return place.screen("Merge two records", blocks, form=LeadAction.MERGE_FORM, submit="Next")


def merge_confirmation(duplicate: Customer, kept: Customer, place: Place) -> Json:
    blocks = [
        section(f"*The duplicate*\n{_details(duplicate)}"),
        section(f"*The record to keep*\n{_details(kept)}"),
        section(
            "Its tickets, promises and preferences move to the record you keep, and its ID, phone and e-mail will find "
            "that record. *This can't be undone.*"
        ),
    ]
    place = place.but(ref=f"{duplicate.key}/{kept.key}")
    return place.screen("Merge two records", blocks, form=LeadAction.MERGE_CONFIRMED, submit="Merge")


def outage_form(place: Place, where: str = "") -> Json:
    hint = "As customers' records spell it. Write “area, city” if two cities have such an area."
    blocks = [
        field("place", "City or area", text_box(where, limit=200), hint=hint),
        field("note", "Note for agents", text_box(limit=300), optional=True, hint="The cause, and when it should end."),
        context("Until you clear it, answers for customers there say so in place of router steps."),
    ]
    return place.screen("Declare an outage", blocks, form=LeadAction.OUTAGE_FORM, submit="Declare")


def outage_over_message(outage: Outage, zone: tzinfo) -> Rendered:
    when = f" as of {moment(outage.cleared_at, zone)}" if outage.cleared_at else ""
    said = f"✅ *The outage in {line(outage.place, 80)} is over*{when}. If the problem is still there, mention me."
    return Rendered("The outage is over", [section(said)])


def handover_form(place: Place) -> Json:
    blocks = [
        context("Moves all of one person's open threads and open promises to another, who gets a direct message."),
        field("owner", "From", user_box(place.agent)),
        field("successor", "To", user_box()),
    ]
    return place.screen("Hand over a shift", blocks, form=LeadAction.HAND_OVER_FORM, submit="Hand over")


def workload(threads: int, promises: int) -> str:
    return " and ".join(counted(n, thing) for n, thing in ((threads, "thread"), (promises, "promise")) if n)


def handover_message(lead: str, threads: int, promises: int) -> Rendered:
    said = f"handed you {workload(threads, promises)}"
    return Rendered(f"{lead} {said}", [section(f"{line(lead, 80)} {said}. See my *Home* tab.")])


def _details(customer: Customer) -> str:
    rest = dotted(*(line(one, 80) for one in (customer.email, customer.plan, customer.router)))
    return f"{line(customer_label(customer))}\n{rest}".strip()
