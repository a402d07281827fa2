"""Bringing the directory up to a source of customers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from functools import lru_cache
from itertools import starmap
from typing import Any

from memory.ledger import Ledger, Transaction, customers, fields, fixes, imports, new_id, tickets
from memory.ledger.imports import Known
from memory.ledger.pacing import Turns, batches
from memory.ledger.rows import clean
from memory.privacy.erasure import remnants
from memory.values import Customer, identifiers
from seed import values
from seed.faults import ERASED, ERASED_ADDRESS, MERGED, Unusable
from seed.report import Progress, Report

BATCH = 200
CONTACT = "contact-"

_clean = lru_cache(maxsize=4096)(clean)  # Cities, plans and routers repeat.
_clean_field = lru_cache(maxsize=4096)(fields.clean_field)
_ADDRESSES = ("phone", "email", "domain")


@dataclass(frozen=True)
class _Given:
    """A row with its masking and its phone numbers worked out, which is too slow to do inside a turn."""

    row: values.Customer
    details: Mapping[str, str]
    alias: str
    aliases: frozenset[str]
    fields: Mapping[str, str]

    @property
    def reachable_at(self) -> list[str]:
        return self.contact + sorted(alias for alias in self.aliases if alias.startswith(("mail:", "tel:")))

    @property
    def contact(self) -> list[str]:
        return [identifiers.id_alias(CONTACT + self.row.contact_id)] if self.row.contact_id else []


async def load_customers(
    ledger: Ledger, rows: values.Source[values.Customer], report: Report, progress: Progress, zone: tzinfo
) -> None:
    turns = Turns.at(ledger, dry_run=report.dry_run)
    async with ledger.read() as tx:
        has_contacts = await imports.has_contacts(tx)
    for batch in batches(rows, BATCH):
        report.skipped += [row for row in batch if isinstance(row, Unusable)]
        given = [_prepare(row, ledger.region) for row in batch if not isinstance(row, Unusable)]
        async with ledger.read() as tx:
            to_mask = await imports.naming_someone(tx, {text for one in given for text in one.row.preferences or ()})
        async with turns.write() as tx:
            step = _Batch(tx, report, datetime.now(zone).date())
            await step.look_up(given, has_contacts=has_contacts)
            await step.save(given, to_mask)
            renamed = await imports.with_tickets(tx, step.renamed)
        await turns.each(renamed, _scrub_fixes)
        report.memories += len(renamed)
        report.rows += len(batch)
        progress(report.rows, len(rows))


def _prepare(row: values.Customer, region: str) -> _Given:
    details = {name: value if name in _ADDRESSES else _clean(value) for name, value in row.details.items()}
    finding: dict[str, Any] = {name: details.get(name, "") for name in ("name", *_ADDRESSES)}
    named = Customer("", row.account_id, **finding)
    aliases = frozenset(identifiers.aliases_of(named, region))
    if named.phone and not any(alias.startswith("tel:") for alias in aliases):
        warning = f"its phone is not a possible number in {region} (SUPPORTMIND_PHONE_REGION), so it won't find them"
        row = replace(row, warnings=(*row.warnings, warning))
    return _Given(row, details, identifiers.id_alias(row.account_id), aliases, dict(starmap(_clean_field, row.fields)))


async def _scrub_fixes(tx: Transaction, key: str) -> None:
    """Tickets that came before the customer's name was known may have carried it into the playbook."""
    for ticket in await tickets.of_subject(tx, key):
        await fixes.scrub_again(tx, ticket)


