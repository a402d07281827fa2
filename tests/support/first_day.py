from contextlib import asynccontextmanager

import pytest

from seed.load import import_customers
from tests.support.team import DEMO


@pytest.fixture
def first_day(start, sandbox):
    """`async with first_day(**changed_settings) as team:` is `new_team` with other settings."""

    @asynccontextmanager
    async def first_day(**changes):
        async with start(demo=False, **changes) as team:
            await import_customers(team.ledger, DEMO / "customers.csv")
            yield team
        # An answer that is written again finds its 👀 already there.
        assert [one for one in sandbox.refusals if one.error != "already_reacted"] == []

    return first_day


@pytest.fixture
async def any_team(first_day, database_url):
    """`new_team`, on each kind of ledger."""
    async with first_day(database_url=database_url) as team:
        yield team
