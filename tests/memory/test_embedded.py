"""The embedded Hindsight's life: start, sharing, crashes and stop. A start is slow, so each test covers a lot."""

import asyncio
import contextlib
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
import asyncpg
import psutil
import pytest
from hindsight_client import Hindsight

from memory.embedded import (
    EmbeddedError,
    EmbeddedSettingsError,
    EmbeddingModelChanged,
    ServerOptions,
    embedded_hindsight,
    hangs,
    postgres,
)
from memory.embedded.environment import inherited_environment, server_settings
from tests.support.workspace import eventually

USER = """
import asyncio, pathlib, sys
from memory.embedded import ServerOptions, embedded_hindsight

async def main():
    async with embedded_hindsight(pathlib.Path(sys.argv[1]), ServerOptions(), print) as server:
        print("Up", server.url)
        await server.watch()

asyncio.run(main())
"""
WORDS = "zanzibar"


@contextlib.contextmanager
def command(home: Path, until: str):
    """Another program that uses the home's server, once it has printed a line that starts with `until`."""
    with subprocess.Popen(
        [sys.executable, "-u", "-c", USER, str(home)], stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            assert any(line.startswith(until) for line in process.stdout)
            yield process
        finally:
            process.terminate()


def processes_of(home: Path) -> dict[str, psutil.Process]:
    running = psutil.process_iter(["cmdline", "ppid"])
    found = [one for one in running if any(f"{home}/hindsight" in word for word in one.info["cmdline"] or [])]
    return {
        "postgres" if process.info["cmdline"][0].endswith("postgres") else "hindsight": process
        for process in found
        if process.info["ppid"] not in {one.pid for one in found}  # a fork has its parent's command line at first
    }


@contextlib.asynccontextmanager
async def client_of(server):
    client = Hindsight(base_url=server.url, api_key=server.api_key)
    try:
        yield client
    finally:
        await client.aclose()


async def recalled(server, patience: float = 0) -> list[str]:
    deadline = time.monotonic() + patience
    async with client_of(server) as client:
        while True:
            try:
                return [found.text for found in (await client.arecall(bank_id="b", query=WORDS)).results]
            except Exception:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.5)


async def test_one_server_is_shared_adopted_revived_and_stopped_by_the_last_to_leave(tmp_path, monkeypatch):
    tmp_path.chmod(0o700)
    home = tmp_path / "a home"
    (tmp_path / ".env").write_text("HINDSIGHT_API_TENANT_API_KEY=stray\nHINDSIGHT_API_LOG_LEVEL=info\n")
    monkeypatch.chdir(tmp_path)

    with command(home, until="Up") as crashed:
        first = processes_of(home)
        crashed.kill()
    async with embedded_hindsight(home, ServerOptions()) as server:
        assert processes_of(home) == first
        async with client_of(server) as client:
            await client.aretain(bank_id="b", content=f"The router in {WORDS} was reset")

        async with embedded_hindsight(home, ServerOptions(api_key="another", model="options")) as joined:
            assert joined.url == server.url
        with pytest.raises(EmbeddedSettingsError, match="Another SupportMind command"):
            async with embedded_hindsight(home, ServerOptions(), fresh=True):
                pass
        assert processes_of(home) == first

        watching = asyncio.create_task(server.watch())
        for process in first.values():
            process.kill()
        assert await recalled(server, patience=300) == [f"The router in {WORDS} was reset"]
        watching.cancel()
        last = processes_of(home)
        family = [*last.values(), *last["postgres"].children()]

    assert last.keys() == {"hindsight", "postgres"}
    assert not [process for process in family if process.is_running()]
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700
    assert not [log for log in (home / "hindsight").glob("*.log") if WORDS in log.read_text()]
    with pytest.raises(EmbeddingModelChanged, match="supportmind rebuild"):
        async with embedded_hindsight(home, ServerOptions(embedding_model="some/other-model")):
            pass


async def test_a_server_that_hangs_is_restarted_and_one_that_is_only_busy_is_not(tmp_path, monkeypatch):
    async with embedded_hindsight(tmp_path, ServerOptions()) as server:
        async with client_of(server) as client:
            await client.aretain(bank_id="b", content=f"The router in {WORDS} was reset")
        first, database = processes_of(tmp_path), await asyncpg.connect(server.database_url)
        monkeypatch.setattr(hangs, "PROBE_SECONDS", 0.5)
        monkeypatch.setattr(hangs, "IDLE_SECONDS", 3)
        monkeypatch.setattr("memory.embedded.server.PULSE_SECONDS", 0)
        watching = asyncio.create_task(server.watch())

        first["hindsight"].suspend()  # It gives no answer, while its database is hard at work.
        with pytest.raises(TimeoutError):
            await database.execute("DO $$ BEGIN LOOP END LOOP; END $$", timeout=9)
        assert processes_of(tmp_path) == first
        await database.close()

        await eventually(lambda: not first["hindsight"].is_running(), within=60)
        monkeypatch.undo()
        assert await recalled(server, patience=300) == [f"The router in {WORDS} was reset"]
        watching.cancel()
    assert processes_of(tmp_path) == {}


