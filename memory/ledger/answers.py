"""Answers, each with its evidence frozen as it was read."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Self

from pydantic import TypeAdapter
from sqlalchemy import bindparam, select

from memory.ledger import incidents, jobs, rewordings
from memory.ledger.database import Transaction, new_id
from memory.ledger.jobs import Job
from memory.ledger.rows import as_value
from memory.ledger.schema import answers, evidence, evidence_sources, sightings
from memory.values import Answer, Evidence, Form, Source, SourceKind, SubjectKind, Ticket

ANSWER = "answer"
"""The kind of the job that writes an answer."""
MOST_READ = 50
NOT_SEARCHED = "not_searched"
"""In place of the state of memory, for a direct look-up, which the figures leave out."""
_BODY = TypeAdapter(Answer)
_STORED_BODY = select(answers.c.body).where(answers.c.id == bindparam("id"))


@dataclass(frozen=True)
class Request:
    """`ts` is the message to answer; without one, the thread's last question is answered again."""

    answer_id: str
    ticket_id: str
    channel: str
    by: str
    ts: str | None = None
    if_evidence: bool = False
    summary: bool = False

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls(**job.payload)


async def request(
    tx: Transaction, ticket: Ticket, *, by: str, ts: str | None = None, if_evidence: bool = False, summary: bool = False
) -> None:
    """Queue an answer. With `if_evidence` it is posted only if it has something that the thread hasn't seen."""
    asked = Request(
        f"{ticket.id}-{ts}" if if_evidence else new_id(), ticket.id, ticket.channel or "", by, ts, if_evidence, summary
    )
    await jobs.enqueue(tx, ANSWER, asked.answer_id, asdict(asked))


async def save(tx: Transaction, answer: Answer) -> bool:
    """False if an answer with this ID was already there."""
    if not await tx.insert_new(answers, _row(answer)):
        return False
    await _save_evidence(tx, answer)
    seen = await incidents.sightings(tx, [one.ticket.id for one in answer.others]) if answer.others else []
    rows = [{"answer_id": answer.id, "ticket_id": one.ticket.id, "number": at} for at, one in enumerate(seen)]
    await tx.run(sightings.insert(), rows)
    return True


async def rewrite(tx: Transaction, answer: Answer) -> None:
    """Change a saved answer and its evidence. Its row stays, as deleting it would take its flags too."""
    await tx.run(answers.update().where(answers.c.id == answer.id).values(_row(answer)))
    await tx.run(evidence.delete().where(evidence.c.answer_id == answer.id))
    await _save_evidence(tx, answer)


def _row(answer: Answer) -> dict[str, object]:
    briefing = answer.briefing
    subject = briefing.customer or briefing.project
    body = replace(
        answer,
        others=answer.others and (),
        briefing=replace(briefing, history=(), playbook=(), articles=(), maybe=(), thread=()),
    )
    return {
        "id": answer.id,
        "ticket_id": answer.ticket_id,
        "subject_key": subject and subject.key,
        "at": answer.at,
        "asked_by": answer.asked_by,
        "question": briefing.question,
        "memory": NOT_SEARCHED if answer.form is Form.DIRECT else briefing.memory,
        "body": _BODY.dump_json(body).decode(),
        "outage_id": briefing.outage and briefing.outage.id,
        "from_memory": (answer.form is Form.DIRECT and bool(answer.facts))
        or any(item.related for item in briefing.evidence + briefing.articles),
        "from_playbook": bool(briefing.playbook),
        "repeat_contact": briefing.contacts > 1,
        "shadow": answer.shadow,
    }


async def _save_evidence(tx: Transaction, answer: Answer) -> None:
    items = answer.briefing.memories
    await tx.run(evidence.insert(), [_evidence_row(answer.id, item) for item in items])
    await tx.insert_new(
        evidence_sources,
        [
            {
                "answer_id": answer.id,
                "number": item.number,
                "source_id": one.id,
                "kind": one.kind,
                "revision": one.revision,
            }
            for item in items
            for one in item.sources
        ],
    )


async def get(tx: Transaction, answer_id: str) -> Answer | None:
    """The answer as its thread may see it, with leads' later edits of the playbook's fixes."""
    answer = await as_given(tx, answer_id)
    return answer and await rewordings.applied(tx, answer)


async def as_given(tx: Transaction, answer_id: str) -> Answer | None:
    """With its evidence as it was then. None where there is none, or its words were erased."""
    body = await tx.value(_STORED_BODY, {"id": answer_id})
    if not body:
        return None
    sources = defaultdict(list)
    for row in await tx.matching(evidence_sources, answer_id=answer_id):
        sources[row["number"]].append(Source(SourceKind(row["kind"]), row["source_id"], row["revision"]))
    items = [
        as_value(
            Evidence,
            {
                **row,
                "sources": sources[row["number"]],
                "record": json.loads(row["record"] or "null"),
                "caution": {**row},
            },
        )
        for row in await tx.matching(evidence, "number", answer_id=answer_id)
    ]
    answer = _BODY.validate_json(body)
    if answer.others is not None:
        listed = select(sightings.c.ticket_id).where(sightings.c.answer_id == answer_id).order_by(sightings.c.number)
        answer = replace(answer, others=tuple(await incidents.sightings(tx, await tx.column(listed))))
    history = tuple(item for item in items if item.bank not in (SubjectKind.PLAYBOOK, SubjectKind.ARTICLES))
    articles = tuple(item for item in items if item.bank is SubjectKind.ARTICLES)
    playbook = tuple(item for item in items if item.bank is SubjectKind.PLAYBOOK and item.related)
    maybe = tuple(item for item in items if item.bank is SubjectKind.PLAYBOOK and not item.related)
    briefing = replace(answer.briefing, history=history, playbook=playbook, articles=articles, maybe=maybe)
    return replace(answer, briefing=briefing)


async def asker_of(tx: Transaction, answer_id: str) -> str | None:
    return await tx.value(select(answers.c.asked_by).where(answers.c.id == answer_id)) or None


async def ids_on(tx: Transaction, ticket_id: str) -> list[str]:
    """Oldest first."""
    return await tx.column(select(answers.c.id).where(answers.c.ticket_id == ticket_id).order_by(answers.c.at))


async def on_ticket(tx: Transaction, ticket_id: str) -> list[Answer]:
    """The newest `MOST_READ`, oldest first."""
    return [answer for one in (await ids_on(tx, ticket_id))[-MOST_READ:] if (answer := await get(tx, one))]


async def sources_shown_on(tx: Transaction, ticket_id: str) -> set[str]:
    """The entries and fixes that the ticket's answers have stood on, which a maybe is not."""
    its_item = (evidence.c.answer_id == answers.c.id) & (evidence.c.number == evidence_sources.c.number)
    used = select(evidence_sources.c.source_id).join(answers, answers.c.id == evidence_sources.c.answer_id)
    used = used.join(evidence, its_item).where(evidence.c.related | (evidence.c.bank != SubjectKind.PLAYBOOK))
    return set(await tx.column(used.where(answers.c.ticket_id == ticket_id)))


def _evidence_row(answer_id: str, item: Evidence) -> dict[str, object]:
    row = {name: value for name, value in (vars(item) | vars(item.caution)).items() if name in evidence.c}
    return row | {"answer_id": answer_id, "record": item.record and json.dumps(asdict(item.record))}
