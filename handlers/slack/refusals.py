"""Which of Slack's errors pass with time."""

from http import HTTPStatus

from slack_sdk.errors import SlackApiError

from memory.errors import slack_code
from memory.jobs.failures import NotNowError, RefusedError

# Every method can give these. The last two mean that the workspace is moving into an Enterprise organisation.
_PASSING = {
    "internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited", "rate_limited",
    "message_limit_exceeded", "team_added_to_org", "org_login_required",
}  # fmt: skip


class SlackRefusedError(RefusedError):
    def __init__(self, code: str) -> None:
        super().__init__(f"Slack said {code}")
        self.code = code


def as_failure(error: SlackApiError) -> NotNowError | SlackRefusedError:
    """Slack names a refusal. An answer without a name is a gateway's, during an outage."""
    code, status = slack_code(error), _status(error)
    if code and code not in _PASSING and status < HTTPStatus.TOO_MANY_REQUESTS:
        return SlackRefusedError(code)
    return NotNowError(f"Slack said {code}" if code else f"Slack answered with HTTP {status}", retry_after(error))


def retry_after(error: SlackApiError) -> float | None:
    if _status(error) != HTTPStatus.TOO_MANY_REQUESTS:
        return None
    headers = {name.lower(): value for name, value in error.response.headers.items()}
    return max(float(headers.get("retry-after", 1)), 0.1)


def _status(error: SlackApiError) -> int:
    """For a body that isn't JSON, the SDK passes on aiohttp's response instead of its own."""
    return int(getattr(error.response, "status_code", None) or error.response.status)
