"""Reads the question files of `eval` and `ask --batch`: JSON lines, or one JSON list."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from seed.faults import BadFile
from seed.sources.text import cell, keyword, repaired

MAX_BYTES = 50_000_000
_MAX_RECORD = 600_000  # characters: the longest question, with every one of them escaped
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff\x1a]*")
_DECODER = json.JSONDecoder(strict=False)
_NAMES = {"id": "id", "query": "query", "customerid": "customer_id", "relevant": "relevant"}
_NOT_AN_OBJECT = 'This is not one JSON object such as {"id": "q1", "query": "no signal"}'
_EXPECTED = {"query": "the question as text", "customer_id": "one account ID"}


class Question(BaseModel):
    """`id` and `relevant` are kept as they came: the first is only given back, and only `eval` reads the second."""

    model_config = ConfigDict(frozen=True)

    line: int
    id: object = None
    query: str = Field(strict=True)
    customer_id: str = ""
    relevant: object = None

    @field_validator("query")
    @classmethod
    def _as_typed(cls, value: str) -> str:
        return repaired(value)

    @field_validator("customer_id", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        return value if isinstance(value, list | dict) else cell(value)


@dataclass(frozen=True)
class Unreadable:
    """A line that is not a question. `fault` is a sentence."""

    line: int
    fault: str
    id: object = None


def read_questions(path: Path) -> list[Question | Unreadable]:
    """One item for each record, in order. Raises `BadFile`, naming the file, if it holds none."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadFile(f"Can't read {path}: {error.strerror}.") from error
    if len(raw) > MAX_BYTES:
        raise BadFile(f"{path} is over the limit of {MAX_BYTES // 1_000_000} MB. Split it.")
    decoded = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None:
        raise BadFile(f"{path} is not UTF-8 text. Save it as UTF-8.")
    if found := list(_records(re.sub(r"\r\n?", "\n", str(decoded)))):
        return found
    raise BadFile(f"{path} has no questions.")


def _records(text: str) -> Iterator[Question | Unreadable]:
    """A record may span lines. After a broken one, reading goes on at the next line."""
    start, end, line = 0, 0, 1
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        end = text.find("\n", start) + 1 or len(text)
        if text[start] != "{":
            yield Unreadable(line, f"{_NOT_AN_OBJECT}.")
            continue
        try:
            record, length = _DECODER.raw_decode(text[start : start + _MAX_RECORD])
        except (ValueError, RecursionError) as error:
            yield Unreadable(line, f"{_NOT_AN_OBJECT} ({getattr(error, 'msg', 'it is too deep or too long')}).")
        else:
            end = start + length
            yield _question(line, record)


def _question(line: int, record: dict[str, object]) -> Question | Unreadable:
    fields = {_NAMES[word]: value for name, value in record.items() if (word := keyword(name)) in _NAMES}
    try:
        return Question.model_validate(fields | {"line": line})
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        return Unreadable(line, f'"{name}" must be {_EXPECTED[name]}.', fields.get("id"))
