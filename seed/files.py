"""A file of any supported format as a stream of records, each with its place in the file."""

import codecs
import csv
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import charset_normalizer
import ijson
from python_calamine import CalamineError, CalamineWorkbook

from memory import zips
from seed import helpdesks
from seed.faults import BadFile, BadRow, Unusable, quoted
from seed.json_shape import Utf8, records_prefix
from seed.layouts import Layout
from seed.text import MAX_CELL, cell

MAX_LINE = 16_000_000
MAX_TITLE_ROWS = 50
MAX_WORKBOOK_CELLS = 50_000_000
_SAMPLE = 256 * 1024
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {b"\x1f\x8b": "packed with gzip", b"%PDF": "a PDF", b"SQLite format": "a SQLite database"}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


@dataclass(frozen=True, slots=True)
class Record:
    """One row or JSON object. `columns` says where in `cells` each field is, best first."""

    where: str
    cells: Sequence[object]
    columns: Mapping[str, Sequence[int]]
    comments: Sequence[helpdesks.Comment] = ()
    warnings: Sequence[str] = ()

    def values(self, field: str) -> list[str]:
        """The field's values that aren't blank."""
        found = (cell(self.cells[index]) for index in self.columns.get(field, ()) if index < len(self.cells))
        return [value for value in found if value]

    def value(self, field: str) -> str:
        return next(iter(self.values(field)), "") if field in self.columns else ""


_Row = tuple[str, Sequence[object]]


