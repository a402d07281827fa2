"""Recall quality: labelled questions, asked as Slack asks them, beside a plain Hindsight recall."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bot.conversation.replies import ask
from bot.desk import Desk
from bot.measure.evaluation_scores import Evaluation, Outcome
from bot.measure.questions import Question, read_questions
from bot.measure.records import Unreadable
from bot.measure.scratch import scratch_desk, scratch_home
from bot.settings import Settings
from bot.wiring import open_ledger
from memory.jobs.sync import catch_up
from memory.ledger import Ledger, customers, documents, resolutions, tickets
from memory.search.banks import MemoryUnreachable
from memory.search.baseline import plain_banks, plain_tickets
from memory.values import Customer, MemoryState
from seed.faults import BadFile, quoted
from seed.load import import_tickets
from seed.sources.rows import Reading
from seed.sources.text import cell

Progress = Callable[[str, int, int], None]
"""Told the stage, and how many of its steps are done of how many."""

_SKIPS_SHOWN = 5


@dataclass(frozen=True)
class _Asked:
    """A question with its labels as the ledger spells them. `teachable`: one of them can be offered at all."""

    question: Question
    customer: Customer | None
    relevant: tuple[str, ...]
    teachable: bool


async def evaluate(
    settings: Settings, tickets_file: Path, questions_file: Path, reading: Reading, progress: Progress
) -> Evaluation:
    """Import the tickets into a scratch home and ask every question, with no model. The team's own data is untouched.

    Raises `BadFile`, naming the file, before Hindsight is started.
    """
    with scratch_home(settings) as scratch:
        async with open_ledger(scratch) as ledger:
            count, asked, notes = await _load(ledger, tickets_file, questions_file, reading, progress)
        async with scratch_desk(scratch, lambda stage: progress(stage, 0, 0)) as desk:
            return Evaluation(count, await _ask_all(desk, asked, progress), notes)


async def _load(
    ledger: Ledger, tickets_file: Path, questions_file: Path, reading: Reading, progress: Progress
) -> tuple[int, list[_Asked], tuple[str, ...]]:
    records, at_fault = read_questions(questions_file), questions_file
    try:
        labelled = [_labelled(record) for record in records]
        at_fault = tickets_file
        report = await import_tickets(ledger, tickets_file, reading, progress=partial(progress, "Importing tickets"))
        notes = [f"Not imported, {row.where}: {row.reason}." for row in report.skipped[:_SKIPS_SHOWN]]
        if len(report.skipped) > _SKIPS_SHOWN:
            notes.append(f"{len(report.skipped):,} rows in all were not imported; `import --dry-run` lists them.")
        if not report.usable:
            raise BadFile(" ".join(["It has no usable tickets.", *notes]))
        at_fault = questions_file
        asked = [await _look_up(ledger, question, labels) for question, labels in labelled]
    except BadFile as error:
        raise BadFile(f"{at_fault}: {error}") from error
    if lost := sum(not one.teachable for one in asked if one.relevant):
        notes.append(f"Counted as misses, because none of their tickets has a usable fix: {lost} of the questions.")
    return report.usable, asked, tuple(notes)


def _labelled(record: Question | Unreadable) -> tuple[Question, list[str]]:
    """A faulty line stops the run: leaving it out would change the figures."""
    if isinstance(record, Unreadable):
        raise BadFile(f"Line {record.line}: {record.fault}")
    if not record.query.strip():
        raise BadFile(f'Line {record.line}: "query" is empty.')
    labels = record.relevant if isinstance(record.relevant, list) else [record.relevant]
    if not all(isinstance(label, str | int | float) for label in labels):
        raise BadFile(f'Line {record.line}: "relevant" must list the tickets that answer it: ["T-17"], or [] for none.')
    return record, list(filter(None, map(cell, labels)))


async def _look_up(ledger: Ledger, question: Question, labels: Sequence[str]) -> _Asked:
    where = f"Line {question.line}"
    async with ledger.read() as tx:
        customer = await customers.by_account_id(tx, question.customer_id) if question.customer_id else None
        if question.customer_id and customer is None:
            raise BadFile(f"{where}: no imported ticket is of the customer {quoted(question.customer_id)}.")
        refs, teachable = [], customer is not None
        for ref in labels:
            if (ticket := await tickets.by_ref(tx, ref)) is None:
                raise BadFile(f"{where}: the ticket {quoted(ref)} is not among those imported.")
            if customer and ticket.subject_key != customer.key:
                raise BadFile(
                    f"{where}: the ticket {quoted(ref)} is another customer's. A question with a customer_id tests"
                    " that customer's history; leave it out to test the playbook."
                )
            ending = await resolutions.of_ticket(tx, ticket.id)
            teachable |= bool(ending and ending.fix_id)
            refs.append(ticket.ref)
    return _Asked(question, customer, tuple(refs), teachable)


async def _ask_all(desk: Desk, asked: Sequence[_Asked], progress: Progress) -> tuple[Outcome, ...]:
    keys = [one.customer.key if one.customer else desk.ledger.installation.playbook_key for one in asked]
    async with desk.ledger.write() as tx:
        await documents.give_up_all_but(tx, {*keys, desk.ledger.installation.playbook_key})
    await catch_up(desk.ledger, desk.banks, partial(progress, "Remembering"))
    outcomes: list[Outcome] = []
    async with plain_banks(desk.banks.url, desk.banks.api_key) as plain:
        stored = {key: await plain_tickets(desk.ledger, key) for key in dict.fromkeys(keys)}
        await plain.fill(stored, partial(progress, "Filling the baseline's banks"))
        for one, key in zip(asked, keys, strict=True):
            query = one.question.query
            given = (await ask(desk, query, subject=one.customer)).briefing
            if given.memory is not MemoryState.OK:
                raise MemoryUnreachable("Hindsight failed during the evaluation, so its figures would be wrong.")
            offered = given.history if one.customer else given.playbook
            outcomes.append(
                Outcome(
                    cell(one.question.id) or f"line {one.question.line}",
                    "history" if one.customer else "playbook",
                    one.relevant,
                    tuple(item.ticket_ref for item in offered if item.related),
                    tuple(await plain.recall(key, query)),
                    () if one.customer else tuple(item.ticket_ref for item in given.maybe),
                )
            )
            progress("Asking", len(outcomes), len(asked))
    return tuple(outcomes)
