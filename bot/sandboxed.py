"""Pointing the unchanged bot at the local Slack."""

from pydantic import SecretStr

from bot.sandbox import ADMIN, LEAD, PROJECTS, SUPPORT, Sandbox
from bot.settings import Settings


def in_sandbox(settings: Settings, sandbox: Sandbox) -> Settings:
    """These settings, pointed at the sandbox's workspace and its people."""
    return settings.model_copy(
        update={
            "slack_api_url": sandbox.api_url,
            "slack_bot_token": SecretStr(sandbox.bot_token),
            "slack_app_token": SecretStr(sandbox.app_token),
            "slack_signing_secret": SecretStr(sandbox.signing_secret),
            "supportmind_channels": (SUPPORT, PROJECTS),
            "supportmind_agents": (),
            "supportmind_leads": (LEAD,),
            "supportmind_admins": (ADMIN,),
            "supportmind_sync_minutes": 0,  # Real customers must not land among fictional ones.
        }
    )
