"""Bringing the ledger up to a help desk, a page at a time. A page's cursor is stored last, so a kill loses nothing."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import tzinfo
from functools import partial

from memory.jobs import rescrub
from memory.ledger import Ledger, Transaction, articles, audit, contacts, customers, imports, installation, now, synced
from memory.ledger.pacing import Turns
from memory.privacy import redactions
from memory.values.identifiers import domain_alias, email_alias, id_alias
from seed.faults import ERASED, ERASED_ADDRESS, ERASED_CONTACT, Unusable
from seed.load.articles import load_articles, remove_articles
from seed.load.contacts import load_contacts
from seed.load.customers import CONTACT, load_customers
from seed.load.tickets import load_tickets
from seed.report import Report
from seed.sources.changes import Changes, Cursors, HelpDesk
from seed.values import Contact, Customer, Ticket

REREAD = 50
"""So many held tickets are read again in each sync, since a redaction may not count as a change."""
_KINDS = ("customers", "contacts", "tickets", "articles")
_STANDING = frozenset({"status", "assignee", "url"})


@dataclass
class Synced:
    """What a sync has done so far. `skipped` holds each reason by its record, such as "ticket 12".

    `notes` name nobody, so they can be logged.
    """

    counts: dict[str, Counter[str]] = field(
        default_factory=lambda: {kind: Counter(added=0, updated=0, removed=0) for kind in _KINDS}
    )
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        return any(counted.total() for counted in self.counts.values())

    def summary(self) -> str:
        changes = [
            f"{kind}: " + ", ".join(f"{number:,} {what}" for what, number in (+counted).items())
            for kind, counted in self.counts.items()
            if counted.total()
        ]
        return "; ".join(changes or ["nothing has changed"]) + f"; {len(self.skipped):,} skipped" * bool(self.skipped)

    def as_json(self) -> dict[str, object]:
        skipped = [asdict(Unusable(*one)) for one in self.skipped.items()]
        return {**self.counts, "skipped": skipped, "notes": self.notes}

    def as_text(self) -> str:
        skipped = [f"Skipped {where}: {reason}" for where, reason in self.skipped.items()]
        return "\n".join([*skipped, *self.notes, f"Synced {self.summary()}." if self.changed else "Nothing is new."])


async def last_finished(tx: Transaction, desk: HelpDesk) -> str:
    """In ISO 8601, or empty if no sync has ever reached its end."""
    return (await _cursors(tx, desk)).get("sync", {}).get("finished", "")


async def _cursors(tx: Transaction, desk: HelpDesk) -> dict[str, Mapping[str, str]]:
    return dict(json.loads(await installation.get(tx, f"sync:{desk.ticket_link}") or "{}"))


class Sync:
    """One run. `done` holds what was stored, also after a `HelpDeskError`."""

    def __init__(self, ledger: Ledger, desk: HelpDesk, zone: tzinfo, *, by: str) -> None:
        self.done = Synced()
        self._ledger, self._desk, self._zone, self._by = ledger, desk, zone, by
        self._turns = Turns.at(ledger)
        self._cursors: dict[str, Mapping[str, str]] = {}
        self._read: set[str] = set()

    async def run(self, *, full: bool = False, progress: Callable[[Synced], None] = lambda _: None) -> Synced:
        """`full` reads everything again. If it is interrupted, the next plain sync goes on with it."""
        if full:
            await self._store({"full": {"started": now().isoformat()}})
        async with self._turns.read() as tx:
            self._cursors = await _cursors(tx, self._desk)
        try:
            async for page in self._desk.changes(dict(self._cursors), self._outdated):
                await self._load(page)
                progress(self.done)
            await self._reread()
        finally:
            if self.done.changed:
                async with self._turns.write() as tx:
                    await audit.record(tx, self._by, "helpdesk.synced", self._desk.name, detail=self.done.summary())
        return self.done

    async def _reread(self) -> None:
        async with self._turns.read() as tx:
            last = self._cursors.get("sync", {}).get("reread", "")
            refs = await synced.refs_after(tx, self._desk.ticket_link, last, REREAD)
        await self._load(await self._desk.reread([ref for ref in refs if ref not in self._read]))
        await self._store(
            {"sync": {"reread": refs[-1] if refs and len(refs) == REREAD else "", "finished": now().isoformat()}}
        )

    def _stamped(self, version: str) -> str:
        """Whatever was read before the last full sync began sorts before all that is read since."""
        return f"{self._cursors.get('full', {}).get('started', '0')}/{version}"

    async def _outdated(self, versions: Mapping[str, str]) -> set[str]:
        async with self._turns.read() as tx:
            held = await synced.versions(tx, self._desk.ticket_link, versions)
        return {ref for ref, version in versions.items() if held.get(ref, "") < self._stamped(version)}

    async def _store(self, cursors: Cursors) -> None:
        self._cursors |= cursors
        async with self._turns.write() as tx:
            await installation.put(tx, f"sync:{self._desk.ticket_link}", json.dumps(self._cursors))

    async def _load(self, page: Changes) -> None:
        reports = {kind: Report(kind) for kind in _KINDS}
        ledger, link = self._ledger, self._desk.ticket_link
        accounts = await self._load_customers(page, reports["customers"])
        people = [replace(one, account_id=accounts.get(one.account_id, one.account_id)) for one in page.contacts]
        tickets = [replace(one, account_id=accounts.get(one.account_id, one.account_id)) for one in page.tickets]
        theirs: list[Contact | Ticket] = [*page.contacts, *page.tickets]
        page.skipped += [Unusable(one.where, ERASED) for one in theirs if accounts.get(one.account_id) == ""]
        refused = {one.where for one in page.skipped}
        await load_contacts(ledger, [one for one in people if one.where not in refused], reports["contacts"], _silent)
        async with self._turns.read() as tx:
            rows = await _without_erased_contacts(tx, link, [one for one in tickets if one.where not in refused])
        await self._follow_redactions(tickets)
        await load_tickets(ledger, rows, reports["tickets"], _silent)
        await load_articles(ledger, page.articles, reports["articles"], _silent)
        await self._remove(page)

        page.skipped += [one for report in reports.values() for one in report.skipped]
        skipped = {one.where: one.reason for one in page.skipped}
        self.done.skipped |= skipped
        self.done.notes += page.notes
        for kind, report in reports.items():
            self.done.counts[kind].update(added=report.added, updated=report.updated)
        self.done.counts["customers"]["added"] += reports["tickets"].customers_created
        self._read.update(page.versions)
        if stored := [one.ticket_id for one in tickets if one.where not in skipped]:
            async with self._turns.write() as tx:
                await synced.note_versions(tx, link, {ref: self._stamped(page.versions[ref]) for ref in stored})
        if page.cursors:
            await self._store(page.cursors)

    async def _load_customers(self, page: Changes, report: Report) -> dict[str, str]:
        """Returns the account ID here for each one that the page gives: empty for a customer who was erased."""
        async with self._turns.read() as tx:
            accounts = {one.account_id: await _known_as(tx, one) for one in page.companies}
        accounts |= {one.account_id: one.account_id for one in page.people}
        given = [*page.companies, *page.people]
        rows = {
            accounts[one.account_id] or one.where: replace(one, account_id=accounts[one.account_id])
            if accounts[one.account_id]
            else Unusable(one.where, ERASED)
            for one in given
        }
        await load_customers(self._ledger, list(rows.values()), report, _silent, self._zone)
        erased = {one.where for one in report.skipped if one.reason in (ERASED, ERASED_ADDRESS)}
        return accounts | {one.account_id: "" for one in given if one.where in erased}

    async def _follow_redactions(self, tickets: Sequence[Ticket]) -> None:
        """Before they are loaded, which replaces the words that tell what was redacted."""
        said = {one.ticket_id: [(None, one.problem), *((it.at, it.text) for it in one.conversation)] for one in tickets}
        marked = [ref for ref, texts in said.items() if any(redactions.MARK in text for _, text in texts)]
        async with self._turns.read() as tx:
            held = await synced.held(tx, self._desk.ticket_link, marked)
        for ticket in held:
            await redactions.follow(self._turns, ticket, said[ticket.ref], rescrub.refresh, by=self._by)

    async def _remove(self, page: Changes) -> None:
        async with self._turns.read() as tx:
            deleted = await synced.held(tx, self._desk.ticket_link, page.deleted_tickets)
            gone = set(page.deleted_articles)
            if page.all_articles is not None:
                gone |= set(await articles.ids(tx, f"{self._desk.name}:")) - page.all_articles
            users = await imports.bearers(tx, [id_alias(CONTACT + one) for one in page.deleted_users])
        await self._turns.each(deleted, partial(synced.empty_ticket, by=self._by))
        await self._turns.each([(alias, found[0].customer.key) for alias, found in users.items()], self._remove_user)
        self.done.counts["tickets"]["removed"] += len(deleted)
        self.done.counts["articles"]["removed"] += await remove_articles(self._ledger, gone)

    async def _remove_user(self, tx: Transaction, user: tuple[str, str]) -> None:
        """A customer is never erased from here: that can't be undone, and agents also delete users to tidy up."""
        alias, customer_key = user
        found = await contacts.bearing(tx, [alias], [customer_key])
        for _, contact in found:
            self.done.counts["contacts"]["removed"] += await synced.drop_contact(tx, contact.key, alias)
        if not found and (customer := await customers.get(tx, customer_key)) and not customer.domain:
            self.done.notes.append(
                f"The help desk has deleted the user who is {alias.removeprefix('id:')} here. If they asked to be "
                "forgotten, give that ID to `supportmind erase`."
            )


