"""Reads a file of JSON records into models: JSON lines, or one JSON list."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from seed.faults import BadFile
from seed.sources.files import TextFile
from seed.sources.text import keyword

Record = TypeVar("Record", bound="Numbered")

MAX_CHARACTERS = 50_000_000
_MAX_RECORD = 600_000  # characters: the longest question, with every one of them escaped
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff\x1a]*")
_DECODER = json.JSONDecoder(strict=False)


class Numbered(BaseModel):
    """A record, with the line that it starts on. A field's `description` says what it must be."""

    line: int = 0
    id: object = None


@dataclass(frozen=True)
class Unreadable:
    """A line that is not a record. `fault` is a sentence."""

    line: int
    fault: str
    id: object = None


def read_records(path: Path, shape: type[Record], *, plural: str, example: str) -> list[Record | Unreadable]:
    """One item for each record, in order. Raises `BadFile`, naming the file, if it holds none."""
    not_an_object = f"This is not one JSON object such as {example}"
    found = [
        _validated(shape, line, one) if isinstance(one, dict) else Unreadable(line, f"{not_an_object}{one}.")
        for line, one in objects_in(path)
    ]
    if not found:
        raise BadFile(f"{path} has no {plural}.")
    return found


def objects_in(path: Path) -> Iterator[tuple[int, dict[str, object] | str]]:
    """Each object with its line, or else a remark on what is wrong there. Reading then goes on at the next line."""
    text, start, end, line = _text(path), 0, 0, 1
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        end = text.find("\n", start) + 1 or len(text)
        if text[start] != "{":
            yield line, ""
            continue
        try:
            record, length = _DECODER.raw_decode(text[start : start + _MAX_RECORD])
        except (ValueError, RecursionError) as error:
            yield line, f" ({getattr(error, 'msg', 'it is too deep or too long')})"
        else:
            end = start + length
            yield line, record


def _text(path: Path) -> str:
    try:
        with TextFile(path).open() as file:
            text = file.read(MAX_CHARACTERS + 1)
        text.encode()
    except BadFile as error:
        raise BadFile(f"Can't read {path}: {error}") from error
    except UnicodeError as error:
        raise BadFile(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > MAX_CHARACTERS:
        raise BadFile(f"{path} is over the limit of {MAX_CHARACTERS // 1_000_000} MB. Split it.")
    return re.sub(r"\r\n?", "\n", text)


def _validated(shape: type[Record], line: int, record: dict[str, object]) -> Record | Unreadable:
    names = {keyword(name): name for name in shape.model_fields}
    fields = {names[word]: value for name, value in record.items() if (word := keyword(name)) in names}
    try:
        return shape.model_validate(fields | {"line": line})
    except ValidationError as error:
        first = error.errors()[0]
        name, place = str(first["loc"][0]), ".".join(map(str, first["loc"]))
        expected = shape.model_fields[name].description
        fault = f'"{name}" must be {expected}.' if expected else f'"{place}": {first["msg"]}.'
        return Unreadable(line, fault, fields.get("id"))
