"""Knowing the teammates' names, so that "ask Asha" isn't taken for a customer; and the hourly tidying."""

import logging
from collections.abc import Collection
from datetime import timedelta

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from handlers.slack.bot import Bot
from handlers.slack.router import Router, Work
from memory.ledger import messages, now, workspace
from memory.ledger.jobs import Job
from memory.values import Teammate

log = logging.getLogger(__name__)

ROUND_SECONDS = 3600
CHATTER_KEPT = timedelta(days=7)
MOST_MEMBERS = 500


def register(router: Router) -> None:
    router.jobs["round"] = Work(make_round, periodic=True)


async def make_round(bot: Bot, _: Job) -> float:
    async with bot.desk.ledger.write() as tx:
        await messages.forget_chatter(tx, now() - CHATTER_KEPT)
    for channel in bot.access.channels:
        try:
            members = (await bot.client.conversations_members(channel=channel, limit=MOST_MEMBERS))["members"]
        except SlackApiError as error:
            log.warning("can't read channel %s (%s): invite the bot to it", channel, error.response.get("error"))
        else:
            await meet(bot, set(members) - {bot.user_id})
    return ROUND_SECONDS


async def meet(bot: Bot, users: Collection[str]) -> None:
    """Learn the names of those whom we don't know yet. An answer doesn't depend on it, so a failure is let go."""
    async with bot.desk.ledger.read() as tx:
        known = await workspace.team(tx, users)
    for user in set(users) - set(known):
        try:
            info = (await bot.client.users_info(user=user))["user"]
        except (SlackApiError, ClientError, TimeoutError) as error:
            log.warning("can't look up user %s: %s", user, error)
            return
        name = info.get("real_name") or info.get("profile", {}).get("real_name") or info.get("name") or user
        async with bot.desk.ledger.write() as tx:
            await workspace.meet(tx, Teammate(user, name, info.get("team_id", "")))
