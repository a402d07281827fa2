"""Outages, incidents and known issues: the alarm, the leads' forms, and what threads are told."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, tzinfo

from bot.desk import Refusal
from bot.features import alarms, incidents
from bot.features.incidents import Listed
from handlers.slack.access import Role
from handlers.slack.blocks import (
    Rendered,
    actions,
    button,
    context,
    field,
    header,
    note,
    option,
    pager,
    quoted,
    section,
    select,
    text_box,
)
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router, Work
from handlers.slack.screens import LONG_PAGE, Page, Place, opens, paged
from handlers.slack.text import Json, counted, day, dotted, duration, line, link, moment
from memory.ledger.jobs import Job
from memory.ledger.posts import Post
from memory.values import Customer
from memory.values.incidents import Incident, IncidentKind, Sighting

DECLARE_OUTAGE = "outage.declare"
OUTAGE_FORM = "outage.declare.form"
CLEAR_OUTAGE = "outage.clear"
OPEN_SUSPECTED = "incident.open"
SHOW_INCIDENT = "incident.show"
EDIT_INCIDENT = "incident.edit"
INCIDENT_FORM = "incident.form"
CLOSE_INCIDENT = "incident.close"
CLOSE_FORM = "incident.close.form"
REMOVE_CASE = "incident.remove"

MOST_LISTED, MOST_IN_ALARM = 30, 10
NEW = "new"
KINDS = {IncidentKind.INCIDENT: "Incident", IncidentKind.KNOWN_ISSUE: "Known issue", IncidentKind.OUTAGE: "Outage"}


def register(router: Router) -> None:
    router.commands["outage"] = Command(
        Route(command, Role.LEAD), "outage [clear] PLACE", "declares or clears an outage"
    )
    router.commands["incident"] = Command(
        Route(incident_command, Role.LEAD), "incident [DESCRIPTION]", "opens an incident or a known issue"
    )
    router.actions[DECLARE_OUTAGE] = Route(open_form, Role.LEAD)
    router.forms[OUTAGE_FORM] = Route(declare, Role.LEAD, changes_home=True)
    router.actions[CLEAR_OUTAGE] = Route(clear, Role.LEAD, changes_home=True)
    router.actions[OPEN_SUSPECTED] = Route(open_suspected, Role.LEAD, changes_home=True)
    screens = {SHOW_INCIDENT: show, EDIT_INCIDENT: edit_form, CLOSE_INCIDENT: close_form, REMOVE_CASE: remove}
    for action, screen in screens.items():
        router.actions[action] = Route(opens("Incident", screen), Role.LEAD)
    router.forms[INCIDENT_FORM] = Route(save, Role.LEAD, changes_home=True)
    router.forms[CLOSE_FORM] = Route(close, Role.LEAD, changes_home=True)
    router.posts[incidents.OUTAGE_OVER_POST] = render_over
    router.posts[incidents.GOES_ON_POST] = render_goes_on
    router.posts[alarms.ALARM_POST] = render_alarm
    router.jobs[alarms.WATCH] = Work(watch, live=1, periodic=True)
    router.jobs[alarms.RECONCILE] = Work(reconcile, live=1, periodic=True)
    router.jobs[incidents.RESOLVE_ALL] = Work(resolve_all)


async def command(asked: Interaction) -> None:
    first, _, place = asked.value.partition(" ")
    if first.casefold() != "clear":
        await asked.show(outage_form(Place(), asked.value))
        return
    meant, told = await incidents.clear_outage_in(asked.bot.desk, place.strip(), by=asked.user)
    await asked.tell(f"The outage in {meant.place} is cleared. I'm telling {counted(told, 'thread')}.")


async def open_form(asked: Interaction) -> None:
    await asked.show(outage_form(Place.of(asked.metadata)))


async def declare(asked: Interaction) -> Json:
    form = asked.form
    made, covered = await incidents.declare_outage(asked.bot.desk, form["place"], form["note"], by=asked.user)
    ending = "Clear it under Controls in App Home, or with `/supportmind outage clear`."
    return note("Outage declared", f"The outage in {made.place} covers {counted(covered, 'customer')}. {ending}")


async def clear(asked: Interaction) -> None:
    await incidents.close(asked.bot.desk, asked.value, by=asked.user)


async def incident_command(asked: Interaction) -> None:
    await asked.show(incident_form(Place(), replace(_blank(), note=asked.value)))


async def open_suspected(asked: Interaction) -> None:
    await incidents.open_suspected(asked.bot.desk, asked.value, by=asked.user)


async def show(asked: Interaction, place: Place) -> Json:
    return await _incident_modal(asked, place, *paged(asked.value))


async def edit_form(asked: Interaction, place: Place) -> Json:
    return incident_form(place, _blank() if asked.value == NEW else (await _listed(asked, asked.value)).incident)


async def save(asked: Interaction) -> Json:
    form, place = asked.form, Place.of(asked.metadata)
    words = {name: form[name] for name in ("note", "workaround", "link", "place", "plan", "product")}
    given = replace(_blank(), id=place.ref, kind=IncidentKind(form["kind"]), **words)  # type: ignore[arg-type]
    saved = await incidents.save(asked.bot.desk, given, form["add"].replace(",", " ").split(), by=asked.user)
    return await _incident_modal(asked, place.but(ref=""), saved.id)


async def remove(asked: Interaction, place: Place) -> Json:
    incident_id, _, case_id = asked.value.partition("/")
    await incidents.remove(asked.bot.desk, incident_id, case_id, by=asked.user)
    return await _incident_modal(asked, place, incident_id)


async def close_form(asked: Interaction, place: Place) -> Json:
    found = await _listed(asked, asked.value)
    hint = "Leave it empty to keep the threads open. A help desk's tickets are never changed."
    at, newest = datetime.now(UTC), found.cases[-LONG_PAGE:]
    blocks = [
        section(dotted(title(found.incident), counted(len(found.cases), "ticket"))),
        *(section(sighting_line(one, at, asked.bot.thread_url(one.ticket))) for one in newest),
        context(
            "Each of its threads is told, with a draft for that customer. They were matched by their wording, so "
            "first remove any that doesn't belong, under Incidents in App Home."
        ),
        field("fix", "Resolve them all with this fix", text_box(multiline=True), optional=True, hint=hint),
    ]
    return place.but(ref=asked.value).screen("Close", blocks, form=CLOSE_FORM, submit="Close it")


async def close(asked: Interaction) -> Json:
    told = await incidents.close(asked.bot.desk, Place.of(asked.metadata).ref, asked.form["fix"], by=asked.user)
    return note("Closed", f"It is closed. I'm telling {counted(told, 'thread')}.")


async def watch(bot: Bot, _: Job) -> float:
    return await alarms.watch(bot.desk, bot.access.channels)


async def reconcile(bot: Bot, _: Job) -> float:
    return await alarms.reconcile(bot.desk)


async def resolve_all(bot: Bot, job: Job) -> None:
    await incidents.resolve_all(bot.desk, job)


async def render_over(bot: Bot, post: Post) -> Rendered | None:
    incident, customer = await incidents.ending_of(bot.desk, post)
    return over_message(incident, customer, bot.desk.timezone) if incident else None


async def render_goes_on(bot: Bot, post: Post) -> Rendered | None:
    outage, _ = await incidents.ending_of(bot.desk, post)
    if outage is None:
        return None
    said = f"🚧 One outage here is cleared, but *the one in {line(outage.place, 80)} goes on*. I'll say when it ends."
    return Rendered("Another outage goes on", [section(said)])


async def render_alarm(bot: Bot, post: Post) -> Rendered | None:
    found = await incidents.listed(bot.desk, post.ref)
    if found is None:
        return None
    incident, cases = found.incident, found.cases
    count = counted(len({one.ticket.subject_key for one in cases}), "customer")
    is_suspected = incident.kind is IncidentKind.SUSPECTED
    heading = f"📣 *{count} may have the same problem:* {line(incident.note, 300)}" if is_suspected else title(incident)
    rows = [f"• {sighting_line(one, None, bot.thread_url(one.ticket))}" for one in cases[:MOST_IN_ALARM]]
    rows += [f"• and {more} more"] if (more := len(cases[MOST_IN_ALARM:])) else []
    ending = context("A lead has dismissed this." if is_suspected else "✅ It is closed.")
    blocks = [section("\n".join([heading, *rows])), ending if incident.cleared_at else actions(*_buttons(incident))]
    return Rendered("Several customers may have the same problem", blocks)


async def controls_section(page: Page) -> list[Json]:
    declared, zone = await incidents.all_listed(page.bot.desk), page.bot.desk.timezone
    blocks = [header("Outages and incidents")]
    for one in declared[:MOST_LISTED]:
        since = f"{title(one.incident)} since {moment(one.incident.declared_at, zone)}"
        is_outage = one.incident.kind is IncidentKind.OUTAGE
        said = dotted(since, line(one.incident.note, 300) if is_outage else "", counted(len(one.cases), "ticket"))
        label, action = ("Clear", CLEAR_OUTAGE) if is_outage else ("Open", SHOW_INCIDENT)
        blocks.append(section(said, button(label, action, one.incident.id)))
        blocks += [actions(button("Its tickets", SHOW_INCIDENT, one.incident.id))] if is_outage and one.cases else []
    hint = "Closing one tells the threads that it reached." if declared else "None is declared."
    buttons = actions(button("Declare an outage", DECLARE_OUTAGE), button("New incident", EDIT_INCIDENT, NEW))
    return [*blocks, context(hint), buttons]


def title(incident: Incident) -> str:
    if incident.kind is IncidentKind.OUTAGE:
        return f"🚧 *Outage in {line(incident.place, 80)}*"
    return f"🚧 *{KINDS.get(incident.kind, 'Suspected')}:* {line(incident.note, 300)}"


def notice(incident: Incident, zone: tzinfo) -> str:
    """What a matching thread is told first."""
    since = f"since {day(incident.declared_at, zone)}"
    said = f"{title(incident)} ({since})"
    if incident.kind is IncidentKind.OUTAGE:
        said = f"{title(incident)} {since}" + (f": {line(incident.note, 300)}" if incident.note else "")
    said = dotted(said, link(incident.link, "details") if incident.link else "")
    return f"{said}\n*Workaround:* {line(incident.workaround, 600)}" if incident.workaround else said


def sighting_line(seen: Sighting, at: datetime | None, thread_url: str | None = None) -> str:
    """Its number, its account and its age `at` that time: never its words."""
    ticket = seen.ticket
    age = f"opened {duration(max(at, ticket.opened_at) - ticket.opened_at)} ago" if at else ""
    return dotted(link(ticket.url or thread_url, ticket.ref), line(seen.account, 80), age)


def outage_form(place: Place, where: str = "") -> Json:
    hint = "As customers' records spell it. Write “area, city” if two cities have such an area."
    blocks = [
        field("place", "City or area", text_box(where, limit=200), hint=hint),
        field("note", "Note for agents", text_box(limit=300), optional=True, hint="The cause, and when it should end."),
        context("Until you clear it, answers for customers there say so in place of steps."),
    ]
    return place.screen("Declare an outage", blocks, form=OUTAGE_FORM, submit="Declare")


def incident_form(place: Place, incident: Incident) -> Json:
    kind = incident.kind if incident.kind in KINDS else IncidentKind.INCIDENT
    hint = "As customers would put it: threads are matched to these words. Customers' names are taken out."
    blocks = [
        field("kind", "Kind", select("Kind", "value", [option(label, one) for one, label in KINDS.items()], kind)),
        field("note", "Description", text_box(incident.note, limit=300), optional=True, hint=hint),
        field("workaround", "Workaround", text_box(incident.workaround, multiline=True, limit=600), optional=True),
        field("link", "Link", text_box(incident.link, limit=500), optional=True),
        field("place", "Only in this city or area", text_box(incident.place, limit=200), optional=True),
        field("plan", "Only on this plan", text_box(incident.plan, limit=200), optional=True),
        field("product", "Only with this product", text_box(incident.product, limit=200), optional=True),
        field("add", "Add tickets", text_box(limit=500), optional=True, hint="Their numbers, such as SM-12."),
    ]
    return place.but(ref=incident.id).screen("Incident", blocks, form=INCIDENT_FORM)


def over_message(incident: Incident, customer: Customer | None, zone: tzinfo) -> Rendered:
    """The draft quotes no description or fix, since those were written for agents."""
    is_outage = incident.kind is IncidentKind.OUTAGE
    what = f"outage in {incident.place}" if is_outage else KINDS[incident.kind].lower()
    when = f" as of {moment(incident.cleared_at, zone)}" if incident.cleared_at else ""
    about = "" if is_outage else f": {line(incident.note.rstrip('.'), 300)}"
    said = f"✅ *The {line(what, 100)} is over*{when}{about}. If the problem is still there, mention me."
    draft = (
        f"Hello{f' {customer.name}' if customer and customer.name else ''},\n\n"
        f"The {what if is_outage else 'problem that you reported'} has been fixed on our side. We are sorry for the "
        "trouble.\n\nIf anything still isn't working, reply to this message and let us know."
    )
    blocks = [section(said), context("A draft for the customer, to read over and copy:"), quoted(draft)]
    return Rendered("The outage is over" if is_outage else "The incident is over", blocks)


def _buttons(incident: Incident) -> Sequence[Json]:
    if incident.kind is IncidentKind.SUSPECTED:
        opening = button("Open an incident", OPEN_SUSPECTED, incident.id, "primary")
        return opening, button("Edit first", EDIT_INCIDENT, incident.id), button("Dismiss", CLEAR_OUTAGE, incident.id)
    return button("Edit", EDIT_INCIDENT, incident.id), button("Close…", CLOSE_INCIDENT, incident.id)


def _blank() -> Incident:
    return Incident("", "", "", "", datetime.now(UTC), kind=IncidentKind.INCIDENT)


async def _listed(asked: Interaction, incident_id: str) -> Listed:
    if (found := await incidents.listed(asked.bot.desk, incident_id, by=asked.user)) is None:
        raise Refusal("This incident is no longer held.")
    return found


async def _incident_modal(asked: Interaction, place: Place, incident_id: str, page: int = 0) -> Json:
    found, bot = await _listed(asked, incident_id), asked.bot
    incident, shown = found.incident, found.cases[page * LONG_PAGE :]
    scope = dotted(*(line(one, 80) for one in (incident.place, incident.plan, incident.product)))
    blocks = [section(notice(incident, bot.desk.timezone)), context(f"Scope: {scope or 'every customer'}")]
    blocks += [context("It is closed.") if incident.cleared_at else actions(*_buttons(incident))]
    blocks.append(header(counted(len(found.cases), "ticket")))
    for one in shown[:LONG_PAGE]:
        said = sighting_line(one, datetime.now(UTC), bot.thread_url(one.ticket))
        blocks.append(section(said, button("Remove", REMOVE_CASE, f"{incident.id}/{one.ticket.id}")))
    return place.screen("Incident", blocks + pager(SHOW_INCIDENT, incident.id, page, has_more=len(shown) > LONG_PAGE))
