"""Records that change hands: a thread that was filed under the wrong customer, and two records of one person."""

from collections.abc import Callable
from dataclasses import fields, replace

from sqlalchemy import ColumnElement, select

from memory.ledger import answers, customers, documents, entries, jobs, mentions, posts, schema, tickets
from memory.ledger.database import Transaction
from memory.ledger.documents import DocumentKind
from memory.values import Answer, Briefing, Customer, Evidence, Reply, State, SubjectState, Ticket

TAKEN_OUT = "[Taken out: it was about another customer.]"
_REWRITTEN = "This answer was written before the thread's customer was changed, so its words were taken out."
_DETAILS = [one.name for one in fields(Customer) if one.name not in ("key", "account_id")]


async def move_thread(tx: Transaction, ticket: Ticket, earlier: Customer, customer: Customer, *, by: str) -> Ticket:
    """Move the ticket with its answers and posts. Neither customer's records keep anything of the other's."""
    before = await entries.of_tickets(tx, [ticket.id])
    ticket = await tickets.link(tx, ticket, customer.key, by=by)
    after = {entry.id: entry.bank_text for entry in await entries.of_tickets(tx, [ticket.id])}
    reworded = {entry.bank_text: after[entry.id] for entry in before}
    for answer_id in await answers.ids_on(tx, ticket.id):
        if answer := await answers.get(tx, answer_id):
            asked = answer.briefing.question
            question = reworded.get(asked) or (await mentions.mask_others(tx, asked, customer.key))[0]
            was = answer.briefing
            briefing = Briefing(question, was.today, customer, memory=was.memory, playbook=was.playbook)
            reply = Reply(model=answer.reply.model, summary=_REWRITTEN, notice=answer.reply.notice)
            await answers.rewrite(tx, replace(answer, briefing=briefing, reply=reply, candidates=(), facts=()))
    await _take_out_of_answers(tx, ticket, earlier)
    await tx.run(schema.posts.update().where(schema.posts.c.ticket_id == ticket.id).values(subject_key=customer.key))
    if not earlier.router or earlier.router != ticket.router:
        return ticket
    # The Resolve form had filled in the first customer's router.
    for table in (schema.attempts, schema.fix_sources):
        on_it = (table.c.ticket_id == ticket.id) & (table.c.router == earlier.router)
        await tx.run(table.update().where(on_it).values(router=customer.router))
    return await tickets.change(tx, ticket, router=customer.router)


async def merge(tx: Transaction, duplicate: Customer, kept: Customer, *, by: str) -> Customer:
    """Give `kept` all that `duplicate` has, and any detail that it lacks. Whatever found either now finds `kept`."""
    kept = replace(kept, **{name: getattr(kept, name) or getattr(duplicate, name) for name in _DETAILS})
    await _merge_directory(tx, duplicate, kept, by)
    theirs = select(schema.tickets.c.id).where(schema.tickets.c.subject_key == duplicate.key)
    entry_ids = await tx.column(select(schema.entries.c.id).where(schema.entries.c.ticket_id.in_(theirs)))
    await _rewrite(tx, schema.answers.c.subject_key == duplicate.key, lambda answer: _about(answer, kept))
    await _drop_twin_preferences(tx, duplicate, kept)
    for table in (schema.tickets, schema.promises, schema.preferences, schema.answers, schema.posts):
        await tx.run(table.update().where(table.c.subject_key == duplicate.key).values(subject_key=kept.key))
    await documents.touch(tx, kept.key, DocumentKind.ENTRY, entry_ids)
    await _merge_mentions(tx, duplicate, kept)
    await jobs.enqueue(tx, documents.SYNC, duplicate.key)  # which deletes the bank
    return kept


