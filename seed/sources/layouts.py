"""Which column is which: the plain layouts, the help desks' names for the same things, and `--map`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rapidfuzz import process

from seed.faults import BadFile, quoted
from seed.sources.text import keyword

_ACCOUNT = (
    "account id, account number, account no, account, acct id, acct no, a/c no, customer number, customer no,"
    " customer code, cust id, subscriber id, subscriber number, subscriber no"
)
_PHONE = (
    "phone number, phone no, phones, mobile, mobile number, mobile no, mobile phone, contact number, contact no,"
    " telephone, work phone"
)
_ROUTER = "router model, cpe, cpe model, ont model, device model, cf router, custom fields cf router"
_FURTHER_IDS = "other ids, pppoe, pppoe user, pppoe username, pppoe id, pppoe login"

# Each field's other names, best first. The field's own name comes before them all.
CUSTOMER_FIELDS = {
    "customer_id": f"{_ACCOUNT}, external id, unique external id, id",
    "name": "customer name, full name, subscriber name, contact name",
    "first_name": "given name",
    "last_name": "surname, family name",
    "phone": f"{_PHONE}, alternate phone, alt phone, phone 2",
    "email": "email address, email id, emails, mail",
    "city": "town",
    "area": "locality, neighbourhood, neighborhood",
    "plan": "plan name, package, tariff",
    "router": _ROUTER,
    "preferences": "preference",
    "status": "account status",
    "status_date": "status since, status at, status as of, status changed, status changed at",
    "other_id": _FURTHER_IDS,
    "contact_id": "requester id, id",
}
TICKET_FIELDS = {
    "ticket_id": "ticket number, ticket no, ticket, case id, case number, issue key, display id, id",
    "customer_id": _ACCOUNT,
    "other_id": f"{_FURTHER_IDS}, requester external id, requester unique external id",
    "contact_id": "requester id, reporter id",
    "name": "customer name, requester name, full name, requester, reporter",
    "phone": f"customer phone, requester phone, requester mobile, {_PHONE}",
    "email": "customer email, requester email, email address, email id, sender email",
    "opened_at": "opened, opened on, created at, created time, created, created on, created date, date",
    "resolved_at": "solved at, dates solved at, resolved time, stats resolved at, resolved, closed at, closed time",
    "subject": "title, summary",
    "description": "description text, problem, details, description html",
    "resolution": "solution, fix, resolution notes, resolution note, close notes",
    "comment": "comments",
    "status": "ticket status",
    "router": _ROUTER,
    "area": "locality",
    "promise": "",
    "promise_due": "promise due date",
    "promise_state": "promise status",
    "promise_owner": "",
}


@dataclass
class Layout:
    """The fields of one kind of file. `needs` holds groups of fields, of each of which a file must have one."""

    kind: str
    fields: Mapping[str, str]
    needs: Sequence[Sequence[str]]
    mapped: Sequence[tuple[str, str]] = ()
    _names: dict[str, list[tuple[str, int]]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for rank, (name, column) in enumerate(self.mapped):
            self._names.setdefault(keyword(column), []).append((name, rank))
        taken = {name for name, _ in self.mapped} - {"other_id"}
        spoken_for = set(self._names)
        for name, others in self.fields.items():
            for rank, other in enumerate(map(keyword, [name, *others.split(", ")]), len(self.mapped)):
                if name not in taken and other not in spoken_for:
                    self._names.setdefault(other, []).append((name, rank))
        self._names.pop("", None)

    def match(self, header: Sequence[str]) -> dict[str, list[int]]:
        """Each field's columns in this header, best first."""
        found = [
            (rank, index, name)
            for index, column in enumerate(header)
            # Zendesk writes a custom field as "Router [list]", Jira as "Custom field (Router)".
            for name, rank in self._names.get(keyword(column[:200]))
            or self._names.get(keyword(re.sub(r"\[\w+\]\s*$|^Custom field", "", column[:200])), [])
        ]
        columns: dict[str, list[int]] = {}
        for _, index, name in sorted(found):
            columns.setdefault(name, []).append(index)
        return columns

    def fit(self, header: Sequence[str]) -> tuple[bool, int]:
        """How well a row would do as the header; greater is better."""
        found = self.match(header)
        return all(found.keys() & group for group in self.needs), len(found)

    def check(self, header: Sequence[str]) -> None:
        """Raises BadFile, with the flag that mends it, unless the header has what this kind of file needs."""
        columns = [column for column in header if column]
        has = f"The file's columns are: {', '.join(quoted(column) for column in columns[:40])}."
        for name, column in self.mapped:
            if keyword(column) not in map(keyword, columns):
                raise BadFile(f"--map {name}={column}: there is no column {quoted(column)}. {has}")
        found = self.match(header)
        ticket_columns = {"ticketid", "issuekey", "subject"} & set(map(keyword, columns))
        if self.kind == "customers" and ticket_columns and not self.mapped:
            raise BadFile(f"This looks like a file of tickets: use `supportmind import tickets`. {has}")
        for group in self.needs:
            if not found.keys() & group:
                raise BadFile(
                    f'There is no column for {" or ".join(group)}. {has} Name it with --map "{group[0]}=COLUMN".'
                )


def customers(maps: Iterable[str] = ()) -> Layout:
    """The layout of a file of customers, with the user's `FIELD=COLUMN` pairs."""
    return Layout("customers", CUSTOMER_FIELDS, [["customer_id"]], _pairs(maps, CUSTOMER_FIELDS))


def tickets(maps: Iterable[str] = ()) -> Layout:
    """The layout of a file of tickets, with the user's `FIELD=COLUMN` pairs."""
    needs = [
        ["ticket_id"],
        ["customer_id", "phone", "email", "other_id", "contact_id"],
        ["description", "subject", "resolution"],
    ]
    return Layout("tickets", TICKET_FIELDS, needs, _pairs(maps, TICKET_FIELDS))


def _pairs(maps: Iterable[str], fields: Mapping[str, str]) -> list[tuple[str, str]]:
    names = {keyword(name): name for name in fields}
    pairs = []
    for pair in (pair for text in maps for pair in re.split(r",(?=[^,=]+=)", text)):
        left, _, right = (side.strip() for side in pair.partition("="))
        if not left or not right:
            raise BadFile(f"--map takes FIELD=COLUMN, not {quoted(pair)}. The fields are: {', '.join(fields)}.")
        if keyword(left) not in names and keyword(right) in names:
            left, right = right, left
        if keyword(left) not in names:
            near = process.extractOne(left.lower(), list(fields), score_cutoff=80)
            hint = f" Did you mean {near[0]}?" if near else ""
            raise BadFile(f"--map: there is no field {quoted(left)}.{hint} The fields are: {', '.join(fields)}.")
        pairs.append((names[keyword(left)], right))
    return pairs
