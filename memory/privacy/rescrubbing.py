"""Scrubbing what is already stored: after an upgrade, before an erasure, and where a model has found more.

Texts are worked on without the write lock, and only the rows that change are written, in short turns.
"""

import json
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, Table, select, true, tuple_

from memory.ledger import Transaction
from memory.ledger.pacing import Turns
from memory.ledger.schema import answers, attempts, corrections, evidence, evidence_sources, fix_sources, fixes
from memory.privacy import places
from memory.privacy.places import PLACES, Place, RowKey, Stale
from memory.values import SubjectKind
from memory.values.phrasing import key_words

Change = Callable[[Transaction, RowMapping, str], Awaitable[str]]
"""What one text of a row should read. It is given a read transaction."""
Refresh = Callable[[Transaction, Stale], Awaitable[None]]

ROWS_A_SLICE = 100


@dataclass(frozen=True)
class _Rewrite:
    row: RowMapping
    values: Mapping[str, str]


async def of_fixes(turns: Turns, fix_ids: Collection[str], change: Change, refresh: Refresh) -> None:
    """Change these fixes wherever their words stand: also in their sources, their history and answers' evidence."""
    quoting = select(evidence_sources.c.answer_id).where(evidence_sources.c.source_id.in_(fix_ids))
    is_quoted = evidence.c.answer_id.in_(quoting) & evidence.c.fix_id.in_(fix_ids)
    conditions: dict[Table, ColumnElement[bool]] = {
        fixes: fixes.c.id.in_(fix_ids),
        fix_sources: fix_sources.c.fix_id.in_(fix_ids),
        attempts: attempts.c.fix_id.in_(fix_ids),
        corrections: corrections.c.source_id.in_(fix_ids),
        evidence: is_quoted & (evidence.c.bank == SubjectKind.PLAYBOOK),
    }
    for place in PLACES:
        after: RowKey | None = () if place.table in conditions else None
        while after is not None:
            after = await next_slice(turns, place, after, change, refresh, conditions[place.table])


async def next_slice(
    turns: Turns, place: Place, after: RowKey, change: Change, refresh: Refresh, only: ColumnElement[bool] | None = None
) -> RowKey | None:
    """Change the rows that follow the key `after`. Returns the key to go on from, or None at the table's end."""
    following = tuple_(*place.table.primary_key) > after if after else true()
    async with turns.read() as tx:
        rows = await places.rows(tx, place, following if only is None else following & only, limit=ROWS_A_SLICE)
        planned = [await _plan(tx, place, row, change) for row in rows]

    async def write(tx: Transaction, rewrite: _Rewrite) -> None:
        # What was written to the row meanwhile went through today's rules.
        for row in await places.rows(tx, place, places.with_keys(place, [places.key_of(place, rewrite.row)])):
            if values := {name: text for name, text in rewrite.values.items() if row[name] == rewrite.row[name]}:
                await refresh(tx, await places.store(tx, place, row, values))
                if place.table is evidence:
                    await _reword_answer(tx, row, values)

    await turns.each((one for one in planned if one.values), write)
    return places.key_of(place, rows[-1]) if len(rows) == ROWS_A_SLICE else None


async def _plan(tx: Transaction, place: Place, row: RowMapping, change: Change) -> _Rewrite:
    wanted = {text: await change(tx, row, text) for text in places.texts(place, row)}
    return _Rewrite(row, places.changed(place, row, lambda text: wanted.get(text, text)))


async def _reword_answer(tx: Transaction, item: RowMapping, values: Mapping[str, str]) -> None:
    """The reply quoted the evidence, or was a model's wording of it."""
    this = answers.c.id == item["answer_id"]
    if item["bank"] != SubjectKind.PLAYBOOK or not (stored := await tx.value(select(answers.c.body).where(this))):
        return
    body, fix = json.loads(stored), values.get("fix", item["fix"])
    gone, kept = _joined(item, values), _joined(values, values)
    reword(body, gone, instead=fix, number=item["number"], harmless=kept)
    tried: Sequence[str] = body["briefing"].get("tried", ())
    body["briefing"]["tried"] = [fix if text == item["fix"] else text for text in tried]
    await tx.run(answers.update().where(this).values(body=json.dumps(body, ensure_ascii=False)))


def _joined(row: Mapping[Any, str], names: Collection[str]) -> str:
    return " ".join(row[name] for name in names)


def reword(body: dict[str, Any], gone: str, *, instead: str, number: int = 0, harmless: str = "") -> None:
    """Drop what a reply says with words that only `gone` gave it. A step that cites `number` becomes `instead`."""
    reply = body["reply"]
    theirs = set(key_words(gone)) - set(key_words(f"{body['briefing']['question']} {harmless}"))

    def repeats(text: str) -> bool:
        return not theirs.isdisjoint(key_words(text))

    if repeats(reply["summary"]):
        reply["summary"] = ""
    reply["removed"] = [one for one in reply["removed"] if not repeats(one["text"])]
    steps = []
    for step in reply["steps"]:
        if not repeats(step["text"]) or (step["cites"] and number not in step["cites"]):
            steps.append(step)
        elif step["cites"]:
            steps.append(step | {"text": instead})
    reply["steps"] = steps
