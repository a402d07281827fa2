"""The connection to SQLite or PostgreSQL, and transactions that behave alike on both."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Executable, RowMapping, Table, event, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from memory.ledger import schema
from memory.migrations import UpgradeError, upgrade
from memory.values import SubjectKind

_DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgresql": "postgresql+asyncpg", "postgres": "postgresql+asyncpg"}
_WRITE_LOCK = 0x5355_5050
RESCRUBBED = "rescrubbed"
"""Set in `installation` once no row is left that only the rules of release 1.0.0 have seen."""
_CONNECTIONS = 16
_CLOCK_AHEAD = ContextVar("clock_ahead", default=timedelta())
_IS_URGENT = ContextVar("is_urgent", default=False)


class LedgerError(Exception):
    """The ledger can't be opened; the message says why."""


def new_id() -> str:
    return secrets.token_hex(10)


def now() -> datetime:
    return datetime.now(UTC) + _CLOCK_AHEAD.get()


@contextmanager
def clock_set_to(moment: datetime) -> Iterator[None]:
    """For a replay: in this task and those that it starts, `now` runs on from that moment."""
    token = _CLOCK_AHEAD.set(moment - datetime.now(UTC))
    try:
        yield
    finally:
        _CLOCK_AHEAD.reset(token)


def hurry() -> None:
    """Let this task, and those that it starts, go ahead of others that are waiting for the ledger."""
    _IS_URGENT.set(True)


@dataclass(frozen=True)
class Installation:
    """Made once, at random: `prefix` starts every bank's name, and `salt` keys the hashes of erased identifiers."""

    prefix: str
    playbook_key: str
    salt: str


class Transaction:
    """One connection's statements. `region` reads phone numbers that have no country code."""

    def __init__(self, connection: AsyncConnection, ledger: "Ledger") -> None:
        self.connection = connection
        self.region = ledger.region
        self.queued_work = False
        self._ledger = ledger

    @property
    def installation(self) -> Installation:
        return self._ledger.installation

    async def run(self, statement: Executable, rows: Sequence[Mapping[str, Any]] | None = None) -> int:
        """Execute, once for each of `rows` if given, and return how many rows changed."""
        if rows is not None and not rows:
            return 0
        return (await self.connection.execute(statement, rows)).rowcount

    async def rows(self, statement: Executable, values: Mapping[str, Any] | None = None) -> Sequence[RowMapping]:
        return (await self.connection.execute(statement, values)).mappings().all()

    async def row(self, statement: Executable) -> RowMapping | None:
        return (await self.connection.execute(statement)).mappings().first()

    async def column(self, statement: Executable) -> list[Any]:
        return list((await self.connection.execute(statement)).scalars())

    async def value(self, statement: Executable) -> Any:
        return (await self.connection.execute(statement)).scalar()

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self._ledger.is_sqlite else postgresql.insert(table)

    async def upsert(self, table: Table, **values: object) -> None:
        keys = [column.name for column in table.primary_key]
        await self.run(self.insert(table).values(values).on_conflict_do_update(index_elements=keys, set_=values))


class Ledger:
    """Writes take turns, across processes and machines, so what a write has read holds until it commits.

    Keep them short: no call to Slack, Hindsight or a model belongs inside `write()`, nor does another `write()`.
    """

    installation: Installation

    def __init__(self, engine: AsyncEngine, region: str) -> None:
        self.engine = engine
        self.region = region
        self.is_sqlite = engine.dialect.name == "sqlite"
        self.work_queued = asyncio.Event()
        self._lock = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
        self._turn = asyncio.Lock()
        self._next_in_line = asyncio.Semaphore(1)
        self._reading = asyncio.Semaphore(_CONNECTIONS // 2)  # so that a write or an urgent read finds one free

    @classmethod
    async def open(cls, url: str, *, region: str = "IN") -> Self:
        """Connect, and create or upgrade the tables."""
        ledger = cls(_engine(url), region)
        try:
            async with ledger.engine.connect() as connection:
                await connection.run_sync(upgrade, ledger._lock, schema.metadata)
            async with ledger.write() as tx:
                ledger.installation = await _installation(tx)
        except (OSError, DBAPIError, UpgradeError) as error:
            await ledger.close()
            place = ledger.engine.url.render_as_string(hide_password=True)
            raise LedgerError(f"Can't open the ledger at {place}: {getattr(error, 'orig', error)}") from error
        return ledger

    async def close(self) -> None:
        await self.engine.dispose()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Transaction]:
        async with _unless_urgent(self._reading), self.engine.connect() as connection:
            yield Transaction(connection, self)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        async with _unless_urgent(self._next_in_line), self._turn, self.engine.begin() as connection:
            await connection.exec_driver_sql(self._lock)
            tx = Transaction(connection, self)
            yield tx
        if tx.queued_work:
            self.work_queued.set()


def _unless_urgent(line: asyncio.Semaphore) -> AbstractAsyncContextManager[None]:
    return nullcontext() if _IS_URGENT.get() else line


def _parse(url: str) -> URL:
    try:
        parsed = make_url(url)
        parsed = parsed.set(drivername=_DRIVERS[parsed.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise LedgerError(
            "DATABASE_URL must look like postgresql://user:password@host/name or sqlite:///path"
        ) from None
    if mode := parsed.query.get("sslmode"):  # libpq's name for what asyncpg calls ssl
        parsed = parsed.difference_update_query(["sslmode"]).update_query_dict({"ssl": str(mode)})
    return parsed


def _engine(url: str) -> AsyncEngine:
    parsed = _parse(url)
    options: dict[str, Any] = {
        "hide_parameters": True,
        "pool_size": _CONNECTIONS,
        "max_overflow": 0,
        "pool_timeout": 120,
    }
    if parsed.get_backend_name() != "sqlite":
        return create_async_engine(parsed, pool_pre_ping=True, **options)
    path = Path(parsed.database or "")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise LedgerError(f"Can't create the ledger at {path}: {error.strerror}. Check SUPPORTMIND_HOME.") from error
    engine = create_async_engine(parsed, connect_args={"timeout": 60, "isolation_level": None}, **options)

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, _: object) -> None:
        cursor = connection.cursor()
        cursor.execute("PRAGMA journal_mode=WAL")
        cursor.execute("PRAGMA secure_delete=ON")
        cursor.execute("PRAGMA foreign_keys=ON")
        cursor.close()

    return engine


async def _installation(tx: Transaction) -> Installation:
    known = {row["name"]: row["value"] for row in await tx.rows(select(schema.installation))}
    if "prefix" not in known:
        known = {"prefix": f"sm-{secrets.token_hex(4)}", "playbook_key": new_id(), "salt": secrets.token_hex(32)}
        known[RESCRUBBED] = "yes"
        await tx.run(schema.installation.insert(), [{"name": name, "value": value} for name, value in known.items()])
        playbook = {"key": known["playbook_key"], "kind": SubjectKind.PLAYBOOK, "created_at": now()}
        await tx.run(schema.subjects.insert().values(playbook))
    return Installation(known["prefix"], known["playbook_key"], known["salt"])
