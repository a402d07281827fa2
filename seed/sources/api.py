"""A help desk's JSON API: one origin, a share of its rate limit, and retries."""

import asyncio
import json
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any

import aiohttp
from yarl import URL

from seed.sources.changes import HelpDeskError, WrongSettings

Json = dict[str, Any]
Sleep = Callable[[float], Awaitable[None]]

MAX_BYTES = 64_000_000
LONGEST_WAIT = 120
_TRIES = 5
_MOST_REDIRECTS = 3
_TIMEOUT = aiohttp.ClientTimeout(total=60, connect=10)
_REDIRECTS = (301, 302, 303, 307, 308)
# The limit is the whole account's, and the team's other tools need their part of it.
_SHARE = 0.5
_SMALLEST_PLAN = 200


class Api:
    """Every address goes through `own_url`, which refuses any other scheme, host or port than the configured one."""

    def __init__(self, session: aiohttp.ClientSession, address: str, sleep: Sleep = asyncio.sleep) -> None:
        self.origin = URL(address).origin()
        self.sleep = sleep
        self._session = session
        self._per_minute: float = _SMALLEST_PLAN
        self._not_before = 0.0

    async def get(self, link: str, authorization: str) -> Json:
        """`link` is a path with its query, or an address that the help desk gave."""
        for _ in range(_MOST_REDIRECTS + 1):
            url = self.own_url(link)
            status, headers, body = await self._retried("GET", url, headers={"Authorization": authorization})
            if status not in _REDIRECTS:
                break
            link = headers.get("Location", "")
        return self._parsed(url, status, body)

    async def post(self, path: str, form: Mapping[str, str]) -> Json:
        """For signing in. The body holds a secret, so no redirect is followed."""
        url = self.own_url(path)
        status, _, body = await self._retried("POST", url, json=form)
        return self._parsed(url, status, body)

    def own_url(self, link: str) -> URL:
        try:
            url = self.origin.join(URL(link, encoded=True))
            is_own = (url.scheme, url.host, url.port) == (self.origin.scheme, self.origin.host, self.origin.port)
        except ValueError:
            is_own = False
        if not is_own or "@" in url.raw_authority:
            raise WrongSettings(
                f"{self.origin} pointed to another address, which was not followed: the credentials go to the "
                "configured one alone. If the account has moved, change the setting."
            )
        return url

    async def _retried(self, method: str, url: URL, **request: Any) -> tuple[int, Mapping[str, str], bytes]:
        for attempt in range(_TRIES):
            if (pause := self._not_before - time.monotonic()) > LONGEST_WAIT:
                raise HelpDeskError(f"{self.origin} asks for a pause of {pause:,.0f} seconds.", seconds=pause)
            await self.sleep(max(0.0, pause))
            wait = 2.0**attempt
            try:
                status, headers, body = await self._send(method, url, **request)
            except (aiohttp.ClientError, TimeoutError) as error:
                fault = f"can't be reached ({type(error).__name__})"
            else:
                if status != HTTPStatus.TOO_MANY_REQUESTS and status < HTTPStatus.INTERNAL_SERVER_ERROR:
                    return status, headers, body
                fault = f"keeps answering HTTP {status}"
                wait = _number(headers, "Retry-After") or (60 if status == HTTPStatus.TOO_MANY_REQUESTS else wait)
            self._not_before = max(self._not_before, time.monotonic() + wait)
        raise HelpDeskError(f"{self.origin} {fault}.", seconds=wait)

    async def _send(self, method: str, url: URL, **request: Any) -> tuple[int, Mapping[str, str], bytes]:
        started, body = time.monotonic(), bytearray()
        async with self._session.request(method, url, allow_redirects=False, timeout=_TIMEOUT, **request) as response:
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise HelpDeskError(f"{url.path} gave more than {MAX_BYTES:,} bytes.")
        headers = response.headers
        self._per_minute = _number(headers, "X-Rate-Limit") or self._per_minute
        self._not_before = started + 60 / (self._per_minute * _SHARE)
        if _number(headers, "ratelimit-remaining") == 0:
            self._not_before = time.monotonic() + (_number(headers, "ratelimit-reset") or 60)
        return response.status, headers, bytes(body)

    def _parsed(self, url: URL, status: int, body: bytes) -> Json:
        """An error's body is never quoted: it may repeat the request."""
        if status >= HTTPStatus.MULTIPLE_CHOICES:
            raise HelpDeskError(f"{self.origin}{url.path} answered HTTP {status}.", status=status, body=body)
        try:
            found = json.loads(body)
        except (ValueError, RecursionError):
            found = None
        if not isinstance(found, dict):
            raise HelpDeskError(f"{self.origin}{url.path} gave no JSON object. Is that the help desk's address?")
        return found


def _number(headers: Mapping[str, str], name: str) -> float | None:
    try:
        number = float(headers.get(name, ""))
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None
