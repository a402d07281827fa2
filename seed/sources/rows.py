"""Customers and tickets from a file's records, in whichever format."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import Generic, TypeVar
from zoneinfo import ZoneInfo

from bot.understand.closings import Closing, closing
from memory.ledger.fields import MOST_FIELDS
from memory.values import PromiseState
from memory.values.identifiers import id_key
from seed.faults import DELETED, SCRUBBED, BadFile, BadRow, Unusable, quoted
from seed.sources import candidates, cells, comments, csv_files, dates, json_files, layouts, workbooks
from seed.sources.files import File, Record
from seed.sources.text import keyword, one_line
from seed.values import Contact, Customer, Promise, Role, Ticket

MOST_WORDS_OF_A_CODE = 4
_LONGEST_FIELD_NAME = 60

_PROMISE_STATES = {
    word: state
    for state, words in {
        PromiseState.OPEN: "open pending due overdue active new inprogress broken missed notkept",
        PromiseState.KEPT: "kept done closed fulfilled completed complete resolved met delivered",
        PromiseState.WITHDRAWN: "withdrawn cancelled canceled void dropped",
    }.items()
    for word in words.split()
}


@dataclass(frozen=True)
class Reading:
    """How to read a file. `zone` is for times that name none; `day_first` is settled from the file unless given."""

    maps: Sequence[str] = ()
    day_first: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    prefix: str = ""
    zone: tzinfo = ZoneInfo("Asia/Kolkata")  # noqa: RUF009
    keep_columns: bool = False


Row = TypeVar("Row", Customer, Contact, Ticket)


class Rows(Generic[Row]):
    """A file's rows, streamed. Opening reads the file through once, so BadFile comes before anything is stored."""

    def __init__(self, path: Path, reading: Reading, layout: layouts.Layout, date_fields: Sequence[str]) -> None:
        self.zone = reading.zone
        self.file = File(path, layout, encoding=reading.encoding, sheet=reading.sheet)
        self._total = 0
        self._prefix = reading.prefix
        self._id_field = layout.needs[0][0]
        self._has_products = False
        # Where each ID last stands. SQLite keeps a nameless database in a temporary file, so memory stays flat.
        self._places = sqlite3.connect("")
        try:
            self._places.execute("CREATE TABLE places (id INTEGER PRIMARY KEY, place TEXT)")
            self._places.execute("CREATE TABLE comment_rows (id INTEGER, fields TEXT)")
            self._places.execute("CREATE INDEX by_id ON comment_rows (id)")
            order = self._survey(date_fields)
            if not self._total:
                raise BadFile(f"It holds no {layout.kind}.")
            given = reading.day_first
            self._day_first = {field: order.day_first(field) if given is None else given for field in date_fields}
        except BadFile:
            self.close()
            raise

    def close(self) -> None:
        self._places.close()

    def __len__(self) -> int:
        return self._total

    def __iter__(self) -> Iterator[Row | Unusable]:
        for record in self._records():
            if isinstance(record, Unusable):
                yield record
                continue
            try:
                last = self._places.execute("SELECT place FROM places WHERE id = ?", [self._id(record)]).fetchone()
                is_last = not last or last[0] == record.where
                if _is_one_comment(record):
                    _fields(record)  # A row that can't be read is listed, and the ticket has the others.
                    if is_last:
                        yield self._row(self._gathered(record))
                    continue
                row = self._row(record)
                if not is_last:
                    raise BadRow(f"{last[0]} has the same {self._told_apart_by}, and the last one counts")
                yield row
            except BadRow as error:
                yield Unusable(record.where, str(error))

    def _records(self) -> Iterator[Record | Unusable]:
        file = self.file
        try:
            yield from (workbooks if file.is_workbook else json_files if file.is_json() else csv_files).records(file)
        except UnicodeError as error:
            raise BadFile(f"It is not {file.encoding} throughout. Name its encoding with --encoding.") from error

    def _survey(self, date_fields: Sequence[str]) -> dates.DateOrder:
        order = dates.DateOrder()
        for record in self._records():
            self._total += 1
            if isinstance(record, Record):
                with suppress(BadRow):  # It is listed when its row is read.
                    key = self._id(record)
                    self._has_products = self._has_products or bool(record.value("router"))
                    if _is_one_comment(record):
                        fields = json.dumps(_fields(record))
                        self._total -= bool(self._places.execute("SELECT 1 FROM places WHERE id = ?", [key]).fetchone())
                        self._places.execute("INSERT INTO comment_rows VALUES (?, ?)", [key, fields])
                    self._places.execute("REPLACE INTO places VALUES (?, ?)", [key, record.where])
                    for field in date_fields:
                        order.see(field, record.value(field), record.where)
        return order

    def _gathered(self, last: Record) -> Record:
        """The ticket of all the rows with this ID, wherever they stand. Of its own fields, the last given counts."""
        found = self._places.execute("SELECT fields FROM comment_rows WHERE id = ? ORDER BY rowid", [self._id(last)])
        rows = [json.loads(fields) for fields in dict.fromkeys(fields for (fields,) in found)]
        said = {json.dumps([row[field] for field in row if field.startswith("comment")]): row for row in rows}
        if len(said) < 2:
            return last
        for field in ("customer_id", "email", "contact_id"):
            if len({row[field][0].casefold() for row in rows if row.get(field)}) > 1:
                column = self.file.column_of(field)
                raise BadRow(
                    f"the rows of ticket {last.value('ticket_id')} differ in {field}; if that column holds each"
                    f" comment's author, add {candidates.flag('comment_author', column)}"
                )
        fields: dict[str, list[str]] = {
            field: next((row[field] for row in reversed(rows) if row.get(field)), []) for field in last.columns
        }
        fields |= {"comment": [], "opened_at": [value for row in rows for value in row.get("opened_at", [])[:1]]}
        ticket = Record.of(last.where, fields)
        each = [Record.of(last.where, row) for row in said.values()]
        return replace(ticket, match=replace(ticket.match, product=last.match.product), comments=each)

    def _id(self, record: Record) -> int:
        return int.from_bytes(hashlib.blake2b(self._key(record).encode(), digest_size=8).digest(), signed=True)

    def _key(self, record: Record) -> str:
        return id_key(cells.identifier(record.value(self._id_field), self._id_field))

    @property
    def _told_apart_by(self) -> str:
        return self._id_field

    @property
    def product_label(self) -> str:
        """What the file calls the product, if it has any: "Router" for `cf_router`, "Device" for a mapped `device`."""
        if not self._has_products:
            return ""
        column = self.file.column_of("router")
        names = (name for name in self.file.layout.fields["router"] if layouts.plain(name) in layouts.plain(column))
        label = next(names, column.replace("_", " "))[:30]
        return label[0].upper() + label[1:]

    @property
    def unread_columns(self) -> list[str]:
        """The columns that no field was taken from."""
        read = {index for indexes in self.file.layout.match(self.file.header).columns.values() for index in indexes}
        unread = (column for index, column in enumerate(self.file.header) if column and index not in read)
        return ["".join(filter(str.isprintable, column[:80])) for column in unread]

    def _row(self, record: Record) -> Row:
        raise NotImplementedError

    def _moment(self, value: str, field: str, warnings: list[str] | None = None) -> datetime | None:
        """With `warnings`, a bad date is left out; without, it makes the row unusable."""
        try:
            return dates.moment(value, self.zone, day_first=self._day_first[field]) if value else None
        except BadRow as error:
            if warnings is None:
                raise BadRow(f"{field}: {error}") from None
            warnings.append(f"{field} was left out: {error}")
            return None

    def _day(self, record: Record, field: str, warnings: list[str]) -> date | None:
        found = self._moment(record.value(field), field, warnings)
        return found.date() if found and found.utcoffset() else found and found.astimezone(self.zone).date()


