"""How evidence, promises and track records are put into words, wherever they are shown."""

from datetime import date

from handlers.slack.text import day, line
from memory.values import Promise, TrackRecord


def track_record(record: TrackRecord | None) -> str:
    if record is None or not record.tried:
        return "not tried yet"
    if not record.tried_on_router:
        return _share(record.worked, record.tried)
    here = f"{_share(record.worked_on_router, record.tried_on_router)} on this router"
    return here if record.tried == record.tried_on_router else f"{here}, {record.worked} of {record.tried} in all"


def promise_line(promise: Promise, today: date, limit: int = 160) -> str:
    due = f"due {day(promise.due)}" if promise.due else "no due date"
    return f"{line(promise.text, limit)} ({due}{', *overdue*' if promise.overdue(today) else ''})"


def _share(worked: int, tried: int) -> str:
    return f"worked {worked} of {tried} {'time' if tried == 1 else 'times'}"
