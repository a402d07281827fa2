"""The due date in an agent's words: "by Friday", "EOD", "5 Jan", "in 3 days". English only.

dateparser reads the dates. This module picks the words to give it, since its own search takes "we may" and "2 days of
credit" for dates, and adds what it doesn't know: shorthand, working days, and where a week ends.
"""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

from memory.values.months import MONTH

_LONGEST_PHRASE = 7
_MOST_WORDS = 120
_RECENT = timedelta(days=31)
_SHORTHAND = {
    r"tomm?orr?ow|tomo|tmrw?|2m(?:orr?ow?|rw)": "tomorrow",
    r"tonight|later today|this (?:morning|afternoon|evening)": "today",
    r"end of (?:the )?(?:day|today)|close of (?:business|play)|cob": "eod",
    r"wk": "week",
    r"within (?:the|this) week": "this week",
    r"eow": "end of week",
    r"eom|month[ -]end": "end of month",
    r"thurs?": "thursday",
    r"weds": "wednesday",
    r"(?:with)?in the hour": "in 1 hour",
    r"half an hour": "30 minutes",
    r"within(?: the next)?|in the next": "in",
    r"a couple(?: of)?": "2",
    r"(?<=in )\d+ ?(?:-|–|to|or) ?(?=\d)|the |coming |early ": "",
}
_WEEKDAY = "(?:" + "|".join([*calendar.day_name, *calendar.day_abbr, "tues"]).lower() + ")"
_HOUR = r"(?:\d\d?(?:[:.]\d\d)? ?[ap]m|\d\d?:\d\d|noon|midday|midnight)"
_PART_OF_DAY = r"(?:eod|morning|afternoon|evening|night)"
_UNIT = r"(?:min(?:ute)?s?|hours?|hrs?|h|days?|weeks?|fortnight|months?)"
_LEAD = re.compile(r"\b(?:(?P<firm>(?:latest )?by|(?:on or )?before|no later than|due)|on|until|till|for|over) $")
_DESCRIBES = re.compile(r"\b(?:the|of|from|since|last|every|his|their) $")
_NOUN = re.compile(r" (?!(?:and|at|about|after|around|before|for|if|or|so|to|with|regarding)\b)[a-z]")


@dataclass(frozen=True)
class Deadline:
    """`start` and `end` are where the words for it stand in the text. For a time of day, worth keeping, they meet."""

    due: date
    start: int
    end: int


def find(text: str, said: datetime) -> Deadline | None:
    """The text's deadline, counted from `said`, which is in the team's time zone. A day after "by" wins."""
    lowered = "".join(letter.lower()[0] for letter in text)
    found = min(_days(lowered, said.replace(tzinfo=None)), key=lambda one: not one[0], default=None)
    if found:
        return found[1]
    hour = re.search(rf"\b(?:by|before|at|after) (?:{_HOUR}\b|\d\d?(?=[.!]?$|[,.!] | (?:with|to|and)\b))", lowered)
    return Deadline(said.date(), hour.end(), hour.end()) if hour else None


def _days(text: str, said: datetime) -> Iterator[tuple[bool, Deadline]]:
    """Each longest run of words that names a day to come, and whether it follows "by"."""
    words = list(re.finditer(r"\w(?:[\w'/.:–-]*\w)?", text))[:_MOST_WORDS]
    taken = 0
    for at, first in enumerate(words):
        before = text[max(0, first.start() - 20) : first.start()]
        lead = _LEAD.search(before)
        for last in reversed(words[at : at + _LONGEST_PHRASE] if first.start() >= taken else []):
            phrase, after = _spelt_out(text[first.start() : last.end()]), text[last.end() :]
            due = _read(phrase, after, said, led=bool(lead))
            if due is None:
                continue
            taken = last.end()
            # "Refund her 5 Dec charge" and "the 5 Dec charge", but not "call her tomorrow".
            is_adjective = (before.endswith("her ") or first[0] == "the") and _NOUN.match(after) and not lead
            is_past = _DESCRIBES.search(before) and not re.search(r"\b(?:eta|date|deadline) of $", before)
            if due >= said.date() and (phrase.startswith("in ") or not (is_adjective or is_past)):
                yield bool(lead and lead["firm"]), Deadline(due, first.start() - len(lead[0] if lead else ""), taken)
            break


def _spelt_out(phrase: str) -> str:
    for short, long in _SHORTHAND.items():
        phrase = re.sub(rf"\b(?:{short})" + (r"\b" if long else ""), long, phrase)
    return phrase


