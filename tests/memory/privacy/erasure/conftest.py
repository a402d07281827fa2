import pytest

from tests.memory.privacy.erasure.searching import Marked


@pytest.fixture
def marked():
    return Marked()


@pytest.fixture(params=["sqlite", "postgresql"])
def ledger_url(request):
    """SQLite's is the home's own file, so that a search of the home covers it."""
    return "" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
