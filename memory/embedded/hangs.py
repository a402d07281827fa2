"""Telling a server that hangs from one that is too busy to answer."""

import time
from collections.abc import Callable

import aiohttp

PROBE_SECONDS = 30.0
IDLE_SECONDS = 60.0
SPINNING_SECONDS = 900.0
_WORKING_SHARE_OF_A_CORE = 0.05


class Pulse:
    """It hangs when it has given no healthy answer for a minute and did no work meanwhile, or for a quarter of an hour.

    `cpu_seconds` is the processor time that it and its database have used so far.
    """

    def __init__(self, url: str, cpu_seconds: Callable[[], float]) -> None:
        self._url = url
        self._cpu_seconds = cpu_seconds
        self._silent_since: float | None = None
        self._window = (0.0, 0.0)

    async def has_stopped(self) -> bool:
        """Ask it once more."""
        if await self._answers():
            self._silent_since = None
            return False
        now, used = time.monotonic(), self._cpu_seconds()
        if self._silent_since is None:
            self._silent_since, self._window = now, (now, used)
        since, used_then = self._window
        if now - since >= IDLE_SECONDS:
            if abs(used - used_then) < _WORKING_SHARE_OF_A_CORE * (now - since):
                return True
            self._window = (now, used)
        return now - self._silent_since >= SPINNING_SECONDS

    async def _answers(self) -> bool:
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=PROBE_SECONDS)) as http,
                http.get(f"{self._url}/health") as response,
            ):
                return response.ok
        except (aiohttp.ClientError, OSError):
            return False
