"""`supportmind run` as a service manager runs it."""

import asyncio
import json

from sqlalchemy import select

from bot.sandboxed import in_sandbox
from bot.wiring import open_ledger
from memory.ledger import schema
from tests.bot.ops.history import changed
from tests.support.team import bot_process
from tests.support.workspace import Workspace


async def test_sigterm_lets_a_reply_under_way_finish_and_the_log_is_json_without_its_words(settings, sandbox):
    settings, slack = changed(in_sandbox(settings, sandbox), supportmind_log_format="json"), Workspace(sandbox)
    posting = sandbox.faults.hold("chat.postMessage")
    async with bot_process(settings) as bot:
        await slack.connected(within=90)
        thread = await slack.say(f"{slack.mention} the uploads are stuck")
        await asyncio.wait_for(posting.reached.wait(), 60)
        bot.terminate()
        await slack.wait(lambda: not sandbox.delivery.connected, "the socket to close")
        posting.release()
        assert await asyncio.wait_for(bot.wait(), 60) == 0
    async with open_ledger(settings) as ledger, ledger.read() as tx:
        assert await tx.column(select(schema.posts.c.ts)) == [reply.ts for reply in thread.bot_replies] != []
    log = (settings.home / "bot.log").read_text()
    assert "stopping" in [json.loads(line)["message"] for line in log.splitlines()]
    assert "uploads" not in log
