"""Foreign keys for the rows that must not outlive their owner. `briefs`, which nothing ever filled, goes."""

from alembic import op
from sqlalchemy import and_, column, exists, table

revision = "0003"
down_revision = "0002"

# Table, columns, owner, the owner's columns. Owners come first, as clearing their orphans makes more.
_KEYS = (
    ("aliases", "subject_key", "subjects", "key"),
    ("tickets", "subject_key", "subjects", "key"),
    ("promises", "subject_key", "subjects", "key"),
    ("preferences", "subject_key", "subjects", "key"),
    ("entries", "ticket_id", "tickets", "id"),
    ("mentions", "entry_id", "entries", "id"),
    ("mentions", "subject_key", "subjects", "key"),
    ("resolutions", "ticket_id", "tickets", "id"),
    ("fix_sources", "fix_id", "fixes", "id"),
    ("attempts", "fix_id", "fixes", "id"),
    ("answers", "ticket_id", "tickets", "id"),
    ("flags", "answer_id", "answers", "id"),
    ("evidence", "answer_id", "answers", "id"),
    ("evidence_sources", "answer_id number", "evidence", "answer_id number"),
)


def upgrade() -> None:
    op.drop_table("briefs")
    for name, columns, owner, keys in _KEYS:
        own, theirs = columns.split(), keys.split()
        _clear_orphans(name, own, owner, theirs)
        with op.batch_alter_table(name) as batch:
            batch.create_foreign_key(f"fk_{name}_{own[0]}", owner, own, theirs, ondelete="CASCADE")


def _clear_orphans(name: str, columns: list[str], owner: str, keys: list[str]) -> None:
    rows, owners = table(name, *map(column, columns)), table(owner, *map(column, keys))
    orphaned = ~exists().where(and_(*(own == key for own, key in zip(rows.c, owners.c, strict=True))))
    if name == "tickets":  # A ticket may be nobody's, so it stays.
        op.execute(rows.update().where(rows.c.subject_key.is_not(None), orphaned).values(subject_key=None))
    else:
        op.execute(rows.delete().where(orphaned))
