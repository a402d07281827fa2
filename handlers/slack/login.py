"""Signing in to Slack with the bot's token."""

from collections.abc import Callable, Mapping, Sequence

from aiohttp import ClientError, ClientSession, ClientTimeout
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.desk import Desk
from handlers.slack.access import Access, Role
from handlers.slack.bot import Bot
from memory.values import Answer

SLACK_SECONDS = 15


class SlackUnreachable(Exception):
    """The message says what to check."""


class SlackRefusedToken(Exception):
    """The message names the setting to mend."""


def slack_session() -> ClientSession:
    return ClientSession(timeout=ClientTimeout(total=SLACK_SECONDS), trust_env=True)


async def sign_in(
    desk: Desk,
    session: ClientSession,
    *,
    token: str,
    api_url: str,
    channels: Sequence[str],
    members: Mapping[Role, Sequence[str]],
    guests_are_agents: bool,
    on_answer: Callable[[Answer], None],
) -> Bot:
    # No retry handlers: the SDK's own would send a post twice after a dropped connection.
    client = AsyncWebClient(token, base_url=api_url.rstrip("/") + "/", session=session, retry_handlers=[])
    try:
        me = await client.auth_test()
    except (SlackApiError, ClientError, TimeoutError) as error:
        reason = str(error.response.get("error")) if isinstance(error, SlackApiError) else type(error).__name__
        if reason in ("invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired"):
            raise SlackRefusedToken(
                f"Slack refused SLACK_BOT_TOKEN ({reason}). Copy the app's Bot User OAuth Token."
            ) from error
        raise SlackUnreachable(
            f"Can't reach Slack at {api_url} ({reason}). Check the network and SLACK_API_URL."
        ) from error
    if not me.get("bot_id"):
        raise SlackRefusedToken("SLACK_BOT_TOKEN isn't a bot's token. It starts with xoxb-.")
    access = Access(client, desk, channels, members, guests_are_agents=guests_are_agents)
    ids = me["user_id"], me["bot_id"], me["team_id"], me.get("enterprise_id")
    return Bot(desk, client, access, *ids, team_url=me["url"], on_answer=on_answer)
