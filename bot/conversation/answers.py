"""From a question to an answer: the full card for a new problem, and for anything else just what was asked."""

import time
from collections.abc import Collection
from dataclasses import replace

from bot.conversation import briefings, facts
from bot.conversation.questions import Question
from bot.desk import Desk
from bot.features import attempts, cautions, incidents
from bot.features.projects import evidence
from memory.ledger import new_id, now
from memory.values import Answer, Briefing, Evidence, Fact, Form, MemoryState, Reply, Timings
from memory.values.understanding import Ask


async def gather(desk: Desk, question: Question, *, always_search: bool = False) -> Briefing:
    if question.project:
        briefing = await evidence.gather(desk, question.project, question.queries[0], memory_on=question.memory_on)
        return replace(briefing, question=question.text, thread=question.thread)
    is_of_record = facts.is_of_record(question.asks) and not question.wants_steps
    return await briefings.gather(desk, question, search=always_search or not is_of_record)


async def compose(desk: Desk, question: Question, briefing: Briefing, started: float) -> Answer:
    """`started` is the `perf_counter` at which the question came."""
    recalled, case = time.perf_counter(), question.case
    briefing, found = await _facts(desk, question, briefing, question.asks)
    form, reply, held = Form.DIRECT, Reply(), set[int]()
    others, unsearched = await facts.others(desk, question, briefing)
    found += unsearched
    is_open_question = others is None and not (question.wants_steps or found or facts.is_of_record(question.asks))
    articles = _articles_to_cite(question, briefing)
    briefing = replace(briefing, articles=tuple(replace(one, cited=one in articles) for one in briefing.articles))
    if articles and _runbook_answers(question, briefing):
        form = Form.CARD if question.wants_steps and not case.has_card else Form.DIRECT
    elif is_open_question and (written := await desk.writer.answer(briefing, foreign=question.foreign)):
        reply, asks = written
        briefing, found = await _facts(desk, question, briefing, asks)
    elif question.wants_steps or is_open_question:
        form = Form.FOLLOW_UP if case.has_card else Form.CARD
        briefing, reply = await _steps(desk, question, briefing, form)
        held = cautions.worth_telling(briefing, case.shown if form is Form.FOLLOW_UP else ())
        if is_open_question and case.shown and not (held or any(step.cites for step in reply.steps)):
            form, reply = Form.DIRECT, Reply()
        in_steps = {number for step in reply.steps for number in step.cites}
        found = [one for one in found if not (one.cites and in_steps.issuperset(one.cites))]
    told = {step for earlier in case.shown for step in earlier.briefing.tried}
    if form is Form.FOLLOW_UP and (newly := [step for step in briefing.tried if step not in told]):
        found.append(Fact("Already tried", "; ".join(newly)))
    finished = time.perf_counter()
    model_seconds = finished - recalled if desk.writer.has_model else 0
    return Answer(
        new_id(),
        now(),
        _with_citations(briefing, reply, found, held),
        reply,
        question.ticket_id,
        candidates=question.candidates,
        timings=Timings(*(round(1000 * one) for one in (recalled - started, model_seconds, finished - started))),
        form=form,
        facts=tuple(found),
        first_step=len(case.suggested) + 1 if form is Form.FOLLOW_UP else 1,
        untried=tuple(case.untried),
        is_first=not case.shown,
        others=others,
        brings_a_problem=any(map(str.isalnum, "".join(question.queries))),
    )


def _articles_to_cite(question: Question, briefing: Briefing) -> list[Evidence]:
    """None beside a fact that the record had, one beside fixes, and none twice in a thread unless someone asks."""
    if not question.wants_steps and facts.is_of_record(question.asks) and not facts.may_be_in_runbooks(question):
        return []
    told = {one.sources for earlier in question.case.shown for one in earlier.briefing.cited_articles}
    if Ask.HOW_TO in question.asks:
        return list(briefing.articles)
    new = [one for one in briefing.articles if one.sources not in told]
    return new[:1] if question.wants_steps and any(item.related for item in briefing.evidence) else new


def _runbook_answers(question: Question, briefing: Briefing) -> bool:
    """Whether it is quoted alone. A model isn't given the runbooks, so its general advice could contradict them."""
    if briefing.outage:
        return False
    has_fixes = any(item.related for item in briefing.evidence)
    if question.wants_steps:
        return not has_fixes and not question.case.has_card
    return Ask.HOW_TO in question.asks or not has_fixes


async def _facts(
    desk: Desk, question: Question, briefing: Briefing, asks: Collection[Ask]
) -> tuple[Briefing, list[Fact]]:
    """The facts, and the briefing with each fix's caution. A fact that repeats a step is followed by its caveat."""
    briefing, found = await facts.answer(desk, question, briefing, asks)
    caveats = {item.fix: item.caution.caveat for one in question.case.shown for item in one.briefing.evidence}
    found += [Fact("Caveat", caveat) for caveat in dict.fromkeys(caveats.get(one.text) for one in found) if caveat]
    async with desk.ledger.read() as tx:
        return await cautions.in_briefing(tx, briefing), found


async def _steps(desk: Desk, question: Question, briefing: Briefing, form: Form) -> tuple[Briefing, Reply]:
    """A follow-up is worded from the fixes that the thread hasn't been offered."""
    if reply := incidents.in_place_of_steps(briefing, question.topic):
        return replace(briefing, playbook=()), reply
    usable = cautions.for_steps(briefing)
    if Ask.HISTORY in question.asks and any(item.related and item.worked for item in usable.history):
        # "What fixed it for them?" has its answer. Other customers' fixes wait for "what else?".
        briefing = replace(briefing, playbook=tuple(replace(item, related=False) for item in briefing.playbook))
        usable = replace(usable, playbook=())
    if form is Form.CARD or briefing.memory is MemoryState.OFF:
        return briefing, cautions.checked(await desk.writer.reply(usable, foreign=question.foreign), usable)
    offered = {one.fix_id for one in attempts.steps_of(question.case.shown).values()} - {None}
    history, playbook = (
        tuple(item for item in items if item.fix_id not in offered) for items in (usable.history, usable.playbook)
    )
    reply = await desk.writer.reply(replace(briefing, history=history, playbook=playbook), foreign=question.foreign)
    return briefing, replace(cautions.checked(reply, usable), summary="")


def _with_citations(briefing: Briefing, reply: Reply, found: list[Fact], held: set[int]) -> Briefing:
    cited = held.union(reply.cites, *(step.cites for step in reply.steps), *(fact.cites for fact in found))
    history, playbook = (
        tuple(replace(item, cited=item.number in cited) for item in items)
        for items in (briefing.history, briefing.playbook)
    )
    return replace(briefing, history=history, playbook=playbook)
