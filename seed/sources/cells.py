"""IDs, phones, addresses and texts out of cells. What is left out or cut is added to `warnings`."""

import re
from collections.abc import Sequence

from memory.ledger.rows import MAX_TEXT
from memory.values.identifiers import HOST, is_mail_provider
from seed.faults import BadRow, quoted
from seed.sources.files import Record
from seed.sources.text import one_line, prose

MAX_LABEL = 200

_ROUNDED = re.compile(r"(\d)(?:[.,](\d+)|(?=E\+))E\+?(\d\d?)", re.IGNORECASE)  # "3E10" may be an ID.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.0+)?")
_FOOTER = re.compile(r"(?:grand |sub)?totals?(?: [a-z]+)?:.*|(?:grand |sub)?totals?|\(\d+ rows?\)", re.IGNORECASE)
_LOST_DIGITS = "lost its digits in a spreadsheet; export that column as text"


def unwrapped(value: str) -> str:
    """Without a sheet's ways of keeping a number as text ('0042, ="0042") or of showing it (4,200.0, 4.2E+03)."""
    if (number := _ROUNDED.fullmatch(value)) and len(number[2] or "") >= int(number[3]):
        return number[1] + (number[2] or "")[: int(number[3])]
    if _GROUPED.fullmatch(value):
        return value.partition(".")[0].replace(",", "")
    return (
        re.sub(r"^'|^=\"?|\"$|(?<=\d)(?:\.0+|,00?)$", "", value) if value[:1] in "'=" or value.endswith("0") else value
    )


def identifier(value: str, field: str) -> str:
    if _ROUNDED.fullmatch(unwrapped(value)):
        raise BadRow(f"{field} {quoted(value)} {_LOST_DIGITS}")
    if len(value) > MAX_LABEL or "\n" in value:
        raise BadRow(f"{field} is longer than {MAX_LABEL} characters or one line")
    if _FOOTER.fullmatch(value):
        raise BadRow(f"{quoted(value)} is a report's last line, not a {field}")
    if value and not any(map(str.isalnum, value)):
        raise BadRow(f"{field} {quoted(value)} has no letter or digit")
    return unwrapped(value)


def other_ids(record: Record, warnings: list[str]) -> tuple[str, ...]:
    found: list[str] = []
    for value in ";".join(record.values("other_id")).split(";"):
        try:
            found.append(identifier(value.strip(), "an ID"))
        except BadRow as error:
            warnings.append(str(error))
    return tuple(filter(None, found))


def phones(record: Record, warnings: list[str]) -> tuple[str, ...]:
    found: list[str] = []
    for value in record.values("phone"):
        if _ROUNDED.fullmatch(unwrapped(value)):
            warnings.append(f"phone {quoted(value)} {_LOST_DIGITS}")
            continue
        parts = [part.strip() for part in re.split(r"(?:[,;/|\n]|\bor\b)\s*", unwrapped(value))]
        # "040/2345678" is one number; "5550001001 / 5550001002" is two.
        found += (
            parts if all(sum(map(str.isdigit, part)) >= 8 for part in parts) else [re.sub("[,/]", "", unwrapped(value))]
        )
    return tuple(phone[:MAX_LABEL] for phone in found)


def emails(values: Sequence[str], warnings: list[str]) -> tuple[str, ...]:
    found: list[str] = []
    for value in values:
        addresses = re.findall(r"[^\s<>,;:@\"]+@[^\s<>,;@\"]+\.\w+", value[: MAX_LABEL * 3])
        if not addresses:
            warnings.append(f"{quoted(value)} is not an e-mail address and was left out")
        found += addresses
    return tuple(dict.fromkeys(found))


def domains(values: Sequence[str], warnings: list[str]) -> tuple[str, ...]:
    """As they stand in an address, also where the cell has `@acme.example` or a web site."""
    found: list[str] = []
    for value in re.findall(r"[^\s,;|\[\]\"']+", " ".join(values)[: MAX_LABEL * 10]):
        host = re.sub(r"^(?:\w+://|.*@|\*\.)?(?:www\.)?|/.*", "", value.casefold())
        if not HOST.fullmatch(host):
            warnings.append(f"{quoted(value)} is not a domain and was left out")
        elif is_mail_provider(host):
            warnings.append(f"{host} was left out: anyone can have an address there")
        else:
            found.append(host)
    return tuple(dict.fromkeys(found))


def link(value: str, warnings: list[str]) -> str:
    """A web address that an agent can open. Zendesk's exports give that of its API."""
    if value and not re.fullmatch(r"https?://[^\s<>|]{1,2000}", value, re.IGNORECASE):
        warnings.append(f"url {quoted(value)} is not a web address and was left out")
        return ""
    return re.sub(r"/api/v2/tickets/(\d+)\.json$", r"/agent/tickets/\1", value)


def label(value: str, field: str, warnings: list[str]) -> str:
    return _cut(one_line(value), MAX_LABEL, field, warnings)


def text(value: str, field: str, warnings: list[str]) -> str:
    return _cut(prose(value), MAX_TEXT, field, warnings)


def _cut(words: str, limit: int, field: str, warnings: list[str]) -> str:
    if len(words) <= limit:
        return words
    warnings.append(f"{field} was cut to {limit:,} characters")
    return words[: limit - 1] + "…"
