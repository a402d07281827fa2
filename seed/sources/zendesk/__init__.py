"""What has changed in Zendesk. It uses none of the `incremental/` endpoints, which Zendesk closes to third parties."""

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from http import HTTPStatus
from typing import TypeVar

from memory.ledger import now
from seed.faults import BadRow, Unusable
from seed.sources.api import Api, Json
from seed.sources.changes import Changes, Cursors, HelpDeskError, Outdated, WrongSettings
from seed.sources.zendesk import records
from seed.sources.zendesk.account import Account, Login
from seed.sources.zendesk.records import moment

__all__ = ["Login", "Options", "Zendesk"]

Value = TypeVar("Value")

# A change can reach a list later than the ones that were made after it.
_OVERLAP = timedelta(hours=1)
_WHOLE_LISTS_EVERY = timedelta(hours=1)
_EVER = datetime(2000, 1, 1, tzinfo=UTC)
_WITHHELD = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
_ARTICLES, _EXPORT = "help_center/articles", "search/export"
_NEWEST_FIRST: dict[str, dict[str, str]] = {
    "organizations": {"sort": "-updated_at"},
    "users": {"sort": "-updated_at"},
    "tickets": {"sort": "-updated_at", "support_type_scope": "all"},  # or an AI agent's tickets are left out
    "deleted_tickets": {"sort_by": "deleted_at", "sort_order": "desc"},
    _ARTICLES: {"sort_by": "updated_at", "sort_order": "desc"},
}
_OPTIONAL = {
    "deleted_tickets": "Zendesk withholds its deleted tickets, so a deletion is noticed only when a ticket is reread.",
    "deleted_users": "Zendesk withholds its deleted users, so their contacts stay.",
    _ARTICLES: "Zendesk shows no help center, so no articles are read.",
    _EXPORT: "Zendesk withholds its search export, so archived tickets are missing.",
}


@dataclass(frozen=True)
class Options:
    """Tickets last changed before `since` are left out, and so are articles for any user segment but `segments`."""

    since: date = _EVER.date()  # noqa: RUF009
    product_field: str = ""
    segments: Collection[str] = ()


