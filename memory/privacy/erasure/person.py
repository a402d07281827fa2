"""One customer as the ledger knows them, and where a text means them rather than a namesake."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from sqlalchemy import select

from memory.ledger import Transaction, workspace
from memory.ledger.mentions import SOMEONE_ELSE
from memory.ledger.rows import as_value
from memory.ledger.schema import aliases, audit, promises, subjects, tickets
from memory.privacy import names
from memory.privacy.names import Sureness
from memory.privacy.scrubbing import Particulars, without_placeholders
from memory.values import Customer, SubjectState, identifiers

_BETWEEN_NAMES = re.compile(r"[ \u00a0.-]{1,2}(?:\w[.'\u2019 ]{1,2})?")
_RECORD_ID = re.compile(r"[0-9a-f]{20}")


@dataclass(frozen=True)
class Span:
    """`alone` is false where the words are not enough by themselves: someone else bears them, or they are plain prose.

    `fits` is false where even good company wouldn't make them this person's, as beside another family name.
    """

    start: int
    end: int
    alias: str
    alone: bool
    fits: bool = True


@dataclass(frozen=True)
class Person:
    """`records` are theirs and those merged into it. `shared` are the aliases that someone or something else bears too.

    `moved_away` are the tickets that were once taken for theirs.
    """

    key: str
    records: tuple[Customer, ...]
    aliases: frozenset[str]
    shared: frozenset[str]
    ticket_ids: frozenset[str]
    promise_ids: frozenset[str]
    moved_away: frozenset[str]
    region: str

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(record.key for record in self.records) | {self.key}

    def may_be_in(self, text: str) -> bool:
        """Quick, in plain text or in JSON. It misses only a joined name of which every word is misspelt."""
        folded = text.lower() if text.isascii() else identifiers.fold(text)
        return any(needle.search(folded) for needle in self._needles)

    def has_id_in(self, text: str) -> bool:
        """Whether it holds the ID of one of their records, tickets or promises."""
        return not self._record_ids.isdisjoint(_RECORD_ID.findall(text))

    def spans(self, text: str) -> list[Span]:
        """Every stretch that could mean them, in order."""
        text = without_placeholders(text)
        found = [*self._identifiers(text), *self._names(text), *self._joined_names(text)]
        return sorted(found, key=lambda span: (span.start, -span.end))

    def mask(self, text: str, *, borne: Collection[str] = (), expected: bool = False) -> tuple[str, bool]:
        """`text` without them, and whether it still holds something that may or may not be them.

        `borne` are the aliases of the customer whom the text is about, which are left whole. A shared name goes only
        beside something that is theirs alone, or where they are `expected`.
        """
        spans = [span for span in self.spans(text) if span.alias not in borne and span.fits]
        if not (expected or any(span.alone for span in spans)):
            return text, bool(spans)
        pieces, position = [], 0
        for span in spans:
            if span.start >= position:
                pieces += [text[position : span.start], SOMEONE_ELSE]
            position = max(position, span.end)
        return "".join([*pieces, text[position:]]), False

    def _values(self, kind: str) -> list[str]:
        return [alias.removeprefix(kind) for alias in self.aliases if alias.startswith(kind)]

    @cached_property
    def _record_ids(self) -> frozenset[str]:
        return self.keys | self.ticket_ids | self.promise_ids

    @cached_property
    def _needles(self) -> list[re.Pattern[str]]:
        words = [re.escape(identifiers.fold(value)) for value in self._values("part:") + self._values("mail:")]
        ids = [_spellings(value) for value in self._values("id:")]
        phones = [r"\D{0,3}".join(value[-6:]) for value in self._values("tel:")]
        return [re.compile(pattern) for pattern in (*words, *ids, *phones, r"\\u")] if self.aliases else []

    def _identifiers(self, text: str) -> Iterator[Span]:
        found = []
        for value in self._values("id:"):
            start = r"(?<![^\W_])(?<!\w[.-])" if value[:1].isdigit() else r"(?<![^\W_])"
            for match in re.finditer(rf"{start}{_spellings(value)}(?![^\W_]|[.-]\d|-\w\b)", text, re.IGNORECASE):
                sureness = names.as_id(text, match.start(), match.end())
                if sureness is Sureness.YES or (sureness and len(match[0]) > 4):
                    found.append((match.start(), match.end(), f"id:{value}"))
        found += [(m.start(), m.end(), identifiers.email_alias(m[0])) for m in identifiers.EMAIL.finditer(text)]
        found += identifiers.phones_in(text, self.region)
        return (
            Span(start, end, alias, alias not in self.shared) for start, end, alias in found if alias in self.aliases
        )

    def _names(self, text: str) -> Iterator[Span]:
        runs: list[list[re.Match[str]]] = []
        for word in identifiers.WORD.finditer(text):
            if identifiers.part_alias(identifiers.fold(word[0])) in self.aliases:
                if runs and _BETWEEN_NAMES.fullmatch(text, runs[-1][-1].end(), word.start()):
                    runs[-1].append(word)
                else:
                    runs.append([word])
        for run in runs:
            alias = identifiers.name_alias([identifiers.fold(word[0]) for word in run])
            if alias not in self.aliases:
                yield from filter(None, (self._single_name(text, word) for word in run))
            elif names.as_full_name([word[0] for word in run]):
                yield Span(run[0].start(), run[-1].end(), alias, alias not in self.shared)

    def _joined_names(self, text: str) -> Iterator[Span]:
        """As in a network's or a host's name."""
        for start, end, words in self._full_names.joined_names(text):
            alias = identifiers.name_alias(words)
            yield Span(start, end, alias, alias not in self.shared)

    @cached_property
    def _full_names(self) -> Particulars:
        return Particulars(names=tuple(self._values("name:")))

    def _single_name(self, text: str, word: re.Match[str]) -> Span | None:
        alias, sureness = identifiers.part_alias(identifiers.fold(word[0])), names.as_first_name(text, *word.span())
        if names.is_ordinary(word[0]):
            return Span(*word.span(), alias, alone=False) if sureness else None
        alone = alias not in self.shared
        return Span(*word.span(), alias, alone, fits=alone or sureness is Sureness.YES or word[0].islower())


async def records_of(tx: Transaction, key: str) -> list[Customer]:
    """The customer's record in whatever state, then those that were merged into it, however indirectly."""
    found: dict[str, Customer] = {}
    rows = await tx.rows(select(subjects).where((subjects.c.key == key) | (subjects.c.merged_into == key)))
    while rows := [row for row in rows if row["key"] not in found]:
        found |= {row["key"]: as_value(Customer, row) for row in rows}
        rows = await tx.rows(select(subjects).where(subjects.c.merged_into.in_([row["key"] for row in rows])))
    return sorted(found.values(), key=lambda record: record.key != key)


