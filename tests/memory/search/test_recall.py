import asyncio

import pytest
from aiohttp import web

from memory.ledger import attempts, now, tickets
from memory.search import bank_requests
from memory.search.banks import Banks, MemoryUnreachable
from memory.search.recall import recall_subject
from memory.values import MemoryState, State
from tests.memory.remembering import Road, team_on

STUCK = "Uploads are stuck at zero percent"


@pytest.fixture
async def road(hindsight):
    async with Road(hindsight.url).open() as road:
        yield road


@pytest.fixture
async def team(hindsight, road, tmp_path):
    async with team_on(hindsight, tmp_path, url=road.url) as team:
        yield team


@pytest.fixture
async def asha(team):
    return await team.customer("Asha Rao", router="TP-Link Archer C6")


@pytest.fixture
async def binod(team):
    return await team.customer("Binod Das")


def related(recollection):
    return [item.ticket_id for item in recollection.history if item.related]


def fixes(recollection):
    return [item.fix for item in recollection.playbook]


async def test_history_is_the_related_tickets_then_the_newest_others(team, asha, binod):
    slow = await team.ticket(asha, "Internet is very slow in the evening", "Joined the 5 GHz network")
    others = [await team.ticket(asha, f"Asha Rao: wants a copy of invoice {number}") for number in range(6)]
    await team.ticket(binod, "Internet is slow", "Replaced the cable")
    current = await team.ticket(asha, "Asha Rao: my internet is slow again")
    await team.sync()

    found = await team.ask("my internet is slow again", asha, current)

    assert [item.ticket_id for item in found.history] == [slow.id] + [ticket.id for ticket in others[:1:-1]]
    assert related(found) == [slow.id]
    assert (found.history[0].fix, found.history[0].worked) == ("Joined the 5 GHz network", True)
    assert fixes(found) == ["Replaced the cable"]


async def test_a_new_problem_gets_nothing_relevant(team, asha, binod):
    await team.ticket(asha, "Charged twice in July", "Refunded one payment")
    await team.ticket(binod, STUCK, "Updated the firmware")
    await team.sync()

    found = await team.ask("The technician was rude during the visit", asha)

    assert (found.state, related(found), fixes(found), len(found.history)) == (MemoryState.OK, [], [], 1)


async def test_a_good_match_brings_no_weak_tail_and_a_perfect_one_hides_no_good_one(team, asha, binod):
    await team.ticket(binod, "My uploads are stuck", "Changed DNS")
    await team.ticket(binod, "Uploads to Google Drive get stuck at 20% and never finish", "Updated the firmware")
    await team.ticket(binod, "Downloads of games are slow", "Moved to a cable")
    await team.sync()

    assert fixes(await team.ask("My uploads are stuck", asha)) == ["Changed DNS", "Updated the firmware"]


async def test_questions_in_romanised_hindi_match_by_their_subject_not_by_their_language(team, asha, binod):
    await team.ticket(binod, "mera bill bahut zyada aaya hai is mahine", "Removed an add-on")
    await team.sync()

    assert fixes(await team.ask("bill zyada kyu aaya hai", asha)) == ["Removed an add-on"]
    assert fixes(await team.ask("mujhe apna address badalna hai kaise hoga", asha)) == []


async def test_a_lagging_bank_cannot_bring_back_what_was_changed(team, asha, binod):
    edited, retracted, moved = [await team.ticket(asha, STUCK) for _ in range(3)]
    wrong, corrected = [await team.ticket(binod, STUCK, fix) for fix in ("Shake the router", "Set MTU to 9000")]
    await team.sync()
    assert len(related(await team.ask("uploads are stuck", asha))) == 3

    await team.change_problem(edited, text="Wants a copy of the invoice")
    await team.change_problem(retracted, state=State.RETRACTED)
    await team.change_fix(wrong, state=State.RETRACTED)
    await team.change_fix(corrected, text="Set MTU to 1492")
    async with team.ledger.write() as tx:
        await tickets.link(tx, moved, binod.key, by="U1")
    found = await team.ask("uploads are stuck", asha)

    assert [(item.text, item.related) for item in found.history] == [("Wants a copy of the invoice", False)]
    assert fixes(found) == ["Set MTU to 1492"]
    his = {item.ticket_id: item.worked for item in (await team.ask("uploads are stuck", binod)).history}
    assert (his[wrong.id], his[corrected.id]) == (False, True)


async def test_fixes_rank_by_record_and_router_without_hiding_the_rest(team, asha, binod):
    poor = await team.ticket(binod, STUCK, "Clear the browser cache", router="Nokia G-2425")
    await team.ticket(binod, STUCK, "Change DNS to 8.8.8.8", router="Nokia G-2425")
    await team.ticket(binod, STUCK, "Update the firmware", router="Archer C6")
    fix = await team.fix_of(poor)
    for _ in range(3):
        ticket = await team.ticket(binod, "Another day")
        async with team.ledger.write() as tx:
            await attempts.record(tx, fix.id, ticket, worked=False, router="Archer C6", by="U1", at=now())
    await team.sync()

    found = await team.ask("uploads are stuck", asha)

    assert fixes(found) == ["Update the firmware", "Change DNS to 8.8.8.8", "Clear the browser cache"]
    record = found.playbook[2].record
    assert (record.worked, record.tried, record.worked_on_router, record.tried_on_router) == (1, 4, 0, 3)