class CustomerRows(Rows[Customer]):
    def __init__(self, path: Path, reading: Reading) -> None:
        super().__init__(path, reading, layouts.customers(reading.maps), ["status_date"])
        self._keeps_columns = reading.keep_columns
        if self._keeps_columns and len(super().unread_columns) > MOST_FIELDS:
            self.close()
            raise BadFile(f"--keep-columns keeps up to {MOST_FIELDS} further columns. Take some out of the file.")

    @property
    def unread_columns(self) -> list[str]:
        return [] if self._keeps_columns else super().unread_columns

    def _row(self, record: Record) -> Customer:
        account_id = cells.identifier(record.value("customer_id"), "customer_id")
        if not account_id:
            raise BadRow("it has no customer_id")
        warnings = list(record.warnings)
        details = _details(record, ("name", "city", "area", "plan", "router", "status"), warnings)
        domains = cells.domains(record.values("domain"), warnings)
        details |= {"domain": ", ".join(domains)} if "domain" in record.columns else {}
        preferences = None
        if "preferences" in record.columns:
            parts = re.split(r"[;|\n]", cells.text(record.value("preferences"), "preferences", warnings))
            preferences = tuple(dict.fromkeys(part.strip() for part in parts if part.strip()))
        status_on = self._day(record, "status_date", warnings)
        other_ids = cells.other_ids(record, warnings) if "other_id" in record.columns else None
        contact_id = cells.unwrapped(record.value("contact_id"))[: cells.MAX_LABEL]
        fields: dict[str, str] = {}
        for column, given in record.further()[:MOST_FIELDS] if self._keeps_columns else ():
            name = one_line(column)[:_LONGEST_FIELD_NAME]
            # A workbook's date has a time, which nobody typed.
            value = cells.label(re.sub(r"(?<=^\d{4}-\d\d-\d\d)T00:00:00$", "", given), name, warnings)
            fields[name] = ", ".join(filter(None, [fields.get(name), value]))
        known = (other_ids, preferences, status_on, contact_id)
        return Customer(record.where, account_id, details, *known, tuple(warnings), tuple(fields.items()))


