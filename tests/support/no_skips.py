"""In CI every tool that a test needs is installed, so a skipped test there is a failure."""

import os

import pytest


def pytest_sessionfinish(session: pytest.Session) -> None:
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped") and not session.exitstatus:
        reporter.write_line("\nCI is set, and allows no skipped test.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
