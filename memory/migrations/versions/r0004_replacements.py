"""Store which project decision replaces which. Release 1.0.0 worked that out for each answer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from alembic import op
from sqlalchemy import Boolean, Column, ForeignKeyConstraint, RowMapping, Text, false, text

from memory.migrations import decisions_1_0
from memory.migrations.decisions_1_0 import Said

revision = "0004"
down_revision = "0003"

_CHOICES = ("decision", "configuration")
_SETTLED = {"verdict": "replaced", "by": "", "suspended": ""}
_PROJECTS = text("SELECT key FROM subjects WHERE kind = 'project'")
_ENTRIES = text(
    "SELECT entries.* FROM entries JOIN tickets ON tickets.id = entries.ticket_id "
    "WHERE tickets.subject_key = :key ORDER BY entries.at DESC, entries.origin DESC"
)


def upgrade() -> None:
    replacements = op.create_table(
        "replacements",
        Column("earlier_id", Text, primary_key=True),
        Column("later_id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("verdict", "by", "suspended")),
        *(
            ForeignKeyConstraint([name], ["entries.id"], name=f"fk_replacements_{name}", ondelete="CASCADE")
            for name in ("earlier_id", "later_id")
        ),
    )
    op.create_index("ix_replacements_later", "replacements", ["later_id"])
    connection = op.get_bind()
    for key in connection.execute(_PROJECTS).scalars().all():
        pairs = set(_pairs(connection.execute(_ENTRIES, {"key": key}).mappings().all(), key))
        op.bulk_insert(replacements, [{"earlier_id": one, "later_id": other, **_SETTLED} for one, other in pairs])
    op.add_column("entries", Column("uncompared", Boolean, nullable=False, server_default=false()))
    op.drop_index("ix_entries_superseded_by", "entries")
    op.drop_column("entries", "superseded_by")


def _pairs(newest_first: Sequence[RowMapping], notebook: str) -> Iterator[tuple[str, str]]:
    judged = {row["id"]: row["superseded_by"] for row in newest_first if row["superseded_by"]}
    live = [row for row in newest_first if row["state"] == "live" and row["bank_text"]]
    live = [row for row in live if row["kind"] in (*_CHOICES, "note")][: decisions_1_0.MOST_COMPARED][::-1]
    said = [
        Said(
            row["id"],
            row["bank_text"],
            row["kind"] in _CHOICES,
            row["origin"].partition("#")[0],
            None if row["ticket_id"] == notebook else row["ticket_id"],
        )
        for row in live
    ]
    verdicts = _verdicts(judged, {row["id"] for row in live if not row["corrected"]})
    unjudged = {row["id"] for row in live if row["corrected"] or not row["topic"]}
    yield from decisions_1_0.replacements(said, verdicts, unjudged).items()
    # A model's verdict must be there again when a retraction is undone. The rules' are then reached anew.
    retracted = {row["id"] for row in newest_first if row["state"] == "retracted"}
    corrected = {row["id"] for row in live if row["corrected"]}
    trusted = {row["id"] for row in newest_first} - corrected
    yield from (pair for pair in judged.items() if retracted.intersection(pair) and pair[1] in trusted)


def _verdicts(judged: Mapping[str, str], trusted: set[str]) -> dict[str, list[str]]:
    """For each entry, those that a model found it to replace, passing over any that has since left."""
    verdicts = defaultdict(list)
    for earlier, later in judged.items():
        successor, passed = later, {earlier}
        while successor not in trusted and successor in judged and successor not in passed:
            passed.add(successor)
            successor = judged[successor]
        if successor in trusted:
            verdicts[successor].append(earlier)
    return verdicts