class ContactRows(Rows[Contact]):
    def __init__(self, path: Path, reading: Reading) -> None:
        super().__init__(path, reading, layouts.contacts(reading.maps), [])

    def _key(self, record: Record) -> str:
        name = " ".join(record.value(field) for field in ("name", "first_name", "last_name")).strip()
        return f"{super()._key(record)}/{(record.value('email') or name or record.value('phone')).casefold()}"

    @property
    def _told_apart_by(self) -> str:
        return "customer_id and person"

    def _row(self, record: Record) -> Contact:
        account_id = cells.identifier(record.value("customer_id"), "customer_id")
        if not account_id:
            raise BadRow("it has no customer_id")
        warnings = list(record.warnings)
        details = _details(record, ("name", "role"), warnings)
        if not any(details.get(field) for field in ("name", "email", "phone")):
            raise BadRow("; ".join(["it has no name, e-mail or phone", *warnings]))
        contact_id = cells.unwrapped(record.value("contact_id"))[: cells.MAX_LABEL]
        return Contact(record.where, account_id, details, contact_id, tuple(warnings))


class TicketRows(Rows[Ticket]):
    def __init__(self, path: Path, reading: Reading) -> None:
        super().__init__(path, reading, layouts.tickets(reading.maps), ["opened_at", "resolved_at", "promise_due"])

    def _row(self, record: Record) -> Ticket:
        ticket_id = cells.identifier(record.value("ticket_id"), "ticket_id")
        if not ticket_id:
            raise BadRow("it has no ticket_id")
        warnings = list(record.warnings)
        ticket = Ticket(record.where, ticket_id=self._prefix + ticket_id, status=_status(record))
        ticket = self._with_words(_with_customer(ticket, record, warnings), record, warnings)
        first, *others = record.values("opened_at") or [""]
        opened_at = self._moment(first, "opened_at")
        if opened_at and _is_gathered(record):  # Each row may have its own comment's time there.
            opened_at = min([opened_at, *filter(None, (self._moment(other, "opened_at", []) for other in set(others)))])
        resolved_at = self._moment(record.value("resolved_at"), "resolved_at", warnings)
        if record.match.product.names:
            # A team names its own statuses, and a reopened ticket keeps the time at which it was last closed.
            has_ended = resolved_at or record.value("resolution_code")
            ticket = replace(ticket, status=ticket.status or ("solved" if has_ended else ""))
            resolved_at = resolved_at if ticket.solved else None
        return replace(
            ticket,
            opened_at=opened_at,
            resolved_at=resolved_at,
            assignee=cells.label(record.value("assignee"), "assignee", warnings),
            url=cells.link(record.value("url"), warnings),
            caveat=one_line(cells.text(record.value("caveat"), "caveat", warnings)),
            router=cells.label(record.value("router"), "router", warnings),
            promise=self._promise(record, warnings),
            warnings=tuple(warnings),
        )

    def _with_words(self, ticket: Ticket, record: Record, warnings: list[str]) -> Ticket:
        subject = one_line(cells.text(record.value("subject"), "subject", warnings))
        description = cells.text(record.value("description"), "description", warnings)
        said = comments.conversation(record, lambda at: self._moment(at, "opened_at", []), warnings)
        resolution = cells.text(record.value("resolution") or _said_in_code(record), "resolution", warnings)
        if not (subject or description or resolution or said):
            raise BadRow("it has no subject, description or resolution")
        fields = {*record.columns, *["comment"] * bool(record.comments)}
        fields |= {"resolution"} if "resolution_code" in fields else set()
        opens = said and (said[0].role is Role.CUSTOMER or not subject)
        if opens and not description and (_is_gathered(record) or _is_one_comment(record)):
            description = said[0].text
            fields.add("description")
        return replace(
            ticket,
            fields=frozenset(fields),
            problem=description if description.startswith(subject) else f"{subject}\n{description}".strip(),
            # Zendesk repeats the description as the first comment.
            conversation=tuple(one for one in said if one.text.split() != description.split()),
            resolution=resolution,
        )

    def _promise(self, record: Record, warnings: list[str]) -> Promise | None:
        text = one_line(cells.text(record.value("promise"), "promise", warnings))
        if keyword(text) in {"", "no", "none", "nil", "na", "false"}:
            return None
        state = _PROMISE_STATES.get(keyword(record.value("promise_state")) or "open")
        if state is None:
            raise BadRow(f"promise_state {quoted(record.value('promise_state'))} is not open, kept or withdrawn")
        owner = cells.label(record.value("promise_owner"), "promise_owner", warnings)
        owner = re.sub(r"^<@(\w+)(?:\|.*)?>$", r"\1", owner).removeprefix("@")
        return Promise(text, self._day(record, "promise_due", warnings), state, owner)


