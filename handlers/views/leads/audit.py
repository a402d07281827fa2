"""Flagging an answer, and auditing one."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from bot.features.reviews import Audit, Since
from handlers.card import answer_blocks, memory_blocks
from handlers.slack.blocks import (
    DIVIDER,
    actions,
    button,
    context,
    field,
    header,
    modal,
    pager,
    quoted,
    section,
    text_box,
)
from handlers.slack.text import Json, day, dotted, fit, line, moment, person
from handlers.views.leads.actions import LeadAction
from handlers.views.leads.changes import change_buttons, change_line
from handlers.views.leads.place import Names, Place
from memory.ledger.flags import Flag, Verdict
from memory.values import Answer, Evidence

TITLE = "Audit"
PAGE = 12


def flag_form(answer: Answer, item: Evidence | None) -> Json:
    about = quoted(fit(item.text, 600)) if item else context(f"The answer to “{line(answer.briefing.question)}”")
    reason = field("reason", "What is wrong?", text_box(multiline=True, limit=500), hint="A lead will review it.")
    place = Place(ref=f"{answer.id}/{item.number if item else ''}")
    title = "Flag a memory" if item else "Mark wrong"
    return place.screen(title, [about, reason], form=LeadAction.FLAG_FORM, submit="Flag")


def audit_modal(audit: Audit, names: Names, place: Place, page: int) -> Json:
    answer = audit.answer
    evidence = answer.briefing.evidence
    blocks = list(_opening(audit, names)) if page == 0 else []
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
        buttons += [button("See the change", LeadAction.IMPACT, one.batch) for one in since.corrections[-1:]]
        blocks += memory_blocks(item, names.urls, names.zone)
        blocks += [*([section("\n".join(notes))] if notes else []), *([actions(*buttons)] if buttons else []), DIVIDER]
    blocks += pager(LeadAction.AUDIT, answer.id, page, has_more=len(evidence) > (page + 1) * PAGE)
    here = place.but(back=("Audit", LeadAction.AUDIT, f"{answer.id}/{page}"))
    return modal(TITLE, blocks, metadata=here.metadata)


def _opening(audit: Audit, names: Names) -> Iterator[Json]:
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
    if flag.verdict is Verdict.HELPFUL:
        return f"👍 *Helpful*, said {who}"
    what = f"[{flag.number}] flagged" if flag.number else "Marked wrong"
    return f"🚩 *{what}* by {who}{' (reviewed)' if flag.reviewed_at else ''}: {line(flag.reason, 300)}"


def _numbers(numbers: Sequence[int]) -> str:
    return " ".join(f"[{number}]" for number in numbers)
