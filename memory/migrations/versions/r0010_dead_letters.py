"""Jobs that can't succeed are kept with their reason."""

from alembic import op
from sqlalchemy import Column, DateTime, Integer, Text

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("jobs", Column("failures", Integer, nullable=False, server_default="0"))
    op.add_column("jobs", Column("failed_at", DateTime))
    op.add_column("jobs", Column("reason", Text, nullable=False, server_default=""))
