import asyncio

import pytest

from bot.sandbox import forms
from seed.load import import_customers
from tests.support.team import DEMO


async def answered(team, *replies):
    thread = await team.slack.say("Karthik Reddy: my uploads are stuck")
    answer = await thread.next_reply()
    for text in replies:
        await thread.say(text)
    await team.idle()
    return thread, answer


async def next_customer_hears(team):
    await team.idle()
    return (await (await team.slack.say("SN-1001: my uploads are stuck")).next_reply()).text


async def test_two_agents_and_a_double_click_make_one_resolution_which_can_be_undone(new_team):
    slack = new_team.slack
    thread, answer = await answered(new_team, "restarted the router, no luck", "changed DNS to 8.8.8.8", "working now")
    offer = await thread.next_reply("Fix: changed DNS to 8.8.8.8")
    await answer.click("Resolve", by=slack.second_agent)
    late = await slack.modal(slack.second_agent, "from the thread")
    await asyncio.gather(offer.click("Resolve"), offer.click("Resolve"))
    assert "already resolved" in (await late.submit())["Problem"]
    resolved = await thread.next_reply("Resolved")
    assert "changed DNS to 8.8.8.8" in await next_customer_hears(new_team)
    assert offer.deleted and len(await new_team.rows("resolutions")) == len(await new_team.rows("attempts")) == 1

    await resolved.click("Undo")
    await resolved.until("undone")
    assert "8.8.8.8" not in await next_customer_hears(new_team)
    assert "Resolve" in answer.buttons and await new_team.rows("attempts") == []

    await answer.click("Resolve")
    await (await slack.modal(containing="from the thread")).submit({"Fix": "Lowered the MTU to 1452"})
    assert "MTU to 1452" in await next_customer_hears(new_team)


async def test_a_newer_offer_replaces_an_older_one_and_shows_what_others_will_see(new_team):
    thread, _ = await answered(new_team, "told him we will refund by Friday", "working now")
    older = await thread.next_reply("What did it?")
    await thread.say("reset the port of SN-1004 and it works now, thanks all")
    newer = await thread.next_reply("Resolve it like this?")
    await new_team.idle()
    assert older.deleted and "refund" not in newer.text and "thanks" not in newer.text
    assert "agents will see:\nProblem: Uploads are stuck\nFix: reset the port of [account]" in newer.text


async def test_an_agent_chooses_the_fix_and_words_it_for_the_playbook_or_keeps_it_out(new_team):
    said = ("restarted the router", "no luck", "try a lower MTU", "moved Karthik to the backup OLT", "fine now, thanks")
    thread, answer = await answered(new_team, *said)
    await answer.click("Resolve")
    form = await new_team.slack.modal(containing="from the thread")
    assert form.value("What solved it") == form.value("Fix") == "moved Karthik to the backup OLT"
    assert form.value("Fix in the playbook") == "moved [customer] to the backup OLT"
    assert not any(words in str(form.blocks) for words in ("restarted", "thanks"))
    await form.set("What solved it", "a lower MTU")
    await new_team.idle()
    assert form.value("Fix") == form.value("Fix in the playbook") == "a lower MTU"
    await form.submit({"Fix in the playbook": "Lower the MTU to 1452"})
    resolved = await thread.next_reply("Confirmed fix")
    assert "Lower the MTU to 1452" in await next_customer_hears(new_team)

    await resolved.click("Undo")
    await new_team.idle()
    await answer.click("Resolve")
    form = await new_team.slack.modal(containing="from the thread")
    await form.submit({"Only for this customer": ["Keep it out of the playbook"]})
    await thread.next_reply("kept out of the playbook")
    assert "OLT" not in await next_customer_hears(new_team)
    assert "backup OLT" in (await answered(new_team))[1].text


@pytest.mark.parametrize("blank", [lambda _: {}, lambda held: {action: {"value": None} for action in held}])
async def test_a_form_that_comes_back_without_its_untouched_values_resolves_as_shown(new_team, monkeypatch, blank):
    thread, answer = await answered(new_team, "changed DNS to 8.8.8.8")
    await answer.click("Resolve")
    form = await new_team.slack.modal(containing="from the thread")
    monkeypatch.setattr(forms, "state", lambda _, values: {"values": {k: blank(held) for k, held in values.items()}})
    assert await form.submit() == {}
    await thread.next_reply("Confirmed fix for the playbook: changed DNS to 8.8.8.8")


async def test_a_check_mark_on_any_post_offers_resolve_once(new_team):
    thread, answer = await answered(new_team, "updated the firmware")
    await answer.react("white_check_mark")
    await thread.react("white_check_mark")
    await new_team.idle()
    [_, offer] = thread.bot_replies
    assert "Fix: updated the firmware" in offer.text


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("booked a field visit", "Field visit"),
        ("duplicate of TK-1", "Duplicate"),
        ("no response from him", "No response"),
    ],
)
async def test_an_ending_that_is_no_fix_teaches_only_the_customers_history(new_team, said, outcome):
    thread, answer = await answered(new_team, "changed the cable", said)
    await answer.click("Resolve")
    form = await new_team.slack.modal(containing="from the thread")
    assert form.value("Outcome") == outcome
    await form.submit()
    await thread.next_reply("teaches the playbook no fix")
    assert await new_team.rows("fixes") == []
    _, again = await answered(new_team)
    assert said in again.text and "Try this" not in again.text


