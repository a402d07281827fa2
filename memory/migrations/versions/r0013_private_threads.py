"""Threads in a direct message that their agent hasn't saved."""

from alembic import op
from sqlalchemy import Boolean, Column, false

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("tickets", Column("private", Boolean, nullable=False, server_default=false()))
