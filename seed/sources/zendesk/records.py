"""Zendesk's records as the loaders' values. Each function raises BadRow for one that can't be used."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from memory.ledger.fields import MOST_FIELDS
from seed.faults import BadRow
from seed.sources import cells, comments, helpdesks, layouts
from seed.sources.api import Json
from seed.sources.articles import Article
from seed.sources.files import Record
from seed.sources.text import cell, one_line
from seed.values import Contact, Customer, Ticket

NAME = "zendesk"
_PURGED = "Permanently Deleted User"
_MERGED = "Duplicate: merged into another ticket"
_FIELDS = frozenset({"subject", "description", "comment", "status", "resolved_at", "assignee", "url"})
_CUSTOMERS, _COMMENTS = layouts.customers(), layouts.Layout("comments")


def moment(value: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(value)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def is_end_user(user: Json) -> bool:
    return user.get("role") == "end-user" and user.get("active") is not False and user.get("name") != _PURGED


def is_deleted(ticket: Json) -> bool:
    return ticket.get("status") == "deleted" or "SCRUBBED" in (ticket.get("subject"), ticket.get("description"))


def company(organization: Json) -> Customer:
    warnings: list[str] = []
    details, fields = _custom(organization.get("organization_fields"), warnings)
    details["name"] = cells.label(cell(organization.get("name")), "name", warnings)
    if domains := cells.domains([cell(one) for one in organization.get("domain_names") or ()], warnings):
        details["domain"] = ", ".join(domains)
    where, own_id = f"organization {organization['id']}", f"org-{organization['id']}"
    return Customer(where, _account_id(organization), details, None, None, None, own_id, tuple(warnings), fields)


def person(user: Json) -> Customer:
    """Someone who has an external ID and no organization."""
    warnings: list[str] = []
    details, fields = _custom(user.get("user_fields"), warnings)
    details |= _details(user, warnings)
    where, own_id = f"user {user['id']}", str(user["id"])
    return Customer(where, _external_id(user), details, None, None, None, own_id, tuple(warnings), fields)


def contact(user: Json, organization: Json) -> Contact:
    warnings: list[str] = []
    details = _details(user, warnings)
    return Contact(f"user {user['id']}", _account_id(organization), details, str(user["id"]), tuple(warnings))


def ticket(
    given: Json, said: Sequence[Json], users: Mapping[int, Json], organization: Json | None, link: str, product: str
) -> Ticket:
    """`product` is the ID of the custom field that holds it, if one does."""
    where, requester = f"ticket {given['id']}", users.get(given.get("requester_id") or 0, {})
    if requester.get("role") in ("agent", "admin") and not organization:
        raise BadRow("its requester is on the team, and it has no organization")
    if not (organization or given.get("requester_id")):
        raise BadRow("it has no requester")
    warnings: list[str] = []
    flat, listed = helpdesks.flattened(given | {"comments": [_comment(one, users) for one in said]})
    each = [Record(where, list(one.values()), _COMMENTS.match(tuple(one))) for one in listed]
    conversation = comments.conversation(Record(where, (), layouts.Match({}), each), moment, warnings)
    subject = one_line(cells.text(cell(flat.get("subject")), "subject", warnings))
    description = cells.text(cell(flat.get("description")), "description", warnings)
    status = layouts.meaning("status", cell(flat.get("status")))
    requester = requester if is_end_user(requester) else {}
    details = _details(requester, [])
    return Ticket(
        where,
        (_FIELDS | {"router"}) if product else _FIELDS,
        str(given["id"]),
        account_id=_account_id(organization) if organization else _person_id(requester),
        phones=(details["phone"],) if "phone" in details else (),
        emails=(details["email"],) if "email" in details else (),
        contact_id=cell(given.get("requester_id")),
        name=details.get("name", ""),
        opened_at=moment(given.get("created_at")),
        # A ticket has no time of solving, and `updated_at` moves again when Zendesk closes it days later.
        resolved_at=conversation[-1].at if status == "solved" and conversation else None,
        problem=description if description.startswith(subject) else f"{subject}\n{description}".strip(),
        conversation=tuple(one for one in conversation if one.text.split() != description.split()),
        resolution=_MERGED if "closed_by_merge" in (given.get("tags") or ()) else "",
        status=status,
        assignee=cells.label(cell(users.get(given.get("assignee_id") or 0, {}).get("name")), "assignee", warnings),
        url=f"{link}{given['id']}",
        router=cells.label(cell(flat.get(f"custom_fields.{product}")), "product", warnings),
        warnings=tuple(warnings),
    )


def article_id(given: Json) -> str:
    return f"{NAME}:{given['id']}"


def article(given: Json) -> Article:
    title, body, url = (cell(given.get(key)) for key in ("title", "body", "html_url"))
    return Article(f"article {given['id']}", article_id(given), title, body, url, moment(given.get("updated_at")))


def _comment(said: Json, users: Mapping[int, Json]) -> Json:
    is_automatic = said.get("author_id") == -1 or (said.get("via") or {}).get("channel") == "rule"
    return said | {"author_role": "system" if is_automatic else users.get(said.get("author_id") or 0, {}).get("role")}


def _external_id(record: Json) -> str:
    return cells.identifier(cell(record.get("external_id")), "external_id")


def _account_id(organization: Json) -> str:
    return _external_id(organization) or f"org-{organization['id']}"


def _person_id(user: Json) -> str:
    """A contact's external ID is no account's."""
    return "" if user.get("organization_id") else _external_id(user)


def _details(user: Json, warnings: list[str]) -> dict[str, str]:
    """Without the blanks, which would wipe out what a file of customers gave."""
    email = cell(user.get("email"))
    found = {
        "name": cells.label(cell(user.get("name")), "name", warnings),
        "email": ", ".join(cells.emails([email] if email else [], warnings)),
        "phone": cells.label(cell(user.get("phone")), "phone", warnings),
    }
    return {name: value for name, value in found.items() if value}


def _custom(given: Json | None, warnings: list[str]) -> tuple[dict[str, str], tuple[tuple[str, str], ...]]:
    """Custom fields: those that every customer has here, such as the plan, and then the team's own."""
    values = {
        key.replace("_", " ").capitalize()[:60]: cells.label(_shown(value), key, warnings)
        for key, value in list((given or {}).items())[:MOST_FIELDS]
    }
    names = list(values)
    columns = _CUSTOMERS.match(names).columns
    usual = {name: names[columns[name][0]] for name in ("city", "area", "plan", "router", "status") if name in columns}
    own = tuple((name, value) for name, value in values.items() if name not in usual.values())
    return {name: values[key] for name, key in usual.items() if values[key]}, own


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    return ("yes" if value else "no") if isinstance(value, bool) else cell(value).removesuffix("T00:00:00+00:00")
