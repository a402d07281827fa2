"""CSV on standard output that is safe to open in a spreadsheet."""

import csv
import sys
from collections.abc import Iterable

_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def write_row(cells: Iterable[object]) -> None:
    csv.writer(sys.stdout).writerow(map(_as_text, cells))


def _as_text(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    if isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA) or cell.startswith(("\t", "\r", "\n"))):
        return f"'{cell}"
    return cell
