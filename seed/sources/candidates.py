"""Where a column can't be placed: which ones are likely, by their names and their values, and the `--map` to use."""

import re
import shlex
from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz

from memory.values.identifiers import EMAIL
from seed.faults import BadFile, quoted
from seed.sources.layouts import Layout, plain

Samples = Mapping[str, Sequence[str]]
"""The first values of each column, without the blank ones."""

MOST_CANDIDATES = 3
_DATE = r".{0,12}\b(?:\d{4}[/.-]\d\d?[/.-]\d\d?|\d\d?[/. -](?:\d\d?|[^\W\d]{3,10})[/. -]+\d{2,4})(?!\d).{0,30}"
_ID = rf"(?!{_DATE}$)[\w#/.:-]*\d[\w/.:-]*"
_PROSE = r"(?:\S+\s+){2,}\S+\s*"
_SHAPES = {
    "ticket_id": _ID,
    "customer_id": _ID,
    "email": rf".*{EMAIL.pattern}.*",
    "phone": rf"(?!{_DATE}$)\+?[\d ()-]{{9,20}}",
    "description": rf"(?!{_DATE}$){_PROSE}",
    "resolution": rf"(?!{_DATE}$){_PROSE}",
    "opened_at": _DATE,
}


def check(layout: Layout, header: Sequence[str], samples: Samples) -> None:
    """Raises BadFile, with the flags that mend it, unless the header has what this kind of file needs."""
    columns = [column for column in header if column]
    has = f"The file's columns are: {', '.join(quoted(column) for column in columns[:40])}."
    for name, column in layout.mapped:
        if plain(column) not in map(plain, columns):
            raise BadFile(f"--map {name}={column}: there is no column {quoted(column)}. {has}")
    ticket_columns = {"ticketid", "issuekey", "subject"} & set(map(plain, columns))
    if layout.kind == "customers" and ticket_columns and not layout.mapped:
        raise BadFile(f"This looks like a file of tickets: use `supportmind import tickets`. {has}")
    found = layout.match(header).columns
    names = [header[index] for index in found.get("name", ())]
    # Jira's reporter is an address where the customer has given no name.
    placed = {*found, *(["email"] if any("@" in value for name in names for value in samples.get(name, ())) else [])}
    free, faults, flags = _unread(layout, header), [], []
    for group in (group for group in layout.needs if placed.isdisjoint(group)):
        faults.append(f"There is no column for {' or '.join(group)}.")
        if likely := _likely(layout, group, free, samples):
            faults.append(_listed(likely, samples))
            flags.append(flag(*likely[0]))
            free.remove(likely[0][1])
        elif "contact_id" in group and names:
            faults.append(f"{quoted(names[0])} can stand in for one, but only if no two customers share a name.")
            flags += [flag("contact_id", names[0]), flag("name", names[0])]
        else:
            flags.append(flag(group[0], "COLUMN"))
    if faults:
        raise BadFile(f"{' '.join(faults)} {has} If that is right, add: {' '.join(flags)}")


def hints(layout: Layout, header: Sequence[str], samples: Samples) -> list[str]:
    """For a ticket's date and fix, which an import can do without: the unread columns that seem to hold them."""
    found, free = layout.match(header).columns, _unread(layout, header)
    wanted = (["opened_at"], ["resolution", "comment"]) if layout.kind == "tickets" else ()
    return [
        f"No column was read as {group[0]}. {_listed(likely, samples)} To read it: {flag(*likely[0])}"
        for group in wanted
        if found.keys().isdisjoint(group) and (likely := _likely(layout, group[:1], free, samples))
    ]


def _unread(layout: Layout, header: Sequence[str]) -> list[str]:
    read = {index for indexes in layout.match(header).columns.values() for index in indexes}
    return [column for index, column in enumerate(header[:500]) if column and index not in read]


def _likely(layout: Layout, group: Sequence[str], columns: Sequence[str], samples: Samples) -> list[tuple[str, str]]:
    """Fields with the columns whose values have their shape, the one with the most similar name first."""
    scores: dict[tuple[str, str], float] = {}
    for name in (name for name in group if name in _SHAPES):
        for column in columns:
            values = samples[column]
            fitting = sum(bool(re.fullmatch(_SHAPES[name], value, re.DOTALL)) for value in values)
            varied = len(set(values)) / len(values) if values else 0
            if fitting > len(values) / 2 and (varied > 0.5 or name not in ("ticket_id", "description", "resolution")):
                alike = max(fuzz.ratio(plain(column[:200]), plain(other)) for other in layout.fields[name]) / 100
                # Nothing but an address looks like one.
                scores[name, column] = (alike if alike > 0.55 else 0) + varied / 10 + (name == "email")
    return sorted(scores, key=lambda pair: -scores[pair])[:MOST_CANDIDATES]


def _listed(likely: Sequence[tuple[str, str]], samples: Samples) -> str:
    columns = dict.fromkeys(column for _, column in likely)
    return f"Likely: {', '.join(f'{quoted(column)} (such as {quoted(samples[column][0])})' for column in columns)}."


def flag(name: str, column: str) -> str:
    """As it can be pasted into a shell."""
    pair = f"{name}={''.join(filter(str.isprintable, column[:200]))}"
    return f"--map {shlex.quote(pair)}" if re.search(r'["$`\\!]', pair) else f'--map "{pair}"'
