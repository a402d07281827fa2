"""Knowing the teammates' names, so that "ask Asha" isn't taken for a customer."""

import logging
from collections.abc import Collection

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from bot.conversation import intake
from bot.features import workspace
from handlers.slack.bot import Bot
from handlers.slack.router import Router, Work
from memory.ledger.jobs import Job
from memory.values import Teammate

log = logging.getLogger(__name__)

ROUND_SECONDS = 3600
MEMBERS_A_PAGE = 500


def register(router: Router) -> None:
    router.jobs["round"] = Work(hourly, periodic=True)


async def hourly(bot: Bot, _: Job) -> float:
    """Delete expired messages, and learn the names of the channels' new members."""
    await intake.delete_expired(bot.desk)
    for channel in bot.access.channels:
        try:
            pages = await bot.client.conversations_members(channel=channel, limit=MEMBERS_A_PAGE)
            members = {member async for page in pages for member in page["members"]}
        except SlackApiError as error:
            log.warning("can't read channel %s (%s): invite the bot to it", channel, error.response.get("error"))
        else:
            await meet(bot, members - {bot.user_id})
    return ROUND_SECONDS


async def meet(bot: Bot, users: Collection[str]) -> None:
    """Learn the names of those whom we don't know yet. An answer doesn't depend on it, so a failure is let go."""
    known = await workspace.teammates(bot.desk, users)
    for user in set(users) - set(known):
        try:
            info = (await bot.client.users_info(user=user))["user"]
        except (SlackApiError, ClientError, TimeoutError) as error:
            log.warning("can't look up user %s: %s", user, error)
            return
        name = info.get("real_name") or info.get("profile", {}).get("real_name") or info.get("name") or user
        await workspace.save_teammate(bot.desk, Teammate(user, name, info.get("team_id", "")))
