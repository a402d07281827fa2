"""The ledger and its job queue, on SQLite and on PostgreSQL."""

import asyncio
from collections import Counter
from itertools import permutations

import pytest
from sqlalchemy import func, select, text

from memory.jobs.worker import Runner, Worker
from memory.ledger import (
    Ledger,
    LedgerError,
    attempts,
    customers,
    entries,
    fixes,
    hurry,
    jobs,
    messages,
    now,
    resolutions,
    schema,
    tickets,
)
from memory.ledger.jobs import Priority
from memory.privacy.erasure import tombstones
from memory.values import (
    Answer,
    Briefing,
    Customer,
    EntryKind,
    Evidence,
    Message,
    Reply,
    ResolutionDraft,
    State,
    SubjectKind,
    Ticket,
    TrackRecord,
)
from tests.support.workspace import eventually


@pytest.fixture
async def ledger(database_url):
    ledger = await Ledger.open(database_url)
    yield ledger
    await ledger.close()


@pytest.fixture
async def replica(ledger, database_url):
    replica = await Ledger.open(database_url)
    assert replica.installation == ledger.installation
    yield replica
    await replica.close()


async def test_the_newest_edit_or_a_deletion_wins_in_any_order(ledger):
    async with ledger.write() as tx:
        for number, order in enumerate(permutations(["1.0", "2.0", "3.0"])):
            for ts, deleted_at in ((f"{number}", None), (f"{number}d", "3.0")):
                for version in order:
                    gone = version == deleted_at
                    await messages.store(tx, Message("C", ts, ts, "U", "" if gone else version, version, deleted=gone))
                [stored] = await messages.of_thread(tx, "C", ts)
                assert (stored.message.text, stored.message.deleted) == (("", True) if deleted_at else ("3.0", False))


async def test_a_reworded_fix_adds_to_the_record_and_leaves_with_its_last_source(ledger):
    async with ledger.write() as tx:
        solved = []
        for ts, fix, router in (
            ("1", "Changed DNS to 8.8.8.8", "TP-Link C6"),
            ("2", "changed  dns to 8.8.8.8.", "ZTE"),
        ):
            ticket = await tickets.open_thread(tx, "C", ts, by="U", at=now())
            draft = ResolutionDraft("stuck", fix, router)
            solved.append((ticket, (await resolutions.record(tx, ticket, draft, by="U", at=now())).fix_id))
        [fix_id] = {fix_id for _, fix_id in solved}
        assert await attempts.records(tx, [fix_id], "c6") == {fix_id: TrackRecord(2, 2, 1, 1)}
        states = []
        for ticket, _ in solved:
            await resolutions.undo(tx, ticket)
            states.append((await fixes.get(tx, fix_id)).state)
        assert states == [State.LIVE, State.DELETED]


async def test_text_that_a_database_would_refuse_is_stored(ledger):
    async with ledger.write() as tx:
        await customers.save(tx, Customer("k", "A-1", "Robert'); DROP TABLE subjects;--"), by="test")
        ticket = await tickets.open_thread(tx, "C", "1", by="U", at=now(), subject_key="k")
        entry = await entries.put(
            tx, ticket, "1", EntryKind.PROBLEM, "a\x00b\ud800 100% " + "x" * 50_000, author="U", at=now()
        )
        assert entry == await entries.get(tx, entry.id)
        assert entry.text.startswith("ab 100% x") and len(entry.text) == 40_000


async def test_two_workers_run_each_job_once_and_a_failed_one_again(ledger, replica):
    runs = Counter()

    async def run(job):
        runs[job.ref] += 1
        if job.ref == "0" and job.attempts == 1:
            raise RuntimeError

    async def drained():
        async with ledger.read() as tx:
            return runs["0"] == 2 and not await jobs.waiting(tx)

    async with Worker(ledger, {"x": Runner(run)}).running(), Worker(replica, {"x": Runner(run)}).running():
        async with ledger.write() as tx:
            for number in range(60):
                await jobs.enqueue(tx, "x", str(number))
        await eventually(drained)
    assert runs == {str(number): 1 for number in range(60)} | {"0": 2}


