"""Following a help desk's redaction into every copy of a ticket's words: answers, fixes and leads' corrections."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, RowMapping, Table, select, tuple_

from memory.ledger import Transaction, audit
from memory.ledger.pacing import Turns
from memory.ledger.rows import clean
from memory.ledger.schema import answers, corrections, entries, evidence, evidence_sources, fix_sources, fixes
from memory.privacy import rescrubbing
from memory.privacy.places import PLACES, RowKey
from memory.privacy.spans import PLACEHOLDER
from memory.values import EntryKind, State, Ticket

MARK = "▇"
"""What a help desk leaves of each character."""
_WORD = re.compile(r"[^\W_]+")

Said = tuple[datetime | None, str]
"""A comment with its time, or the problem with none."""


async def follow(turns: Turns, ticket: Ticket, said: Sequence[Said], refresh: rescrubbing.Refresh, *, by: str) -> None:
    """`said` is all that the ticket holds now. The entries tell what went, so they are changed after their copies."""
    async with turns.read() as tx:
        if not (gone := await _redacted(tx, ticket, said)):
            return
        copies = await _copies(tx, ticket)

    async def black_out(_: Transaction, row: RowMapping, text: str) -> str:
        if len(text.split()) == 1 and text not in row.values():  # In JSON, one word is a code or a date.
            return text
        return _WORD.sub(lambda word: MARK * len(word[0]) if word[0].casefold() in gone else word[0], text)

    for table, chosen in copies.items():
        place = next(one for one in PLACES if one.table is table)
        after: RowKey | None = ()
        while after is not None:
            after = await rescrubbing.next_slice(turns, place, after, black_out, refresh, chosen)
    async with turns.write() as tx:
        await audit.record(tx, by, "ticket.redacted", ticket.id, subject_key=ticket.subject_key)


async def _redacted(tx: Transaction, ticket: Ticket, said: Sequence[Said]) -> set[str]:
    """The words of the newly redacted texts, as they were imported, that the ticket no longer has anywhere."""
    marks = Counter(at for at, text in said for _ in range(text.count(MARK)))
    stored = await tx.rows(select(entries).where(entries.c.ticket_id == ticket.id))
    was = []
    for row in stored:
        when = None if row["origin"] == "problem" else row["at"]
        if marks[when] and row["kind"] != EntryKind.RESOLUTION:
            first = select(corrections.c.before).where(corrections.c.source_id == row["id"]).order_by(corrections.c.at)
            text = json.loads(await tx.value(first.limit(1)) or "{}").get("text", row["text"])
            was += [text] if text.count(MARK) < marks[when] else []
    return _words(was) - _words([version for _, text in said for version in (text, clean(text))])


async def _copies(tx: Transaction, ticket: Ticket) -> dict[Table, ColumnElement[bool]]:
    """The rows that may quote it. A thread's later answers repeat its earlier ones, so all of them count."""
    its_entries = select(entries.c.id).where(entries.c.ticket_id == ticket.id)
    taught = select(fix_sources.c.fix_id).where(fix_sources.c.ticket_id == ticket.id)
    by_others = select(fix_sources.c.fix_id).where(
        fix_sources.c.fix_id.in_(taught),
        fix_sources.c.ticket_id.is_distinct_from(ticket.id),
        fix_sources.c.state == State.LIVE,
    )
    fix_ids = await tx.column(taught.except_(by_others))
    built_on = select(*evidence_sources.c["answer_id", "number"]).where(evidence_sources.c.source_id.in_(its_entries))
    quotes = (evidence.c.ticket_id == ticket.id) | tuple_(*evidence.primary_key).in_(built_on)
    quoting = select(evidence.c.answer_id).where(quotes)
    # A direct answer prints a ticket's words under its number, and has no evidence.
    naming = (answers.c.subject_key == ticket.subject_key) & answers.c.body.contains(ticket.ref, autoescape=True)
    threads = await tx.column(select(answers.c.ticket_id).where(answers.c.id.in_(quoting) | naming).distinct())
    return {
        evidence: quotes,
        answers: answers.c.ticket_id.in_(threads),
        fixes: fixes.c.id.in_(fix_ids),
        fix_sources: fix_sources.c.ticket_id == ticket.id,
        entries: entries.c.ticket_id == ticket.id,
        corrections: corrections.c.source_id.in_(its_entries) | corrections.c.source_id.in_(fix_ids),
    }


def _words(texts: Collection[str]) -> set[str]:
    return {word.casefold() for text in texts for word in _WORD.findall(PLACEHOLDER.sub(" ", text))}
