"""The ledger's tables. A change here needs a migration in `memory/migrations`."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)
from sqlalchemy.engine.default import DefaultExecutionContext

from memory.values.identifiers import bare_number

# A revision can drop only a constraint whose name it knows.
metadata = MetaData(naming_convention={"ix": "ix_%(column_0_label)s", "fk": "fk_%(table_name)s_%(column_0_name)s"})


class Moment(TypeDecorator[datetime]):
    """A time stored in UTC and read back aware, on SQLite as on PostgreSQL."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Pairs(TypeDecorator[tuple[tuple[str, str], ...]]):
    """Names with their values, in order, stored as a JSON object."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: tuple[tuple[str, str], ...] | None, dialect: Dialect) -> str:
        return json.dumps(dict(value), ensure_ascii=False) if value else ""

    def process_result_value(self, value: str | None, dialect: Dialect) -> tuple[tuple[str, str], ...]:
        return tuple(json.loads(value).items()) if value else ()


def _key(name: str = "id") -> Column[Any]:
    return Column(name, Text, primary_key=True)


def _texts(*names: str, default: str = "") -> list[Column[Any]]:
    return [Column(name, Text, nullable=False, default=default) for name in names]


def _flags(*names: str, default: bool = False) -> list[Column[Any]]:
    return [Column(name, Boolean, nullable=False, default=default) for name in names]


def _count(name: str, default: int = 0) -> Column[Any]:
    return Column(name, Integer, nullable=False, default=default)


def _link(name: str, *, required: bool = True) -> Column[Any]:
    return Column(name, Text, nullable=not required, index=True)


def _when(name: str = "at", *, index: bool = False) -> Column[Any]:
    return Column(name, Moment, nullable=False, index=index)


def _added(*names: str) -> list[Column[Any]]:
    """Texts that came after the first release, which the rows of that time got as blanks."""
    return [Column(name, Text, nullable=False, server_default="") for name in names]


def _bare_number(table: str, source: str, of: Callable[[str], str | None]) -> tuple[Column[Any], Index]:
    """The digits that end an ID, which people quote alone. Every insert derives them from the column `source`."""

    def derive(context: DefaultExecutionContext) -> str | None:
        return of(context.get_current_parameters()[source])  # type: ignore[no-untyped-call]

    given = text("number IS NOT NULL")
    index = Index(f"ix_{table}_number", "number", sqlite_where=given, postgresql_where=given)
    return Column("number", Text, default=derive), index


def _owner(table: Table, *names: str) -> ForeignKeyConstraint:
    """The row is deleted with its owner. What must outlive its subject has none: posts and documents until Slack and
    the banks have caught up, what the playbook learned from a ticket, the audit, erasures and tombstones."""
    return ForeignKeyConstraint(names, list(table.primary_key), ondelete="CASCADE")


# Facts about this installation: its bank prefix, the playbook's key, the workspace's address.
installation = Table("installation", metadata, _key("name"), *_texts("value"))

# A contact is a subject without a bank: a person at the customer `account_key`, who can be erased alone.
subjects = Table(
    "subjects", metadata, _key("key"),
    *_texts("kind", "account_id", "name", "phone", "email", "city", "area", "plan", "router", "status", "created_by"),
    *_texts("state", default="live"), Column("status_on", Date), _link("merged_into", required=False),
    _when("created_at"), *_added("domain", "role"), Column("fields", Pairs, nullable=False, server_default=""),
    _link("account_key", required=False),
)  # fmt: skip

# Values come from `memory.identifiers`, and sort bytewise so that a prefix is a range. An `extra` alias (a further ID,
# or one from a merged record) isn't derived from the customer's fields, and outlives a change to them.
aliases = Table(
    "aliases", metadata, Column("value", Text().with_variant(Text(collation="C"), "postgresql"), primary_key=True),
    _key("subject_key"), *_flags("extra"), Index("ix_aliases_subject", "subject_key"), _owner(subjects, "subject_key"),
    *_bare_number("aliases", "value", lambda alias: bare_number(alias[3:]) if alias.startswith("id:") else None),
)  # fmt: skip

HAS_URL = text("url <> ''")
"""A query must repeat this to use the partial index of tickets' links."""

