"""A stand-in for Zendesk on loopback, written from its documentation: it pages, throttles and refuses.

Its rate limits go by a clock that only `sleep` moves, so a client that is given that `sleep` never really waits.
"""

from base64 import b64encode
from collections import defaultdict
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from aiohttp import web
from aiohttp.test_utils import TestServer

CLIENT, SECRET, EMAIL, TOKEN = "supportmind", "s3cret-of-the-client", "admin@desk.example", "t0ken-of-the-admin"
AGENT = 900
_BASIC = "Basic " + b64encode(f"{EMAIL}/token:{TOKEN}".encode()).decode()
_OWN_LIMITS = {"deleted_tickets": 10, "search/export": 100}


class ZendeskStandIn:
    def __init__(self):
        self.url = ""
        self.held = defaultdict(dict)
        self.comments = defaultdict(list)
        self.archived, self.heeds_sort_by = set(), True
        self.page_size, self.per_minute, self.clock = 2, 100_000, 0.0
        self.tokens, self.cursor_age = set(), 0
        self.requests, self.statuses = [], []
        self.intercept = lambda path, request: None
        """May return a response to give instead."""
        self._spent = defaultdict(int)
        self._time = datetime(2026, 3, 1, tzinfo=UTC)
        self.put("users", AGENT, name="Noor Haddad", role="agent", email="noor@desk.example")

    async def sleep(self, seconds):
        self.clock += seconds

    def tick(self):
        self._time += timedelta(minutes=45)
        return f"{self._time:%Y-%m-%dT%H:%M:%SZ}"

    def put(self, kind, number, **fields):
        at = self.tick()
        self.held[kind][number] = {"id": number, "created_at": at} | self.held[kind].get(number, {}) | fields
        self.held[kind][number]["updated_at"] = at

    def user(self, number, name, email, organization=None, **fields):
        self.put("users", number, name=name, email=email, role="end-user", organization_id=organization, **fields)

    def ticket(self, number, requester, text, **fields):
        people = {"requester_id": requester, "organization_id": self.held["users"][requester].get("organization_id")}
        self.put("tickets", number, **{"description": text, "status": "open", "assignee_id": AGENT} | people | fields)
        self.comment(number, requester, text)

    def comment(self, number, author, text, *, public=True, **changes):
        said = {"id": len(self.comments[number]), "author_id": author, "plain_body": text, "public": public}
        self.comments[number].append(said | {"created_at": self.tick(), "via": {"channel": "web"}})
        self.put("tickets", number, **changes)

    def article(self, number, title, body, **fields):
        self.put("articles", number, title=title, body=body, html_url=f"{self.url}/hc/articles/{number}", **fields)

    def delete(self, kind, number):
        del self.held[kind][number]
        if number not in self.archived:
            self.held[f"deleted_{kind}"][number] = {"id": number, "deleted_at": self.tick()}

    def asked(self, ending):
        return [path for _, path in self.requests if path.endswith(ending)]

    async def handle(self, request):
        path = request.path.removeprefix("/api/v2/")
        self.requests.append((request.method, path))
        response = self.intercept(path, request)
        if response is None:
            response = await self._grant(request) if path == "/oauth/tokens" else self._limited(path, request)
        self.statuses.append(response.status)
        return response

    async def _grant(self, request):
        wanted = {"grant_type": "client_credentials", "client_id": CLIENT, "client_secret": SECRET, "scope": "read"}
        if await request.json() != wanted:
            return web.json_response({"error": "invalid_client"}, status=401)
        self.tokens.add(token := f"token-{len(self.requests)}")
        return web.json_response({"access_token": token, "token_type": "bearer", "expires_in": 1800})

    def _limited(self, path, request):
        given = request.headers.get("Authorization", "")
        if given != _BASIC and given.removeprefix("Bearer ") not in self.tokens:
            return web.json_response({"error": "invalid_token"}, status=401)
        minute, reset = int(self.clock // 60), str(int(60 - self.clock % 60) + 1)
        for name, limit in (("all", self.per_minute), (path, _OWN_LIMITS.get(path, self.per_minute))):
            self._spent[name, minute] += 1
            if self._spent[name, minute] > limit:
                return web.Response(status=429, headers={"Retry-After": reset})
        response = self._read(path, request)
        left = str(self.per_minute - self._spent["all", minute])
        limits = {"X-Rate-Limit": str(self.per_minute), "ratelimit-remaining": left, "ratelimit-reset": reset}
        response.headers.update(limits)
        return response

    def _read(self, path, request):
        query, tickets = request.query, self.held["tickets"]
        match path.split("/"):
            case ["incremental", *_]:
                return web.json_response({"error": {"title": "Forbidden", "message": "No access"}}, status=403)
            case [kind, "show_many"] if len(ids := query["ids"].split(",")) <= 100:
                return web.json_response({kind: [one for one in self.held[kind].values() if str(one["id"]) in ids]})
            case ["tickets", number] if int(number) in tickets:
                return web.json_response({"ticket": tickets[int(number)]})
            case ["tickets", number, "comments"] if int(number) in tickets:
                return self._page(request, "comments", self.comments[int(number)])
            case ["search", "export"]:
                since = query["query"].removeprefix("updated_at>=")
                return self._page(request, "results", [one for one in tickets.values() if one["updated_at"] >= since])
            case ["tickets"]:
                hidden = () if query.get("support_type_scope") == "all" else ("ai_agent",)
                listed = (one for one in tickets.values() if one["id"] not in self.archived)
                return self._page(request, "tickets", [one for one in listed if one.get("support_type") not in hidden])
            case [*_, "organizations" | "users" | "articles" | "deleted_tickets" | "deleted_users" as kind]:
                return self._page(request, kind, list(self.held[kind].values()))
        return web.json_response({"error": "RecordNotFound"}, status=404)

    def _page(self, request, key, found):
        query = request.query
        by = query.get("sort", "").removeprefix("-") or (self.heeds_sort_by and query.get("sort_by"))
        placed = [(-datetime.fromisoformat(one[by]).timestamp() if by else one["id"], one) for one in found]
        age, _, after = query.get("page[after]", f"{self.cursor_age}:-inf").partition(":")
        if int(age) != self.cursor_age:
            return web.json_response({"errors": [{"code": "InvalidPaginationParameter"}]}, status=400)
        rest = sorted((pair for pair in placed if pair[0] > float(after)), key=lambda pair: pair[0])
        page = rest[: min(self.page_size, int(query["page[size]"]))]
        link = str(request.url.update_query({"page[after]": f"{age}:{page[-1][0]}"})) if page else None
        paging = {"meta": {"has_more": len(rest) > len(page)}, "links": {"next": link}}
        return web.json_response({key: [one for _, one in page]} | paging)


@asynccontextmanager
async def running_zendesk():
    stand_in, app = ZendeskStandIn(), web.Application()
    app.router.add_route("*", "/{path:.*}", stand_in.handle)
    async with TestServer(app, host="127.0.0.1") as server:
        stand_in.url = str(server.make_url("")).rstrip("/")
        yield stand_in
