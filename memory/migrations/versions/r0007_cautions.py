"""Fixes' caveats and risks, and what a lead decided about them."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, Text, false

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for table in ("resolutions", "fixes", "fix_sources", "evidence"):
        op.add_column(table, Column("caveat", Text, nullable=False, server_default=""))
    for table in ("fixes", "evidence"):
        op.add_column(table, Column("risk", Text))
        op.add_column(table, Column("approved", Boolean, nullable=False, server_default=false()))
    op.add_column("fixes", Column("assessed", Text, nullable=False, server_default=""))
    op.add_column("fixes", Column("router_edited", Boolean, nullable=False, server_default=false()))
    op.add_column("fixes", Column("reviewed_at", DateTime))
    op.add_column("fixes", Column("twin_of", Text))
    op.add_column("fixes", Column("merged_into", Text))
    op.execute(
        "UPDATE fixes SET router_edited = true WHERE id IN (SELECT source_id FROM corrections "
        'WHERE undone_at IS NULL AND "before" LIKE \'%"router"%\')'
    )
    # Separating wrongly merged fixes needs the scrubber, so `memory.ledger.separation` does it, before any command.
    op.execute(
        "INSERT INTO installation (name, value) SELECT 'old_fingerprints', 'yes' WHERE EXISTS (SELECT 1 FROM fixes)"
    )
