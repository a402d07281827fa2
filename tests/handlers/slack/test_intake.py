"""What reaches the bot besides a person's plain message: apps' posts, snippets, an invitation, quick edits."""

import time

from bot.ops.checks import examine
from bot.sandbox import AGENT, SECOND_AGENT
from tests.support.workspace import Thread, Workspace


def through(slack, bot_id, user, text, **where):
    return Thread(slack, slack.sandbox.people.through_app(bot_id, user, slack.support, text, **where))


async def remembered(team):
    await team.idle()
    return "\n".join(row["text"] for row in await team.rows("entries"))


async def test_an_intake_apps_posts_are_tickets_and_other_apps_are_left_alone(first_day, sandbox):
    desk, alerts = sandbox.add_app("Help desk"), sandbox.add_app("Alerts")
    async with first_day(supportmind_intake_apps=(desk[0], "B0WORKFLOW"), supportmind_agents=(AGENT,)) as team:
        slack = team.slack
        ticket = through(slack, *desk, "New ticket for SN-1001: no internet since morning")
        form = await slack.workflow("@Imran Shaik submitted a request\nAccount: SN-1002\nProblem: uploads are stuck")
        await ticket.next_reply("Ravi Kumar (SN-1001)")
        await form.next_reply("SN-1002")
        through(slack, *desk, "The customer asks: is the LOS light meant to be red?", thread_ts=ticket.ts)
        through(slack, *alerts, f"{slack.mention} disk full, what now?", thread_ts=ticket.ts)
        alert = through(slack, *alerts, "SN-1003: the line is down")
        called = through(slack, *alerts, f"{slack.mention} SN-1004: what is his history?")
        history = await remembered(team)
        assert "LOS light" in history and not [word for word in ("disk", "SN-1003", "SN-1004") if word in history]
        assert (len(ticket.bot_replies), alert.bot_replies) == (1, [])
        assert ["SUPPORTMIND_INTAKE_APPS" in one.text for one in called.bot_replies] == [True]

        (seen,) = [one.detail async for one in examine(team.settings, print) if one.check == "Slack apps"]
        assert f"Help desk ({desk[0]}, 2 posts): tickets" in seen
        assert f"Alerts ({alerts[0]}, 3 posts): left alone" in seen


async def test_posting_through_an_app_gets_nobody_past_the_role_check(first_day, sandbox):
    (listed, _), (other, _) = sandbox.add_app("Help desk"), sandbox.add_app("Phone client")
    async with first_day(supportmind_intake_apps=(listed,), supportmind_agents=(AGENT,)) as team:
        slack = team.slack
        for app in (listed, other):
            refused = through(slack, app, SECOND_AGENT, f"{slack.mention} SN-1001: no internet")
            await refused.next_reply("Only agents")
            await through(slack, app, AGENT, "SN-1002: no internet").next_reply("SN-1002")
        await (await slack.workflow(f"{slack.mention} SN-1001: no internet")).next_reply("SUPPORTMIND_INTAKE_APPS")
        assert "SN-1001" not in await remembered(team)


async def test_an_apps_user_is_no_agent_even_if_its_post_has_no_bot_id(new_team, sandbox):
    _, user = sandbox.add_app("Uploader")
    sandbox.store.directory.channels[new_team.slack.support].members.add(user)
    await (await new_team.slack.say(f"{new_team.slack.mention} SN-1001", by=user)).next_reply("Only agents")


async def test_a_long_snippet_is_read_whole_if_the_app_may_read_files(new_team, sandbox):
    slack, lines = new_team.slack, [f"link check {number} passed" for number in range(40)]

    async def reply_to(account, last_line):
        log = "\n".join([*lines, last_line]).encode()
        return await (await slack.say(f"{account}: no internet, see the log", files={"router.log": log})).next_reply()

    assert "attachment" not in (await reply_to("SN-1001", "PPPoE <@U0BOT0000> timeout")).text
    sandbox.store.app.scopes = tuple(set(sandbox.store.app.scopes) - {"files:read"})
    assert "attachment" in (await reply_to("SN-1002", "DHCP lease lost")).text
    history = await remembered(new_team)
    assert "PPPoE <@U0BOT0000> timeout" in history and "DHCP" not in history and history.count("check 4 passed") == 2
    assert [one.error for one in sandbox.refusals] == ["missing_scope"]
    sandbox.refusals.clear()


async def test_the_mention_that_invites_the_bot_is_answered_once(start, sandbox):
    channel, slack = sandbox.add_channel("new", bot_is_member=False), Workspace(sandbox)
    async with start(demo=False, supportmind_channels=(channel,)) as team:
        inviting = await slack.say(f"{slack.mention} no internet", channel=channel)
        sandbox.people.invite(inviting.shown)
        await inviting.next_reply()
        assert [one.payload["event"]["type"] for one in sandbox.delivery.envelopes[:1]] == ["app_mention"]
        both_ways = await slack.say(f"{slack.mention} no dial tone", channel=channel)
        await team.idle()
        assert len(inviting.bot_replies) == len(both_ways.bot_replies) == 1


async def test_edits_within_the_second_of_the_post_are_not_lost(new_team, sandbox, monkeypatch):
    with monkeypatch.context() as frozen:
        second, tick = int(time.time()), iter(range(1, 99))
        frozen.setattr(sandbox.store, "next_ts", lambda: f"{second}.{next(tick):06}")
        thread = await new_team.slack.say("SN-1001: the red light blinks")
        await thread.edit("SN-1001: the green light blinks")
        await thread.edit("SN-1001: the amber light blinks")
    assert thread.data["edited"]["ts"] < thread.ts
    assert await remembered(new_team) == "SN-1001: the amber light blinks"
