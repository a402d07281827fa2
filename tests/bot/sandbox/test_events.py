import pytest
from aiohttp.test_utils import TestServer

from bot.sandbox import Sandbox
from tests.bot.sandbox.conftest import running_app
from tests.bot.sandbox.sample_app import SampleApp
from tests.support.workspace import Workspace, eventually


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("a < b & <!channel>", "a &lt; b &amp; &lt;!channel&gt;"),
        ("mail a.b@c.example.", "mail <mailto:a.b@c.example|a.b@c.example>."),
        ("call +91 55500 01001, now", "call <tel:+915550001001|+91 55500 01001>, now"),
        ("see example.com or 8.8.8.8.", "see <http://example.com|example.com> or <http://8.8.8.8|8.8.8.8>."),
        ("(https://example.com/?a=1&b=2)", "(<https://example.com/?a=1&amp;b=2>)"),
        ("@SupportMind @meera nair @here @nobody", "<@U0BOT0000> <@U0LEAD001> <!here> @nobody"),
        ("in #support ✅", "in <#C0SUPPORT|support> :white_check_mark:"),
        ("SN-1001 v1.3.7 2026-09-10 14:30 4111 1111 1111 1111 నెట్", None),
    ],
)
async def test_typed_text_arrives_escaped_and_linked(slack, typed, sent):
    assert (await slack.say(typed)).data["text"] == (sent or typed)


async def test_a_mention_is_two_events_with_one_ts(slack, app):
    await slack.say(f"{slack.mention} hello")
    await slack.delivered()
    [message], [mention] = app.events("message"), app.events("app_mention")
    assert message["event"]["ts"] == mention["event"]["ts"]
    assert message["event_id"] != mention["event_id"]


async def test_edits_deletions_and_tombstones_have_slacks_shapes(slack, app):
    thread = await slack.say("first")
    reply = await thread.say("second")
    await reply.edit("third")
    await thread.delete()
    await reply.delete()
    await slack.delivered()
    edit, tombstone = (body["event"] for body in app.events("message_changed"))
    assert "user" not in edit
    assert (edit["previous_message"]["text"], edit["message"]["text"]) == ("second", "third")
    assert (tombstone["message"]["subtype"], tombstone["message"]["user"]) == ("tombstone", "USLACKBOT")
    assert [body["event"]["deleted_ts"] for body in app.events("message_deleted")] == [reply.ts, thread.ts]


async def test_files_broadcasts_workflows_and_reactions_reach_the_app(slack, app):
    thread = await slack.say("", files={"speed.png": b"123"})
    await thread.say("all see this", broadcast=True)
    await slack.workflow("from a form")
    await thread.react()
    await slack.delivered()
    assert app.events("file_share")[0]["event"]["files"][0]["mimetype"] == "image/png"
    assert app.events("thread_broadcast")[0]["event"]["root"]["ts"] == thread.ts
    assert "user" not in app.events("bot_message")[0]["event"]
    assert app.events("reaction_added")[0]["event"]["item"]["ts"] == thread.ts


async def test_the_app_hears_only_its_channels_and_is_told_of_shared_ones(sandbox, slack, app):
    await slack.say("unheard", channel=sandbox.add_channel("random", bot_is_member=False))
    await slack.say("shared", channel=sandbox.add_channel("partner", ext_shared=True))
    await slack.delivered()
    assert [(body["event"]["text"], body["is_ext_shared_channel"]) for body in app.bodies] == [("shared", True)]


async def test_a_manifest_decides_which_events_are_sent():
    manifest = {
        "display_information": {"name": "Sample"},
        "oauth_config": {"scopes": {"bot": ["channels:history", "app_mentions:read"]}},
        "settings": {"event_subscriptions": {"bot_events": ["message.channels", "reaction_added"]}},
    }
    async with Sandbox(manifest=manifest) as sandbox, running_app(sandbox) as app:
        slack = Workspace(sandbox)
        await (await slack.say("@Sample hello")).react()
        await slack.delivered()
    assert [body["event"]["type"] for body in app.bodies] == ["message"]


async def test_an_event_sent_while_the_app_was_away_arrives_when_it_connects(sandbox, slack):
    thread = await slack.say("Anyone?")
    async with running_app(sandbox):
        assert "Anyone?" in (await thread.next_reply()).text


async def test_an_unacknowledged_event_is_retried_three_times(sandbox, slack, app):
    app.deaf, sandbox.store.patience, sandbox.delivery.retry_delays = True, 0.05, (0, 0, 0)
    await slack.say("hello")
    await slack.delivered()
    envelopes = sandbox.delivery.envelopes
    assert [(e.retry_attempt, e.ack_seconds) for e in envelopes] == [(attempt, None) for attempt in range(4)]
    assert len({envelope.payload["event_id"] for envelope in envelopes}) == 1


async def test_an_event_cut_off_with_its_socket_comes_again(sandbox, slack, app):
    app.deaf = True
    thread = await slack.say("Still there?")
    await eventually(lambda: app.bodies)
    sandbox.delivery.drop_sockets()
    app.deaf = False
    await thread.next_reply()
    assert sandbox.delivery.envelopes[1].retry_attempt == 1


async def test_the_app_reconnects_when_asked_to_refresh(sandbox, slack, app):
    await sandbox.delivery.refresh_sockets()
    await eventually(lambda: [call.method for call in sandbox.calls].count("apps.connections.open") > 1)
    assert "Back?" in (await (await slack.say("Back?")).next_reply()).text


async def test_with_two_sockets_each_event_goes_to_one(sandbox, slack, app):
    async with running_app(sandbox) as other:
        for number in range(4):
            await slack.say(f"message {number}")
        await slack.delivered()
    assert (len(app.bodies), len(other.bodies)) == (2, 2)


async def test_events_can_be_reordered_and_duplicated(sandbox, slack, app):
    sandbox.delivery.duplicate_share = 1
    with sandbox.delivery.reordered():
        await slack.say("one")
        await slack.say("two")
    await slack.delivered()
    assert [e.payload["event"]["text"] for e in sandbox.delivery.envelopes] == ["two", "two", "one", "one"]


async def test_the_same_app_works_over_signed_http(sandbox, slack):
    app = SampleApp(sandbox.bot_token, sandbox.api_url, sandbox.signing_secret)
    async with TestServer(app.bolt.web_app()) as server:
        sandbox.delivery.request_url = str(server.make_url("/slack/events"))
        reply = await (await slack.say("Over HTTP?")).next_reply()
        assert await reply.search("wa") == ["Warangal"]
        await slack.command("/sample signing")
        assert "Help on signing" in (await slack.ephemeral()).text
