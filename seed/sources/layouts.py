"""Which column is which: by `--map`, by the product that the header shows, and by the names in layouts.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from rapidfuzz import process

from seed.faults import BadFile, quoted
from seed.sources.text import keyword

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name as it is compared: a keyword without the accents of Latin letters."""
    return keyword(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name)))


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]


def _meanings(groups: Mapping[str, str]) -> dict[str, str]:
    return {plain(word): meaning for meaning, words in groups.items() for word in _names(words)}


_WORDS = {kind: _meanings(groups) for kind, groups in _DATA["words"].items()}
_MARKS = {
    product: [set(map(plain, mark.split("+"))) for mark in _names(given["marks"])]
    for product, given in _DATA["products"].items()
}


def meaning(kind: str, value: str, own: Mapping[str, str] | None = None) -> str:
    """What a value of this kind (`status`, `role` or `flag`) means, or nothing. A product's `own` words come first."""
    word = plain(re.sub(r"[.,]0+$", "", value[:60]))
    return (own or {}).get(word) or _WORDS[kind].get(word, "")


@dataclass(frozen=True)
class Product:
    """What layouts.toml says of the products that a header shows. The plain layout is no product's."""

    names: tuple[str, ...] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    status: Mapping[str, str] = field(default_factory=dict)
    authors: Mapping[str, str] = field(default_factory=dict)
    decorations: Sequence[str] = ()
    comment_head: str = ""
    blanks: str = ""
    footer: bool = False


@cache
def _product(names: tuple[str, ...]) -> Product:
    settings: dict[str, Any] = {}
    columns: dict[str, list[str]] = {}
    for given in (_DATA["products"][name] for name in names):
        settings = {key: value for key, value in given.items() if key not in ("marks", "columns")} | settings
        for name, others in given["columns"].items():
            columns.setdefault(name, []).extend(_names(others))
    return Product(names, columns, _meanings(settings.pop("status", {})), **settings)


@dataclass(frozen=True)
class Match:
    """Where in a header each field is, best first."""

    columns: Mapping[str, Sequence[int]]
    product: Product = field(default_factory=Product)


class Layout:
    """The fields of one kind of file. `needs` holds groups of fields, of each of which a file must have one."""

    def __init__(self, kind: str, needs: Sequence[Sequence[str]] = (), maps: Iterable[str] = ()) -> None:
        self.kind, self.needs = kind, needs
        self.fields = {name: [name, *_names(others)] for name, others in _DATA[kind].items()}
        self.mapped = _pairs(maps, self.fields)
        self._known: dict[tuple[str, ...], dict[str, list[tuple[str, int]]]] = {}

    def match(self, header: Sequence[str]) -> Match:
        whole = [plain(column[:200]) for column in header]
        present = set(whole if self.kind == "tickets" else ())
        shown = [name for name, marks in _MARKS.items() if any(mark <= present for mark in marks)]
        product = _product(tuple(shown))
        known = self._known.get(product.names) or self._known.setdefault(product.names, self._names_in(product))
        around = re.compile("|".join([*_DATA["decorations"], *product.decorations]), re.IGNORECASE)
        found = []
        for index, column in enumerate(header):
            bare = (
                []
                if whole[index] in known
                else known.get(plain(around.sub("", unicodedata.normalize("NFKC", column[:200]))), [])
            )
            found += [(rank, 0, index, name) for name, rank in known.get(whole[index], [])]
            found += [(rank, 1, index, name) for name, rank in bare]
        columns: dict[str, list[int]] = {}
        for *_, index, name in sorted(found):
            columns.setdefault(name, []).append(index)
        return Match(columns, product)

    def fit(self, header: Sequence[str]) -> tuple[bool, int]:
        """How well a row would do as the header; greater is better."""
        found = self.match(header).columns
        return all(found.keys() & group for group in self.needs), len(found)

    def _names_in(self, product: Product) -> dict[str, list[tuple[str, int]]]:
        """The fields and ranks of each name. What `--map` names is no product's, and a product's is not a plain one."""
        known: dict[str, list[tuple[str, int]]] = {}
        for rank, (name, column) in enumerate(self.mapped):
            known.setdefault(plain(column), []).append((name, rank))
        taken = {name for name, _ in self.mapped} - {"other_id"}
        for first, fields in ((100, product.columns), (1000, self.fields)):
            spoken_for = set(known)
            for name, others in fields.items():
                for rank, other in enumerate(dict.fromkeys(map(plain, others)), first):
                    if name not in taken and other not in spoken_for:
                        # A column that has the field's own name is the best, whatever the product calls it.
                        known.setdefault(other, []).append((name, 99 if other == plain(name) else rank))
        known.pop("", None)
        return known


def customers(maps: Iterable[str] = ()) -> Layout:
    """The layout of a file of customers, with the user's `FIELD=COLUMN` pairs."""
    return Layout("customers", [["customer_id"]], maps)


def contacts(maps: Iterable[str] = ()) -> Layout:
    """The layout of a file of contacts, with the user's `FIELD=COLUMN` pairs."""
    return Layout("contacts", [["customer_id"], ["name", "last_name", "email", "phone"]], maps)


def tickets(maps: Iterable[str] = ()) -> Layout:
    """The layout of a file of tickets, with the user's `FIELD=COLUMN` pairs."""
    needs = [
        ["ticket_id"],
        ["customer_id", "phone", "email", "other_id", "contact_id"],
        ["description", "subject", "resolution", "comment"],
    ]
    return Layout("tickets", needs, maps)


def _pairs(maps: Iterable[str], fields: Mapping[str, object]) -> list[tuple[str, str]]:
    names = {keyword(name): name for name in fields}
    pairs = []
    for pair in (pair for text in maps for pair in re.split(r",(?=[^,=]+=)", text)):
        left, _, right = (side.strip() for side in pair.partition("="))
        if not left or not right:
            raise BadFile(f"--map takes FIELD=COLUMN, not {quoted(pair)}. The fields are: {', '.join(fields)}.")
        if keyword(left) not in names and keyword(right) in names:
            left, right = right, left
        if keyword(left) not in names:
            near = process.extractOne(left.lower(), list(fields), score_cutoff=80)
            hint = f" Did you mean {near[0]}?" if near else ""
            raise BadFile(f"--map: there is no field {quoted(left)}.{hint} The fields are: {', '.join(fields)}.")
        pairs.append((names[keyword(left)], right))
    return pairs
