"""`supportmind erase`."""

import asyncio
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import timedelta
from typing import Annotated

import typer

from bot.cli.running import COMMAND_LINE, FAILURE, fail, progress, run
from bot.desk import Desk
from bot.features import erasure
from bot.ops.home import existing_ledger
from bot.settings import Settings
from bot.wiring import open_bot, open_desk
from handlers.app import job_runners, routes
from handlers.slack.login import SlackRefusedToken, SlackUnreachable
from memory.embedded import EmbeddedError
from memory.jobs import sync
from memory.jobs.worker import Runner, Worker
from memory.ledger import Ledger, documents, posts
from memory.privacy.erasure import LABELS, STAYS, Part, Pending, Preview, Receipt, doubts, job, receipt, wipe_free_space
from memory.values import Customer
from memory.values.people import Contact

# A running bot leaves the ledger to this command for so long, and then takes over in case it died.
_HEAD_START = timedelta(seconds=60)
_POLL_SECONDS = 0.3


def register(app: typer.Typer) -> None:
    app.command()(erase)


def erase(
    customer: Annotated[
        list[str], typer.Argument(help="An account ID, phone, e-mail or whole name.", metavar="CUSTOMER")
    ],
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only show what would go.")] = False,
    to_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON.")] = False,
    wait: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to wait while Hindsight or Slack gets no further.")
    ] = 20,
    compact: Annotated[
        bool, typer.Option("--compact", help="Rewrite a SQLite ledger however large; a running bot waits meanwhile.")
    ] = False,
) -> None:
    """Erase a customer or one contact for good, and print a receipt. Run it again to finish, or for the receipt."""

    async def body(settings: Settings) -> None:
        async with existing_ledger(settings) as ledger:
            found = await erasure.meant(ledger, " ".join(customer))
            if isinstance(found, Receipt):
                key = found.reference
            elif yes:
                await erasure.erase(ledger, key := found.key, by=COMMAND_LINE, head_start=_HEAD_START)
            else:
                _show_preview(found, await erasure.preview(ledger, found), to_json=to_json)
                fail("Nothing was erased. This can't be undone; to go ahead, add --yes.")
            pending = await _finish(settings, ledger, key, wait)
            if compact and not await wipe_free_space(ledger, rewrite=True):
                pending = replace(pending, ledger=True)
            async with ledger.read() as tx:
                done = await receipt.get(tx, key)
        if done:
            _show_receipt(done, pending, to_json=to_json)
        if pending:
            fail(f"Not finished. A running bot goes on with it, and so does `supportmind erase {key}`.", FAILURE)

    run(body)


async def _finish(settings: Settings, ledger: Ledger, key: str, patience: float) -> Pending:
    """The ledger comes first, so that their words are gone from it even if Hindsight won't start."""
    async with ledger.read() as tx:
        found = await receipt.get(tx, key)
    if found and found.finished_at:
        return Pending()
    progress("Erasing from the ledger…")
    await job.clear_ledger(ledger, settings.home, key)
    await job.try_again(ledger, key)
    progress("Checking Hindsight and Slack…")
    async with AsyncExitStack() as stack:
        try:
            desk = await stack.enter_async_context(open_desk(settings, progress))
        except EmbeddedError as error:
            return Pending(banks=1, outage=str(error))
        runners = {
            documents.SYNC: sync.runner(desk.ledger, desk.banks),
            **await _post_runners(stack, settings, desk, key),
        }
        await stack.enter_async_context(Worker(desk.ledger, runners, settings.supportmind_lease_seconds).running())
        last, moved_at = Pending(), time.monotonic()
        while pending := await job.advance(desk.ledger, desk.banks, settings.home, key):
            if pending != last:
                last, moved_at = pending, time.monotonic()
            if pending.only_refused or time.monotonic() - moved_at >= patience:
                break
            await asyncio.sleep(_POLL_SECONDS)
    return pending


async def _post_runners(stack: AsyncExitStack, settings: Settings, desk: Desk, key: str) -> dict[str, Runner]:
    """Share the posts' jobs as one more replica would, so that it doesn't matter whether a bot is running."""
    async with desk.ledger.read() as tx:
        found = await receipt.get(tx, key)
        if not (found and (await job.in_slack(tx, found)).posts):
            return {}
    if not settings.slack_bot_token.get_secret_value():
        progress("SLACK_BOT_TOKEN isn't set, so only a running bot can change its posts in Slack.")
        return {}
    try:
        bot = await stack.enter_async_context(open_bot(settings, desk, lambda _: None))
    except (SlackUnreachable, SlackRefusedToken) as error:
        progress(str(error))
        return {}
    return {posts.POST: job_runners(bot, routes())[posts.POST]}


def _show_preview(customer: Customer | Contact, preview: Preview, *, to_json: bool) -> None:
    if to_json:
        kind, id_ = ("contact", customer.key) if isinstance(customer, Contact) else ("customer", customer.account_id)
        who = {kind: {"id": id_, "name": customer.name}}
        typer.echo(json.dumps({"status": "preview", **who, **vars(preview)}, ensure_ascii=False))
        return
    whom = f"the contact {customer.label} alone" if isinstance(customer, Contact) else customer.label
    lines = [f"Erasing {whom} would remove:", *_counted(preview.counts), doubts(preview.doubtful), STAYS]
    typer.echo("\n".join(filter(None, lines)))


def _show_receipt(done: Receipt, pending: Pending, *, to_json: bool) -> None:
    finished_at = None if pending else done.finished_at
    if to_json:
        shown = {
            "status": "erased" if finished_at else "pending",
            "reference": done.reference,
            "by": done.by,
            "asked_at": done.at.isoformat(),
            "checked_at": finished_at and finished_at.isoformat(),
            "counts": done.counts,
            "doubtful": done.progress.doubtful,
            "pending": list(_waiting_for(pending)),
        }
        typer.echo(json.dumps(shown, ensure_ascii=False))
        return
    if finished_at:
        state = [f"Erased. Checked in the ledger, Hindsight and Slack at {finished_at:%Y-%m-%d %H:%M} UTC."]
    else:
        state = [f"Pending: {what}" for what in _waiting_for(pending)]
    asked = f"Reference {done.reference}, asked for by {done.by} at {done.at:%Y-%m-%d %H:%M} UTC."
    typer.echo("\n".join(filter(None, [*state, asked, *_counted(done.counts), doubts(done.progress.doubtful), STAYS])))


def _waiting_for(pending: Pending) -> Iterator[str]:
    if pending.ledger:
        yield "the ledger is busy with a long read, or new mentions keep coming."
    if pending.banks:
        yield f"banks to delete or update in Hindsight: {pending.banks:,}. {pending.outage}".strip()
    if pending.posts:
        yield f"posts to delete or update in Slack: {pending.posts:,}."
    for post in pending.refused:
        yield f"Slack won't delete post {post.ts} in {post.channel}. Invite the bot back there, or delete it by hand."


def _counted(counts: Mapping[Part, int]) -> list[str]:
    return [f"  {counts[part]:>6,}  {LABELS[part]}" for part in Part]
