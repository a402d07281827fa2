"""Bringing a ledger's tables up to this release, with the Alembic revisions in `versions/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData

# Not Alembic's default name, which Hindsight takes if the two share a database.
VERSION_TABLE = "ledger_version"


class UpgradeError(Exception):
    """The ledger can't be brought to this release's format; the message says why."""


def version(connection: Connection) -> str | None:
    return MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}).get_current_revision()


def configured(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def upgrade(connection: Connection, lock: str, schema: MetaData) -> None:
    """Apply the missing revisions in one transaction, so an upgrade that is cut short leaves the ledger as it was.

    `connection` has no transaction yet, and `lock` is the statement that takes the write lock. An empty database gets
    `schema` directly, which is many times quicker than every revision in turn.
    """
    config = configured(connection)
    scripts = ScriptDirectory.from_config(config)
    with _without_cascades(connection), connection.begin():
        connection.exec_driver_sql(lock)
        found = version(connection)
        if found not in {None, *(script.revision for script in scripts.walk_revisions())}:
            raise UpgradeError(f"a later release wrote it (format {found}). Upgrade SupportMind.")
        if found is None:
            schema.create_all(connection, checkfirst=False)
            command.stamp(config, "head")
        elif found != scripts.get_current_head():
            command.upgrade(config, "head")
            _check_foreign_keys(connection)


@contextmanager
def _without_cascades(connection: Connection) -> Iterator[None]:
    """SQLite alters a table by copying it and dropping the original, and that drop would empty the table's children.

    So there a revision that deletes rows must delete their children itself. The pragma is ignored inside a transaction.
    """

    def enforce(state: str) -> None:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql(f"PRAGMA foreign_keys={state}")
            connection.commit()

    enforce("OFF")
    try:
        yield
    finally:
        enforce("ON")


def _check_foreign_keys(connection: Connection) -> None:
    """PostgreSQL enforced them throughout."""
    if connection.dialect.name == "sqlite" and (broken := connection.exec_driver_sql("PRAGMA foreign_key_check").all()):
        tables = ", ".join(sorted({row.table for row in broken}))
        raise UpgradeError(f"upgrading it would leave rows of {tables} without their owner, so nothing was changed.")
