"""The risk that a lead gave a fix, and whether a retracted fix's words are withheld from threads."""

from alembic import op
from sqlalchemy import Boolean, Column, Text, false

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("fixes", Column("marked_risk", Text))
    op.add_column("fixes", Column("withheld", Boolean, nullable=False, server_default=false()))
