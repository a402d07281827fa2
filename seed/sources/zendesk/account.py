"""Signing in to Zendesk, and paging through its lists."""

from base64 import b64encode
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urlencode

from memory.ledger.pacing import batches
from seed.sources.api import Api, Json
from seed.sources.changes import HelpDeskError, WrongSettings

PAGE = 100
_OWN_LIMITS = {"deleted_tickets": 10, "search/export": 100}  # a minute
_KEYS = {"search/export": "results"}
_STALE_LINK = (400, 404, 410, 422)


@dataclass(frozen=True)
class Login:
    """An OAuth client, or else an agent's address and an API token."""

    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    email: str = ""
    api_token: str = field(default="", repr=False)


class Account:
    def __init__(self, api: Api, login: Login) -> None:
        self._api, self._login = api, login
        self._authorization = ""

    async def get(self, path: str, query: Mapping[str, object] | None = None) -> Json:
        return await self._follow(f"/api/v2/{path}?{urlencode(query or {})}".rstrip("?"))

    async def pages(
        self, path: str, query: Mapping[str, object] | None = None, resume: str = ""
    ) -> AsyncIterator[tuple[list[Json], str]]:
        """Each page's records, with the link to the next one. A `resume` link that has expired starts the list over."""
        page, followed = None, {resume}
        try:
            page = await self._follow(resume) if resume else None
        except HelpDeskError as error:
            if error.status not in _STALE_LINK:
                raise
        page = page or await self.get(path, {"page[size]": PAGE, **(query or {})})
        while True:
            has_more = (page.get("meta") or {}).get("has_more")
            link = str((page.get("links") or {}).get("next") or "") if has_more else ""
            if has_more and (not link or link in followed):
                raise HelpDeskError(f"Zendesk's {path} has more pages, but gives no new link to them.")
            self._api.own_url(link)  # before it is stored as a cursor, where it would stop every later sync
            yield _records(page, _KEYS.get(path, path.rpartition("/")[2])), link
            if not link:
                return
            followed.add(link)
            if path in _OWN_LIMITS:
                await self._api.sleep(60 / _OWN_LIMITS[path])
            page = await self._follow(link)

    async def ticket(self, ticket_id: str) -> Json:
        found = (await self.get(f"tickets/{ticket_id}")).get("ticket")
        if not isinstance(found, dict) or "id" not in found:
            raise HelpDeskError(f"Zendesk's answer for ticket {ticket_id} holds no ticket.")
        return found

    async def many(self, kind: str, ids: Iterable[object]) -> dict[int, Json]:
        """Those of these users or organizations that still exist."""
        found: list[Json] = []
        for some in batches(sorted({one for one in ids if isinstance(one, int) and one > 0}), PAGE):
            found += _records(await self.get(f"{kind}/show_many", {"ids": ",".join(map(str, some))}), kind)
        return {one["id"]: one for one in found}

    async def _follow(self, link: str) -> Json:
        """An access token lasts half an hour and can't be refreshed, so a refused one is replaced, once."""
        while True:
            is_new = not self._authorization
            self._authorization = self._authorization or await self._sign_in()
            try:
                return await self._api.get(link, self._authorization)
            except HelpDeskError as error:
                if error.status != HTTPStatus.UNAUTHORIZED:
                    raise
                self._authorization = ""
                if is_new:
                    raise self._refused(error) from None

    async def _sign_in(self) -> str:
        login = self._login
        if not login.client_id:
            return "Basic " + b64encode(f"{login.email}/token:{login.api_token}".encode()).decode()
        client = {"client_id": login.client_id, "client_secret": login.client_secret}
        try:
            grant = await self._api.post(
                "/oauth/tokens", {"grant_type": "client_credentials", "scope": "read"} | client
            )
        except HelpDeskError as error:
            raise (self._refused(error) if error.status else error) from None
        if not isinstance(token := grant.get("access_token"), str) or not token.isprintable():
            raise HelpDeskError("Zendesk gave no access token.")
        return f"Bearer {token}"

    def _refused(self, error: HelpDeskError) -> WrongSettings:
        mend = (
            "ZENDESK_CLIENT_ID and ZENDESK_CLIENT_SECRET, which must be those of a confidential OAuth client"
            if self._login.client_id
            else "ZENDESK_EMAIL and ZENDESK_API_TOKEN. A token ends after 30 idle days, and on 30 April 2027"
        )
        return WrongSettings(f"Zendesk refused the sign-in (HTTP {error.status}). Check ZENDESK_URL, {mend}.")


def _records(page: Json, key: str) -> list[Json]:
    """A page without its list must not pass for an empty one, or what it should have held would count as deleted."""
    found = page.get(key)
    if not isinstance(found, list) or not all(isinstance(one, dict) and "id" in one for one in found):
        raise HelpDeskError(f"Zendesk's answer has no list of {key}.")
    return found
