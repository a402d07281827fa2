"""Where a JSON file keeps its records, found without holding the file in memory."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TextIO

import ijson

from seed.faults import BadFile
from seed.layouts import Layout

MAX_NESTING = 100


@dataclass(frozen=True)
class Utf8:
    """A text file as the bytes that ijson reads."""

    text: TextIO

    def read(self, size: int) -> bytes:
        return self.text.read(size).encode(errors="surrogateescape")


def records_prefix(text: TextIO, layout: Layout) -> str:
    """In ijson's terms: the top list, a list of objects within the top object, or "" for top objects themselves.

    A syntax error is left for whoever reads the records, who can say where it is.
    """
    path: list[str] = []
    keys: dict[str, None] = {}
    lists: dict[str, None] = {}
    with suppress(ijson.JSONError):
        for event, value in ijson.basic_parse(Utf8(text), multiple_values=True):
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
    wanted = ("tickets.item",) if layout.kind == "tickets" else ("customers.item", "users.item", "contacts.item")
    return next((prefix for prefix in wanted if prefix in lists), next(iter(lists)))


def _is_a_record(keys: dict[str, None], layout: Layout) -> bool:
    return layout.needs[0][0] in layout.match(list(keys)) and layout.kind not in keys
