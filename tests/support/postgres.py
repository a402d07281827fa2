"""An empty database on a real PostgreSQL: the one that CI starts, or else the embedded Hindsight's own."""

import os
import secrets

import asyncpg
import pytest
from yarl import URL


@pytest.fixture
async def postgres_url(request):
    server = os.environ.get("SUPPORTMIND_TEST_POSTGRES_URL") or request.getfixturevalue("hindsight").database_url
    name = f"ledger_{secrets.token_hex(6)}"
    connection = await asyncpg.connect(server)
    await connection.execute(f"CREATE DATABASE {name}")
    yield str(URL(server).with_path(name))
    await connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
    await connection.close()
