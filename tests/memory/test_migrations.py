"""The revisions build exactly the schema, and a ledger is never opened by a release that doesn't know it."""

import shutil
import sqlite3
import zipfile
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import MetaData, UniqueConstraint, create_engine, func, inspect, select, text
from sqlalchemy.exc import IntegrityError

from memory import migrations
from memory.ledger import Ledger, LedgerError, database, now, schema
from memory.ledger.schema import metadata
from memory.migrations import VERSION_TABLE

RELEASED = Path(__file__).parents[1] / "fixtures" / "home-1.0.0.zip"


def differences(connection):
    found = compare_metadata(MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}), metadata)
    keys = {name: inspect(connection).get_pk_constraint(name)["constrained_columns"] for name in metadata.tables}
    for name, table in metadata.tables.items():  # Alembic doesn't compare the unique constraints that have no name.
        wanted = [one.columns.keys() for one in table.constraints if isinstance(one, UniqueConstraint)]
        if sorted(wanted) != sorted(one["column_names"] for one in inspect(connection).get_unique_constraints(name)):
            found.append(name)
    return found + [name for name, table in metadata.tables.items() if keys[name] != table.primary_key.columns.keys()]


async def test_the_revisions_build_the_schema(released, database_url):
    await released()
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


@asynccontextmanager
async def opened(url):
    ledger = await Ledger.open(url)
    try:
        yield ledger
    finally:
        await ledger.close()


def counts(connection):
    names = set(inspect(connection).get_table_names()) - {VERSION_TABLE}
    return {name: connection.scalar(select(func.count()).select_from(text(name))) for name in names}


@pytest.fixture
async def released(database_url, tmp_path):
    """`await released(*statements)` fills the database as release 1.0.0 left it, runs these, and counts the rows."""
    with zipfile.ZipFile(RELEASED) as archive:
        source = create_engine(f"sqlite:///{archive.extract('home/ledger.db', tmp_path)}")

    def fill(connection, statements):
        command.upgrade(migrations.configured(connection), "0001")
        old = MetaData()
        old.reflect(source)
        with source.connect() as reading:
            for table in old.tables.values():
                if table.name != VERSION_TABLE and (rows := reading.execute(select(table)).mappings().all()):
                    connection.execute(table.insert(), rows)
        before = counts(connection)
        for statement in statements:
            connection.execute(text(statement))
        connection.commit()
        return before

    async def released(*statements):
        engine = database._engine(database_url)
        async with engine.connect() as connection:
            before = await connection.run_sync(fill, statements)
        await engine.dispose()
        source.dispose()
        return before

    return released


async def test_an_upgrade_keeps_every_row_but_those_whose_owner_was_gone(released, database_url):
    before = await released(
        "INSERT INTO aliases VALUES ('id:gone', 'gone', false)",
        "INSERT INTO evidence_sources (answer_id, number, source_id, kind, revision) VALUES ('gone', 1, 'x', 'fix', 1)",
        # The orphan's own child goes with it.
        "CREATE TABLE spare AS SELECT * FROM entries LIMIT 1",
        "UPDATE spare SET id = 'orphan', ticket_id = 'gone'",
        "INSERT INTO entries SELECT * FROM spare",
        "DROP TABLE spare",
        "INSERT INTO mentions (entry_id, subject_key) SELECT 'orphan', min(key) FROM subjects",
        "UPDATE tickets SET subject_key = 'gone' WHERE ref = 'OLD-1'",
    )
    async with opened(database_url) as ledger, ledger.read() as tx:
        after = await tx.connection.run_sync(counts)
        assert await tx.column(select(schema.tickets.c.subject_key).where(schema.tickets.c.ref == "OLD-1")) == [None]
        for table, name in ((schema.tickets, "ref_key"), (schema.aliases, "value")):
            numbers = {row[name]: row["number"] for row in await tx.rows(select(table))}
            assert any(numbers.values()) and all(key.endswith(f"-{one}") for key, one in numbers.items() if one)
    assert before.pop("briefs") == 0 and "briefs" not in after
    before["installation"] += 1  # A team that has routers goes on calling them so.
    before["installation"] += 1  # Its fixes have yet to be separated.
    assert all(before[name] for name in ("aliases", "entries", "answers", "evidence", "evidence_sources", "attempts"))
    assert {name: after[name] for name in before} == before


@pytest.mark.parametrize("has_comments", [True, False])
async def test_an_imported_fix_that_may_have_been_a_comment_becomes_unconfirmed(released, database_url, has_comments):
    parts = '{"comment\\:1f": "", "ending": "9c"}' if has_comments else '{"ending": "9c"}'
    await released(f"UPDATE tickets SET import_digest = '{parts}' WHERE channel IS NULL")
    async with opened(database_url) as ledger, ledger.read() as tx:
        rows = await tx.rows(select(schema.attempts).where(schema.attempts.c.ticket_id.is_not(None)))
    imported = {row["by"] == "import": row["unconfirmed"] for row in rows}
    assert imported == {True: has_comments, False: False}


async def test_a_row_needs_its_owner_and_goes_with_it_but_what_must_outlive_it_stays(released, database_url):
    await released()
    async with opened(database_url) as ledger:
        # One connection did the upgrade, and the other is new.
        async with ledger.read() as one, ledger.read() as other:
            for tx in (one, other):
                with pytest.raises(IntegrityError):
                    await tx.run(schema.entries.insert().values(id="orphan", ticket_id="gone", at=now()))
        async with ledger.write() as tx:
            before = await tx.connection.run_sync(counts)
            await tx.run(schema.subjects.delete())
            await tx.run(schema.tickets.delete())
            after = await tx.connection.run_sync(counts)
    owned = "aliases promises preferences entries resolutions answers evidence evidence_sources"
    assert all(before[name] and not after[name] for name in owned.split())
    lasting = "audit erasures tombstones posts documents fixes fix_sources attempts"
    assert all(before[name] == after[name] > 0 for name in lasting.split())


async def test_a_revision_that_would_leave_orphans_changes_nothing(tmp_path, monkeypatch):
    with zipfile.ZipFile(RELEASED) as archive:
        path = archive.extract("home/ledger.db", tmp_path)
    untouched, revise = shutil.copy(path, tmp_path / "untouched.db"), command.upgrade

    def careless(config, target):
        revise(config, target)
        config.attributes["connection"].execute(schema.fixes.delete())

    monkeypatch.setattr(command, "upgrade", careless)
    with pytest.raises(LedgerError, match="rows of attempts, fix_sources without their owner"):
        await Ledger.open(f"sqlite:///{path}")
    with closing(sqlite3.connect(path)) as after, closing(sqlite3.connect(untouched)) as before:
        assert list(after.iterdump()) == list(before.iterdump())
