"""A customer made of markers, and a search for them in every place where words could be."""

import random
import re
import string
import subprocess
from dataclasses import dataclass, field

import asyncpg
from sqlalchemy import inspect, text

from memory.ledger import customers, new_id
from memory.values import Customer


def word():
    """Random, because other tests share the Hindsight server."""
    return "Zq" + "".join(random.SystemRandom().choices(string.ascii_lowercase, k=8))


def digits(count):
    return "".join(random.SystemRandom().choices("123456789", k=count))


@dataclass
class Marked:
    """`said` stands in their messages, and `twin` in all that a duplicate record of theirs has."""

    first: str = field(default_factory=word)
    last: str = field(default_factory=word)
    mail: str = field(default_factory=word)
    said: str = field(default_factory=lambda: word().lower())
    twin: str = field(default_factory=word)
    number: str = field(default_factory=lambda: digits(8))
    phone: str = field(default_factory=lambda: "98" + digits(8))

    @property
    def name(self):
        return f"{self.first} {self.last}"

    @property
    def account(self):
        return f"ZZ-{self.number}"

    @property
    def email(self):
        return f"{self.mail.lower()}@example.com"

    @property
    def spaced_phone(self):
        return f"+91 {self.phone[:5]} {self.phone[5:]}"

    @property
    def pattern(self):
        return "|".join([*vars(self).values(), f"{self.phone[:5]}[ -]{self.phone[5:]}"])

    def found_in(self, haystack):
        return {found.lower() for found in re.findall(self.pattern, haystack, re.IGNORECASE)}

    async def add(self, ledger):
        return await add_customer(ledger, self.account, self.name, phone=self.spaced_phone, email=self.email)


async def add_customer(ledger, account_id, name, **details):
    customer = Customer(new_id(), account_id, name, **details)
    async with ledger.write() as tx:
        await customers.save(tx, customer, by="test")
    return customer


async def in_ledger(ledger, marked):
    """The tables that hold a marker. They are asked of the database, not of our schema."""
    async with ledger.read() as tx:
        names = await tx.connection.run_sync(lambda connection: inspect(connection).get_table_names())
        return {name for name in names if marked.found_in(repr(await tx.rows(text(f'SELECT * FROM "{name}"'))))}


async def in_hindsight(server, marked):
    """The tables of Hindsight's, in any schema and for any bank, that hold a marker."""
    database = await asyncpg.connect(server.database_url)
    try:
        tables = await database.fetch(
            """SELECT format('%I.%I', table_schema, table_name) AS name,
                      string_agg(format('%I::text', column_name), ', ') AS cells
               FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
               WHERE table_type = 'BASE TABLE' AND table_schema NOT IN ('pg_catalog', 'information_schema')
                 AND udt_name NOT IN ('vector', 'halfvec', 'uuid', 'timestamptz', 'float8')
               GROUP BY 1"""
        )
        holds = "SELECT true FROM {name} WHERE concat_ws(' ', {cells}) ~* $1 LIMIT 1"
        return {
            table["name"].partition(".")[2]
            for table in tables
            if await database.fetchval(holds.format(**table), marked.pattern)
        }
    finally:
        await database.close()


def in_files(folder, marked):
    """Read by another process: closing a SQLite file in this one would drop the bot's locks on it."""
    found = subprocess.run(["grep", "-railE", marked.pattern, folder], capture_output=True, text=True, check=False)
    assert found.returncode in (0, 1), found.stderr
    return {path.rpartition("/")[2] for path in found.stdout.split()}


def in_bot_posts(slack, marked):
    posts = [post for post in slack.store.posts.values() if post.by_app and not post.deleted and not post.only_for]
    return marked.found_in(repr([post.data for post in posts]))