async def test_a_job_asked_for_while_it_runs_runs_again_but_never_beside_itself(ledger, replica):
    seen, release = [], asyncio.Event()

    async def run(_):
        seen.append("start")
        await release.wait()
        seen.append("end")

    async with Worker(ledger, {"x": Runner(run)}).running(), Worker(replica, {"x": Runner(run)}).running():
        for _ in range(2):
            async with ledger.write() as tx:
                await jobs.enqueue(tx, "x", "same")
            await eventually(lambda: seen)
        release.set()
        await eventually(lambda: len(seen) == 4)
    assert seen == ["start", "end"] * 2


async def test_a_dead_workers_job_is_taken_over_and_knows_it(ledger):
    taken = []

    async def run(job):
        taken.append(job.attempts)

    async with ledger.write() as tx:
        await jobs.enqueue(tx, "x", "orphan")
    async with ledger.write() as tx:
        await jobs.claim(tx, ["x:orphan"], lease_seconds=0.3)
    async with Worker(ledger, {"x": Runner(run)}).running():
        assert await eventually(lambda: taken) == [2]


async def test_a_job_is_leased_as_it_is_queued_unless_another_worker_holds_it(ledger, monkeypatch):
    monkeypatch.setattr(Worker, "_start_due", lambda _: asyncio.sleep(0))
    taken = {}

    async def run(job):
        taken[job.ref] = job.attempts, job.payload

    async with ledger.write() as tx:
        await jobs.enqueue(tx, "x", "held")
        await jobs.enqueue(tx, "x", "lapsed")
    async with ledger.write() as tx:
        (held,) = await jobs.claim(tx, ["x:held"], lease_seconds=600)
        await jobs.claim(tx, ["x:lapsed"], lease_seconds=-1)
    async with Worker(ledger, {"x": Runner(run)}).running(), ledger.write() as tx:
        await jobs.enqueue(tx, "x", "new", {"n": 1})
        for ref in ("held", "lapsed", "new"):
            await jobs.enqueue(tx, "x", ref, {"n": 2})
        await jobs.enqueue(tx, "x", "new", {"n": 3}, priority=jobs.Priority.BACKGROUND)

    assert taken == {"lapsed": (2, {"n": 2}), "new": (1, {"n": 3})}
    async with ledger.write() as tx:
        assert await jobs.renew(tx, [held], 600) == {"x:held"}


async def test_a_live_job_never_waits_behind_background_ones(ledger):
    live_ran = asyncio.Event()

    async def run(job):
        await live_ran.wait() if job.priority is Priority.BACKGROUND else live_ran.set()

    async with ledger.write() as tx:
        for number in range(100):
            await jobs.enqueue(tx, "x", str(number), priority=Priority.BACKGROUND)
    async with Worker(ledger, {"x": Runner(run)}).running():
        async with ledger.write() as tx:
            await jobs.enqueue(tx, "x", "live")
        await eventually(live_ran.is_set)


async def test_an_urgent_write_goes_ahead_of_those_that_are_waiting(ledger):
    order = []

    async def write(name):
        if name == "event":
            hurry()
        async with ledger.write():
            order.append(name)

    async with ledger.write():
        waiting = [asyncio.create_task(write(name)) for name in ("job 1", "job 2", "event", "job 3")]
        await asyncio.sleep(0)
    await asyncio.gather(*waiting)
    assert order == ["event", "job 1", "job 2", "job 3"]


