"""What an answer says: short enough for a phone's screen. Show memories has the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo

from handlers import drafts, projects
from handlers.articles import article_blocks, citation
from handlers.cautions import caution_blocks, with_caution
from handlers.customers import bold_name
from handlers.incidents import notice, sighting_line
from handlers.promises import promise_line
from handlers.slack.blocks import actions, context, quoted, section
from handlers.slack.text import Json, day, dotted, escape, line, link
from handlers.verdicts import track_record, verdict_buttons
from memory.values import Answer, Briefing, Evidence, EvidenceKind, Fact, Form, MemoryState, Step, SubjectKind
from memory.values.answers import NO_MODEL_NOTICE
from memory.values.helpdesk import TicketState
from memory.values.phrasing import covers

AT_RISK_CONTACTS = 3
MOST_SHOWN = 3
MOST_PROMISES = 8
MOST_FACTS = 16
_BANKS = {
    SubjectKind.CUSTOMER: "Customer's bank",
    SubjectKind.PLAYBOOK: "Playbook",
    SubjectKind.PROJECT: "Project's bank",
    SubjectKind.ARTICLES: "Runbook",
}


def answer_blocks(answer: Answer, zone: tzinfo, *, with_buttons: bool = False) -> list[Json]:
    """What the answer says. `with_buttons` puts Worked and Didn't work under each suggested fix."""
    briefing = answer.briefing
    if answer.is_draft:
        return drafts.posted_blocks(answer.reply)
    is_card = answer.form is Form.CARD
    facts = _facts(answer.facts[:MOST_FACTS], briefing)
    sections = [
        _subject_line(answer) if is_card or answer.is_first else "",
        notice(briefing.outage, zone) if briefing.outage else "",
        _others(answer),
        _promises(briefing) if is_card else "",
        "\n".join([*_warnings(briefing, zone, is_card=is_card), *(_cautions(briefing) if is_card else ())]),
        *("\n".join(facts[at : at + 8]) for at in range(0, MOST_FACTS, 8)),
        "*Already tried:* " + "; ".join(line(step, 90) for step in briefing.tried)
        if is_card and briefing.tried
        else "",
    ]
    blocks = [section(text) for text in sections if text]
    if briefing.project and briefing.history:
        blocks += projects.memory_blocks(answer, zone)
    else:
        blocks += _advice(answer, with_buttons=with_buttons)
        blocks += article_blocks(briefing.cited_articles)
        blocks += [section(_once_done(item, zone)) for item in briefing.evidence if _is_held_back(item, answer)]
        blocks += [context(text) for part in (_history, _playbook, _maybe) if (text := part(answer, zone))]
    return [*blocks, context(footnote)] if (footnote := dotted(*_footnotes(answer))) else blocks


def has_run_out(answer: Answer) -> bool:
    """A follow-up that had nothing to add."""
    return answer.form is Form.FOLLOW_UP and not (
        answer.reply.steps or answer.briefing.outage or answer.briefing.cited_articles
    )


def memory_blocks(item: Evidence, links: Mapping[str, str], zone: tzinfo) -> list[Json]:
    """One frozen memory: its bank, kind, date and source, whether it was cited, and its text."""
    source = link(links.get(item.ticket_id or ""), f"ticket {item.ticket_ref}") if item.ticket_ref else ""
    source = citation(item) if item.bank is SubjectKind.ARTICLES else source
    aside = "only a maybe" if item.bank is SubjectKind.PLAYBOOK else "background"
    use = "✅ *cited*" if item.cited else "not cited" if item.related else f"{aside}, not cited"
    title = dotted(f"*[{item.number}] {_BANKS[item.bank]}*", item.kind, day(item.at, zone), source, use)
    blocks = [section(title), quoted(item.text), *caution_blocks(item.caution)]
    return (
        [*blocks, context(dotted(line(item.router, 60), track_record(item.record, item.ticket_ref)))]
        if item.record
        else blocks
    )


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
    own = dict(customer.fields)
    chosen = dotted(*(f"{line(name, 40)}: {line(own[name], 60)}" for name in briefing.card_fields if name in own))
    return (
        f"{dotted(bold_name(customer), line(customer.plan, 50), line(customer.router, 50), status)}\n{chosen}".strip()
    )


