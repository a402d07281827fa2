"""Faults that a test plans for the Web API, and Slack's rate limits."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from bot.sandbox.installation import Installation
from bot.sandbox.refusal import Json

When = Callable[[Json], bool]

# Calls a minute, and the burst that is let through at once.
_TIERS = {"chat.postMessage": (60, 5), "apps.connections.open": (1, 10), "usergroups.users.list": (20, 20)}
_TIERS |= dict.fromkeys(("chat.update", "chat.delete", "reactions.add", "reactions.remove"), (50, 50))
_TIERS |= dict.fromkeys(("conversations.replies", "conversations.history", "conversations.info"), (50, 50))
_OTHER_METHODS = (100, 100)


@dataclass
class Fault:
    method: str
    kind: Literal["fail", "rate_limit", "drop", "hold"]
    times: int
    when: When | None
    error: str = ""
    retry_after: int = 0
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self) -> None:
        """Ends the fault, and lets a held response go."""
        self.times = 0
        self.released.set()


class Faults:
    """Each fault meets the next `times` calls of a method, or those whose arguments satisfy `when`."""

    def __init__(self) -> None:
        self._planned: list[Fault] = []

    def fail(self, method: str, error: str = "internal_error", *, times: int = 1, when: When | None = None) -> Fault:
        """The call has no effect and answers `ok: false`."""
        return self._plan(Fault(method, "fail", times, when, error))

    def rate_limit(self, method: str, *, retry_after: int = 1, times: int = 1, when: When | None = None) -> Fault:
        """The call has no effect and answers 429."""
        return self._plan(Fault(method, "rate_limit", times, when, retry_after=retry_after))

    def drop(self, method: str, *, times: int = 1, when: When | None = None) -> Fault:
        """The call takes effect, and then its connection is cut."""
        return self._plan(Fault(method, "drop", times, when))

    def hold(self, method: str, *, times: int = 1, when: When | None = None) -> Fault:
        """The call takes effect and sets `reached`, but is not answered until `release()`."""
        return self._plan(Fault(method, "hold", times, when))

    def clear(self) -> None:
        while self._planned:
            self._planned.pop().release()

    def _plan(self, fault: Fault) -> Fault:
        self._planned.append(fault)
        return fault

    def take(self, method: str, args: Json) -> Fault | None:
        for fault in self._planned:
            if fault.method == method and fault.times > 0 and (fault.when is None or fault.when(args)):
                fault.times -= 1
                return fault
        return None


class RateLimits:
    """A token bucket for each method, and for chat.postMessage one for each channel. A test may shorten `minute`."""

    def __init__(self, app: Installation) -> None:
        self._app = app
        self.minute = 60.0
        self._buckets: dict[tuple[str, str], tuple[float, float]] = {}

    def retry_after(self, method: str, args: Json) -> int:
        """Counts the call and returns 0, or returns the seconds until it would be let through."""
        is_cut = self._app.unlisted and method in ("conversations.history", "conversations.replies")
        per_minute, burst = (1, 1) if is_cut else _TIERS.get(method, _OTHER_METHODS)
        key = (method, str(args.get("channel")) if method == "chat.postMessage" else "")
        now = time.monotonic()
        tokens, then = self._buckets.get(key, (burst, now))
        tokens = min(burst, tokens + (now - then) * per_minute / self.minute)
        if tokens < 1:
            return math.ceil((1 - tokens) * self.minute / per_minute)
        self._buckets[key] = (tokens - 1, now)
        return 0
