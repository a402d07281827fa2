"""Bringing a ledger's tables up to this release, with the Alembic revisions in `versions/`."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

# Not Alembic's default name, which Hindsight takes if the two share a database.
VERSION_TABLE = "ledger_version"


class UnknownVersionError(Exception):
    """The ledger was written by a later release."""


def version(connection: Connection) -> str | None:
    return MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}).get_current_revision()


def upgrade(connection: Connection) -> None:
    """Runs in the caller's transaction, so an upgrade that is cut short leaves the ledger as it was."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    scripts, found = ScriptDirectory.from_config(config), version(connection)
    if found not in {None, *(script.revision for script in scripts.walk_revisions())}:
        raise UnknownVersionError(f"a later release wrote it (format {found}). Upgrade SupportMind.")
    if found != scripts.get_current_head():
        command.upgrade(config, "head")
