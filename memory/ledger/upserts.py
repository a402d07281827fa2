"""Inserts with ON CONFLICT that are compiled once. SQLAlchemy 2.0 caches every other statement, but not these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from sqlalchemy import Table, UpdateBase
from sqlalchemy.dialects import postgresql, sqlite

Insert = sqlite.Insert | postgresql.Insert


@dataclass(frozen=True, eq=False)
class Upsert:
    """Make it once, and give a transaction its rows. `on_conflict` adds the clause to either database's insert."""

    table: Table
    on_conflict: Callable[[Insert], UpdateBase]


@cache
def ignoring(table: Table) -> Upsert:
    return Upsert(table, lambda insert: insert.on_conflict_do_nothing())


@cache
def replacing(table: Table, columns: tuple[str, ...]) -> Upsert:
    def replace(insert: Insert) -> Insert:
        given = {name: insert.excluded[name] for name in columns}
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=given)

    return Upsert(table, replace)
