"""Why a job failed, and whether waiting will help. A reason holds codes and IDs, never customers' words."""

import sqlite3
from http import HTTPStatus

import aiohttp
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from memory.errors import describe_error
from memory.search.bank_requests import MemoryUnreachable

_PASSING_HTTP = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)
_PASSING_SQLITE = (
    sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN,
)  # fmt: skip
# A lost connection, a failover's read-only server, a deadlock, no disk or memory, a lock, a shutdown, I/O.
_PASSING_SQLSTATES = ("08", "25006", "40", "53", "55P03", "57", "58")
_LASTING_OS_ERRORS = (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)


class JobError(Exception):
    """The message is the reason, and is fit for a log."""


class NotNowError(JobError):
    """A rate limit or an outage: try again for as long as it lasts, after `seconds` if given."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class RefusedError(JobError):
    """A service said no, and will say so again until someone mends the cause."""


class CrashError(JobError):
    """The handler raised something that nobody expected."""


def classify(error: Exception) -> JobError:
    if isinstance(error, JobError):
        return error
    if isinstance(error, MemoryUnreachable):
        status = error.status or 0
        lasts = HTTPStatus.BAD_REQUEST <= status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _PASSING_HTTP
        return RefusedError(str(error)) if lasts else NotNowError(str(error))
    if _is_outage(error):
        return NotNowError(describe_error(error))
    return CrashError(f"Crashed with {describe_error(error)}")


def _is_outage(error: Exception) -> bool:
    """Of the network, the disk or the database."""
    if isinstance(error, OSError | aiohttp.ClientError | PoolTimeoutError):
        return not isinstance(error, _LASTING_OS_ERRORS)
    source = getattr(error, "orig", error)
    return (
        bool(getattr(error, "connection_invalidated", False))
        or getattr(source, "sqlite_errorcode", 0) & 0xFF in _PASSING_SQLITE
        or str(getattr(source, "sqlstate", "")).startswith(_PASSING_SQLSTATES)
    )
