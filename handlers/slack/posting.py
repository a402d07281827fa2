"""The job that brings Slack up to a post in the ledger: sends it once, updates it, or deletes it."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from bot.features import dead_letters, outbox, workspace
from bot.features.notices import Notice, PostKind
from handlers.slack.blocks import FEEDBACK, Rendered, section
from handlers.slack.bot import Bot
from handlers.slack.refusals import SlackRefusedError, retry_after
from handlers.slack.router import Renderer, Router, Work
from handlers.slack.text import Json, escape, is_user_id
from memory.errors import slack_code
from memory.jobs.failures import JobError, NotNowError
from memory.ledger.jobs import Job
from memory.ledger.posts import POST, Post
from memory.values.records import is_direct

log = logging.getLogger(__name__)

RETRY_SECONDS = 2
# Nobody is left to read the post, or nothing to change.
_GONE = {
    "message_not_found", "thread_not_found", "user_not_found", "user_not_in_channel", "cant_update_message",
    "cant_delete_message", "edit_window_closed", "cannot_dm_bot", "user_disabled",
}  # fmt: skip
# An old post there is left as it is. A new one is a dead letter, since somebody is waiting for it.
_SHUT_OUT = {"channel_not_found", "not_in_channel", "is_archived", "restricted_action"}
# With these, no message reaches anyone.
_MUTED = {"token_revoked", "token_expired", "invalid_auth", "not_authed", "account_inactive", "missing_scope"}
_MALFORMED = {"invalid_blocks", "invalid_blocks_format", "msg_too_long", "msg_blocks_too_long"}


def register(router: Router) -> None:
    router.jobs[POST] = Work(Poster(router.posts).run, live=256, background=2, on_dead=tell_asker)


async def tell_asker(bot: Bot, job: Job, failure: JobError) -> None:
    code = failure.code if isinstance(failure, SlackRefusedError) else None
    if code not in _MUTED:
        await dead_letters.tell_asker(bot.desk, job.ref, code)


class Poster:
    def __init__(self, renderers: Mapping[str, Renderer]) -> None:
        self._renderers = renderers
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def run(self, bot: Bot, job: Job) -> None:
        post = await outbox.get(bot.desk, job.ref)
        if post is None:
            return
        try:
            await self._deliver(bot, post, maybe_sent=job.attempts > 1 and post.ts is None)
        except (ClientError, TimeoutError) as error:
            raise NotNowError("Slack can't be reached", max(RETRY_SECONDS, min(job.attempts, 15))) from error
        except SlackApiError as error:
            reason = slack_code(error)
            if reason not in _GONE and not (reason in _SHUT_OUT and (post.ts or post.withdrawn)):
                raise
            log.warning("post %s can't be delivered: %s", post.id, reason)
            if reason == "message_not_found":
                await outbox.mark(bot.desk, post, None, gone=True)

    async def _deliver(self, bot: Bot, post: Post, *, maybe_sent: bool) -> None:
        if is_user_id(post.channel):
            direct = await bot.client.conversations_open(users=post.channel)
            post = replace(post, channel=direct["channel"]["id"])
        if maybe_sent and (ts := await _find(bot, post)):
            post = replace(post, ts=ts)
            await outbox.mark(bot.desk, post, ts)
        rendered = await self._render(bot, post)
        try:
            await self._show(bot, post, rendered)
        except SlackApiError as error:
            if not (rendered and _has_feedback(rendered) and slack_code(error) in _MALFORMED):
                raise
            log.warning("Slack refused post %s, so it goes without its feedback buttons", post.id)
            await self._show(bot, post, replace(rendered, blocks=rendered.blocks[:-1]))

    async def _show(self, bot: Bot, post: Post, rendered: Rendered | None) -> None:
        if rendered is None:
            if post.ts:
                await bot.client.chat_delete(channel=post.channel, ts=post.ts)
                await outbox.mark(bot.desk, post, None)
        elif rendered.only_for:
            await bot.client.chat_postEphemeral(
                channel=post.channel, user=rendered.only_for, **_content(post, rendered)
            )
        elif post.ts:
            await bot.client.chat_update(channel=post.channel, ts=post.ts, parse="none", **_content(post, rendered))
        else:
            await outbox.mark(bot.desk, post, await self._send(bot, post, rendered))

    async def _render(self, bot: Bot, post: Post) -> Rendered | None:
        if post.withdrawn:
            return None
        if post.kind != PostKind.NOTICE and post.ts is None:
            shared = (await workspace.channel(bot.desk, post.channel)).shared
            if shared and await bot.access.is_shared(post.channel):
                post = replace(post, kind=PostKind.NOTICE, ref=Notice.SHARED_CHANNEL)
        return await self._renderers[post.kind](bot, post)

    async def _send(self, bot: Bot, post: Post, rendered: Rendered) -> str:
        """Slack takes about one post a second in a channel, so posts queue for their turn, which keeps their order."""
        async with self._locks[post.channel]:
            while True:
                try:
                    sent = await bot.client.chat_postMessage(
                        channel=post.channel,
                        thread_ts=post.thread_ts,
                        reply_broadcast=bool(post.thread_ts) and is_direct(post.channel),
                        unfurl_links=False,
                        unfurl_media=False,
                        **_content(post, rendered),
                    )
                except SlackApiError as error:
                    if error.response.get("error") in _MALFORMED and not (
                        rendered is _APOLOGY or _has_feedback(rendered)
                    ):
                        log.exception("Slack refused the layout of post %s", post.id)
                        rendered = _APOLOGY
                    elif seconds := retry_after(error):
                        await asyncio.sleep(seconds)
                    else:
                        raise
                else:
                    return str(sent["ts"])


_APOLOGY = Rendered(
    "I couldn't post my reply", [section("I have a reply, but Slack refused its layout. Please tell an admin.")]
)


def _has_feedback(rendered: Rendered) -> bool:
    """Not every workspace may take that block, and an answer is worth more than its buttons."""
    return bool(rendered.blocks[-1]["type"] == FEEDBACK)


def _content(post: Post, rendered: Rendered) -> Json:
    """The first block carries the post's ID, by which `_find` knows it again."""
    first, *rest = rendered.blocks
    return {"text": escape(rendered.text, 300), "blocks": [first | {"block_id": post.id}, *rest]}


async def _find(bot: Bot, post: Post) -> str | None:
    """Where Slack has the post, if an attempt whose end we never saw got through."""
    try:
        if post.thread_ts:
            pages = await bot.client.conversations_replies(channel=post.channel, ts=post.thread_ts, limit=200)
        else:
            pages = await bot.client.conversations_history(channel=post.channel, limit=200)
        async for page in pages:
            for message in page["messages"]:
                if (
                    message.get("bot_id") == bot.bot_id
                    and (message.get("blocks") or [{}])[0].get("block_id") == post.id
                ):
                    return str(message["ts"])
            if not post.thread_ts:
                break
    except SlackApiError as error:
        if error.response.get("error") not in ("missing_scope", "not_allowed_token_type", "thread_not_found"):
            raise
        log.warning("can't look for post %s, so it may be sent twice: %s", post.id, error.response.get("error"))
    return None
