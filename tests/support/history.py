import csv
from datetime import timedelta

import pytest

from memory.ledger import now
from seed.load import import_tickets

COLUMNS = ("ticket_id", "customer_id", "opened_at", "subject", "resolution", "router")
PROMISE_COLUMNS = ("promise", "promise_due", "promise_owner")


@pytest.fixture
def history(tmp_path):
    """`await history(team, {"customer_id": ..., "days_ago": 3, ...}, ...)` imports past tickets."""

    async def history(team, *tickets):
        path = tmp_path / "tickets.csv"
        with path.open("w", newline="") as file:
            rows = csv.DictWriter(file, COLUMNS + PROMISE_COLUMNS, extrasaction="ignore")
            rows.writeheader()
            for number, ticket in enumerate(tickets):
                opened = now().date() - timedelta(days=ticket.get("days_ago", 200))
                rows.writerow({"ticket_id": f"OLD-{7000 + number}", "opened_at": opened, "subject": "Billing"} | ticket)
        assert not (await import_tickets(team.ledger, path)).skipped
        await team.idle()

    return history
