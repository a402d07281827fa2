"""A message that is read from Slack's history too late for a reply."""

from alembic import op
from sqlalchemy import Boolean, Column, false

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("messages", Column("stale", Boolean, nullable=False, server_default=false()))
