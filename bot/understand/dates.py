"""The due date in an agent's words: "by Friday", "EOD", "5 Jan", "in 3 days". English only."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from memory.values.months import MONTH, month_number

_FRIDAY = 4
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_COUNTS |= {"seven": 7, "eight": 8, "nine": 9, "ten": 10}
_MONTH = rf"(?P<month>{MONTH})"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri|(?<=by |on )(?:sat|sun)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>20\d\d))?"
_CLOSE = r"eod|cob|(?:the )?end of (?:the )?day|close of business"
_LEAD = r"(?:(?P<firm>(?:latest )?by|(?:on or )?before|no later than|due)|on|until|till)"
_DESCRIBES = re.compile(r"\b(?:the|of|from|since|last|every|his|their)\s+$", re.IGNORECASE)
_HERS = re.compile(r"\bher\s+$", re.IGNORECASE)
_NOUN = re.compile(r" (?!(?:and|at|about|after|around|before|for|if|or|so|to|with|regarding)\b)[a-z]", re.IGNORECASE)
_LEADS_IN = re.compile(rf"(?:{_LEAD}|(?:with)?in) ", re.IGNORECASE)
_RECENT = timedelta(days=31)

Reader = Callable[[re.Match[str], datetime], date | None]


@dataclass(frozen=True)
class Deadline:
    """`start` and `end` are where the words for it stand in the text."""

    due: date
    start: int
    end: int


def find(text: str, said: datetime) -> Deadline | None:
    """The text's deadline, counted from `said`, which is in the team's time zone. A date after "by" wins."""
    found = sorted(_candidates(text, said), key=lambda one: (not one[0], one[1].start, -one[1].end))
    return found[0][1] if found else None


def _candidates(text: str, said: datetime) -> Iterator[tuple[bool, Deadline]]:
    for pattern, read in _READERS:
        for match in pattern.finditer(text):
            before = text[: match.start()]
            is_hers = _HERS.search(before) and _NOUN.match(text, match.end()) and not _LEADS_IN.match(match[0])
            if is_hers or _DESCRIBES.search(before):  # "refund her 5 Dec charge", but not "call her tomorrow"
                continue
            with suppress(ValueError):  # 31 February
                if due := read(match, said):
                    yield bool(match["firm"]), Deadline(due, *match.span())


def _nearby(match: re.Match[str], said: datetime) -> date:
    words = match[0].casefold()
    return said.date() + timedelta(days=2 if "day after" in words else 1 if re.search("tom|tmr|2m", words) else 0)


def _weekday(match: re.Match[str], said: datetime) -> date:
    """Said on a Friday, "Friday" is a week away, since one would say "today". "Next Friday" is in the next week."""
    ahead = _DAYS.index(match["weekday"][:3].casefold()) - said.weekday()
    words = match[0].casefold()
    return said.date() + timedelta(days=ahead + 7 if "next" in words else ahead % 7 or (0 if "this" in words else 7))


def _period(match: re.Match[str], said: datetime) -> date:
    """A week ends on Friday, a weekend on Sunday."""
    words, today = match[0].casefold(), said.date()
    if "month" in words or "eom" in words:
        return today + relativedelta(months=int("next" in words), day=31)
    last = 6 if "weekend" in words or (today.weekday() > _FRIDAY and "next" not in words) else _FRIDAY
    return today + timedelta(days=last - today.weekday() + 7 * ("next" in words))


def _span(match: re.Match[str], said: datetime) -> date:
    count, unit = _COUNTS.get(match["count"].casefold()) or int(match["count"]), match["unit"][:2].casefold()
    if unit == "da" and match["working"]:
        later = (said.date() + timedelta(days=ahead) for ahead in range(1, 2 * count + 3))
        return [said.date(), *(day for day in later if day.weekday() <= _FRIDAY)][count]
    steps = {"mi": relativedelta(minutes=1), "da": relativedelta(days=1), "we": relativedelta(weeks=1)}
    return (said + count * (steps | {"mo": relativedelta(months=1)}).get(unit, relativedelta(hours=1))).date()


def _named_month(match: re.Match[str], said: datetime) -> date | None:
    return _coming(said.date(), match["year"], month_number(match["month"]), int(match["day"]))


def _figures(match: re.Match[str], said: datetime) -> date | None:
    """5/1 is read whichever way comes sooner."""
    first, second = int(match["first"]), int(match["second"])
    readings = []
    for month, day in ((second, first), (first, second)):
        with suppress(ValueError):
            readings.append(_coming(said.date(), match["year"], month, day))
    return min(filter(None, readings), key=lambda one: (one < said.date(), one), default=None)


def _day_of_month(match: re.Match[str], said: datetime) -> date | None:
    day = int(match["day"])
    return said.date() + relativedelta(months=int(day < said.day), day=day) if 1 <= day <= 31 else None


def _coming(today: date, year: str | None, month: int, day: int) -> date | None:
    """Without a year, the next such day. One that has only just passed is history, not next year's deadline."""
    if year:
        return date(2000 + int(year) % 100, month, day)
    days = (date(today.year + offset, month, day) for offset in (-1, 0, 1) if (month, day) != (2, 29) or offset == 0)
    nearest = next((one for one in days if one >= today - _RECENT), None)
    return nearest if nearest and nearest >= today else None