def _silent(done: int, total: int) -> None:
    """A page is too short for progress of its own."""


async def _known_as(tx: Transaction, company: Customer) -> str:
    """A company keeps its account ID when the help desk gives it another. A new one at an erased domain gets none."""
    given, lasting = id_alias(company.account_id), id_alias(CONTACT + company.contact_id)
    domains = [domain_alias(one) for one in company.details.get("domain", "").split(", ") if one]
    bearers = await imports.bearers(tx, [given, lasting, *domains])
    if given in bearers:
        return company.account_id
    if lasting in bearers:
        return bearers[lasting][0].customer.account_id
    return "" if await customers.erased(tx, set(domains) - bearers.keys()) else company.account_id


async def _without_erased_contacts(tx: Transaction, link: str, tickets: Sequence[Ticket]) -> list[Ticket | Unusable]:
    """What an erased person asked would bring their name back. A held ticket of theirs follows only its status."""
    marks = {one.ticket_id: {id_alias(CONTACT + one.contact_id), *map(email_alias, one.emails)} for one in tickets}
    erased = await customers.erased(tx, set().union(*marks.values()))
    erased -= (await imports.bearers(tx, erased)).keys()
    held = await synced.versions(tx, link, marks)

    def allowed(one: Ticket) -> Ticket | Unusable:
        if not (one.account_id and marks[one.ticket_id] & erased):
            return one
        if one.ticket_id not in held:
            return Unusable(one.where, ERASED_CONTACT)
        standing = Ticket(one.where, _STANDING, one.ticket_id, account_id=one.account_id, opened_at=one.opened_at)
        return replace(standing, status=one.status, resolved_at=one.resolved_at, assignee=one.assignee, url=one.url)

    return list(map(allowed, tickets))
