"""Outages, pause and shadow."""

from tests.support.leads import TAUGHT, WRONG_FIX, ask, import_history, opened, tab

REFUND = {"customer_id": "SN-1002", "subject": "Charged twice on the bill", "resolution": "Refunded the second charge"}


async def test_an_outage_takes_the_place_of_router_steps_until_clearing_it_tells_those_threads(any_team):
    slack = any_team.slack
    await import_history(any_team, TAUGHT, REFUND)
    form = await opened(slack, "outage Hyderbad", "City or area")
    assert "Did you mean “Hyderabad”?" in (await form.submit())["City or area"]
    assert await form.submit({"City or area": "hyderabad", "Note for agents": "Fibre cut, back by 6 pm"}) == {}
    await form.until("The outage in Hyderabad covers 3 customers")
    form = await opened(slack, "outage Hyderabad", "City or area")
    assert "already declared" in (await form.submit())["City or area"]
    assert await form.submit({"City or area": "Wyra Road"}) == {}
    await (await form.until("covers 1 customer.")).close()

    names = "Arjun Naidu", "Harini Vemula", "Suresh Babu"
    city, area, elsewhere = [await slack.say(f"{name}: my uploads are stuck") for name in names]
    answer = await city.next_reply("Outage in Hyderabad")
    assert "Fibre cut, back by 6 pm" in answer.text and WRONG_FIX not in answer.text
    assert WRONG_FIX not in (await area.next_reply("Outage in Wyra Road")).text
    assert "Outage" not in (await elsewhere.next_reply(WRONG_FIX)).text
    billing = await ask(slack, "Fatima Begum: charged twice on the bill")
    assert "Outage in Hyderabad" in billing.text and "Refunded the second charge" in billing.text
    assert "Outage in Hyderabad" in (await slack.home()).text

    await slack.command("/supportmind outage clear", by=slack.lead)
    await slack.ephemeral(slack.lead, "Name one of the declared outages: Wyra Road; Hyderabad")
    await slack.command("/supportmind outage clear hyderabad", by=slack.lead)
    await slack.ephemeral(slack.lead, "I'm telling 2 threads")
    await city.next_reply("The outage in Hyderabad is over")
    await any_team.idle()
    assert len(area.bot_replies) == len(elsewhere.bot_replies) == 1
    home = await tab(slack, "Controls", "Wyra Road since")
    await home.click("Clear")
    await area.next_reply("The outage in Wyra Road is over")
    await home.until("None is declared")
    await city.say(f"{slack.mention} uploads are still stuck")
    assert "Outage" not in (await city.next_reply(WRONG_FIX)).text


async def test_a_paused_channel_is_neither_answered_nor_remembered_and_others_go_on(new_team):
    slack = new_team.slack
    await slack.command("/supportmind pause", by=slack.lead)
    await slack.ephemeral(slack.lead, "I'm paused in this channel")
    unasked = await slack.say("Suresh Babu: the zeppelin app won't load")
    asked = await slack.say(f"{slack.mention} Suresh Babu has no dial tone")
    await slack.ephemeral(containing="A lead has paused me")
    await ask(slack, "Divya Mallela: the TV buffers", channel=slack.projects)
    await new_team.idle()
    assert unasked.bot_replies == asked.bot_replies == unasked.reactions == []
    await slack.home(slack.lead, "#support is paused")

    await slack.command("/supportmind resume", by=slack.lead)
    await slack.ephemeral(slack.lead, "answering in this channel again")
    assert "zeppelin" not in (await ask(slack, "Suresh Babu: an app won't load")).text
    await new_team.idle()
    assert unasked.bot_replies == []


async def test_in_shadow_answers_reach_only_the_leads_app_home(new_team):
    slack = new_team.slack
    await import_history(new_team, TAUGHT)
    home = await tab(slack, "Controls", "Channels")
    assert "Shadow" not in home.buttons
    await home.choose("Shadow", near="#support")
    await home.until("#support is in shadow")
    thread = await slack.say("Suresh Babu: my uploads are stuck")
    await new_team.idle()
    await thread.say("it is working now")
    await thread.say(f"{slack.mention} anything else?")
    await slack.ephemeral(containing="only leads see my answers")
    await new_team.idle()
    assert thread.bot_replies == thread.reactions == []
    assert WRONG_FIX not in (await slack.home()).text

    await tab(slack, "Shadow", f"{WRONG_FIX} (another customer's fix)")
    await home.click("Audit")
    await (await slack.modal(slack.lead, "shadow answer, not posted")).close()
    await (await tab(slack, "Controls", "Channels")).choose("Live", near="Channels")
    await ask(slack, "Divya Mallela: my uploads are stuck")
    await new_team.idle()
    assert thread.bot_replies == []
