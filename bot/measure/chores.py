"""What the benchmark times besides replies: starting up, an import, and the writes of a long thread."""

import asyncio
import sys
import time
from collections.abc import Sequence
from itertools import cycle

from bot.features import customers
from bot.manifest import read_manifest
from bot.measure import invented
from bot.measure.race import Contestant, timed
from bot.measure.scratch import scratch_desk, scratch_home
from bot.measure.timed_bot import NotMeasured, is_idle
from bot.sandbox import AGENT, SUPPORT, Sandbox
from bot.sandboxed import in_sandbox
from bot.settings import Settings
from bot.wiring import serving
from memory.jobs.sync import catch_up
from memory.ledger import Ledger, entries, tickets
from memory.ledger.customers import by_account_id
from memory.search.baseline import send_straight, texts_by_bank
from seed.load import import_customers, import_tickets

_TICKETS_EACH = 5
_PATIENCE_SECONDS = 1800


def starting_up() -> dict[str, Contestant]:
    async def python(*arguments: str) -> None:
        process = await asyncio.create_subprocess_exec(sys.executable, *arguments, stdout=asyncio.subprocess.DEVNULL)
        if await process.wait():
            raise NotMeasured(f"`python {' '.join(arguments)}` failed.")

    return {
        "help": lambda _: timed(python("-m", "bot", "--help")),
        "typer": lambda _: timed(python("-c", "import typer, rich.console")),
    }


async def ticket_import(settings: Settings, cases: Sequence[tuple[str, str]]) -> dict[str, list[float]]:
    """From the file until every ticket can be recalled, and then the same texts sent straight to new banks."""
    with scratch_home(settings) as home:
        async with scratch_desk(home, lambda _: None) as desk:
            people = list(invented.customers(1 + len(cases) // _TICKETS_EACH))
            await import_customers(desk.ledger, invented.saved(home.home / "c.csv", people))
            owned = zip(cycle(one["customer_id"] for one in people), cases)
            file = invented.saved(home.home / "t.csv", invented.tickets(owned))
            storing = asyncio.create_task(import_tickets(desk.ledger, file))
            ours = await timed(storing, catch_up(desk.ledger, desk.banks, beside=storing))
            texts = await texts_by_bank(desk.ledger, await desk.banks.subject_keys())
            return {"import": [ours], "straight": [await timed(send_straight(desk.banks, texts))]}


async def long_thread(settings: Settings, length: int) -> dict[str, list[float]]:
    """The longest write of a bot that comes back to a thread of this length, and then moves it to another customer."""
    first, second = people = list(invented.customers(2))
    with scratch_home(settings) as home:
        async with Sandbox(manifest=read_manifest()) as sandbox, scratch_desk(home, lambda _: None) as desk:
            ledger, in_slack = desk.ledger, in_sandbox(home, sandbox)
            await import_customers(ledger, invented.saved(home.home / "c.csv", people))
            async with serving(in_slack, desk):
                await sandbox.delivery.until_connected()
                opening = sandbox.people.say(AGENT, SUPPORT, f"{first['customer_id']}: {invented.cases(1)[0][0]}")
                await _until_idle(sandbox, ledger)
            sandbox.delivery.gives_up_after = 0  # as if the bot were away for longer than Slack retries
            for text in invented.remarks(length - 1):
                sandbox.people.say(AGENT, SUPPORT, text, thread_ts=opening.ts)
            while sandbox.delivery.pending:  # noqa: ASYNC110 - no event tells of it
                await asyncio.sleep(0.1)
            ledger.longest_write = 0
            async with serving(in_slack, desk):
                await sandbox.delivery.until_connected()
                await _until_idle(sandbox, ledger)
                caught_up, ledger.longest_write = ledger.longest_write, 0
                async with ledger.read() as tx:
                    ticket = await tickets.by_thread(tx, SUPPORT, opening.ts)
                    other = await by_account_id(tx, second["customer_id"])
                    if not (ticket and other and len(await entries.of_tickets(tx, [ticket.id])) == length):
                        raise NotMeasured("The bot didn't catch up on the whole thread.")
                await customers.move(desk, ticket.id, other.key, by=AGENT)
                await _until_idle(sandbox, ledger)
            return {"caught_up": [caught_up], "moved": [ledger.longest_write]}


async def _until_idle(sandbox: Sandbox, ledger: Ledger) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        await asyncio.sleep(0.5)
        if await is_idle(sandbox, ledger):
            return
    raise NotMeasured(f"The bot took over {_PATIENCE_SECONDS} s for the long thread.")
