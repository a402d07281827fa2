"""The order in which a source's tickets are stored, and so reach the banks."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator

from seed.values import Ticket

IN_ORDER_UP_TO = 1_000
"""This many are in the banks within minutes, whatever their order."""


class Backlog:
    """Gives many tickets back newest first, so that the bot is useful long before a large import ends.

    SQLite keeps a nameless database in a temporary file, so memory stays flat.
    """

    def __init__(self) -> None:
        self._rows = sqlite3.connect("")
        self._rows.execute("CREATE TABLE waiting (at REAL, ticket BLOB)")
        self._count = 0

    def close(self) -> None:
        self._rows.close()

    def add(self, tickets: Iterable[Ticket]) -> None:
        rows = [(_time_of(one), pickle.dumps(one)) for one in tickets]
        self._rows.executemany("INSERT INTO waiting VALUES (?, ?)", rows)
        self._count += len(rows)

    def __iter__(self) -> Iterator[Ticket]:
        order = "at DESC, rowid" if self._count > IN_ORDER_UP_TO else "rowid"
        for (rowid,) in self._rows.execute(f"SELECT rowid FROM waiting ORDER BY {order}"):  # noqa: S608
            (ticket,) = self._rows.execute("SELECT ticket FROM waiting WHERE rowid = ?", [rowid]).fetchone()
            yield pickle.loads(ticket)  # noqa: S301 - written just above


def _time_of(ticket: Ticket) -> float | None:
    at = ticket.opened_at or next((said.at for said in ticket.conversation), None)
    return at.timestamp() if at else None
