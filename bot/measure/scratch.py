"""A home of its own for a measurement, so that the team's data is never touched."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from bot.desk import Desk
from bot.settings import Settings
from bot.wiring import Progress, open_desk
from memory.search.banks import MemoryUnreachable


@contextmanager
def scratch_home(settings: Settings, *, with_model: bool = False) -> Iterator[Settings]:
    """The settings with an empty home and ledger, removed afterwards, and no learning to spend quota."""
    with TemporaryDirectory(prefix="supportmind-scratch-") as home:
        changes = {"supportmind_home": Path(home), "database_url": SecretStr(""), "supportmind_learning": "off"}
        if not with_model:
            changes |= {"groq_api_key": SecretStr(""), "groq_base_url": ""}
        yield settings.model_copy(update=changes)


@asynccontextmanager
async def scratch_desk(scratch: Settings, progress: Progress) -> AsyncIterator[Desk]:
    """A desk on a `scratch_home`. Its banks are deleted afterwards from a Hindsight that outlives it."""
    async with open_desk(scratch, progress) as desk:
        try:
            yield desk
        finally:
            if scratch.hindsight_url:
                with suppress(MemoryUnreachable):
                    for key in await desk.banks.subject_keys():
                        await desk.banks.delete_bank(key)
