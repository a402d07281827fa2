"""The link of an article that an answer cited."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("evidence", Column("url", Text, nullable=False, server_default=""))
