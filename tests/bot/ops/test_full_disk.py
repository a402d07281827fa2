"""The bot's own process may write no file beyond a size, which SQLite meets as it meets a full disk."""

import resource

import aiohttp
import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from bot.sandboxed import in_sandbox
from bot.wiring import open_ledger
from memory.jobs.failures import NotNowError, classify
from memory.ledger import dead_letters, installation, storage
from memory.ledger.storage import Storage
from seed.load import import_customers
from tests.support.team import DEMO, bot_process, idle
from tests.support.workspace import Workspace, eventually


async def test_without_room_it_is_alive_but_not_ready_and_then_loses_nothing(settings, sandbox, unused_tcp_port):
    settings, slack = in_sandbox(settings, sandbox), Workspace(sandbox)
    sandbox.delivery.retry_delays = (1,) * 60
    async with (
        open_ledger(settings) as ledger,
        bot_process(settings, "--port", unused_tcp_port) as bot,
        aiohttp.ClientSession(f"http://127.0.0.1:{unused_tcp_port}") as http,
    ):

        async def readiness(status):
            async with http.get("/readyz") as response:
                return response.status == status and await response.json()

        await import_customers(ledger, DEMO / "customers.csv")
        await slack.connected(within=90)
        posting = sandbox.faults.hold("chat.postMessage")
        acknowledged = await slack.say("SN-1004: the uploads are stuck")
        await posting.reached.wait()

        resource.prlimit(bot.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        posting.release()  # Slack has the post, and the ledger can't note that.
        refused = await slack.say("SN-1001: no internet")
        said = await eventually(lambda: readiness(503))
        assert said["storage"] is False and "disk is full" in said["reasons"][0]
        assert (await http.get("/healthz")).status == 200
        assert 'supportmind_up{part="storage"} 0' in await (await http.get("/metrics")).text()
        await slack.wait(lambda: any(one.retry_attempt > 5 for one in sandbox.delivery.envelopes), "Slack's retries")

        resource.prlimit(bot.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert (await eventually(lambda: readiness(200)))["dead_letters"] == 0
        await refused.next_reply("Ravi")
        await idle(slack, ledger)
        assert len(acknowledged.bot_replies) == len(refused.bot_replies) == 1
        async with ledger.read() as tx:
            assert await dead_letters.counts(tx) == {}


async def test_a_ledger_that_cannot_grow_is_not_ready_though_small_writes_still_fit(settings, monkeypatch):
    monkeypatch.setattr(storage, "_PROBE_EVERY_SECONDS", 0)
    async with open_ledger(settings) as ledger:
        watched, most_pages = Storage(ledger, settings.home), 1  # SQLite raises it to the pages that there are

        @event.listens_for(ledger.engine.sync_engine, "checkout")
        def limit(connection, *_):
            connection.cursor().execute(f"PRAGMA max_page_count={most_pages}")

        assert await watched.problem(30) == ""
        with pytest.raises(OperationalError) as failed:
            async with ledger.write() as tx:
                await installation.put(tx, "large", "x" * 50_000)
        assert isinstance(classify(failed.value), NotNowError)
        assert "its disk is full" in await watched.problem(30)
        most_pages = 10**6
        assert await watched.problem(30) == ""
        monkeypatch.setattr(storage, "LEAST_FREE_BYTES", 2**70)
        assert "SUPPORTMIND_HOME is full" in await watched.problem(30)
