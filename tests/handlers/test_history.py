"""Catching up from Slack's history on what no event told of."""

import asyncio
import time
from contextlib import asynccontextmanager, contextmanager
from itertools import count
from unittest.mock import patch

import pytest
from sqlalchemy import func, select

from bot.conversation import threads
from bot.features import erasure
from bot.features.customers import move
from bot.manifest import read_manifest
from bot.sandbox import AGENT, PROJECTS, SUPPORT, Sandbox
from bot.sandboxed import in_sandbox
from bot.understand import reader
from bot.wiring import open_desk, open_ledger, serving
from memory.ledger import customers, history, installation, jobs, pacing, schema, tickets
from memory.privacy.erasure import clear_ledger
from tests.support.team import Team, free_port
from tests.support.workspace import Workspace


@pytest.fixture
def slack(sandbox):
    """A Slack that has given up on an event by the time the bot is back."""
    sandbox.delivery.gives_up_after = 0
    return Workspace(sandbox)


@contextmanager
def hours_ago(slack, hours):
    stamps = (f"{time.time() - hours * 3600 + number / 1000:.6f}" for number in count())
    with patch.object(slack.store, "next_ts", lambda: next(stamps)):
        yield


async def gone(slack):
    await slack.wait(lambda: not slack.sandbox.delivery.connected)


async def texts(team, table="messages"):
    return [row["text"] for row in await team.rows(table) if row["text"]]


def reads(slack, method):
    return [call for call in slack.sandbox.calls if call.method == f"conversations.{method}"]


async def test_what_was_asked_edited_and_deleted_while_it_was_down_is_caught_up_once(first_day, slack, database_url):
    async with first_day(database_url=database_url) as team:
        kept = await slack.say("SN-1001: the red light blinks")
        edited, deleted = await kept.say("the cable is grey"), await kept.say("the socket is loose")
        withdrawn, chatter = await slack.say("SN-1002: the bill is wrong"), await slack.say("lunch, anyone?")
        await kept.edit("SN-1001: the amber light blinks")
        seen_edit = kept.data["edited"]
        await team.idle()
    await gone(slack)
    await kept.edit("SN-1001: the white light blinks")
    kept.shown.data["edited"] = seen_edit  # as if within the same second
    await edited.edit("the cable is blue")
    for one in (deleted, withdrawn, chatter):
        await one.delete()
    await kept.say(f"{slack.mention} what is his plan?")
    new, helped = await slack.say("SN-1003: no internet"), await slack.say("SN-1004: uploads are stuck")
    await helped.say("I had this yesterday, I'll take it", by=slack.second_agent)
    await slack.delivered()
    before = len(kept.bot_replies)

    for _ in range(2):
        async with first_day(database_url=database_url) as team:
            await slack.wait(lambda: new.bot_replies)
            await team.idle()
            assert [len(one.bot_replies) for one in (kept, new, helped)] == [before + 1, 1, 0]
            remembered, stored = " ".join(await texts(team, "entries")), " ".join(await texts(team))
            assert all(words in remembered for words in ("white light", "cable is blue", "uploads are stuck"))
            assert not [words for words in ("amber", "grey", "loose", "bill", "lunch") if words in remembered + stored]


async def test_the_first_start_reads_nothing_and_a_later_one_only_remembers_what_is_stale(first_day, slack):
    with hours_ago(slack, 9):
        ancient = await slack.say(f"{slack.mention} SN-1001: from long before the install")
    with hours_ago(slack, 5):
        stale = await slack.say(f"{slack.mention} SN-1002: no dial tone, I'll call her back tomorrow")
    recent = await slack.say(f"{slack.mention} SN-1003: no internet")
    await slack.delivered()
    async with first_day() as team:
        await team.idle()
        assert await texts(team) == [] and reads(slack, "history") == []
        async with team.ledger.write() as tx:  # as if it had last run six hours ago
            await installation.put(tx, f"history:{SUPPORT}", f"{time.time() - 6 * 3600:.6f}")
    async with first_day() as team:
        await recent.next_reply("SN-1003")
        await team.idle()
        assert ancient.bot_replies == stale.bot_replies == []
        assert sorted(text[:7] for text in await texts(team, "entries")) == ["SN-1002", "SN-1003"]


