"""The routes that an app calls: Web API methods, response URLs and file uploads."""

import json
import time

from aiohttp import web

from bot.sandbox.faults import Fault, Faults, RateLimits
from bot.sandbox.methods import Methods
from bot.sandbox.refusal import Json, RefusedError
from bot.sandbox.store import Call, Store
from bot.sandbox.timeline import Timeline

RESPONSE_URL_USES = 5
RESPONSE_URL_SECONDS = 30 * 60


async def _arguments(request: web.Request) -> Json:
    try:
        body = await request.json() if request.content_type == "application/json" else await request.post()
        args: Json = {name: value for name, value in {**request.query, **body}.items() if value is not None}
        for name in ("blocks", "view", "metadata", "files"):
            if isinstance(args.get(name), str):
                args[name] = json.loads(args[name])
    except (ValueError, TypeError) as error:
        raise RefusedError("invalid_json") from error
    return args


class WebApi:
    def __init__(
        self, store: Store, timeline: Timeline, methods: Methods, faults: Faults, limits: RateLimits | None
    ) -> None:
        self._store = store
        self._timeline = timeline
        self._methods = methods
        self._faults = faults
        self._limits = limits

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/{method}", self._call),
            web.post("/api/{method}", self._call),
            web.post("/respond/{key}", self._respond),
            web.post("/upload/{file}", self._upload),
        ]

    async def _call(self, request: web.Request) -> web.Response:
        call = Call(request.match_info["method"], {})
        fault = None
        try:
            call.args = await _arguments(request)
            self._authenticate(call, request)
            fault = self._faults.take(call.method, call.args)
            response = self._run(call, fault)
        except RefusedError as refusal:
            response = self._refuse(call, refusal)
        self._store.calls.append(call)
        response.headers["x-oauth-scopes"] = ",".join(self._store.app.scopes)
        if fault:
            fault.reached.set()
            if fault.kind == "hold":
                await fault.released.wait()
            elif fault.kind == "drop" and request.transport:
                request.transport.abort()
        return response

    def _authenticate(self, call: Call, request: web.Request) -> None:
        app = self._store.app
        token = call.args.pop("token", None) or request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not token:
            raise RefusedError("not_authed")
        if token not in (app.app_token, app.bot_token):
            raise RefusedError("invalid_auth")
        if (token == app.app_token) != (call.method == "apps.connections.open"):
            raise RefusedError("not_allowed_token_type")
        if app.revoked and token == app.bot_token:
            raise RefusedError("token_revoked")

    def _run(self, call: Call, fault: Fault | None) -> web.Response:
        if fault and fault.kind == "fail":
            call.error = fault.error
            return web.json_response({"ok": False, "error": call.error})
        wait = self._limits.retry_after(call.method, call.args) if self._limits else 0
        if wait or (fault and fault.kind == "rate_limit"):
            call.error = "ratelimited"
            headers = {"Retry-After": str(max(wait, fault.retry_after if fault else 0))}
            return web.json_response({"ok": False, "error": call.error}, status=429, headers=headers)
        return web.json_response({"ok": True} | self._methods.call(call.method, call.args))

    def _refuse(self, call: Call, refusal: RefusedError, status: int = 200) -> web.Response:
        call.error = refusal.error
        self._store.refused(call.method, refusal)
        body: Json = {"ok": False, "error": refusal.error}
        if refusal.error == "missing_scope":
            body |= {"needed": refusal.details[0], "provided": ",".join(self._store.app.scopes)}
        elif refusal.details:
            body["response_metadata"] = {"messages": refusal.details}
        return web.json_response(body, status=status)

    async def _respond(self, request: web.Request) -> web.Response:
        call = Call("response_url", {})
        self._store.calls.append(call)
        try:
            call.args = await _arguments(request)
            self._use_response_url(request.match_info["key"], call.args)
        except RefusedError as refusal:
            return self._refuse(call, refusal, 404 if refusal.error.endswith("_url") else 400)
        return web.json_response({"ok": True})

    def _use_response_url(self, key: str, args: Json) -> None:
        url = self._store.response_urls.get(key)
        if url is None or time.monotonic() - url.issued > RESPONSE_URL_SECONDS:
            raise RefusedError("expired_url")
        if url.uses >= RESPONSE_URL_USES:
            raise RefusedError("used_url")
        url.uses += 1
        # The answer to a click replaces the clicked message unless it says otherwise.
        if url.source and (args.get("delete_original") or args.get("replace_original", True)):
            if url.source.deleted:
                raise RefusedError("message_not_found")
            if args.get("delete_original"):
                self._timeline.remove(url.source)
            else:
                self._timeline.app_rewrites(url.source, args)
        elif args.get("response_type") == "in_channel":
            self._timeline.app_posts(url.channel, args)
        else:
            self._timeline.app_whispers(url.channel, url.user, args)

    async def _upload(self, request: web.Request) -> web.Response:
        file = self._store.files.get(request.match_info["file"])
        if file is None or file.shared:
            raise web.HTTPNotFound
        file.content = await request.read()
        return web.Response(text=f"OK - {len(file.content)}")