async def aliases_of(tx: Transaction, records: Collection[Customer]) -> set[str]:
    stored = await tx.column(select(aliases.c.value).where(aliases.c.subject_key.in_([one.key for one in records])))
    derived = (alias for record in records for alias in identifiers.aliases_of(record, tx.region))
    return {*stored, *derived} - {identifiers.id_alias("")}


async def load(tx: Transaction, key: str) -> Person:
    records = await records_of(tx, key)
    keys, theirs = [key, *(record.key for record in records)], await aliases_of(tx, records)
    ticket_ids = frozenset(await tx.column(select(tickets.c.id).where(tickets.c.subject_key.in_(keys))))
    moves = select(audit.c.target).where(audit.c.detail.in_([f"from {one}" for one in keys]))
    return Person(
        key,
        tuple(records),
        frozenset(theirs),
        frozenset(await _shared(tx, theirs, keys)),
        ticket_ids,
        frozenset(await tx.column(select(promises.c.id).where(promises.c.subject_key.in_(keys)))),
        frozenset(await tx.column(moves)) - ticket_ids,
        tx.region,
    )


async def _shared(tx: Transaction, theirs: Collection[str], keys: Collection[str]) -> set[str]:
    """A teammate, a town or a router may bear a customer's name as well as another customer may."""
    others = (subjects.c.state == SubjectState.LIVE) & subjects.c.key.not_in(keys)
    bearers = select(aliases.c.value).join(subjects, subjects.c.key == aliases.c.subject_key).where(others)
    shared = {alias for alias in theirs if await tx.value(bearers.where(aliases.c.value == alias).limit(1))}
    things = [one.name for one in (await workspace.team(tx)).values()]
    for column in subjects.c["city", "plan", "router"]:
        things += await tx.column(select(column).distinct().where(others))
    for thing in things:
        shared |= identifiers.aliases_of(Customer("", "", thing), tx.region).intersection(theirs)
    return shared | {alias for alias in theirs if alias.replace("id:", "part:", 1) in shared}


def _spellings(id_key: str) -> str:
    """A pattern for an ID with any separators, or none where a letter meets a digit."""
    runs = id_key.split("-")
    gaps = [rf"[\W_]{{{int(one.isdigit() == two.isdigit())},2}}" for one, two in pairwise(runs)]
    return "".join(re.escape(run) + gap for run, gap in zip(runs, [*gaps, ""], strict=True))
