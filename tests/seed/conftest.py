import csv

import pytest
from sqlalchemy import select

from memory.ledger import Ledger, customers, entries, promises, schema, tickets
from seed.load import import_customers, import_tickets
from seed.sources.rows import Reading


class Importer:
    """A ledger, files to import into it, and a look at what it then holds."""

    def __init__(self, ledger, folder):
        self.ledger, self.folder = ledger, folder

    def file(self, rows):
        path = self.folder / "file.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, dict.fromkeys(column for row in rows for column in row))
            writer.writeheader()
            writer.writerows(rows)
        return path

    async def imports_customers(self, *rows, maps=(), **options):
        return await import_customers(self.ledger, self.file(rows), Reading(maps), **options)

    async def imports_tickets(self, *rows, prefix="", **options):
        return await import_tickets(self.ledger, self.file(rows), Reading(prefix=prefix), **options)

    async def customer(self, text):
        async with self.ledger.read() as tx:
            return next(iter(await customers.named(tx, text)), None)

    async def history(self, text):
        """What the customer's bank is to hold."""
        key = (await self.customer(text)).key
        async with self.ledger.read() as tx:
            ids = [ticket.id for ticket in await tickets.of_subject(tx, key)]
            return [entry.bank_text for entry in await entries.of_tickets(tx, ids)]

    async def promises(self, text):
        key = (await self.customer(text)).key
        async with self.ledger.read() as tx:
            return await promises.open_for(tx, key)

    async def playbook(self):
        return sorted(row["text"] for row in await self.rows(schema.fixes) if row["state"] == "live")

    async def rows(self, table):
        async with self.ledger.read() as tx:
            return [dict(row) for row in await tx.rows(select(table).order_by(*table.primary_key))]

    async def everything(self):
        """Every row but the audit log's."""
        return {name: await self.rows(table) for name, table in schema.metadata.tables.items() if name != "audit"}


@pytest.fixture
async def importer(tmp_path):
    ledger = await Ledger.open(f"sqlite:///{tmp_path}/ledger.db")
    yield Importer(ledger, tmp_path)
    await ledger.close()
