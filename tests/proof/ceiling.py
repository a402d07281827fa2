"""The most questions a second that a ledger on a distant PostgreSQL can take.

    python -m tests.proof.ceiling POSTGRES_URL [--replicas 1] [--questions 200] [--milliseconds 5] [--release FOLDER]

Real bots, without a model and with a Hindsight that takes no time, reach a scratch database through a proxy that delays
each round trip. The clock stops when all is answered and the banks are up to date. `--release` runs another checkout.
"""

import argparse
import asyncio
import os
import re
import secrets
import sys
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import asyncpg
from pydantic import SecretStr
from yarl import URL

from bot.manifest import read_manifest
from bot.measure import invented
from bot.sandbox import AGENT, SUPPORT, Sandbox
from bot.sandboxed import in_sandbox
from bot.settings import Settings
from tests.support.instant_hindsight import instant_hindsight
from tests.support.workspace import eventually

AT_ONCE, CUSTOMERS, WARM_UP = 40, 100, 40
BUSY = "SELECT count(*) FROM jobs WHERE kind IN ('thread', 'answer', 'post', 'sync')"
ANSWERED = "SELECT count(*) FROM answers WHERE from_memory AND memory = 'ok'"
PREPARES_THE_LOCK = re.compile(rb"(__asyncpg_stmt_\w+__)\0SELECT pg_advisory_xact_lock")


@dataclass
class Distance:
    """A proxy that delays what the client sends, and counts the round trips made under the write lock."""

    server: URL
    seconds: float
    writes: int = 0
    locked_trips: int = 0

    async def serve(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection(self.server.host, self.server.port)
        with suppress(OSError, asyncio.CancelledError):
            await asyncio.gather(self._up(from_client, to_server), self._down(from_server, to_client))

    async def _up(self, reader, writer):
        lock, is_locked = None, False
        while data := await reader.read(2**20):
            self.locked_trips += is_locked
            if prepared := PREPARES_THE_LOCK.search(data):
                lock = prepared[1]
            elif lock and data.startswith(b"B") and lock in data:
                is_locked, self.writes = True, self.writes + 1
            elif data.startswith(b"Q") and data[5:].startswith((b"COMMIT", b"ROLLBACK")):
                is_locked = False
            await asyncio.sleep(self.seconds)
            writer.write(data)
        writer.close()

    async def _down(self, reader, writer):
        while data := await reader.read(2**20):
            writer.write(data)
        writer.close()


async def scratch_database(stack, server):
    name, admin = f"ceiling_{secrets.token_hex(6)}", await asyncpg.connect(str(server))
    stack.push_async_callback(admin.close)
    await admin.execute(f"CREATE DATABASE {name}")
    stack.push_async_callback(admin.execute, f"DROP DATABASE {name} WITH (FORCE)")
    return server.with_path(name)


async def supportmind(stack, release, settings, *arguments):
    variables = os.environ | settings.environment() | {"PYTHONPATH": str(release)}
    command = sys.executable, "-B", "-m", "bot", *arguments
    process = await asyncio.create_subprocess_exec(*command, env=variables, cwd=settings.home, stdout=sys.stderr)
    stack.push_async_callback(process.wait)
    stack.callback(lambda: process.returncode is None and process.kill())
    return process


async def ask_all(sandbox, database, texts):
    one_query_at_a_time = asyncio.Lock()

    async def is_busy():
        async with one_query_at_a_time:
            return sandbox.delivery.pending or await database.fetchval(BUSY)

    async def agent():
        for text in texts:
            question = sandbox.people.say(AGENT, SUPPORT, text)
            while not question.replies:
                try:
                    await asyncio.wait_for(sandbox.store.changed.wait(), 1)
                except TimeoutError:
                    if not await is_busy():
                        break  # It wasn't taken for a problem, and isn't counted.

    await asyncio.gather(*(agent() for _ in range(AT_ONCE)))
    while await is_busy():
        await asyncio.sleep(0.1)


async def measure(stack, given):
    home = Path(stack.enter_context(TemporaryDirectory(prefix="supportmind-proof-")))
    url = await scratch_database(stack, URL(given.postgres_url))
    sandbox = await stack.enter_async_context(Sandbox(manifest=read_manifest()))
    settings = Settings(
        _env_file=None,
        supportmind_home=home,
        database_url=str(url),
        hindsight_url=await stack.enter_async_context(instant_hindsight()),
        groq_api_key="",
        groq_base_url="",
        supportmind_learning="off",
        supportmind_log_level="WARNING",
    )
    people = [row["customer_id"] for row in invented.customers(CUSTOMERS)]
    solved = invented.tickets(zip(people, invented.cases(CUSTOMERS), strict=True))
    for kind, rows in (("customers", invented.customers(CUSTOMERS)), ("tickets", solved)):
        file = invented.saved(home / f"{kind}.csv", rows)
        assert await (await supportmind(stack, given.release, settings, "import", kind, file)).wait() == 0

    distance = Distance(url, given.milliseconds / 1000)
    proxy = await asyncio.start_server(distance.serve, "127.0.0.1", 0)
    stack.callback(proxy.close)
    far = url.with_host("127.0.0.1").with_port(proxy.sockets[0].getsockname()[1]).with_query(sslmode="disable")
    settings = in_sandbox(settings, sandbox).model_copy(update={"database_url": SecretStr(str(far))})
    for _ in range(given.replicas):
        await supportmind(stack, given.release, settings, "run")
    await eventually(lambda: sandbox.delivery.sockets == given.replicas, within=300)
    database = await asyncpg.connect(str(url))
    stack.push_async_callback(database.close)

    cases = invented.cases(WARM_UP + given.questions, seed=1)
    texts = [f"{people[at % CUSTOMERS]}: {problem}" for at, (problem, _) in enumerate(cases)]
    await ask_all(sandbox, database, iter(texts[:WARM_UP]))
    before = await database.fetchval(ANSWERED)
    distance.writes, distance.locked_trips, started = 0, 0, time.perf_counter()
    await ask_all(sandbox, database, iter(texts[WARM_UP:]))
    answered = await database.fetchval(ANSWERED) - before
    return {
        "Questions answered from memory": answered,
        "Questions a second": answered / (time.perf_counter() - started),
        "Write transactions for each": distance.writes / answered,
        "Round trips under the lock for each": distance.locked_trips / answered,
    }


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("postgres_url", help="a server on which a scratch database may be made")
    parser.add_argument("--replicas", type=int, default=1)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--milliseconds", type=float, default=5)
    parser.add_argument("--release", type=lambda path: Path(path).resolve(), default=Path(__file__).parents[2])
    given = parser.parse_args()
    async with AsyncExitStack() as stack:
        for name, value in (await measure(stack, given)).items():
            sys.stdout.write(f"{name}: {round(value, 2)}\n")


if __name__ == "__main__":
    asyncio.run(main())
