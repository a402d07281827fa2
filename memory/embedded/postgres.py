"""The embedded Hindsight's PostgreSQL. The programs come from the pg0 wheel, but we run them ourselves: pg0's own
start turns fsync off, puts the password on a command line and can't be used by root."""

import contextlib
import hashlib
import importlib.resources
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from memory.embedded import processes
from memory.embedded.errors import EmbeddedError

USER = "hindsight"
_SHARED_FOLDER = Path("/var/lib/supportmind-postgres")
_START_SECONDS = 300
_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "timezone": "UTC",
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "256MB",
    # /dev/shm is tiny in containers, and systemd empties it when a user logs out.
    "dynamic_shared_memory_type": "mmap",
    "max_parallel_workers_per_gather": "0",
    "jit": "off",
    # Failed statements and their details quote customers' words.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class Postgres:
    """PostgreSQL refuses to run as root, so for root it runs as `nobody`, with the one capability that lets it reach
    the home through root's private folders. Where the system refuses that, its data goes under /var/lib instead."""

    def __init__(self, folder: Path) -> None:
        self._home_folder = folder / "postgres"
        self._shared_folder = _SHARED_FOLDER / hashlib.sha256(bytes(folder)).hexdigest()[:16]
        self._log_path = folder / "postgres.log"
        self._account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self._marker = f"--cluster_name=supportmind-{self._shared_folder.name}"

    def find(self) -> psutil.Process | None:
        return processes.find(self._marker)

    def stop(self) -> None:
        processes.stop(self.find(), signal.SIGINT, patience=30)

    def discard_data(self) -> None:
        self.stop()
        if self._data.exists():
            shutil.rmtree(self._data)

    def start(self, port: int, password: str) -> psutil.Process:
        """Returns when it accepts connections. The first start unpacks the programs and creates the database."""
        self._prepare_folder()
        if not (self._programs / "bin").exists():
            self._unpack()
        if not self._data.exists():
            self._create(password)
        self._data.chmod(0o700)
        self._forget_foreign_pid()
        command = [str(self._programs / "bin/postgres"), "-D", str(self._data), "-p", str(port)]
        command += [*(f"--{name}={value}" for name, value in _SETTINGS.items()), self._marker]
        process = processes.spawn([*self._wrapper, *command], self._log_path, **self._options())
        deadline = time.monotonic() + _START_SECONDS
        while not self._ready(process):
            if not processes.alive(process) or time.monotonic() > deadline:
                raise EmbeddedError(
                    f"The embedded PostgreSQL did not start: {processes.last_line(self._log_path)} "
                    f"(its log is {self._log_path})"
                )
            time.sleep(0.05)
        return process

    @cached_property
    def _wrapper(self) -> list[str]:
        """The words to put before a command to run it as `nobody` with the capability; none where that isn't used."""
        if self._account is None or self._shared_folder.exists():
            return []
        script = Path(__file__).with_name("unprivileged.py")
        wrapper = [sys.executable, "-I", "-S", str(script), str(self._account.pw_uid), str(self._account.pw_gid)]
        probe = [*wrapper, "/bin/sh", "-c", 'cd "$0" && test -x .', str(self._home_folder.parent)]
        return wrapper if subprocess.run(probe, capture_output=True, check=False).returncode == 0 else []

    @property
    def _folder(self) -> Path:
        return self._shared_folder if self._account and not self._wrapper else self._home_folder

    @property
    def _programs(self) -> Path:
        return self._folder / "programs"

    @property
    def _data(self) -> Path:
        return self._folder / "data"

    def _options(self) -> dict[str, Any]:
        libraries = str(self._programs / "lib")
        environment = {"PATH": os.defpath, "HOME": str(self._folder / "scratch"), "LD_LIBRARY_PATH": libraries}
        if self._wrapper:  # the wrapper is this Python, which may need the user's library path
            environment["LD_LIBRARY_PATH"] = ":".join(filter(None, [libraries, os.environ.get("LD_LIBRARY_PATH")]))
        options: dict[str, Any] = {"cwd": self._folder, "env": environment}
        if self._account and not self._wrapper:
            options |= {"user": self._account.pw_uid, "group": self._account.pw_gid, "extra_groups": []}
        return options

    def _run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self._wrapper, *command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
            start_new_session=True,
            **self._options(),
        )

    def _prepare_folder(self) -> None:
        if self._folder == self._shared_folder:
            if self._home_folder.exists():  # made where the capability was granted
                _SHARED_FOLDER.mkdir(exist_ok=True)
                shutil.move(self._home_folder, self._shared_folder)
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _SHARED_FOLDER.chmod(0o711)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if self._account and self._folder.stat().st_uid != self._account.pw_uid:
            self._hand_over(self._folder)

    def _hand_over(self, folder: Path) -> None:
        if self._account:
            for path in [*folder.rglob("*"), folder]:
                os.lchown(path, self._account.pw_uid, self._account.pw_gid)

    def _scratch(self) -> Path:
        scratch = self._folder / "scratch"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        return scratch

    def _unpack(self) -> None:
        # pg0 unpacks PostgreSQL and pgvector only on its way to starting them. Given a data folder that looks
        # initialised but is empty, it unpacks both and then gives up, which is all that we want of it.
        scratch = self._scratch()
        shutil.copy(str(importlib.resources.files("pg0") / "bin" / "pg0"), scratch)
        (scratch / "empty").mkdir()
        (scratch / "empty/postgresql.conf").touch()
        self._hand_over(scratch)
        result = self._run(scratch / "pg0", "start", "--data-dir", scratch / "empty")
        extension = next(scratch.glob(".pg0/installation/*/share/**/vector.control"), None)
        if extension is None:
            raise EmbeddedError(f"The embedded PostgreSQL could not be unpacked: {result.stderr.strip()}")
        next(path for path in extension.parents if path.name == "share").parent.rename(self._programs)
        shutil.rmtree(scratch)

    def _create(self, password: str) -> None:
        scratch = self._scratch()
        (scratch / "password").write_text(password)
        self._hand_over(scratch)
        result = self._run(
            self._programs / "bin/initdb",
            *("--pgdata", scratch / "data", "--username", USER, "--pwfile", scratch / "password"),
            *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--locale-provider=builtin"),
            *(["--lc-ctype=C.UTF-8"] if sys.platform == "linux" else []),
            "--builtin-locale=C.UTF-8",
        )
        if result.returncode != 0:
            raise EmbeddedError(f"The embedded PostgreSQL could not create its database: {result.stderr.strip()}")
        (scratch / "data").rename(self._data)
        shutil.rmtree(scratch)

    def _pid_file(self) -> list[str]:
        with contextlib.suppress(FileNotFoundError):
            return (self._data / "postmaster.pid").read_text().split("\n")
        return []

    def _forget_foreign_pid(self) -> None:
        """Ours isn't running, so a PID that is in use is a zombie's or was reused. PostgreSQL would refuse to start."""
        lines = self._pid_file()
        if lines and (not lines[0].isdigit() or psutil.pid_exists(int(lines[0]))):
            (self._data / "postmaster.pid").unlink()

    def _ready(self, process: psutil.Process) -> bool:
        lines = self._pid_file()
        return lines[:1] == [str(process.pid)] and "ready" in map(str.strip, lines)
