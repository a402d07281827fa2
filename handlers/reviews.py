"""Flagging an answer or a memory, and auditing an answer."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from bot.features import reviews
from bot.features.reviews import Audit, Since
from handlers.card import answer_blocks, memory_blocks
from handlers.cautions import with_caution
from handlers.corrections.views import IMPACT, change_buttons, change_line
from handlers.resolutions import RESOLVE
from handlers.slack.access import Role
from handlers.slack.blocks import (
    DIVIDER,
    actions,
    button,
    context,
    field,
    header,
    modal,
    note,
    pager,
    quoted,
    section,
    text_box,
)
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.screens import AUDIT, LONG_PAGE, SHORT_PAGE, Names, Page, Place, headline, listed, opens, paged
from handlers.slack.text import Json, day, dotted, fit, line, moment, person
from memory.ledger.flags import Flag, Rating
from memory.values import Answer, Evidence

HELPFUL_CHOICE = "helpful"
WRONG_CHOICE = "wrong"
AUDIT_CHOICE = "audit"
FLAG_MEMORY = "memory.flag"
FLAG_FORM = "flag.form"
CLOSE_FLAG = "flag.close"

TITLE = "Audit"
PAGE, SHADOW_PAGE = 12, 5


def register(router: Router) -> None:
    router.choices[HELPFUL_CHOICE] = Route(mark_helpful)
    router.choices[WRONG_CHOICE] = router.actions[FLAG_MEMORY] = Route(open_flag_form)
    router.forms[FLAG_FORM] = Route(flag)
    router.actions[CLOSE_FLAG] = Route(close_flag, Role.LEAD, changes_home=True)
    router.choices[AUDIT_CHOICE] = router.actions[AUDIT] = Route(opens(TITLE, show_audit), Role.LEAD)


async def mark_helpful(asked: Interaction) -> None:
    await reviews.flag(asked.bot.desk, asked.value, None, Rating.HELPFUL, "", by=asked.user)
    await asked.tell("Thanks. This answer is marked helpful.")


async def open_flag_form(asked: Interaction) -> None:
    await asked.show(flag_form(*await reviews.to_flag(asked.bot.desk, *_answer_and_number(asked.value))))


async def flag(asked: Interaction) -> Json:
    answer_id, number = _answer_and_number(Place.of(asked.metadata).ref)
    await reviews.flag(asked.bot.desk, answer_id, number, Rating.WRONG, asked.form["reason"], by=asked.user)
    return note("Flagged", "Thanks. It is in the leads' review queue.")


async def close_flag(asked: Interaction) -> None:
    await reviews.close_flag(asked.bot.desk, asked.value, by=asked.user)


async def show_audit(asked: Interaction, place: Place) -> Json:
    answer_id, page = paged(asked.value)
    audit = await reviews.audit_answer(asked.bot.desk, answer_id, by=asked.user)
    return audit_modal(audit, Names.of(asked.bot, audit.labels), place, page)


async def flags_section(page: Page) -> list[Json]:
    flags, names = page.show(await reviews.open_flags(page.bot.desk, page.window(SHORT_PAGE)))
    return listed("Flagged by agents", [block for one, item in flags for block in flag_row(one, item, names)])


async def answers_section(page: Page, *, shadow: bool = False) -> list[Json]:
    place, window = page.place, page.window(SHADOW_PAGE if shadow else LONG_PAGE)
    answers, names = page.show(
        await reviews.recent_answers(
            page.bot.desk, window, subject_key=place.customer, asked_by=place.agent, day=place.day, only_shadow=shadow
        )
    )
    rows: list[Json] = []
    for answer in answers:
        rows.append(answer_row(answer, names))
        if shadow:
            ticket_id = None if answer.briefing.project else answer.ticket_id
            resolve = [actions(button("Resolve", RESOLVE, ticket_id))] if ticket_id else []
            rows += [*answer_blocks(answer, names.zone), *resolve, DIVIDER]
    title = "What I would have answered" if shadow else "Recent answers"
    return listed(title, rows, empty="None.", above=page.filters)


def flag_row(flag: Flag, item: Evidence | None, names: Names) -> list[Json]:
    """`item` is the flagged memory, as the answer was given it. Without one, the answer itself was flagged."""
    said = (f"{headline(item.problem)} → {item.fix}" if item.fix else item.text) if item else flag.question
    lines = [
        dotted(names.about(flag.subject_key, flag.ticket_id), moment(flag.at, names.zone)),
        f"🚩 {person(flag.by)} flagged {'a memory' if item else 'the answer'}: *{line(flag.reason, 300)}*",
        with_caution(f"“{line(said, 300)}”", *([item.caution] if item else [])),
    ]
    buttons = [button("Audit", AUDIT, flag.answer_id), *(change_buttons(item) if item else [])]
    return [section("\n".join(lines)), actions(*buttons, button("Mark reviewed", CLOSE_FLAG, flag.id))]


def answer_row(answer: Answer, names: Names) -> Json:
    briefing = answer.briefing
    related = sum(item.related for item in briefing.evidence)
    basis = f"memory {briefing.memory}" if briefing.memory != "ok" else "from memory" if related else "nothing relevant"
    about = names.about(reviews.subject_of(answer), answer.ticket_id)
    title = dotted(
        about, person(answer.asked_by), moment(answer.at, names.zone), basis, "shadow" if answer.shadow else ""
    )
    return section(f"{title}\n“{line(briefing.question, 160)}”", button("Audit", AUDIT, answer.id))


def flag_form(answer: Answer, item: Evidence | None) -> Json:
    about = quoted(fit(item.text, 600)) if item else context(f"The answer to “{line(answer.briefing.question)}”")
    reason = field("reason", "What is wrong?", text_box(multiline=True, limit=500), hint="A lead will review it.")
    place = Place(ref=f"{answer.id}/{item.number if item else ''}")
    title = "Flag a memory" if item else "Mark wrong"
    return place.screen(title, [about, reason], form=FLAG_FORM, submit="Flag")


def audit_modal(audit: Audit, names: Names, place: Place, page: int) -> Json:
    answer = audit.answer
    evidence = answer.briefing.memories
    blocks = list(_summary_blocks(audit, names)) if page == 0 else []
    blocks.append(header("Evidence, as it was then"))
    if not evidence:
        blocks.append(
            context(f"None. Memory was {'searched' if answer.briefing.memory == 'ok' else answer.briefing.memory}.")
        )
    for item in evidence[page * PAGE : (page + 1) * PAGE]:
        since = audit.since[item.number]
        notes = [_flag_line(one, names.zone) for one in audit.flags if one.number == item.number][-5:]
        notes += _since_lines(since, names.zone)
        buttons = change_buttons(item) if since.live else []
        buttons += [button("See the change", IMPACT, one.batch) for one in since.corrections[-1:]]
        blocks += memory_blocks(item, names.urls, names.zone)
        blocks += [*([section("\n".join(notes))] if notes else []), *([actions(*buttons)] if buttons else []), DIVIDER]
    blocks += pager(AUDIT, answer.id, page, has_more=len(evidence) > (page + 1) * PAGE)
    here = place.but(back=("Audit", AUDIT, f"{answer.id}/{page}"))
    return modal(TITLE, blocks, metadata=here.metadata)


def _summary_blocks(audit: Audit, names: Names) -> Iterator[Json]:
    answer, zone = audit.answer, names.zone
    reply, timings = answer.reply, answer.timings
    asker = f"by {person(answer.asked_by)} " if answer.asked_by else ""
    shadow = "shadow answer, not posted" if answer.shadow else ""
    yield section(dotted(f"*Asked* {asker}on {moment(answer.at, zone)}", names.ticket(answer.ticket_id), shadow))
    yield quoted(answer.briefing.question)
    notes = [_flag_line(one, zone) for one in audit.flags][-5:]
    if changed := _numbers([number for number, since in audit.since.items() if _has_changed(since)]):
        notes.append(f"✏️ *Changed since this answer:* {changed}")
    if notes:
        yield section("\n".join(notes))
    yield header("The answer")
    yield from answer_blocks(answer, zone)
    yield header("How it was written")
    model = line(reply.model, 60) + (" (the fallback)" if reply.fell_back else "") if reply.model else "none"
    cited = _numbers([item.number for item in answer.briefing.evidence if item.cited])
    lines = [
        f"*Model:* {model}",
        f"*Timings:* recall {timings.recall_ms:,} ms · model {timings.model_ms:,} ms · total {timings.total_ms:,} ms",
        f"*Cited:* {cited or 'nothing'}",
        f"*Removed by the citation check:*{'' if reply.removed else ' nothing'}",
        *(f"• “{line(one.text, 160)}” ({line(one.reason, 100)})" for one in reply.removed[:9]),
    ]
    yield section("\n".join(lines))


def _has_changed(since: Since) -> bool:
    return since.edited or since.gone or any(not one.undone_at for one in since.corrections)


def _since_lines(since: Since, zone: tzinfo) -> list[str]:
    lines = [change_line(one, zone) for one in since.corrections[-3:]]
    if since.gone:
        return [*lines, "✏️ *Deleted since*, in whole or in part."]
    return [*lines, "✏️ *Edited since*, by its author or an import."] if since.edited else lines


def _flag_line(flag: Flag, zone: tzinfo) -> str:
    who = f"{person(flag.by)} on {day(flag.at, zone)}"
    if flag.verdict is Rating.HELPFUL:
        return f"👍 *Helpful*, said {who}"
    what = f"[{flag.number}] flagged" if flag.number else "Marked wrong"
    return f"🚩 *{what}* by {who}{' (reviewed)' if flag.reviewed_at else ''}: {line(flag.reason, 300)}"


def _numbers(numbers: Sequence[int]) -> str:
    return " ".join(f"[{number}]" for number in numbers)


def _answer_and_number(ref: str) -> tuple[str, int | None]:
    answer_id, _, number = ref.partition("/")
    return answer_id, int(number) if number else None