class File:
    """Knows the format from the content, not the name. `records` can be read more than once."""

    def __init__(self, path: Path, layout: Layout, *, encoding: str | None = None, sheet: str | None = None) -> None:
        self.path, self.layout, self.sheet = path, layout, sheet
        self.header: Sequence[str] = ()
        self._separator = ""
        self.notes: dict[str, None] = {}
        if not path.is_file():
            raise BadFile("It is not a file." if path.exists() else "There is no such file.")
        try:
            with path.open("rb") as raw:
                start = raw.read(16)
        except OSError as error:
            raise BadFile(f"It can't be read: {error.strerror}.") from error
        if other := next((name for mark, name in _OTHER_FORMATS.items() if start.startswith(mark)), None):
            raise BadFile(f"It is {other}. Give it as plain CSV, XLSX or JSON.")
        self._is_workbook = start.startswith(_WORKBOOK_STARTS)
        self.encoding = "" if self._is_workbook else self._encoding(encoding)

    def records(self) -> Iterator[Record | Unusable]:
        if self._is_workbook:
            yield from self._workbook()
            return
        try:
            with self._open() as text:
                start = text.read(_SAMPLE).lstrip()
            if not start:
                raise BadFile("The file is empty.")
            if re.match(r"<(\?xml|!doctype|html|helpdesk)", start, re.IGNORECASE):
                raise BadFile("This is XML or a web page. Export it as CSV, XLSX or JSON.")
            is_json = re.match(r"\{|\[\s*[\[\]{]", start) or self.path.suffix.lower() in {".json", ".jsonl", ".ndjson"}
            yield from self._json() if is_json else self._separated()
        except UnicodeError as error:
            raise BadFile(f"It is not {self.encoding} throughout. Name its encoding with --encoding.") from error

    def _encoding(self, named: str | None) -> str:
        if named:
            try:
                "".encode(named)
            except LookupError as error:
                raise BadFile(f"--encoding: {quoted(named)} is unknown. Try utf-8, utf-16 or cp1252.") from error
            name = codecs.lookup(named).name
        else:
            with self.path.open("rb") as raw:
                blocks = iter(lambda: raw.read(_SAMPLE) + raw.readline(_SAMPLE), b"")
                first = next(blocks, b"")
                sample = next((block for block in chain([first], blocks) if not block.isascii()), first)
            best = charset_normalizer.from_bytes(
                sample + b"\n" * (len(sample) % 2), cp_isolation=_ENCODINGS, threshold=1.0
            ).best()
            name = codecs.lookup(best.encoding if best else "utf-8").name
            if not name.startswith("utf"):
                self.notes[f"Read as {name}. If names look wrong, import it again with --encoding."] = None
        return "utf-8-sig" if name == "utf-8" else name

    def _open(self) -> TextIO:
        return self.path.open(encoding=self.encoding, errors="surrogateescape", newline="")

    def _lines(self) -> Iterator[str]:
        with self._open() as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise BadFile(f"Line {number} is longer than {MAX_LINE:,} characters.")
                yield line

    # Tables

    def _separated(self) -> Iterator[Record | Unusable]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
        self._separator = self._separator or max(",;\t|", key=lambda one: self._best_header(self._split(one))[0])
        return self._table(self._split(self._separator))

    def _split(self, separator: str) -> Iterator[_Row | Unusable]:
        reader = csv.reader(self._lines(), delimiter=separator, skipinitialspace=True, strict=True)
        while True:
            line = reader.line_num + 1
            try:
                yield f"line {line}", next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                where = f"line {line}" if reader.line_num <= line else f"lines {line}-{reader.line_num}"
                too_long = f"a value is longer than {MAX_CELL:,} characters, or " if "limit" in str(error) else ""
                yield Unusable(where, f"{too_long}a quotation mark is not closed or not doubled")

    def _best_header(self, rows: Iterable[_Row | Unusable]) -> tuple[tuple[bool, int, int], int]:
        """How well the likeliest header among the first rows fits, and its index."""
        fits = [
            ((*self.layout.fit([str(value) for value in row[1]]), sum(value != "" for value in row[1])), index)
            for index, row in enumerate(islice(rows, MAX_TITLE_ROWS))
            if not isinstance(row, Unusable)
        ]
        # Among rows that name equally many fields, the first is the header, unless it is a one-cell title.
        return max(fits, key=lambda fit: (*fit[0][:2], fit[0][2] > 1), default=((False, 0, 0), 0))

    def _table(self, rows: Iterator[_Row | Unusable]) -> Iterator[Record | Unusable]:
        top = list(islice(rows, MAX_TITLE_ROWS))
        index = self._best_header(top)[1]
        if not top or isinstance(header := top[index], Unusable):
            raise BadFile("No row of column names was found.")
        self.header = [str(value).strip() for value in header[1]]
        self.layout.check(self.header)
        columns = self.layout.match(self.header)
        for row in chain(top[index + 1 :], rows):
            if isinstance(row, Unusable):
                yield row
            elif any(str(value).strip() for value in row[1][len(self.header) :]):
                counts = f"it has {len(row[1])} values for {len(self.header)} columns"
                yield Unusable(row[0], f"{counts}; put quotation marks around a value that holds the separator")
            elif row[1] != header[1] and any(str(value).strip() for value in row[1]):
                yield Record(row[0], row[1], columns)

    def _workbook(self) -> Iterator[Record | Unusable]:
        try:
            self._check_workbook_size()
            with self.path.open("rb") as raw, CalamineWorkbook.from_filelike(raw) as book:
                self.sheet = self._sheet_to_read(book)
                yield from self._table(_sheet_rows(book, self.sheet))
        except (CalamineError, *zips.DAMAGE) as error:
            raise BadFile(
                f"It can't be opened as a spreadsheet ({error}). Unpack a zip first, or remove the password;"
                " a Slack export goes to `supportmind import slack`."
            ) from error

    def _check_workbook_size(self) -> None:
        """A sheet is held in memory as a full grid, so its size is checked before it is opened."""
        if not zipfile.is_zipfile(self.path):
            return
        with zipfile.ZipFile(self.path) as archive:
            if refusal := zips.refusal(archive.infolist(), "Save it as CSV."):
                raise BadFile(refusal)
            if archive.testzip():  # The workbook's reader wouldn't stop at a size that is declared too small.
                raise BadFile("It is damaged. Save or download it again.")
            for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
                with archive.open(name) as sheet:
                    corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
                if corner:
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                    if width * int(corner[2]) > MAX_WORKBOOK_CELLS:
                        raise BadFile(f"A sheet spans more than {MAX_WORKBOOK_CELLS:,} cells. Save it as CSV.")

    def _sheet_to_read(self, book: CalamineWorkbook) -> str:
        names = book.sheet_names
        if self.sheet is not None or len(names) == 1:
            for name in names:
                if self.sheet is None or name.casefold() == self.sheet.casefold():
                    return name
            raise BadFile(f"There is no sheet {quoted(self.sheet or '')}. The sheets are: {', '.join(names)}.")
        fits = {name: self._best_header(_sheet_rows(book, name))[0][:2] for name in names}
        best = [name for name in names if fits[name] == max(fits.values())]
        if len(best) > 1 and fits[best[0]][0]:
            raise BadFile(f"Several sheets hold {self.layout.kind}: {', '.join(best)}. Choose one with --sheet.")
        self.notes[f"Read only the sheet {quoted(best[0])}; --sheet names another."] = None
        return best[0]

    # JSON

    def _json(self) -> Iterator[Record | Unusable]:
        match = lru_cache(maxsize=64)(self.layout.match)
        keys: dict[str, None] = {}
        for found in self._json_lines() if self._has_a_record_a_line() else self._json_items():
            if isinstance(found, Unusable):
                yield found
                continue
            where, item = found
            try:
                if not isinstance(item, dict):
                    raise BadRow("it is not a JSON object")
                flat = helpdesks.columns(item)
                if len(keys) < 1000:
                    keys.update(dict.fromkeys(flat))
                yield Record(where, list(flat.values()), match(tuple(flat)), *helpdesks.conversation(item))
            except BadRow as error:
                yield Unusable(where, str(error))
        self.header = list(keys)
        if "body" in keys and keys.keys() & {"author_id", "incoming"} and not self.layout.fit(self.header)[0]:
            raise BadFile("These are comments without their tickets. Export tickets with their comments inside them.")
        if keys:
            self.layout.check(self.header)

    @cached_property
    def _json_prefix(self) -> str:
        with self._open() as text:
            return records_prefix(text, self.layout)

    def _has_a_record_a_line(self) -> bool:
        with self._open() as text:
            lines = (line.strip() for line in iter(lambda: text.readline(MAX_LINE), "") if line.strip())
            first = list(islice(lines, 2))
        # The second line counts too, so that a broken first line costs only itself.
        is_whole = any(line.startswith("{") and line.endswith("}") for line in first)
        return is_whole and not first[0].startswith("[") and first[0] != "{" and "." not in self._json_prefix

    def _json_lines(self) -> Iterator[tuple[str, object] | Unusable]:
        for number, line in enumerate(self._lines(), 1):
            try:
                if line.strip():
                    yield f"line {number}", json.loads(line, strict=False)
            except (ValueError, RecursionError) as error:
                yield Unusable(f"line {number}", f"it is not valid JSON ({getattr(error, 'msg', 'too deep or long')})")

    def _json_items(self) -> Iterator[tuple[str, object]]:
        count = 0
        try:
            with self._open() as text:
                for count, item in enumerate(ijson.items(Utf8(text), self._json_prefix, multiple_values=True), 1):
                    yield f"record {count}", item
        except ijson.JSONError as error:
            place = f"after record {count}" if count else "before its first record"
            fault = re.split(r"\.?(?:\n|\\n)", str(error).removeprefix("b'"))[0]
            raise BadFile(f"It is not valid JSON {place}: {fault}.") from error


def _sheet_rows(book: CalamineWorkbook, name: str) -> Iterator[_Row]:
    sheet = book.get_sheet_by_name(name)
    if sheet.start is not None:
        yield from ((f"row {number}", row) for number, row in enumerate(sheet.iter_rows(), 1))
