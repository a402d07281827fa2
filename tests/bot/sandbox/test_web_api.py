import asyncio

import aiohttp
import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.sandbox import AGENT, SUPPORT, Sandbox
from tests.bot.sandbox.conftest import client_of, error_of
from tests.bot.sandbox.sample_app import actions, button, field, modal, mrkdwn, option, plain, section


def many(kind, count):
    return {"type": kind, "options": [option(f"o{number}") for number in range(count)]}


def labelled(text="a", value="a"):
    return {"type": "static_select", "options": [{"text": plain(text), "value": value}]}


LIMITS = {
    "blocks": (50, lambda n: [{"type": "divider"}] * n),
    "section": (3000, lambda n: [section("x" * n)]),
    "fields": (10, lambda n: [{"type": "section", "fields": [mrkdwn("x")] * n}]),
    "field": (2000, lambda n: [{"type": "section", "fields": [mrkdwn("x" * n)]}]),
    "header": (150, lambda n: [{"type": "header", "text": plain("x" * n)}]),
    "context": (10, lambda n: [{"type": "context", "elements": [mrkdwn("x")] * n}]),
    "actions": (25, lambda n: [actions(*(button(f"b{i}") for i in range(n)))]),
    "button text": (75, lambda n: [actions(button("x" * n))]),
    "button value": (2000, lambda n: [actions(button("b", value="x" * n))]),
    "button url": (3000, lambda n: [actions(button("b", url="x" * n))]),
    "action_id": (255, lambda n: [actions(button("b", action_id="x" * n))]),
    "block_id": (255, lambda n: [section("x", block_id="x" * n)]),
    "option text": (75, lambda n: [actions(labelled(text="x" * n))]),
    "option value": (150, lambda n: [actions(labelled(value="x" * n))]),
    "placeholder": (150, lambda n: [actions(labelled() | {"placeholder": plain("x" * n)})]),
    "select": (100, lambda n: [actions(many("static_select", n))]),
    "radio": (10, lambda n: [actions(many("radio_buttons", n))]),
    "checkboxes": (10, lambda n: [actions(many("checkboxes", n))]),
    "overflow": (5, lambda n: [actions(many("overflow", n))]),
    "max_length": (3000, lambda n: [field("a", max_length=n)]),
}


@pytest.mark.parametrize(("limit", "blocks"), LIMITS.values(), ids=LIMITS)
async def test_a_limit_is_accepted_and_one_more_is_refused(client, limit, blocks):
    await client.chat_postMessage(channel=SUPPORT, text="x", blocks=blocks(limit))
    refused = client.chat_postMessage(channel=SUPPORT, text="x", blocks=blocks(limit + 1))
    assert await error_of(refused) == "invalid_blocks"


@pytest.mark.parametrize(
    ("blocks", "named"),
    [
        ([section("")], "/blocks/0/text/text"),
        ([{"type": "section"}], "`text` or `fields`"),
        ([{"type": "context", "elements": []}], "/blocks/0/elements"),
        ([actions(button("b"), button("b"))], "`action_id`"),
        ([section("a", block_id="b"), section("c", block_id="b")], "`block_id`"),
        ([actions(labelled() | {"initial_option": option("other")})], "initial option"),
        ([actions(button("b", style=None))], "/style"),
        ([actions(button("b") | {"text": mrkdwn("b")})], "unsupported type 'mrkdwn'"),
        ([{"type": "header", "text": plain("a") | {"verbatim": True}}], "additional property: verbatim"),
    ],
)
async def test_malformed_blocks_are_refused_with_the_place_named(sandbox, client, blocks, named):
    assert await error_of(client.chat_postMessage(channel=SUPPORT, text="x", blocks=blocks)) == "invalid_blocks"
    assert named in sandbox.refusals[0].details[0]


