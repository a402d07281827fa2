"""Logs on standard error, as text or JSON lines, that hold IDs and never customers' words or secrets.

Our own messages are written to be safe. Libraries' messages and all exceptions' messages are not: they quote events,
SQL parameters and prompts. For those the log says where it happened, and the error's type and code."""

import json
import logging
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Literal

from memory.errors import describe_error

_OURS = ("bot", "handlers", "memory", "seed")
_SECRETS = re.compile(r"\b(?:xox[a-z]|xapp)-[\w-]+|\b(?:gsk|hsk)_\w+|(?<=://)[^/\s@]+(?=@)")


def configure_logging(format: Literal["text", "json"] = "text", level: str = "INFO") -> None:  # noqa: A002
    """Route everything that is logged, warned or left uncaught through one safe handler. Safe to repeat."""
    handler = _StandardError()
    handler.setFormatter(_Json() if format == "json" else _Text())
    root = logging.getLogger()
    root.handlers = [*(other for other in root.handlers if not isinstance(other, _StandardError)), handler]
    root.setLevel(max(logging.WARNING, logging.getLevelNamesMapping()[level.upper()]))
    for name in _OURS:
        logging.getLogger(name).setLevel(level.upper())
    logging.captureWarnings(capture=True)
    logging.raiseExceptions = False  # logging's own error report would print the message's arguments
    log = logging.getLogger(__name__)
    sys.excepthook = lambda _kind, error, _trace: log.critical("Stopped by an unexpected error", exc_info=error)
    threading.excepthook = lambda hook: log.error("A thread ended with an error", exc_info=hook.exc_value)


class _StandardError(logging.Handler):
    """Looks standard error up at each record, because a progress display replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sys.stderr.write(self.format(record) + "\n")
            sys.stderr.flush()
        except (OSError, TypeError, ValueError):
            self.handleError(record)


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        line = "{time} {level} {logger}: {message}".format_map(fields)
        return f"{line}\n{fields['traceback']}" if "traceback" in fields else line


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


def _fields(record: logging.LogRecord) -> dict[str, str]:
    fields = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": _SECRETS.sub("[secret]", _message(record)).replace("\n", "\\n").replace("\r", "\\r"),
    }
    if record.exc_info and (error := record.exc_info[1]):
        fields |= {"error": describe_error(error), "traceback": _traceback(error, set())}
    return fields


def _message(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] not in _OURS:
        # Libraries often report an error from inside its `except` block without attaching it.
        handling = sys.exception()
        cause = f" while handling {describe_error(handling)}" if handling else ""
        return f"reported by {record.funcName} ({record.filename}:{record.lineno}){cause}"
    message = describe_error(record.msg) if isinstance(record.msg, BaseException) else str(record.msg)
    if isinstance(record.args, tuple) and record.args:
        return message % tuple(describe_error(arg) if isinstance(arg, BaseException) else arg for arg in record.args)
    return message % record.args if record.args else message


def _traceback(error: BaseException, seen: set[int]) -> str:
    seen.add(id(error))
    earlier = [error.__cause__ or (None if error.__suppress_context__ else error.__context__)]
    if isinstance(error, BaseExceptionGroup):
        earlier += error.exceptions
    before = [f"{_traceback(cause, seen)}\nwhich led to:\n" for cause in earlier if cause and id(cause) not in seen]
    return "".join([*before, *traceback.format_tb(error.__traceback__), describe_error(error)])
