"""The revisions build exactly the schema, and a ledger is never opened by a release that doesn't know it."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, text

from memory.ledger import Ledger, LedgerError
from memory.ledger.schema import metadata
from memory.migrations import VERSION_TABLE


def differences(connection):
    found = compare_metadata(MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}), metadata)
    keys = {name: inspect(connection).get_pk_constraint(name)["constrained_columns"] for name in metadata.tables}
    return found + [name for name, table in metadata.tables.items() if keys[name] != table.primary_key.columns.keys()]


async def test_the_revisions_build_the_schema(database_url):
    ledger = await Ledger.open(database_url)
    async with ledger.read() as tx:
        found = await tx.connection.run_sync(differences)
    await ledger.close()
    assert found == []


async def test_a_later_releases_ledger_is_refused(database_url):
    ledger = await Ledger.open(database_url)
    async with ledger.write() as tx:
        await tx.run(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    await ledger.close()
    with pytest.raises(LedgerError, match=r"a later release wrote it \(format 9999\)"):
        await Ledger.open(database_url)
