import asyncio
from datetime import timedelta

import pytest
from aiohttp import web

from memory.jobs import sync
from memory.jobs.worker import Worker
from memory.ledger import schema, tickets
from memory.ledger.documents import SYNC
from memory.ledger.jobs import Priority
from memory.search.banks import MemoryUnreachable
from memory.values import State, SubjectState
from tests.memory.remembering import Road, eventually, is_retain, team_on


@pytest.fixture
async def road(hindsight):
    async with Road(hindsight.url).open() as road:
        yield road


@pytest.fixture
async def team(hindsight, road, tmp_path):
    async with team_on(hindsight, tmp_path, url=road.url) as team:
        yield team


def once(action):
    """Run `action` on the first retain."""
    pending = [action]

    async def hook(request):
        return await pending.pop()() if pending and is_retain(request) else None

    return hook


async def test_a_resolution_reaches_both_banks_with_its_time_and_tags(team):
    asha = await team.customer("Asha Rao")
    ticket = await team.ticket(asha, "Uploads are stuck", "Changed DNS to 8.8.8.8", router="Archer C6")
    await team.sync()

    own = {row["text"]: row for row in await team.stored(asha.key)}
    assert own["Uploads are stuck"]["mentioned_at"].date() == ticket.opened_at.date()
    assert "ticket resolved" in own["Changed DNS to 8.8.8.8"]["tags"]
    (shared,) = await team.stored(team.playbook)
    assert (shared["text"], sorted(shared["tags"])) == ("Uploads are stuck", ["Archer C6", "confirmed fix"])
    assert shared["context"] == "confirmed fix on Archer C6: Changed DNS to 8.8.8.8"
    assert sorted(await team.banks.subject_keys()) == sorted([asha.key, team.playbook])


async def test_a_corrected_fix_leaves_no_trace_of_its_old_wording(team):
    ticket = await team.ticket(await team.customer("Asha Rao"), "Uploads are stuck", "Shake the zeppelin")
    await team.sync()
    await team.change_fix(ticket, text="Update the firmware")
    await team.sync()

    assert await team.traces(team.playbook, "zeppelin") == []
    assert "memory_units" in await team.traces(team.playbook, "Update the firmware")


async def test_a_moved_ticket_leaves_nothing_in_the_first_bank(team):
    asha, binod = await team.customer("Asha Rao"), await team.customer("Binod Das")
    ticket = await team.ticket(asha, "The zeppelin app won't load")
    await team.sync()
    async with team.ledger.write() as tx:
        await tickets.link(tx, ticket, binod.key, by="U1")
    await team.sync()

    assert await team.traces(asha.key, "zeppelin") == []
    assert await team.texts(binod.key) == ["The zeppelin app won't load"]


async def test_an_edit_during_a_send_goes_afterwards_under_a_new_operation(team, road):
    asha = await team.customer("Asha Rao")
    ticket = await team.ticket(asha, "First wording")
    road.before = once(lambda: team.change_problem(ticket, text="Second wording"))
    await team.sync()

    assert await team.texts(asha.key) == ["Second wording"]
    assert len({sent["operation_id"] for sent in road.retains}) == len(road.retains) == 2


async def test_a_retraction_during_a_send_waits_for_it_and_then_deletes(team, road):
    asha = await team.customer("Asha Rao")
    ticket = await team.ticket(asha, "The zeppelin app won't load")
    road.before = once(lambda: team.change_problem(ticket, state=State.RETRACTED))
    await team.sync()

    assert len(road.retains) == 1
    assert await team.traces(asha.key, "zeppelin") == []
    assert await team.texts(asha.key) == []


async def test_a_customer_erased_during_a_send_ends_with_no_bank(team, road):
    asha = await team.customer("Asha Rao")
    await team.ticket(asha, "The zeppelin app won't load")

    async def erase():
        async with team.ledger.write() as tx:
            hers = schema.subjects.c.key == asha.key
            await tx.run(schema.subjects.update().where(hers).values(state=SubjectState.ERASED))

    road.before = once(erase)
    await team.sync()

    assert not await team.banks.exists(asha.key)
    assert await team.traces(asha.key, "zeppelin") == []


@pytest.mark.parametrize("when", ["before", "after"])
async def test_a_send_of_unknown_fate_arrives_exactly_once(team, road, monkeypatch, when):
    monkeypatch.setattr(sync, "_IN_TRANSIT", timedelta(seconds=0.5))
    asha = await team.customer("Asha Rao")
    await team.ticket(asha, "Uploads are stuck")

    async def fail():
        return web.Response(status=502)

    setattr(road, when, once(fail))
    await team.sync()

    assert len(road.retains) == 1
    assert await team.texts(asha.key) == ["Uploads are stuck"]


async def test_an_outage_is_reported_and_loses_nothing(team, road, hindsight, tmp_path, monkeypatch):
    asha = await team.customer("Asha Rao")
    await team.ticket(asha, "Uploads are stuck")
    await road.close()
    with monkeypatch.context() as patch:
        patch.setattr(sync, "_OUTAGE_SECONDS", 0.3)
        with pytest.raises(MemoryUnreachable, match="1 of 1 memories stay queued"):
            await team.sync()

    async with team_on(hindsight, tmp_path) as restarted:
        await restarted.sync()
        assert await restarted.texts(asha.key) == ["Uploads are stuck"]


async def test_a_document_that_hindsight_refuses_holds_up_no_other(team, road, monkeypatch):
    asha = await team.customer("Asha Rao")
    refused = await team.ticket(asha, "zeppelin")
    await team.ticket(asha, "Uploads are stuck")
    await team.ticket(asha, "Charged twice", priority=Priority.BACKGROUND)

    async def refuse(request):
        return web.Response(status=422) if "zeppelin" in await request.text() else None

    road.before = refuse
    monkeypatch.setattr(sync, "_OUTAGE_SECONDS", 0.3)
    with pytest.raises(MemoryUnreachable, match="refused 1 of 3"):
        await team.sync()
    assert await team.texts(asha.key) == ["Charged twice", "Uploads are stuck"]

    await team.change_problem(refused, text="No dial tone")
    await team.sync()
    assert "No dial tone" in await team.texts(asha.key)


async def test_a_live_message_overtakes_an_import_into_the_same_bank(team, road):
    asha = await team.customer("Asha Rao")
    for number in range(70):
        await team.ticket(asha, f"Old ticket {number}", priority=Priority.BACKGROUND)

    async def write_in():
        await team.ticket(asha, "Happening now")

    road.before = once(write_in)
    seen = []
    async with Worker(team.ledger, {SYNC: sync.runner(team.ledger, team.banks)}).running():
        await eventually(lambda: asyncio.sleep(0, road.retains))
        await sync.catch_up(team.ledger, team.banks, lambda done, total: seen.append((done, total)))

    order = [item["content"] for sent in road.retains for item in sent["items"]]
    assert order.index("Happening now") <= 16
    assert len(order) == len(set(order)) == len(await team.texts(asha.key)) == 71
    assert seen == sorted(seen) and seen[-1][0] == seen[-1][1] > 0
