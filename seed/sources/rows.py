"""Customers and tickets from a file's records, in whichever format."""

import hashlib
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import Generic, TypeVar
from zoneinfo import ZoneInfo

from memory.privacy.masking import mask_reply
from memory.values import PromiseState
from memory.values.identifiers import id_key
from seed.faults import BadFile, BadRow, Unusable, quoted
from seed.sources import cells, csv_files, dates, json_files, layouts, workbooks
from seed.sources.files import File, Record
from seed.sources.helpdesks import SOLVED, Posted
from seed.sources.text import keyword, one_line
from seed.values import Comment, Customer, Promise, Ticket

MAX_COMMENTS = 200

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


Row = TypeVar("Row", Customer, Ticket)


class Rows(Generic[Row]):
    """A file's rows, streamed. Opening reads the file through once, so BadFile comes before anything is stored."""

    def __init__(self, path: Path, reading: Reading, layout: layouts.Layout, date_fields: Sequence[str]) -> None:
        self.zone = reading.zone
        self.file = File(path, layout, encoding=reading.encoding, sheet=reading.sheet)
        self._total = 0
        self._prefix = reading.prefix
        self._id_field = layout.needs[0][0]
        # Where each ID last stands. SQLite keeps a nameless database in a temporary file, so memory stays flat.
        self._places = sqlite3.connect("")
        try:
            self._places.execute("CREATE TABLE places (id INTEGER PRIMARY KEY, place TEXT)")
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
                row = self._row(record)
                last = self._places.execute("SELECT place FROM places WHERE id = ?", [self._id(record)]).fetchone()
                if last and last[0] != record.where:
                    raise BadRow(f"{last[0]} has the same {self._id_field}, and the last one counts")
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
                    self._places.execute("REPLACE INTO places VALUES (?, ?)", [self._id(record), record.where])
                    for field in date_fields:
                        order.see(field, record.value(field), record.where)
        return order

    def _id(self, record: Record) -> int:
        key = id_key(cells.identifier(record.value(self._id_field), self._id_field))
        return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)

    @property
    def unread_columns(self) -> list[str]:
        """The columns that no field was taken from."""
        read = {index for indexes in self.file.layout.match(self.file.header).values() for index in indexes}
        unread = (column for index, column in enumerate(self.file.header) if column and index not in read)
        return ["".join(filter(str.isprintable, column[:80])) for column in unread]

    def _row(self, record: Record) -> Row:
        raise NotImplementedError

    def _moment(self, record: Record, field: str, warnings: list[str] | None = None) -> datetime | None:
        """With `warnings`, a bad date is left out; without, it makes the row unusable."""
        value = record.value(field)
        try:
            return dates.moment(value, self.zone, day_first=self._day_first[field]) if value else None
        except BadRow as error:
            if warnings is None:
                raise BadRow(f"{field}: {error}") from None
            warnings.append(f"{field} was left out: {error}")
            return None

    def _day(self, record: Record, field: str, warnings: list[str]) -> date | None:
        found = self._moment(record, field, warnings)
        return found.date() if found and found.utcoffset() else found and found.astimezone(self.zone).date()


class CustomerRows(Rows[Customer]):
    def __init__(self, path: Path, reading: Reading) -> None:
        super().__init__(path, reading, layouts.customers(reading.maps), ["status_date"])

    def _row(self, record: Record) -> Customer:
        account_id = cells.identifier(record.value("customer_id"), "customer_id")
        if not account_id:
            raise BadRow("it has no customer_id")
        warnings = list(record.warnings)
        details = {
            field: cells.label(record.value(field), field, warnings)
            for field in ("name", "city", "area", "plan", "router", "status")
            if field in record.columns
        }
        if not details.get("name") and record.columns.keys() & {"first_name", "last_name"}:
            details["name"] = cells.label(f"{record.value('first_name')} {record.value('last_name')}", "name", warnings)
        phones, emails = cells.phones(record, warnings), cells.emails(record.values("email"), warnings)
        for field, found in (("phone", phones), ("email", emails)):
            # A value that can't be read doesn't wipe out the one that an earlier file gave.
            if found or (field in record.columns and not record.value(field)):
                details[field] = ", ".join(found)
        preferences = None
        if "preferences" in record.columns:
            parts = re.split(r"[;|\n]", cells.text(record.value("preferences"), "preferences", warnings))
            preferences = tuple(dict.fromkeys(part.strip() for part in parts if part.strip()))
        status_on = self._day(record, "status_date", warnings)
        other_ids = cells.other_ids(record, warnings) if "other_id" in record.columns else None
        contact_id = cells.unwrapped(record.value("contact_id"))[: cells.MAX_LABEL]
        return Customer(
            record.where, account_id, details, other_ids, preferences, status_on, contact_id, tuple(warnings)
        )


