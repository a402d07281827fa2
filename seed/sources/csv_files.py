"""CSV, with any of the usual separators."""

import csv
from collections.abc import Iterator

from seed.faults import Unusable
from seed.sources.files import File, Record, Row
from seed.sources.text import MAX_CELL


def records(file: File) -> Iterator[Record | Unusable]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    separator = max(",;\t|", key=lambda one: file.best_header(_split(file, one))[0])
    return file.table(_split(file, separator))


def _split(file: File, separator: str) -> Iterator[Row | Unusable]:
    reader = csv.reader(file.lines(), delimiter=separator, skipinitialspace=True, strict=True)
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
