"""A ledger and its banks on the real Hindsight, with the few things that a team does to them."""

import asyncio
import contextlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import aiohttp
import asyncpg
from aiohttp import web

from memory.jobs.sync import catch_up
from memory.ledger import Ledger, customers, entries, fixes, new_id, resolutions, tickets
from memory.ledger.jobs import Priority
from memory.search.banks import Banks
from memory.search.recall import recall
from memory.values import Customer, EntryKind, ResolutionDraft, Ticket


class Team:
    def __init__(self, ledger, banks, server):
        self.ledger, self.banks, self.server = ledger, banks, server
        self.playbook = ledger.installation.playbook_key
        self._day = datetime(2026, 6, 1, tzinfo=UTC)

    async def customer(self, name, router=""):
        customer = Customer(new_id(), f"A-{new_id()[:6]}", name, router=router)
        async with self.ledger.write() as tx:
            await customers.save(tx, customer, by="U1")
        return customer

    async def ticket(self, customer, problem, fix="", *, router="", priority=Priority.LIVE):
        """Each ticket is a day newer than the last."""
        self._day += timedelta(days=1)
        said = {"at": self._day, "priority": priority}
        async with self.ledger.write() as tx:
            ticket = await tickets.add(tx, Ticket(new_id(), "", self._day, customer.key))
            await entries.put(tx, ticket, "problem", EntryKind.PROBLEM, problem, author="U1", **said)
            if fix:
                await resolutions.record(tx, ticket, ResolutionDraft(problem, fix, router), by="U1", **said)
        return ticket

    async def say(self, ticket, text):
        self._day += timedelta(minutes=1)
        async with self.ledger.write() as tx:
            await entries.put(tx, ticket, new_id(), EntryKind.MESSAGE, text, author="U1", at=self._day)

    async def change_problem(self, ticket, **fields):
        async with self.ledger.write() as tx:
            await entries.revise(tx, ticket, replace(await entries.by_origin(tx, ticket.id, "problem"), **fields))

    async def fix_of(self, ticket):
        async with self.ledger.read() as tx:
            return await fixes.get(tx, (await resolutions.of_ticket(tx, ticket.id)).fix_id)

    async def change_fix(self, ticket, **fields):
        fix = await self.fix_of(ticket)
        async with self.ledger.write() as tx:
            await fixes.revise(tx, replace(fix, **fields))

    async def sync(self):
        await catch_up(self.ledger, self.banks)

    async def ask(self, question, customer=None, ticket=None):
        return await recall(self.ledger, self.banks, question, customer=customer, current_ticket=ticket and ticket.id)

    async def stored(self, key, table="memory_units"):
        """The rows that Hindsight's own database has for a subject."""
        database = await asyncpg.connect(self.server.database_url)
        try:
            return await database.fetch(f"SELECT * FROM {table} WHERE bank_id = $1", self.banks.bank_id(key))
        finally:
            await database.close()

    async def texts(self, key):
        return sorted(row["text"] for row in await self.stored(key) if row["fact_type"] != "observation")

    async def traces(self, key, words):
        """The tables of Hindsight's in which this subject's rows hold these words."""
        tables = ("memory_units", "documents", "chunks", "async_operations", "mental_models")
        return [table for table in tables if words in str([dict(row) for row in await self.stored(key, table)])]


class Road:
    """A way to Hindsight on loopback. `before` and `after` see each request, and may answer in its place."""

    def __init__(self, target):
        self.target = target
        self.before = self.after = None
        self.retains = []

    @contextlib.asynccontextmanager
    async def open(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._pass_on)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        async with aiohttp.ClientSession() as self._session:
            try:
                yield self
            finally:
                await self._runner.cleanup()

    async def close(self):
        for site in list(self._runner.sites):
            await site.stop()
        await self._runner.server.shutdown(0.1)

    def changed(self, body):
        return body

    async def _pass_on(self, request):
        body = await request.read()
        if self.before and (instead := await self.before(request)) is not None:
            return instead
        if is_retain(request):
            self.retains.append(await request.json())
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type") if name in request.headers}
        url = self.target + request.path_qs
        async with self._session.request(request.method, url, data=body, headers=headers) as reply:
            body = self.changed(await reply.read())
            response = web.Response(status=reply.status, body=body, content_type=reply.content_type)
        if self.after and (instead := await self.after(request)) is not None:
            return instead
        return response


def is_retain(request):
    return request.method == "POST" and request.path.endswith("/memories")


@contextlib.asynccontextmanager
async def team_on(server, folder, *, learning="off", url=None):
    ledger = await Ledger.open(f"sqlite:///{folder / 'ledger.db'}")
    banks = Banks(url or server.url, server.api_key, ledger.installation.prefix, learning)
    try:
        yield Team(ledger, banks, server)
    finally:
        await banks.close()
        await ledger.close()


async def eventually(check):
    async with asyncio.timeout(90):
        while not (result := await check()):
            await asyncio.sleep(0.1)
    return result