class TicketRows(Rows[Ticket]):
    def __init__(self, path: Path, reading: Reading) -> None:
        super().__init__(path, reading, layouts.tickets(reading.maps), ["opened_at", "resolved_at", "promise_due"])

    def _row(self, record: Record) -> Ticket:
        ticket_id = cells.identifier(record.value("ticket_id"), "ticket_id")
        if not ticket_id:
            raise BadRow("it has no ticket_id")
        warnings = list(record.warnings)
        account_id = cells.identifier(record.value("customer_id"), "customer_id")
        contact_id = cells.identifier(record.value("contact_id"), "contact_id")
        # Freshdesk's "Contact ID" is often the address itself.
        emails = cells.emails([*record.values("email"), *([contact_id] if "@" in contact_id else [])], warnings)
        phones, other_ids = cells.phones(record, warnings), cells.other_ids(record, warnings)
        if not (account_id or contact_id or emails or phones or other_ids):
            raise BadRow("; ".join(["it has no customer_id, phone or e-mail", *warnings]))
        subject = one_line(cells.text(record.value("subject"), "subject", warnings))
        description = cells.text(record.value("description"), "description", warnings)
        conversation = self._conversation(record, description, warnings)
        resolution = cells.text(record.value("resolution"), "resolution", warnings)
        if not (subject or description or resolution or conversation):
            raise BadRow("it has no subject, description or resolution")
        return Ticket(
            where=record.where,
            fields=frozenset([*record.columns, *(["comment"] if record.comments else [])]),
            ticket_id=self._prefix + ticket_id,
            account_id=account_id,
            other_ids=other_ids,
            phones=phones,
            emails=emails,
            contact_id="" if "@" in contact_id else contact_id,
            name=cells.label(record.value("name"), "name", warnings),
            area=cells.label(record.value("area"), "area", warnings),
            opened_at=self._moment(record, "opened_at"),
            resolved_at=self._moment(record, "resolved_at", warnings),
            problem=description if description.startswith(subject) else f"{subject}\n{description}".strip(),
            conversation=tuple(conversation),
            resolution=resolution,
            solved=keyword(record.value("status")) in SOLVED,
            router=cells.label(record.value("router"), "router", warnings),
            promise=self._promise(record, warnings),
            warnings=tuple(warnings),
        )

    def _conversation(self, record: Record, description: str, warnings: list[str]) -> list[Comment]:
        comments = [*record.comments, *(Posted(text) for text in record.values("comment"))]
        if len(comments) > MAX_COMMENTS:
            warnings.append(f"only its last {MAX_COMMENTS} comments were kept")
        conversation: list[Comment] = []
        for comment in comments[-MAX_COMMENTS:]:
            try:
                at = dates.moment(comment.at, self.zone, day_first=self._day_first["opened_at"]) if comment.at else None
            except BadRow:
                at = None
            text = cells.text(comment.text, "a comment", warnings)
            text = mask_reply(text, conversation[-1].text) if conversation else text
            if text and text.split() != description.split():  # Zendesk repeats the description as the first comment.
                conversation.append(Comment(text, at, comment.role))
        return conversation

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