def _promises(briefing: Briefing) -> str:
    if not briefing.promises:
        return ""
    lines = [f"• {promise_line(promise, briefing.today)}" for promise in briefing.promises[:MOST_PROMISES]]
    if more := len(briefing.promises[MOST_PROMISES:]):
        lines.append(f"• and {more} more, in the menu under Promises")
    return "\n".join([f"📌 *Open promise{'s' if len(lines) > 1 else ''}*", *lines])


def _others(answer: Answer) -> str:
    if not answer.others:
        return "" if answer.others is None else "*Anyone else:* I see no other customer's open ticket like this."
    rows = [f"• {sighting_line(one, answer.at)}" for one in answer.others]
    return "\n".join(["*Other customers' open tickets that look like this*", *rows])


def _step_source(step: Step, briefing: Briefing) -> str:
    """Where a step comes from is printed from the evidence, never taken from the model."""
    cited = [item for item in briefing.evidence if item.number in step.cites]
    numbers = _numbers(item.number for item in cited)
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
    for item in sorted(_shown(answer, facts, MOST_SHOWN) + _shown(answer, learned, 1), key=lambda item: item.number):
        kind = "observation" if item in learned else "*related*" if item.related else ""
        gist = _headline(item.problem) if item.problem else line(item.text, 160)
        number = _number(state) if (state := briefing.state_of(item)) and state.url else ""
        if _is_quoted(item, answer):
            gist = gist if item.problem else ""
        elif item.fix:
            gist += f" → {line(item.fix, 100 if item.related else 60)}"
        lines.append(_memory_line(item, answer, dotted(day(item.at, zone), number, kind, gist)))
    return "\n".join(["*This customer's history*", *lines]) if lines else ""


def _playbook(answer: Answer, zone: tzinfo) -> str:
    lines = []
    for item in _shown(answer, answer.briefing.playbook, MOST_SHOWN):
        gist = _headline(item.problem) if _is_quoted(item, answer) else line(item.fix or item.text, 130)
        router = "" if item.record and item.record.tried_on_router else line(item.router, 40)
        lines.append(
            _memory_line(
                item, answer, dotted(day(item.at, zone), gist, router, track_record(item.record, item.ticket_ref))
            )
        )
    return "\n".join(["*Other customers' fixes*", *lines]) if lines else ""


def _memory_line(item: Evidence, answer: Answer, said: str) -> str:
    """Its caution stands where its fix does."""
    return with_caution(f"[{item.number}] {said}", *([] if _is_quoted(item, answer) else [item.caution]))


def _is_held_back(item: Evidence, answer: Answer) -> bool:
    """One that a lead marked after it was given as a step stays there, with its caution."""
    is_told = any(item.number in fact.cites for fact in answer.facts) or (
        item.reworded and any(item.number in step.cites for step in answer.reply.steps)
    )
    return item.cited and item.caution.holds_back and answer.form is not Form.DIRECT and not is_told


def _once_done(item: Evidence, zone: tzinfo) -> str:
    whose = "this" if item.bank is SubjectKind.CUSTOMER else "another"
    is_leads_entry = not (item.ticket_id or (item.record and item.record.tried))
    title = "*Noted in the playbook*" if is_leads_entry else f"*Once done for {whose} customer*"
    return with_caution(f"{title}, {day(item.at, zone)}: {line(item.fix, 300)} [{item.number}]", item.caution)


