"""Whether Slack is set up as the bot needs. Nothing is posted, and no socket is opened that could take an event."""

from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import suppress
from http import HTTPStatus

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient

from bot.manifest import read_manifest
from bot.ops.findings import Finding, failed, ok, warning
from bot.settings import Settings
from handlers.slack.login import slack_session

_BOT_TOKEN = "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page to SLACK_BOT_TOKEN."  # noqa: S105
_APP_TOKEN = (
    "Under the app's Basic Information, generate an app-level token (xapp-…) with the connections:write scope, "  # noqa: S105
    "and set SLACK_APP_TOKEN."
)
_REINSTALL = "Paste manifest.yml into the app's App Manifest page, then reinstall the app to the workspace."
_OPTIONAL = {
    "groups:history": "private channels",
    "groups:read": "private channels",
    "usergroups:read": "user groups",
    "files:read": "long text snippets",
}
_SINCE_1_0 = "app_mentions:read"
_SLACK_S_OWN_FAULTS = ("ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout")


async def check_slack(settings: Settings) -> AsyncIterator[Finding]:
    token = settings.slack_bot_token.get_secret_value()
    if not settings.supportmind_channels:
        mend = "Set SUPPORTMIND_CHANNELS to the channels' IDs. An ID is at the foot of a channel's About tab."
        yield failed("Slack channels", "None is set.", mend, setting=True)
    if not (settings.slack_app_token.get_secret_value() or settings.slack_signing_secret.get_secret_value()):
        mend = f"{_APP_TOKEN} Or set SLACK_SIGNING_SECRET, for `supportmind run --http`."
        yield failed("Slack app token", "It isn't set.", mend, setting=True)
    if not token:
        yield failed("Slack bot token", "It isn't set.", _BOT_TOKEN, setting=True)
        return
    async with slack_session() as session:
        url = settings.slack_api_url.rstrip("/") + "/"
        client = AsyncWebClient(token, url, session=session, retry_handlers=[AsyncRateLimitErrorRetryHandler()])
        try:
            async for finding in _checks(client, settings):
                yield finding
        except (SlackApiError, ClientError, TimeoutError, ValueError) as error:
            why = _code(error) if isinstance(error, SlackApiError) else type(error).__name__
            yield failed("Slack", f"Slack can't be reached ({why}).", "Check the network and SLACK_API_URL.")


async def _checks(client: AsyncWebClient, settings: Settings) -> AsyncIterator[Finding]:
    try:
        me = await client.auth_test()
    except SlackApiError as error:
        yield failed("Slack bot token", f"Slack refused it ({_refusal(error)}).", _BOT_TOKEN, setting=True)
        return
    if not me.get("bot_id"):
        yield failed("Slack bot token", "It is a person's token, not a bot's.", _BOT_TOKEN, setting=True)
        return
    yield ok("Slack bot token", f"Signed in to {me['team']} as @{me['user']}.")
    listed = {name.lower(): value for name, value in me.headers.items()}.get("x-oauth-scopes")
    granted = None if listed is None else listed.replace(",", " ").split()
    for finding in _scopes(granted):
        yield finding
    if token := settings.slack_app_token.get_secret_value():
        yield await _app_token(client, token)
    elif settings.slack_signing_secret.get_secret_value():
        yield ok("Slack app token", "None, so use `supportmind run --http`. Only a request tests the signing secret.")
    for channel in settings.supportmind_channels:
        yield await _channel(client, channel, me["user"], granted)
    for name in ("SUPPORTMIND_AGENTS", "SUPPORTMIND_LEADS", "SUPPORTMIND_ADMINS"):
        for member in getattr(settings, name.lower()):
            if problem := await _member(client, member, name):
                yield problem
    if not settings.supportmind_leads and not settings.supportmind_admins:
        mend = "Set SUPPORTMIND_LEADS and SUPPORTMIND_ADMINS to user or user group IDs."
        yield warning("Slack roles", "Nobody can correct memory or erase a customer from Slack.", mend)


async def check_apps(settings: Settings, posts: Mapping[str, int]) -> Finding:
    """The apps whose `posts` the ledger holds, by bot ID, and those that are listed though it holds none."""
    listed, token = settings.supportmind_intake_apps, settings.slack_bot_token.get_secret_value()
    lines = []
    async with slack_session() as session:
        client = AsyncWebClient(token, settings.slack_api_url.rstrip("/") + "/", session=session)
        for app in dict.fromkeys([*listed, *posts]):
            name, count = "An app", posts.get(app, 0)
            with suppress(SlackApiError, ClientError, TimeoutError, ValueError):  # the other checks report these
                name = (await client.bots_info(bot=app))["bot"]["name"] if token else name
            lines.append(
                f"{name} ({app}, {count} post{'s' * (count != 1)}): {'tickets' if app in listed else 'left alone'}."
            )
    if set(posts) - set(listed):
        lines.append("To take an app's posts as tickets, add its ID to SUPPORTMIND_INTAKE_APPS.")
    return ok("Slack apps", " ".join(lines) or "No other app has been seen posting in the bot's channels.")


