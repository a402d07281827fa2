from dataclasses import replace
from datetime import timedelta

from bot.features import preferences, promises
from memory.ledger import fixes, tickets
from memory.values import PromiseState, State, Style
from seed.load import import_customers
from tests.bot.features.test_verdicts import DNS, FIRMWARE, MTU, choice, solved
from tests.support.team import DEMO
from tests.support.workspace import eventually


async def draft(slack, answer):
    await answer.choose("Draft for the customer")
    form = await slack.modal(containing="select all and copy")
    message = form.value("Message")
    assert await form.submit() == {}
    return message, form.text


async def test_a_draft_has_todays_promises_and_nothing_internal_failed_or_retracted(new_team, history):
    slack, desk, ravi = new_team.slack, new_team.desk, await new_team.customer("SN-1001")
    await history(new_team, solved("SN-1004", FIRMWARE), solved("X-1", DNS), solved("X-2", MTU))
    old = await promises.add(desk, ravi.key, "A free adapter", due=None, owner="", by=slack.agent)
    answer = await (await slack.say("Ravi Kumar: uploads are stuck")).next_reply("A free adapter")
    message, notes = await draft(slack, answer)
    assert message.startswith("Hello Ravi Kumar,") and "No model wrote this" in notes
    assert all(part in message for part in ("Update the firmware to 1.3.6", "8.8.8.8", "1452", "free adapter"))
    assert not any(part in message for part in ("Karthik", "OLD-", "SN-", "playbook", "worked"))

    await promises.set_state(desk, old.id, PromiseState.WITHDRAWN, by=slack.agent)
    await promises.add(desk, ravi.key, "A callback", due=None, owner="", by=slack.agent)
    await answer.choose(choice(answer, "Didn't work", DNS))
    (mtu,) = [row["id"] for row in await new_team.rows("fixes") if row["text"] == MTU]
    async with new_team.ledger.write() as tx:
        await fixes.revise(tx, replace(await fixes.get(tx, mtu), state=State.RETRACTED))
    message, notes = await draft(slack, answer)
    assert "1.3.6" in message and "callback" in message and "are left out" in notes
    assert not any(part in message for part in ("8.8.8.8", "1452", "adapter"))

    karthik = await new_team.customer("SN-1004")
    async with new_team.ledger.write() as tx:
        await tickets.link(tx, await tickets.by_ref(tx, "SM-1"), karthik.key, by=slack.agent)
    await answer.choose("Draft for the customer")
    await slack.modal(containing="before the thread's customer was changed")


async def test_a_draft_follows_the_thread_to_its_fix_and_keeps_the_agents_remarks_out(new_team, history):
    slack = new_team.slack
    await history(new_team, solved("SN-1004", FIRMWARE), solved("X-1", DNS))
    thread = await slack.say("Ravi Kumar: uploads are stuck")
    card = await thread.next_reply("Try this")
    await thread.say("updated the firmware to 1.3.6, no luck")
    await thread.next_reply()
    await thread.say("promised him a refund by tomorrow coz he is threatening to leave and being really rude")
    await thread.next_reply("refund")
    await thread.say("draft a reply in German")
    posted = (await thread.next_reply("Hello Ravi Kumar")).text
    due = new_team.desk.today() + timedelta(days=1)
    assert "8.8.8.8" in posted and f"A refund, by {due:%A} {due.day} {due:%B}" in posted and "Only a model" in posted
    assert not any(part in posted for part in ("1.3.6", "rude", "threatening"))

    await thread.say("replaced the LAN cable and it works now")
    await thread.next_reply("Resolve")
    message, _ = await draft(slack, card)
    assert "What solved it: replaced the LAN cable" in message and "8.8.8.8" not in message


async def test_the_model_replies_to_this_thread_and_rewrites_in_the_modal_and_in_the_thread(
    start, with_model, groq, history
):
    async with start(demo=False, **with_model) as team:
        await import_customers(team.ledger, DEMO / "customers.csv")
        await history(team, solved("SN-1004", FIRMWARE))
        thread = await team.slack.say("Ravi Kumar: uploads are stuck, he is being a nightmare")
        answer = await thread.next_reply()
        ravi = await team.customer("SN-1001")
        await preferences.add(team.desk, ravi.key, "Prefers Telugu", Style(language="Telugu"), by=team.slack.agent)
        groq.script({"opening": "నమస్తే", "steps": ["ఫర్మ్‌వేర్ 1.3.6"], "closing": "ధన్యవాదాలు"}, kind="draft")
        await answer.choose("Draft for the customer")
        form = await team.slack.modal(containing="Worded by")
        first = form.value("Message")
        assert first.startswith("నమస్తే") and groq.calls("draft")[-1].data["language"] == "Telugu"
        assert groq.calls("draft")[-1].data["problem"] == ["uploads are stuck"]

        german = {"opening": "Guten Tag", "steps": ["Firmware 1.3.6 installieren."], "closing": "Danke"}
        groq.script(german, kind="draft")
        await form.click("Shorter")
        await eventually(lambda: len(groq.calls("draft")) == 2)
        assert (await team.slack.modal(containing="Worded by")).value("Message").startswith("Guten Tag")
        asked = groq.calls("draft")[-1].data
        assert asked["changes"] == ["Make it shorter."] and asked["current_draft"] == " ".join(first.split())

        groq.always(german, kind="draft")
        for wish in ("draft a reply in German", "make it shorter"):
            await thread.say(wish)
            await thread.next_reply("Firmware 1.3.6 installieren")
    assert groq.calls("draft")[-1].data["changes"] == ["draft a reply in German", "make it shorter"]
    assert not any(word in call.text for call in groq.calls("draft") for word in ("Karthik", "nightmare"))
