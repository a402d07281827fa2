"""What Slack does that a handler could overlook."""

from bot.features.notices import NOTICES
from handlers.slack.blocks import field, modal, text_box
from handlers.slack.text import person
from tests.support.workspace import Form


async def test_a_menu_a_picker_and_a_form_do_not_keep_an_old_choice(new_team, sandbox):
    slack, client = new_team.slack, new_team.bot.client
    answer = await (await slack.say(f"{slack.mention} no internet")).next_reply("Which customer")
    held = sandbox.faults.hold("chat.postEphemeral")
    await answer.choose("Mark helpful")
    assert answer.chosen == ["Mark helpful"]
    held.release()
    await slack.wait(lambda: answer.chosen == [], "the menu to be reset")

    block, picker = answer._field("Search customers")
    await answer._act(block, picker, {"text": {"text": "Erased meanwhile"}, "value": "gone"}, None)
    await slack.ephemeral(containing="no longer in the directory")
    await slack.wait(lambda: answer.chosen == [], "the picker to be reset")

    def drawn(fix):
        return modal("Form", [field("fix", "Fix", text_box(fix)), field("note", "Note", text_box())], form="form")

    await client.views_open(trigger_id=sandbox.interactions._trigger(slack.agent), view=drawn("old"))
    form = Form(slack, slack.store.modals[slack.agent][-1])
    await form.set("Note", "typed")
    await client.views_update(view_id=form.shown.id, view=drawn("new"))
    assert (form.value("Fix"), form.value("Note")) == ("new", "typed")


async def test_every_page_of_members_is_met_and_an_id_without_a_digit_is_a_persons(first_day, sandbox):
    for number in range(25):
        sandbox.add_user(f"Teammate {number}")
    last = sandbox.add_user("Zed Last", user_id="UZZZZZZZZZZ")
    async with first_day() as team:
        slack = team.slack
        await team.idle()
        assert last in {row["id"] for row in await team.rows("teammates")}
        await slack.command("/supportmind pause", by=slack.lead)
        await slack.ephemeral(slack.lead, "paused")
        thread = await slack.say("anyone here?", by=last)
        await thread.say(f"{slack.mention} no internet")
        await slack.ephemeral(last, "paused")
        assert thread.bot_replies == []
    assert [person(one) for one in (last, "WILLIAM", "UNASSIGNED")] == [f"<@{last}>", "WILLIAM", "UNASSIGNED"]


async def test_a_command_that_is_suggested_in_a_thread_says_where_it_works(new_team):
    slack = new_team.slack
    replies = [await (await slack.say(f"{slack.mention} {text}")).next_reply() for text in ("hi", "project Nil: why?")]
    assert all("/supportmind" in reply.text for reply in replies)
    for text in (*NOTICES.values(), *(reply.text for reply in replies)):
        assert "/supportmind" not in text or "outside a thread" in text
