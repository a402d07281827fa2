"""Processes that outlive whoever started them, and so are found again by their command line."""

import contextlib
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import psutil

_MAX_LOG_BYTES = 5_000_000
_children: list[subprocess.Popen[bytes]] = []


def spawn(command: list[str], log_path: Path, **options: Any) -> psutil.Process:
    """Start a process in a session of its own, so that a Ctrl-C meant for one user of it doesn't reach it."""
    if log_path.exists() and log_path.stat().st_size > _MAX_LOG_BYTES:
        log_path.replace(log_path.with_suffix(".log.1"))
    with os.fdopen(os.open(log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as log:
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **options
        )
    _children.append(child)
    return psutil.Process(child.pid)


def find(last_argument: str) -> psutil.Process | None:
    """The oldest live process whose command line ends with this argument. Unlike a PID file, this can't go stale."""
    found = [
        process
        for process in psutil.process_iter(["cmdline", "create_time"])
        if (process.info["cmdline"] or [""])[-1] == last_argument
    ]
    return min(found, key=lambda process: process.info["create_time"], default=None)


def alive(process: psutil.Process | None) -> bool:
    for child in _children:
        child.poll()
    try:
        return process is not None and process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def cpu_seconds(process: psutil.Process | None) -> float:
    """Used so far, by it and by its children, those that have ended included."""
    total = 0.0
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)] if process else []:
            with contextlib.suppress(psutil.Error):
                times = member.cpu_times()
                total += times.user + times.system + times.children_user + times.children_system
    return total


def stop(process: psutil.Process | None, signal: int, patience: float) -> None:
    """Ask a process to end, and kill it and its children if they haven't within `patience` seconds."""
    if process is None:
        return
    family = [process]
    with contextlib.suppress(psutil.NoSuchProcess):
        family += process.children(recursive=True)
        process.send_signal(signal)
    if not _ended(family, patience):
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        _ended(family, 10)


def last_line(log_path: Path) -> str:
    lines = log_path.read_text(errors="replace").strip().splitlines() if log_path.exists() else []
    return next((line for line in reversed(lines) if "Application startup failed" not in line), "")


def _ended(family: list[psutil.Process], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while any(alive(member) for member in family):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
