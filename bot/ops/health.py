"""`/healthz`, `/readyz` and `/metrics`. They hold no customer's data, and need no key."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from bot.ops.metrics import Metrics
from memory.ledger import Ledger, upkeep

T = TypeVar("T")
Probe = Callable[[], Awaitable[bool]]
_PROBE_SECONDS = 2


def health_routes(ledger: Ledger, metrics: Metrics, *, slack: Probe | None, hindsight: Probe) -> list[web.RouteDef]:
    """`slack` says whether the socket is connected; over HTTP there is none. A probe that fails or hangs is a no.

    Hindsight is reported, but never turns a route red: without it the bot still takes events and answers.
    """

    async def socket() -> bool:
        return slack is None or bool(await _within_time(slack()))

    async def parts() -> dict[str, bool]:
        found = await asyncio.gather(socket(), _within_time(upkeep.reachable(ledger)), _within_time(hindsight()))
        return dict(zip(("slack", "ledger", "hindsight"), map(bool, found), strict=True))

    async def healthz(_: web.Request) -> web.Response:
        return _verdict({"slack": await socket()}, needed=("slack",))

    async def readyz(_: web.Request) -> web.Response:
        return _verdict(await parts(), needed=("slack", "ledger"))

    async def exposition(_: web.Request) -> web.Response:
        body = metrics.render(*await asyncio.gather(parts(), _within_time(upkeep.backlog(ledger))))
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    return [web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", exposition)]


async def _within_time(probe: Awaitable[T]) -> T | None:
    try:
        return await asyncio.wait_for(probe, _PROBE_SECONDS)
    except Exception:  # noqa: BLE001 - however it fails, the part can't be reached
        return None


def _verdict(parts: dict[str, bool], needed: tuple[str, ...]) -> web.Response:
    ok = all(parts[name] for name in needed)
    return web.json_response({"ok": ok, **parts}, status=200 if ok else 503)
