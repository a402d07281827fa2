"""Reading the file of `supportmind ask --batch`."""

import json
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from bot.desk import Refusal

MAX_BYTES = 50_000_000


@dataclass(frozen=True)
class BatchLine:
    """`id` is given back as it came. A line with a `fault` can't be asked."""

    line: int
    id: object = None
    query: str = ""
    customer_id: str = ""
    fault: str = ""


def read_batch(path: Path) -> list[BatchLine]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"{path} is over the limit of {MAX_BYTES // 1_000_000} MB. Split it.")
        raw = path.read_bytes()
    except OSError as error:
        raise Refusal(f"Can't read {path}: {error.strerror}.") from error
    text = str(from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best() or "")
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    found = [_parse(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not found:
        raise Refusal(f"{path} has no questions.")
    return found


def _parse(number: int, line: str) -> BatchLine:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        return BatchLine(number, fault='This is not one JSON object such as {"id": "q1", "query": "no signal"}.')
    fields = {name.strip().casefold(): value for name, value in record.items()}
    query, customer = fields.get("query"), fields.get("customer_id")
    if not isinstance(query, str):
        return BatchLine(number, fields.get("id"), fault='There is no "query" text.')
    return BatchLine(number, fields.get("id"), query, "" if customer is None else str(customer).strip())
