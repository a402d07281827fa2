"""A little history for the operations tests."""

from contextlib import asynccontextmanager

from bot.settings import Settings
from bot.wiring import open_banks, open_ledger
from tests.memory.remembering import Team

PROBLEM, FIX = "Uploads are stuck at ninety percent", "Changed the DNS server to 8.8.8.8"


def changed(settings, **changes):
    return Settings(**settings.model_dump() | changes)


@asynccontextmanager
async def remembering(settings):
    async with open_ledger(settings) as ledger, open_banks(settings, ledger) as banks:
        yield Team(ledger, banks, None)


async def one_solved_ticket(memory):
    customer = await memory.customer("Meera Nair")
    await memory.ticket(customer, PROBLEM, FIX)
    await memory.sync()
    return customer


async def recalled_fixes(memory):
    return [found.fix for found in (await memory.ask("my uploads are stuck")).playbook]
