"""How Slack reaches the app: a Socket Mode connection, or signed HTTP requests."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError

from handlers.slack.bot import Bot
from handlers.slack.login import SlackRefusedToken

log = logging.getLogger(__name__)

EVENTS_PATH = "/slack/events"
PING_SECONDS = 3
DEAF_SECONDS = 30


def http_routes(app: AsyncApp) -> list[web.RouteDef]:
    async def receive(request: web.Request) -> web.Response:
        return await to_aiohttp_response(await app.async_dispatch(await to_bolt_request(request)))

    return [web.post(EVENTS_PATH, receive)]


@asynccontextmanager
async def socket_mode(
    app: AsyncApp, bot: Bot, app_token: str, on_connect: Callable[[], Awaitable[None]]
) -> AsyncIterator[Callable[[], Awaitable[bool]]]:
    """Stay connected, and call `on_connect` for each new connection. Yields a probe of whether the socket is up."""
    try:
        first_url = (await bot.client.apps_connections_open(app_token=app_token))["url"]
    except SlackApiError as error:
        reason = error.response.get("error")
        if reason in ("invalid_auth", "not_authed", "not_allowed_token_type", "missing_scope", "token_revoked"):
            advice = "It starts with xapp- and needs the connections:write scope."
            raise SlackRefusedToken(f"Slack refused SLACK_APP_TOKEN ({reason}). {advice}") from error
        first_url = None

    async def on_frame(_: object, frame: Mapping[str, object], __: object) -> None:
        if frame.get("type") == "hello":
            await on_connect()

    def make() -> AsyncSocketModeHandler:
        handler = AsyncSocketModeHandler(app, app_token, web_client=bot.client, ping_interval=PING_SECONDS)
        handler.client.message_listeners.append(on_frame)
        return handler

    socket = _Socket(make)
    keeper = asyncio.create_task(socket.keep(first_url))
    try:
        yield socket.is_up
    finally:
        keeper.cancel()
        with suppress(asyncio.CancelledError):
            await keeper


class _Socket:
    """The SDK reconnects by itself, but has been known to get stuck. One that stays down is replaced whole."""

    def __init__(self, make: Callable[[], AsyncSocketModeHandler]) -> None:
        self._make = make
        self._handler: AsyncSocketModeHandler | None = None

    async def is_up(self) -> bool:
        return self._handler is not None and await self._handler.client.is_connected()

    async def keep(self, url: str | None) -> None:
        while True:
            handler = self._handler = self._make()
            handler.client.wss_uri, url = url, None
            try:
                async with asyncio.timeout(DEAF_SECONDS):
                    await handler.client.connect()  # type: ignore[no-untyped-call]
                seconds_down = 0
                while seconds_down < DEAF_SECONDS:
                    await asyncio.sleep(1)
                    seconds_down = 0 if await self.is_up() else seconds_down + 1
            except Exception as error:  # noqa: BLE001 - whatever broke it, a new connection is the cure
                log.warning("can't connect to Slack: %s", error)
            finally:
                await handler.client.close()  # type: ignore[no-untyped-call]
            await asyncio.sleep(1)
