"""Alembic runs this file to apply the revisions."""

from alembic import context

from memory.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