async def test_it_catches_up_after_a_reconnect_and_every_hour(new_team, slack, sandbox):
    await new_team.idle()
    sandbox.faults.rate_limit("conversations.history", retry_after=1, when=lambda args: args["channel"] == SUPPORT)
    sandbox.delivery.drop_sockets()
    await (await slack.say("SN-1001: no internet")).next_reply("SN-1001")
    refused, again = (call for call in reads(slack, "history") if call.args["channel"] == SUPPORT)
    assert refused.error == "ratelimited" and again.at - refused.at >= 1 and sandbox.delivery.given_up

    with patch.object(sandbox.delivery, "send_event"):
        unheard = await slack.say("SN-1002: no internet")
    async with new_team.ledger.write() as tx:
        await jobs.enqueue(tx, history.HOURLY, "all")
    await unheard.next_reply("SN-1002")


async def test_over_http_it_catches_up_at_start_but_not_in_a_channel_that_became_shared(settings):
    port = free_port()
    async with Sandbox(manifest=read_manifest(), request_url=f"http://127.0.0.1:{port}/slack/events") as sandbox:
        settings, slack, sandbox.delivery.retry_delays = in_sandbox(settings, sandbox), Workspace(sandbox), ()
        async with open_desk(settings) as desk:
            async with serving(settings, desk, http=True, port=port):
                pass
            slack.store.directory.channels[PROJECTS].ext_shared = True
            ours, shared = [await slack.say(slack.mention, channel=channel) for channel in (SUPPORT, PROJECTS)]
            await slack.delivered()
            async with serving(settings, desk, http=True, port=port) as bot:
                await ours.next_reply("I'm here")
                team = Team(slack, bot, settings)
                await team.idle()
                assert [row["ts"] for row in await team.rows("messages")] == [ours.ts] and not shared.bot_replies


async def test_a_restored_ledger_answers_nothing_twice_and_hidden_history_is_no_deletion(first_day, slack):
    async with first_day() as team:
        old = await slack.say("SN-1001: the red light blinks")
        await team.idle()
        backup = {table: await team.rows(table) for table in ("messages", "posts", "tickets")}
        answered = await slack.say(f"{slack.mention} SN-1002: no internet")
        await team.idle()
        async with team.ledger.write() as tx:
            for name, rows in backup.items():
                table, key = schema.metadata.tables[name], "ts" if name == "messages" else "id"
                await tx.run(table.delete().where(table.c[key].not_in([row[key] for row in rows])))
    del slack.store.posts[old.ts]  # the workspace's own retention
    async with first_day() as team:
        await slack.wait(lambda: reads(slack, "replies"))
        await team.idle()
        assert len(answered.bot_replies) == 1
        assert sorted(text[:7] for text in await texts(team, "entries")) == ["SN-1001", "SN-1002"]


async def test_someone_who_was_erased_does_not_come_back(first_day, slack, settings):
    with hours_ago(slack, 9):
        older = await slack.say("Karthik Reddy can't upload his wedding photos")
    await slack.delivered()
    async with first_day() as team:
        theirs = await slack.say("SN-1004: the wedding video buffers")
        others = await slack.say("SN-1002: no internet")
        await others.say("just as Karthik Reddy had")
        await team.idle()
    await gone(slack)
    await theirs.say(f"{slack.mention} and the wedding is tomorrow")
    unseen = [await slack.say(f"{who}: the wedding stream drops") for who in ("SN-1004", "Karthik Reddy", "Karthik")]
    await unseen[0].say("the wedding is at noon")
    beside = await slack.say("SN-1003: no internet, like Karthik Reddy (SN-1004) next door")
    await slack.delivered()
    async with open_ledger(settings) as ledger:
        async with ledger.read() as tx:
            karthik = await customers.by_account_id(tx, "SN-1004")
        await erasure.erase(ledger, karthik.key, by="test")
        assert await clear_ledger(ledger, settings.home, karthik.key)

    async with first_day() as team:
        await beside.next_reply("SN-1003")
        await older.say(f"{slack.mention} any idea?")
        await older.next_reply("was erased")
        await team.idle()
        held = await team.ledger_text()
        assert not [word for word in ("Karthik", "SN-1004", "wedding") if word in held]
        assert "like [another customer]" in held and not any(one.bot_replies for one in (theirs, *unseen))


async def test_mentioned_in_an_older_thread_it_reads_the_beginning_and_answers_once(first_day, slack, sandbox):
    older, unreadable = await slack.say("SN-1004: uploads are stuck"), await slack.say("SN-1001: no internet")
    await older.say(f"{slack.mention} restarted the router, no change", by=slack.second_agent)
    await slack.delivered()
    async with first_day() as team:
        sandbox.faults.rate_limit("conversations.replies")
        await older.say(f"{slack.mention} what now?")
        await older.next_reply("Karthik Reddy (SN-1004)")
        sandbox.faults.fail("conversations.replies")
        await unreadable.say(f"{slack.mention} what now?")
        await unreadable.next_reply()
        await team.idle()
        assert len(older.bot_replies) == 1 and "restarted the router, no change" in await texts(team, "entries")


