"""A program's way to one project's ledger and bank. It opens even when they are down, and then says so at each use."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from bot.desk import Desk
from bot.features.projects import capture, directory, search, worker
from bot.features.projects.search import Found
from bot.settings import Settings
from bot.wiring import make_writer, open_banks, open_ledger
from memory.embedded import EmbeddedError, EmbeddedSettingsError
from memory.ledger import Ledger, LedgerError, projects
from memory.search.banks import MemoryUnreachable
from memory.values import Entry, MemoryState, Project
from memory.values.understanding import Statement

log = logging.getLogger(__name__)

CATCH_UP_SECONDS = 10.0
_WRITES_SECONDS = 1.0


class Connection:
    def __init__(self, settings: Settings, name: str, author: str) -> None:
        self.settings = settings
        self._name = name
        self._author = author
        self._ledger: Ledger | None = None
        self._desk: Desk | None = None
        self._trouble = ""
        self._writes: set[asyncio.Task[object]] = set()

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Join or start the embedded Hindsight, and send it what an earlier process left unsent."""
        async with AsyncExitStack() as stack:
            try:
                await self._open(stack)
            except (LedgerError, EmbeddedError, EmbeddedSettingsError) as error:
                log.warning("project memory is unreachable: %s", error)
                self._trouble = str(error)
            else:
                await self.catch_up()
            try:
                yield
            finally:
                await asyncio.gather(*self._writes, return_exceptions=True)

    @property
    def desk(self) -> Desk:
        if self._desk is None:
            raise MemoryUnreachable(self._trouble)
        return self._desk

    async def project(self) -> Project | None:
        """None until something is kept in it."""
        async with self.desk.ledger.read() as tx:
            return await projects.by_name(tx, self._name)

    async def catch_up(self) -> None:
        if project := await self.project():
            await worker.wait_for_bank(self.desk, project, CATCH_UP_SECONDS)

    async def search(self, question: str, limit: int) -> tuple[Found, ...]:
        if self._writes:  # what the last run decided
            await asyncio.wait(self._writes, timeout=_WRITES_SECONDS)
        if (project := await self.project()) is None:
            await self.desk.banks.check()
            return ()
        findings = await search.find(self.desk, project, question, limit=limit)
        if findings.state is MemoryState.UNREACHABLE:
            raise MemoryUnreachable("Hindsight can't be reached. What is retained meanwhile is kept.")
        return findings.found

    async def keep(self, said: Sequence[Statement], *, asked: bool) -> list[Entry]:
        """Needs only the ledger."""
        if self._ledger is None:
            raise MemoryUnreachable(self._trouble)
        async with self._ledger.write() as tx:
            project, _ = await directory.find_or_add(tx, self._name, by=self._author)
            return await capture.keep_text(
                tx, project, said, by=self._author, judged=self.settings.has_model, asked=asked
            )

    def in_background(self, write: Coroutine[object, object, object]) -> asyncio.Task[object]:
        """Closing waits for it."""
        task = asyncio.create_task(write)
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)
        return task

    async def _open(self, stack: AsyncExitStack) -> None:
        settings = self.settings
        self._ledger = ledger = await stack.enter_async_context(open_ledger(settings))
        banks = await stack.enter_async_context(open_banks(settings, ledger))
        writer = make_writer(settings)
        stack.push_async_callback(writer.close)
        self._desk = Desk(ledger, banks, writer, settings.supportmind_timezone)
        await stack.enter_async_context(worker.running(self._desk, settings.supportmind_lease_seconds))
