"""Marks `server` on each test that needs Hindsight or PostgreSQL, so that `make quick` can leave it out."""

import pytest

_FIXTURES = {"hindsight", "learning_hindsight", "postgres_url"}
_STARTERS = {"running_hindsight", "embedded_hindsight"}  # A module that imports one has a server of its own.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    for item in items:
        # A fixture that has both databases as parameters asks for PostgreSQL only once it runs.
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if (
            _FIXTURES.intersection(item.fixturenames)
            or _STARTERS.intersection(vars(item.module))
            or "postgresql" in parameters
        ):
            item.add_marker(pytest.mark.server)
