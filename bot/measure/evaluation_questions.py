"""Reads labelled questions: JSON lines, or one JSON list."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from seed.faults import BadFile

MAX_BYTES = 50_000_000
_EXAMPLE = 'A line looks like {"id": "q1", "query": "LOS light is red", "relevant": ["T-17"]}.'
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff\x1a]*")


class Question(BaseModel):
    """`relevant` are the tickets that answer it; with none, nothing should be offered."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    line: int
    id: str | None = None
    query: str = Field(min_length=1)
    relevant: tuple[str, ...]
    customer_id: str | None = None

    @field_validator("relevant", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        if isinstance(value, str | int):
            return [value] if value != "" else []
        return value


def read_questions(path: Path) -> list[Question]:
    """All of them, or `BadFile` with the first fault: leaving some out would change the figures."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise BadFile(f"It is larger than {MAX_BYTES // 1_000_000} MB.")
        text = raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise BadFile(f"It can't be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise BadFile("It is not UTF-8 text. Save it as UTF-8.") from error
    if questions := [_question(line, record) for line, record in _records(text)]:
        return questions
    raise BadFile(f"It has no questions. {_EXAMPLE}")


def _records(text: str) -> Iterator[tuple[int, object]]:
    decoder = json.JSONDecoder(strict=False)
    start, end, line = 0, 0, 1
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise BadFile(f"Line {line} is not valid JSON. {_EXAMPLE}") from error
        yield line, record


def _question(line: int, record: object) -> Question:
    if not isinstance(record, dict):
        raise BadFile(f"Line {line} is not a JSON object. {_EXAMPLE}")
    fields = {re.sub(r"[\s_-]", "", name).casefold(): value for name, value in record.items()}
    try:
        return Question.model_validate(fields | {"line": line, "customer_id": fields.get("customerid")})
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadFile(f"Line {line}, {fault['loc'][0]}: {fault['msg']}. {_EXAMPLE}") from error
