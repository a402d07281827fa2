"""An import, as the people in Slack meet it."""

import asyncio

from seed.load import import_customers, import_tickets
from tests.memory.remembering import Road, is_retain
from tests.seed.conftest import Importer
from tests.seed.test_loading import ASHA, SLOW


async def test_a_live_thread_shows_an_imported_status_and_is_remembered_while_an_import_is_held_up(
    start, hindsight, tmp_path
):
    held, released = asyncio.Event(), asyncio.Event()

    async def hold_imported(request):
        if is_retain(request) and "Invoice" in await request.text():
            held.set()
            await released.wait()

    async with Road(hindsight.url).open() as road, start(demo=False, hindsight_url=road.url) as team:
        road.before, files = hold_imported, Importer(team.ledger, tmp_path)
        await import_customers(team.ledger, files.file([{**ASHA, "status": "suspended", "status_date": "3 Jun 2026"}]))
        old = [{**SLOW, "ticket_id": n, "customer_id": f"B-{n}", "description": "Invoice query"} for n in range(12)]
        await import_tickets(team.ledger, files.file([row | {"resolution": ""} for row in old]))
        await asyncio.wait_for(held.wait(), 60)

        reply = await (await team.slack.say("Asha Nair: my uploads are stuck")).next_reply()
        assert "suspended* as of 3 Jun" in str(reply.blocks)
        await team.slack.wait(lambda: "uploads" in str(road.retains), "the live message to reach Hindsight")
        released.set()
        await team.idle()
