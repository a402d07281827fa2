"""One command's share in a home's server. Everything here blocks; `server.py` calls it from a thread.

Each user holds a shared lock on one file, which the system releases when the user dies. Whoever can lock that file
exclusively is alone, and may stop or reconfigure the server. A second lock keeps starts and stops apart."""

import contextlib
import fcntl
import hashlib
import http.client
import json
import os
import random
import secrets
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO

import psutil
from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from memory.embedded import postgres, processes
from memory.embedded.environment import ServerOptions, inherited_environment, server_settings
from memory.embedded.errors import EmbeddedError, EmbeddedInUse, EmbeddingModelChanged


class State(BaseModel):
    """What `server.json` holds."""

    api_key: str = Field(default_factory=secrets.token_urlsafe, repr=False)
    password: str = Field(default_factory=secrets.token_hex, repr=False)
    port: int = 0
    database_port: int = 0
    settings_digest: str = ""
    embedding_model: str | None = None
    """The model that made the stored vectors."""

    @property
    def database_url(self) -> str:
        return f"postgresql://{postgres.USER}:{self.password}@127.0.0.1:{self.database_port}/postgres"


class Instance:
    def __init__(self, home: Path, options: ServerOptions, progress: Callable[[str], None]) -> None:
        self._folder = home.expanduser().resolve() / "hindsight"
        self._options = options
        self._progress = progress
        self._postgres = postgres.Postgres(self._folder)
        self._marker = f"supportmind-hindsight:{self._folder}"
        self._control = FileLock(self._folder / "control.lock")
        self._users: IO[bytes] | None = None
        self._server: psutil.Process | None = None
        self._database: psutil.Process | None = None
        self._serving = False
        self.state = State()
        self.log_path = self._folder / "server.log"

    def join(self, *, fresh: bool) -> None:
        """Become a user of the server, and start whatever isn't running. It may not answer yet."""
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with self._control:
            self._users = (self._folder / "users.lock").open("ab")
            alone = _lock_alone(self._users)
            fcntl.flock(self._users, fcntl.LOCK_SH)
            self._load()
            if fresh:
                self._discard_data(alone=alone)
            self._check_embedding_model()
            if alone:
                self._take_over()
            self._start_missing()

    def leave(self) -> None:
        if self._users is None:
            return
        with self._control, self._users:
            if _lock_alone(self._users):
                # A server that never answered has no work to finish, and is deaf to signals while it migrates.
                self._stop_server(signal.SIGTERM if self._serving else signal.SIGKILL)
                self._postgres.stop()

    def running(self) -> bool:
        return processes.alive(self._server) and processes.alive(self._database)

    def cpu_seconds(self) -> float:
        return processes.cpu_seconds(self._server) + processes.cpu_seconds(self._database)

    def revive(self, *, hung: bool) -> None:
        """Start again, on the same ports, whatever has died. If it `hung`, either may be at fault, so both go first."""
        with self._control:
            if hung and self.running():  # or another user has just seen to it
                processes.stop(self._server, signal.SIGKILL, patience=0)
                self._postgres.stop()
            self._load()
            self._start_missing()

    def answers(self) -> bool:
        """Whether the server is up yet. Raises if it has died on the way."""
        if not self.running():
            raise EmbeddedError(
                f"The embedded Hindsight stopped while starting: {processes.last_line(self.log_path)} "
                f"(its log is {self.log_path})"
            )
        connection = http.client.HTTPConnection("127.0.0.1", self.state.port, timeout=5)
        try:
            connection.request("GET", "/health")
            self._serving = connection.getresponse().status == http.HTTPStatus.OK
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()
        if self._serving and self.state.embedding_model is None:
            with self._control:
                self._load()
                self.state.embedding_model = self.state.embedding_model or self._options.embedding_model
                self._save()
        return self._serving

    def _take_over(self) -> None:
        """Adopt what a crash left running if it is set up as we want it, and find ports for the rest."""
        if self._postgres.find() is None:
            self.state.database_port = _free_port(self.state.database_port)
        if self.state.settings_digest != _digest(self._settings()):
            self._stop_server(signal.SIGTERM)
        if processes.find(self._marker) is None:
            self.state.port = _free_port(self.state.port, but=self.state.database_port)
        self._save()

    def _start_missing(self) -> None:
        self._database = self._postgres.find()
        if self._database is None:
            self._progress("Starting the memory server's database")
            self._database = self._postgres.start(self.state.database_port, self.state.password)
        self._server = processes.find(self._marker)
        if self._server is None:
            first = self.state.embedding_model is None
            self._progress("Starting Hindsight" + (" (a first start may download its embedding model)" * first))
            settings = self._settings()
            self.state.settings_digest = _digest(settings)
            self._save()
            command = [sys.executable, "-P", str(Path(__file__).with_name("launch.py")), self._marker]
            self._server = processes.spawn(command, self.log_path, env=inherited_environment() | settings)

    def _stop_server(self, how: signal.Signals) -> None:
        # One that we have only just spawned may not show its command line yet.
        processes.stop(self._server if processes.alive(self._server) else processes.find(self._marker), how, patience=6)

    def _discard_data(self, *, alone: bool) -> None:
        if not alone:
            raise EmbeddedInUse(
                "Another SupportMind command is using this home's memory server. Stop it, and try again."
            )
        self._stop_server(signal.SIGKILL)
        self._postgres.discard_data()
        self.state.embedding_model = None

    def _check_embedding_model(self) -> None:
        if self.state.embedding_model not in {None, self._options.embedding_model}:
            raise EmbeddingModelChanged(
                f"Memory was built with the embedding model {self.state.embedding_model}, but the settings name "
                f"{self._options.embedding_model}. Set it back, or stop the bot and run `supportmind rebuild`."
            )

    def _settings(self) -> dict[str, str]:
        state = self.state
        return server_settings(self._options, port=state.port, api_key=state.api_key, database_url=state.database_url)

    def _load(self) -> None:
        path = self._folder / "server.json"
        try:
            self.state = State.model_validate_json(path.read_bytes()) if path.exists() else self.state
        except ValidationError:
            raise EmbeddedError(
                f"{path} is damaged. Delete {self._folder} and run `supportmind rebuild`; the ledger holds everything."
            ) from None

    def _save(self) -> None:
        draft = self._folder / "server.json.new"
        draft.touch(mode=0o600)
        with draft.open("w") as file:
            file.write(self.state.model_dump_json(indent=2))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._folder / "server.json")


def _lock_alone(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _digest(settings: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def _free_port(last: int, but: int = 0) -> int:
    """The last one if it is free. Others come from below the range that outgoing connections take theirs from."""
    for port in [last, *random.sample(range(20000, 32000), 50)]:
        if port not in {0, but}:
            with socket.socket() as probe, contextlib.suppress(OSError):
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(("127.0.0.1", port))
                return port
    raise EmbeddedError("The embedded Hindsight found no free port on 127.0.0.1.")
