from dataclasses import replace

from bot.features import preferences, promises
from memory.ledger import fixes, tickets
from memory.values import PromiseState, State, Style
from seed.load import import_customers
from tests.bot.features.test_verdicts import DNS, FIRMWARE, MTU, choice, solved
from tests.support.team import DEMO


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


async def test_the_model_drafts_in_the_language_that_the_customer_prefers_now(start, with_model, groq, history):
    async with start(demo=False, **with_model) as team:
        await import_customers(team.ledger, DEMO / "customers.csv")
        await history(team, solved("SN-1004", FIRMWARE))
        answer = await (await team.slack.say("Ravi Kumar: uploads are stuck")).next_reply()
        ravi = await team.customer("SN-1001")
        await preferences.add(team.desk, ravi.key, "Prefers Telugu", Style(language="Telugu"), by=team.slack.agent)
        groq.script({"opening": "నమస్తే", "steps": ["ఫర్మ్‌వేర్ 1.3.6"], "closing": "ధన్యవాదాలు"}, kind="draft")
        message, notes = await draft(team.slack, answer)
    assert message.startswith("నమస్తే") and "Worded by" in notes
    assert groq.calls("draft")[-1].data["language"] == "Telugu"
    assert "Karthik" not in groq.calls("draft")[-1].text
