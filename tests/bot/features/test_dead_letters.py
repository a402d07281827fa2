"""A job that can't succeed is listed with its reason, and whoever was waiting for it is told."""

import json
from datetime import timedelta

import pytest

from bot.conversation import replies
from bot.features.dead_letters import retry
from bot.ops.logs import _Text
from bot.understand import stored
from memory.ledger import dead_letters, jobs, now, schema
from tests.support.team import supportmind

QUESTION = "SN-1004: the zeppelin uploads are stuck"


async def listed(team, count=1):
    async def reasons():
        async with team.ledger.read() as tx:
            found = await dead_letters.newest(tx)
        return len(found) >= count and {one.kind: one.reason for one in found}

    return await team.slack.wait(reasons, "dead letters")


def logged(caplog):
    return "\n".join(_Text().format(record) for record in caplog.records)


def calls(sandbox, method):
    return [call.error for call in sandbox.calls if call.method == method]


async def test_a_locked_thread_is_tried_once_its_asker_is_told_and_an_admin_retries_it(start, sandbox, caplog):
    async with start(demo=False) as team:
        slack = team.slack
        thread = await slack.say(f"{slack.mention} {QUESTION}")
        thread.shown.locked = True
        await slack.dm(containing="Slack said restricted_action_thread_locked")
        await team.idle()
        assert await listed(team) == {"post": "Slack said restricted_action_thread_locked"}
        assert calls(sandbox, "chat.postMessage") == ["restricted_action_thread_locked", None]
        assert "dead letter: Slack said restricted_action_thread_locked" in logged(caplog)
        assert "zeppelin" not in logged(caplog)

        assert not [label for label in (await slack.home(slack.lead)).buttons if "Failures" in label]
        home = await slack.home(slack.admin)
        await home.click("Failures (1)")
        await home.until("restricted_action_thread_locked")
        thread.shown.locked = False
        await home.click("Retry")
        await home.until("No job has failed")
        await team.idle()
        assert len(thread.bot_replies) == 1


@pytest.mark.parametrize("code", ["token_revoked", "missing_scope"])
async def test_a_refused_token_is_listed_by_the_command_and_a_passing_error_is_not(start, sandbox, code):
    async with start(demo=False) as team:
        slack, app = team.slack, sandbox.store.app
        for passing in ("service_unavailable", "internal_error", "fatal_error"):
            sandbox.faults.fail("chat.postMessage", passing)
        thread = await slack.say(f"{slack.mention} {QUESTION}")
        await thread.next_reply()
        await team.idle()

        granted = app.scopes
        app.revoked, app.scopes = code == "token_revoked", tuple(one for one in granted if one != "chat:write")
        await thread.say(f"{slack.mention} what else can we try?")
        assert await listed(team) == {"post": f"Slack said {code}"}
        await team.idle()
        (letter,) = json.loads((await supportmind(team.settings, "dead-letters", "--json"))[1])

        app.revoked, app.scopes = False, granted
        assert (await supportmind(team.settings, "dead-letters", "--retry", letter["key"]))[0] == 0
        await thread.next_reply()


async def test_a_thread_whose_author_cannot_be_looked_up_is_listed_and_loses_no_message(start, sandbox):
    async with start(demo=False) as team:
        await team.idle()
        sandbox.store.app.revoked = True
        thread = await team.slack.say(f"{team.slack.mention} {QUESTION}")
        assert (await listed(team, 2))["thread"] == "Slack said token_revoked"
        sandbox.store.app.revoked = False
        await retry(team.ledger, None, by="test")
        await team.idle()
        assert any("Show memories" in reply.buttons for reply in thread.bot_replies)


async def test_an_update_with_invalid_blocks_is_not_repeated(new_team, sandbox):
    answer = await (await new_team.slack.say(QUESTION)).next_reply()
    sandbox.faults.fail("chat.update", "invalid_blocks", times=100)
    await answer.choose("Memory off")
    assert await listed(new_team) == {"post": "Slack said invalid_blocks"}
    await new_team.idle()
    # One attempt: with the feedback buttons, then without them.
    assert calls(sandbox, "chat.update") == ["invalid_blocks"] * 2 and new_team.slack.dms() == []


async def test_a_crashing_answer_and_a_broken_payload_hold_up_nothing(any_team, monkeypatch, caplog):
    team = any_team

    async def crash(*_):
        raise KeyError(QUESTION)

    with monkeypatch.context() as patch:
        patch.setattr(replies, "gather", crash)
        async with team.ledger.write() as tx:
            await tx.run(schema.jobs.insert().values(key="move:broken", kind="move", payload="{", due_at=now()))
        thread = await team.slack.say(QUESTION)
        await thread.next_reply("Something went wrong")
        assert await listed(team, 2) == {"answer": "Crashed with KeyError", "move": "Crashed with JSONDecodeError"}
    assert "zeppelin" not in logged(caplog)
    async with team.ledger.write() as tx:
        assert await dead_letters.drop(tx, ["move:broken"]) == ["move:broken"]
        assert len(await dead_letters.retry(tx, None)) == 1
    await thread.next_reply("Karthik")


async def test_a_message_that_crashes_the_reader_is_set_aside_and_its_thread_goes_on(any_team, monkeypatch):
    team, read_thread = any_team, stored.read_thread

    async def poisoned(tx, said, *rest, **how):
        assert not any("gondola" in one.text for one in said)
        return await read_thread(tx, said, *rest, **how)

    with monkeypatch.context() as patch:
        patch.setattr(stored, "read_thread", poisoned)
        thread = await team.slack.say(QUESTION)
        poison = await thread.say("the gondola router is blinking red too")
        await thread.say(f"{team.slack.mention} what is his plan?")
        await thread.next_reply("couldn't read that message")
        await thread.next_reply("Plan")
        await thread.next_reply("Karthik")
        await team.idle()
        assert await listed(team) == {"message": "Crashed with AssertionError"}
        assert "zeppelin" in (said := repr(await team.rows("entries"))) and "gondola" not in said
    async with team.ledger.write() as tx:
        assert await dead_letters.retry(tx, None) == [f"message:{poison.channel}/{poison.ts}"]
    await team.idle()
    assert "gondola" in repr(await team.rows("entries"))


async def test_a_wrong_key_and_an_unknown_kind_are_listed_and_a_restart_with_the_right_key_catches_up(first_day):
    async with first_day(hindsight_api_key="wrong") as team:
        await (await team.slack.say(QUESTION)).next_reply()
        assert (await listed(team))["sync"] == "Hindsight answered with HTTP 401. Check HINDSIGHT_API_KEY."
        async with team.ledger.write() as tx:
            assert await dead_letters.drop(tx, None) == []
            await jobs.enqueue(tx, "from_a_later_release", "1", due=now() - timedelta(minutes=2))
    async with first_day() as team:
        await team.idle()
        assert await listed(team) == {"from_a_later_release": dead_letters.UNKNOWN_KIND}