def _maybe(answer: Answer, zone: tzinfo) -> str:
    """Only their problems: an agent sees at a glance whether one fits, and no unlikely fix reads as advice."""
    briefing = answer.briefing
    own = [item for item in briefing.history if item.number in briefing.own_maybes]
    others = briefing.maybe if len(briefing.playbook) < MOST_SHOWN else ()
    problems = [
        *(f"[{item.number}] {_headline(item.problem)} (this customer, {day(item.at, zone)})" for item in own),
        *(f"[{item.number}] {_headline(item.problem or item.fix)}" for item in others),
    ]
    if answer.form is not Form.CARD or not problems:
        return ""
    return f"*Maybe related* (fixes under Show memories): {dotted(*problems[:MOST_SHOWN])}"


def _headline(problem: str) -> str:
    """An imported ticket's first line is its subject, unless that says too little."""
    subject = problem.partition("\n")[0]
    return line(subject if len(subject) > 12 else problem, 80)


def _is_quoted(item: Evidence, answer: Answer) -> bool:
    """Without a model, a step is the memory's own words, which needn't stand twice."""
    return (item.cited and answer.reply.model is None) or _is_held_back(item, answer)


def _facts(facts: Sequence[Fact], briefing: Briefing) -> list[str]:
    """Several lines may tell of one ticket. Its caution stands once, under the last of them."""
    last = {number: at for at, fact in enumerate(facts) for number in fact.cites}
    return [
        with_caution(_fact(fact), *(item.caution for item in briefing.evidence if last.get(item.number) == at))
        for at, fact in enumerate(facts)
    ]


def _fact(fact: Fact) -> str:
    source = " ".join(filter(None, [link(escape(fact.url), fact.source), day(fact.when) if fact.when else ""]))
    parts = [f"*{line(fact.label, 60)}:*" if fact.label else "", line(fact.text, 260), source and f"_({source})_"]
    return " ".join(filter(None, [*parts, _numbers(fact.cites)]))


def _number(ticket: TicketState) -> str:
    return link(escape(ticket.url), ticket.ref)


def _numbers(cites: Iterable[int]) -> str:
    return "".join(f"[{number}]" for number in cites)


def _warnings(briefing: Briefing, zone: tzinfo, *, is_card: bool) -> Iterator[str]:
    if briefing.memory is MemoryState.OFF:
        detail = ": this answer has only the name, plan and product" if briefing.customer else ""
        yield f"*Memory is off* in this thread{detail}."
    if briefing.memory is MemoryState.UNREACHABLE:
        yield "⚠️ *Memory is unreachable*, so I couldn't search it. What is said here will be remembered once it's back."
    if briefing.unreadable and is_card:
        yield "⚠️ I can't search memory in this script, so only what is recent is shown. Ask in English to search."


def _cautions(briefing: Briefing) -> Iterator[str]:
    if own := briefing.own_ticket:
        yield "🎫 " + dotted(f"This is ticket {_number(own)}", line(own.in_words, 80))
    related = [(item, briefing.state_of(item)) for item in briefing.history if item.related and item.problem]
    for item, state in [(item, state) for item, state in related if state and state.is_open][:MOST_SHOWN]:
        yield "🎫 " + dotted(f"*Already open:* {_number(state)}", _headline(item.problem), line(state.in_words, 80))
    if briefing.contacts >= AT_RISK_CONTACTS:
        yield f"🚩 *Customer at risk:* contact number {briefing.contacts} about this problem in 90 days."
    if briefing.preferences:
        yield "*Preferences:* " + "; ".join(line(one.text, 110) for one in briefing.preferences[-4:])


