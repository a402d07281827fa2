"""What agents really paste and type gets a sensible reply or silence, and pings nobody."""

from seed.load import import_customers

LOG = "pppd[311]: LCP echo timeout <wan0> & 10.0.0.1\n" * 1000


async def opened(slack, containing):
    form = await slack.modal(containing=containing)
    await form.close()
    return form


async def test_a_pasted_log_of_40000_characters_is_answered_resolved_and_shown(new_team):
    slack = new_team.slack
    thread = await slack.say(f"SN-1006 keeps disconnecting\n{LOG}"[:40_000])
    answer = await thread.next_reply("Arjun Naidu (SN-1006)")
    await answer.click("Resolve")
    form = await slack.modal(containing="from the thread")
    assert form.value("Problem").startswith("Keeps disconnecting")
    assert await form.submit({"Fix": "Replaced the patch cord"}) == {}
    await thread.next_reply("Confirmed fix")
    await new_team.idle()
    again = await (await slack.say("SN-1006 keeps disconnecting, LCP echo timeout")).next_reply("patch cord")
    assert len(again.text) < 1500
    await again.click("Show memories")
    await opened(slack, "Customer's bank")


async def test_a_message_without_words_gets_silence_unless_it_mentions_the_bot(new_team):
    slack = new_team.slack
    silent = [await slack.say("", files={"a.png": b"x"}), await slack.say("🙏🔥"), await slack.say("\u200b")]
    await (await slack.say(f"{slack.mention} 🔥")).next_reply("I'm here")
    await (await slack.say(slack.mention, files={"a.png": b"x"})).next_reply("haven't read the attachment")
    await new_team.idle()
    assert not any(thread.bot_replies for thread in silent) and await new_team.rows("tickets") == []


async def test_telugu_and_emoji_get_the_recent_tickets_and_are_quoted_unharmed(slack):
    answer = await (await slack.say("Ravi Kumar: ఇంటర్నెట్ చాలా నెమ్మదిగా ఉంది 🐢")).next_reply("in this script")
    assert "10 Sep 2026" in answer.text
    await answer.click("Resolve")
    assert (await slack.modal(containing="from the thread")).value("Problem").startswith("ఇంటర్నెట్ చాలా నెమ్మదిగా ఉంది")


async def test_a_customer_called_channel_pings_nobody_on_any_screen(new_team, tmp_path):
    slack, name = new_team.slack, "Zoya <!channel> <@U0AGENT01> @here"
    (tmp_path / "more.csv").write_text(f"customer_id,name\nSN-3000,{name}\n")
    await import_customers(new_team.ledger, tmp_path / "more.csv")
    thread = await slack.say("SN-3000: no internet")
    answer = await thread.next_reply(name)
    await thread.say("told her we'll refund by Friday")
    await (await thread.next_reply(name)).click("Save promise")
    await answer.choose("Customer brief")
    await opened(slack, name)
    await answer.choose("Draft for the customer")
    assert name in (await opened(slack, "Read it over")).value("Message")
    await (await slack.say("Zoya Khan: no internet")).next_reply("SN-3000")
    await new_team.idle()
    assert slack.sandbox.pings == []


async def test_a_step_reported_in_shorthand_is_not_suggested_again(slack):
    for question, report, step in (
        ("Ravi Kumar: my internet is slow again", "moved him to 5ghz, still slow", "join the 5 GHz"),
        ("arjun ping spikes again", "enabled qos, no use", "turned on QoS"),
    ):
        thread = await slack.say(question)
        await thread.next_reply(step)
        await thread.say(report)
        again = await thread.next_reply("Already tried")
        assert step not in again.text.partition("This customer's history")[0]
