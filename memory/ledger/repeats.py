"""Which of a customer's tickets were found to be about the same problem."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import select

from memory.ledger.database import Transaction
from memory.ledger.schema import answers, evidence
from memory.values import EvidenceKind, SubjectKind

REPEAT_WINDOW = timedelta(days=90)


async def among(tx: Transaction, ticket_ids: Collection[str]) -> set[tuple[str, str]]:
    """Pairs of one of these tickets, and a ticket that an answer in it counted as related."""
    rows = await tx.rows(
        select(answers.c.ticket_id, evidence.c.ticket_id.label("earlier"))
        .join_from(answers, evidence, evidence.c.answer_id == answers.c.id)
        .where(answers.c.ticket_id.in_(ticket_ids), evidence.c.related)
        .where(evidence.c.bank == SubjectKind.CUSTOMER, evidence.c.kind == EvidenceKind.FACT)
        .distinct()
    )
    return {(row["ticket_id"], row["earlier"]) for row in rows}
