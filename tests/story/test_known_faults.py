"""Faults that other Slack and Groq bots have shipped. The model's own are also in `tests/writer`."""

import asyncio

import aiohttp
import pytest

from bot.conversation import replies
from bot.sandboxed import in_sandbox
from bot.wiring import open_desk, serving
from memory.ledger import customers, new_id, now, tickets
from memory.values import Answer, Briefing, Customer, Evidence, Reply, Step, SubjectKind
from tests.support.groq import reply
from tests.support.team import free_port
from tests.support.workspace import Workspace, eventually


@pytest.mark.parametrize("order", [("message", "app_mention"), ("app_mention", "message")])
async def test_a_mention_that_arrives_as_two_events_and_a_retry_is_answered_once(new_team, sandbox, order):
    with sandbox.delivery.reordered():
        thread = await new_team.slack.say(f"{new_team.slack.mention} SN-1004 is down")
        for number, kind in enumerate([*order, order[0]]):
            event = thread.data | {"type": kind, "channel": thread.channel}
            sandbox.delivery.send_event(event, event_id=f"Ev{number % 2}", retry_attempt=number // 2)
    await new_team.idle()
    assert len(thread.bot_replies) == 1
    assert [entry["text"] for entry in await new_team.rows("entries")] == ["SN-1004 is down"]


@pytest.mark.parametrize(
    "text", ["word " * 609, "&" * 2900, "word " * 900, "😀 " * 7000], ids=["3045", "ampersands", "4500", "14000"]
)
async def test_a_long_answer_is_cut_keeps_its_buttons_and_can_be_updated(new_team, text):
    slack = new_team.slack
    thread = await slack.say("SN-1004: uploads are stuck")
    await thread.next_reply()
    async with new_team.ledger.read() as tx:
        ticket = await tickets.by_thread(tx, thread.channel, thread.ts)
    memories = tuple(Evidence(SubjectKind.CUSTOMER, f"memory {n}: {text}", now(), (), number=n) for n in range(1, 121))
    briefing = Briefing("q", now().date(), await new_team.customer("SN-1004"), history=memories, tried=(text,) * 6)
    wording = Reply((Step(text, (1,)),) * 5, text, "a-model")
    await replies.deliver(new_team.desk, ticket, Answer(new_id(), now(), briefing, wording, ticket.id))

    long = await thread.next_reply()
    assert long.buttons == ["Resolve", "Show memories"] and "…" in long.text and len(long.text) < 6000
    await long.click("Show memories")
    modal = await slack.modal(containing="memory 1:")
    for page in range(1, 10):
        await modal.click("Next")
        await modal.until(f"memory {12 * page + 12}:")
    assert "Next" not in modal.buttons
    await modal.close()
    await long.click("Resolve")
    await (await slack.modal(containing="from the thread")).submit()
    await slack.wait(lambda: long.buttons == ["Show memories"])


async def test_a_very_long_name_is_shortened_in_the_picker_and_its_id_is_kept(new_team):
    name = "Venkata " + "Narasimharajuvaripeta " * 4
    async with new_team.ledger.write() as tx:
        await customers.save(tx, Customer(new_id(), "SN-2000", name, "+91 55500 02000", city="Tirupati"), by="test")
    thread = await new_team.slack.say(f"{new_team.slack.mention} no internet")
    picker = await thread.next_reply()
    [label] = await picker.search("narasim")
    assert len(label) <= 75 and label.endswith("… · SN-2000 · Tirupati · …2000")
    await picker.pick("narasim")
    await thread.next_reply("(SN-2000)")


async def test_a_modal_opens_before_slow_work_outlasts_the_trigger(new_team):
    slack = new_team.slack
    answer = await (await slack.say("SN-1004: uploads are stuck")).next_reply()
    async with new_team.ledger.write():  # the evidence can't be had while this is held
        await answer.click("Show memories")
        await slack.modal(containing="Loading")
        await asyncio.sleep(slack.store.patience)
    await slack.modal(containing="The evidence as it was")


async def test_a_dropped_socket_turns_health_red_until_the_bot_hears_again(settings, sandbox):
    settings, slack, port = in_sandbox(settings, sandbox), Workspace(sandbox), free_port()
    async with open_desk(settings) as desk, serving(settings, desk, port=port), aiohttp.ClientSession() as http:

        async def health_is(status):
            async with http.get(f"http://127.0.0.1:{port}/healthz") as response:
                return response.status == status

        await eventually(lambda: health_is(200))
        sandbox.faults.fail("apps.connections.open", times=2)
        sandbox.delivery.drop_sockets()
        await eventually(lambda: health_is(503))
        await eventually(lambda: health_is(200), within=60)
        await (await slack.say(f"{slack.mention} no internet")).next_reply()


async def test_a_retired_model_is_warned_of_at_start_and_the_fallback_answers(start, with_model, caplog):
    async with start(demo=False, supportmind_model="qwen/qwen3-32b", **with_model) as team:
        answer = await (await team.slack.say(f"{team.slack.mention} no internet")).next_reply()
        assert "Worded by openai/gpt-oss-20b" in answer.text
        await eventually(lambda: "qwen/qwen3-32b" in caplog.text)


async def test_blanks_and_thinking_are_never_posted(start, with_model, groq):
    async with start(demo=False, **with_model) as team:
        groq.script("")
        groq.always("<think>the customer")
        answer = await (await team.slack.say(f"{team.slack.mention} no internet")).next_reply()
        assert "No model wrote this" in answer.text and "think" not in answer.text.replace("thinking", "")

        groq.always(reply("<!channel> Check the **cable** @here"))
        answer = await (await team.slack.say(f"{team.slack.mention} no internet")).next_reply()
        assert team.slack.sandbox.pings == [] and "**" not in str(answer.blocks)


async def test_a_resolve_that_says_only_fixed_does_not_claim_to_teach(new_team):
    slack = new_team.slack
    thread = await slack.say("SN-1004: uploads are stuck")
    await (await thread.next_reply()).click("Resolve")
    await (await slack.modal(containing="from the thread")).submit({"Fix": "fixed"})
    await thread.next_reply("The playbook learned nothing")
    assert await new_team.rows("fixes") == []
    assert "fixed" in [entry["text"] for entry in await new_team.rows("entries")]


async def test_a_post_whose_connection_drops_or_is_rate_limited_appears_once(new_team, sandbox):
    sandbox.faults.rate_limit("chat.postMessage")
    sandbox.faults.drop("chat.postMessage")
    thread = await new_team.slack.say("SN-1004: uploads are stuck")
    await new_team.idle()
    assert len(thread.bot_replies) == 1
    sandbox.refusals.clear()
