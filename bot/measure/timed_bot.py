"""`supportmind run` as a process of its own behind a local Slack, timed from outside."""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import psutil

from bot.features.notices import PostKind
from bot.manifest import read_manifest
from bot.sandbox import AGENT, SUPPORT, Sandbox
from bot.sandbox.store import Post
from bot.sandboxed import in_sandbox
from bot.settings import Settings
from bot.wiring import open_ledger
from memory.ledger import Ledger, answers, documents, jobs, now, tickets
from memory.values import Answer, MemoryState

PATIENCE_SECONDS = 120


class NotMeasured(Exception):
    """The bot didn't do what was to be timed."""


class NotComparable(NotMeasured):
    """It didn't for this one question, which may name someone else or not be a question at all."""


@dataclass
class TimedBot:
    sandbox: Sandbox
    ledger: Ledger
    process: psutil.Process
    most_bytes: int = 0

    async def ask(self, text: str, *, is_offered: bool = False) -> tuple[float, Answer]:
        """The seconds from the message to the posted reply. The message is then deleted, so no history grows.

        A customer who `is_offered` is one that the reply only asks about.
        """
        store, started = self.sandbox.store, time.perf_counter()
        question = self.sandbox.people.say(AGENT, SUPPORT, text)
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not any(_is_an_answer(reply) for reply in question.replies):
                    try:
                        await asyncio.wait_for(store.changed.wait(), 1)
                    except TimeoutError:
                        if await is_idle(self.sandbox, self.ledger):
                            break
                seconds = time.perf_counter() - started
                async with self.ledger.read() as tx:
                    ticket = await tickets.by_thread(tx, SUPPORT, question.ts)
                    answer = next(iter(await answers.on_ticket(tx, ticket.id)), None) if ticket else None
                self.sandbox.people.delete(AGENT, question.ts)
                await self._idle()
        except TimeoutError:
            raise NotMeasured(f"The bot took over {PATIENCE_SECONDS} s for one question.") from None
        found = answer and (answer.candidates if is_offered else answer.briefing.customer)
        if not (answer and found and answer.briefing.memory is MemoryState.OK):
            raise NotComparable("A reply lacked its customer or its memory, so its time would flatter the bot.")
        return seconds, answer

    async def _idle(self) -> None:
        """What the bot does after a reply must not slow down whatever is timed next."""
        while True:
            self.most_bytes = max(self.most_bytes, self.process.memory_info().rss)
            await asyncio.sleep(0.05)
            if await is_idle(self.sandbox, self.ledger):
                return


def _is_an_answer(reply: Post) -> bool:
    """An offer to note a promise may come first."""
    return any(block.get("block_id", "").startswith(f"{PostKind.ANSWER}/") for block in reply.data.get("blocks", ()))


async def is_idle(sandbox: Sandbox, ledger: Ledger) -> bool:
    if sandbox.delivery.pending:
        return False
    async with ledger.read() as tx:
        behind, _ = await documents.left(tx, now())
        return not (behind or await jobs.waiting(tx))


@asynccontextmanager
async def timed_bot(settings: Settings) -> AsyncIterator[TimedBot]:
    async with Sandbox(manifest=read_manifest()) as sandbox, open_ledger(settings) as ledger:
        quiet = in_sandbox(settings, sandbox).model_copy(update={"supportmind_log_level": "WARNING"})
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "bot", "run", env=os.environ | quiet.environment(), cwd=settings.home
        )
        try:
            while not sandbox.delivery.connected:
                if process.returncode is not None:
                    raise NotMeasured("The bot didn't start.")
                await asyncio.sleep(0.1)
            yield TimedBot(sandbox, ledger, psutil.Process(process.pid))
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
