"""Carries events and interactions to the app, over Socket Mode or signed HTTP, and waits for its acknowledgement."""

import asyncio
import contextlib
import hashlib
import hmac
import json
import random
import secrets
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from bot.sandbox.directory import APP, BOT_USER, TEAM, new_id
from bot.sandbox.refusal import Json, RefusedError
from bot.sandbox.store import Store

MOST_SOCKETS = 10


@dataclass(eq=False)
class Envelope:
    """One attempt at a delivery. `ack_seconds` stays None until the app acknowledges it, however late."""

    type: str
    payload: Json
    retry_attempt: int = 0
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    sent_at: float = field(default_factory=time.monotonic)
    ack_seconds: float | None = None
    response: Json = field(default_factory=dict)
    settled: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    def acknowledge(self, response: Json) -> None:
        self.ack_seconds = time.monotonic() - self.sent_at
        self.response = response
        self.settled.set()


class Delivery:
    def __init__(self, store: Store, request_url: str | None) -> None:
        self.request_url = request_url
        # Slack waits 0, 60 and 300 seconds, which is too long for a demo or a test.
        self.retry_delays: tuple[float, ...] = (0, 5, 15)
        # How long an event waits for a socket. Slack's last retry comes after six minutes.
        self.gives_up_after = 360.0
        self.duplicate_share = 0.0
        self.jitter_seconds = 0.0
        self.envelopes: list[Envelope] = []
        self.given_up = 0
        self._store = store
        self._random = random.Random(0)
        self._tickets: set[str] = set()
        self._sockets: dict[web.WebSocketResponse, dict[str, Envelope]] = {}
        self._connections: dict[web.WebSocketResponse, web.Request] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._held: list[Json] | None = None

    @property
    def sockets(self) -> int:
        return len(self._sockets)

    @property
    def connected(self) -> bool:
        return bool(self._sockets or self.request_url)

    @property
    def pending(self) -> int:
        """Events that are neither acknowledged nor given up."""
        return len(self._tasks)

    async def until_connected(self) -> None:
        while not self.connected:
            await self._store.changed.wait()

    def socket_url(self) -> str:
        """An address that opens one socket, once."""
        ticket = secrets.token_hex(16)
        self._tickets.add(ticket)
        return f"{self._store.url.replace('http', 'ws', 1)}/link?ticket={ticket}"

    async def serve_socket(self, request: web.Request) -> web.WebSocketResponse:
        ticket = request.query.get("ticket", "")
        if ticket not in self._tickets or self.sockets >= MOST_SOCKETS:
            raise web.HTTPForbidden(text="Ask apps.connections.open for a new address; ten sockets may be open.")
        self._tickets.remove(ticket)
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": self.sockets + 1})
        waiting = self._sockets[socket] = {}
        self._connections[socket] = request
        self._store.touch()
        try:
            async for frame in socket:
                ack = frame.json() if frame.type is web.WSMsgType.TEXT else {}
                if envelope := waiting.pop(ack.get("envelope_id", ""), None):
                    envelope.acknowledge(ack.get("payload") or {})
        finally:
            self._forget(socket)
        return socket

    def _forget(self, socket: web.WebSocketResponse) -> None:
        self._connections.pop(socket, None)
        for envelope in self._sockets.pop(socket, {}).values():
            envelope.settled.set()
        self._store.touch()

    def drop_sockets(self) -> None:
        """Cuts every socket without a goodbye, as a network fault does."""
        for socket, request in list(self._connections.items()):
            self._forget(socket)
            if request.transport:
                request.transport.abort()

    async def refresh_sockets(self) -> None:
        """Asks the app to reconnect, as Slack does every few hours."""
        for socket in list(self._sockets):
            await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    def send_event(
        self, event: Json, *, event_id: str | None = None, retry_attempt: int = 0, ext_shared: bool = False
    ) -> str:
        """Sends any event as it is, in the background and with retries. Returns its event_id."""
        event_id = event_id or new_id("Ev")
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event": json.loads(json.dumps(event)),
            "event_id": event_id,
            "event_time": int(time.time()),
            "authorizations": [{"enterprise_id": None, "team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
            "is_ext_shared_channel": ext_shared,
        }
        if self._held is None:
            self._start(payload, retry_attempt)
        else:
            self._held.append(payload)
        return event_id

    @contextlib.contextmanager
    def reordered(self) -> Iterator[None]:
        """Holds back the events of the block, then sends them last first."""
        held = self._held = []
        try:
            yield
        finally:
            self._held = None
            for payload in reversed(held):
                self._start(payload, 0)

    def _start(self, payload: Json, attempt: int) -> None:
        for copy in range(2 if self._random.random() < self.duplicate_share else 1):
            task = asyncio.create_task(self._deliver(payload, attempt + copy))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _deliver(self, payload: Json, first_attempt: int) -> None:
        delays = (self._random.uniform(0, self.jitter_seconds), *self.retry_delays)
        deadline = time.monotonic() + self.gives_up_after
        for attempt, delay in enumerate(delays, first_attempt):
            await asyncio.sleep(delay)
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    await self.until_connected()
            except TimeoutError:
                self.given_up += 1
                return
            if await self._attempt(Envelope("events_api", payload, attempt)):
                return

    async def ask(self, kind: str, payload: Json) -> Json:
        """Sends an interaction or a command, which Slack never retries, and returns the body of the ack."""
        if not self.connected:
            raise RefusedError("dispatch_failed", f"{self._store.app.name} is not connected.")
        envelope = Envelope(kind, payload)
        if not await self._attempt(envelope):
            raise RefusedError("operation_timeout", f"{self._store.app.name} did not respond in time.")
        return envelope.response

    async def _attempt(self, envelope: Envelope) -> bool:
        self.envelopes.append(envelope)
        with contextlib.suppress(TimeoutError, ConnectionError, aiohttp.ClientError):
            async with asyncio.timeout(self._store.patience):
                await (self._over_http(envelope, self.request_url) if self.request_url else self._over_socket(envelope))
        return envelope.ack_seconds is not None

    async def _over_socket(self, envelope: Envelope) -> None:
        socket = list(self._sockets)[len(self.envelopes) % self.sockets]
        self._sockets[socket][envelope.id] = envelope
        frame: Json = {"type": envelope.type, "envelope_id": envelope.id, "payload": envelope.payload}
        frame["accepts_response_payload"] = envelope.type != "events_api"
        if envelope.type == "events_api":
            frame["retry_attempt"] = envelope.retry_attempt
            frame["retry_reason"] = "timeout" if envelope.retry_attempt else ""
        await socket.send_json(frame)
        await envelope.settled.wait()

    async def _over_http(self, envelope: Envelope, url: str) -> None:
        body, content_type = json.dumps(envelope.payload), "application/json"
        if envelope.type != "events_api":
            body = urlencode({"payload": body} if envelope.type == "interactive" else envelope.payload)
            content_type = "application/x-www-form-urlencoded"
        now = str(int(time.time()))
        signature = hmac.new(self._store.app.signing_secret.encode(), f"v0:{now}:{body}".encode(), hashlib.sha256)
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": f"v0={signature.hexdigest()}",
        }
        if envelope.retry_attempt:
            headers |= {"X-Slack-Retry-Num": str(envelope.retry_attempt), "X-Slack-Retry-Reason": "http_timeout"}
        async with aiohttp.request("POST", url, data=body, headers=headers, allow_redirects=False) as response:
            text = await response.text()
            if response.status == web.HTTPOk.status_code:
                is_json = text and response.content_type == "application/json"
                envelope.acknowledge(json.loads(text) if is_json else {"text": text} if text else {})

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self.drop_sockets()
