"""A message is stored with its meaning. Those of release 1.0.0 are read when their thread is next needed."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("messages", Column("understanding", Text, nullable=False, server_default=""))
    # Without the time, SQLite walks the whole channel in order to read one thread.
    op.drop_index("ix_messages_thread", "messages")
    op.create_index("ix_messages_thread", "messages", ["channel", "thread_ts", "ts"])