tickets = Table(
    "tickets", metadata, _key(), *_texts("ref", "opened_by", "owner", "router"),
    Column("ref_key", Text, nullable=False, unique=True), Column("subject_key", Text),
    Column("channel", Text), Column("thread_ts", Text), _when("opened_at", index=True), Column("resolved_at", Moment),
    *_flags("memory_on", default=True), *_flags("quiet", "moved", "watched", "private"),
    *_texts("import_digest"), *_added("status", "assignee", "url"), _link("same_as", required=False),
    *_bare_number("tickets", "ref_key", bare_number),
    Index("ix_tickets_url", "url", sqlite_where=HAS_URL, postgresql_where=HAS_URL),
    Index("ix_tickets_thread", "channel", "thread_ts", unique=True),
    Index("ix_tickets_subject", "subject_key", "opened_at"), Index("ix_tickets_open", "resolved_at", "channel"),
    _owner(subjects, "subject_key"),
)  # fmt: skip

ARTICLE_PREFIX = "article:"
IS_ARTICLE = tickets.c.ref_key.startswith(ARTICLE_PREFIX)
"""A runbook is kept as a ticket, but is no case."""

# A `corrected` entry is a lead's, and no edit or import changes it. A `pinned` one was kept in a project by request,
# and an `uncompared` one has yet to be compared with that project's decisions.
entries = Table(
    "entries", metadata, _key(), *_texts("ticket_id", "origin", "kind", "author", "text", "bank_text", "topic"),
    _when(), _count("revision", 1), *_texts("state", default="live"), *_flags("corrected", "pinned", "uncompared"),
    Index("ix_entries_origin", "ticket_id", "origin", unique=True), _owner(tickets, "ticket_id"),
)  # fmt: skip

# A project's decision and one that replaces it, or may. While either is reworded, `suspended` names its old words.
replacements = Table(
    "replacements", metadata, _key("earlier_id"), _key("later_id"), *_texts("verdict", "by", "suspended"),
    Index("ix_replacements_later", "later_id"), _owner(entries, "earlier_id"), _owner(entries, "later_id"),
)  # fmt: skip

# The other customers that an entry names, so that an erasure can find them.
mentions = Table(
    "mentions", metadata, _key("entry_id"), _key("subject_key"), Index("ix_mentions_subject", "subject_key"),
    _owner(entries, "entry_id"), _owner(subjects, "subject_key"),
)  # fmt: skip

resolutions = Table(
    "resolutions", metadata, _key(), _link("ticket_id"), *_texts("outcome", "by"), _when(),
    Column("fix_id", Text), *_flags("undone", "kept_out"), *_added("caveat"), _owner(tickets, "ticket_id"),
)  # fmt: skip

# `risk` and `twin_of` (a near twin, until a lead decides) hold for the model and the text named in `assessed`.
fixes = Table(
    "fixes", metadata, _key(), *_texts("problem", "text", "router", "created_by"), _link("fingerprint"),
    _when("created_at", index=True), _count("revision", 1), *_texts("state", default="live"),
    *_added("caveat", "assessed"), *_flags("approved", "router_edited"), Column("reviewed_at", Moment),
    Column("risk", Text), Column("twin_of", Text), Column("merged_into", Text), Column("marked_risk", Text),
    *_flags("withheld"),
)  # fmt: skip

# A problem that a fix solved, in one ticket's words: one playbook document each. `taught` is the fingerprint of the
# fix as that ticket gave it. A lead's own entry, or one whose customer was erased, has no ticket.
fix_sources = Table(
    "fix_sources", metadata, _key(), _link("fix_id"), _link("ticket_id", required=False),
    *_texts("problem", "router", "taught"), _when(), *_texts("state", default="live"), *_added("caveat"),
    _owner(fixes, "fix_id"),
)  # fmt: skip

