"""Answers from a customer's own record: the team's fields, and the people at a company."""

from collections.abc import Sequence

from bot.conversation.questions import Question
from bot.understand.fields import CONTACTS, DOMAIN
from memory.ledger import Transaction, contacts
from memory.values import Customer, Fact
from memory.values.identifiers import fold
from memory.values.people import Contact
from memory.values.phrasing import key_words

RECORD = "customer record"
MISSING = "Not on record."
MOST_CONTACTS, MOST_FIELDS = 6, 12

_CONTACTS_SEARCHED, _SHORTEST = 500, 4
_OF_ANY_CONTACT = frozenset(key_words("contact person email mail phone number address who what at on"))


async def fields_asked(tx: Transaction, question: Question, customer: Customer) -> list[Fact]:
    """Where no field answers the question, the agent sees what the record does have."""
    values = {DOMAIN: customer.domain, **dict(customer.fields)}
    found = [Fact(name, values[name] or MISSING, RECORD) for name in question.fields if name in values]
    if found and not (CONTACTS in question.fields and CONTACTS not in values):
        return found
    people = await contacts.of_customer(tx, customer.key, _CONTACTS_SEARCHED)
    meant = _meant(people, question) or (people if CONTACTS in question.fields else [])
    if found or meant:
        return [*found, *_listed(meant)]
    if CONTACTS in question.fields:
        return [Fact(CONTACTS, MISSING, RECORD)]
    others = [Fact(name, value) for name, value in customer.fields[:MOST_FIELDS]]
    return [Fact("", f"Their record has no such field.{' It has these:' if others else ''}", RECORD), *others]


async def reached_at(tx: Transaction, question: Question, customer: Customer, label: str, name: str) -> list[Fact]:
    """The `phone` or `email` of the contact who is asked about, or else the customer's own, or else their contacts'."""
    own, people = getattr(customer, name), await contacts.of_customer(tx, customer.key, _CONTACTS_SEARCHED)
    meant = _meant(people, question) or ([] if own else [one for one in people if getattr(one, name)])
    return _listed(meant) or [Fact(label, own or MISSING, RECORD)]


def _meant(people: Sequence[Contact], question: Question) -> list[Contact]:
    """Those whose name or role has the most of the question's words."""
    words = set(key_words(fold(question.text))) - _OF_ANY_CONTACT
    shared = {one: sum(_describes(word, one) for word in words) for one in people}
    most = max(shared.values(), default=0)
    return [one for one in people if most and shared[one] == most]


def _describes(word: str, contact: Contact) -> bool:
    """A role is often shortened: "admin" for the administrator, "tech" for the technical lead."""
    role = key_words(fold(contact.role))
    is_short_for = len(word) >= _SHORTEST and any(one.startswith(word) for one in role)
    return is_short_for or word in (*role, *key_words(fold(contact.name)))


def _listed(people: Sequence[Contact]) -> list[Fact]:
    found = [
        Fact("Contact", " · ".join(filter(None, [one.name, one.role, one.email, one.phone])), RECORD)
        for one in people[:MOST_CONTACTS]
    ]
    return [*found, Fact("", "There are more. Ask for one by name or role.")] if people[MOST_CONTACTS:] else found
