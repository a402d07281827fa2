import contextlib

import pytest
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.sandbox import Sandbox
from tests.bot.sandbox.sample_app import SampleApp
from tests.support.workspace import Workspace


@contextlib.asynccontextmanager
async def running_app(sandbox):
    app = SampleApp(sandbox.bot_token, sandbox.api_url, sandbox.signing_secret)
    handler = AsyncSocketModeHandler(app.bolt, sandbox.app_token, ping_interval=0.5)
    before = sandbox.delivery.sockets
    await handler.connect_async()
    await Workspace(sandbox).connected(before + 1)
    try:
        yield app
    finally:
        await handler.close_async()


def client_of(sandbox):
    return AsyncWebClient(sandbox.bot_token, base_url=sandbox.api_url, retry_handlers=[])


async def error_of(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response["error"]


@pytest.fixture
async def sandbox():
    async with Sandbox(suggestions=["Is the line down?"], shortcuts={"keep": "Keep this"}) as sandbox:
        yield sandbox


@pytest.fixture
def slack(sandbox):
    return Workspace(sandbox)


@pytest.fixture
def client(sandbox):
    return client_of(sandbox)


@pytest.fixture
async def app(sandbox):
    async with running_app(sandbox) as app:
        yield app
