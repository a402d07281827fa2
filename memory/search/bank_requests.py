"""How a request reaches Hindsight: a few at a time, and without mistaking a busy server for a dead one."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import TypeVar

import aiohttp
from hindsight_client import Hindsight
from hindsight_client_api.exceptions import ApiException

T = TypeVar("T")

# A request that takes longer than this has the server's health checked, and goes on for as long as that answers.
_PATIENCE_SECONDS = 3.0
_HEALTH_SECONDS = 8.0
_ADVICE: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: " Check HINDSIGHT_API_KEY.",
    HTTPStatus.FORBIDDEN: " Check HINDSIGHT_API_KEY.",
    HTTPStatus.PAYMENT_REQUIRED: " The account has run out of credit; add some under Billing in Hindsight Cloud.",
}


class MemoryUnreachable(Exception):
    """Hindsight didn't do what was asked. The message is fit to show, and holds no customer's words.

    `status` is the HTTP status, if it answered. `undelivered` means that the request certainly had no effect.
    """

    def __init__(self, message: str, *, status: int | None = None, undelivered: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.undelivered = undelivered


class Lane:
    """A queue for one kind of request. Time spent waiting in it never counts against the server."""

    def __init__(self, client: Hindsight, width: int, seconds: float) -> None:
        self._client = client
        self._slots = asyncio.Semaphore(width)
        self._seconds = seconds
        self._found_hung_at = 0.0

    async def send(self, request: Callable[[], Awaitable[T]]) -> T:
        """The request's result, or `MemoryUnreachable`. The request must be safe to repeat."""
        queued_at = time.monotonic()
        async with self._slots:
            if self._found_hung_at > queued_at:
                raise MemoryUnreachable("Hindsight has stopped answering.", undelivered=True)
            try:
                async with asyncio.timeout(self._seconds):
                    return await self._watched(request)
            except (ApiException, aiohttp.ClientResponseError) as error:
                raise _refusal(error.status or 0) from None
            except aiohttp.ClientConnectorError:
                raise MemoryUnreachable("Hindsight can't be reached.", undelivered=True) from None
            except TimeoutError:
                raise MemoryUnreachable("Hindsight didn't answer in time.") from None
            except (aiohttp.ClientError, OSError):
                raise MemoryUnreachable("The connection to Hindsight broke.") from None
            except ValueError:
                raise MemoryUnreachable("The reply was not Hindsight's. Check HINDSIGHT_URL.") from None

    async def _watched(self, request: Callable[[], Awaitable[T]]) -> T:
        running = asyncio.ensure_future(_on_a_live_connection(request))
        try:
            while not (await asyncio.wait([running], timeout=_PATIENCE_SECONDS))[0]:
                if not await self._alive() and not running.done():
                    self._found_hung_at = time.monotonic()
                    raise TimeoutError
            return running.result()
        finally:
            running.cancel()

    async def _alive(self) -> bool:
        try:
            await self._client.monitoring.health_endpoint_health_get(_request_timeout=_HEALTH_SECONDS)
        except TimeoutError:
            return False
        except (ApiException, aiohttp.ClientError, OSError, ValueError):
            pass  # It isn't hung, so the request itself will soon tell.
        return True


async def _on_a_live_connection(request: Callable[[], Awaitable[T]]) -> T:
    try:
        return await request()
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
        # The server closes idle connections, now and then just as one is reused.
        try:
            return await request()
        except aiohttp.ClientConnectorError as error:
            raise aiohttp.ServerDisconnectedError from error  # The first try may have been delivered.


def _refusal(status: int) -> MemoryUnreachable:
    return MemoryUnreachable(
        f"Hindsight answered with HTTP {status}.{_ADVICE.get(status, '')}",
        status=status,
        undelivered=status < HTTPStatus.INTERNAL_SERVER_ERROR,
    )
