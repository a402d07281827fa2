"""The sandbox as one server on loopback."""

from collections.abc import Iterable, Mapping
from typing import Self

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from bot.sandbox.delivery import Delivery
from bot.sandbox.directory import BOT_USER, TEAM, Channel, Guest, User, UserGroup, new_id
from bot.sandbox.faults import Faults, RateLimits
from bot.sandbox.installation import Installation
from bot.sandbox.interactions import Interactions
from bot.sandbox.methods import Methods
from bot.sandbox.page_routes import PageRoutes
from bot.sandbox.people import People
from bot.sandbox.refusal import Json
from bot.sandbox.store import Store
from bot.sandbox.timeline import Timeline
from bot.sandbox.web_api import WebApi

MOST_REQUEST_BYTES = 32 * 1024 * 1024
_LOOPBACK = ("127.0.0.1", "localhost")


@web.middleware
async def _only_from_here(request: web.Request, handler: Handler) -> web.StreamResponse:
    """There is no sign-in, so another site's page must not reach the sandbox through the user's browser."""
    own_origin = f"http://{request.host}"
    if request.host.partition(":")[0] not in _LOOPBACK or request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text="The sandbox answers only its own page, at 127.0.0.1 or localhost.")
    return await handler(request)


async def _confine_page(_: web.Request, response: web.StreamResponse) -> None:
    response.headers["Content-Security-Policy"] = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"


class Sandbox:
    """A Slack workspace with one app installed. Serves inside `async with`; port 0 takes a free port.

    A `manifest` grants the app only its scopes, events, commands and shortcuts; `scopes` and `shortcuts` override
    those. With a `request_url` the app is reached by signed HTTP and not over Socket Mode.
    """

    bot_user_id = BOT_USER
    team_id = TEAM

    def __init__(
        self,
        port: int = 0,
        *,
        suggestions: Iterable[str] = (),
        manifest: Json | None = None,
        scopes: Iterable[str] | None = None,
        shortcuts: Mapping[str, str] | None = None,
        rate_limits: bool = False,
        request_url: str | None = None,
    ) -> None:
        if request_url and URL(request_url).host not in _LOOPBACK:
            raise ValueError(f"The sandbox delivers only to 127.0.0.1 or localhost, not to {request_url}.")
        app = Installation.from_manifest(manifest) if manifest else Installation()
        app.scopes = app.scopes if scopes is None else tuple(scopes)
        app.shortcuts = app.shortcuts if shortcuts is None else dict(shortcuts)
        self.bot_token, self.app_token, self.signing_secret = app.bot_token, app.app_token, app.signing_secret
        self.store = store = Store(app)
        self.calls, self.refusals, self.pings = store.calls, store.refusals, store.pings
        self.faults = Faults()
        self.delivery = Delivery(store, request_url)
        timeline = Timeline(store, self.delivery)
        self.people = People(store, timeline, self.delivery)
        self.interactions = Interactions(store, timeline, self.delivery)
        methods = Methods(store, timeline, self.delivery)
        self.rate_limits = RateLimits(app) if rate_limits else None
        api = WebApi(store, timeline, methods, self.faults, self.rate_limits)
        self._page = PageRoutes(store, self.delivery, self.people, self.interactions, list(suggestions))
        server = web.Application(middlewares=[_only_from_here], client_max_size=MOST_REQUEST_BYTES)
        server.on_response_prepare.append(_confine_page)
        server.add_routes([*api.routes(), web.get("/link", self.delivery.serve_socket), *self._page.routes()])
        self._runner = web.AppRunner(server, access_log=None, shutdown_timeout=1)
        self._port = port

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, "127.0.0.1", self._port).start()
        except OSError:
            await self._runner.cleanup()
            raise
        self.store.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self.faults.clear()
        await self._page.close()
        await self.delivery.close()
        await self._runner.cleanup()

    @property
    def url(self) -> str:
        """The page's address."""
        return self.store.url

    @property
    def api_url(self) -> str:
        """The base URL for a Slack client."""
        return f"{self.url}/api/"

    def add_user(
        self, name: str, *, title: str = "Agent", external: bool = False, guest: Guest | None = None, user_id: str = ""
    ) -> str:
        """Adds someone to every public channel, or an outsider to the shared ones. Returns the ID."""
        user = User(user_id or new_id("U"), name, title, team="T0OUTSIDE" if external else TEAM, guest=guest)
        self.store.directory.users[user.id] = user
        for channel in self.store.directory.channels.values():
            if channel.ext_shared if external else not channel.private:
                channel.members.add(user.id)
        self.store.touch()
        return user.id

    def add_app(self, name: str) -> tuple[str, str]:
        """Installs another app. Returns its bot ID and its bot user's ID."""
        bot_id, user = new_id("B"), User(new_id("U"), name, bot=True)
        self.store.apps[bot_id], self.store.directory.users[user.id] = name, user
        return bot_id, user.id

    def add_channel(
        self,
        name: str,
        *,
        private: bool = False,
        ext_shared: bool = False,
        bot_is_member: bool = True,
        channel_id: str | None = None,
    ) -> str:
        """Adds a channel with everyone in it. Returns the ID."""
        members = {user.id for user in self.store.directory.users.values() if ext_shared or user.team == TEAM}
        if not bot_is_member:
            members.remove(BOT_USER)
        channel = Channel(channel_id or new_id("C"), name.removeprefix("#"), members, private, ext_shared)
        self.store.directory.channels[channel.id] = channel
        self.store.touch()
        return channel.id

    def add_usergroup(self, handle: str, members: Iterable[str]) -> str:
        group = UserGroup(new_id("S"), handle.removeprefix("@"), tuple(members))
        self.store.directory.groups[group.id] = group
        return group.id
