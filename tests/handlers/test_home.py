"""App Home: an agent's own work, a lead's lists and filters, and the shift change."""

import re
from datetime import timedelta

from memory.ledger import now, schema
from tests.support.leads import ask, import_history, tab


async def test_agents_see_their_own_work_and_a_lead_reassigns_it(any_team):
    slack, due = any_team.slack, any_team.desk.today() - timedelta(days=2)
    promise = {"customer_id": "SN-1002", "promise": "Refund the router", "promise_due": due}
    await import_history(any_team, promise | {"promise_owner": "Anjali Rao"})
    await ask(slack, "Suresh Babu: no dial tone")
    await ask(slack, "Divya Mallela: the TV buffers")
    await ask(slack, "Harini Vemula: Zoom drops", by=slack.second_agent)

    mine = await slack.home(containing="My open threads")
    assert re.findall(r"SN-\d+", mine.text) == ["SN-1012", "SN-1013", "SN-1002"]
    assert "Refund the router" in mine.text and "overdue" in mine.text and mine.buttons == ["Mark kept"]

    home = await slack.home(slack.lead, "Overdue promises")
    await home.set("Assign to", slack.lead, near="Refund the router")
    await (await tab(slack, "Mine", "My promises")).until("Refund the router")
    await (await tab(slack, "Promises", "soonest first")).set("Assign to", slack.agent)
    await slack.dm(slack.agent, "Meera Nair handed you 1 promise")

    await tab(slack, "Threads (3)", "oldest first")
    assert re.findall(r"SN-\d+", home.text) == ["SN-1012", "SN-1013", "SN-1015"]
    await home.set("Assign to", "U0BOT0000", near="Divya")
    await (await slack.modal(slack.lead, "Only an agent, a lead or an admin can own")).close()
    await home.set("Assign to", slack.second_agent, near="Divya")
    await slack.dm(slack.second_agent, "handed you 1 thread")
    await home.set("Filter by owner", slack.agent)
    await home.until("Show everyone's")
    assert re.findall(r"SN-\d+", home.text) == ["SN-1012"]

    await home.click("Hand over a shift")
    form = await slack.modal(slack.lead, "Hand over a shift")
    assert await form.submit({"To": slack.agent}) == {"To": "Choose two different people."}
    assert await form.submit({"To": slack.second_agent}) == {}
    await slack.dm(slack.second_agent, "handed you 1 thread and 1 promise")
    assert "SN-" not in (await slack.home()).text
    theirs = await slack.home(slack.second_agent)
    assert len(re.findall(r"SN-\d+", theirs.text)) == 4
    await theirs.click("Mark kept")
    await theirs.until("My promises\nNone.")


async def test_recent_answers_are_filtered_by_customer_agent_and_day(any_team):
    slack, today = any_team.slack, any_team.desk.today()
    await ask(slack, "Suresh Babu: first question about the router")
    async with any_team.ledger.write() as tx:
        await tx.run(schema.answers.update().values(at=now() - timedelta(days=3)))
    await ask(slack, "Suresh Babu: second question about the router", by=slack.second_agent)
    await ask(slack, "Divya Mallela: third question about the router")
    home = await tab(slack, "Answers", "Recent answers")

    async def lists(*expected):
        await slack.wait(lambda: tuple(re.findall(r"(\w+) question", home.text)) == expected, f"answers {expected}")

    await lists("third", "second", "first")
    await home.set("Any customer", "Suresh")
    await lists("second", "first")
    await home.set("Any agent", slack.agent)
    await lists("first")
    await home.set("Any day", today)
    await lists()
    await home.click("Clear filters")
    await lists("third", "second", "first")
    await home.set("Any day", today)
    await lists("third", "second")
    await slack.home(slack.lead)
    await lists("third", "second")


async def test_a_thread_whose_customer_is_not_yet_picked_is_listed_in_its_own_words(new_team):
    await (await new_team.slack.say("Ravi has no signal")).next_reply("not sure which customer")
    assert "Ravi has no signal" in (await new_team.slack.home()).text
