"""JSON and JSON lines, streamed, wherever in the file the records are."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, TextIO

import ijson

from seed.faults import BadFile, Unusable, quoted
from seed.sources import helpdesks
from seed.sources.files import MAX_LINE, MAX_TITLE_ROWS, File, Record
from seed.sources.layouts import Layout

MAX_NESTING = 100
MAX_STRING = 64_000_000


def records(file: File) -> Iterator[Record | Unusable]:
    with file.open() as text:
        prefix = _records_prefix(text, file.layout)
    by_line = "." not in prefix and _has_a_record_a_line(file)
    match, match_comment = (lru_cache(maxsize=64)(layout.match) for layout in (file.layout, Layout("comments")))
    keys: dict[str, None] = {}
    first: list[dict[str, object]] = []
    has_comments = False
    for found in _json_lines(file) if by_line else _json_items(file, prefix):
        if isinstance(found, Unusable):
            yield found
            continue
        where, item = found
        if not isinstance(item, dict):
            yield Unusable(where, "it is not a JSON object")
            continue
        flat, listed = helpdesks.flattened(item)
        keys.update(dict.fromkeys(flat) if len(keys) < 1000 else {})
        first += [flat] * (len(first) < MAX_TITLE_ROWS)
        has_comments |= bool(listed)
        comments = [Record(where, list(one.values()), match_comment(tuple(one))) for one in listed]
        errors = [str(one["error"])[:60] for one in listed if one.get("error")]
        warnings = [f"the export left out some of its comments ({quoted(error)})" for error in errors]
        yield Record(where, list(flat.values()), match(tuple(flat)), comments, warnings, tuple(flat))
    file.header = list(keys)
    if "body" in keys and keys.keys() & {"author_id", "incoming"} and not file.layout.fit(file.header)[0]:
        raise BadFile("These are comments without their tickets. Export tickets with their comments inside them.")
    if keys:
        file.check(first, has_comments=has_comments)


def _has_a_record_a_line(file: File) -> bool:
    with file.open() as text:
        lines = (line.strip() for line in iter(lambda: text.readline(MAX_LINE), "") if line.strip())
        first = list(islice(lines, 2))
    # The second line counts too, so that a broken first line costs only itfile.
    is_whole = any(line.startswith("{") and line.endswith("}") for line in first)
    return is_whole and not first[0].startswith("[") and first[0] != "{"


def _json_lines(file: File) -> Iterator[tuple[str, object] | Unusable]:
    for number, line in enumerate(file.lines(), 1):
        try:
            if line.strip():
                yield f"line {number}", json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            yield Unusable(f"line {number}", f"it is not valid JSON ({getattr(error, 'msg', 'too deep or long')})")


def _json_items(file: File, prefix: str) -> Iterator[tuple[str, object]]:
    count = 0
    try:
        with file.open() as text:
            for count, item in enumerate(ijson.items(ijson.parse(_events(text)), prefix), 1):
                yield f"record {count}", item
    except ijson.JSONError as error:
        place = f"after record {count}" if count else "before its first record"
        fault = re.split(r"\.?(?:\n|\\n)", str(error).removeprefix("b'"))[0]
        raise BadFile(f"It is not valid JSON {place}: {fault}.") from error


@dataclass
class _Utf8:
    """A text file as the bytes that ijson reads. `unparsed` counts the characters read since its last event."""

    text: TextIO
    unparsed: int = 0

    def read(self, size: int) -> bytes:
        if self.unparsed > MAX_STRING:
            raise BadFile(f"It holds a JSON value of more than {MAX_STRING:,} characters.")
        # The parser goes over an unfinished string again after each read, so reads double for as long as it lasts.
        chunk = self.text.read(size and max(size, self.unparsed))
        self.unparsed += len(chunk)
        return chunk.encode(errors="surrogateescape")


def _events(text: TextIO) -> Iterator[tuple[str, Any]]:
    source = _Utf8(text)
    for event in ijson.basic_parse(source, multiple_values=True):
        source.unparsed = 0
        yield event


def _records_prefix(text: TextIO, layout: Layout) -> str:
    """In ijson's terms: the top list, a list of objects within the top object, or "" for top objects themselves.

    A syntax error is left for whoever reads the records, who can say where it is.
    """
    path: list[str] = []
    keys: dict[str, None] = {}
    lists: dict[str, None] = {}
    with suppress(ijson.JSONError):
        for event, value in _events(text):
            if event == "map_key":
                path[-1] = value
                keys.update({value: None} if len(path) == 1 else {})
            elif event in ("start_map", "start_array"):
                if len(path) >= MAX_NESTING:
                    raise BadFile(f"Its JSON is nested more than {MAX_NESTING} levels deep.")
                if path == ["item"] or (event == "start_map" and path[-1:] == ["item"] and len(path) <= 3):
                    lists[".".join(path)] = None
                path.append("item" if event == "start_array" else "")
            elif event in ("end_map", "end_array"):
                path.pop()
                if not path and keys and (not lists or _is_a_record(keys, layout)):
                    return ""
    if not keys or not lists or _is_a_record(keys, layout):
        return "" if keys else "item"
    # Zendesk's API can put a list of users beside the tickets.
    wanted = (
        ("tickets.item", "issues.item")
        if layout.kind == "tickets"
        else ("customers.item", "users.item", "contacts.item")
    )
    return next((prefix for prefix in wanted if prefix in lists), next(iter(lists)))


def _is_a_record(keys: dict[str, None], layout: Layout) -> bool:
    return layout.needs[0][0] in layout.match(list(keys)).columns and layout.kind not in keys
