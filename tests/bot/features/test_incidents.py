"""Anyone else, the alarm, incidents and known issues."""

from bot.features import incidents
from memory.privacy import erasure
from tests.support.leads import ask, opened

SAME = {
    "Suresh Babu": "the payment page shows a 502 bad gateway error",
    "Divya Mallela": "getting 502 bad gateway when opening the payment page",
    "Harini Vemula": "payment page is down with a bad gateway 502",
}


async def test_three_customers_make_one_alarm_and_a_lead_opens_and_closes_the_incident(new_team):
    slack = new_team.slack

    def alarms():
        return [one for one in slack.messages() if "SM-" in one.text]

    for text in ("Arjun Naidu: no dial tone", "Fatima Begum: the TV remote is lost", "Priya Sharma: ping is high"):
        await ask(slack, text)
    threads = [await slack.say(f"{name}: {text}") for name, text in SAME.items()]
    (alarm,) = await slack.wait(alarms)
    assert "3 customers may have the same problem" in alarm.text and "Arjun" not in alarm.text
    await alarm.click("Open an incident", by=slack.lead)
    await alarm.until("Incident:")
    await alarm.click("Edit", by=slack.lead)
    form = await slack.modal(slack.lead, "Workaround")
    assert await form.submit({"Workaround": "Use the app to pay.", "Link": "https://status.example/1"}) == {}
    await (await form.until("3 tickets")).close()
    await new_team.idle()

    threads.append(await slack.say("Anitha Chowdary: 502 error on the payment page"))
    assert "Workaround: Use the app to pay." in (await threads[-1].next_reply("Incident:")).text
    assert "Incident" not in (await ask(slack, "Karthik Reddy: wifi is weak upstairs")).text
    await alarm.until("Anitha")
    await alarm.click("Close…", by=slack.lead)
    form = await slack.modal(slack.lead, "Resolve them all")
    assert all(name in form.text for name in (*SAME, "Anitha Chowdary"))
    assert await form.submit({"Resolve them all with this fix": "Restarted the payment gateway"}) == {}
    for thread, name in zip(threads, [*SAME, "Anitha Chowdary"], strict=True):
        assert f"Hello {name}," in (await thread.next_reply("is over")).text
    await new_team.idle()
    assert sum(bool(one["resolved_at"]) for one in await new_team.rows("tickets")) == 4
    assert len(await new_team.rows("fixes")) == len(alarms()) == 1


async def test_a_look_at_others_holds_none_of_their_words_is_audited_and_is_reached_by_erasure(new_team):
    slack = new_team.slack
    await ask(slack, f"Suresh Babu: {SAME['Suresh Babu']}, says the zebra")
    await ask(slack, "Arjun Naidu: no dial tone")
    await new_team.idle()
    thread = await slack.say(f"Divya Mallela: {SAME['Divya Mallela']}")
    await thread.next_reply()
    await thread.say("is anyone else seeing this?")
    answer = await thread.next_reply("SM-1 · Suresh Babu")
    assert "zebra" not in answer.text and "Arjun" not in answer.text
    assert not any("Suresh" in one["body"] for one in await new_team.rows("answers") if "anyone" in one["question"])
    suresh = await new_team.customer("SN-1012")
    assert [one["subject_key"] for one in await new_team.rows("audit") if one["action"] == "others.shown"] == [
        suresh.key
    ]

    async with new_team.ledger.write() as tx:
        await erasure.begin(tx, suresh.key, by=slack.lead)
    await answer.until("no other customer's open ticket")
    await new_team.idle()
    held = await new_team.desk.banks.recall("reports", "payment page", learns=False)
    assert len(held) == 2 and not any("zebra" in one.text or "Divya" in one.text for one in held)


async def test_a_known_issue_reaches_only_its_scope(new_team):
    slack = new_team.slack
    form = await opened(slack, "incident The payment page shows a 502 error", "Workaround")
    assert "full address" in (await form.submit({"Link": "status page"}))["Link"]
    assert await form.submit({"Kind": "Known issue", "Link": "", "Only in this city or area": "hyderabad"}) == {}
    await new_team.idle()
    assert "Known issue:" in (await ask(slack, "Arjun Naidu: 502 error on the payment page")).text
    assert "Known issue" not in (await ask(slack, "Suresh Babu: 502 error on the payment page")).text


async def test_clearing_one_of_two_outages_over_a_place_gives_no_all_clear(new_team):
    slack, desk = new_team.slack, new_team.desk
    harini = await new_team.customer("SN-1015")
    city, _ = await incidents.declare_outage(desk, harini.city, "", by=slack.lead)
    area, _ = await incidents.declare_outage(desk, harini.area, "", by=slack.lead)
    thread = await slack.say("SN-1015: the internet is down")
    await thread.next_reply(f"Outage in {harini.area}")
    await incidents.close(desk, area.id, by=slack.lead)
    assert "is over" not in (await thread.next_reply(f"the one in {harini.city} goes on")).text
    await incidents.close(desk, city.id, by=slack.lead)
    await thread.next_reply(f"The outage in {harini.city} is over")
