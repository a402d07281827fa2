"""What the formats share: a file's encoding, the header of its table, and records with their place in it."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self, TextIO

import charset_normalizer

from seed.faults import BadFile, Unusable, quoted
from seed.sources import candidates
from seed.sources.layouts import Layout, Match
from seed.sources.text import cell

MAX_LINE = 16_000_000
MAX_TITLE_ROWS = 50
_WIDEST = 1000  # So many of a row's cells are enough to tell whether it is the header.
_SAMPLE = 256 * 1024
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {b"\x1f\x8b": "packed with gzip", b"%PDF": "a PDF", b"SQLite format": "a SQLite database"}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


@dataclass(frozen=True, slots=True)
class Record:
    """One row or JSON object. Its `comments` are records too."""

    where: str
    cells: Sequence[object]
    match: Match
    comments: Sequence["Record"] = ()
    warnings: Sequence[str] = ()
    header: Sequence[str] = ()

    @classmethod
    def of(cls, where: str, fields: Mapping[str, Sequence[str]]) -> Self:
        cells: list[str] = []
        columns = {}
        for field, values in fields.items():
            columns[field] = range(len(cells), len(cells) + len(values))
            cells += values
        return cls(where, cells, Match(columns))

    @property
    def columns(self) -> Mapping[str, Sequence[int]]:
        return self.match.columns

    def values(self, field: str) -> list[str]:
        """The field's values that aren't blank, best first."""
        found = (cell(self.cells[index]) for index in self.columns.get(field, ()) if index < len(self.cells))
        return [value for value in found if value and value != self.match.product.blanks]

    def value(self, field: str) -> str:
        return next(iter(self.values(field)), "") if field in self.columns else ""

    def further(self) -> list[tuple[str, str]]:
        """The columns that no field was taken from, each with its value, blank or not."""
        read = {index for indexes in self.columns.values() for index in indexes}
        unread = [(index, column) for index, column in enumerate(self.header) if column and index not in read]
        return [(column, cell(self.cells[index]) if index < len(self.cells) else "") for index, column in unread]


Row = tuple[str, Sequence[object]]


class TextFile:
    """A file that is there and can be read, and its encoding."""

    def __init__(self, path: Path, *, encoding: str | None = None) -> None:
        self.path = path
        self.notes: dict[str, None] = {}
        if not path.is_file():
            raise BadFile("It is not a file." if path.exists() else "There is no such file.")
        try:
            with path.open("rb") as raw:
                self.start = raw.read(16)
        except OSError as error:
            raise BadFile(f"It can't be read: {error.strerror}.") from error
        self.is_workbook = self.start.startswith(_WORKBOOK_STARTS)
        self.encoding = "utf-8" if self.is_workbook else self._encoding(encoding)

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
            # Left a choice, the detector takes some valid UTF-8 for another encoding. UTF-16 is full of NULs.
            is_utf_8 = sample.decode(errors="ignore").encode() == sample and sample.count(0) * 10 < len(sample)
            sample += b"\n" * (len(sample) % 2)
            allowed = ["utf_8"] if is_utf_8 else _ENCODINGS
            best = charset_normalizer.from_bytes(sample, cp_isolation=allowed, threshold=1.0).best()
            name = codecs.lookup(best.encoding if best else "utf-8").name
            if not name.startswith("utf"):
                self.notes[f"Read as {name}. If names look wrong, import it again with --encoding."] = None
        return "utf-8-sig" if name == "utf-8" else name

    def open(self) -> TextIO:
        return self.path.open(encoding=self.encoding, errors="surrogateescape", newline="")


class File(TextFile):
    """Knows the format from the content, not the name."""

    def __init__(self, path: Path, layout: Layout, *, encoding: str | None = None, sheet: str | None = None) -> None:
        super().__init__(path, encoding=encoding)
        self.layout, self.sheet = layout, sheet
        self.header: Sequence[str] = ()
        if other := next((name for mark, name in _OTHER_FORMATS.items() if self.start.startswith(mark)), None):
            raise BadFile(f"It is {other}. Give it as plain CSV, XLSX or JSON.")

    def is_json(self) -> bool:
        """Raises BadFile for text that can be neither JSON nor CSV."""
        with self.open() as text:
            start = text.read(_SAMPLE).lstrip()
        if not start:
            raise BadFile("The file is empty.")
        if re.match(r"<(\?xml|!doctype|html|helpdesk)", start, re.IGNORECASE):
            raise BadFile("This is XML or a web page. Export it as CSV, XLSX or JSON.")
        return bool(re.match(r"\{|\[\s*[\[\]{]", start)) or self.path.suffix.lower() in {".json", ".jsonl", ".ndjson"}

    def lines(self) -> Iterator[str]:
        with self.open() as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise BadFile(f"Line {number} is longer than {MAX_LINE:,} characters.")
                yield line

    def best_header(self, rows: Iterable[Row | Unusable]) -> tuple[tuple[bool, int, int], int]:
        """How well the likeliest header among the first rows fits, and its index."""
        fits = [
            (
                (*self.layout.fit([str(value) for value in row[1][:_WIDEST]]), sum(value != "" for value in row[1])),
                index,
            )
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
        self.check([dict(zip(self.header, row[1], strict=False)) for row in top[index + 1 :] if isinstance(row, tuple)])
        match = self.layout.match(self.header)
        lone: list[Record] = []
        for row in chain(top[index + 1 :], rows):
            if isinstance(row, Unusable):
                yield row
                continue
            filled = [place for place, value in enumerate(row[1]) if str(value).strip()]
            if filled and filled[-1] >= len(self.header):
                counts = f"it has {len(row[1])} values for {len(self.header)} columns"
                yield Unusable(row[0], f"{counts}; put quotation marks around a value that holds the separator")
            elif len(filled) == 1 and match.product.footer and len(lone) < MAX_TITLE_ROWS:
                lone.append(Record(row[0], row[1], match))
            elif filled and row[1] != header[1]:
                yield from lone
                lone = []
                yield Record(row[0], row[1], match, header=self.header)
        if lone:
            self.notes[f"Taken for the report's footer: {lone[0].where} to the end."] = None

    def check(self, first: Sequence[Mapping[str, object]], *, has_comments: bool = False) -> None:
        """Raises BadFile unless the header will do. The `first` records show what an unknown column holds."""
        shown = {column: [str(one.get(column) or "").strip()[:100] for one in first] for column in self.header}
        samples = {column: list(filter(None, values)) for column, values in shown.items()}
        header = [*self.header, *["comments"] * has_comments]
        candidates.check(self.layout, header, samples)
        self.notes |= dict.fromkeys(candidates.hints(self.layout, header, samples))

    def column_of(self, field: str) -> str:
        return next((self.header[index] for index in self.layout.match(self.header).columns.get(field, ())), field)