async def test_a_shared_fix_is_credited_to_another_customers_ticket(team, asha, binod):
    await team.ticket(asha, STUCK, "Update the firmware")
    his = await team.ticket(binod, "Files never finish sending", "Update the firmware")
    await team.sync()

    (fix,) = (await team.ask(STUCK, asha)).playbook

    assert (fix.ticket_id, fix.record.worked) == (his.id, 2)


async def test_one_much_used_fix_and_one_long_thread_crowd_out_nothing(team, asha, binod):
    earlier = await team.ticket(asha, "Uploads get stuck and never finish")
    current = await team.ticket(asha, STUCK)
    for _ in range(32):
        await team.ticket(binod, STUCK, "Restart the router")
        await team.say(current, STUCK)
    for fix in ("Lower the MTU", "Change DNS", "Update firmware", "Swap the cable", "Disable QoS"):
        await team.ticket(binod, "Uploads get stuck and never finish", fix)
    await team.sync()

    found = await team.ask(STUCK, asha, current)

    assert related(found) == [earlier.id]
    assert len(set(fixes(found))) == 5 and fixes(found)[0] == "Restart the router"


async def test_odd_questions_get_the_recent_tickets(team, asha):
    ticket = await team.ticket(asha, STUCK)
    await team.sync()

    for question in ("", "???", "🙏🙏", "___", "\x00\ud83d", "x" * 40_000, "log line 17 \ud83d\n" * 4_000):
        found = await team.ask(question, asha)
        assert (found.state, found.unreadable, related(found)) == (MemoryState.OK, False, []), question[:20]
        assert [item.ticket_id for item in found.history] == [ticket.id]
    found = await team.ask("ఇంటర్నెట్ చాలా నెమ్మదిగా ఉంది", asha)
    assert found.unreadable and [(item.ticket_id, item.related) for item in found.history] == [(ticket.id, False)]


@pytest.mark.parametrize("fault", ["stopped", "hung", "error", "not hindsight", "bank lost"])
async def test_a_failing_hindsight_is_unreachable_not_empty(team, asha, road, monkeypatch, fault):
    monkeypatch.setattr(bank_requests, "_PATIENCE_SECONDS", 0.1)
    ticket = await team.ticket(asha, STUCK)
    await team.sync()

    async def fail(_):
        await asyncio.sleep(600 if fault == "hung" else 0)
        return web.Response(status=500 if fault == "error" else 200, text="<html>", content_type="text/html")

    if fault == "stopped":
        await road.close()
    elif fault == "bank lost":
        await team.banks.delete_bank(asha.key)
    else:
        road.before = fail
    monkeypatch.setattr(bank_requests, "_HEALTH_SECONDS", 0.1)
    found = await team.ask(STUCK, asha)

    assert found.state is MemoryState.UNREACHABLE
    assert [(item.ticket_id, item.related) for item in found.history] == [(ticket.id, False)]


async def test_a_busy_hindsight_is_waited_for_a_few_requests_at_a_time(team, asha, road, monkeypatch):
    ticket = await team.ticket(asha, STUCK)
    await team.sync()
    monkeypatch.setattr(bank_requests, "_PATIENCE_SECONDS", 0.1)
    waiting, most = set(), 0

    async def dawdle(request):
        nonlocal most
        if request.path.endswith("/recall"):
            waiting.add(id(request))
            most = max(most, len(waiting))
            await asyncio.sleep(0.25)
            waiting.remove(id(request))

    road.before = dawdle
    answers = await asyncio.gather(*(team.ask(STUCK, asha) for _ in range(12)))

    assert [related(found) for found in answers] == [[ticket.id]] * 12
    assert most <= 6


async def test_a_wrong_key_is_named(hindsight):
    banks = Banks(hindsight.url, "wrong", "sm-test", "off")
    with pytest.raises(MemoryUnreachable, match="HINDSIGHT_API_KEY"):
        await banks.check()
    await banks.close()


async def test_browsing_one_bank_finds_by_meaning_by_keyword_or_newest_first(team, asha):
    await team.ticket(asha, STUCK, "Lowered the MTU to 1492 on the WAN page and restarted everything")
    await team.ticket(asha, "Charged twice in July", "Refunded one payment")
    await team.sync()

    async def browse(key, words, **options):
        found = await recall_subject(team.ledger, team.banks, key, words, limit=3, **options)
        return [item.fix or item.text for item in found.history + found.playbook]

    assert (await browse(asha.key, "double billing charge"))[0] == "Charged twice in July"
    assert len(await browse(asha.key, "double billing charge")) < 3
    assert len(await browse(asha.key, "double billing charge", background=True)) == 3
    assert [fix[:7] for fix in await browse(team.playbook, "1492")] == ["Lowered"]
    assert [fix[:7] for fix in await browse(team.playbook, "")] == ["Refunde", "Lowered"]
