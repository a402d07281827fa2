"""Who may do what, and where. Checked on the server at each action, whatever buttons were shown."""

import logging
import time
from collections.abc import Mapping, Sequence
from enum import IntEnum

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.desk import Desk, Refusal
from bot.features import workspace
from bot.features.notices import NOTICES, Notice

log = logging.getLogger(__name__)

GROUP_SECONDS = 60
SHARING_SECONDS = 300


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


class Access:
    """`members` holds user and user group IDs. With no agents listed, everyone in the workspace is one."""

    def __init__(
        self, client: AsyncWebClient, desk: Desk, channels: Sequence[str], members: Mapping[Role, Sequence[str]]
    ) -> None:
        self.channels = channels
        self._client = client
        self._desk = desk
        self._members = members
        self._groups: dict[str, tuple[float, list[str]]] = {}
        self._sharing: dict[str, tuple[float, bool]] = {}

    async def role(self, user: str) -> Role:
        for role in (Role.ADMIN, Role.LEAD, Role.AGENT):
            if user in await self.users(role):
                return role
        return Role.NOBODY if self._members.get(Role.AGENT) else Role.AGENT

    async def users(self, role: Role) -> list[str]:
        """Those who were given exactly this role."""
        found: list[str] = []
        for one in self._members.get(role, ()):
            found += await self._group(one) if one.startswith("S") else [one]
        return found

    async def require(self, user: str, role: Role) -> None:
        """Return, or raise a `Refusal` that says who can do it."""
        if await self.role(user) >= role:
            return
        who, setting = _WHO[role]
        able = await self.users(max(role, Role.LEAD)) or await self.users(Role.ADMIN)
        names = [one.name for one in (await workspace.teammates(self._desk, able[:5])).values()]
        ask = f"Ask {' or '.join(names)}." if names else f"They are listed in {setting}."
        raise Refusal(f"Only {who} can do this. {ask}")

    async def require_channel(self, channel_id: str) -> None:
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

    async def _group(self, group: str) -> list[str]:
        read_at, users = self._groups.get(group, (-float("inf"), []))
        if time.monotonic() - read_at > GROUP_SECONDS:
            try:
                users = (await self._client.usergroups_users_list(usergroup=group))["users"]
            except SlackApiError as error:
                log.warning("can't read user group %s: %s", group, error.response.get("error"))
                users = users if error.response.status_code == 429 else []
            self._groups[group] = (time.monotonic(), users)
        return users
