"""Following a thread: when the bot speaks, whom the thread is about, and what reaches memory."""

import logging

from memory.jobs.sync import catch_up
from seed.load import import_customers
from tests.support.team import DEMO, free_port

SECRETS = ("4111 1111 1111 1111", "hunter2pass", "482913", "2345 6789 0124")


async def bank(team, account_id, words):
    customer = await team.customer(account_id)
    return " ".join(one.text for one in await team.desk.banks.recall(customer.key, words, learns=False) or [])


async def test_unmentioned_it_speaks_only_of_a_customer_or_with_evidence(team, slack):
    chatter = ["gm", "who's on L2?", "thanks!", "@Anjali Rao is the internet slow for you?", "the cricket was great"]
    threads = [await slack.say(text, by=slack.second_agent) for text in chatter]
    known = await slack.say("uploads get stuck and never finish")
    assert "Playbook only" in (await known.next_reply()).text
    await team.idle()
    assert [(thread.bot_replies, thread.reactions) for thread in threads] == [([], [])] * len(chatter)

    await known.say("what else could it be?")
    await known.next_reply("I have nothing beyond step")


async def test_after_a_colleague_or_quiet_it_waits_for_a_mention(new_team):
    slack = new_team.slack
    joined, hushed = await slack.say("SN-1001: no internet"), await slack.say("SN-1002: no internet")
    await joined.say("I had this yesterday, is the LOS light on?", by=slack.second_agent)
    await hushed.say("quiet")
    for thread in (joined, hushed):
        await thread.say("what now?")
    await new_team.idle()
    assert len(joined.bot_replies) == len(hushed.bot_replies) == 1
    for thread in (joined, hushed):
        await thread.say(f"{slack.mention} what now?")
    await new_team.idle()
    assert len(joined.bot_replies) == len(hushed.bot_replies) == 2


async def test_a_mention_always_gets_an_answer(new_team):
    slack, mention = new_team.slack, new_team.slack.mention
    cases = {
        "I'm here": await slack.say(mention),
        "SUPPORTMIND_INTAKE_APPS": await slack.workflow(f"{mention} Account: SN-1003\nProblem: no internet"),
        "haven't read the attachment": await slack.say(f"{mention} SN-1004 see this", files={"a.png": b"x"}),
        "can't search memory in this script": await slack.say(f"{mention} SN-1005 ఇంటర్నెట్ రావడం లేదు, ఏమి చేయాలి"),
        "Nothing relevant in memory": await slack.say(f"{mention} ??? 😀 zxqv"),
        "SN-1006": await slack.say(f"{mention} SN-1006 " + "pppd[311]: LCP echo timeout 0x1f 10.0.0.1\n" * 950),
        "not set to work in this channel": await slack.say(
            f"{mention} SN-1001", channel=slack.sandbox.add_channel("x")
        ),
    }
    for expected, thread in cases.items():
        assert expected in (await thread.next_reply()).text


async def test_a_mention_deep_in_a_thread_answers_what_the_thread_is_about(new_team):
    slack = new_team.slack
    thread = await slack.say("@Anjali Rao can you look at SN-1004? uploads stuck", by=slack.second_agent)
    await new_team.idle()
    assert thread.bot_replies == []
    await thread.say(slack.mention, by=slack.agent)
    await thread.next_reply("Karthik Reddy (SN-1004)")


async def test_two_ravis_get_a_picker_and_a_typo_never_creates_a_customer(new_team):
    slack = new_team.slack
    thread = await slack.say("Ravi: my internet is slow")
    picker = await thread.next_reply("Playbook only")
    assert picker.buttons[:2] == [
        "Ravi Kumar · SN-1001 · Hyderabad · …1001",
        "Ravi Teja Varma · SN-1005 · Warangal · …1005",
    ]
    assert await picker.search("55500 01005") == await picker.search("ravi te") == [picker.buttons[1]]
    await picker.pick("varma")
    await thread.next_reply("Ravi Teja Varma (SN-1005)")
    await slack.wait(lambda: "Which customer" not in picker.text)

    typo = await (await slack.say("Karthk Redy: no internet")).next_reply("Playbook only")
    assert typo.buttons[0].startswith("Karthik Reddy")
    await new_team.idle()
    assert len(await new_team.rows("subjects")) == 15 + 1
    assert "internet is slow" in await bank(new_team, "SN-1005", "slow internet")


