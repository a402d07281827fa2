"""`recall`, `retain` and `reflect` on one project."""

from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Self

from bot.agents.connection import Connection
from bot.desk import Refusal
from bot.features.projects import capture, directory
from bot.features.projects.search import Found
from bot.settings import load_settings
from memory.ledger import entries
from memory.ledger.rows import clean
from memory.search import reflection
from memory.values import Evidence, EvidenceKind

MOST_RECALLED = 100


@dataclass(frozen=True)
class Memory:
    """`kind` is "decision", "configuration", "outcome", "note" or "observation". `at` is in the team's time zone.

    `replaces` holds the decisions that this one took the place of, newest first.
    """

    text: str
    at: datetime
    kind: str
    replaces: tuple["Memory", ...] = ()


@dataclass(frozen=True)
class Reflection:
    text: str
    sources: tuple[Memory, ...]


class ProjectMemory:
    """One project's memory, the same that Slack and the command line use: `async with ProjectMemory("Atlas") as it:`.

    Settings come from the environment or `.env`. `author` is who the audit trail says kept a memory.
    Bad arguments raise `ValueError`, and bad settings `SettingsError`.
    """

    def __init__(self, name: str, *, author: str = "agent") -> None:
        with _as_value_error():
            self.name = directory.checked_name(name)
        self._author = clean(author)[:80] or "agent"
        self._open: Connection | None = None
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        if self._open:
            raise RuntimeError("This ProjectMemory is already open.")
        connection = Connection(load_settings(), self.name, self._author)
        await self._stack.enter_async_context(connection.opened())
        self._open = connection
        return self

    async def __aexit__(self, *_: object) -> None:
        self._open = None
        await self._stack.aclose()

    async def recall(self, question: str, *, limit: int = 10) -> list[Memory]:
        """The memories that bear on the question, best first; for "" the newest. Raises `MemoryUnreachable`."""
        if not 1 <= limit <= MOST_RECALLED:
            raise ValueError(f"limit must be from 1 to {MOST_RECALLED}.")
        await self._connection.catch_up()
        return await self._recall_now(question, limit)

    async def retain(self, text: str) -> None:
        """Keep a text, making the project if it is new. Once this returns it is safe, even with Hindsight down."""
        with _as_value_error():
            capture.require_kept(await self._connection.keep(capture.checked_text(text), asked=True))

    async def reflect(self, question: str) -> Reflection:
        """Hindsight's own answer from all that the project holds. Raises `CannotReflect` or `MemoryUnreachable`."""
        connection = self._connection
        await connection.catch_up()
        if (project := await connection.project()) is None:
            raise reflection.CannotReflect("Nothing is remembered here yet.")
        desk = connection.desk
        written = await reflection.reflect(desk.ledger, desk.banks, project.key, clean(question))
        async with desk.ledger.read() as tx:
            known = await entries.many(tx, [item.sources[0].id for item in written.sources])
        kinds = {entry.id: entry.kind.value for entry in known}
        sources = (_memory(item, kinds[item.sources[0].id], desk.timezone) for item in written.sources)
        return Reflection(written.text, tuple(sources))

    async def _recall_now(self, question: str, limit: int) -> list[Memory]:
        found = await self._connection.search(clean(question), limit)
        return [_found(one, self._connection.settings.supportmind_timezone) for one in found]

    @property
    def _connection(self) -> Connection:
        if self._open is None:
            raise RuntimeError("Open the memory first: `async with ProjectMemory(name) as memory:`.")
        return self._open


def _found(found: Found, zone: tzinfo) -> Memory:
    kind = str(found.kind)
    return _memory(found.item, kind, zone, tuple(_memory(old, kind, zone) for old in found.replaced))


def _memory(item: Evidence, kind: str, zone: tzinfo, replaces: tuple[Memory, ...] = ()) -> Memory:
    is_learned = item.kind is EvidenceKind.OBSERVATION
    return Memory(item.text, item.at.astimezone(zone), item.kind.value if is_learned else kind, replaces)


@contextmanager
def _as_value_error() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise ValueError(str(refusal)) from None
