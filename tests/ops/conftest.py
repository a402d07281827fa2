import os
import secrets

import asyncpg
import pytest
from yarl import URL


@pytest.fixture
async def empty_postgres(hindsight):
    """The URL of an empty database: on CI's PostgreSQL, or else on the embedded one."""
    server, name = os.environ.get("SUPPORTMIND_TEST_POSTGRES_URL", hindsight.database_url), f"t{secrets.token_hex(6)}"
    admin = await asyncpg.connect(server)
    await admin.execute(f"CREATE DATABASE {name}")
    yield str(URL(server).with_path(name))
    await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
    await admin.close()
