"""Fixes that an import read out of a conversation, and fixes that an agent kept out of the playbook."""

from alembic import op
from sqlalchemy import Boolean, Column, false

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("attempts", Column("unconfirmed", Boolean, nullable=False, server_default=false()))
    op.add_column("resolutions", Column("kept_out", Boolean, nullable=False, server_default=false()))
    # Release 1.0.0 didn't note where an imported fix came from. In a ticket with a conversation, it may be a comment.
    op.execute(
        "UPDATE attempts SET unconfirmed = true WHERE \"by\" = 'import' AND from_resolution AND ticket_id IN "
        "(SELECT id FROM tickets WHERE channel IS NOT NULL OR import_digest LIKE '%\"comment%')"
    )
