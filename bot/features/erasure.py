"""Erasing a customer, or one of their contacts alone: who is meant, what would go, and the request itself."""

from dataclasses import dataclass
from datetime import timedelta

from bot.desk import Refusal
from bot.understand.identity import one_person
from memory.ledger import Ledger, contacts, customers
from memory.ledger.posts import Post
from memory.privacy import erasure
from memory.privacy.erasure import Preview, Receipt, job
from memory.values import Customer, identifiers
from memory.values.people import Contact


@dataclass(frozen=True)
class Status:
    """`refused` are the posts that Slack would not delete."""

    receipt: Receipt
    refused: tuple[Post, ...]


async def meant(ledger: Ledger, text: str) -> Customer | Contact | Receipt:
    """The customer or contact whom `text` names beyond doubt, or the erasure that they have already had.

    There is no undo, so part of a name is refused even if only one customer bears it. Erasing a namesake would
    otherwise be a repeated command away.
    """
    async with ledger.read() as tx:
        receipt = await erasure.earlier(tx, text) if text.strip() else None
        if receipt and not await customers.by_account_id(tx, text):
            if living := await customers.named(tx, text):
                raise Refusal(f"An erased customer had that too. To erase {living[0].label}, give their account ID.")
            if people := await contacts.named(tx, text):
                raise Refusal(f"Someone who was erased had that too. To erase {people[0].label}, give {people[0].key}.")
            return receipt
        customer = await one_person(tx, text)
        if isinstance(customer, Contact):
            if not _is_whole(text, customer):
                raise Refusal(
                    f"Part of a name isn't enough for an erasure. If you mean {customer.label}, give all of it."
                )
            return customer
        by_name = not (await customers.by_account_id(tx, text) or "@" in text or any(map(str.isdigit, text)))
    if by_name and sorted(identifiers.name_words(text)) != sorted(identifiers.name_words(customer.name)):
        raise Refusal(f"Part of a name isn't enough for an erasure. If you mean {customer.label}, give the account ID.")
    return customer


async def preview(ledger: Ledger, customer: Customer | Contact) -> Preview:
    async with ledger.read() as tx:
        return await erasure.preview(tx, customer.key)


async def erase(
    ledger: Ledger,
    key: str,
    *,
    by: str,
    tell: str = "",
    head_start: timedelta = timedelta(),
    typed_id: str | None = None,
) -> None:
    """Once this returns, nothing finds the customer, and the rest follows whatever happens to this process.

    `typed_id` is what was typed to confirm, where one was asked for.
    """
    async with ledger.write() as tx:
        customer = await customers.get(tx, key) or await contacts.get(tx, key)
        if customer is None:
            raise Refusal("That customer has just been erased, or merged into another. Look them up again.")
        if typed_id is not None and identifiers.id_key(typed_id) != identifiers.id_key(to_type(customer)):
            raise Refusal(f"Type {to_type(customer)} to erase them, or cancel.", field="account_id")
        await erasure.begin(tx, key, by=by, tell=tell, head_start=head_start)


def to_type(who: Customer | Contact) -> str:
    """What confirms their erasure."""
    return who.label if isinstance(who, Contact) else who.account_id


async def status(ledger: Ledger, reference: str) -> Status | None:
    async with ledger.read() as tx:
        found = await erasure.receipt.get(tx, reference)
        return Status(found, (await job.in_slack(tx, found)).refused) if found else None


async def retry(ledger: Ledger, receipt: Receipt) -> Status:
    """Ask Slack again for what it refused. Returns how things stood before."""
    async with ledger.read() as tx:
        refused = (await job.in_slack(tx, receipt)).refused
    await job.try_again(ledger, receipt.reference)
    return Status(receipt, refused)


def _is_whole(text: str, contact: Contact) -> bool:
    by_name = not ("@" in text or any(map(str.isdigit, text)))
    return not by_name or sorted(identifiers.name_words(text)) == sorted(identifiers.name_words(contact.name))