async def test_an_unknown_customer_can_be_added(new_team):
    slack = new_team.slack
    thread = await slack.say("Zoya Quereshi: no internet since morning")
    await (await thread.next_reply("I don't know which customer")).click("Add Zoya Quereshi")
    form = await slack.modal(containing="Account ID")
    errors = await form.submit({"Name": "Zoya <!channel> Quereshi", "Account ID": "sn1001"})
    assert "Ravi Kumar" in errors["Account ID"]
    assert "Phone" in await form.submit({"Account ID": "SN-3000", "Phone": "12"})
    assert await form.submit({"Phone": "98480 22338"}) == {}
    await thread.next_reply("Zoya <!channel> Quereshi (SN-3000)")
    assert slack.sandbox.pings == []


async def test_naming_another_customer_in_a_reply_changes_no_link_and_stays_out_of_the_bank(new_team):
    thread = await new_team.slack.say("Ravi Kumar: uploads are stuck")
    await thread.next_reply()
    await thread.say("Same as Karthik's last week, on SN-1004?")
    assert "Karthik" not in (await thread.next_reply()).text
    await new_team.idle()
    assert [row["subject_key"] for row in await new_team.rows("tickets")] == [(await new_team.customer("SN-1001")).key]
    remembered = await bank(new_team, "SN-1001", "same as last week")
    assert "Same as [another customer]'s last week" in remembered and "SN-1004" not in remembered
    assert await bank(new_team, "SN-1004", "same as last week") == ""


async def test_edits_and_deletions_reach_memory_in_whatever_order_they_come(new_team, sandbox):
    with sandbox.delivery.reordered():
        thread = await new_team.slack.say("SN-1001: the red light blinks")
        await thread.edit("SN-1001: the green light blinks")
        await thread.edit("SN-1001: the amber light blinks")
    await new_team.idle()
    assert await bank(new_team, "SN-1001", "light blinks") == "SN-1001: the amber light blinks"
    await thread.edit("SN-1001: the white light blinks")
    await new_team.idle()
    assert await bank(new_team, "SN-1001", "light blinks") == "SN-1001: the white light blinks"
    assert len(thread.bot_replies) == 1
    await thread.delete()
    await new_team.idle()
    assert await bank(new_team, "SN-1001", "light blinks") == ""


async def test_secrets_reach_neither_the_ledger_nor_hindsight_nor_groq_nor_a_log(start, with_model, groq, caplog):
    caplog.set_level(logging.INFO)
    async with start(demo=False, **with_model) as team:
        await import_customers(team.ledger, DEMO / "customers.csv")
        card, password, code, aadhaar = SECRETS
        thread = await team.slack.say(f"SN-1001: payment failed on card {card}, Aadhaar {aadhaar}, IP 10.1.2.3")
        await thread.say("asked him for the OTP")
        await thread.say(code)
        await (await thread.next_reply()).click("Resolve")
        form = await team.slack.modal(containing="from the thread")
        await form.submit({"Fix": f"Set the wifi password to {password} on SSID Home_5G"})
        await team.idle()
        held = [
            await team.ledger_text(),
            await bank(team, "SN-1001", "payment card wifi password"),
            groq.everything_sent,
        ]
    assert all("10.1.2.3" in text for text in held) and "Home_5G" in held[1]
    assert not [secret for secret in SECRETS for text in [*held, caplog.text] if secret in text]


async def test_a_bare_code_is_masked_even_if_it_arrives_before_the_request_for_it(new_team, sandbox):
    thread = await new_team.slack.say("SN-1001: payment failed")
    await thread.next_reply()
    with sandbox.delivery.reordered():
        await thread.say("waiting for the OTP")
        await thread.say("482913")
    await new_team.idle()
    assert "482913" not in await new_team.ledger_text() + await bank(new_team, "SN-1001", "482913 OTP")


async def test_while_hindsight_is_down_the_reply_says_so_and_nothing_is_lost(start, settings):
    async with start(demo=False, hindsight_url=f"http://127.0.0.1:{free_port()}") as team:
        await import_customers(team.ledger, DEMO / "customers.csv")
        reply = await (await team.slack.say("SN-1001: the amber light blinks")).next_reply()
        assert "Memory is unreachable" in reply.text and "Nothing relevant" not in reply.text
        assert "short instructions" in reply.text
    async with start(demo=False) as team:
        await catch_up(team.ledger, team.desk.banks)
        assert "amber" in await bank(team, "SN-1001", "light blinks")
