"""Companies with contacts and fields of their own, a help desk's ticket status, and an index of bare numbers."""

from alembic import op
from sqlalchemy import Column, Text, text

revision = "0005"
down_revision = "0004"

_TEXTS = {"subjects": ("domain", "role", "fields"), "tickets": ("status", "assignee", "url")}
_LINKS = {"subjects": "account_key", "tickets": "same_as"}
_NUMBERED = {"aliases": ("value", "value LIKE 'id:%'"), "tickets": ("ref_key", "true")}


def upgrade() -> None:
    for table, names in _TEXTS.items():
        for name in names:
            op.add_column(table, Column(name, Text, nullable=False, server_default=""))
    for table, name in _LINKS.items():
        op.add_column(table, Column(name, Text))
        op.create_index(f"ix_{table}_{name}", table, [name])
    for table, (source, which) in _NUMBERED.items():
        op.add_column(table, Column("number", Text))
        start = f"rtrim({source}, '0123456789')"
        op.execute(
            f"UPDATE {table} SET number = substr({source}, length({start}) + 1) "  # noqa: S608
            f"WHERE {which} AND {start} LIKE '%-' AND {start} <> {source}"
        )
        given = text("number IS NOT NULL")
        op.create_index(f"ix_{table}_number", table, ["number"], sqlite_where=given, postgresql_where=given)
    linked = text("url <> ''")
    op.create_index("ix_tickets_url", "tickets", ["url"], sqlite_where=linked, postgresql_where=linked)
    # Until now every team's product was called a router. One that has any keeps the word.
    op.execute(
        "INSERT INTO installation (name, value) SELECT 'product_label', 'Router' WHERE "
        "EXISTS (SELECT 1 FROM subjects WHERE router <> '') OR EXISTS (SELECT 1 FROM tickets WHERE router <> '')"
    )