def _advice(answer: Answer, *, with_buttons: bool) -> list[Json]:
    briefing, reply = answer.briefing, answer.reply
    lines = [f"{line(reply.summary, 500)} {_numbers(reply.cites)}".strip()] if reply.summary else []
    if reply.steps:
        lines.append("*Try this*" if answer.form is Form.CARD else "*Try this next*")
    blocks: list[Json] = []
    for number, step in enumerate(reply.steps, answer.first_step):
        said = f"{number}. {line(step.text, min(300, 2000 // len(reply.steps)))} {_step_source(step, briefing)}"
        cautions = [item.caution for item in briefing.evidence if _stands_on(step, item)]
        lines.append(with_caution(said, *cautions))
        fixes = [item for item in briefing.evidence if item.number in step.cites and item.fix_id]
        if with_buttons and len({item.fix_id for item in fixes}) == 1:
            blocks += [section("\n".join(lines)), actions(*verdict_buttons(answer.id, fixes[0].number))]
            lines = []
        elif lines[-1] != said:  # or a long list could have its last caveat cut off
            blocks.append(section("\n".join(lines)))
            lines = []
    lines += filter(None, [_nothing(answer)])
    return [*blocks, section("\n".join(lines))] if lines else blocks


def _stands_on(step: Step, item: Evidence) -> bool:
    """A model may word a fix and fail to cite it."""
    return item.number in step.cites or (not step.cites and item.worked and covers(step.text, item.fix, 0.5))


def _nothing(answer: Answer) -> str:
    """The one line that says that there is nothing to offer. It never stands under something that was."""
    briefing, reply = answer.briefing, answer.reply
    if briefing.cited_articles:
        return ""
    if has_run_out(answer):
        steps = f"step{'s' if answer.untried[1:] else ''} {', '.join(map(str, answer.untried))}"
        left = f"nothing beyond {steps} above" if answer.untried else "nothing left to try"
        return f"I have {left}. Summarise gives a colleague all that they need to take it over."
    if answer.form is Form.DIRECT:
        if answer.others is not None or answer.facts or reply.summary or briefing.memory is MemoryState.OFF:
            return ""
        if briefing.customer is None:
            return "I need to know which customer this is to answer that."
        return "I have nothing on record that answers that. Show memories has all that I found."
    is_cited = any(item.cited for item in briefing.evidence)
    if is_cited or briefing.memory is not MemoryState.OK or briefing.unreadable or (briefing.outage and reply.summary):
        return ""
    teach = (
        " To have something kept, begin with “remember that”."
        if briefing.project
        else " Resolve teaches me the fix that you find."
    )
    if not answer.brings_a_problem and briefing.customer:
        return "Tell me what is wrong, and I'll look for a fix."
    if not any(item.related for item in briefing.evidence):
        return f"*{'No sure match' if briefing.own_maybes else 'Nothing relevant'} in memory.*{teach}"
    if reply.steps or reply.summary:
        return ""
    return f"*No {'untried' if briefing.tried else 'confirmed'} fix in memory.*{teach}"


def _shown(answer: Answer, items: Iterable[Evidence], most: int) -> list[Evidence]:
    """On a card, the best few and any other that is cited. Background waits behind Show memories.

    It is shown where memory couldn't be searched, since it is then all that there is.
    """
    briefing = answer.briefing
    told = {number for fact in answer.facts for number in fact.cites}
    unsearched = briefing.unreadable or briefing.memory is MemoryState.UNREACHABLE or not answer.brings_a_problem
    best = [one for one in items if one.related or one.cited or unsearched]
    most = most if answer.form is Form.CARD else 0
    return [one for index, one in enumerate(best) if (index < most or one.cited) and one.number not in told][:10]


def _footnotes(answer: Answer) -> Iterator[str]:
    if reworded := _numbers(item.number for item in answer.briefing.playbook if item.reworded):
        yield f"A lead has since corrected {reworded}: it is shown as it stands now."
    if answer.unread_attachment:
        yield "📎 I haven't read the attachment; paste what matters as text."
    reply = answer.reply
    if reply.model:
        yield f"Worded by {line(reply.model, 60)}"
    elif reply.notice != NO_MODEL_NOTICE:  # A model that failed is news; a team that has none knows so.
        yield line(reply.notice, 300)
