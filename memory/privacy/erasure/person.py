"""One customer or contact as the ledger knows them, and where a text means them rather than a namesake."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from sqlalchemy import func, select

from memory.ledger import Transaction, workspace
from memory.ledger.mentions import SOMEONE_ELSE
from memory.ledger.rows import as_value
from memory.ledger.schema import aliases, audit, promises, subjects, tickets
from memory.privacy import companies, names
from memory.privacy.names import Sureness
from memory.privacy.scrubbing import Particulars, without_placeholders
from memory.values import Customer, SubjectState, identifiers
from memory.values.people import Contact

_BETWEEN_NAMES = re.compile(r"[ \u00a0.-]{1,2}(?:\w[.'\u2019 ]{1,2})?| ?& ?")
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

    `moved_away` are the tickets that were once taken for theirs. A company has `contacts`, who go with it, and a
    contact has the `account_key` of theirs.
    """

    key: str
    records: tuple[Customer, ...]
    aliases: frozenset[str]
    shared: frozenset[str]
    ticket_ids: frozenset[str]
    promise_ids: frozenset[str]
    moved_away: frozenset[str]
    region: str
    contacts: tuple[Contact, ...] = ()
    account_key: str | None = None

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset([self.key, *(one.key for one in self.records), *(one.key for one in self.contacts)])

    def may_be_in(self, text: str) -> bool:
        """Quick, in plain text or in JSON. It misses only a joined name of which every word is misspelt."""
        folded = text.lower() if text.isascii() else identifiers.fold(text)
        return bool(self.aliases and self._needles.search(folded))

    def has_id_in(self, text: str) -> bool:
        """Whether it holds the ID of one of their records, tickets or promises."""
        return not self._record_ids.isdisjoint(_RECORD_ID.findall(text))

    def spans(self, text: str) -> list[Span]:
        """Every stretch that could mean them, in order."""
        text = without_placeholders(text)
        found = [*self._identifiers(text), *self._names(text), *self._joined_names(text)]
        return sorted(found, key=lambda span: (span.start, -span.end))

    def mask(
        self, text: str, *, borne: Collection[str] = (), expected: bool = False, at_work: bool = False
    ) -> tuple[str, bool]:
        """`text` without them, and whether it still holds something that may or may not be them.

        `borne` are the aliases of the customer whom the text is about, which are left whole. A shared name goes only
        beside something that is theirs alone, or where they are `expected`. In their own company's texts, `at_work`,
        any word of a contact's name is theirs unless a colleague has it too.
        """
        spans = [span for span in self.spans(text) if span.alias not in borne and (span.fits or at_work)]
        if not (expected or at_work or any(span.alone for span in spans)):
            return text, bool(spans)
        pieces, position = [], 0
        for span in spans:
            if span.start >= position:
                pieces += [text[position : span.start], "[person]" if at_work else SOMEONE_ELSE]
            position = max(position, span.end)
        return "".join([*pieces, text[position:]]), False

    def _values(self, kind: str) -> list[str]:
        return [alias.removeprefix(kind) for alias in self.aliases if alias.startswith(kind)]

    @cached_property
    def _record_ids(self) -> frozenset[str]:
        return self.keys | self.ticket_ids | self.promise_ids

    @cached_property
    def _needles(self) -> re.Pattern[str]:
        spelt = [value for kind in ("part:", "mail:", "domain:") for value in self._values(kind)]
        ids = [_spellings(value) for value in self._values("id:")]
        phones = [r"\D{0,3}".join(value[-6:]) for value in self._values("tel:")]
        return re.compile("|".join([*(re.escape(identifiers.fold(value)) for value in spelt), *ids, *phones, r"\\u"]))

    @cached_property
    def _companies(self) -> list[str]:
        names = [one.name for one in self.records if companies.is_company(one.name, one.domain)]
        return [] if self.account_key else names

    def _identifiers(self, text: str) -> Iterator[Span]:
        found = []
        for value in self._values("id:"):
            start = r"(?<![^\W_])(?<!\w[.-])" if value[:1].isdigit() else r"(?<![^\W_])"
            for match in re.finditer(rf"{start}{_spellings(value)}(?![^\W_]|[.-]\d|-\w\b)", text, re.IGNORECASE):
                sureness = names.as_id(text, match.start(), match.end())
                if sureness is Sureness.YES or (sureness and len(match[0]) > 4):
                    found.append((match.start(), match.end(), f"id:{value}"))
        found += [(m.start(), m.end(), identifiers.email_alias(m[0])) for m in identifiers.EMAIL.finditer(text)]
        for match in (*identifiers.EMAIL.finditer(text), *identifiers.HOST.finditer(text)):
            found += [(*match.span(), alias) for alias in identifiers.domain_readings(match[0].rpartition("@")[2])]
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
            if (of_company := self._as_company(text, run)) is not None:
                named = alias if run[1:] else identifiers.part_alias(identifiers.fold(run[0][0]))
                alone = of_company is Sureness.YES and named not in self.shared
                yield from [Span(run[0].start(), run[-1].end(), named, alone)] if of_company else []
            elif alias not in self.aliases:
                yield from filter(None, (self._single_name(text, word) for word in run))
            elif names.as_full_name([word[0] for word in run]):
                yield Span(run[0].start(), run[-1].end(), alias, alias not in self.shared)

    def _as_company(self, text: str, run: list[re.Match[str]]) -> Sureness | None:
        """None unless these are words of the company's name. "Health" doesn't go from every text with Acme Health."""
        words = {identifiers.fold(word[0]) for word in run}
        names = [name for name in self._companies if words <= set(identifiers.name_words(name))]
        return max((companies.as_company(text, run[0].start(), run[-1].end(), name) for name in names), default=None)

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