async def _merge_directory(tx: Transaction, duplicate: Customer, kept: Customer, by: str) -> None:
    aliases, subjects = schema.aliases, schema.subjects
    values = await tx.column(aliases.delete().where(aliases.c.subject_key == duplicate.key).returning(aliases.c.value))
    extra = tx.insert(aliases).on_conflict_do_update(index_elements=["value", "subject_key"], set_={"extra": True})
    await tx.run(extra, [{"value": value, "subject_key": kept.key, "extra": True} for value in values])
    await customers.save(tx, kept, by=by)
    # Its account ID stays, so that an import knows the record and doesn't bring it back.
    emptied = vars(Customer(duplicate.key, duplicate.account_id)) | {"state": SubjectState.MERGED}
    await tx.run(subjects.update().where(subjects.c.key == duplicate.key).values(emptied))
    its_own = (subjects.c.key == duplicate.key) | (subjects.c.merged_into == duplicate.key)
    await tx.run(subjects.update().where(its_own).values(merged_into=kept.key))


async def _merge_mentions(tx: Transaction, duplicate: Customer, kept: Customer) -> None:
    """Where one record's tickets named the other, that was masked as another customer, and no longer is one."""
    named, table = schema.mentions, schema.tickets
    rows = await tx.column(named.delete().where(named.c.subject_key == duplicate.key).returning(named.c.entry_id))
    await tx.run(
        tx.insert(named).on_conflict_do_nothing(), [{"entry_id": id_, "subject_key": kept.key} for id_ in rows]
    )
    own = await tx.column(
        select(named.c.entry_id)
        .join(schema.entries, schema.entries.c.id == named.c.entry_id)
        .join(table, table.c.id == schema.entries.c.ticket_id)
        .where(named.c.subject_key == kept.key, table.c.subject_key == kept.key)
    )
    for entry in await entries.many(tx, own):
        if ticket := await tickets.get(tx, entry.ticket_id):
            await entries.revise(tx, ticket, entry)


async def _drop_twin_preferences(tx: Transaction, duplicate: Customer, kept: Customer) -> None:
    table = schema.preferences
    held = await tx.column(select(table.c.text).where(table.c.subject_key == kept.key, table.c.state == State.LIVE))
    await tx.run(table.delete().where(table.c.subject_key == duplicate.key, table.c.text.in_(held)))


async def _take_out_of_answers(tx: Transaction, ticket: Ticket, earlier: Customer) -> None:
    """The first customer's other answers had the thread's words as history, and its promises and preferences."""
    ids = {
        id_
        for table in (schema.entries, schema.promises, schema.preferences)
        for id_ in await tx.column(select(table.c.id).where(table.c.ticket_id == ticket.id))
    }

    def without(answer: Answer) -> Answer:
        was = answer.briefing
        gone = {item.number for item in was.history if any(one.id in ids for one in item.sources)}
        briefing = replace(
            was,
            history=tuple(_emptied(item) if item.number in gone else item for item in was.history),
            promises=tuple(one for one in was.promises if one.id not in ids),
            preferences=tuple(one for one in was.preferences if one.id not in ids),
        )
        if briefing == was:
            return answer
        steps = tuple(step for step in answer.reply.steps if gone.isdisjoint(step.cites))
        reply = replace(answer.reply, steps=steps, summary="", removed=(), cites=())
        return replace(answer, briefing=replace(briefing, contacts=1) if gone else briefing, reply=reply, facts=())

    theirs = schema.answers.c.subject_key == earlier.key
    for ticket_id in {answer.ticket_id for answer in await _rewrite(tx, theirs, without)}:
        await posts.refresh(tx, ticket_id=ticket_id)


def _emptied(item: Evidence) -> Evidence:
    return Evidence(item.bank, TAKEN_OUT, item.at, (), item.kind, item.number, related=False)


def _about(answer: Answer, customer: Customer) -> Answer:
    return replace(answer, briefing=replace(answer.briefing, customer=customer))


async def _rewrite(tx: Transaction, which: ColumnElement[bool], change: Callable[[Answer], Answer]) -> list[Answer]:
    """Returns those that changed."""
    changed = []
    for answer_id in await tx.column(select(schema.answers.c.id).where(which)):
        if (answer := await answers.get(tx, answer_id)) and (rewritten := change(answer)) != answer:
            await answers.rewrite(tx, rewritten)
            changed.append(rewritten)
    return changed
