"""Finding a customer and moving a thread cost the same however much the ledger holds."""

from contextlib import contextmanager

import pytest
from sqlalchemy import event

from bot.understand.identity import identify
from memory.ledger import Ledger, contacts, customers, entries, moves, new_id, now, open_tickets, scrubbing, tickets
from memory.values import Customer, EntryKind, Ticket, identifiers
from memory.values.people import Contact


@pytest.fixture
async def ledger(tmp_path):
    ledger = await Ledger.open(f"sqlite:///{tmp_path}/ledger.db")
    async with ledger.write() as tx:
        await customers.save(tx, Customer("a", "AC-1001", "Quorvane Ltd", domain="qv.example"), by="test")
        await customers.save(tx, Customer("b", "AC-1002", "Imke Dahl"), by="test")
        marta = Contact("m", "a", "Marta Zielinska", "mz@qv.example")
        await contacts.save(tx, [(marta, identifiers.contact_aliases(marta, "IN"))], by="test")
        await tickets.add(tx, Ticket(new_id(), "HD-2004", now(), "a", url="https://help.example/tickets/2004"))
    yield ledger
    await ledger.close()


@contextmanager
def statements_of(ledger):
    found = []

    def note(connection, cursor, statement, values, context, many):
        found.append((statement, values))

    event.listen(ledger.engine.sync_engine, "before_cursor_execute", note)
    yield found
    event.remove(ledger.engine.sync_engine, "before_cursor_execute", note)


async def test_no_look_up_scans_the_directory_or_the_tickets(ledger):
    texts = ("account 1001 is down", "ticket 2004 is back", "Marta Zielinska can't log in", "x@eu.qv.example is down")
    async with ledger.read() as tx:
        with statements_of(ledger) as made:
            for text in (*texts, "see https://help.example/tickets/2004", "Quorvain: no login", "quorvane is down"):
                who = (await identify(tx, text)).who
                assert "a" in (who.customer, *who.candidates), text
            for typed in ("1001", "marta zi", "qv.ex"):
                assert [one.key for one in await customers.search(tx, typed)] == ["a"]
            await open_tickets.of_customer(tx, "a")
            await contacts.of_customer(tx, "a")
            await scrubbing.scrub(tx, "Marta reset it", "a")
        for statement, values in made:
            plan = " ".join(
                row[3] for row in await tx.connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)
            )
            assert not any(f"SCAN {table}" in plan for table in ("aliases", "subjects", "tickets")), statement


async def test_a_long_thread_changes_hands_in_as_few_statements_as_a_short_one(ledger):
    made = []
    for length in (2, 60):
        async with ledger.write() as tx:
            ticket = await tickets.open_thread(tx, "C1", f"{length}.0", by="U1", at=now(), subject_key="a")
            for number in range(length):
                text = f"try {number} by Imke Dahl for Marta Zielinska"
                await entries.put(tx, ticket, str(number), EntryKind.MESSAGE, text, author="U1", at=now())
        async with ledger.read() as tx:
            planned = await moves.plan(tx, ticket.id, "b")
        async with ledger.write() as tx:
            await entries.put(tx, ticket, "late", EntryKind.MESSAGE, "try again for Quorvane", author="U1", at=now())
            with statements_of(ledger) as statements:
                await moves.move_thread(tx, planned, by="U1")
            assert all(
                one.bank_text.endswith("for [another customer]") for one in await entries.of_tickets(tx, [ticket.id])
            )
        made.append(len(statements))
    assert made[0] == made[1]
