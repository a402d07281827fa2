"""The one app that is installed in the workspace: its secrets and what it was granted."""

import secrets
from dataclasses import dataclass, field

from bot.sandbox.refusal import Json, RefusedError

EVERY_SCOPE = (
    *("app_mentions:read", "chat:write", "commands", "files:read", "files:write", "usergroups:read", "users:read"),
    *("channels:history", "channels:read", "groups:history", "groups:read", "im:history", "im:read", "im:write"),
    *("reactions:read", "reactions:write"),
)
_EVENT_SCOPES = {
    "message.channels": "channels:history",
    "message.groups": "groups:history",
    "message.im": "im:history",
    "app_mention": "app_mentions:read",
    "reaction_added": "reactions:read",
    "reaction_removed": "reactions:read",
}


@dataclass
class Installation:
    """`events` and `commands` are None where the app takes all of them."""

    name: str = "SupportMind"
    scopes: tuple[str, ...] = EVERY_SCOPE
    events: tuple[str, ...] | None = None
    commands: dict[str, Json] | None = None
    shortcuts: dict[str, str] = field(default_factory=dict)
    unlisted: bool = False
    """Distributed outside the Marketplace: it may read history once a minute, 15 messages at a time."""
    revoked: bool = False
    takes_messages: bool = True
    bot_token: str = field(default_factory=lambda: "xoxb-sandbox-" + secrets.token_hex(12))
    app_token: str = field(default_factory=lambda: "xapp-sandbox-" + secrets.token_hex(12))
    signing_secret: str = field(default_factory=lambda: secrets.token_hex(16))

    @classmethod
    def from_manifest(cls, manifest: Json) -> "Installation":
        """Grants exactly what a Slack app manifest asks for."""
        features = manifest.get("features", {})
        shortcuts = [shortcut for shortcut in features.get("shortcuts", []) if shortcut["type"] == "message"]
        home = features.get("app_home", {})
        return cls(
            name=features.get("bot_user", {}).get("display_name") or manifest["display_information"]["name"],
            scopes=tuple(manifest.get("oauth_config", {}).get("scopes", {}).get("bot", [])),
            events=tuple(manifest.get("settings", {}).get("event_subscriptions", {}).get("bot_events", [])),
            commands={command["command"]: command for command in features.get("slash_commands", [])},
            shortcuts={shortcut["callback_id"]: shortcut["name"] for shortcut in shortcuts},
            takes_messages=home.get("messages_tab_enabled", False) and not home.get("messages_tab_read_only_enabled"),
        )

    def require(self, scope: str) -> None:
        if scope not in self.scopes:
            raise RefusedError("missing_scope", scope)

    def hears(self, subscription: str) -> bool:
        scope = _EVENT_SCOPES.get(subscription)
        return (self.events is None or subscription in self.events) and (scope is None or scope in self.scopes)