def _pattern(words: str, *, needs_lead: bool = False) -> re.Pattern[str]:
    lead = rf"(?:{_LEAD} (?:the )?){'' if needs_lead else '?'}"
    close = rf"(?: (?:by )?(?:{_CLOSE})| (?:morning|afternoon|evening|night))?"
    return re.compile(rf"(?<![\w/.-]){lead}(?:(?:{_CLOSE}) (?:on )?)?(?:{words}){close}(?![\w'/]|\.\d)", re.IGNORECASE)


_DATED = rf"(?:(?:{_WEEKDAY}),? )?"
_READERS: tuple[tuple[re.Pattern[str], Reader], ...] = (
    (
        _pattern(
            rf"(?:the )?day after tomorrow|tomm?orr?ow|tomo|tmrw?|2m(?:orr?ow?|rw)|(?:later )?today|tonight|{_CLOSE}"
        ),
        _nearby,
    ),
    (_pattern(r"this (?:morning|afternoon|evening)|(?<=by )\d\d?(?::\d\d)? ?[ap]m(?! \w)"), _nearby),
    (_pattern(rf"(?:this |coming |this coming |next |next week )?(?P<weekday>{_WEEKDAY})(?: next week)?"), _weekday),
    (_pattern(r"(?:(?:the )?end of |early )?(?:this|next) (?:weekend|week|month)|eow|eom|month[ -]end"), _period),
    (_pattern(r"end of (?:the )?(?:week|month)|weekend", needs_lead=True), _period),
    (
        _pattern(
            rf"(?:with)?in (?:the next )?(?:\d+ ?(?:-|–|to|or) ?)?(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) ?"
            r"(?P<working>(?:working|business) )?(?P<unit>min(?:ute)?s?|hours?|hrs?|h|days?|weeks?|months?)"
        ),
        _span,
    ),
    (_pattern(rf"{_DATED}{_DAY} ?(?:of )?{_MONTH}{_YEAR}"), _named_month),
    (_pattern(rf"{_DATED}{_MONTH} {_DAY}{_YEAR}"), _named_month),
    (_pattern(r"(?P<iso>20\d\d-\d\d-\d\d)"), lambda match, _: date.fromisoformat(match["iso"])),
    (_pattern(r"(?P<first>\d\d?)/(?P<second>\d\d?)(?:/(?P<year>(?:20)?\d\d))?", needs_lead=True), _figures),
    (_pattern(r"(?P<first>\d\d?)[.-](?P<second>\d\d?)[.-](?P<year>(?:20)?\d\d)", needs_lead=True), _figures),
    (_pattern(r"(?P<day>\d\d?)(?:st|nd|rd|th)(?! (?!and|at|if|or|so)\w)", needs_lead=True), _day_of_month),
)