@pytest.mark.filterwarnings("ignore:The top-level")
async def test_messages_are_limited_as_a_whole(client):
    long = [section("x" * 3000)] * 5
    assert await error_of(client.chat_postMessage(channel=SUPPORT, text="x", blocks=long)) == "msg_blocks_too_long"
    assert await error_of(client.chat_postMessage(channel=SUPPORT, text=" ")) == "no_text"
    posted = await client.chat_postMessage(channel=SUPPORT, text="x" * 40_001)
    assert len(posted["message"]["text"]) == 40_000
    assert await error_of(client.chat_update(channel=SUPPORT, ts=posted["ts"], text="x" * 4001)) == "msg_too_long"


@pytest.mark.parametrize(
    ("view", "error"),
    [
        (modal("x" * 24, private_metadata="x" * 3000), "invalid_trigger_id"),
        (modal("x" * 25), "invalid_arguments"),
        (modal("x", private_metadata="x" * 3001), "invalid_arguments"),
        (modal("x", *[section("x")] * 101), "invalid_arguments"),
        (modal("x", field("no submit")), "invalid_arguments"),
        (modal("x", *[section("x" * 3000)] * 90), "view_too_large"),
    ],
)
async def test_a_view_is_checked_before_its_trigger(client, view, error):
    assert await error_of(client.views_open(trigger_id="1.2", view=view)) == error


async def test_a_trigger_opens_one_modal_and_only_for_a_while(sandbox, slack, app, client):
    await slack.command("/sample one")
    await slack.command("/sample two")
    first, second = (body["trigger_id"] for body in app.bodies)
    await client.views_open(trigger_id=first, view=modal("One"))
    assert await error_of(client.views_open(trigger_id=first, view=modal("Two"))) == "exchanged_trigger_id"
    sandbox.store.patience = 0
    assert await error_of(client.views_open(trigger_id=second, view=modal("Two"))) == "expired_trigger_id"


async def test_a_response_url_serves_five_times(slack, app):
    await slack.command("/sample help")
    statuses = []
    for _ in range(6):
        async with aiohttp.request("POST", app.bodies[0]["response_url"], json={"text": "more"}) as response:
            statuses.append(response.status)
    assert statuses == [200] * 5 + [404]


async def test_tokens_scopes_and_membership_are_checked():
    async with Sandbox(scopes=["chat:write", "channels:read"]) as sandbox:
        client = client_of(sandbox)
        assert (await client.auth_test()).headers["x-oauth-scopes"] == "chat:write,channels:read"
        assert await error_of(AsyncWebClient("xoxb-1", base_url=sandbox.api_url).auth_test()) == "invalid_auth"
        assert await error_of(client.apps_connections_open(app_token=sandbox.bot_token)) == "not_allowed_token_type"
        assert await error_of(client.users_info(user=AGENT)) == "missing_scope"
        assert await error_of(client.conversations_info(channel=sandbox.add_channel("a", private=True))) == (
            "missing_scope"
        )
        for private, error in ((False, "not_in_channel"), (True, "channel_not_found")):
            channel = sandbox.add_channel("b", private=private, bot_is_member=False)
            assert await error_of(client.chat_postMessage(channel=channel, text="x")) == error


async def test_ephemeral_messages_follow_slacks_rules(sandbox, slack, client):
    thread = await slack.say("no replies yet")
    await client.chat_postEphemeral(channel=SUPPORT, user=AGENT, text="lost", thread_ts=thread.ts)
    assert (slack.ephemerals(), sandbox.refusals[0].error) == ([], "never_shown")
    shown = await client.chat_postEphemeral(channel=SUPPORT, user=AGENT, text="shown")
    assert await error_of(client.chat_update(channel=SUPPORT, ts=shown["message_ts"], text="x")) == "message_not_found"
    outsider = sandbox.add_user("Sam Outside", external=True)
    assert await error_of(client.chat_postEphemeral(channel=SUPPORT, user=outsider, text="x")) == "user_not_in_channel"


