"""Who may do what, and where. Checked on the server at each action, whatever buttons were shown."""

import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from enum import IntEnum

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.desk import Desk, Refusal
from bot.features import workspace
from bot.features.notices import NOTICES, Notice
from memory.errors import slack_code
from memory.jobs.failures import NotNowError
from memory.values.records import is_direct

log = logging.getLogger(__name__)

GROUP_SECONDS = 60
SHARING_SECONDS = 300
GUEST_SECONDS = 300
_NOT_A_MEMBER = ("is_restricted", "is_ultra_restricted", "is_stranger", "is_bot")
_NOT_THERE = (
    "no_such_subteam", "plan_upgrade_required", "paid_teams_only", "missing_scope",
    "user_not_found", "user_not_visible",
)  # fmt: skip


class Role(IntEnum):
    """Each role may do all that those below it may."""

    NOBODY = 0
    AGENT = 1
    LEAD = 2
    ADMIN = 3


_WHO = {
    Role.AGENT: ("agents, leads and admins", "SUPPORTMIND_AGENTS"),
    Role.LEAD: ("leads and admins", "SUPPORTMIND_LEADS"),
    Role.ADMIN: ("admins", "SUPPORTMIND_ADMINS"),
}


class RoleUnknownError(NotNowError, Refusal):
    """Slack can't say just now. A job waits for it, and a person is told to try again."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Slack can't tell me who has which role just now ({reason}). Try again in a minute.")


class Access:
    """`members` holds user and user group IDs. With no agents listed, every full member of the workspace is one."""

    def __init__(
        self,
        client: AsyncWebClient,
        desk: Desk,
        channels: Sequence[str],
        members: Mapping[Role, Sequence[str]],
        *,
        guests_are_agents: bool,
    ) -> None:
        self.channels = channels
        self._client = client
        self._desk = desk
        self._members = members
        self._guests_are_agents = guests_are_agents
        self._read: dict[str, tuple[float, list[str]]] = {}
        self._sharing: dict[str, tuple[float, bool]] = {}

    async def role(self, user: str, enough: Role = Role.AGENT) -> Role:
        """Raises `RoleUnknownError` if it is less than `enough` and a group that can't be read might give more."""
        found, unknown = Role.NOBODY, None
        for role in (Role.ADMIN, Role.LEAD, Role.AGENT):
            for member in self._members.get(role, ()):
                try:
                    found = found or (role if user in await self._users_in(member) else Role.NOBODY)
                except RoleUnknownError as error:
                    unknown = error if role >= enough else unknown
        if not (found or self._members.get(Role.AGENT)) and (self._guests_are_agents or await self._is_member(user)):
            found = Role.AGENT
        if unknown and found < enough:
            raise unknown
        return found

    async def users(self, role: Role) -> list[str]:
        """Those who were given exactly this role."""
        return [user for member in self._members.get(role, ()) for user in await self._users_in(member)]

    async def require(self, user: str, role: Role) -> None:
        """Return, or raise a `Refusal` that says who can do it."""
        if await self.role(user, role) >= role:
            return
        who, setting = _WHO[role]
        able = await self.users(max(role, Role.LEAD)) or await self.users(Role.ADMIN)
        names = [one.name for one in (await workspace.teammates(self._desk, able[:5])).values()]
        ask = f"Ask {' or '.join(names)}." if names else f"They are listed in {setting}."
        raise Refusal(f"Only {who} can do this. {ask}")

    async def require_channel(self, channel_id: str) -> None:
        if is_direct(channel_id):
            raise Refusal("That works in one of my channels, not in this direct message.")
        if channel_id not in self.channels:
            raise Refusal(NOTICES[Notice.WRONG_CHANNEL])
        if await self.is_shared(channel_id):
            raise Refusal(NOTICES[Notice.SHARED_CHANNEL])

    async def is_shared(self, channel_id: str) -> bool:
        """With another organisation. Every message event says so too, which keeps this fresh between checks."""
        known = await workspace.channel(self._desk, channel_id)
        checked_at, was_shared = self._sharing.get(channel_id, (-float("inf"), None))
        if was_shared == known.shared and time.monotonic() - checked_at < SHARING_SECONDS:
            return known.shared
        try:
            info = (await self._client.conversations_info(channel=channel_id))["channel"]
        except SlackApiError as error:
            log.warning("can't check whether channel %s is shared: %s", channel_id, error.response.get("error"))
            return known.shared
        shared = bool(info.get("is_ext_shared") or info.get("is_pending_ext_shared"))
        self._sharing[channel_id] = (time.monotonic(), shared)
        if shared != known.shared:  # a click has three seconds to open its modal, so it doesn't queue for a write
            await workspace.set_shared(self._desk, channel_id, shared=shared)
        return shared

    async def _users_in(self, member: str) -> list[str]:
        async def group() -> list[str]:
            return list((await self._client.usergroups_users_list(usergroup=member))["users"])

        return await self._cached(member, GROUP_SECONDS, group) if member.startswith("S") else [member]

    async def _is_member(self, user: str) -> bool:
        """A full member, as opposed to a guest, an app or someone from another organisation."""

        async def unless_a_guest() -> list[str]:
            info = (await self._client.users_info(user=user))["user"]
            return [] if any(map(info.get, _NOT_A_MEMBER)) else [user]

        return user in await self._cached(user, GUEST_SECONDS, unless_a_guest)

    async def _cached(self, key: str, seconds: float, read: Callable[[], Awaitable[list[str]]]) -> list[str]:
        """What Slack last said stands while it fails. Only its word that there is no such thing means nobody."""
        read_at, users = self._read.get(key, (-float("inf"), None))
        if users is not None and time.monotonic() - read_at <= seconds:
            return users
        try:
            users = await read()
        except (SlackApiError, ClientError, TimeoutError) as error:
            reason = (slack_code(error) if isinstance(error, SlackApiError) else "") or type(error).__name__
            log.warning("can't look up %s in Slack: %s", key, reason)
            if reason in _NOT_THERE:
                users = []
            elif users is None:
                raise RoleUnknownError(reason) from error
        self._read[key] = (time.monotonic(), users)
        return users
