"""What the formats share: a file's encoding, the header of its table, and records with their place in it."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import charset_normalizer

from seed.faults import BadFile, Unusable, quoted
from seed.sources import helpdesks
from seed.sources.layouts import Layout
from seed.sources.text import cell

MAX_LINE = 16_000_000
MAX_TITLE_ROWS = 50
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
    comments: Sequence[helpdesks.Posted] = ()
    warnings: Sequence[str] = ()

    def values(self, field: str) -> list[str]:
        """The field's values that aren't blank."""
        found = (cell(self.cells[index]) for index in self.columns.get(field, ()) if index < len(self.cells))
        return [value for value in found if value]

    def value(self, field: str) -> str:
        return next(iter(self.values(field)), "") if field in self.columns else ""


Row = tuple[str, Sequence[object]]


class File:
    """Knows the format from the content, not the name."""

    def __init__(self, path: Path, layout: Layout, *, encoding: str | None = None, sheet: str | None = None) -> None:
        self.path, self.layout, self.sheet = path, layout, sheet
        self.header: Sequence[str] = ()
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
        self.is_workbook = start.startswith(_WORKBOOK_STARTS)
        self.encoding = "" if self.is_workbook else self._encoding(encoding)

    def is_json(self) -> bool:
        """Raises BadFile for text that can be neither JSON nor CSV."""
        with self.open() as text:
            start = text.read(_SAMPLE).lstrip()
        if not start:
            raise BadFile("The file is empty.")
        if re.match(r"<(\?xml|!doctype|html|helpdesk)", start, re.IGNORECASE):
            raise BadFile("This is XML or a web page. Export it as CSV, XLSX or JSON.")
        return bool(re.match(r"\{|\[\s*[\[\]{]", start)) or self.path.suffix.lower() in {".json", ".jsonl", ".ndjson"}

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

    def open(self) -> TextIO:
        return self.path.open(encoding=self.encoding, errors="surrogateescape", newline="")

    def lines(self) -> Iterator[str]:
        with self.open() as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise BadFile(f"Line {number} is longer than {MAX_LINE:,} characters.")
                yield line

    def best_header(self, rows: Iterable[Row | Unusable]) -> tuple[tuple[bool, int, int], int]:
        """How well the likeliest header among the first rows fits, and its index."""
        fits = [
            ((*self.layout.fit([str(value) for value in row[1]]), sum(value != "" for value in row[1])), index)
            for index, row in enumerate(islice(rows, MAX_TITLE_ROWS))
            if not isinstance(row, Unusable)
        ]
        # Among rows that name equally many fields, the first is the header, unless it is a one-cell title.
        return max(fits, key=lambda fit: (*fit[0][:2], fit[0][2] > 1), default=((False, 0, 0), 0))

    def table(self, rows: Iterator[Row | Unusable]) -> Iterator[Record | Unusable]:
        top = list(islice(rows, MAX_TITLE_ROWS))
        index = self.best_header(top)[1]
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
