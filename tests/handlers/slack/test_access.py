"""Where the bot works, for whom, and over which transport."""

import re
from pathlib import Path

import aiohttp
import pytest

import handlers
from bot.manifest import read_manifest
from bot.sandbox import Sandbox
from bot.sandboxed import in_sandbox
from bot.wiring import open_desk, serving
from handlers.app import routes
from handlers.slack import access
from handlers.slack.dispatch import COMMAND
from tests.support.team import free_port
from tests.support.workspace import Workspace

SCOPES = {
    "auth_test": [], "apps_connections_open": [], "views_open": [], "views_push": [], "views_update": [],
    "views_publish": [], "chat_postMessage": ["chat:write"], "chat_postEphemeral": ["chat:write"],
    "chat_update": ["chat:write"], "chat_delete": ["chat:write"], "reactions_add": ["reactions:write"],
    "users_info": ["users:read"], "usergroups_users_list": ["usergroups:read"], "conversations_open": ["im:write"],
    "conversations_info": ["channels:read", "groups:read"], "conversations_members": ["channels:read", "groups:read"],
    "conversations_replies": ["channels:history", "groups:history"], "conversations_history": ["im:history"],
    "assistant_threads_setStatus": ["chat:write"],
    "files_info": ["files:read"],
}  # fmt: skip


def test_the_manifest_asks_for_what_the_code_uses_and_no_more():
    manifest, router = read_manifest(), routes()
    source = "".join(path.read_text() for path in Path(handlers.__file__).parent.rglob("*.py"))
    called = set(re.findall(r"client\.([a-z]+_[a-zA-Z_]+)", source)) - {
        "base_url",
        "is_connected",
        "message_listeners",
        "wss_uri",
    }
    needed = {scope for method in called for scope in SCOPES[method]} | {
        "commands",
        "reactions:read",
        "app_mentions:read",
    }
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == needed
    events = set(manifest["settings"]["event_subscriptions"]["bot_events"])
    assert events == {
        "message.channels",
        "message.groups",
        "message.im",
        "app_mention",
        "reaction_added",
        *router.events,
    }
    assert [one["command"] for one in manifest["features"]["slash_commands"]] == [COMMAND]
    assert all(one["callback_id"] in router.actions for one in manifest["features"]["shortcuts"])


async def test_it_works_in_a_private_channel_and_refuses_a_shared_one(start, sandbox):
    private, shared = sandbox.add_channel("private", private=True), sandbox.add_channel("partners", ext_shared=True)
    outsider = sandbox.add_user("Olive Outsider", external=True)
    async with start(demo=False, supportmind_channels=(private, shared)) as team:
        slack = team.slack
        answer = await (await slack.say(f"{slack.mention} no internet", channel=private)).next_reply("Playbook only")
        unasked = await slack.say("Zoya Quereshi: marker-one is down", channel=shared)
        asked = await slack.say(f"{slack.mention} marker-two is down", by=outsider, channel=shared)
        await asked.next_reply("shared with another organisation")
        await slack.command("/supportmind brief SN-1001", channel=shared)
        await slack.ephemeral(containing="shared with another organisation")
        await team.idle()
        assert unasked.bot_replies == [] and "marker" not in await team.ledger_text()

        channel = sandbox.store.directory.channels[private]
        channel.ext_shared = True
        channel.members.add(outsider)
        await answer.click("Show memories", by=outsider)
        await slack.ephemeral(outsider, "Only this organisation's own agents")
        assert not sandbox.store.modals.get(outsider)


async def test_where_agents_are_listed_others_are_told_who_can(start, sandbox):
    agents = sandbox.add_usergroup("agents", [Workspace.agent])
    async with start(demo=False, supportmind_agents=(agents,)) as team:
        slack = team.slack
        answer = await (await slack.say(f"{slack.mention} no internet")).next_reply("Playbook only")
        await (await slack.say(f"{slack.mention} no internet", by=slack.second_agent)).next_reply("Only agents")
        await answer.click("Resolve", by=slack.second_agent)
        await slack.ephemeral(slack.second_agent, "Only agents, leads and admins can do this. Ask ")
        assert await answer.search("sn", by=slack.second_agent) == []


@pytest.mark.parametrize("guests_are_agents", [False, True])
async def test_a_guest_is_an_agent_only_if_given_a_role_or_by_the_setting(first_day, sandbox, guests_are_agents):
    guests = [sandbox.add_user("Gail Guest", guest=kind) for kind in ("multi-channel", "single-channel")]
    lead = sandbox.add_user("Connie Contractor", guest="multi-channel")
    async with first_day(supportmind_guests_are_agents=guests_are_agents, supportmind_leads=(lead,)) as team:
        slack, question = team.slack, f"{team.slack.mention} SN-1001 has no internet"
        answer = await (await slack.say(question, by=lead)).next_reply("Show memories")
        for guest in guests:
            await (await slack.say(question, by=guest)).next_reply("SN-1001" if guests_are_agents else "Only agents")
            await answer.click("Show memories", by=guest)
            await (slack.modal(guest, "Memories") if guests_are_agents else slack.ephemeral(guest, "Only agents"))


async def test_while_slack_cannot_list_a_group_its_agents_wait_and_are_never_turned_away(start, sandbox, monkeypatch):
    agents = sandbox.add_usergroup("agents", [Workspace.agent])
    fault = sandbox.faults.fail("usergroups.users.list", "service_unavailable", times=1000)
    async with start(demo=False, supportmind_agents=(agents,)) as team:
        slack, question = team.slack, f"{team.slack.mention} no internet"
        thread = await slack.say(question)
        await (await slack.say(question, by=slack.lead)).next_reply("Playbook only")
        await slack.command("/supportmind playbook")
        await slack.ephemeral(containing="(service_unavailable). Try again")
        fault.release()
        assert "Playbook only" in (await thread.next_reply()).text

        monkeypatch.setattr(access, "GROUP_SECONDS", 0)
        sandbox.faults.fail("usergroups.users.list", "service_unavailable", times=1000)
        await (await slack.say(question)).next_reply("Playbook only")
        sandbox.faults.clear()
        del sandbox.store.directory.groups[agents]
        await (await slack.say(question)).next_reply("Only agents")


async def test_help_explains_the_bot_anywhere_and_a_slip_gets_a_hint(new_team):
    slack = new_team.slack
    await slack.command("/supportmind", channel=slack.sandbox.add_channel("elsewhere"))
    assert "/supportmind brief" in (await slack.ephemeral(containing="Show memories")).text
    await slack.command("/supportmind breif SN-1001")
    await slack.ephemeral(containing="Did you mean /supportmind brief?")


async def test_over_http_it_answers_signed_requests_only(settings):
    port = free_port()
    url = f"http://127.0.0.1:{port}/slack/events"
    async with Sandbox(manifest=read_manifest(), request_url=url) as sandbox:
        settings, slack = in_sandbox(settings, sandbox), Workspace(sandbox)
        async with open_desk(settings) as desk, serving(settings, desk, http=True, port=port):
            answer = await (await slack.say(f"{slack.mention} no internet")).next_reply()
            await answer.click("Show memories")
            await slack.modal(containing="had nothing relevant")
            async with aiohttp.ClientSession() as http, http.post(url, json={"type": "event_callback"}) as unsigned:
                assert unsigned.status == 401