async def test_what_an_agent_types_about_a_customer_never_reaches_the_playbook(new_team):
    _, answer = await answered(new_team)
    await answer.click("Resolve")
    fix = "Rang karthik on 55500-01004, mailed karthik.reddy@example.com, reset port of sn-1004 as for Priya Sharma"
    form = await new_team.slack.modal(containing="from the thread")
    assert "Promise" in next(iter(await form.submit({"Fix": fix, "Due date": "2030-01-05"})))
    await form.submit({"Promise to the customer": "Call on Friday"})
    expected = "Rang [customer] on [phone], mailed [e-mail], reset port of [account] as for [customer]"
    assert expected in await next_customer_hears(new_team)
    _, again = await answered(new_team)
    assert "Call on Friday (due 5 Jan 2030)" in again.text


async def test_a_strangers_name_never_reaches_the_playbook_either(new_team):
    thread = await new_team.slack.say("Zoya Quereshi: my uploads are stuck")
    await thread.say("changed the DNS for Zoya and it works now")
    await thread.next_reply("Playbook only")
    await thread.bot_replies[0].click("Resolve")
    await (await new_team.slack.modal(containing="from the thread")).submit()
    heard = await next_customer_hears(new_team)
    assert "changed the DNS for [customer]" in heard and "Zoya" not in heard and "Quereshi" not in heard


async def test_show_memories_keeps_the_evidence_as_it_was(new_team):
    earlier, _ = await answered(new_team)
    _, answer = await answered(new_team)
    await earlier.edit("Karthik Reddy: something else entirely")
    await new_team.idle()
    await answer.click("Show memories")
    modal = await new_team.slack.modal(containing="The evidence as it was")
    assert "my uploads are stuck" in modal.text and "something else" not in modal.text


@pytest.mark.parametrize(
    ("said", "problem", "fix"),
    [
        (
            ["SN-1004 uploads stuck", "lowered MTU", "nope, same", "set dns 1.1.1.1", "did a speed test", "fine now"],
            "Uploads stuck",
            "set dns 1.1.1.1",
        ),
        (
            ["Hi team, Karthik Reddy (5550001004): zoom drops", "replaced adapter", "and changed channel to 6"],
            "Zoom drops",
            "replaced adapter; changed channel to 6",
        ),
        (["*Karthik Reddy*", "ping spikes", "enabled qos", "didnt work"], "Ping spikes", None),
    ],
)
async def test_the_form_quotes_the_problem_and_the_step_that_did_not_fail(new_team, said, problem, fix):
    thread = await new_team.slack.say(said[0])
    answer = await thread.next_reply()
    for text in said[1:]:
        await thread.say(text)
    await new_team.idle()
    await answer.click("Resolve")
    form = await new_team.slack.modal(containing="from the thread")
    assert (form.value("Problem"), form.value("Fix")) == (problem, fix)


async def test_a_known_fix_in_other_words_adds_to_its_record_and_another_setting_does_not(team, slack):
    before = len(await team.rows("fixes"))
    for account, said, new in (
        ("SN-1004", "changed dns to 8.8.8.8, call him if needed. working now", 1),
        ("SN-1012", "switched the DNS to 8.8.8.8 and it works now", 1),
        ("SN-1009", "restart didnt help but changing DNS to 8.8.8.8 fixed it", 1),
        ("SN-1011", "did the firmware update, works now", 1),
        ("SN-1013", "changed dns to 1.1.1.1, works now", 2),
    ):
        thread = await slack.say(f"{account}: uploads are stuck")
        await thread.next_reply()
        await thread.say(said)
        await (await thread.next_reply("Resolve it like this?")).click("Resolve")
        await thread.next_reply("Confirmed fix")
        await team.idle()
        assert len(await team.rows("fixes")) == before + new, said


async def test_secrets_in_sloppy_spelling_stay_out_of_the_ledger(new_team):
    await answered(new_team, "wifi paswd- sunshine99", "uska password hai mango123", "OTP is 48 29 13")
    stored = await new_team.ledger_text()
    assert "paswd- [masked]" in stored
    assert not any(secret in stored for secret in ("sunshine99", "mango123", "48 29 13"))


async def test_a_model_that_copies_the_question_as_the_fix_leaves_the_form_without_one(start, with_model, groq):
    async with start(demo=False, **with_model) as team:
        asked = "His internet is slow again in the evenings, what did we do last time?"
        groq.always({"problem": "Internet is slow", "fix": asked, "product": "", "outcome": "fixed"}, kind="resolution")
        await import_customers(team.ledger, DEMO / "customers.csv")
        await (await (await team.slack.say(f"SN-1001. {asked}")).next_reply()).click("Resolve")
        form = await team.slack.modal(containing="from the thread")
        assert form.value("Problem") == "Internet is slow" and not form.value("Fix")
