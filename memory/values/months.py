"""The months' English names, for the patterns that look for dates in text."""

import calendar

_NUMBERS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}

MONTH = "(?:" + "|".join([*calendar.month_name[1:], "sept", *_NUMBERS]).lower() + ")"
"""A pattern for a month's name, whole or shortened, in lower case."""


def month_number(name: str) -> int:
    """1 to 12, for a name that `MONTH` matched in any case."""
    return _NUMBERS[name[:3].casefold()]