class _Batch:
    def __init__(self, tx: Transaction, report: Report, today: date) -> None:
        self._tx, self._report, self._today = tx, report, today
        # Keys that start alike lie together in the indexes, which keeps a big import's writes local.
        self._key_start = new_id()[:6]
        self._taken: set[str] = set()
        self.renamed: list[str] = []

    async def look_up(self, given: Sequence[_Given], *, has_contacts: bool) -> None:
        ids = [one.alias for one in given]
        addresses = [alias for one in given for alias in one.reachable_at]
        self._bearers = await imports.bearers(self._tx, ids)
        if has_contacts:
            self._bearers |= await imports.bearers(self._tx, addresses, only_contacts=True)
        self._has_erased = await imports.has_erased(self._tx)
        self._erased = await customers.erased(self._tx, ids + addresses) if self._has_erased else set()
        self._field_names = {name.casefold(): name for name in (await fields.get(self._tx)).names}
        keys = {known.customer.key for found in self._bearers.values() for known in found}
        self._merged = await imports.merged_ids(self._tx, keys)
        self._aliases = await imports.aliases_by_customer(self._tx, keys)

    async def save(self, given: Sequence[_Given], to_mask: set[str]) -> None:
        kept: list[tuple[_Given, Customer | None, Customer, dict[str, bool]]] = []
        for row in given:
            before = self._own_record(row)
            if reason := self._refusal(row, before):
                self._report.skip(row.row.where, reason)
                continue
            before = before or self._contact(row)
            one = await self._as_stored(row, before) if row.fields else row
            after = self._updated(one, before)
            kept.append((one, before, after, self._aliases_for(one, after)))
        changed = {
            after.key: (after, aliases)
            for _, before, after, aliases in kept
            if before != after or aliases != self._aliases.get(after.key)
        }
        if not self._report.dry_run:
            await imports.save_customers(self._tx, list(changed.values()))
            if names := [name for one, *_ in kept for name in one.fields]:
                await fields.add_names(self._tx, names)
            self.renamed += [after.key for _, before, after, _ in kept if before and before.name != after.name]
        wanted = {after.key: one.row.preferences for one, _, after, _ in kept if one.row.preferences is not None}
        restyled = await imports.set_preferences(self._tx, wanted, to_mask, dry_run=self._report.dry_run)
        for one, before, after, _ in kept:
            self._report.count(new=before is None, changed=after.key in changed or after.key in restyled)
            self._report.warn(one.row.where, *one.row.warnings)

    async def _as_stored(self, one: _Given, before: Customer | None) -> _Given:
        """A field keeps the spelling of its name that came first, and names nobody who was erased."""
        said = {}
        if self._has_erased:
            said = await remnants.masked(self._tx, one.fields.values(), before.key if before else None)
        own = {self._field_names.get(name.casefold(), name): said.get(text, text) for name, text in one.fields.items()}
        return replace(one, fields=own)

    def _own_record(self, one: _Given) -> Customer | None:
        found = (known.customer for known in self._bearers.get(one.alias, ()))
        return next((customer for customer in found if identifiers.id_alias(customer.account_id) == one.alias), None)

    def _refusal(self, one: _Given, own: Customer | None) -> str:
        if one.alias in self._erased:
            return ERASED
        if own:
            return ""
        for known in self._bearers.get(one.alias, ()):
            if identifiers.id_key(one.row.account_id) in self._merged.get(known.customer.key, ()):
                return f"{MERGED} {known.customer.account_id}"
        return ERASED_ADDRESS if self._erased.intersection(one.reachable_at) else ""

    def _contact(self, one: _Given) -> Customer | None:
        """The record that this person's tickets made before their account was known."""

        def could_be(known: Known) -> bool:
            words = set(identifiers.name_words(known.customer.name))
            same_name = not words or bool(words.intersection(identifiers.name_words(one.details.get("name", ""))))
            return known.is_contact and same_name and known.customer.key not in self._taken

        found = (known for alias in one.reachable_at for known in self._bearers.get(alias, ()))
        return next((known.customer for known in found if could_be(known)), None)

    def _updated(self, one: _Given, before: Customer | None) -> Customer:
        base = before or Customer(self._key_start + new_id()[6:], "")
        self._taken.add(base.key)
        record: dict[str, Any] = vars(base) | dict(one.details) | {"account_id": one.row.account_id}
        # A blank must not take away a name, or a detail that came from a merged record.
        for name in one.details if base.key in self._merged else ["name"]:
            record[name] = record[name] or getattr(base, name)
        if "status" in one.details:
            since = base.status_on if record["status"].casefold() == base.status.casefold() else self._today
            record["status_on"] = (one.row.status_on or since) if record["status"] else None
        record["fields"] = tuple((name, value) for name, value in {**dict(base.fields), **one.fields}.items() if value)
        return Customer(**record)

    def _aliases_for(self, one: _Given, customer: Customer) -> dict[str, bool]:
        """Further IDs follow the file. Those from a merge or a help desk are not the file's to take away."""
        earlier = self._aliases.get(customer.key, {})
        keeps_all = one.row.other_ids is None or customer.key in self._merged
        extra = [
            value
            for value, is_extra in earlier.items()
            if (is_extra and keeps_all) or value.startswith(f"id:{CONTACT}")
        ]
        extra += [*one.contact, *map(identifiers.id_alias, one.row.other_ids or ())]
        as_given = all(getattr(customer, name) == one.details.get(name, "") for name in ("name", *_ADDRESSES))
        own = one.aliases if as_given else identifiers.aliases_of(customer, self._tx.region)
        from_merge = {value: True for value in extra if customer.key in self._merged}
        return dict.fromkeys(extra, True) | dict.fromkeys(own, False) | from_merge
