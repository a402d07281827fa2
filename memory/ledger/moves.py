"""Records that change hands: a thread that was filed under the wrong customer, and two records of one person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

from sqlalchemy import Table, or_, select, union_all

from memory.ledger import answers, customers, documents, entries, jobs, mentions, posts, schema, tickets
from memory.ledger.database import Transaction
from memory.ledger.documents import DocumentKind
from memory.ledger.mentions import Masked
from memory.privacy.scrubbing import without_label
from memory.values import Answer, Briefing, Customer, Evidence, Reply, State, SubjectState, Ticket

TAKEN_OUT = "[Taken out: it was about another customer.]"
_REWRITTEN = "This answer was written before the thread's customer was changed, so its words were taken out."
_DETAILS = [one.name for one in fields(Customer) if one.name not in ("key", "account_id", "fields")]
_TAUGHT = (schema.entries, schema.promises, schema.preferences)


@dataclass(frozen=True)
class Plan:
    """A move of a thread, with all that can be worked out before the write lock is taken.

    `taught` are the IDs of its entries, promises and preferences; `reworded` has each entry's new words by its old.
    """

    ticket_id: str
    earlier: Customer
    customer: Customer
    masked: Mapping[str, Masked]
    reworded: Mapping[str, str]
    taught: frozenset[str]


async def plan(tx: Transaction, ticket_id: str, customer_key: str) -> Plan | None:
    """None where there is nothing to move: the thread is theirs already, or one of the two was erased or merged."""
    ticket, customer = await tickets.get(tx, ticket_id), await customers.get(tx, customer_key)
    earlier = await customers.get(tx, ticket.subject_key) if ticket else None
    if ticket is None or customer is None or earlier is None or earlier == customer:
        return None
    masked = await entries.masked_for(tx, ticket, customer.key)
    said = await entries.of_tickets(tx, [ticket.id])
    reworded = {entry.bank_text: without_label(masked[entry.text][0]) for entry in said if entry.text in masked}
    return Plan(ticket.id, earlier, customer, masked, reworded, await _taught(tx, ticket.id))


async def answers_to_clear(tx: Transaction, planned: Plan) -> list[str]:
    """The thread's own, and the first customer's others that drew on it. One that was cleared isn't listed again."""
    table, sources = schema.answers, schema.evidence_sources
    on_it = table.c.ticket_id == planned.ticket_id
    own = on_it & table.c.subject_key.is_distinct_from(planned.customer.key)
    said = select(schema.entries.c.id).where(schema.entries.c.ticket_id == planned.ticket_id)
    cites_it = table.c.id.in_(select(sources.c.answer_id).where(sources.c.source_id.in_(said)))
    kept = await _taught(tx, planned.ticket_id, (schema.promises, schema.preferences))
    drew_on_it = or_(cites_it, *(table.c.body.contains(id_) for id_ in kept))
    others = ~on_it & (table.c.subject_key == planned.earlier.key) & drew_on_it
    return [id_ for which in (own, others) for id_ in await tx.column(select(table.c.id).where(which))]


async def clear_answer(planned: Plan, tx: Transaction, answer_id: str) -> None:
    """Neither customer's answers keep anything of the other's."""
    if (answer := await answers.as_given(tx, answer_id)) is None:
        return
    if answer.ticket_id != planned.ticket_id:
        if (cleared := _without(answer, planned.taught)) != answer:
            await answers.rewrite(tx, cleared)
            await posts.refresh(tx, ticket_id=answer.ticket_id)
    elif customer := await customers.get(tx, planned.customer.key):
        was = answer.briefing
        question = planned.reworded.get(was.question) or (await mentions.mask_others(tx, was.question, customer.key))[0]
        briefing = Briefing(question, was.today, customer, memory=was.memory, playbook=was.playbook)
        reply = Reply(model=answer.reply.model, summary=_REWRITTEN, notice=answer.reply.notice)
        await answers.rewrite(tx, replace(answer, briefing=briefing, reply=reply, candidates=(), facts=()))


async def move_thread(tx: Transaction, planned: Plan, *, by: str) -> Ticket | None:
    """Move the ticket with its posts, and clear the answers that are left. None if the plan no longer holds."""
    earlier, customer = planned.earlier, await customers.get(tx, planned.customer.key)
    ticket = await tickets.get(tx, planned.ticket_id)
    if ticket is None or customer is None or not await customers.get(tx, ticket.subject_key):
        return None
    if ticket.subject_key == customer.key:
        return None
    planned = replace(planned, taught=await _taught(tx, ticket.id))
    for answer_id in await answers_to_clear(tx, planned):
        await clear_answer(planned, tx, answer_id)
    ticket = await tickets.link(tx, ticket, customer.key, by=by, masked=planned.masked)
    await tx.run(schema.posts.update().where(schema.posts.c.ticket_id == ticket.id).values(subject_key=customer.key))
    if not earlier.router or earlier.router != ticket.router:
        return ticket
    # The Resolve form had filled in the first customer's product.
    for table in (schema.attempts, schema.fix_sources):
        on_it = (table.c.ticket_id == ticket.id) & (table.c.router == earlier.router)
        await tx.run(table.update().where(on_it).values(router=customer.router))
    return await tickets.change(tx, ticket, router=customer.router)


async def merge(tx: Transaction, duplicate: Customer, kept: Customer, *, by: str) -> Customer:
    """Give `kept` all that `duplicate` has, and any detail that it lacks. Whatever found either now finds `kept`."""
    further = tuple((dict(duplicate.fields) | dict(kept.fields)).items())
    kept = replace(kept, **{name: getattr(kept, name) or getattr(duplicate, name) for name in _DETAILS}, fields=further)
    await _merge_directory(tx, duplicate, kept, by)
    theirs = select(schema.tickets.c.id).where(schema.tickets.c.subject_key == duplicate.key)
    entry_ids = await tx.column(select(schema.entries.c.id).where(schema.entries.c.ticket_id.in_(theirs)))
    await _readdress_answers(tx, duplicate, kept)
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
    await tx.run(subjects.update().where(subjects.c.account_key == duplicate.key).values(account_key=kept.key))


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


async def _taught(tx: Transaction, ticket_id: str, tables: Sequence[Table] = _TAUGHT) -> frozenset[str]:
    ids = union_all(*(select(table.c.id).where(table.c.ticket_id == ticket_id) for table in tables))
    return frozenset(await tx.column(ids))


def _without(answer: Answer, ids: frozenset[str]) -> Answer:
    """The first customer's other answers had the thread's words as history, and its promises and preferences."""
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


def _emptied(item: Evidence) -> Evidence:
    return Evidence(item.bank, TAKEN_OUT, item.at, (), item.kind, item.number, related=False)


async def _readdress_answers(tx: Transaction, duplicate: Customer, kept: Customer) -> None:
    for answer_id in await tx.column(select(schema.answers.c.id).where(schema.answers.c.subject_key == duplicate.key)):
        if answer := await answers.as_given(tx, answer_id):
            await answers.rewrite(tx, replace(answer, briefing=replace(answer.briefing, customer=kept)))
