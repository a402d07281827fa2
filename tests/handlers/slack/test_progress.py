"""Slack's status while an answer is on its way, and its feedback buttons under it."""

import asyncio

import pytest

from bot.conversation import replies
from handlers.slack.progress import STATUS

SET_STATUS = "assistant.threads.setStatus"
QUESTION = "SN-1001: no internet since morning"


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_the_status_shows_until_the_reply_or_until_none_is_coming(new_team, sandbox, monkeypatch, is_deleted):
    slack, answer, may_answer = new_team.slack, replies.answer, asyncio.Event()

    async def slowly(*arguments):
        await may_answer.wait()
        return await answer(*arguments)

    monkeypatch.setattr(replies, "answer", slowly)
    thread = await slack.say("morning all")
    asked = await thread.say(f"{slack.mention} {QUESTION}")
    await slack.wait(lambda: thread.status == STATUS and asked.reactions == ["eyes"], "the status")
    if is_deleted:
        await asked.delete()
        await slack.delivered()
    may_answer.set()
    await new_team.idle()
    assert (thread.status, len(thread.bot_replies)) == ("", 0 if is_deleted else 1)


async def test_a_slow_status_delays_no_answer_and_a_workspace_that_refuses_loses_none(new_team, sandbox):
    slack, slow = new_team.slack, sandbox.faults.hold(SET_STATUS)
    await (await slack.say(QUESTION)).next_reply("SN-1001")
    slow.release()
    await new_team.idle()
    assert [call.args["status"] for call in sandbox.calls if call.method == SET_STATUS] == [STATUS, ""]

    sandbox.faults.fail(SET_STATUS, "missing_scope", times=100)
    for method in ("chat.postMessage", "chat.update"):
        sandbox.faults.fail(method, "invalid_blocks", times=100, when=lambda args: "context_actions" in str(args))
    thread = await slack.say(QUESTION.replace("1001", "1002"))
    answer = await thread.next_reply("SN-1002")
    await answer.choose("Mark helpful")
    await slack.ephemeral(containing="marked helpful")
    await new_team.idle()
    assert thread.reactions == ["eyes"] and answer.chosen == [] and "SN-1002" in answer.text


async def test_the_feedback_buttons_mark_an_answer_helpful_or_wrong(new_team):
    slack = new_team.slack
    answer = await (await slack.say(QUESTION)).next_reply("SN-1001")
    await answer.rate("Helpful", by=slack.second_agent)
    await slack.ephemeral(slack.second_agent, "marked helpful")
    await answer.rate("Wrong")
    assert await (await slack.modal(containing="What is wrong?")).submit({"What is wrong?": "not their router"}) == {}
    flags = {(row["by"], row["verdict"]) for row in await new_team.rows("flags")}
    assert flags == {(slack.second_agent, "helpful"), (slack.agent, "wrong")}
    await slack.home(slack.lead, "not their router")
