"""A customer's tickets as evidence, straight from the ledger."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from memory.ledger import Transaction, open_tickets, recallable, tickets
from memory.ledger.recallable import LiveEntry
from memory.search import evidence
from memory.values import Evidence, EvidenceKind, Ticket


async def newest(tx: Transaction, customer_key: str, limit: int, *, but: str | None = None) -> list[Evidence]:
    """Their last cases, other than that of the ticket `but`."""
    ids = await recallable.newest_tickets(tx, customer_key, limit=2 * limit + 1, but=but)
    known = await tickets.many(tx, [*ids, *filter(None, [but])])
    own = known[but].case_id if but in known else None
    cases = [one for one in dict.fromkeys(known[id_].case_id for id_ in ids if id_ in known) if one != own]
    return await by_id(tx, customer_key, cases[:limit])


async def by_id(tx: Transaction, customer_key: str, ids: Sequence[str], *, but: str | None = None) -> list[Evidence]:
    """Those that are this customer's and have something live to show, in the order given.

    Each includes the threads that are one case with it, except for the thread `but`.
    """
    ids = [*ids, *(one.id for one in await open_tickets.threads_of(tx, ids) if one.id not in (but, *ids))]
    entries: dict[str, list[LiveEntry]] = defaultdict(list)
    for entry in await recallable.entries_of_tickets(tx, customer_key, ids):
        entries[entry.ticket_id].append(entry)
    solved = await recallable.solved_by(tx, ids)
    found = [evidence.of_ticket(entries[one], matched=(), fix_id=solved.get(one)) for one in ids if entries[one]]
    return as_cases(found, await tickets_of(tx, found))


async def tickets_of(tx: Transaction, items: Sequence[Evidence]) -> dict[str, Ticket]:
    """The items' tickets, and the help desk's that any of them are one case with."""
    known = await tickets.many(tx, {item.ticket_id for item in items if item.ticket_id})
    return known | await tickets.many(tx, {one.case_id for one in known.values()} - known.keys())


def as_cases(items: Sequence[Evidence], known: Mapping[str, Ticket]) -> list[Evidence]:
    """A thread and the ticket that it names become one item under that ticket's number, in the first one's place."""
    cases: dict[object, Evidence] = {}
    for at, item in enumerate(items):
        ticket = known.get(item.ticket_id or "") if item.kind is EvidenceKind.FACT else None
        if ticket is None or (case := known.get(ticket.case_id)) is None:
            cases[at] = item
            continue
        named = replace(item, ticket_id=case.id, ticket_ref=case.ref)
        cases[case.id] = _joined(cases[case.id], named) if case.id in cases else named
    return list(cases.values())


def _joined(first: Evidence, second: Evidence) -> Evidence:
    """With the problem as it was first told, and the ending that says most."""
    earlier, later = sorted((first, second), key=lambda item: item.at)
    ended = max((later, earlier), key=lambda item: (item.worked, bool(item.fix)))
    return replace(
        ended,
        text=f"{earlier.text}\n{later.text}",
        at=earlier.at,
        problem=earlier.problem or later.problem,
        sources=(*earlier.sources, *later.sources),
        related=first.related or second.related,
    )
