"""A customer's tickets as evidence, straight from the ledger."""

from collections import defaultdict
from collections.abc import Sequence

from memory.ledger import Transaction, recallable
from memory.ledger.recallable import LiveEntry
from memory.search import evidence
from memory.values import Evidence


async def newest(tx: Transaction, customer_key: str, limit: int, *, but: str | None = None) -> list[Evidence]:
    return await by_id(tx, customer_key, await recallable.newest_tickets(tx, customer_key, limit=limit, but=but))


async def by_id(tx: Transaction, customer_key: str, ids: Sequence[str]) -> list[Evidence]:
    """Those that are this customer's and have something live to show, in the order given."""
    entries: dict[str, list[LiveEntry]] = defaultdict(list)
    for entry in await recallable.entries_of_tickets(tx, customer_key, ids):
        entries[entry.ticket_id].append(entry)
    solved = await recallable.solved_by(tx, ids)
    return [evidence.of_ticket(entries[one], matched=(), fix_id=solved.get(one)) for one in ids if entries[one]]