async def test_a_ledger_that_cannot_be_opened_says_why_without_its_password(tmp_path):
    (tmp_path / "junk.db").write_text("this is not a database" * 100)
    with pytest.raises(LedgerError, match="not a database"):
        await Ledger.open(f"sqlite:///{tmp_path}/junk.db")
    with pytest.raises(LedgerError, match="DATABASE_URL must look like") as refused:
        await Ledger.open("mysql://me:secret@127.0.0.1/db")
    assert "secret" not in str(refused.value)


async def test_a_connection_that_the_server_dropped_while_it_was_idle_is_replaced(postgres_url):
    ledger, other = await Ledger.open(postgres_url), await Ledger.open(postgres_url)
    async with ledger.read() as tx:
        backend = await tx.value(select(func.pg_backend_pid()))
    async with other.read() as tx:
        await tx.value(select(func.pg_terminate_backend(backend)))
    await asyncio.sleep(0.2)

    async with ledger.write() as tx:
        assert await tx.value(select(func.pg_backend_pid())) != backend
    await asyncio.gather(ledger.close(), other.close())


async def test_many_rows_come_whole_whether_fetched_or_streamed(ledger):
    names = [f"row {number:03}" for number in range(600)]
    stored = select(schema.teammates.c.id).order_by(schema.teammates.c.id)
    async with ledger.write() as tx:
        await tx.insert_new(schema.teammates, [{"id": name, "seen_at": now()} for name in names + names[:5]])
        assert await tx.column(stored) == names
        async with tx.connection.stream(stored) as rows:
            assert [row.id async for row in rows] == names


async def test_a_job_is_leased_as_it_is_queued_and_starts_only_if_that_commits(ledger):
    ran, go_on = [], asyncio.Event()

    async def run(job):
        ran.append(job.ref)
        await go_on.wait()

    async def queue(*refs, fails=False):
        async with ledger.write() as tx:
            for ref in refs:
                await jobs.enqueue(tx, "x", ref)
            assert not fails

    async with Worker(ledger, {"x": Runner(run, live=2)}).running():
        with pytest.raises(AssertionError):
            await queue("rolled back", fails=True)
        await queue("first", "second", "no room")
        await asyncio.sleep(0)
        assert ran == ["first", "second"]
        go_on.set()
        await eventually(lambda: ran == ["first", "second", "no room"])


async def test_an_answer_is_overtaken_by_the_erasure_of_anyone_whom_it_draws_on(ledger):
    async with ledger.write() as tx:
        for key in "ab":
            await customers.save(tx, Customer(key, f"AC-{key}", f"Person {key}"), by="test")
        await tickets.add(tx, Ticket("t", "T-1", now(), "a"))

        async def overtaken(customer, ticket_id=None):
            fix = Evidence(SubjectKind.PLAYBOOK, "Restart it", now(), (), ticket_id=ticket_id)
            briefing = Briefing("It is slow", now().date(), Customer(customer, "", ""), playbook=(fix,))
            return await tombstones.overtook(tx, Answer("x", now(), briefing, Reply()))

        assert [await overtaken("a"), await overtaken("b", "t"), await overtaken("b", "gone")] == [False, False, True]
        await tx.run(schema.subjects.update().where(schema.subjects.c.key == "a").values(state="erased"))
        assert [await overtaken("a"), await overtaken("b", "t"), await overtaken("b")] == [True, True, False]


async def test_a_slow_read_leaves_the_event_loop_free_and_its_transaction_whole(tmp_path):
    ledger, turns = await Ledger.open(f"sqlite:///{tmp_path}/ledger.db"), 0
    counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500000) SELECT max(i) FROM n"
    async with ledger.write() as tx:
        await tx.insert_new(schema.teammates, {"id": "U1", "seen_at": now()})
        slow = asyncio.create_task(tx.value(text(f"SELECT ({counting})")))
        while not slow.done():
            turns += 1
            await asyncio.sleep(0)
    async with ledger.read() as tx:
        assert (slow.result(), len(await tx.matching(schema.teammates))) == (500_000, 1) and turns > 20
    await ledger.close()
