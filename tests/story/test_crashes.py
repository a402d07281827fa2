"""`kill -9` at the worst moments, and two replicas on one PostgreSQL."""

import asyncio
from datetime import date

from bot.sandboxed import in_sandbox
from bot.settings import Settings
from bot.wiring import open_ledger
from memory.ledger import customers, new_id, now, promises
from memory.values import Promise
from seed.load import import_customers
from tests.support.groq import Delay
from tests.support.team import DEMO, bot_process, idle
from tests.support.workspace import Workspace, eventually


async def killed(process, slack):
    process.kill()
    await process.wait()
    await slack.wait(lambda: not slack.sandbox.delivery.connected)


async def test_after_each_kill_there_is_one_answer_and_one_fix(settings, sandbox, groq, with_model):
    settings = Settings(**in_sandbox(settings, sandbox).model_dump() | with_model)
    slack = Workspace(sandbox)
    async with open_ledger(settings) as ledger:
        await import_customers(ledger, DEMO / "customers.csv")

        groq.script(Delay(60))
        async with bot_process(settings) as bot:
            await slack.connected(within=90)
            thread = await slack.say("Karthik Reddy: my uploads are stuck")
            await slack.delivered()
            await eventually(lambda: groq.calls("reply"))
            await killed(bot, slack)
        assert thread.bot_replies == []

        taken = sandbox.faults.hold("chat.postMessage")
        async with bot_process(settings) as bot:
            await asyncio.wait_for(taken.reached.wait(), 90)
            await killed(bot, slack)
        taken.release()

        async with bot_process(settings) as bot:
            await slack.connected(within=90)
            await idle(slack, ledger)
            [answer] = thread.bot_replies
            await thread.say("changed DNS to 8.8.8.8, working now")
            await (await thread.next_reply("Sounds fixed")).click("Resolve")
            await killed(bot, slack)

        async with bot_process(settings):
            await slack.connected(within=90)
            await idle(slack, ledger)
            assert [reply.text.split()[1] for reply in thread.bot_replies] == ["Reddy", "Resolved"]
            assert "Resolve" not in answer.buttons
            reply = await (await slack.say("Ravi Kumar: my uploads are stuck")).next_reply()
            assert reply.text.count("worked 1 of 1 time") == 1 and "8.8.8.8" in reply.text
            await thread.say("what if it comes back?")
            await thread.next_reply("SN-1004")  # the link has outlived three kills
    assert [one for one in sandbox.refusals if "already_reacted" not in str(one)] == []  # 👀 is tried again


async def test_two_replicas_answer_and_remind_once_and_take_over_from_each_other(settings, sandbox, postgres_url):
    settings = Settings(**in_sandbox(settings, sandbox).model_dump() | {"database_url": postgres_url})
    slack = Workspace(sandbox)
    sandbox.delivery.duplicate_share = 1
    async with open_ledger(settings) as ledger:
        await import_customers(ledger, DEMO / "customers.csv")
        async with ledger.write() as tx:
            priya = await customers.by_account_id(tx, "SN-1002")
            owed = Promise(new_id(), priya.key, "Call back", now(), date(2020, 1, 1), slack.agent)
            await promises.put(tx, owed, by=slack.agent)

        async with bot_process(settings) as first, bot_process(settings) as second:
            await slack.connected(2, within=90)
            threads = [await slack.say(f"SN-10{number:02}: no internet") for number in range(1, 11)]
            await slack.dm(containing="Call back")
            await idle(slack, ledger)

            # Whichever replica is posting dies with the post's fate unknown; a third one finishes its work.
            taken = sandbox.faults.hold("chat.postMessage")
            threads += [await slack.say(f"SN-10{number:02}: the line is down") for number in range(11, 16)]
            await asyncio.wait_for(taken.reached.wait(), 60)
            async with bot_process(settings):
                first.kill()
                second.kill()
                taken.release()
                await slack.wait(lambda: all(thread.bot_replies for thread in threads), within=90)
                await idle(slack, ledger)

    assert [len(thread.bot_replies) for thread in threads] == [1] * 15
    assert all(thread.text[:7] in thread.bot_replies[0].text for thread in threads)
    assert len(slack.dms()) == 1
