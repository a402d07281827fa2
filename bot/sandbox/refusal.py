"""How the sandbox says no."""

from typing import Any

Json = dict[str, Any]


class RefusedError(Exception):
    """Something Slack would not accept, under Slack's own error name."""

    def __init__(self, error: str, *details: str) -> None:
        super().__init__("; ".join((error, *details)))
        self.error = error
        self.details = details