def _details(record: Record, labels: Sequence[str], warnings: list[str]) -> dict[str, str]:
    """Those of `labels` that the file has, and the phone and e-mail."""
    details = {field: cells.label(record.value(field), field, warnings) for field in labels if field in record.columns}
    if not details.get("name") and record.columns.keys() & {"first_name", "last_name"}:
        details["name"] = cells.label(f"{record.value('first_name')} {record.value('last_name')}", "name", warnings)
    phones, emails = cells.phones(record, warnings), cells.emails(record.values("email"), warnings)
    for field, found in (("phone", phones), ("email", emails)):
        # A value that can't be read doesn't wipe out the one that an earlier file gave.
        if found or (field in record.columns and not record.value(field)):
            details[field] = ", ".join(found)
    return details


def _is_one_comment(record: Record) -> bool:
    """Whether the row may be one of several for its ticket: the table has room for only one comment in each."""
    has_more = len(record.columns.get("comment", ())) != 1 or record.comments or record.match.product.comment_head
    return not has_more and bool(record.value("ticket_id"))


def _is_gathered(record: Record) -> bool:
    return bool(record.comments) and "ticket_id" in record.comments[0].columns


def _fields(record: Record) -> dict[str, list[str]]:
    return {field: record.values(field) for field in record.columns}


def _status(record: Record) -> str:
    """Raises BadRow for a ticket that the help desk has deleted or scrubbed."""
    own = record.match.product.status
    meant = (layouts.meaning("status", one, own) for one in record.values("status"))
    status = next(filter(None, meant), "")
    if status == "deleted" or any(layouts.meaning("flag", flag) == "yes" for flag in record.values("deleted")):
        raise BadRow(DELETED)
    if "SCRUBBED" in (record.value("subject"), record.value("description")):
        raise BadRow(SCRUBBED)
    return status


def _said_in_code(record: Record) -> str:
    """Jira's resolution is picked from a list, in the team's language: it can say how a ticket ended, but is no fix."""
    code = max(record.values("resolution_code"), key=len, default="")
    return code if len(code.split()) > MOST_WORDS_OF_A_CODE or closing(code) is not Closing.FIX else ""


def _with_customer(ticket: Ticket, record: Record, warnings: list[str]) -> Ticket:
    account_id = cells.identifier(record.value("customer_id"), "customer_id")
    contact_id = cells.identifier(record.value("contact_id"), "contact_id")
    # Freshdesk's "Contact ID" is often the address itself, and so is Jira's "Reporter".
    emails = cells.emails([*record.values("email"), *([contact_id] if "@" in contact_id else [])], warnings)
    emails = emails or cells.emails([name for name in record.values("name") if "@" in name], [])
    phones, other_ids = cells.phones(record, warnings), cells.other_ids(record, warnings)
    if not (account_id or contact_id or emails or phones or other_ids):
        raise BadRow("; ".join(["it has no customer_id, phone or e-mail", *warnings]))
    return replace(
        ticket,
        account_id=account_id,
        other_ids=other_ids,
        phones=phones,
        emails=emails,
        contact_id="" if "@" in contact_id else contact_id,
        name=cells.label(record.value("name"), "name", warnings),
        area=cells.label(record.value("area"), "area", warnings),
    )
