"""An erasure that meets a crash, an outage, a refusal or the wrong name."""

import asyncio
import json

import pytest
from aiohttp import web

from bot.desk import Refusal
from bot.features import erasure
from bot.sandboxed import in_sandbox
from bot.wiring import open_ledger
from memory.privacy.erasure import receipt
from tests.bot.ops.history import changed
from tests.memory.privacy.erasure.searching import add_customer, in_bot_posts, in_files, in_hindsight, in_ledger
from tests.memory.remembering import Road
from tests.support.team import SUPPORTMIND, bot_process, environment, supportmind


async def one_thread(team, marked):
    customer = await marked.add(team.ledger)
    thread = await team.slack.say(f"{marked.name}: uploads are stuck since the {marked.said} wedding")
    await thread.next_reply()
    await team.idle()
    return customer, thread


async def test_no_receipt_is_given_during_an_outage_or_after_a_kill_and_the_next_bot_finishes(
    start, settings, sandbox, hindsight, marked
):
    async with start(demo=False) as team:
        customer, thread = await one_thread(team, marked)
        slack = team.slack

    async def down(_):
        return web.Response(status=503)

    async with Road(hindsight.url).open() as road, open_ledger(settings) as ledger:
        settings = changed(in_sandbox(settings, sandbox), hindsight_url=road.url, supportmind_log_level="DEBUG")
        road.before = down
        deleting = sandbox.faults.hold("chat.delete")
        command = await asyncio.create_subprocess_exec(
            *SUPPORTMIND, "erase", marked.account, "--yes", env=environment(settings), cwd=settings.home
        )
        try:
            await asyncio.wait_for(deleting.reached.wait(), 90)
        finally:
            command.kill()
            await command.wait()
        deleting.release()
        assert await in_ledger(ledger, marked) == set()

        code, out, err = await supportmind(settings, "erase", marked.account, "--json", "--wait", 1)
        shown = json.loads(out)
        assert (code, shown["status"], shown["checked_at"]) == (1, "pending", None)
        assert "Hindsight" in shown["pending"][0] and f"supportmind erase {customer.key}" in err
        assert await in_hindsight(hindsight, marked)

        async def finished():
            async with ledger.read() as tx:
                return not await receipt.unfinished(tx)

        async with bot_process(settings):
            await slack.connected(within=90)
            road.before = None
            await slack.wait(finished, "the erasure to finish", within=90)
        assert await in_hindsight(hindsight, marked) == set()
        assert in_files(settings.home, marked) == set()  # which holds the bot's log too
        assert thread.bot_replies == []
        code, out, _ = await supportmind(settings, "erase", customer.key)
        assert code == 0 and out.startswith("Erased.")


async def test_a_post_that_slack_will_not_delete_holds_back_the_receipt_until_it_is_gone(start, sandbox, marked):
    async with start(demo=False) as team:
        slack = team.slack
        await one_thread(team, marked)
        refusal = sandbox.faults.fail("chat.delete", "not_in_channel", times=1000)
        await slack.command(f"/supportmind erase {marked.account}", by=slack.lead)
        await slack.ephemeral(slack.lead, "Only admins")
        await slack.command(f"/supportmind erase {marked.account}", by=slack.admin)
        form = await slack.modal(slack.admin, "can't be undone")
        assert await form.submit({"account ID": marked.account}) == {}
        await slack.dm(slack.admin, "Not finished")
        assert in_bot_posts(slack, marked)

        refusal.release()
        await slack.command(f"/supportmind erase {marked.account}", by=slack.admin)
        await slack.dm(slack.admin, "Erased.")
        assert in_bot_posts(slack, marked) == set()


async def test_only_a_customer_who_is_named_beyond_doubt_can_be_erased(settings):
    async with open_ledger(settings) as ledger:
        meena = await add_customer(ledger, "AB-2", "Meena Iyer", phone="+91 55500 00002")
        for account_id in ("AB-3", "AB-4"):
            await add_customer(ledger, account_id, "Tariq Bhatt")
        for text in ("ab-2", "meena iyer", "5550000002"):
            assert await erasure.meant(ledger, text) == meena
        for text in ("Meena", "Meena Iyar", "Tariq Bhatt", "AB-22", "AB-9 Meena", ""):
            with pytest.raises(Refusal):
                await erasure.meant(ledger, text)