async def test_a_server_that_spins_without_answering_hangs_in_the_end(unused_tcp_port, monkeypatch):
    monkeypatch.setattr(hangs, "IDLE_SECONDS", 1e-6)
    pulse = hangs.Pulse(f"http://127.0.0.1:{unused_tcp_port}", cpu_seconds=time.monotonic)
    assert not any([await pulse.has_stopped() for _ in range(3)])
    monkeypatch.setattr(hangs, "SPINNING_SECONDS", 1e-6)
    assert await pulse.has_stopped()


@pytest.mark.parametrize(
    ("how", "when"),
    [
        (signal.SIGINT, "Starting the memory server's database"),
        (signal.SIGTERM, "Starting Hindsight"),
        (signal.SIGHUP, "Starting Hindsight"),
    ],
)
def test_a_signal_during_the_start_leaves_no_process(tmp_path, how, when):
    with command(tmp_path, until=when) as process:
        os.killpg(process.pid, how)
        assert process.wait(timeout=120) in {-how, 128 + how}
    assert processes_of(tmp_path) == {}


async def test_it_listens_on_loopback_only_and_wants_its_secrets(hindsight):
    folder = hindsight.log_path.parent
    listening = {
        connection.laddr.ip
        for process in processes_of(folder.parent).values()
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}
    assert stat.S_IMODE((folder / "server.json").stat().st_mode) == 0o600
    async with aiohttp.ClientSession() as http, http.get(f"{hindsight.url}/v1/default/banks") as response:
        assert response.status == 401
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(hindsight.database_url, password="hindsight")


async def test_a_failed_statement_leaves_no_words_in_the_database_log(hindsight):
    connection = await asyncpg.connect(hindsight.database_url)
    try:
        assert await connection.fetchval("SHOW fsync") == "on"
        with pytest.raises(asyncpg.InvalidTextRepresentationError):
            await connection.execute(f"SELECT '{WORDS}'::int")
    finally:
        await connection.close()
    assert WORDS not in hindsight.log_path.with_name("postgres.log").read_text()


async def test_a_model_that_cannot_be_had_is_named_and_nothing_is_left_running(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(EmbeddedError, match="no/such-model could not be downloaded"):
        async with embedded_hindsight(tmp_path, ServerOptions(embedding_model="no/such-model")):
            pass
    assert processes_of(tmp_path) == {}


async def test_an_install_without_the_server_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "hindsight_api", None)
    with pytest.raises(EmbeddedSettingsError, match="HINDSIGHT_URL"):
        async with embedded_hindsight(tmp_path, ServerOptions()):
            pass


def test_the_database_also_starts_where_no_capability_can_be_passed_on(tmp_path, monkeypatch, unused_tcp_port):
    shared = Path(tempfile.mkdtemp())
    monkeypatch.setattr(postgres, "_SHARED_FOLDER", shared)
    monkeypatch.setattr(postgres.Postgres, "_wrapper", [])
    database = postgres.Postgres(tmp_path)
    try:
        process = database.start(unused_tcp_port, "secret")
        assert process.uids().real != 0
        assert process.cmdline()[0].startswith(str(shared if os.geteuid() == 0 else tmp_path))
    finally:
        database.stop()
        shutil.rmtree(shared)


@pytest.mark.parametrize(
    ("base_url", "provider", "address"),
    [
        (None, "groq", "https://api.groq.com/openai/v1"),
        ("https://api.groq.com/openai/v1/", "groq", "https://api.groq.com/openai/v1"),
        ("http://127.0.0.1:9", "groq", "http://127.0.0.1:9/openai/v1"),
        ("http://127.0.0.1:9/v1", "openai", "http://127.0.0.1:9/v1"),
    ],
)
def test_every_spelling_of_the_endpoint_reaches_the_right_path(base_url, provider, address):
    options = ServerOptions(api_key="key", base_url=base_url, model="m")
    settings = server_settings(options, port=1, api_key="k", database_url="d")
    assert (settings["HINDSIGHT_API_LLM_PROVIDER"], settings["HINDSIGHT_API_LLM_BASE_URL"]) == (provider, address)


def test_the_server_inherits_neither_our_secrets_nor_a_ban_on_bytecode(monkeypatch):
    names = {"SLACK_BOT_TOKEN", "DATABASE_URL", "HINDSIGHT_API_HOST", "PYTHONDONTWRITEBYTECODE", "HF_HOME"}
    for name in names:
        monkeypatch.setenv(name, "1")
    assert names & inherited_environment().keys() == {"HF_HOME"}
