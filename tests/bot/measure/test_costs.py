"""What a reply and an import cost, in counts that no load on the machine can change."""

import asyncio
import re
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import event, select

from bot.measure import invented
from bot.sandbox import AGENT, SECOND_AGENT, SUPPORT
from bot.understand import reader
from memory.jobs import sync, worker
from memory.ledger import documents, schema, workspace
from memory.ledger.group_commit import GroupCommit
from memory.ledger.jobs import Job
from memory.search.banks import Banks
from seed.load import backlog, import_customers, import_tickets
from tests.seed.conftest import importer  # noqa: F401
from tests.support.instant_hindsight import instant_hindsight

PEOPLE = [row["customer_id"] for row in invented.customers(4)]


@contextmanager
def statements(ledger):
    made = []

    def note(connection, cursor, statement, values, context, many):
        made.append((statement, values[0] if many else values))

    event.listen(ledger.engine.sync_engine, "before_cursor_execute", note)
    yield made
    event.remove(ledger.engine.sync_engine, "before_cursor_execute", note)


async def fill(ledger, folder, count):
    await import_customers(ledger, invented.saved(folder / "c.csv", invented.customers(len(PEOPLE))))
    owned = zip(PEOPLE * count, invented.cases(count), strict=False)
    with statements(ledger) as made:
        await import_tickets(ledger, invented.saved(folder / "t.csv", invented.tickets(owned)))
    return made


async def test_a_reply_takes_three_writes_and_no_scan_and_its_recalls_start_before_its_ticket_is_stored(
    start, tmp_path, monkeypatch
):
    async with instant_hindsight() as url, start(demo=False, hindsight_url=url, supportmind_lease_seconds=600) as team:
        await fill(team.ledger, tmp_path, 12)
        await sync.catch_up(team.ledger, team.desk.banks)
        await (await team.slack.say(f"{PEOPLE[0]}: the uploads are stuck")).next_reply()
        await team.idle()
        # Upkeep waits for the reply by the clock. Here it waits however slow the machine is.
        upkeep, recall = asyncio.Event(), Banks._recall
        monkeypatch.setattr(worker.Worker, "_start_due", lambda _: upkeep.wait())
        add = GroupCommit.add
        monkeypatch.setattr(GroupCommit, "add", lambda to, it: upkeep.wait() if isinstance(it, Job) else add(to, it))
        monkeypatch.setattr(documents, "RECALL_FIRST", timedelta(minutes=1))
        await asyncio.sleep(2 * worker.POLL_SECONDS)

        with statements(team.ledger) as made:
            monkeypatch.setattr(Banks, "_recall", lambda *a, **k: made.append(("RECALL", ())) or recall(*a, **k))
            reply = await (await team.slack.say(f"{PEOPLE[1]}: the internet is very slow upstairs")).next_reply()
        upkeep.set()
        async with team.ledger.read() as tx:
            for sql, values in (one for one in made if one[0].startswith(("SELECT", "UPDATE"))):
                plan = str((await tx.connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)).all())
                assert set(re.findall(r"SCAN (\w+)", plan)) <= {"CONSTANT", "outages"}, (sql, plan)

    made = [sql for sql, _ in made]
    made = made[: max(at for at, one in enumerate(made) if one.startswith("SELECT")) + 1]  # less what follows the post
    kinds = Counter(one.split()[0] for one in made)
    assert "Show memories" in reply.buttons
    assert (kinds["BEGIN"], kinds["RECALL"]) == (3, 2)
    assert len(made) - kinds["BEGIN"] - kinds["RECALL"] <= 85
    assert "RECALL" not in made[next(at for at, one in enumerate(made) if one.startswith("INSERT INTO tickets")) :]


async def test_a_named_customer_is_searched_for_before_the_reading_and_only_for_an_agent_in_a_live_channel(
    start, tmp_path, monkeypatch
):
    async with instant_hindsight() as url, start(demo=False, hindsight_url=url, supportmind_agents=(AGENT,)) as team:
        await fill(team.ledger, tmp_path, 4)
        await sync.catch_up(team.ledger, team.desk.banks)
        await (await team.slack.say(f"{PEOPLE[0]}: the uploads are stuck")).next_reply()
        await team.idle()
        done, ahead, meaning_of = [], Banks.recall_ahead, reader.meaning_of
        monkeypatch.setattr(Banks, "recall_ahead", lambda *a, **k: done.append("search") or ahead(*a, **k))
        monkeypatch.setattr(reader, "meaning_of", lambda *a, **k: done.append("read") or meaning_of(*a, **k))

        await (await team.slack.say(f"{PEOPLE[1]}: the internet is very slow upstairs")).next_reply()
        await team.idle()
        assert done[:3] == ["search", "search", "read"]

        done.clear()
        await team.slack.say(f"{PEOPLE[2]}: calls drop", by=SECOND_AGENT)
        await team.idle()
        async with team.ledger.write() as tx:
            await workspace.change_channel(tx, SUPPORT, mode=workspace.Mode.PAUSED)
        await team.slack.say(f"{PEOPLE[3]}: calls drop")
        await team.idle()
        assert set(done) == {"read"}


async def test_a_resolved_ticket_is_imported_in_a_few_dozen_statements(importer):  # noqa: F811
    made = await fill(importer.ledger, importer.folder, 20)

    assert len([sql for sql, _ in made if not sql.startswith("BEGIN")]) / 20 <= 50


async def test_a_large_import_stores_the_newest_tickets_first_and_the_playbook_leads_the_queue(importer, monkeypatch):  # noqa: F811
    monkeypatch.setattr(backlog, "IN_ORDER_UP_TO", 3)
    await fill(importer.ledger, importer.folder, 4)

    async with importer.ledger.read() as tx:
        queue = await tx.column(select(schema.jobs.c.key).order_by(schema.jobs.c.due_at))
    newest_first = [(await importer.customer(one)).key for one in reversed(PEOPLE)]
    assert queue == [f"sync:{key}" for key in (importer.ledger.installation.playbook_key, *newest_first)]
