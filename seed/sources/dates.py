"""Dates as people spell them. Day-first or month-first is settled from a whole column, never guessed."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache

from dateutil import parser

from seed.faults import BadFile, BadRow, quoted

_NUMERIC = re.compile(r"(?<![\d/.:-])(\d{1,2}) ?([/.-]| (?=\d\d? \d{4})) ?(\d{1,2}) ?\2 ?(\d{4}|\d{2})(?!\d)")
_DOTTED_TIME = re.compile(r"(?<=\d\d )(\d\d?)\.(\d\d)(?:\.(\d\d)(?:\.\d+)?)?(?![\d.])")
_YEAR_FIRST = re.compile(r"(?<!\d)\d{4}\D{1,2}\d\d?[^\d:]{1,2}\d|\d{8}")
_NUMBER = re.compile(r"(\d{5}|\d{10}|\d{13})(?:[.,]\d+)?")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_UNLIKE_DEFAULTS = (datetime(1904, 1, 1), datetime(1908, 3, 3))  # noqa: DTZ001
_INDIA = timezone(timedelta(hours=5, minutes=30))
_LANGUAGES = ("es", "pt", "fr", "de", "it", "nl", "sv", "da", "nb", "pl", "tr", "ru")
_FLAGS = "Pass --day-first or --month-first."


class _UnknownZone(Exception):
    """An abbreviation such as CST names several zones."""


@dataclass
class DateOrder:
    """Watches a file's date columns, then says which of them put the day first."""

    _day_first: dict[str, str] = field(default_factory=dict)
    _month_first: dict[str, str] = field(default_factory=dict)
    _either: dict[str, str] = field(default_factory=dict)

    def see(self, column: str, value: str, where: str) -> None:
        found = _NUMERIC.search(value)
        if not found:
            return
        first, second = int(found[1]), int(found[3])
        example = f"{quoted(value)} ({where})"
        if second <= 12 < first <= 31:
            self._day_first.setdefault(column, example)
        elif first <= 12 < second <= 31:
            self._month_first.setdefault(column, example)
        elif first != second and max(first, second) <= 12:
            self._either.setdefault(column, example)

    def day_first(self, column: str) -> bool:
        """A column that doesn't settle it follows the file's other dates. Raises BadFile if nothing does."""
        day, month = self._day_first.get(column), self._month_first.get(column)
        if day and month:
            raise BadFile(f"The {column} dates are mixed: {day} has the day first, {month} the month. {_FLAGS}")
        if day or month:
            return bool(day)
        if column in self._either and bool(self._day_first) == bool(self._month_first):
            raise BadFile(f"The {column} dates, such as {self._either[column]}, can be read either way. {_FLAGS}")
        return bool(self._day_first)


def moment(value: str, zone: tzinfo, *, day_first: bool) -> datetime:
    """The time that a cell means, in `zone` unless it names its own.

    A bare date becomes noon, so that it stays the same day when it is shown in another zone.
    """
    try:
        try:
            found = _parse(value.strip("='\""), zone, day_first)
        except (ValueError, _UnknownZone):
            found = _parse(_in_english(value.strip("='\"")), zone, day_first)
    except _UnknownZone as error:
        raise BadRow(f"the zone in {quoted(value)} is not known; set SUPPORTMIND_TIMEZONE to it") from error
    except (ValueError, OverflowError):
        found = None
    if found is None or not 1971 <= found.year <= 2100:
        order = (" with the day first" if day_first else " with the month first") if _NUMERIC.search(value) else ""
        raise BadRow(f"{quoted(value)} is not a date{order}")
    if found.tzinfo:
        return found
    return (found.replace(hour=12) if found.time() == time() else found).replace(tzinfo=zone)


def _in_english(value: str) -> str:
    return re.sub(r"([^\W\d_]+)\.?", lambda word: _foreign_words().get(word[1].casefold(), word[0]), value)


@cache
def _foreign_words() -> dict[str, str]:
    """Other languages' months, and the small words around them. One that two languages read differently is left out."""
    from dateparser.languages.loader import default_loader  # noqa: PLC0415 - slow to import, and seldom needed

    months: dict[str, set[str]] = {}
    small: dict[str, str] = {}
    for language in _LANGUAGES:
        words = default_loader.get_locale(language).info
        small |= {
            word: "" for phrase in words["skip"] for word in phrase.split() if len(word) > 1 or not word.isascii()
        }
        for month in calendar.month_name[1:]:
            for word in words[month.lower()]:
                months.setdefault(word.casefold().rstrip("."), set()).add(month[:3])
    return small | {word: meant.pop() for word, meant in months.items() if len(meant) == 1}


def _parse(value: str, zone: tzinfo, day_first: bool) -> datetime | None:
    if len(value) > 80:
        return None
    if number := _NUMBER.fullmatch(value):
        amount = float(value.replace(",", "."))
        if len(number[1]) == 5:
            return _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(amount * 86_400))
        return datetime.fromtimestamp(amount / 1000 if len(number[1]) == 13 else amount, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    if found := _NUMERIC.search(value):
        # Spelled out as ISO, because dateutil quietly swaps a day and a month that don't fit.
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        year += 0 if year > 99 else 2000 if year < 70 else 1900
        meant = date(year, second, first) if day_first else date(year, first, second)
        value = value.replace(found[0], meant.isoformat())
    elif re.match(r"\d{4}[/.-](1[3-9]|[23]\d)[/.-]", value):
        return None
    # dateutil reads "GMT+0530" the POSIX way, with the sign turned round.
    value = re.sub(r"(?:GMT|UTC)(?=[+-])|\(.*\)$", "", value)
    value = _DOTTED_TIME.sub(lambda clock: ":".join(filter(None, clock.groups())), value)

    def zone_named(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name is None or name in {datetime(2025, month, 1, tzinfo=zone).tzname() for month in (1, 7)}:
            return zone if name else None
        if name == "IST":
            return _INDIA
        raise _UnknownZone

    one = parser.parse(value, default=_UNLIKE_DEFAULTS[0], tzinfos=zone_named)
    other = parser.parse(value, default=_UNLIKE_DEFAULTS[1], tzinfos=zone_named, dayfirst=not _YEAR_FIRST.search(value))
    return one if one == other else None  # They differ when a part was left out, or the order was a guess.
