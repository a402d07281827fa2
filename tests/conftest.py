"""The running bot, as most tests meet it: real Bolt, the real SDKs and the real Hindsight, behind the sandbox."""

import os
from contextlib import asynccontextmanager

import pytest

from bot.manifest import read_manifest
from bot.sandbox import Sandbox
from bot.sandboxed import in_sandbox
from bot.settings import Settings
from bot.wiring import open_desk, serving
from memory.embedded import ServerOptions
from memory.jobs.sync import catch_up
from seed.load import import_customers, load_demo
from tests.support.first_day import any_team, first_day  # noqa: F401
from tests.support.groq import groq, groq_server  # noqa: F401
from tests.support.hindsight import running_hindsight
from tests.support.history import history  # noqa: F401
from tests.support.postgres import postgres_url  # noqa: F401
from tests.support.team import DEMO, Team, environment
from tests.support.workspace import Workspace


@pytest.fixture(autouse=True)
def no_real_settings(monkeypatch):
    """A developer's own keys and database never reach a test."""
    monkeypatch.setitem(Settings.model_config, "env_file", None)
    for name in Settings.model_fields:
        if name.upper() in os.environ:
            monkeypatch.delenv(name.upper())


@pytest.fixture
def settings(tmp_path, hindsight):
    """An empty home, no model, and the shared Hindsight, where its random bank prefix keeps it apart."""
    return Settings(
        supportmind_home=tmp_path / "home",
        hindsight_url=hindsight.url,
        hindsight_api_key=hindsight.api_key,
        supportmind_learning="off",
        supportmind_lease_seconds=4,
    )


@pytest.fixture(scope="session")
def learning_hindsight(tmp_path_factory, groq_server):  # noqa: F811
    """A Hindsight of this run's own, whose model is the Groq stand-in."""
    options = ServerOptions(api_key=groq_server.api_key, base_url=groq_server.url, model="openai/gpt-oss-20b")
    with running_hindsight(tmp_path_factory.mktemp("learning"), options) as server:
        yield server


@pytest.fixture
def with_model(groq):  # noqa: F811
    """Settings for `start`: the Groq stand-in words the replies."""
    return {"groq_api_key": groq.api_key, "groq_base_url": groq.url}


@pytest.fixture
def with_learning(with_model, learning_hindsight):
    """Settings for `start`: the stand-in also serves Hindsight's observations, reflections and mental models."""
    server = {"hindsight_url": learning_hindsight.url, "hindsight_api_key": learning_hindsight.api_key}
    return with_model | server | {"supportmind_learning": "observations", "supportmind_learn_imports": True}


@pytest.fixture
async def sandbox():
    async with Sandbox(manifest=read_manifest()) as sandbox:
        yield sandbox


@pytest.fixture
def start(settings, sandbox):
    """`async with start(demo=True, **changed_settings) as team:` runs the bot; a second start is a restart."""

    @asynccontextmanager
    async def start(*, demo=True, **changes):
        changed = Settings(**in_sandbox(settings, sandbox).model_dump() | changes)
        async with open_desk(changed) as desk:
            if demo:
                await load_demo(desk.ledger)
                await catch_up(desk.ledger, desk.banks)
            async with serving(changed, desk) as bot:
                slack = Workspace(sandbox)
                await slack.connected()
                yield Team(slack, bot, changed)

    return start


@pytest.fixture
async def team(start, sandbox):
    """The bot with the demo data. Whatever Slack would have refused fails the test."""
    async with start() as team:
        yield team
    assert sandbox.refusals == []


@pytest.fixture
async def new_team(start, sandbox):
    """The bot on its first day: the demo's customers, and no history."""
    async with start(demo=False) as team:
        await import_customers(team.ledger, DEMO / "customers.csv")
        yield team
    assert sandbox.refusals == []


@pytest.fixture
def slack(team):
    return team.slack


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """Runs a test on each kind of ledger."""
    return f"sqlite:///{tmp_path}/ledger.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def use(monkeypatch):
    """`use(settings)` puts them in the environment, where the public API reads them."""

    def use(settings):
        for name, value in environment(settings).items():
            if os.environ.get(name) != value:
                monkeypatch.setenv(name, value)

    return use
