"""What every handler works with."""

from collections.abc import Callable
from dataclasses import dataclass, field

from slack_sdk.web.async_client import AsyncWebClient

from bot.desk import Desk
from handlers.slack.access import Access
from memory.values import Answer, Ticket


@dataclass(frozen=True)
class Bot:
    """The IDs and `team_url` are what Slack's `auth.test` said at start. `on_answer` is told of each new answer."""

    desk: Desk
    client: AsyncWebClient
    access: Access
    user_id: str
    bot_id: str
    team_id: str
    enterprise_id: str | None
    team_url: str
    on_answer: Callable[[Answer], None]
    is_bot_user: dict[str, bool] = field(default_factory=dict)
    """What Slack has said of those who posted through an app. It never changes."""

    def thread_url(self, ticket: Ticket) -> str | None:
        return self.message_url(ticket.channel, ticket.thread_ts) if ticket.channel and ticket.thread_ts else None

    def message_url(self, channel: str, ts: str) -> str:
        return f"{self.team_url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}"
