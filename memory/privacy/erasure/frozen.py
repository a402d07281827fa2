"""Other people's answers that drew on the customer: as evidence, as a promise or as a name in a picker."""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import or_, select

from memory.ledger import Transaction
from memory.ledger.schema import answers, entries, evidence, evidence_sources, flags, posts, tickets
from memory.privacy.erasure import belongings, receipt
from memory.privacy.erasure.person import Person
from memory.privacy.erasure.receipt import Part
from memory.privacy.rescrubbing import reword
from memory.privacy.scrubbing.gist import gist
from memory.values import SubjectKind


async def drew_on(tx: Transaction, person: Person) -> list[str]:
    """Their IDs. Their own answers are left out, as those go whole."""
    theirs = select(tickets.c.id).where(tickets.c.subject_key.in_(person.keys))
    said = select(entries.c.id).where(entries.c.ticket_id.in_(theirs))
    others = answers.c.ticket_id.not_in(theirs) & or_(
        answers.c.subject_key.is_(None), answers.c.subject_key.not_in(person.keys)
    )
    found: set[str] = set()
    for used in (
        select(evidence.c.answer_id).where(evidence.c.ticket_id.in_(theirs)),
        select(evidence_sources.c.answer_id).where(evidence_sources.c.source_id.in_(said)),
    ):
        found.update(await tx.column(select(answers.c.id).where(answers.c.id.in_(used), others)))
    async with tx.connection.stream(select(*answers.c["id", "body"]).where(others)) as rows:
        async for some in rows.partitions(200):
            found.update(answer_id for answer_id, body in some if person.has_id_in(body))
    return sorted(found)


async def take_out(tx: Transaction, person: Person, answer_ids: Collection[str]) -> None:
    for row in await tx.rows(select(*answers.c["id", "ticket_id", "body"]).where(answers.c.id.in_(answer_ids))):
        body = json.loads(row["body"])
        briefing = body["briefing"]
        body["candidates"] = [one for one in body["candidates"] if one["key"] not in person.keys]
        owed = [one for one in briefing["promises"] if person.has_id_in(json.dumps(one))]
        briefing["promises"] = [one for one in briefing["promises"] if one not in owed]
        for promise in owed:
            reword(body, promise["text"], instead="")
        await _take_evidence(tx, person, row["id"], body)
        await tx.run(
            answers.update().where(answers.c.id == row["id"]).values(body=json.dumps(body, ensure_ascii=False))
        )
        await receipt.note(tx, person.key, {Part.OTHERS_ANSWERS: 1})
        shown = (posts.c.ticket_id == row["ticket_id"]) & posts.c.ref.startswith(row["id"])
        await belongings.refresh(tx, person, shown)


async def _take_evidence(tx: Transaction, person: Person, answer_id: str, body: dict[str, Any]) -> None:
    """A playbook fix stays with the gist of their problem. A ticket of theirs, once taken for this customer's, goes."""
    sources = select(evidence_sources.c.number, entries.c.ticket_id).join(
        entries, entries.c.id == evidence_sources.c.source_id
    )
    rows = await tx.rows(sources.where(evidence_sources.c.answer_id == answer_id))
    built_on_them = {row["number"] for row in rows if row["ticket_id"] in person.ticket_ids}
    for item in await tx.rows(select(evidence).where(evidence.c.answer_id == answer_id)):
        number = item["number"]
        if item["ticket_id"] not in person.ticket_ids and number not in built_on_them:
            continue
        if item["bank"] == SubjectKind.PLAYBOOK:
            problem = gist(item["problem"], item["fix"])
            reword(body, item["problem"], instead=item["fix"], number=number, harmless=f"{problem} {item['fix']}")
            text = f"{problem}\nFix: {item['fix']}".strip()
            this = evidence.update().where(evidence.c.answer_id == answer_id, evidence.c.number == number)
            await tx.run(this.values(problem=problem, text=text, ticket_id=None, ticket_ref=""))
        else:
            body["reply"]["steps"] = [step for step in body["reply"]["steps"] if number not in step["cites"]]
            reword(body, item["text"], instead="")
            for table in (evidence, evidence_sources, flags):
                await tx.run(table.delete().where(table.c.answer_id == answer_id, table.c.number == number))
