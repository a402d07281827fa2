"""The tables of release 1.0.0. Users' ledgers were made by this file, so it never changes."""

from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, Date, DateTime, Integer, Text, UniqueConstraint

revision = "0001"
down_revision = None

BYTEWISE = Text().with_variant(Text(collation="C"), "postgresql")


def columns(kind: Any, names: str, *, null: bool = False, key: bool = False) -> list[Column[Any]]:
    return [Column(name, kind, nullable=null, primary_key=key) for name in names.split()]


def index(table: str, names: str, name: str = "", *, unique: bool = False) -> None:
    op.create_index(name or f"ix_{table}_{names}", table, names.split(), unique=unique)


def upgrade() -> None:
    op.create_table("installation", *columns(Text, "name", key=True), *columns(Text, "value"))
    op.create_table(
        "subjects",
        *columns(Text, "key", key=True),
        *columns(Text, "kind account_id name phone email city area plan router status created_by state"),
        *columns(Text, "merged_into", null=True),
        *columns(Date, "status_on", null=True),
        *columns(DateTime, "created_at"),
    )
    index("subjects", "merged_into")
    op.create_table(
        "aliases",
        *columns(BYTEWISE, "value", key=True),
        *columns(Text, "subject_key", key=True),
        *columns(Boolean, "extra"),
    )
    index("aliases", "subject_key", "ix_aliases_subject")
    op.create_table(
        "tickets",
        *columns(Text, "id", key=True),
        *columns(Text, "ref opened_by owner router ref_key import_digest"),
        *columns(Text, "subject_key channel thread_ts", null=True),
        *columns(Boolean, "memory_on quiet moved"),
        *columns(DateTime, "opened_at"),
        *columns(DateTime, "resolved_at", null=True),
        UniqueConstraint("ref_key"),
    )
    index("tickets", "resolved_at channel", "ix_tickets_open")
    index("tickets", "opened_at")
    index("tickets", "subject_key opened_at", "ix_tickets_subject")
    index("tickets", "channel thread_ts", "ix_tickets_thread", unique=True)
    op.create_table(
        "entries",
        *columns(Text, "id", key=True),
        *columns(Text, "ticket_id origin kind author text bank_text topic state"),
        *columns(Text, "superseded_by", null=True),
        *columns(Boolean, "corrected pinned"),
        *columns(DateTime, "at"),
        *columns(Integer, "revision"),
    )
    index("entries", "ticket_id origin", "ix_entries_origin", unique=True)
    index("entries", "superseded_by")
    op.create_table("mentions", *columns(Text, "entry_id subject_key", key=True))
    index("mentions", "subject_key", "ix_mentions_subject")
    op.create_table(
        "resolutions",
        *columns(Text, "id", key=True),
        *columns(Text, "ticket_id outcome by"),
        *columns(Text, "fix_id", null=True),
        *columns(Boolean, "undone"),
        *columns(DateTime, "at"),
    )
    index("resolutions", "ticket_id")
    op.create_table(
        "fixes",
        *columns(Text, "id", key=True),
        *columns(Text, "problem text router created_by fingerprint state"),
        *columns(DateTime, "created_at"),
        *columns(Integer, "revision"),
    )
    index("fixes", "created_at")
    index("fixes", "fingerprint")
    op.create_table(
        "fix_sources",
        *columns(Text, "id", key=True),
        *columns(Text, "fix_id problem router taught state"),
        *columns(Text, "ticket_id", null=True),
        *columns(DateTime, "at"),
    )
    index("fix_sources", "fix_id")
    index("fix_sources", "ticket_id")
    op.create_table(
        "attempts",
        *columns(Text, "id", key=True),
        *columns(Text, "fix_id router by"),
        *columns(Text, "ticket_id", null=True),
        *columns(Boolean, "worked from_resolution"),
        *columns(DateTime, "at"),
    )
    index("attempts", "at")
    index("attempts", "fix_id ticket_id", "ix_attempts_fix", unique=True)
    index("attempts", "ticket_id")
    op.create_table(
        "promises",
        *columns(Text, "id", key=True),
        *columns(Text, "subject_key text owner made_by state"),
        *columns(Text, "ticket_id origin", null=True),
        *columns(Boolean, "edited"),
        *columns(Date, "due reminded_for", null=True),
        *columns(DateTime, "made_at"),
        *columns(DateTime, "closed_at", null=True),
        UniqueConstraint("origin"),
    )
    index("promises", "state due", "ix_promises_due")
    index("promises", "owner state", "ix_promises_owner")
    index("promises", "subject_key")
    index("promises", "ticket_id")
    op.create_table(
        "preferences",
        *columns(Text, "id", key=True),
        *columns(Text, "subject_key text language made_by state"),
        *columns(Text, "ticket_id origin", null=True),
        *columns(Boolean, "plain_words edited"),
        *columns(DateTime, "made_at"),
        *columns(Integer, "max_steps", null=True),
        UniqueConstraint("origin"),
    )
    index("preferences", "subject_key")
    index("preferences", "ticket_id")
    op.create_table(
        "answers",
        *columns(Text, "id", key=True),
        *columns(Text, "ticket_id asked_by question memory body"),
        *columns(Text, "subject_key outage_id", null=True),
        *columns(Boolean, "from_memory from_playbook repeat_contact shadow"),
        *columns(DateTime, "at"),
    )
    index("answers", "asked_by at", "ix_answers_agent")
    index("answers", "at")
    index("answers", "outage_id")
    index("answers", "shadow at", "ix_answers_shadow")
    index("answers", "subject_key")
    index("answers", "ticket_id")
    op.create_table(
        "evidence",
        *columns(Text, "answer_id", key=True),
        *columns(Integer, "number", key=True),
        *columns(Text, "bank kind text problem fix router ticket_ref"),
        *columns(Text, "ticket_id fix_id record", null=True),
        *columns(Boolean, "related worked cited"),
        *columns(DateTime, "at"),
    )
    index("evidence", "ticket_id")
    op.create_table(
        "evidence_sources",
        *columns(Text, "answer_id", key=True),
        *columns(Integer, "number", key=True),
        *columns(Text, "source_id", key=True),
        *columns(Text, "kind"),
        *columns(Integer, "revision"),
    )
    index("evidence_sources", "source_id", "ix_evidence_sources_source")
    op.create_table(
        "documents",
        *columns(Text, "subject_key id", key=True),
        *columns(Text, "kind"),
        *columns(Text, "operation_id", null=True),
        *columns(Boolean, "dirty raw"),
        *columns(DateTime, "changed_at"),
        *columns(DateTime, "sent_at", null=True),
        *columns(Integer, "wanted synced priority sending"),
    )
    index("documents", "dirty subject_key priority", "ix_documents_dirty")
    index("documents", "id")
    op.create_table(
        "messages",
        *columns(Text, "channel ts", key=True),
        *columns(Text, "thread_ts author text version handled"),
        *columns(Boolean, "mentions_bot mentions_people from_app has_files deleted answered"),
        *columns(DateTime, "stored_at"),
    )
    index("messages", "channel thread_ts", "ix_messages_thread")
    op.create_table(
        "posts",
        *columns(Text, "id", key=True),
        *columns(Text, "kind channel ref"),
        *columns(Text, "ticket_id subject_key thread_ts ts", null=True),
        *columns(Boolean, "withdrawn"),
        *columns(DateTime, "at"),
    )
    index("posts", "ref")
    index("posts", "subject_key")
    index("posts", "ticket_id")
    op.create_table(
        "jobs",
        *columns(Text, "key", key=True),
        *columns(Text, "kind payload"),
        *columns(Text, "lease", null=True),
        *columns(DateTime, "due_at"),
        *columns(DateTime, "leased_until", null=True),
        *columns(Integer, "priority attempts wakes"),
    )
    index("jobs", "priority due_at", "ix_jobs_due")
    op.create_table(
        "audit",
        *columns(Integer, "id", key=True),
        *columns(Text, "actor action target detail"),
        *columns(Text, "subject_key", null=True),
        *columns(DateTime, "at"),
    )
    index("audit", "at")
    index("audit", "subject_key")
    op.create_table(
        "teammates", *columns(Text, "id", key=True), *columns(Text, "name team_id"), *columns(DateTime, "seen_at")
    )
    op.create_table(
        "channels",
        *columns(Text, "id", key=True),
        *columns(Text, "mode"),
        *columns(Text, "project_key", null=True),
        *columns(Boolean, "shared"),
    )
    op.create_table(
        "flags",
        *columns(Text, "id", key=True),
        *columns(Text, "answer_id verdict reason by reviewed_by"),
        *columns(DateTime, "at"),
        *columns(DateTime, "reviewed_at", null=True),
        *columns(Integer, "number", null=True),
    )
    index("flags", "answer_id")
    index("flags", "verdict reviewed_at", "ix_flags_open")
    op.create_table(
        "corrections",
        *columns(Text, "id", key=True),
        *columns(Text, "batch source_id source_kind action before reason by undone_by"),
        *columns(DateTime, "at"),
        *columns(DateTime, "undone_at", null=True),
        *columns(Integer, "revision"),
    )
    index("corrections", "at")
    index("corrections", "batch")
    index("corrections", "source_id")
    op.create_table(
        "outages",
        *columns(Text, "id", key=True),
        *columns(Text, "place note declared_by cleared_by"),
        *columns(DateTime, "declared_at"),
        *columns(DateTime, "cleared_at", null=True),
    )
    op.create_table(
        "briefs",
        *columns(Text, "subject_key", key=True),
        *columns(Text, "model_id built_from"),
        *columns(DateTime, "at"),
    )
    op.create_table(
        "erasures",
        *columns(Text, "subject_key", key=True),
        *columns(Text, "by receipt"),
        *columns(DateTime, "at"),
        *columns(DateTime, "finished_at", null=True),
    )
    op.create_table("tombstones", *columns(Text, "digest", key=True), *columns(Text, "subject_key"))
    index("tombstones", "subject_key")
