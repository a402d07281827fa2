"""Finds the dates, amounts, IDs, links and numbers in a text that its sources do not hold."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from bot.writer.words import tidy
from memory.values.months import MONTH, month_number


class Kind(StrEnum):
    LINK = "link"
    DATE = "date"
    AMOUNT = "amount"
    ID = "ID"
    NUMBER = "number"


@dataclass(frozen=True)
class _Figure:
    """A claim holds when a source `vouches` for any of the things that it `means`."""

    kind: Kind
    means: frozenset[str]
    vouches: frozenset[str]


_NUMBER = r"\d+(?:,\d{2,3})*(?:\.\d+)*"
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_SPELLED = {word: value for value, word in enumerate(_NUMBER_WORDS.split(), 1)} | {
    "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80,
    "ninety": 90, "hundred": 100, "thousand": 1000, "lakh": 100_000,
}  # fmt: skip
_SPELLED_FIGURE = re.compile(
    rf"\b(?:(?:{'|'.join(_SPELLED)})[ -](?:and )?){{1,6}}"
    r"(?=rupee|dollar|euro|per ?cent|(?:working |business )?(?:hour|day|week|month|year))"
)
_UNIT = r"[kmg]bps|[kmgt]b|k|[mg]hz|ms|dbm|v|[ap]m|(?:hour|hr|day|week|month|year)s?"
_FIGURE = re.compile(
    r"(?P<link>(?:\b[a-z]{2,9}://|\bwww\.)[^\s<>|\"')]+|(?<![\w.+-])[\w.+-]{1,64}@[a-z][\w.-]*|"
    r"(?<![\w.-])(?:[a-z0-9-]{1,63}\.){1,5}[a-z]{2,12}\b(?:/[^\s<>|\"')]*)?)"
    r"|\b(?P<iso>\d{4}-\d\d-\d\d)"
    r"|\b(?P<numeric>\d\d?[/-]\d\d?[/-](?:\d{4}|\d\d)|\d\d?\.\d\d?\.\d{4}|\d\d?/\d\d?)\b(?! ?ghz)"
    rf"|\b(?:(?P<day>\d\d?)(?:st|nd|rd|th)?(?: of)?[ -]?)?(?P<month>{MONTH})\b"
    r"(?(day)|(?:\.? (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?)(?:,? (?P<year>(?:19|20)\d\d)\b)?"
    r"|(?<=\bon the )(?P<ordinal>\d\d?)(?:st|nd|rd|th)\b(?! (?:floor|try|attempt|port))"
    r"|\b(?P<when>(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight|yesterday|"
    r"(?:next|last) (?:week|month|year))"
    rf"|(?:[₹$€£]|\b(?:rs\.?|inr|usd|eur)) ?(?P<money>{_NUMBER})"
    rf"|\b(?P<money_first>{_NUMBER}) ?(?:/-|₹|(?:rs|inr|rupees?|dollars?|euros?)\b)"
    rf"|\b(?P<percent>{_NUMBER}) ?(?:%|per ?cent)"
    r"|(?<![\w.])(?P<harmless>(?:2\.4|5|6)[ -]?(?:ghz|g)\b|2\.4(?![.\d])|ipv[46]\b|l[123]\b|wpa[23]\b|"
    r"(?:\d\d?(?:[-–]| to ))?\d\d?[ -]?(?:s|secs?|seconds?|mins?|minutes?)\b)"
    r"|\bv(?P<version>\d+(?:\.\d+)+)"
    r"|(?P<id>#\d+|\b(?!\d)(?=[\w-]{0,40}\d)\w+(?:-\w+)*)"
    rf"|(?P<number>{_NUMBER})(?:[ -]?(?:working |business )?(?P<unit>{_UNIT})\b)?"
)


def invented(text: str, sources: Iterable[str], dates: Iterable[date] = ()) -> Kind | None:
    """The kind of the first figure in `text` that no source holds, however either spells it.

    A figure must match in kind too: "100 Mbps" does not vouch for "Rs 100". Short waits, Wi-Fi bands and counts up to
    five are common knowledge.
    """
    known = {fact for source in sources for figure in _figures(source) for fact in figure.vouches}
    known.update(fact for day in dates for fact in _date([(day.year, day.month, day.day)]).vouches)
    known.update("12345")
    return next((figure.kind for figure in _figures(text) if not figure.means & known), None)


def _figures(text: str) -> Iterator[_Figure]:
    text = re.sub(r"[*`]", "", tidy(text))
    text = re.sub(r"(?<![\d] )\bmay\b(?! \d)|(?:^|(?<=[.!?] ))May\b(?! \d)", "might", text).lower()
    text = re.sub(r"(?<=\d),(?=\d ?(?:[kmg]hz|[kmgt]b|v\b|%))", ".", text)  # "2,4 GHz" in much of Europe
    for found in _FIGURE.finditer(_SPELLED_FIGURE.sub(_in_digits, text)):
        if found["iso"] or found["numeric"] or found["month"]:
            yield _date(_readings(found))
        elif found["link"]:
            link = re.sub(r"^(?:\w+://)?(?:www\.)?", "", found["link"]).rstrip(".,;:!?/")
            host = link.partition("/")[0]
            # An address such as a router's is the same thing with or without "http://".
            yield _figure(Kind.LINK, link, host)
        elif found["ordinal"]:
            yield _figure(Kind.DATE, f"day {int(found['ordinal'])}")
        elif found["when"]:
            yield _figure(Kind.DATE, found["when"])
        elif money := found["money"] or found["money_first"]:
            yield _figure(Kind.AMOUNT, f"{_plain(money)} money", _plain(money))
        elif found["percent"]:
            yield _figure(Kind.AMOUNT, f"{_plain(found['percent'])} %", _plain(found["percent"]))
        elif found["id"]:
            parts = re.findall(r"[a-z]*\d+[a-z]*|\d+", found["id"])
            yield _figure(Kind.ID, re.sub(r"[#_-]", "", found["id"]), *parts)
        elif not found["harmless"]:
            yield _number(_plain(found["number"] or found["version"]), found["unit"])


def _figure(kind: Kind, meaning: str, *also: str) -> _Figure:
    return _Figure(kind, frozenset({meaning}), frozenset({meaning, *also}))


def _number(value: str, unit: str | None) -> _Figure:
    if unit:
        unit = "hour" if unit.startswith("hr") else unit.removesuffix("s")
        return _figure(Kind.NUMBER, f"{value} {unit}", value)
    # Agents write amounts without a currency: "235 extra on the bill".
    return (
        _figure(Kind.NUMBER, value, f"{value} money")
        if float(value.partition(".")[0]) > 30
        else _figure(Kind.NUMBER, value)
    )


def _plain(number: str) -> str:
    return re.sub(r"^(\d+)\.00$", r"\1", number.replace(",", ""))


def _in_digits(spelled: re.Match[str]) -> str:
    total = 0
    for value in (_SPELLED[word] for word in re.findall(r"\w+", spelled[0]) if word != "and"):
        total = total + value if value < 100 else total - total % value + (total % value or 1) * value
    return f"{total} "


_Day = tuple[int | None, int, int | None]


def _readings(found: re.Match[str]) -> list[_Day]:
    if found["month"]:
        day, year = found["day"] or found["day_after"], found["year"]
        return [(int(year) if year else None, month_number(found["month"]), int(day) if day else None)]
    first, second, *rest = map(int, re.findall(r"\d+", found[0]))
    if found["iso"]:
        return [(first, second, rest[0])]
    in_full = 2000 + rest[0] % 100 if rest else None
    return [(in_full, second, first), (in_full, first, second)]


def _date(readings: list[_Day]) -> _Figure:
    means = {f"{year}-{month}-{day}" for year, month, day in readings}
    vouches = {f"{y}-{month}-{d}" for year, month, day in readings for y in (year, None) for d in (day, None)}
    vouches.update(str(part) for year, _, day in readings for part in (year, day) if part)
    vouches.update(f"day {day}" for _, _, day in readings if day)
    return _Figure(Kind.DATE, frozenset(means), frozenset(vouches))
