import asyncio
from datetime import timedelta

from bot.features import promises
from handlers.slack.text import day


async def test_a_promise_in_a_thread_is_saved_in_one_click_and_leads_the_next_answer(new_team):
    slack, tomorrow = new_team.slack, new_team.desk.today() + timedelta(days=1)
    thread = await slack.say("Priya Sharma: charged twice this month")
    await thread.next_reply("Priya Sharma")
    said = await thread.say("told her we'll refund in 3 days")
    offer = await thread.next_reply("A promise to Priya Sharma")
    await said.edit("told her we'll refund Rs 299 by tomorrow")
    await offer.until(f"Refund Rs 299 (due {tomorrow:%a} {day(tomorrow)})")

    await asyncio.gather(offer.click("Save promise", by=slack.second_agent), offer.click("Save promise"))
    await offer.until("Owner: Anjali Rao")
    (promise,) = await new_team.rows("promises")
    assert (promise["text"], promise["due"], promise["owner"]) == ("Refund Rs 299", tomorrow, slack.agent)
    answer = await (await slack.say("Priya Sharma: the Wi-Fi keeps dropping")).next_reply()
    assert f"Refund Rs 299 (due {day(tomorrow)})" in answer.text

    await offer.click("Mark kept")
    await offer.until("Kept: Refund Rs 299")
    assert "Refund" not in (await (await slack.say("Priya Sharma: no dial tone")).next_reply()).text
    assert [row["action"] for row in await new_team.rows("audit") if row["target"] == promise["id"]] == [
        "promise.made",
        "promise.kept",
    ]


async def test_a_promise_from_the_resolve_form_is_its_resolvers_and_a_bot_that_was_hushed_offers_one_only_if_mentioned(
    new_team,
):
    slack, yesterday = new_team.slack, new_team.desk.today() - timedelta(days=1)
    thread = await slack.say("Priya Sharma: charged twice this month")
    answer = await thread.next_reply("Priya Sharma")
    await thread.say("quiet")
    await thread.say("promised her a callback tomorrow", by=slack.second_agent)
    await thread.say(f"{slack.mention} told her we'll send a new adapter by Friday")
    await thread.next_reply("A promise to Priya Sharma (SN-1002)?\nSend a new adapter")
    assert not [reply for reply in thread.bot_replies if "Callback" in reply.text]

    await answer.click("Resolve", by=slack.second_agent)
    form = await slack.modal(slack.second_agent, "Outcome")
    assert await form.submit({"Promise to the customer": "Refund Rs 299", "Due date": yesterday}) == {}
    await slack.dm(slack.second_agent, "Refund Rs 299")
    text = (await (await slack.say("Priya Sharma: no dial tone")).next_reply()).text
    assert text.splitlines()[1:3] == ["📌 Open promise", f"• Refund Rs 299 (due {day(yesterday)}, overdue)"]


async def test_an_offer_goes_when_its_message_no_longer_holds_a_promise(new_team):
    thread = await new_team.slack.say("Priya Sharma: charged twice this month")
    await thread.next_reply("Priya Sharma")
    said = await thread.say("told her we'll refund by Friday")
    offer = await thread.next_reply("A promise to")
    await said.edit("told her we won't refund by Friday")
    await new_team.slack.wait(lambda: offer.deleted)
    await said.edit("told her we'll refund by Monday")
    offer = await thread.next_reply("due Mon")
    await said.delete()
    await new_team.slack.wait(lambda: offer.deleted)

    said = await thread.say("promised her a callback tomorrow")
    await (await thread.next_reply("Callback")).click("Dismiss")
    await said.edit("promised her a callback on Monday")
    await thread.say("she promised to send the receipt tomorrow")
    await new_team.idle()
    assert not [reply for reply in thread.bot_replies if "A promise to" in reply.text]
    assert await new_team.rows("promises") == []


