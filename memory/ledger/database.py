"""The connection to SQLite or PostgreSQL, and transactions that behave alike on both."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from sqlalchemy import URL, Compiled, CursorResult, Executable, RowMapping, Table, bindparam, event, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, InvalidatePoolError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine
from sqlalchemy.pool import ConnectionPoolEntry

from memory.ledger import schema, sqlite_driver, upserts
from memory.ledger.group_commit import GroupCommit
from memory.ledger.upserts import Insert, Upsert
from memory.migrations import UpgradeError, upgrade
from memory.values import SubjectKind

if TYPE_CHECKING:
    from memory.ledger.jobs import Taker

Result = TypeVar("Result")
Statement = Executable | Upsert
Values = Mapping[str, Any]

_DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgresql": "postgresql+asyncpg", "postgres": "postgresql+asyncpg"}
_WRITE_LOCK = 0x5355_5050
RESCRUBBED = "rescrubbed"
"""Set in `installation` once no row is left that only the rules of release 1.0.0 have seen."""
_CONNECTIONS = 16
_FRESH_SECONDS = 0.1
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

    def __init__(self, connection: AsyncConnection, ledger: "Ledger", *, only_reads: bool) -> None:
        self.connection = connection
        self.region = ledger.region
        self.memo: dict[object, Any] | None = {} if only_reads else None  # For a look-up that a read repeats.
        self.queued_work = False
        self.workers = ledger.workers
        self.jobs: dict[str, dict[str, Any]] = {}  # The rows, by key, that `last_step` adds to the queue.
        self.last_step: Callable[[Transaction], Awaitable[None]] | None = None
        self.on_commit: list[Callable[[], None]] = []
        self._ledger = ledger

    @property
    def installation(self) -> Installation:
        return self._ledger.installation

    async def run(self, statement: Statement, values: Values | Sequence[Values] | None = None) -> int:
        """Execute, once for each of `values` if they are a list, and return how many rows changed."""
        if isinstance(values, Sequence) and not values:
            return 0
        return (await self._execute(statement, values)).rowcount

    async def rows(self, statement: Statement, values: Values | Sequence[Values] | None = None) -> Sequence[RowMapping]:
        return (await self._execute(statement, values)).mappings().all()

    async def row(self, statement: Statement, values: Values | None = None) -> RowMapping | None:
        return (await self._execute(statement, values)).mappings().first()

    async def column(self, statement: Statement, values: Values | None = None) -> list[Any]:
        return list((await self._execute(statement, values)).scalars())

    async def value(self, statement: Statement, values: Values | None = None) -> Any:
        return (await self._execute(statement, values)).scalar()

    async def matching(self, table: Table, *order_by: str, **wanted: object) -> Sequence[RowMapping]:
        """The rows whose columns have these values, or one of them where a collection is given.

        Its statement is built once. Building one takes longer than running it, so replies use this or a constant.
        """
        several = {
            name: list(one) for name, one in wanted.items() if isinstance(one, Collection) and not isinstance(one, str)
        }
        if not all(several.values()):
            return []
        return await self.rows(_matching(table, order_by, tuple(wanted), tuple(several)), wanted | several)

    def insert(self, table: Table) -> Insert:
        """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`. A frequent one is an `Upsert`."""
        return sqlite.insert(table) if self._ledger.is_sqlite else postgresql.insert(table)

    async def upsert(self, table: Table, **values: object) -> None:
        await self.run(upserts.replacing(table, tuple(values)), values)

    async def insert_new(self, table: Table, values: Values | Sequence[Values]) -> int:
        """Insert, but for rows that are there already."""
        return await self.run(upserts.ignoring(table), values)

    async def _execute(self, statement: Statement, values: Values | Sequence[Values] | None) -> CursorResult[Any]:
        if not isinstance(statement, Upsert):
            return await self.connection.execute(statement, values)
        rows = values if isinstance(values, Sequence) else [values or {}]
        key = statement, tuple(rows[0]), len(rows) > 1
        if (compiled := self._ledger.compiled.get(key)) is None:
            insert = statement.on_conflict(self.insert(statement.table))
            compiled = insert.compile(self.connection.sync_engine, column_keys=list(rows[0]), for_executemany=key[2])
            self._ledger.compiled[key] = compiled
        return await self.connection.execute(cast(Executable, compiled), rows)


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
        self.workers: list[Taker] = []  # Each may claim jobs as they are queued.
        self._lock = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
        self.longest_write = 0.0  # The most seconds for which this process has held the lock.
        self.compiled: dict[object, Compiled] = {}
        self._shared = GroupCommit(self.write, _run_each)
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
            yield Transaction(connection, self, only_reads=True)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        async with AsyncExitStack() as turn:
            await turn.enter_async_context(_unless_urgent(self._next_in_line))
            await turn.enter_async_context(self._turn)
            async with self.engine.begin() as connection:
                await connection.exec_driver_sql(self._lock)
                tx, locked_at = Transaction(connection, self, only_reads=False), time.perf_counter()
                yield tx
                if tx.last_step:
                    await tx.last_step(tx)
                if not self.is_sqlite:
                    await turn.aclose()  # The next writer begins while this one commits, and waits at the lock.
        self.longest_write = max(self.longest_write, time.perf_counter() - locked_at)
        for call in tx.on_commit:
            call()
        if tx.queued_work:
            self.work_queued.set()

    async def write_shared(self, work: Callable[[Transaction], Awaitable[Result]]) -> Result:
        """For a statement or two that only the database can fail: it may share its transaction with others."""
        results: list[Result] = []

        async def run(tx: Transaction) -> None:
            results.append(await work(tx))

        await self._shared.add(run)
        return results[0]


async def _run_each(tx: Transaction, group: Sequence[Callable[[Transaction], Awaitable[None]]]) -> None:
    for run in group:
        await run(tx)


@cache
def _matching(table: Table, order_by: tuple[str, ...], names: tuple[str, ...], several: tuple[str, ...]) -> Executable:
    tests = [table.c[one].in_(bindparam(one)) if one in several else table.c[one] == bindparam(one) for one in names]
    return select(table).where(*tests).order_by(*(table.c[name] for name in order_by))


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
        "pool_use_lifo": True,  # a connection that was just used has the statements prepared
    }
    if parsed.get_backend_name() != "sqlite":
        parsed = parsed.update_query_dict({"prepared_statement_cache_size": "500", **parsed.query})
        return _pinged_when_idle(create_async_engine(parsed, **options))
    path = Path(parsed.database or "")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise LedgerError(f"Can't create the ledger at {path}: {error.strerror}. Check SUPPORTMIND_HOME.") from error
    return create_async_engine(parsed, async_creator=partial(sqlite_driver.connect, path.absolute()), **options)


def _pinged_when_idle(engine: AsyncEngine) -> AsyncEngine:
    """As `pool_pre_ping`, whose three round trips a connection is spared if it was in use a moment ago."""

    @event.listens_for(engine.sync_engine, "checkin")
    def note(_: object, entry: ConnectionPoolEntry) -> None:
        entry.info["used"] = time.monotonic()

    @event.listens_for(engine.sync_engine, "checkout")
    def ping(connection: Any, entry: ConnectionPoolEntry, _: object) -> None:
        if "used" in entry.info and time.monotonic() - entry.info["used"] > _FRESH_SECONDS:
            try:
                engine.dialect.do_ping(connection)
            except Exception as error:
                raise InvalidatePoolError from error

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