async def test_replies_are_paged_and_give_metadata_only_when_asked(slack, client):
    thread = await slack.say("question")
    metadata = {"event_type": "answer", "event_payload": {"id": 1}}
    for text in "abc":
        await client.chat_postMessage(channel=SUPPORT, thread_ts=thread.ts, text=text, metadata=metadata)
    pages = [
        page["messages"] async for page in await client.conversations_replies(channel=SUPPORT, ts=thread.ts, limit=3)
    ]
    assert [[message["text"] for message in page] for page in pages] == [["question", "a", "b"], ["c"]]
    assert "metadata" not in pages[1][0]
    later = await client.conversations_replies(
        channel=SUPPORT, ts=thread.ts, oldest=thread.replies[1].ts, include_all_metadata=True
    )
    assert [message.get("metadata") for message in later["messages"]] == [None, metadata]
    assert [m["reply_count"] for m in (await client.conversations_history(channel=SUPPORT))["messages"]] == [3]


async def test_the_app_changes_only_its_own_messages_and_reacts_once(slack, client):
    thread = await slack.say("mine")
    assert await error_of(client.chat_update(channel=SUPPORT, ts=thread.ts, text="x")) == "cant_update_message"
    assert await error_of(client.chat_delete(channel=SUPPORT, ts=thread.ts)) == "cant_delete_message"
    eyes = {"channel": SUPPORT, "timestamp": thread.ts, "name": "eyes"}
    await client.reactions_add(**eyes)
    assert await error_of(client.reactions_add(**eyes)) == "already_reacted"
    await client.reactions_remove(**eyes)
    assert thread.reactions == []


async def test_an_uploaded_file_is_shared(slack, client):
    await client.files_upload_v2(channel=SUPPORT, filename="report.csv", content="a,b")
    assert slack.messages()[0].files == {"report.csv": b"a,b"}


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        (mrkdwn("<!channel> <@U0AGENT01>", verbatim=True), ["U0AGENT01", "channel"]),
        (mrkdwn("&lt;!channel&gt; @here"), ["here"]),
        (mrkdwn("&lt;!channel&gt; @here", verbatim=True), []),
        (plain("<!channel> @here"), []),
    ],
)
async def test_pings_are_recorded(sandbox, client, text, targets):
    await client.chat_postMessage(channel=SUPPORT, text="@here", blocks=[{"type": "section", "text": text}])
    assert [ping.target for ping in sandbox.pings] == targets


async def test_a_burst_of_posts_meets_its_channels_rate_limit():
    async with Sandbox(rate_limits=True) as sandbox:
        client = client_of(sandbox)
        posts = (client.chat_postMessage(channel=SUPPORT, text="x") for _ in range(30))
        refused = [
            r.response for r in await asyncio.gather(*posts, return_exceptions=True) if isinstance(r, SlackApiError)
        ]
        assert {(response.status_code, response.headers["Retry-After"]) for response in refused} == {(429, "1")}
        assert (await client.chat_postMessage(channel=AGENT, text="elsewhere"))["ok"]


async def test_planned_faults_fail_drop_and_hold_calls(sandbox, slack, client):
    sandbox.faults.fail("chat.postMessage", "fatal_error")
    sandbox.faults.rate_limit("chat.postMessage")
    sandbox.faults.drop("chat.postMessage")
    hold = sandbox.faults.hold("chat.postMessage", when=lambda args: args["text"] == "held")
    assert await error_of(client.chat_postMessage(channel=SUPPORT, text="failed")) == "fatal_error"
    assert await error_of(client.chat_postMessage(channel=SUPPORT, text="limited")) == "ratelimited"
    with pytest.raises(aiohttp.ClientError):
        await client.chat_postMessage(channel=SUPPORT, text="dropped")
    held = asyncio.create_task(client.chat_postMessage(channel=SUPPORT, text="held"))
    await hold.reached.wait()
    assert ([message.text for message in slack.messages()], held.done()) == (["dropped", "held"], False)
    hold.release()
    assert (await held)["ok"]
    assert sandbox.refusals == []


@pytest.mark.parametrize("headers", [{"Host": "other.example"}, {"Origin": "http://other.example"}])
async def test_another_sites_page_cannot_post(sandbox, slack, headers):
    deed = {"do": "say", "user": AGENT, "channel": SUPPORT, "text": "x"}
    async with aiohttp.request("POST", f"{sandbox.url}/page/do", json=deed, headers=headers) as response:
        assert (response.status, slack.messages()) == (403, [])