async def test_a_preference_in_a_thread_is_offered_once_and_then_shown_on_every_answer(new_team):
    slack = new_team.slack
    thread = await slack.say("Anitha Chowdary: no internet")
    await thread.next_reply("Anitha")
    await thread.say("she prefers Telugu")
    offer = await thread.next_reply("A standing preference")
    await asyncio.gather(offer.click("Save preference"), offer.click("Save preference"))
    await offer.until("Preference saved")
    await offer.click("Edit")
    form = await slack.modal(containing="Edit preference")
    assert form.value("Language") == "Telugu"
    assert await form.submit({"Preference": "Prefers Hindi"}) == {}
    await offer.until("Prefers Hindi")
    saved = [row for row in await new_team.rows("preferences") if row["ticket_id"]]
    assert [(row["text"], row["language"]) for row in saved] == [("Prefers Hindi", "Hindi")]

    later = await slack.say("Anitha Chowdary: the bill is wrong, and she prefers Hindi")
    assert "Preferences: Prefers Hindi" in (await later.next_reply()).text
    await new_team.idle()
    assert len(later.bot_replies) == 1


async def test_promises_are_added_edited_withdrawn_and_reopened_from_the_answers_menu(new_team):
    slack, due = new_team.slack, new_team.desk.today() + timedelta(days=5)
    answer = await (await slack.say("Anitha Chowdary: no internet")).next_reply()
    await answer.choose("Promises and preferences")
    listed = await slack.modal(containing="Open promises")
    await listed.click("Add a promise")
    form = await slack.modal(containing="What was promised")
    assert await form.submit({"What was promised": "  "}) != {}
    errors = await form.submit({"What was promised": "Call <!channel> back", "Owner": new_team.bot.user_id})
    assert "can own a promise" in errors["Owner"]
    assert await form.submit({"Owner": slack.lead, "Due date": due}) == {}
    await listed.until(f"Call <!channel> back (due {day(due)})\nOwner: Meera Nair")

    await listed.click("Edit")
    form = await slack.modal(containing="Edit promise")
    assert await form.submit({"What was promised": "Send an adapter", "Owner": None, "Due date": None}) == {}
    await listed.until("Send an adapter (no due date)\nNo owner")
    await listed.click("Withdraw")
    await listed.until("Withdrawn: Send an adapter")
    await listed.click("Reopen")
    await listed.until("📌 Send an adapter")
    actions = [row["action"] for row in await new_team.rows("audit") if row["action"].startswith("promise.")]
    assert actions == ["promise.made", "promise.edited", "promise.withdrawn", "promise.reopened"]
    assert "adapter" not in repr(await new_team.rows("audit"))


async def test_preferences_are_added_edited_and_removed_and_a_long_list_has_pages(new_team):
    slack, customer = new_team.slack, await new_team.customer("SN-1011")
    await slack.command("/supportmind promises Ravi")
    assert "SN-1005" in (await slack.ephemeral()).text
    await slack.command("/supportmind promises SN-1011")
    listed = await slack.modal(containing="Anitha")
    await listed.click("Add a preference")
    form = await slack.modal(containing="Most steps")
    assert await form.submit({"Preference": "Short instructions in Tamil", "Plain words": "Yes"}) == {}
    await listed.until("Applied: at most 3 steps · plain words · Tamil")
    await listed.click("Edit")
    form = await slack.modal(containing="Edit preference")
    assert await form.submit({"Most steps": "1", "Plain words": "No", "Language": None}) == {}
    await listed.until("Applied: at most 1 step\n")
    await listed.click("Remove")
    await slack.wait(lambda: "Tamil" not in listed.text)
    await listed.close()

    for number in range(12):
        await promises.add(new_team.desk, customer.key, f"Promise {number}.", due=None, owner="", by=slack.agent)
    await slack.command("/supportmind promises anitha.chowdary@example.com")
    listed = await slack.modal(containing="Promise 9.")
    assert "Promise 10." not in listed.text
    await listed.click("Next")
    await listed.until("Promise 11.")
    await listed.click("Mark kept", near="Promise 11.")
    await listed.until("Kept: Promise 11.")