# An `unconfirmed` one is an import's reading of a conversation, which no person has vouched for.
attempts = Table(
    "attempts", metadata, _key(), *_texts("fix_id", "router", "by"), _link("ticket_id", required=False),
    *_flags("worked", "from_resolution", "unconfirmed"), _when(index=True),
    Index("ix_attempts_fix", "fix_id", "ticket_id", unique=True), _owner(fixes, "fix_id"),
)  # fmt: skip

# `origin` makes a repeat (an import, a second click) find its row; `edited` rows are no longer an import's to change.
promises = Table(
    "promises", metadata, _key(), _link("subject_key"), _link("ticket_id", required=False),
    *_texts("text", "owner", "made_by"), Column("origin", Text, unique=True), Column("due", Date), _when("made_at"),
    *_texts("state", default="open"), Column("closed_at", Moment), Column("reminded_for", Date), *_flags("edited"),
    Index("ix_promises_due", "state", "due"), Index("ix_promises_owner", "owner", "state"),
    _owner(subjects, "subject_key"),
)  # fmt: skip

preferences = Table(
    "preferences", metadata, _key(), _link("subject_key"), _link("ticket_id", required=False),
    *_texts("text", "language", "made_by"), Column("origin", Text, unique=True), Column("max_steps", Integer),
    *_flags("plain_words", "edited"), _when("made_at"), *_texts("state", default="live"),
    _owner(subjects, "subject_key"),
)  # fmt: skip

# `body` is the answer as JSON, less its evidence. The other columns are what lists and figures select by.
answers = Table(
    "answers", metadata, _key(), _link("ticket_id"), _link("subject_key", required=False), _when(index=True),
    *_texts("asked_by", "question", "memory", "body"), _link("outage_id", required=False),
    *_flags("from_memory", "from_playbook", "repeat_contact", "shadow"),
    Index("ix_answers_shadow", "shadow", "at"), Index("ix_answers_agent", "asked_by", "at"),
    _owner(tickets, "ticket_id"),
)  # fmt: skip

evidence = Table(
    "evidence", metadata, _key("answer_id"), Column("number", Integer, primary_key=True, autoincrement=False),
    *_texts("bank", "kind", "text", "problem", "fix", "router", "ticket_ref"), _when(),
    _link("ticket_id", required=False), Column("fix_id", Text), *_flags("related", "worked", "cited"),
    Column("record", Text), *_added("caveat", "url"), Column("risk", Text), *_flags("approved"),
    _owner(answers, "answer_id"),
)  # fmt: skip

evidence_sources = Table(
    "evidence_sources", metadata, _key("answer_id"), Column("number", Integer, primary_key=True, autoincrement=False),
    _key("source_id"), *_texts("kind"), _count("revision"), Index("ix_evidence_sources_source", "source_id"),
    _owner(evidence, "answer_id", "number"),
)  # fmt: skip

# How far each bank is behind the ledger. `id` is an entry's or a fix source's; `wanted` counts its changes.
documents = Table(
    "documents", metadata, _key("subject_key"), _key(), *_texts("kind"), _count("wanted", 1), _count("synced"),
    *_flags("dirty", default=True), _count("priority"), _when("changed_at"),
    Column("operation_id", Text), _count("sending"), Column("sent_at", Moment), *_flags("raw"),
    Index("ix_documents_dirty", "dirty", "subject_key", "priority"), Index("ix_documents_id", "id"),
)  # fmt: skip

# Slack's message events. `handled` is the version that was dealt with, and `understanding` its meaning as JSON.
messages = Table(
    "messages", metadata, _key("channel"), _key("ts"), *_texts("thread_ts", "author", "text", "version", "handled"),
    Column("understanding", Text, nullable=False, server_default=""),
    *_flags("mentions_bot", "mentions_people", "from_app", "has_files", "deleted", "answered"), _when("stored_at"),
    *_flags("stale"), Index("ix_messages_thread", "channel", "thread_ts", "ts"),
)  # fmt: skip

