from tests.bot.features.test_resolutions import answered, next_customer_hears


async def test_any_message_can_be_saved_as_a_promise_with_its_date_and_only_once(new_team):
    slack = new_team.slack
    thread, answer = await answered(new_team)
    said = await thread.say("spare adapter by 5 January 2030")
    await new_team.idle()
    await said.shortcut("Save as a promise")
    form = await slack.modal(containing="What was promised")
    assert (form.value("What was promised"), form.value("Due date")) == ("Spare adapter", "2030-01-05")
    assert await form.submit() == {}
    await (await slack.modal(containing="Saved for Karthik Reddy")).close()
    await said.shortcut("Save as a promise")
    await (await slack.modal(containing="Edit promise")).submit({"What was promised": "Two spare adapters"})
    [promise] = await new_team.rows("promises")
    assert (promise["text"], promise["owner"]) == ("Two spare adapters", slack.agent)

    await answer.shortcut("Save as the fix")
    await slack.ephemeral(containing="my own reply")

    loose = await slack.say("lunch is on me on Friday")
    await loose.shortcut("Save as a promise")
    await (await slack.modal(containing="What was promised")).submit({"Customer": "Ravi Kumar"})
    await slack.modal(containing="Saved for Ravi Kumar")


async def test_any_message_can_be_saved_as_the_fix_even_where_the_bot_said_nothing(new_team):
    thread = await new_team.slack.say("uploads are stuck")
    said = await thread.say("Lowered the MTU to 1452, works now. Thanks all!")
    await new_team.idle()
    assert thread.bot_replies == []
    await said.shortcut("Save as the fix")
    form = await new_team.slack.modal(containing="from the thread")
    assert (form.value("Problem"), form.value("Fix")) == ("Uploads are stuck", "Lowered the MTU to 1452")
    await form.submit()
    assert "Lowered the MTU to 1452" in await next_customer_hears(new_team)


async def test_a_thread_in_a_shadow_channel_is_resolved_and_reopened_without_a_post(new_team):
    slack = new_team.slack
    await slack.command("/supportmind shadow", by=slack.admin)
    thread = await slack.say("Karthik Reddy: my uploads are stuck")
    said = await thread.say("changed DNS to 8.8.8.8")
    await new_team.idle()
    await said.shortcut("Save as the fix")
    await (await slack.modal(containing="from the thread")).submit()
    resolved = await slack.modal(containing="Confirmed fix for the playbook: changed DNS to 8.8.8.8")
    await resolved.click("Undo")
    await slack.modal(containing="undone")

    home = await slack.home(slack.lead)
    await home.click("Shadow")
    await (await home.until("What I would have answered")).click("Resolve")
    await (await slack.modal(slack.lead, "from the thread")).submit()
    await new_team.idle()
    assert [fix["state"] for fix in await new_team.rows("fixes")] == ["live"] and thread.bot_replies == []
