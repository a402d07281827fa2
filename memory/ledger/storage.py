"""Whether the ledger can be written, and if not, why."""

import asyncio
import secrets
import shutil
import time
from pathlib import Path

from sqlalchemy import event
from sqlalchemy.engine import ExceptionContext

from memory.errors import describe_error
from memory.ledger import installation
from memory.ledger.database import Ledger, hurry

LEAST_FREE_BYTES = 8 * 2**20
_PROBE = "probe"
_PROBE_EVERY_SECONDS = 1
_ROOM_BYTES = 2**17
# SQLite's error names and PostgreSQL's SQLSTATEs. A quota or a limit on a file's size reads as an I/O error.
_CAUSES = {
    ("SQLITE_FULL", "53100"): "its disk is full",
    ("SQLITE_IOERR", "58030"): "its disk is full, over a quota or failing",
    ("SQLITE_READONLY", "25006"): "it is read-only",
}


class Storage:
    """`folder` is the home, if the ledger or the embedded Hindsight keeps its files there."""

    def __init__(self, ledger: Ledger, folder: Path | None) -> None:
        self._ledger = ledger
        self._folder = folder
        self._failure = ""
        self._probing: asyncio.Task[None] | None = None
        self._probed_at = -float("inf")
        event.listen(ledger.engine.sync_engine, "handle_error", self._note)

    async def problem(self, seconds: float) -> str:
        """A sentence, or nothing when all is well. A probe that is still waiting for its turn proves nothing."""
        if self._probing is None or (
            self._probing.done() and time.monotonic() - self._probed_at > _PROBE_EVERY_SECONDS
        ):
            self._probing = asyncio.create_task(self._probe())
        await asyncio.wait([self._probing], timeout=seconds)
        return self._failure or self._short_of_space()

    def _note(self, context: ExceptionContext) -> None:
        """Any statement's failure counts, since the probe's small write may still fit into a page that is there."""
        error = context.original_exception
        code = str(getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", ""))
        for codes, cause in _CAUSES.items():
            if code.startswith(codes):
                self._failure = f"The ledger can't be written: {cause}. {describe_error(error)}"

    async def _probe(self) -> None:
        """After a failure, only a write that needs new pages shows that there is room again."""
        hurry()
        had_failed = bool(self._failure)
        try:
            async with self._ledger.write() as tx:
                if had_failed:
                    await installation.put(tx, _PROBE, secrets.token_urlsafe(_ROOM_BYTES))
                await installation.put(tx, _PROBE, secrets.token_hex(4))
        except Exception:  # noqa: BLE001, S110 - `_note` has seen it, or the ledger can't be reached at all
            pass
        else:
            self._failure = "" if had_failed else self._failure
        self._probed_at = time.monotonic()

    def _short_of_space(self) -> str:
        if self._folder and self._folder.exists() and (free := shutil.disk_usage(self._folder).free) < LEAST_FREE_BYTES:
            return f"The disk of SUPPORTMIND_HOME is full: {free // 2**20} MB are free."
        return ""