def _read(phrase: str, after: str, said: datetime, *, led: bool) -> date | None:
    """The day that the whole phrase names. `led` says that it follows a word such as "by" or "on"."""
    today = said.date()
    phrase = "today" if phrase == "eod" else re.sub(rf"^eod (?:on )?| (?:by )?{_PART_OF_DAY}$", "", phrase)
    if phrase in ("today", "tomorrow", "day after tomorrow") or re.fullmatch(
        rf"in \w+ ?{_UNIT}|\d+ ?h(?:rs|ours)?", phrase
    ):
        return _parse(phrase if phrase[0].isalpha() else f"in {phrase}", said)
    if found := re.fullmatch(r"(?:in )?(?:\d+-)?(\w+) (?:working|business) days?", phrase):
        return _in_working_days(found[1], said)
    if found := re.fullmatch(rf"(?:this |next (?:week )?)?({_WEEKDAY})(?: next week)?", phrase):
        return _weekday(phrase, found[1], said) if led or phrase not in ("sat", "sun") else None
    if re.fullmatch(r"(?:end of )?(?:this |next )?(?:weekend|week|month)", phrase):
        return _end_of(phrase, today) if " " in phrase or (led and phrase == "weekend") else None
    day = r"\d\d?(?:st|nd|rd|th)?"
    if re.fullmatch(rf"(?:{_WEEKDAY},? )?(?:{day} ?(?:of )?{MONTH}|{MONTH} {day})(?:,? 20\d\d)?", phrase):
        return _soonest(phrase, said, "DMY")
    if re.fullmatch(r"20\d\d-\d\d-\d\d", phrase):
        return _parse(phrase, said, "YMD")
    if led and re.fullmatch(r"\d\d?/\d\d?(?:/\d{2,4})?|\d\d?[.-]\d\d?[.-]\d{2,4}", phrase):
        return _soonest(phrase, said, "DMY", "MDY")
    found = re.fullmatch(rf"(?:{_WEEKDAY},? )?(3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)", phrase)
    if found and led and not _NOUN.match(after):
        return today + relativedelta(months=int(int(found[1]) < today.day), day=int(found[1]))
    return None


def _parse(phrase: str, base: datetime, order: Literal["DMY", "MDY", "YMD"] = "DMY") -> date | None:
    # Loading it takes a third of a second and 20 MB, which most commands never need.
    from dateparser.date import DateDataParser  # noqa: PLC0415

    parser = DateDataParser(
        languages=["en"],
        settings={"RELATIVE_BASE": base, "PREFER_DATES_FROM": "future", "DATE_ORDER": order, "TIMEZONE": "UTC"},
    )
    found = parser.get_date_data(phrase).date_obj
    return found.date() if found else None


def _soonest(phrase: str, said: datetime, *orders: Literal["DMY", "MDY"]) -> date | None:
    """5/1 is read whichever way comes sooner. A day that has only just passed is history, not next year's deadline."""
    readings = filter(None, (_parse(phrase, said - _RECENT, order) for order in orders))
    return min(readings, key=lambda day: (day < said.date(), day), default=None)


def _weekday(phrase: str, name: str, said: datetime) -> date | None:
    """Said on a Friday, "Friday" is a week away, since one would say "today". "Next Friday" is in the next week."""
    if "next" in phrase:
        return _parse(name, said + timedelta(days=calendar.SUNDAY - said.weekday()))
    return _parse(name, said - timedelta(days="this" in phrase))


def _end_of(period: str, today: date) -> date:
    """A week ends on Friday, a weekend on Sunday."""
    is_next = "next" in period
    if "month" in period:
        return today + relativedelta(months=int(is_next), day=31)
    on_sunday = "weekend" in period or (today.weekday() > calendar.FRIDAY and not is_next)
    return today + timedelta(days=(calendar.SUNDAY if on_sunday else calendar.FRIDAY) - today.weekday() + 7 * is_next)


def _in_working_days(count: str, said: datetime) -> date | None:
    plain = _parse(f"in {count} days", said) if len(count) < 3 or count.isalpha() else None
    if plain is None:
        return None
    days = (plain - said.date()).days
    later = (said.date() + timedelta(days=ahead) for ahead in range(1, 2 * days + 3))
    return [said.date(), *(day for day in later if day.weekday() <= calendar.FRIDAY)][days]
