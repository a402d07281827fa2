"""What is kept of the erased so that they stay erased: keyed hashes, from which nothing can be read back."""

from collections.abc import Iterable

from sqlalchemy import bindparam, exists, func, select

from memory.ledger import Transaction, customers, schema
from memory.ledger.schema import subjects, tickets
from memory.values import Answer, SubjectState

_CITED = tickets.c.id.in_(bindparam("cited"))
_ERASED = subjects.c.state == SubjectState.ERASED
_UNERASED = select(
    select(func.count())
    .select_from(tickets)
    .where(_CITED, ~exists().where(subjects.c.key == tickets.c.subject_key, _ERASED))
    .scalar_subquery()
    .label("tickets"),
    exists().where(subjects.c.key.in_(bindparam("named")), _ERASED).label("erased"),
)


def of_thread(channel: str, thread_ts: str) -> str:
    return f"thread:{channel}/{thread_ts}"


def of_record(record_id: str) -> str:
    """A subject's key or a ticket's ID, by which a restore knows it again."""
    return f"record:{record_id}"


def of_name(alias: str) -> str:
    """Apart from the alias itself, since a name is no reason for an import to skip a namesake."""
    return f"called:{alias}"


def at_work(account_key: str, alias: str) -> str:
    """One word of a contact's name, which means them only in their own company's texts."""
    return f"called-at:{account_key}:{alias}"


async def lay(tx: Transaction, key: str, values: Iterable[str]) -> None:
    insert = tx.insert(schema.tombstones)
    await tx.run(
        insert.on_conflict_do_update(index_elements=["digest"], set_={"subject_key": insert.excluded.subject_key}),
        [{"digest": customers.tombstone(tx, value), "subject_key": key} for value in set(values)],
    )


async def is_erased_thread(tx: Transaction, channel: str, thread_ts: str) -> bool:
    """Nothing that is said there may be stored."""
    return bool(await customers.erased(tx, [of_thread(channel, thread_ts)]))


async def overtook(tx: Transaction, answer: Answer) -> bool:
    """Whether someone whom this answer draws on was erased while it was being written."""
    briefing = answer.briefing
    cited = {item.ticket_id for item in briefing.memories if item.ticket_id}
    named = [one.key for one in (*answer.candidates, briefing.customer) if one]
    (row,) = await tx.rows(_UNERASED, {"cited": list(cited), "named": named})
    return bool(row["tickets"] < len(cited) or row["erased"])
