"""Using the embedded Hindsight from async code, so that no way of leaving forgets to stop it."""

import asyncio
import contextlib
import importlib.util
import logging
import signal
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from memory.embedded.environment import ServerOptions
from memory.embedded.errors import EmbeddedError, EmbeddedSettingsError
from memory.embedded.hangs import Pulse

if TYPE_CHECKING:
    from memory.embedded.instance import Instance

log = logging.getLogger(__name__)
T = TypeVar("T")

_START_SECONDS = 1800  # room for downloading the model over a slow line
_PROGRESS_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 60
PULSE_SECONDS = 10


class EmbeddedServer:
    """A running Hindsight. Its address and key stay the same while anyone uses it, also across restarts."""

    def __init__(self, instance: "Instance") -> None:
        self._instance = instance
        # One thread, so that leaving always comes after a start that was interrupted.
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="embedded-hindsight")

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._instance.state.port}"

    @property
    def api_key(self) -> str:
        return self._instance.state.api_key

    @property
    def database_url(self) -> str:
        return self._instance.state.database_url

    @property
    def log_path(self) -> Path:
        return self._instance.log_path

    async def watch(self) -> None:
        """Run until cancelled, restarting Hindsight or its PostgreSQL whenever one of them dies or hangs."""
        pause, pulse, felt_at = 1, Pulse(self.url, self._instance.cpu_seconds), time.monotonic()
        while True:
            await asyncio.sleep(pause)
            if hung := self._instance.running():
                if time.monotonic() - felt_at < PULSE_SECONDS:
                    continue
                felt_at = time.monotonic()
                if not await pulse.has_stopped():
                    continue
            log.warning("The embedded Hindsight or its database has %s; restarting it", "hung" if hung else "died")
            pulse = Pulse(self.url, self._instance.cpu_seconds)
            try:
                await self._call(partial(self._instance.revive, hung=hung))
                await self._wait_until_up(lambda _: None)
            except (EmbeddedError, OSError):
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
                log.error("The restart failed (see %s); trying again in %d s", self.log_path, pause)
            else:
                pause = 1
                log.info("The embedded Hindsight is back")

    async def _call(self, step: Callable[[], T]) -> T:
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(step)))

    async def _wait_until_up(self, progress: Callable[[str], None]) -> None:
        started = reported = time.monotonic()
        while not await self._call(self._instance.answers):
            now = time.monotonic()
            if now - started > _START_SECONDS:
                raise EmbeddedError(f"The embedded Hindsight is taking too long to start; its log is {self.log_path}")
            if now - reported > _PROGRESS_SECONDS:
                progress(f"Hindsight is still starting ({now - started:.0f} s)")
                reported = now
            await asyncio.sleep(0.2)


@contextlib.asynccontextmanager
async def embedded_hindsight(
    home: Path, options: ServerOptions, progress: Callable[[str], None] = lambda _: None, *, fresh: bool = False
) -> AsyncIterator[EmbeddedServer]:
    """Join the server that runs for this home, or start it. The last to leave stops it.

    While others use the server it keeps the options that it was started with. `fresh` throws its data away first,
    and is refused while others use it. `progress` may be called from another thread.
    """
    if not all(importlib.util.find_spec(name) for name in ("hindsight_api", "pg0", "fcntl")):
        raise EmbeddedSettingsError(
            "The embedded Hindsight is not installed here. Set HINDSIGHT_URL to use Hindsight Cloud or your own "
            "server, or install it with `make install` (Linux and macOS)."
        )
    from memory.embedded.instance import Instance  # noqa: PLC0415 - it needs fcntl, which Windows lacks

    instance = Instance(home, options, progress)
    server = EmbeddedServer(instance)
    with _unwind_on_termination():
        try:
            try:
                await server._call(partial(instance.join, fresh=fresh))
            except OSError as error:
                raise EmbeddedError(f"The embedded Hindsight cannot run in {home}: {error}") from error
            await server._wait_until_up(progress)
            yield server
        finally:
            try:
                await server._call(instance.leave)
            finally:
                server._thread.shutdown(wait=False)


@contextlib.contextmanager
def _unwind_on_termination() -> Iterator[None]:
    """SIGTERM and a closed terminal end Python on the spot. Unless the program handles them, unwind first."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    received: list[int] = []

    def unwind(number: int, _frame: object) -> None:
        if task and not received:
            loop.call_soon_threadsafe(task.cancel)
        received.append(number)

    ours = [
        number
        for number in (signal.SIGTERM, signal.SIGHUP)
        if threading.current_thread() is threading.main_thread() and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in ours:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in ours:
            if signal.getsignal(number) is unwind:
                signal.signal(number, signal.SIG_DFL)
        if received:
            raise SystemExit(128 + received[0])
