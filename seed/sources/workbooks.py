"""A spreadsheet's workbook."""

import re
import zipfile
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook

from memory import zips
from seed.faults import BadFile, Unusable, quoted
from seed.sources.files import File, Record, Row

MAX_WORKBOOK_CELLS = 50_000_000


def records(file: File) -> Iterator[Record | Unusable]:
    try:
        _check_workbook_size(file)
        with file.path.open("rb") as raw, CalamineWorkbook.from_filelike(raw) as book:
            file.sheet = _sheet_to_read(file, book)
            yield from file.table(_sheet_rows(book, file.sheet))
    except (CalamineError, *zips.DAMAGE) as error:
        raise BadFile(
            f"It can't be opened as a spreadsheet ({error}). Unpack a zip first, or remove the password;"
            " a Slack export goes to `supportmind import slack`."
        ) from error


def _check_workbook_size(file: File) -> None:
    """A sheet is held in memory as a full grid, so its size is checked before it is opened."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as archive:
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


def _sheet_to_read(file: File, book: CalamineWorkbook) -> str:
    names = book.sheet_names
    if file.sheet is not None or len(names) == 1:
        for name in names:
            if file.sheet is None or name.casefold() == file.sheet.casefold():
                return name
        raise BadFile(f"There is no sheet {quoted(file.sheet or '')}. The sheets are: {', '.join(names)}.")
    fits = {name: file.best_header(_sheet_rows(book, name))[0][:2] for name in names}
    best = [name for name in names if fits[name] == max(fits.values())]
    if len(best) > 1 and fits[best[0]][0]:
        raise BadFile(f"Several sheets hold {file.layout.kind}: {', '.join(best)}. Choose one with --sheet.")
    file.notes[f"Read only the sheet {quoted(best[0])}; --sheet names another."] = None
    return best[0]


def _sheet_rows(book: CalamineWorkbook, name: str) -> Iterator[Row]:
    sheet = book.get_sheet_by_name(name)
    if sheet.start is not None:
        yield from ((f"row {number}", row) for number, row in enumerate(sheet.iter_rows(), 1))
