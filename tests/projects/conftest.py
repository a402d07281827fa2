import os

import pytest

from tests.support.team import environment


@pytest.fixture
def use(monkeypatch):
    """`use(settings)` puts them in the environment, where the public API reads them."""

    def use(settings):
        for name, value in environment(settings).items():
            if os.environ.get(name) != value:
                monkeypatch.setenv(name, value)

    return use