class Zendesk:
    name = records.NAME

    def __init__(self, api: Api, login: Login, options: Options) -> None:
        self.ticket_link = f"{api.origin}/agent/tickets/"
        self._account, self._options = Account(api, login), options
        self._export = {"filter[type]": "ticket", "query": f"updated_at>={options.since}"}

    async def changes(self, cursors: Cursors, outdated: Outdated) -> AsyncIterator[Changes]:
        """People come before tickets, so that their names are known by the time that a text is masked."""
        for path, pages in (
            ("deleted_tickets", self._deleted_tickets),
            ("organizations", self._organizations),
            ("users", self._users),
            ("deleted_users", self._deleted_users),
            ("tickets", partial(self._tickets, outdated)),
            (_ARTICLES, self._articles),
            (_EXPORT, partial(self._archive, outdated)),
        ):
            try:
                async for page in pages(cursors):
                    yield page
            except HelpDeskError as error:
                yield Changes(notes=[_going_without(path, error)])

    async def reread(self, ticket_ids: Sequence[str]) -> Changes:
        """An archived ticket is in no list, but is still there under its number."""
        page, found = Changes(), []
        for ticket_id in ticket_ids:
            try:
                found.append(await self._account.ticket(ticket_id))
            except HelpDeskError as error:
                if error.status not in _WITHHELD:
                    raise
                # A proxy, a wrong path and a renamed account answer 404 too, but not with this.
                is_gone = error.status == HTTPStatus.NOT_FOUND and b"RecordNotFound" in error.body
                page.deleted_tickets += [ticket_id] * is_gone
        return await self._with_tickets(page, found)

    async def check(self) -> list[str]:
        """Not by `users/me`, which answers anyone."""
        lacking = []
        for path, query in (_NEWEST_FIRST | {"deleted_users": {}, _EXPORT: self._export}).items():
            try:
                await self._account.get(path, {"page[size]": 1, **query})
            except HelpDeskError as error:
                lacking.append(_going_without(path, error))
        return lacking

    async def _newer(
        self, path: str, cursors: Cursors, key: str = "updated_at", since: datetime = _EVER
    ) -> AsyncIterator[tuple[list[Json], Changes]]:
        """The records changed since the last finished pass, and a page with the cursor that follows them.

        The list is newest first, so `done` may move only at its end. Until then, `next` says where a pass goes on.
        """
        cursor = cursors.get(path, {})
        done = moment(cursor.get("done")) or _EVER
        floor, newest = max(since, done - _OVERLAP), moment(cursor.get("newest"))
        async for found, link in self._account.pages(path, _NEWEST_FIRST[path], cursor.get("next", "")):
            times = [moment(one.get(key)) for one in found]
            known = list(filter(None, times))
            newest = newest or max([done, *known])
            ends = not link or bool(known and known[-1] < floor and known == sorted(known, reverse=True))
            going_on = {"done": done.isoformat(), "newest": newest.isoformat(), "next": link}
            page = Changes({path: {"done": newest.isoformat()} if ends else going_on})
            yield [one for one, at in zip(found, times, strict=True) if not at or at >= floor], page
            if ends:
                break
        if cursor.get("next"):  # What changed while the pass was interrupted stands before the place where it went on.
            async for further in self._newer(path, page.cursors, key, since):
                yield further

    async def _deleted_tickets(self, cursors: Cursors) -> AsyncIterator[Changes]:
        """Zendesk doesn't say that it sorts this list when it is paged by cursor, so at times all of it is read."""
        is_whole = _is_due(cursors, "all_deleted_tickets")
        async for found, page in self._newer("deleted_tickets", {} if is_whole else cursors, "deleted_at"):
            page.deleted_tickets = [str(one["id"]) for one in found]
            yield page
        if is_whole:
            yield Changes({"all_deleted_tickets": {"listed": now().isoformat()}})

    async def _organizations(self, cursors: Cursors) -> AsyncIterator[Changes]:
        async for found, page in self._newer("organizations", cursors):
            page.companies = _usable(page, "organization", found, records.company)
            yield page

    async def _users(self, cursors: Cursors) -> AsyncIterator[Changes]:
        async for found, page in self._newer("users", cursors):
            await self._add_users(page, found)
            yield page

    async def _deleted_users(self, cursors: Cursors) -> AsyncIterator[Changes]:
        if _is_due(cursors, "deleted_users"):
            async for found, _ in self._account.pages("deleted_users"):
                yield Changes(deleted_users=[str(one["id"]) for one in found])
            yield Changes({"deleted_users": {"listed": now().isoformat()}})

    async def _tickets(self, outdated: Outdated, cursors: Cursors) -> AsyncIterator[Changes]:
        since = datetime.combine(self._options.since, time(), UTC)
        async for found, page in self._newer("tickets", cursors, since=since):
            yield await self._with_tickets(page, await _among(found, outdated))

    async def _archive(self, outdated: Outdated, cursors: Cursors) -> AsyncIterator[Changes]:
        """Once for each `since`. The export can be stale, but no copy replaces a later one."""
        cursor, since = cursors.get(_EXPORT, {}), self._options.since.isoformat()
        resume = cursor.get("next", "") if cursor.get("since") == since else ""
        if resume or cursor.get("since") != since:
            async for found, link in self._account.pages(_EXPORT, self._export, resume):
                page = Changes({_EXPORT: {"since": since, "next": link}})
                yield await self._with_tickets(page, await _among(found, outdated))

    async def _articles(self, cursors: Cursors) -> AsyncIterator[Changes]:
        """Only the whole list shows that one was deleted or archived."""
        is_whole, shown = _is_due(cursors, "all_articles"), set[str]()
        segments = {"None", *self._options.segments}
        async for found, page in self._newer(_ARTICLES, {} if is_whole else cursors):
            wanted = [one for one in found if not one.get("draft") and str(one.get("user_segment_id")) in segments]
            page.articles = _usable(page, "article", wanted, records.article)
            shown.update(map(records.article_id, wanted))
            page.deleted_articles = [one for one in map(records.article_id, found) if one not in shown]
            yield page
        if is_whole:
            yield Changes({"all_articles": {"listed": now().isoformat()}}, all_articles=shown)

    async def _with_tickets(self, page: Changes, found: Sequence[Json]) -> Changes:
        said: dict[int, list[Json]] = {}
        for one in found:
            if records.is_deleted(one):
                page.deleted_tickets.append(str(one["id"]))
                continue
            try:
                pages = self._account.pages(f"tickets/{one['id']}/comments")
                said[one["id"]] = [comment async for some, _ in pages for comment in some]
            except HelpDeskError as error:
                if error.status not in _WITHHELD:
                    raise
                page.skipped.append(Unusable(f"ticket {one['id']}", f"Zendesk withholds it (HTTP {error.status})"))
        readable = [one for one in found if one["id"] in said]
        named = [one.get(key) for one in readable for key in ("requester_id", "assignee_id")]
        users = await self._account.many("users", named + [it.get("author_id") for its in said.values() for it in its])
        organizations = await self._add_users(page, users.values(), [one.get("organization_id") for one in readable])
        link, product = self.ticket_link, self._options.product_field
        page.tickets = _usable(
            page,
            "ticket",
            readable,
            lambda one: records.ticket(
                one, said[one["id"]], users, organizations.get(one.get("organization_id") or 0), link, product
            ),
        )
        page.versions = _versions(readable)
        return page

    async def _add_users(self, page: Changes, users: Iterable[Json], further: Sequence[object] = ()) -> dict[int, Json]:
        """With their organizations and the `further` ones, which are returned."""
        outside = list(filter(records.is_end_user, users))
        found = await self._account.many("organizations", [*further, *(one.get("organization_id") for one in outside)])
        members = [one for one in outside if one.get("organization_id") in found]
        alone = [one for one in outside if one.get("external_id") and not one.get("organization_id")]
        page.companies = _usable(page, "organization", found.values(), records.company)
        page.contacts = _usable(page, "user", members, lambda one: records.contact(one, found[one["organization_id"]]))
        page.people = _usable(page, "user", alone, records.person)
        return found


def _usable(page: Changes, kind: str, found: Iterable[Json], read: Callable[[Json], Value]) -> list[Value]:
    values = []
    for one in found:
        try:
            values.append(read(one))
        except BadRow as error:
            page.skipped.append(Unusable(f"{kind} {one['id']}", str(error)))
    return values


def _versions(tickets: Iterable[Json]) -> dict[str, str]:
    return {str(one["id"]): (moment(one.get("updated_at")) or now()).isoformat() for one in tickets}


async def _among(tickets: Sequence[Json], outdated: Outdated) -> list[Json]:
    wanted = await outdated(_versions(tickets))
    return [one for one in tickets if str(one["id"]) in wanted]


def _is_due(cursors: Cursors, name: str) -> bool:
    return now() - (moment(cursors.get(name, {}).get("listed")) or _EVER) >= _WHOLE_LISTS_EVERY


def _going_without(path: str, error: HelpDeskError) -> str:
    """What it means that a list is withheld. Raises for one that a sync needs, and for any other error."""
    if error.status not in _WITHHELD:
        raise error
    if path not in _OPTIONAL:
        raise WrongSettings(f"{error} Check ZENDESK_URL, and that the credentials are an admin's.") from None
    return _OPTIONAL[path]
