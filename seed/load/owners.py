"""Whose ticket a row is: by account ID, else by a further ID, e-mail, phone, the help desk's contact or a domain."""

from collections.abc import Sequence

from memory.ledger import Transaction, customers, imports, new_id
from memory.values import Customer, identifiers
from seed.faults import ERASED, BadRow
from seed.load.customers import CONTACT
from seed.values import Ticket

MOST_ZEROS = 10


def clues(row: Ticket, region: str) -> list[str]:
    """The aliases that may find the row's customer, surest first.

    An account ID stands alone: two accounts may share a phone, and their histories must not mix.
    """
    if row.account_id:
        ids = [row.account_id]
        emails = ids if "@" in row.account_id else []
        phones = [] if any(map(str.isalpha, row.account_id)) else ids
    else:
        ids, emails, phones = list(row.other_ids), list(row.emails), list(row.phones)
    found = [*map(identifiers.id_alias, ids), *map(identifiers.email_alias, emails)]
    found += filter(None, (identifiers.phone_alias(phone, region) for phone in phones))
    return [*found, identifiers.id_alias(CONTACT + row.contact_id)] if row.contact_id and not row.account_id else found


async def find(tx: Transaction, row: Ticket) -> Customer | None:
    """None for someone new. Raises BadRow for someone erased, and where the row could be several customers'."""
    aliases = clues(row, tx.region)
    if not aliases:
        raise BadRow(f"it has no customer_id or e-mail, and its phone is not a possible number in {tx.region}")
    bearers = await imports.bearers(tx, aliases)
    # A new account ID is checked with its phone and e-mail, which would otherwise be stored again.
    details = [] if bearers else identifiers.aliases_of(newcomer(row), tx.region)
    suspects = [*aliases, *(alias for alias in details if alias.startswith(("mail:", "tel:")))]
    erased = await customers.erased(tx, [*suspects, f"ticket:{identifiers.id_key(row.ticket_id)}"])
    if erased - (set(aliases[1:]) if aliases[0].startswith("id:") and aliases[0] in bearers else set()):
        raise BadRow(ERASED)
    candidates: set[Customer] = set()
    for alias in aliases:
        found = {known.customer for known in bearers.get(alias, ())}
        found = {one for one in found if identifiers.id_alias(one.account_id) == alias} or found
        candidates = (candidates & found or candidates) if candidates else found
    if not (candidates or row.account_id):
        candidates = await _at_domain(tx, row.emails)
    if len(candidates) > 1:
        some = ", ".join(sorted(one.account_id for one in candidates)[:3])
        raise BadRow(f"it could belong to several customers ({some}); give it a customer_id")
    return next(iter(candidates), None)


async def _at_domain(tx: Transaction, emails: Sequence[str]) -> set[Customer]:
    """The companies that an unknown sender writes from."""
    domains = [alias for email in emails for alias in identifiers.domain_readings(email.rpartition("@")[2])]
    bearers = await imports.bearers(tx, domains)
    if domains and not bearers and await customers.erased(tx, domains):
        raise BadRow(ERASED)
    return next(({known.customer for known in bearers[alias]} for alias in domains if alias in bearers), set())


async def with_leading_zeros(tx: Transaction, account_id: str) -> Customer | None:
    """The customer whose ID a spreadsheet would turn into this number."""
    if not account_id.isdecimal():
        return None
    padded = [identifiers.id_alias("0" * count + account_id) for count in range(1, MOST_ZEROS + 1)]
    return next((known.customer for found in (await imports.bearers(tx, padded)).values() for known in found), None)


def newcomer(row: Ticket) -> Customer:
    """A record for someone whom the directory doesn't have, from what the row says of them."""
    contact = [CONTACT + row.contact_id] if row.contact_id else []
    account_id = row.account_id or (*row.other_ids, *contact, *row.emails, *row.phones)[0]
    name = "" if "@" in row.name else row.name
    return Customer(new_id(), account_id, name, ", ".join(row.phones), ", ".join(row.emails), area=row.area)


async def add(tx: Transaction, row: Ticket) -> Customer:
    customer = newcomer(row)
    by = imports.AUTHOR if row.account_id else imports.CONTACT_AUTHOR
    await customers.save(tx, customer, by=by, other_ids=row.other_ids)
    return customer


async def remember_contact(tx: Transaction, row: Ticket, customer: Customer) -> None:
    """So that the requester's number finds their tickets that have no address, and their address finds the customer."""
    if row.account_id or not (row.contact_id or row.other_ids):
        return
    aliases = [identifiers.id_alias(CONTACT + row.contact_id)] if row.contact_id else []
    aliases += map(identifiers.email_alias, row.emails)
    borne = await imports.bearers(tx, aliases)
    unknown = {alias for alias in aliases if alias not in borne}
    for alias in unknown - await customers.erased(tx, unknown) if unknown else ():
        await imports.add_alias(tx, customer.key, alias)
