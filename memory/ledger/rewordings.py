"""A stored answer as its thread may see it: without the words that a lead has since taken out of a playbook fix, and
with the risk that a lead has since given one.

Nothing is written, so the audit keeps the evidence as it was, and an undo needs no work.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlalchemy import bindparam, or_, select

from memory.ledger.corrections import Change
from memory.ledger.database import Transaction
from memory.ledger.schema import answers, corrections, evidence, evidence_sources, fixes
from memory.values import Answer, Caution, Evidence, Risk, Step, SubjectKind
from memory.values.phrasing import covers, key_words

_FIELDS = {"problem": "problem", "text": "fix", "router": "router", "caveat": "caveat"}
"""A fix's columns, and the evidence's that hold them."""
_WITHHELD = {"problem": "[removed by a lead]", "text": "[removed by a lead]", "router": "", "caveat": ""}
_CHANGES = (
    select(
        *evidence.c["answer_id", "number", *_FIELDS.values()],
        *(fixes.c[name].label(f"now_{name}") for name in _FIELDS),
        *fixes.c["marked_risk", "approved", "withheld"],
        corrections.c.before,
    )
    .join_from(answers, evidence_sources, evidence_sources.c.answer_id == answers.c.id)
    .join(evidence, (evidence.c.answer_id == answers.c.id) & (evidence.c.number == evidence_sources.c.number))
    .join(corrections, corrections.c.source_id == evidence_sources.c.source_id)
    .join(fixes, fixes.c.id == corrections.c.source_id)
    .where(answers.c.ticket_id == bindparam("ticket_id"), evidence.c.bank == SubjectKind.PLAYBOOK)
    .where(or_(corrections.c.action == Change.CORRECTED, fixes.c.withheld), corrections.c.undone_at.is_(None))
    .where(corrections.c.revision > evidence_sources.c.revision, fixes.c.text != "")
)


@dataclass(frozen=True)
class _Edit:
    """One field of one memory of one answer: what it was given, and what the playbook says now."""

    answer_id: str
    number: int
    field: str
    was: str
    now: str


async def applied(tx: Transaction, answer: Answer) -> Answer:
    """A summary or a follow-up repeats the steps of earlier answers, so the edits of its whole thread apply."""
    edits, marks = await _changes_on(tx, answer.ticket_id)
    if not (edits or marks):
        return answer
    briefing, reply = answer.briefing, answer.reply
    # What the thread was told of its own customer is no part of the playbook.
    own = " ".join([briefing.question, *(item.text for item in briefing.history)])
    gone = set(key_words(" ".join(one.was for one in edits))) - set(key_words(" ".join(one.now for one in edits)))
    gone -= set(key_words(own))
    texts = [one for one in edits if one.field == "fix"]

    def repeats(text: str) -> bool:
        return not gone.isdisjoint(key_words(text))

    def retold(text: str) -> str:
        for one in edits:
            if one.was and one.field != "router" and one.now not in (one.was, text) and one.was in text:
                return text.replace(one.was, one.now)
        return next((one.now for one in texts if repeats(text) and covers(one.was, text)), text)

    def step(said: Step) -> Step:
        cited = (one.now for one in texts if one.answer_id == answer.id and one.number in said.cites)
        return replace(said, text=next(cited, None) or retold(said.text))

    def item(given: Evidence) -> Evidence:
        mine = [one for one in edits if (one.answer_id, one.number) == (answer.id, given.number)]
        if mark := marks.get((answer.id, given.number)):
            given = replace(given, caution=replace(mark, caveat=given.caution.caveat), reworded=True)
        return _reworded(given, {one.field: one.now for one in mine}) if mine else given

    briefing = replace(
        briefing,
        playbook=tuple(map(item, briefing.playbook)),
        maybe=tuple(map(item, briefing.maybe)),
        tried=tuple(map(retold, briefing.tried)),
        suggested=tuple(map(retold, briefing.suggested)),
    )
    summary = reply.summary
    if repeats(summary):
        summary = re.sub(r"[\w@]+(?:[.-]\w+)*", lambda word: "…" if repeats(word[0]) else word[0], summary)
    reply = replace(reply, steps=tuple(map(step, reply.steps)), summary=summary)
    facts = tuple(replace(fact, text=retold(fact.text)) for fact in answer.facts)
    return replace(answer, briefing=briefing, reply=reply, facts=facts)


def _reworded(item: Evidence, now: Mapping[str, str]) -> Evidence:
    problem, fix = now.get("problem", item.problem), now.get("fix", item.fix)
    return replace(
        item,
        text=f"{problem}\nFix: {fix}".strip(),
        problem=problem,
        fix=fix,
        router=now.get("router", item.router),
        caution=replace(item.caution, caveat=now.get("caveat", item.caution.caveat)),
        reworded=True,
    )


async def _changes_on(tx: Transaction, ticket_id: str | None) -> tuple[list[_Edit], dict[tuple[str, int], Caution]]:
    """The edits, and the marked risks by answer and evidence number."""
    rows = await tx.rows(_CHANGES, {"ticket_id": ticket_id})
    edits = [
        _Edit(
            row["answer_id"],
            row["number"],
            field,
            row[field],
            _WITHHELD[name] if row["withheld"] else row[f"now_{name}"],
        )
        for row in rows
        for name, field in _FIELDS.items()
        if row["withheld"] or name in json.loads(row["before"] or "{}")
    ]
    marked = (row for row in rows if row["marked_risk"])
    return edits, {
        (row["answer_id"], row["number"]): Caution("", Risk(row["marked_risk"]), row["approved"]) for row in marked
    }