class TestUnderTheStrictestLimits:
    @pytest.fixture
    async def sandbox(self):
        async with Sandbox(manifest=read_manifest(), rate_limits=True) as sandbox:
            sandbox.store.app.unlisted, sandbox.rate_limits.minute = True, 0.9
            yield sandbox

    async def test_it_reads_page_by_page_and_goes_on_after_a_restart(self, first_day, slack, sandbox):
        async with first_day() as team:
            await team.idle()
        await gone(slack)
        first, long = await slack.say("SN-1001: no internet"), await slack.say("good morning")
        for number in range(32):
            await slack.say(f"lunch at {number}?")
            await long.say(f"morning {number}")
        await slack.delivered()
        broken = sandbox.faults.fail("conversations.history", times=999, when=lambda args: "latest" in args)
        async with first_day():
            await broken.reached.wait()
        broken.release()
        sandbox.faults.fail("conversations.replies", "invalid_cursor", when=lambda args: "cursor" in args)
        async with first_day() as team:
            await first.next_reply("SN-1001")
            await team.idle()
            assert len(await texts(team)) == 66 and len(first.bot_replies) == 1
        assert any(call.error == "ratelimited" for call in sandbox.calls)
        for method in ("history", "replies"):  # each Retry-After was waited out
            calls = reads(slack, method)
            assert sum(call.error == "ratelimited" for call in calls) <= sum(not call.error for call in calls) + 2


@pytest.mark.parametrize("named", ["first", "last"])
async def test_a_long_thread_is_taken_in_many_transactions(first_day, slack, monkeypatch, named):
    replies = 40
    for module in (pacing, threads):  # so that a thread of this size is a long one on any machine
        monkeypatch.setattr(module, "TURN_SECONDS", 0.004)
    offline = {"hindsight_url": f"http://127.0.0.1:{free_port()}"}
    async with first_day(**offline) as team:
        thread = await slack.say("SN-1001: no internet" if named == "first" else "good morning")
        await slack.wait(lambda: thread.bot_replies or named == "last")
    await gone(slack)
    for number in range(replies):
        await thread.say(f"the line dropped again at port {number}", by=slack.second_agent)
    mention = await thread.say(f"{slack.mention} SN-1001: what now?")
    await slack.delivered()

    done, steps = select(func.count()).where(schema.messages.c.handled != ""), []
    counts = [done, *(select(func.count()).select_from(table) for table in (schema.messages, schema.entries))]
    write = type(team.ledger).write

    @asynccontextmanager
    async def counted(ledger):
        async with write(ledger) as tx:
            before = [await tx.value(one) for one in counts]
            yield tx
            steps.append(max([await tx.value(one) - was for one, was in zip(counts, before, strict=True)]))

    monkeypatch.setattr(type(team.ledger), "write", counted)
    async with first_day(**offline) as team:

        async def is_all_remembered():
            await asyncio.sleep(0.5)
            return len([text for text in await texts(team, "entries") if "dropped again" in text]) == replies

        await slack.wait(is_all_remembered, within=90)
        await slack.wait(lambda: thread.bot_replies and thread.bot_replies[-1].ts > mention.ts)
    assert max(steps) < replies / 2


async def test_a_thread_full_of_promises_is_read_once_to_catch_up_and_once_to_move(first_day, slack, monkeypatch):
    offline, promised = {"hindsight_url": f"http://127.0.0.1:{free_port()}"}, 20
    async with first_day(**offline):
        thread = await slack.say("SN-1001: no internet")
        await thread.next_reply()
    await gone(slack)
    for number in range(promised):
        await thread.say(f"told him we will send a new cable for port {number} by Friday")
    await slack.delivered()

    readings, read = [], reader._for_customer
    monkeypatch.setattr(reader, "_for_customer", lambda *given, **how: readings.append(1) or read(*given, **how))
    monkeypatch.setattr(threads, "TURN_SECONDS", 0.004)  # so that offers are posted while later messages wait

    def offers_to(name):
        return sum(f"A promise to {name}" in one.text.replace("*", "") for one in thread.bot_replies)

    async with first_day(**offline) as team:
        await slack.wait(lambda: offers_to("Ravi Kumar") == promised, within=90)
        assert promised <= len(readings) <= 2 * promised
        readings.clear()
        async with team.ledger.read() as tx:
            ticket = await tickets.by_thread(tx, SUPPORT, thread.ts)
        other = await team.customer("SN-1004")
        await move(team.desk, ticket.id, other.key, by=AGENT)
        await slack.wait(lambda: offers_to(other.name) == promised, within=90)
        assert promised <= len(readings) <= 2 * promised
