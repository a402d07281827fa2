"""What an answer says, without buttons: short enough for a phone's screen. Show memories has the rest."""

from collections.abc import Iterator, Mapping
from datetime import tzinfo

from handlers import projects
from handlers.customers import bold_name
from handlers.promises import promise_line
from handlers.slack.blocks import context, quoted, section
from handlers.slack.text import Json, day, dotted, line, link
from handlers.verdicts import track_record
from memory.values import Answer, Briefing, Evidence, EvidenceKind, MemoryState, Step, SubjectKind

AT_RISK_CONTACTS = 3
MOST_SHOWN = 3
MOST_PROMISES = 8
_BANKS = {
    SubjectKind.CUSTOMER: "Customer's bank",
    SubjectKind.PLAYBOOK: "Playbook",
    SubjectKind.PROJECT: "Project's bank",
}


def answer_blocks(answer: Answer, zone: tzinfo) -> list[Json]:
    """What the answer says, without its buttons."""
    briefing = answer.briefing
    sections = [
        _subject_line(answer),
        _promises(briefing),
        "\n".join(_warnings(briefing, zone)),
        "*Already tried:* " + "; ".join(line(step, 90) for step in briefing.tried) if briefing.tried else "",
    ]
    blocks = [section(text) for text in sections if text]
    if briefing.project and briefing.history:
        blocks += projects.memory_blocks(answer, zone)
    else:
        blocks += [section(steps)] if (steps := _steps(answer)) else []
        blocks += [context(text) for text in (_history(answer, zone), _playbook(answer, zone)) if text]
    return [*blocks, context(dotted(*_footnotes(answer)))]


def memory_blocks(item: Evidence, links: Mapping[str, str], zone: tzinfo) -> list[Json]:
    """One frozen memory: its bank, kind, date and source, whether it was cited, and its text."""
    source = link(links.get(item.ticket_id or ""), f"ticket {item.ticket_ref}") if item.ticket_ref else ""
    use = "✅ *cited*" if item.cited else "not cited" if item.related else "background, not cited"
    title = dotted(f"*[{item.number}] {_BANKS[item.bank]}*", item.kind, day(item.at, zone), source, use)
    blocks = [section(title), quoted(item.text)]
    return [*blocks, context(dotted(line(item.router, 60), track_record(item.record)))] if item.record else blocks


def _subject_line(answer: Answer) -> str:
    briefing = answer.briefing
    if briefing.project:
        return f"*Project {line(briefing.project.name, 80)}*"
    customer = briefing.customer
    if customer is None:
        why = "I'm not sure which customer this is" if answer.candidates else "I don't know which customer this is"
        return f"*Playbook only.* {why}, so nobody's history was used."
    status = ""
    if customer.status:
        status = f"account *{line(customer.status, 40)}*" + (
            f" as of {day(customer.status_on)}" if customer.status_on else ""
        )
    return dotted(bold_name(customer), line(customer.plan, 50), line(customer.router, 50), status)


def _promises(briefing: Briefing) -> str:
    if not briefing.promises:
        return ""
    lines = [f"• {promise_line(promise, briefing.today)}" for promise in briefing.promises[:MOST_PROMISES]]
    if more := len(briefing.promises[MOST_PROMISES:]):
        lines.append(f"• and {more} more, in the menu under Promises")
    return "\n".join([f"📌 *Open promise{'s' if len(lines) > 1 else ''}*", *lines])


def _warnings(briefing: Briefing, zone: tzinfo) -> Iterator[str]:
    if briefing.memory is MemoryState.OFF:
        detail = ": this answer has only the name, plan and router" if briefing.customer else ""
        yield f"*Memory is off* in this thread{detail}."
    if briefing.memory is MemoryState.UNREACHABLE:
        yield "⚠️ *Memory is unreachable*, so I couldn't search it. What is said here will be remembered once it's back."
    if briefing.unreadable:
        yield "⚠️ I can't search memory in this script, so only what is recent is shown. Ask in English to search."
    if outage := briefing.outage:
        detail = f": {line(outage.note, 300)}" if outage.note else ""
        yield f"🚧 *Outage in {line(outage.place, 80)}* since {day(outage.declared_at, zone)}{detail}"
    if briefing.contacts >= AT_RISK_CONTACTS:
        yield f"🚩 *Customer at risk:* contact number {briefing.contacts} about this problem in 90 days."
    if briefing.preferences:
        yield "*Preferences:* " + "; ".join(line(one.text, 110) for one in briefing.preferences[-4:])


