"""The real Hindsight server, for tests."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal

from memory.embedded import EmbeddedInUse, EmbeddedServer, ServerOptions, embedded_hindsight

# One home for all of a user's test runs, so that runs side by side share a server. Tests keep apart by bank prefix.
SHARED_HOME = Path(tempfile.gettempdir()) / f"supportmind-tests-{os.getuid()}"


@contextlib.contextmanager
def running_hindsight(home: Path, options: ServerOptions | None = None, *, fresh=False) -> Iterator[EmbeddedServer]:
    """A server for this home, for fixtures of any scope: it is tied to no test's event loop."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(embedded_hindsight(home, options or ServerOptions(), fresh=fresh)) as server,
    ):
        yield server


@pytest.fixture(scope="session")
def hindsight() -> Iterator[EmbeddedServer]:
    """The shared server, which has no model. Never stop it: use `running_hindsight` for one of your own."""
    with contextlib.ExitStack() as stack:
        try:  # drop what earlier runs left, unless one of them is still going
            server = stack.enter_context(running_hindsight(SHARED_HOME, fresh=True))
        except EmbeddedInUse:
            server = stack.enter_context(running_hindsight(SHARED_HOME))
        yield server