async def contacts_of(tx: Transaction, records: Collection[Customer]) -> list[Contact]:
    """In whatever state."""
    theirs = select(subjects).where(subjects.c.account_key.in_([one.key for one in records]))
    return [as_value(Contact, row) for row in await tx.rows(theirs.order_by(subjects.c.name))]


async def aliases_of(tx: Transaction, records: Collection[Customer], contacts: Collection[Contact]) -> set[str]:
    keys = [*(one.key for one in records), *(one.key for one in contacts)]
    stored = await tx.column(select(aliases.c.value).where(aliases.c.subject_key.in_(keys)))
    derived = (alias for record in records for alias in identifiers.aliases_of(record, tx.region))
    return {*map(as_borne, stored), *derived} - {identifiers.id_alias("")}


def as_borne(alias: str) -> str:
    """In a text, a word of a contact's name is a word of a name like any other."""
    return re.sub(r"^contact:", "part:", alias)


async def load(tx: Transaction, key: str) -> Person:
    records = await records_of(tx, key)
    contacts = await contacts_of(tx, records)
    keys, theirs = [key, *(record.key for record in records)], await aliases_of(tx, records, contacts)
    ticket_ids = frozenset(await tx.column(select(tickets.c.id).where(tickets.c.subject_key.in_(keys))))
    moves = select(audit.c.target).where(audit.c.detail.in_([f"from {one}" for one in keys]))
    account_key = await tx.value(select(func.max(subjects.c.account_key)).where(subjects.c.key.in_(keys)))
    # One word of a contact's name doesn't tell them from the rest of the world.
    own = set() if account_key else await aliases_of(tx, records, [])
    vague = {alias for alias in theirs - own if alias.startswith("part:")}
    return Person(
        key,
        tuple(records),
        frozenset(theirs),
        frozenset(vague | await shared_aliases(tx, theirs - vague, [*keys, *(one.key for one in contacts)])),
        ticket_ids,
        frozenset(await tx.column(select(promises.c.id).where(promises.c.subject_key.in_(keys)))),
        frozenset(await tx.column(moves)) - ticket_ids,
        tx.region,
        tuple(contacts),
        account_key,
    )


async def shared_aliases(tx: Transaction, theirs: Collection[str], keys: Collection[str]) -> set[str]:
    """A teammate, a town or a router may bear a customer's name as well as another customer may."""
    others = (subjects.c.state == SubjectState.LIVE) & subjects.c.key.not_in(keys)
    bearers = select(aliases.c.value).join(subjects, subjects.c.key == aliases.c.subject_key).where(others)
    spellings = {alias: {alias, re.sub(r"^part:", "contact:", alias)} for alias in theirs}
    shared = {one for one in theirs if await tx.value(bearers.where(aliases.c.value.in_(spellings[one])).limit(1))}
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
