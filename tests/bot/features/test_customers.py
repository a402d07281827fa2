"""The wrong customer, and two records of one person."""

import re

from seed.load import import_customers
from tests.memory.remembering import Team as Banks
from tests.support.leads import ask, bank_text, import_history, opened, tab
from tests.support.team import DEMO


async def test_change_customer_moves_all_that_the_thread_taught_and_answers_again(any_team, hindsight):
    slack = any_team.slack
    await import_history(
        any_team,
        {"customer_id": "SN-1012", "subject": "Router sits in the garage"},
        {"customer_id": "SN-1013", "subject": "Router sits behind the aquarium"},
    )
    thread = await slack.say("Suresh Babu: the zeppelin app won't load")
    answer = await thread.next_reply("Suresh Babu")
    await answer.click("Resolve")
    ending = {"Fix": "Reinstalled the zeppelin app", "Promise to the customer": "Send a zeppelin voucher"}
    assert await (await slack.modal(containing="from the thread")).submit(ending) == {}
    await any_team.idle()
    later = await ask(slack, "Suresh Babu: the app won't load")
    assert "Reinstalled the zeppelin app" in later.text and "zeppelin voucher" in later.text
    await later.choose("Mark helpful")
    await slack.ephemeral(containing="marked helpful")

    await answer.choose("Change customer")
    form = await slack.modal(containing="filed under Suresh Babu")
    assert "already about" in (await form.submit({"The right customer": "SN-1012"}))["The right customer"]
    assert await form.submit({"The right customer": "Divya"}) == {}
    again = await thread.next_reply("Divya Mallela (SN-1013) ·")
    assert again.text.startswith("Divya Mallela (SN-1013)") and "zeppelin voucher" in again.text
    await any_team.idle()
    said = "\n".join(one.text for one in thread.bot_replies)
    assert answer.deleted and "Anjali Rao moved this thread to Divya" in said and not re.search("garage|Suresh", said)
    assert "zeppelin" not in later.text
    assert len(await any_team.rows("flags")) == 1  # The later answer was rewritten, and keeps its rating.

    suresh, divya = await any_team.customer("SN-1012"), await any_team.customer("SN-1013")
    assert await Banks(any_team.ledger, any_team.desk.banks, hindsight).traces(suresh.key, "zeppelin") == []
    moved = await bank_text(any_team, divya.key)
    assert "Reinstalled the zeppelin app" in moved and "Suresh" not in moved
    trail = {(row["action"], row["subject_key"]) for row in await any_team.rows("audit")}
    assert {("ticket.moved_away", suresh.key), ("ticket.moved", divya.key)} <= trail
    assert "zeppelin" not in (await opened(slack, "brief SN-1012", "From the ledger alone")).text


async def test_two_records_are_merged_and_a_repeated_import_keeps_them_so(any_team, tmp_path):
    slack, twin = any_team.slack, tmp_path / "twin.csv"
    twin.write_text("customer_id,name,phone,preferences\nSN-2012,Suresh B,+91 55500 02012,Call before noon\n")
    await import_customers(any_team.ledger, twin)
    history = (
        {"customer_id": "SN-1012", "subject": "Router sits in the garage"},
        {"customer_id": "SN-2012", "subject": "Router adapter buzzes", "promise": "Send an adapter"},
    )
    await import_history(any_team, *history)
    duplicate = await any_team.customer("SN-2012")
    thread = await slack.say("SN-2012: the router is hot")
    await thread.next_reply()

    await (await tab(slack, "Controls", "Channels")).click("Merge two records")
    form = await slack.modal(slack.lead, "The duplicate")
    same = await form.submit({"The duplicate": "SN-2012", "The record to keep": "SN-2012"})
    assert same == {"The record to keep": "Pick two different records."}
    assert await form.submit({"The record to keep": "SN-1012"}) == {}
    assert await (await form.until("can't be undone")).submit() == {}
    await form.until("Both records are now Suresh Babu (SN-1012)")
    await any_team.idle()
    assert not await any_team.desk.banks.exists(duplicate.key)

    for file in (twin, DEMO / "customers.csv"):
        await import_customers(any_team.ledger, file)
    await import_history(any_team, *history)
    for who in ("SN-1012", "SN-2012", "+91 55500 02012"):
        text = (await ask(slack, f"{who}: the router adapter buzzes in the garage")).text
        assert text.startswith("Suresh Babu (SN-1012)")
        for part in ("Send an adapter", "Call before noon", "Prefers a phone call"):
            assert text.count(part) == 1
    assert "Router sits in the garage" in (shown := (await opened(slack, "memories SN-2012", "OLD-7001")).text)
    assert "the router is hot" in shown
    await thread.say("what is his account ID?")
    assert "SN-1012" in (await thread.next_reply()).text


async def test_a_correction_or_an_edit_of_the_name_moves_the_thread_with_one_click(any_team):
    slack = any_team.slack
    thread = await slack.say("Suresh Babu: the zeppelin app won't load")
    first = await thread.next_reply("Suresh Babu")
    await thread.say("sorry, wrong person, this is Priya Sharma")
    offer = await thread.next_reply("Is this thread about Priya Sharma")
    await offer.click("Move to Priya Sharma")
    await thread.next_reply("Priya Sharma (SN-1002) ·")
    await any_team.idle()
    assert first.deleted and offer.deleted

    await thread.edit("Suresh Babu: the zeppelin app won't load at all")  # The name is as it was.
    await any_team.idle()
    assert not any("filed under" in one.text for one in thread.bot_replies)
    await thread.edit("Ravi: the zeppelin app won't load at all")
    picker = await thread.next_reply("Which customer is this thread about?")
    assert "Ravi Kumar" in picker.text and "Ravi Teja" in picker.text
    await picker.click("Leave it")
    await thread.say("wrong customer, it's priya nair")
    await (await thread.next_reply("Which customer is this thread about?")).click("Add Priya Nair")
    assert await (await slack.modal(containing="Account ID")).submit({"Account ID": "SN-3001"}) == {}
    await thread.next_reply("Priya Nair (SN-3001), so I deleted")
    assert picker.deleted


async def test_a_stranger_is_offered_for_adding_and_a_colleague_gets_silence(any_team):
    slack = any_team.slack
    await import_history(
        any_team, {"customer_id": "SN-1004", "subject": "OLT upgrade", "resolution": "Rebooted the ONT"}
    )
    relayed = await slack.say("Karthik from NOC says the OLT is being upgraded")
    denial = await slack.say("not Ravi Kumar, it's Lakshmi Devi")
    await denial.next_reply("Lakshmi Devi (SN-1003)")
    thread = await slack.say("priya nair says wifi drops")
    picker = await thread.next_reply("Which customer is this?")
    assert "Priya Sharma" in picker.text
    await picker.click("Add Priya Nair")
    assert await (await slack.modal(containing="Account ID")).submit({"Account ID": "SN-3001"}) == {}
    await thread.next_reply("Priya Nair (SN-3001)")
    await any_team.idle()
    assert relayed.bot_replies == []
