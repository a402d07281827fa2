"""A running bot, and ways to look behind it."""

import asyncio
import os
import socket
import sys
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

import seed.demo
from bot.settings import Settings
from handlers.slack.bot import Bot
from memory.ledger import customers, dead_letters, jobs, schema
from tests.support.workspace import Workspace

DEMO = Path(seed.demo.__file__).parent
SUPPORTMIND = (sys.executable, "-m", "bot")


@dataclass
class Team:
    slack: Workspace
    bot: Bot
    settings: Settings

    @property
    def desk(self):
        return self.bot.desk

    @property
    def ledger(self):
        return self.bot.desk.ledger

    async def idle(self):
        """Waits until every event is dealt with, every post sent and every bank up to date: silence is then real."""
        await idle(self.slack, self.ledger)

    async def customer(self, account_id):
        async with self.ledger.read() as tx:
            return await customers.by_account_id(tx, account_id)

    async def rows(self, table):
        async with self.ledger.read() as tx:
            return [dict(row) for row in await tx.rows(select(schema.metadata.tables[table]))]

    async def ledger_text(self):
        """Every cell of every table."""
        return "\n".join([repr(await self.rows(table)) for table in schema.metadata.tables])


async def idle(slack, ledger, within=90):
    async def nothing_waits():
        await asyncio.sleep(0.1)
        async with ledger.read() as tx:
            tried = (schema.jobs.c.attempts > 0) & ~dead_letters.IS_DEAD
            retrying = await tx.value(select(schema.jobs.c.key).where(tried))
            behind = await tx.value(select(schema.documents.c.id).where(schema.documents.c.dirty))
            return not (retrying or behind or await jobs.waiting(tx))

    await slack.delivered()
    await slack.wait(nothing_waits, "the bot to finish its work", within=within)


def environment(settings):
    return os.environ | settings.environment()


async def supportmind(settings, *arguments):
    """Runs a command to its end. Returns its exit code, standard output and standard error."""
    settings.home.mkdir(parents=True, exist_ok=True)
    process = await asyncio.create_subprocess_exec(
        *SUPPORTMIND, *map(str, arguments), env=environment(settings), cwd=settings.home, stdout=-1, stderr=-1
    )
    out, err = await process.communicate()
    return process.returncode, out.decode(), err.decode()


@asynccontextmanager
async def bot_process(settings, *arguments):
    """`supportmind run` as a process of its own, which a test may kill. Its log goes to `bot.log` in its home."""
    settings.home.mkdir(parents=True, exist_ok=True)
    with (settings.home / "bot.log").open("a") as log:
        process = await asyncio.create_subprocess_exec(
            *SUPPORTMIND, "run", *map(str, arguments), env=environment(settings), cwd=settings.home, stderr=log
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
