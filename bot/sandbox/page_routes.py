"""The routes behind the browser page: its files, one person's picture of the workspace, and what they do."""

import asyncio
import base64
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from bot.sandbox.delivery import Delivery
from bot.sandbox.directory import AGENT, BOT_USER
from bot.sandbox.emoji import EMOJI
from bot.sandbox.interactions import Interactions
from bot.sandbox.people import People
from bot.sandbox.refusal import Json, RefusedError
from bot.sandbox.store import Post, Store, View

PAGE = Path(__file__).with_name("page")
MOST_MESSAGES = 2000
_CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def _page_file(name: str) -> web.Response:
    # Types are named here because the system's table can be wrong, and a browser refuses a module of the wrong type.
    path = next((path for path in PAGE.iterdir() if path.name == name and path.suffix in _CONTENT_TYPES), None)
    if path is None:
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), content_type=_CONTENT_TYPES[path.suffix], charset="utf-8")


def _drawn(view: View) -> Json:
    return view.data | {"id": view.id, "values": view.values}


class PageRoutes:
    def __init__(
        self, store: Store, delivery: Delivery, people: People, interactions: Interactions, suggestions: list[str]
    ) -> None:
        self._store = store
        self._delivery = delivery
        self._people = people
        self._interactions = interactions
        self._suggestions = suggestions
        self._watchers: set[web.WebSocketResponse] = set()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._file),
            web.get("/archives/{channel}", self._file),
            web.get("/archives/{channel}/{message}", self._file),
            web.get("/page/live", self._live),
            web.post("/page/do", self._do),
            web.get("/page/{name}", self._file),
            web.get("/files/{file}/{name}", self._download),
        ]

    async def close(self) -> None:
        await asyncio.gather(*(socket.close() for socket in self._watchers))

    async def _file(self, request: web.Request) -> web.Response:
        return _page_file(request.match_info.get("name", "index.html"))

    async def _download(self, request: web.Request) -> web.Response:
        file = self._store.files.get(request.match_info["file"])
        if file is None or not file.shared:
            raise web.HTTPNotFound
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"}
        return web.Response(body=file.content, content_type="application/octet-stream", headers=headers)

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        user = request.query.get("user", "")
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        self._watchers.add(socket)
        sender = asyncio.create_task(self._send_changes(socket, user if user in self._store.directory.users else AGENT))
        try:
            await socket.receive()
        finally:
            self._watchers.discard(socket)
            sender.cancel()
            await asyncio.gather(sender, return_exceptions=True)
        return socket

    async def _send_changes(self, socket: web.WebSocketResponse, user: str) -> None:
        while True:
            changed = self._store.changed
            await socket.send_json(self._picture(user))
            await changed.wait()
            # Changes come in bursts; one picture covers a burst.
            await asyncio.sleep(0.02)

    def _picture(self, user: str) -> Json:
        store, directory = self._store, self._store.directory
        direct = directory.direct(user)
        channels = {channel.id: channel for channel in directory.channels.values() if user in channel.members}
        posts = [p for p in store.posts.values() if p.channel.id in channels and p.only_for in (None, user)]
        return {
            "me": user,
            "bot": BOT_USER,
            "direct": direct.id,
            "connected": self._delivery.connected,
            "users": {u.id: {"name": u.name, "title": u.title, "admin": u.admin} for u in directory.users.values()},
            "groups": {group.id: group.handle for group in directory.groups.values()},
            "channels": {c.id: c.info() | {"members": len(c.members)} for c in channels.values()},
            "messages": [
                post.wire(metadata=False)
                | {"channel": post.channel.id, "ephemeral": bool(post.only_for), "in_channel": post.in_channel}
                | {"values": post.values_by_user.get(user, {}), "status": post.status}
                for post in posts[-MOST_MESSAGES:]
            ],
            "modals": [_drawn(view) for view in store.modals.get(user, [])],
            "home": _drawn(store.homes[user]) if user in store.homes else None,
            "suggestions": self._suggestions,
            "shortcuts": store.app.shortcuts,
            "commands": list((store.app.commands or {}).values()),
            "emoji": EMOJI,
        }

    async def _do(self, request: web.Request) -> web.Response:
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType
        try:
            deed = await request.json()
            user = self._store.directory.user(deed["user"]).id
            done = await (self._in_view(user, deed) if "view" in deed else self._in_channel(user, deed))
        except RefusedError as refusal:
            return web.json_response({"error": " ".join(refusal.details) or refusal.error})
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise web.HTTPBadRequest(text=f"Not a request that the page makes: {error!r}") from error
        return web.json_response(done)

    async def _in_view(self, user: str, deed: Json) -> Json:
        view = self._store.view(user, deed["view"])
        self._interactions.enter(view, deed.get("values", {}))
        if deed["do"] == "submit":
            return {"errors": await self._interactions.submit(view)}
        if deed["do"] == "close":
            await self._interactions.close(view, everything=deed.get("everything", False))
            return {}
        return await self._on_element(user, view, deed)

    async def _in_channel(self, user: str, deed: Json) -> Json:
        match deed["do"]:
            case "say":
                files = {name: base64.b64decode(content) for name, content in deed.get("files", {}).items()}
                post = self._people.say(user, deed["channel"], deed["text"], thread_ts=deed.get("thread"), files=files)
                return {"ts": post.ts}
            case "command":
                await self._interactions.command(user, deed["channel"], deed["text"])
            case "edit":
                self._people.edit(user, deed["ts"], deed["text"])
            case "delete":
                self._people.delete(user, deed["ts"])
            case "react":
                self._people.react(user, deed["ts"], deed["name"], add=deed["add"])
            case "home":
                self._people.open_home(user, deed["tab"])
            case "shortcut":
                await self._interactions.shortcut(user, self._store.seen_by(user, deed["ts"]), deed["callback_id"])
            case _:
                return await self._on_element(user, self._store.seen_by(user, deed["ts"]), deed)
        return {}

    async def _on_element(self, user: str, surface: Post | View, deed: Json) -> Json:
        where = (user, surface, deed["block_id"], deed["action_id"])
        if deed["do"] == "suggest":
            return {"options": await self._interactions.suggest(*where, deed["query"])}
        await self._interactions.act(*where, deed.get("value"))
        return {}
