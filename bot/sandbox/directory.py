"""Who and what is in the workspace. The default people are fictional."""

import secrets
from dataclasses import dataclass, field
from typing import Literal

from bot.sandbox.refusal import Json, RefusedError

Guest = Literal["multi-channel", "single-channel"]

TEAM = "T0SANDBOX"
APP = "A0SANDBOX"
BOT = "B0SANDBOX"
BOT_USER = "U0BOT0000"
AGENT = "U0AGENT01"
SECOND_AGENT = "U0AGENT02"
LEAD = "U0LEAD001"
ADMIN = "U0ADMIN01"
SUPPORT = "C0SUPPORT"
PROJECTS = "C0PROJECT"


def new_id(prefix: str) -> str:
    """An ID in Slack's shape that no earlier run of the sandbox has used."""
    return prefix + secrets.token_hex(5).upper()


@dataclass(frozen=True)
class User:
    id: str
    name: str
    title: str = ""
    team: str = TEAM
    admin: bool = False
    bot: bool = False
    guest: Guest | None = None

    @property
    def handle(self) -> str:
        return self.name.split()[0].lower()

    def info(self) -> Json:
        return {
            "id": self.id,
            "team_id": self.team,
            "name": self.handle,
            "real_name": self.name,
            "deleted": False,
            "is_bot": self.bot,
            "is_admin": self.admin,
            "is_restricted": self.guest is not None,
            "is_ultra_restricted": self.guest == "single-channel",
            "tz": "Asia/Kolkata",
            "tz_offset": 19800,
            "profile": {"real_name": self.name, "display_name": self.name.split()[0], "title": self.title},
        }


@dataclass
class Channel:
    id: str
    name: str
    members: set[str]
    private: bool = False
    ext_shared: bool = False
    topic: str = ""
    direct_with: str | None = None

    @property
    def kind(self) -> str:
        """The `channel_type` of its events."""
        return "im" if self.direct_with else "group" if self.private else "channel"

    def scope(self, right: str) -> str:
        """The scope that grants `read` or `history` here."""
        return f"{'im' if self.direct_with else self.kind + 's'}:{right}"

    def info(self) -> Json:
        if self.direct_with:
            return {"id": self.id, "is_im": True, "user": self.direct_with, "is_archived": False}
        return {
            "id": self.id,
            "name": self.name,
            "is_channel": True,
            "is_im": False,
            "is_archived": False,
            "is_private": self.private,
            "is_shared": self.ext_shared,
            "is_ext_shared": self.ext_shared,
            "is_pending_ext_shared": False,
            "is_member": BOT_USER in self.members,
            "topic": {"value": self.topic},
        }


@dataclass(frozen=True)
class UserGroup:
    id: str
    handle: str
    members: tuple[str, ...]


@dataclass
class Directory:
    users: dict[str, User] = field(default_factory=dict)
    channels: dict[str, Channel] = field(default_factory=dict)
    groups: dict[str, UserGroup] = field(default_factory=dict)

    @classmethod
    def fictional(cls, bot_name: str) -> "Directory":
        """Two agents, a lead, an admin and the bot, all in #support and #projects."""
        people = [
            User(AGENT, "Anjali Rao", "Agent"),
            User(SECOND_AGENT, "Imran Shaik", "Agent"),
            User(LEAD, "Meera Nair", "Lead"),
            User(ADMIN, "Joseph Mathew", "Admin", admin=True),
            User(BOT_USER, bot_name, bot=True),
        ]
        users = {person.id: person for person in people}
        channels = [
            Channel(SUPPORT, "support", set(users), topic="Customers' questions, one thread each"),
            Channel(PROJECTS, "projects", set(users), topic="Roll-outs, migrations and reviews"),
        ]
        return cls(users, {channel.id: channel for channel in channels})

    def user(self, user_id: str) -> User:
        if user_id not in self.users:
            raise RefusedError("user_not_found")
        return self.users[user_id]

    def channel(self, channel_id: str, seen_by: str) -> Channel:
        """A private channel does not exist for someone outside it."""
        channel = self.channels.get(channel_id)
        if channel is None or (channel.private and seen_by not in channel.members):
            raise RefusedError("channel_not_found")
        return channel

    def joined(self, channel_id: str, member: str) -> Channel:
        channel = self.channel(channel_id, member)
        if member not in channel.members:
            raise RefusedError("not_in_channel")
        return channel

    def direct(self, user_id: str) -> Channel:
        """The conversation between one person and the bot."""
        channel_id = "D" + self.user(user_id).id[1:]
        fresh = Channel(channel_id, "directmessage", {user_id, BOT_USER}, private=True, direct_with=user_id)
        return self.channels.setdefault(channel_id, fresh)