# What the bot says in Slack. A post holds no words: it is rendered from the record `ref` whenever it is sent.
posts = Table(
    "posts", metadata, _key(), *_texts("kind", "channel"), _link("ref"), _link("ticket_id", required=False),
    _link("subject_key", required=False), Column("thread_ts", Text), Column("ts", Text), _when(), *_flags("withdrawn"),
)  # fmt: skip

# `wakes` counts how often a job was asked for, so that a request made while it runs is not lost. `failures` counts
# its crashes and refusals, but no outages. A dead letter has a `failed_at` and a `reason`.
jobs = Table(
    "jobs", metadata, _key("key"), *_texts("kind", "payload"), _when("due_at"), _count("priority"), _count("attempts"),
    _count("wakes"), Column("lease", Text), Column("leased_until", Moment),
    Column("failures", Integer, nullable=False, server_default="0"), Column("failed_at", Moment), *_added("reason"),
    Index("ix_jobs_due", "priority", "due_at"),
)  # fmt: skip

audit = Table(
    "audit", metadata, Column("id", Integer, primary_key=True), _when(index=True),
    *_texts("actor", "action", "target", "detail"), _link("subject_key", required=False),
)  # fmt: skip

teammates = Table("teammates", metadata, _key(), *_texts("name", "team_id"), _when("seen_at"))

# `mode` is live, paused or shadow; `shared` channels have members of another organisation.
channels = Table(
    "channels", metadata, _key(), *_texts("mode", default="live"), Column("project_key", Text), *_flags("shared"),
)  # fmt: skip

# An agent's verdict (helpful, wrong) on an answer, or on one of its memories by `number`.
flags = Table(
    "flags", metadata, _key(), _link("answer_id"), Column("number", Integer), *_texts("verdict", "reason", "by"),
    _when(), Column("reviewed_at", Moment), *_texts("reviewed_by"),
    Index("ix_flags_open", "verdict", "reviewed_at"), _owner(answers, "answer_id"),
)  # fmt: skip

# A lead's change to an entry or a fix; `before` is what an undo restores, as JSON. Rows of one `batch` go together.
corrections = Table(
    "corrections", metadata, _key(), _link("batch"), _link("source_id"),
    *_texts("source_kind", "action", "before", "reason", "by", "undone_by"), _count("revision"),
    _when(index=True), Column("undone_at", Moment),
)  # fmt: skip

# Incidents of every kind, of which outages were the first.
outages = Table(
    "outages", metadata, _key(), *_texts("place", "note", "declared_by", "cleared_by"), _when("declared_at"),
    Column("cleared_at", Moment), Column("kind", Text, nullable=False, server_default="outage"),
    *_added("workaround", "link", "plan", "product", "fix"),
)  # fmt: skip

incident_tickets = Table(
    "incident_tickets", metadata, _key("incident_id"), _key("ticket_id"), *_texts("how"),
    Index("ix_incident_tickets_ticket", "ticket_id"), _owner(outages, "incident_id"), _owner(tickets, "ticket_id"),
)  # fmt: skip

# The other customers' tickets that an answer listed. The answer itself holds nothing of them.
sightings = Table(
    "sightings", metadata, _key("answer_id"), _key("ticket_id"), _count("number"),
    Index("ix_sightings_ticket", "ticket_id"), _owner(answers, "answer_id"), _owner(tickets, "ticket_id"),
)  # fmt: skip

erasures = Table(
    "erasures", metadata, _key("subject_key"), *_texts("by", "receipt"), _when(), Column("finished_at", Moment),
)  # fmt: skip

# Keyed hashes of an erased customer's identifiers, so that an old file doesn't bring them back.
tombstones = Table("tombstones", metadata, _key("digest"), _link("subject_key"))
