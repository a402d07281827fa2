"""Naming an error without quoting it: an exception's message may hold an event, SQL parameters or a prompt."""

import re

_CODE = re.compile(r"[a-z_]{1,60}")
_CODES = (
    ("HTTP", "status_code"), ("HTTP", "status"), ("errno", "errno"),
    ("SQLSTATE", "sqlstate"), ("SQLite", "sqlite_errorname"),
)  # fmt: skip


def slack_code(error: BaseException) -> str | None:
    """Slack's name for its refusal, such as `token_revoked`."""
    data = getattr(getattr(error, "response", None), "data", None)
    code = data.get("error") if isinstance(data, dict) else None
    return code if isinstance(code, str) and _CODE.fullmatch(code) else None


def describe_error(error: BaseException) -> str:
    """An error's type, with the code that Slack, HTTP, the system or the database gave it."""
    if code := slack_code(error):
        return f"{type(error).__name__} ({code})"
    source = getattr(error, "orig", error)
    for label, attribute in _CODES:
        value = getattr(source, attribute, None)
        if isinstance(value, str if label.startswith("SQL") else int):
            return f"{type(error).__name__} ({label} {value})"
    return type(error).__name__
