"""`/healthz`, `/readyz` and `/metrics`. They hold no customer's data, and need no key."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from bot.ops.metrics import Metrics
from memory.ledger import Ledger, upkeep
from memory.ledger.storage import Storage

T = TypeVar("T")
Probe = Callable[[], Awaitable[bool]]
_PROBE_SECONDS = 2
_DOWN = {"slack": "Slack's socket is down.", "ledger": "The ledger can't be read."}


def health_routes(
    ledger: Ledger, storage: Storage, metrics: Metrics, *, slack: Probe | None, hindsight: Probe
) -> list[web.RouteDef]:
    """`slack` says whether the socket is connected; over HTTP there is none. A probe that fails or hangs is a no.

    Hindsight and the dead letters are reported, but never turn a route red: the bot still takes events and answers.
    A full disk leaves `/healthz` green, since a restart wouldn't help.
    """

    async def socket() -> bool:
        return slack is None or bool(await _within_time(slack()))

    async def parts() -> tuple[dict[str, bool], str]:
        """Which are up, and what is wrong with the storage."""
        *found, problem = await asyncio.gather(
            socket(), _within_time(upkeep.reachable(ledger)), _within_time(hindsight()), storage.problem(_PROBE_SECONDS)
        )
        up = map(bool, (*found, not problem))
        return dict(zip(("slack", "ledger", "hindsight", "storage"), up, strict=True)), str(problem)

    async def healthz(_: web.Request) -> web.Response:
        return _verdict({"slack": await socket()})

    async def readyz(_: web.Request) -> web.Response:
        (up, problem), dead = await asyncio.gather(parts(), _within_time(upkeep.dead_letter_count(ledger)))
        return _verdict({**up, "dead_letters": dead}, problem)

    async def exposition(_: web.Request) -> web.Response:
        (up, _problem), backlog = await asyncio.gather(parts(), _within_time(upkeep.backlog(ledger)))
        body = metrics.render(up, backlog)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    return [web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", exposition)]


async def _within_time(probe: Awaitable[T]) -> T | None:
    try:
        return await asyncio.wait_for(probe, _PROBE_SECONDS)
    except Exception:  # noqa: BLE001 - however it fails, the part can't be reached
        return None


def _verdict(found: Mapping[str, object], problem: str = "") -> web.Response:
    reasons = [reason for part, reason in _DOWN.items() if found.get(part) is False] + ([problem] if problem else [])
    return web.json_response({"ok": not reasons, **found, "reasons": reasons}, status=503 if reasons else 200)
