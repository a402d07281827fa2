"""Incidents and known issues beside outages, the tickets under each, and looks at other customers' tickets."""

from alembic import op
from sqlalchemy import Boolean, Column, ForeignKeyConstraint, Integer, Text, false

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("outages", Column("kind", Text, nullable=False, server_default="outage"))
    for name in ("workaround", "link", "plan", "product", "fix"):
        op.add_column("outages", Column(name, Text, nullable=False, server_default=""))
    op.add_column("tickets", Column("watched", Boolean, nullable=False, server_default=false()))
    for table, owner, key, last in (
        ("incident_tickets", "outages", "incident_id", Column("how", Text, nullable=False)),
        ("sightings", "answers", "answer_id", Column("number", Integer, nullable=False)),
    ):
        op.create_table(
            table,
            Column(key, Text, primary_key=True),
            Column("ticket_id", Text, primary_key=True),
            last,
            ForeignKeyConstraint([key], [f"{owner}.id"], name=f"fk_{table}_{key}", ondelete="CASCADE"),
            ForeignKeyConstraint(["ticket_id"], ["tickets.id"], name=f"fk_{table}_ticket_id", ondelete="CASCADE"),
        )
        op.create_index(f"ix_{table}_ticket", table, ["ticket_id"])
    op.execute(
        "INSERT INTO incident_tickets (incident_id, ticket_id, how) SELECT DISTINCT outage_id, ticket_id, 'told' "
        "FROM answers WHERE NOT shadow AND outage_id IN (SELECT id FROM outages)"
    )
