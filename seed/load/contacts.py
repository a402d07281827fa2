"""Bringing the customers' contacts up to a source of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from memory.ledger import Ledger, Transaction, contacts, customers, fixes, imports, new_id, tickets
from memory.ledger.pacing import Turns, batches
from memory.ledger.rows import clean
from memory.values import identifiers
from memory.values.people import Contact
from seed import values
from seed.faults import ERASED, ERASED_CONTACT, Unusable
from seed.load.customers import BATCH, CONTACT
from seed.report import Progress, Report


@dataclass(frozen=True)
class _Given:
    """A row with its masking and its phone numbers worked out, which is too slow to do inside a turn."""

    row: values.Contact
    details: Mapping[str, str]
    contact: Contact
    aliases: frozenset[str]

    @property
    def account(self) -> str:
        return identifiers.id_alias(self.row.account_id)

    @property
    def clues(self) -> list[str]:
        """What may find their record, surest first. Colleagues share a phone, so that is the last resort."""
        words = identifiers.name_words(self.contact.name)
        name = [identifiers.name_alias(words)] if len(words) > 1 else list(map(identifiers.contact_part_alias, words))
        return [*self.of_kind("id:"), *self.of_kind("mail:"), *name] or self.of_kind("tel:")

    def of_kind(self, kind: str) -> list[str]:
        return sorted(alias for alias in self.aliases if alias.startswith(kind))


async def load_contacts(
    ledger: Ledger, rows: values.Source[values.Contact], report: Report, progress: Progress
) -> None:
    """A contact whom the source no longer lists stays."""
    turns, taken, renamed = Turns.at(ledger, dry_run=report.dry_run), set[str](), set[str]()
    for batch in batches(rows, BATCH):
        report.skipped += [row for row in batch if isinstance(row, Unusable)]
        given = [_prepare(row, ledger.region) for row in batch if not isinstance(row, Unusable)]
        async with turns.write() as tx:
            renamed.update(await imports.with_tickets(tx, await _save(tx, given, report, taken)))
        report.rows += len(batch)
        progress(report.rows, len(rows))
    async with turns.read() as tx:
        theirs = [ticket for key in sorted(renamed) for ticket in await tickets.of_subject(tx, key)]
    # Tickets that came before a name was known may have carried it into the playbook.
    await turns.each(theirs, fixes.scrub_again)


def _prepare(row: values.Contact, region: str) -> _Given:
    details = {name: value if name in ("phone", "email") else clean(value) for name, value in row.details.items()}
    contact = Contact("", "", **details)
    own_id = [identifiers.id_alias(CONTACT + row.contact_id)] if row.contact_id else []
    return _Given(row, details, contact, frozenset([*identifiers.contact_aliases(contact, region), *own_id]))


async def _save(tx: Transaction, given: Sequence[_Given], report: Report, taken: set[str]) -> set[str]:
    """Returns the keys of the customers who have a new name among their contacts. `taken` are earlier rows' records."""
    accounts = {
        alias: found[0].customer.key
        for alias, found in (await imports.bearers(tx, {one.account for one in given})).items()
    }
    bearers: dict[tuple[str, str], list[Contact]] = defaultdict(list)
    for alias, contact in await contacts.bearing(
        tx, {alias for one in given for alias in one.clues}, set(accounts.values())
    ):
        bearers[contact.account_key, alias].append(contact)
    held = await imports.aliases_by_customer(tx, {one.key for found in bearers.values() for one in found})
    suspects = {one.account for one in given} | {
        mark for one in given for mark in _marks(one, accounts.get(one.account, ""))
    }
    erased = await customers.erased(tx, suspects) if await imports.has_erased(tx) else set()
    changed, renamed, key_start = [], set(), new_id()[:6]
    for one in given:
        if (account := accounts.get(one.account)) is None:
            unknown = f"no customer has the ID {one.row.account_id}; import the customers first"
            report.skip(one.row.where, ERASED if one.account in erased else unknown)
            continue
        before = next(
            (found for alias in one.clues for found in bearers[account, alias] if found.key not in taken), None
        )
        if before is None and erased.intersection(_marks(one, account)):
            report.skip(one.row.where, ERASED_CONTACT)
            continue
        after = replace(before or Contact(key_start + new_id()[6:], account), **one.details)
        taken.add(after.key)
        as_given = replace(after, key="", account_key="") == one.contact
        aliases = one.aliases if as_given else {*identifiers.contact_aliases(after, tx.region), *one.of_kind("id:")}
        aliases = {*aliases, *(alias for alias in held.get(after.key, ()) if alias.startswith("id:"))}
        if is_changed := before != after or aliases != held[after.key].keys():
            changed.append((after, aliases))
            renamed.update([account] if before is None or before.name != after.name else [])
        report.count(new=before is None, changed=is_changed)
        report.warn(one.row.where, *one.row.warnings)
    if report.dry_run:
        return set()
    await contacts.save(tx, changed, by=imports.AUTHOR)
    return renamed


def _marks(one: _Given, account_key: str) -> list[str]:
    """What an erasure of this person would have left a tombstone for."""
    reached = one.of_kind("mail:") or one.of_kind("tel:") or [contacts.name_mark(account_key, one.contact.name)]
    return [*one.of_kind("id:"), *reached]