def _scopes(granted: Collection[str] | None) -> Iterator[Finding]:
    """No token can read the app's events or tabs, so an older manifest is known by the scope that came with them."""
    check = "Slack scopes"
    if granted is None:
        yield warning(check, "Slack's reply didn't list them.", "Compare them with manifest.yml by hand.")
        return
    asked = read_manifest()["oauth_config"]["scopes"]["bot"]
    missing = [scope for scope in asked if scope not in granted]
    if needed := [scope for scope in missing if scope not in (*_OPTIONAL, _SINCE_1_0)]:
        yield failed(check, f"Missing: {', '.join(needed)}.", _REINSTALL)
    elif dropped := [f"{scope} ({_OPTIONAL[scope]})" for scope in missing if scope in _OPTIONAL]:
        yield ok(check, f"All that are needed are granted. Left out: {', '.join(dropped)}.")
    else:
        yield ok(check, "All that are needed are granted." if missing else f"All {len(asked)} are granted.")
    if _SINCE_1_0 in missing:
        detail = (
            f"The app lacks {_SINCE_1_0}, so it seems to be made from an older manifest. It works, but the mention "
            "that invites the bot is lost (app_mention), and nobody can DM it (message.im, a writable Messages tab)."
        )
        yield warning("Slack manifest", detail, _REINSTALL)


async def _app_token(client: AsyncWebClient, token: str) -> Finding:
    try:
        await client.apps_connections_open(app_token=token)
    except SlackApiError as error:
        return failed("Slack app token", f"Slack refused it ({_refusal(error)}).", _APP_TOKEN, setting=True)
    return ok("Slack app token", "Socket Mode can connect.")


async def _channel(client: AsyncWebClient, channel: str, bot_name: str, granted: Collection[str] | None) -> Finding:
    check, invite = f"Slack channel {channel}", f"type `/invite @{bot_name}` there."
    try:
        info = (await client.conversations_info(channel=channel))["channel"]
    except SlackApiError as error:
        if _code(error) == "missing_scope":
            return failed(check, f"The bot can't see it without {error.response.get('needed')}.", _REINSTALL)
        mend = f"Check its ID in SUPPORTMIND_CHANNELS. If it is private, {invite}"
        return failed(check, f"The bot can't see it ({_refusal(error)}).", mend, setting=True)
    name = f"#{info.get('name', channel)}"
    if info.get("is_ext_shared") or info.get("is_pending_ext_shared"):
        detail = f"{name} is shared with another organisation, so the bot won't work there."
        return failed(check, detail, "Put an internal channel in SUPPORTMIND_CHANNELS instead.", setting=True)
    if info.get("is_archived"):
        return failed(check, f"{name} is archived.", "Unarchive it, or take it out of SUPPORTMIND_CHANNELS.")
    if not info.get("is_member"):
        return failed(check, f"The bot is not in {name}.", f"Open the channel and {invite}")
    if info.get("is_private") and granted is not None and "groups:history" not in granted:
        return failed(check, f"{name} is private, and the bot can't read it without groups:history.", _REINSTALL)
    return ok(check, f"The bot is in {name}.")


async def _member(client: AsyncWebClient, member: str, setting: str) -> Finding | None:
    try:
        if member.startswith("S"):
            await client.usergroups_users_list(usergroup=member)
        elif (await client.users_info(user=member))["user"].get("deleted"):
            return warning("Slack roles", f"{member} is deactivated.", f"Take it out of {setting}.")
    except SlackApiError as error:
        if _code(error) == "missing_scope":
            return failed(
                "Slack roles", f"{member} can't be looked up without {error.response.get('needed')}.", _REINSTALL
            )
        mend = f"Check {setting}. User groups need a paid Slack plan; user IDs work on any."
        return failed("Slack roles", f"{member} can't be looked up ({_refusal(error)}).", mend, setting=True)
    return None


def _code(error: SlackApiError) -> str:
    data = getattr(error.response, "data", None)
    return str(data["error"]) if isinstance(data, dict) and "error" in data else "the reply is not Slack's"


def _refusal(error: SlackApiError) -> str:
    """Why Slack said no. Raises again if the fault is Slack's or the network's, which no setting would mend."""
    if getattr(error.response, "status_code", None) != HTTPStatus.OK or _code(error) in _SLACK_S_OWN_FAULTS:
        raise error
    return _code(error)
