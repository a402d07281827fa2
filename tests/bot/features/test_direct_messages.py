"""Asking in private."""

from datetime import timedelta

import pytest

from bot.features import direct_messages
from bot.manifest import read_manifest
from bot.sandbox.installation import Installation
from bot.sandbox.refusal import RefusedError
from tests.support.leads import opened, tab
from tests.support.team import supportmind

PROBLEM = "SN-1001: the zebra light blinks and the internet drops every evening"
FIX = "replaced the power adapter"


async def direct(slack, text, by=None):
    by = by or slack.agent
    return await slack.say(text, by=by, channel=slack.store.directory.direct(by).id)


async def taught(team):
    """Another customer's fix for the same problem."""
    thread = await team.slack.say(PROBLEM.replace("SN-1001", "SN-1002").replace("zebra", "red"))
    await (await thread.next_reply()).click("Resolve")
    assert await (await team.slack.modal(containing="from the thread")).submit({"Fix": FIX}) == {}
    await team.idle()


async def test_a_dm_is_answered_and_followed_up_and_leaves_no_trace_until_one_click_saves_it(any_team):
    team, slack = any_team, any_team.slack
    await taught(team)
    await slack.command("/supportmind incident", by=slack.lead)
    form = await slack.modal(slack.lead, "Kind")
    assert await form.submit({"Description": "a light blinks and the internet drops every evening"}) == {}
    await team.idle()
    tables = ("documents", "attempts", "promises", "preferences", "incident_tickets", "fix_sources")
    before = [await team.rows(table) for table in tables]
    figures = (await tab(slack, "Figures", "Questions")).text

    thread = await direct(slack, PROBLEM)
    card = await thread.next_reply(FIX)
    assert "In no history unless" in card.text and "Incident" in card.text and card.shown.in_channel
    await thread.say("that didn't work")
    assert FIX not in (await thread.next_reply("Incident")).text
    await direct(slack, "which plan are they on?")
    await thread.next_reply("Plan")
    await thread.say("I promised to call them back by Friday")
    await thread.next_reply("Save promise")
    await direct(slack, "thanks")
    await team.idle()
    assert len(thread.bot_replies) == 4
    assert [await team.rows(table) for table in tables] == before
    assert (await tab(slack, "Figures", "Questions")).text == figures
    assert "zebra" not in (await slack.home()).text
    assert "zebra" not in (await opened(slack, "brief SN-1001", "SN-1001")).text
    asked = await slack.say("SN-1001: what tickets are open, and what was their last ticket?", by=slack.second_agent)
    assert "zebra" not in (await asked.next_reply()).text
    await tab(slack, "Answers", "zebra")

    await card.click("Save to history")
    await card.until("Saved as SM-")
    await team.idle()
    assert "Save to history" not in card.buttons
    assert len(await team.rows("incident_tickets")) == len(before[4]) + 1
    assert [row["actor"] for row in await team.rows("audit") if row["action"] == "ticket.saved"] == [slack.agent]
    again = await slack.say("SN-1001: the internet drops every evening again", by=slack.second_agent)
    assert "zebra" in (await again.next_reply()).text
    kept = len(await team.rows("entries"))
    await (await direct(slack, "what else can I try?")).next_reply("Playbook only")
    assert len(thread.bot_replies) == 4 and len(await team.rows("entries")) == kept + 1


async def test_a_dm_begins_a_new_thread_for_a_new_subject_and_resolving_it_saves_it(new_team, monkeypatch):
    team, slack = new_team, new_team.slack
    unnamed = await direct(slack, "the internet drops every evening")
    await unnamed.next_reply("Which customer")
    await direct(slack, "SN-1002")
    await unnamed.next_reply("SN-1002")
    first = await direct(slack, PROBLEM)
    await first.next_reply("SN-1001")
    await (await direct(slack, "the wifi is very slow upstairs")).next_reply("Playbook only")
    monkeypatch.setattr(direct_messages, "FOLLOWS_FOR", timedelta(0))
    await (await direct(slack, "what else can I try?")).next_reply("Playbook only")
    await team.idle()
    assert await team.rows("documents") == []

    await first.say(f"{FIX}, working now")
    offer = await first.next_reply("Resolving saves this thread")
    await offer.click("Resolve")
    await first.next_reply("Saved to this customer's history")
    await team.idle()
    assert FIX in (await (await slack.say("SN-1001: the internet drops every evening")).next_reply()).text


async def test_a_project_is_asked_in_a_dm_and_keeps_only_what_is_picked_out(new_team):
    team, slack = new_team, new_team.slack
    own = slack.store.directory.direct(slack.agent).id
    await slack.command("/supportmind project new Atlas", channel=own)
    await (await slack.ephemeral(containing="Atlas")).click("Link this channel")
    await slack.ephemeral(containing="not in this direct message")
    told = await direct(slack, "project Atlas: we decided to use PostgreSQL for billing")
    await told.next_reply("Remember this")
    await team.idle()
    assert await team.rows("entries") == []
    await told.shortcut("Remember this")
    await slack.ephemeral(containing="Kept in project Atlas")
    await team.idle()
    asked = await direct(slack, "project Atlas: what did we decide for billing?")
    assert "PostgreSQL" in (await asked.next_reply("Not kept for the project")).text


async def test_a_dm_has_the_same_roles_and_an_older_app_takes_none(new_team, sandbox):
    slack = new_team.slack
    guest = sandbox.add_user("Gail Guest", guest="single-channel")
    await (await direct(slack, PROBLEM, by=guest)).next_reply("Only agents")
    card = await (await direct(slack, PROBLEM)).next_reply("SN-1001")
    await card.choose("Audit this answer")
    await slack.ephemeral(containing="Only leads and admins")
    await slack.command("/supportmind pause", by=slack.lead, channel=slack.store.directory.direct(slack.lead).id)
    await slack.ephemeral(slack.lead, "not in this direct message")
    between_people = sandbox.add_channel("two people", private=True, bot_is_member=False, channel_id="D0PEOPLE")
    await slack.command("/supportmind brief SN-1001", channel=between_people)
    await slack.ephemeral(containing="not in this direct message")

    manifest, app = read_manifest(), sandbox.store.app
    manifest["features"]["app_home"]["messages_tab_read_only_enabled"] = True
    app.takes_messages = Installation.from_manifest(manifest).takes_messages
    app.scopes = tuple(set(app.scopes) - {"app_mentions:read", "files:read"})
    app.events = tuple(set(app.events) - {"app_mention", "message.im"})
    with pytest.raises(RefusedError):
        await direct(slack, PROBLEM)
    await (await slack.say(f"{slack.mention} {PROBLEM}")).next_reply("SN-1001")


async def test_erasure_reaches_all_that_was_kept_of_a_dm(new_team):
    team, slack = new_team, new_team.slack
    name = (await team.customer("SN-1001")).name
    other = await direct(slack, f"SN-1002: no internet, same as {name} had")
    await other.next_reply()
    thread = await direct(slack, PROBLEM)
    card = await thread.next_reply()
    follow_up = await direct(slack, "the zebra trick didn't work, what else?")
    await thread.next_reply()
    await team.idle()
    assert (await supportmind(team.settings, "erase", "SN-1001", "--yes"))[0] == 0
    await follow_up.edit("the zebra trick failed, what else?")
    await thread.say("and the zebra?")
    await thread.next_reply("was erased")
    await team.idle()
    held = await team.ledger_text()
    assert card.deleted and "zebra" not in held and name not in held and "no internet" in held