def _steps(answer: Answer) -> str:
    briefing, reply = answer.briefing, answer.reply
    lines = [line(reply.summary, 400)] if reply.summary else []
    if reply.steps:
        lines.append("*Try this*")
        room = min(300, 2000 // len(reply.steps))
        lines += [
            f"{n}. {line(step.text, room)} {_step_source(step, briefing)}" for n, step in enumerate(reply.steps, 1)
        ]
    if briefing.memory is not MemoryState.OK or briefing.unreadable or (briefing.outage and lines):
        return "\n".join(lines)
    teach = (
        " To have something kept, begin with “remember that”."
        if briefing.project
        else " Resolve teaches me the fix that you find."
    )
    if not any(item.related for item in briefing.evidence):
        lines.append(f"*Nothing relevant in memory.*{teach}")
    elif not lines:
        lines.append(f"*No {'untried' if briefing.tried else 'confirmed'} fix in memory.*{teach}")
    return "\n".join(lines)


def _step_source(step: Step, briefing: Briefing) -> str:
    """Where a step comes from is printed from the evidence, never taken from the model."""
    cited = [item for item in briefing.evidence if item.number in step.cites]
    numbers = "".join(f"[{item.number}]" for item in cited)
    if not cited:
        return "_(general advice)_"
    if any(item.bank is SubjectKind.CUSTOMER and item.related for item in cited):
        return f"_(last time)_ {numbers}"
    fixes = [item for item in cited if item.bank is SubjectKind.PLAYBOOK]
    whose = "another customer's fix" if any(item.ticket_id for item in fixes) else "team's playbook"
    return f"_({whose})_ {numbers}" if fixes else numbers


def _history(answer: Answer, zone: tzinfo) -> str:
    briefing = answer.briefing
    facts = [item for item in briefing.history if item.kind is EvidenceKind.FACT]
    learned = [item for item in briefing.history if item.kind is EvidenceKind.OBSERVATION]
    lines = []
    for item in sorted(_best_and_cited(facts, MOST_SHOWN) + _best_and_cited(learned, 1), key=lambda item: item.number):
        kind = "observation" if item in learned else "*related*" if item.related else ""
        gist = _headline(item.problem) if item.problem else line(item.text, 160)
        if _is_quoted(item, answer):
            gist = gist if item.problem else ""
        elif item.fix:
            gist += f" → {line(item.fix, 100 if item.related else 60)}"
        lines.append(f"[{item.number}] " + dotted(day(item.at, zone), kind, gist))
    return "\n".join(["*This customer's history*", *lines]) if lines else ""


def _playbook(answer: Answer, zone: tzinfo) -> str:
    lines = []
    for item in _best_and_cited(list(answer.briefing.playbook), MOST_SHOWN):
        gist = _headline(item.problem) if _is_quoted(item, answer) else line(item.fix or item.text, 130)
        router = "" if item.record and item.record.tried_on_router else line(item.router, 40)
        lines.append(f"[{item.number}] " + dotted(day(item.at, zone), gist, router, track_record(item.record)))
    return "\n".join(["*Other customers' fixes*", *lines]) if lines else ""


def _headline(problem: str) -> str:
    """An imported ticket's first line is its subject, unless that says too little."""
    subject = problem.partition("\n")[0]
    return line(subject if len(subject) > 12 else problem, 80)


def _best_and_cited(items: list[Evidence], most: int) -> list[Evidence]:
    """The best few, and any other that a step cites."""
    return [item for index, item in enumerate(items) if index < most or item.cited][:10]


def _is_quoted(item: Evidence, answer: Answer) -> bool:
    """Without a model, a step is the memory's own words, which needn't stand twice."""
    return item.cited and answer.reply.model is None


def _footnotes(answer: Answer) -> Iterator[str]:
    if answer.unread_attachment:
        yield "📎 I haven't read the attachment; paste what matters as text."
    reply = answer.reply
    yield f"Worded by {line(reply.model, 60)}" if reply.model else line(reply.notice, 300)
