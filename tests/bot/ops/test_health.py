from contextlib import asynccontextmanager

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot.sandboxed import in_sandbox
from bot.wiring import open_desk, serving
from memory.ledger import jobs
from tests.bot.ops.history import changed, remembering
from tests.support.workspace import Workspace, eventually


class Monitor:
    def __init__(self, http):
        self._http = http

    async def status(self, path):
        async with self._http.get(path) as response:
            return response.status

    async def until(self, status):
        async def reached():
            return await self.status("/healthz") == await self.status("/readyz") == status

        await eventually(reached, within=60)

    async def metrics(self):
        async with self._http.get("/metrics") as response:
            families = text_string_to_metric_families(await response.text())
        return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


@pytest.fixture
def monitored(settings, sandbox, unused_tcp_port):
    @asynccontextmanager
    async def start(**changes):
        chosen = changed(in_sandbox(settings, sandbox), **changes)
        async with (
            open_desk(chosen) as desk,
            serving(chosen, desk, port=unused_tcp_port),
            aiohttp.ClientSession(f"http://127.0.0.1:{unused_tcp_port}") as http,
        ):
            monitor = Monitor(http)
            await monitor.until(200)
            yield monitor

    return start


async def test_both_routes_are_red_while_slacks_socket_is_down(monitored, sandbox):
    async with monitored() as monitor:
        outage = sandbox.faults.fail("apps.connections.open", times=1000)
        sandbox.delivery.drop_sockets()
        await monitor.until(503)
        assert (await monitor.metrics())["supportmind_up", "slack"] == 0
        outage.release()
        await monitor.until(200)


async def test_without_hindsight_and_the_model_it_stays_ready_and_the_metrics_say_so(
    monitored, sandbox, groq, unused_tcp_port_factory
):
    nowhere = f"http://127.0.0.1:{unused_tcp_port_factory()}"
    async with monitored(hindsight_url=nowhere, groq_base_url=groq.url, groq_api_key="gsk_wrong") as monitor:
        slack = Workspace(sandbox)
        await (await slack.say(f"{slack.mention} the uploads are stuck")).next_reply()
        metrics = await monitor.metrics()
        assert await monitor.status("/readyz") == 200
    assert metrics["supportmind_up", "hindsight"] == 0
    assert metrics["supportmind_answer_seconds_count", "total"] == 1
    assert metrics["supportmind_fallbacks_total", "no_model"] == 1


async def test_sync_lag_shows_what_the_banks_are_waiting_for(monitored, settings, unused_tcp_port_factory):
    async with remembering(settings) as memory:
        await memory.ticket(await memory.customer("Meera Nair"), "The router has no lights")
    async with monitored(hindsight_url=f"http://127.0.0.1:{unused_tcp_port_factory()}") as monitor:
        metrics = await monitor.metrics()
    assert metrics["supportmind_sync_pending",] == 1
    assert metrics["supportmind_sync_lag_seconds",] > 0


async def test_dead_letters_are_counted_and_leave_the_bot_ready(monitored, settings):
    async with remembering(settings) as memory, memory.ledger.write() as tx:
        await jobs.enqueue(tx, "move", "with-no-payload")
    async with monitored() as monitor:

        async def counted():
            return (await monitor.metrics()).get(("supportmind_dead_letters", "move"))

        assert await eventually(counted) == 1
        assert await monitor.status("/readyz") == 200
