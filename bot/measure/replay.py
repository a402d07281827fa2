"""Plays whole threads through the same code as Slack, on a copy of the ledger. The banks are only read."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, Field
from slack_sdk.web.async_client import AsyncWebClient

from bot.conversation import cases, replies, threads
from bot.desk import Desk
from bot.features import drafts, resolutions
from bot.measure.questions import AboutACustomer
from bot.understand import markup
from bot.understand.identity import one_customer
from bot.understand.stored import said_on
from handlers.app import routes
from handlers.slack.access import Access
from handlers.slack.bot import Bot
from handlers.slack.text import text_of
from memory import backup
from memory.ledger import Ledger, answers, customers, jobs, messages, now, posts, tickets
from memory.ledger.database import clock_set_to
from memory.ledger.jobs import Priority
from memory.ledger.rows import MAX_TEXT
from memory.values import Message, Outcome, ResolutionDraft, Ticket
from memory.values.understanding import Kind, Noted

MOST_MESSAGES = 500
EXAMPLE = '{"id": "r1", "messages": [{"by": "a", "text": "no signal"}]}'
MENTION = "@SupportMind"
_CHANNEL, _BOT_USER = "CREPLAY", "UREPLAYBOT"


class Line(BaseModel):
    by: str = "a"
    text: str = Field(strict=True, max_length=MAX_TEXT)


class Script(AboutACustomer):
    """A thread as a file gives it. With a `customer_id` it starts linked."""

    messages: list[Line] = Field(min_length=1, max_length=MOST_MESSAGES)


@dataclass(frozen=True)
class Turn:
    """`customer` is the account that the thread was linked to after this message, and `reply` all that was posted."""

    line: Line
    kinds: tuple[Kind, ...]
    customer: str | None
    reply: str | None
    promise: Noted | None


@dataclass(frozen=True)
class Played:
    """`resolve` is the Resolve form as it would open at the end, and `failed` the steps that didn't help."""

    id: object
    turns: tuple[Turn, ...]
    resolve: ResolutionDraft
    failed: tuple[str, ...]
    draft: str

    def as_json(self) -> dict[str, Any]:
        def turn(one: Turn) -> dict[str, object]:
            promise = one.promise and {"text": one.promise.text, "due": one.promise.due and one.promise.due.isoformat()}
            return {"kinds": one.kinds, "customer": one.customer, "reply": one.reply, "promise": promise}

        resolve = {"outcome": self.resolve.outcome, "fix": self.resolve.fix, "failed": self.failed}
        return {"id": self.id, "turns": list(map(turn, self.turns)), "resolve": resolve, "draft": self.draft}


class Stage:
    """Gives each thread a fresh copy of the ledger, so that none sees another."""

    def __init__(self, desk: Desk, original: Path, today: date | None) -> None:
        self._desk, self._original = desk, original
        here = now().astimezone(desk.timezone)
        self._start = datetime.combine(today, here.replace(hour=10, minute=0).timetz()) if today else here

    async def play(self, script: Script) -> Played:
        """Raises `Refusal` if its `customer_id` names nobody."""
        with TemporaryDirectory(dir=self._original.parent) as folder, clock_set_to(self._start):
            path = shutil.copy(self._original, folder)
            ledger = await Ledger.open(f"sqlite:///{path}", region=self._desk.ledger.region)
            try:
                return await _Thread(replace(self._desk, ledger=ledger)).play(script)
            finally:
                await ledger.close()


@asynccontextmanager
async def stage(desk: Desk, today: date | None = None) -> AsyncIterator[Stage]:
    """The copies hold customers' words, so their folder is private, and is removed on leaving."""
    with TemporaryDirectory(prefix="supportmind-replay-") as name:
        folder = Path(name)
        copy = await Ledger.open(f"sqlite:///{folder / 'ledger.db'}")
        try:
            await backup.copy(desk.ledger, copy)
        finally:
            await copy.close()
        yield Stage(desk, folder / "ledger.db", today)


class _Thread:
    def __init__(self, desk: Desk) -> None:
        client = AsyncWebClient()  # never called: posts are rendered, not sent
        access = Access(client, desk, [_CHANNEL], {}, guests_are_agents=True)
        self._bot = Bot(desk, client, access, _BOT_USER, "BREPLAY", "TREPLAY", None, "", lambda _: None)
        self._desk, self._renderers = desk, routes().posts
        self._thread_ts = _stamp()
        self._authors: dict[str, str] = {}
        self._posted: set[str] = set()

    async def play(self, script: Script) -> Played:
        if script.customer_id:
            async with self._desk.ledger.write() as tx:
                key = (await one_customer(tx, script.customer_id)).key
                await tickets.open_thread(tx, _CHANNEL, self._thread_ts, by="", at=now(), subject_key=key)
        turns = [
            await self._say(line, _stamp() if number else self._thread_ts)
            for number, line in enumerate(script.messages)
        ]
        if await self._ticket() is None:  # An agent who wanted to resolve it would call the bot in.
            await self._say(Line(by=script.messages[0].by, text=MENTION), _stamp())
        ticket = await self._ticket()
        if ticket is None:
            return Played(script.id, tuple(turns), ResolutionDraft("", "", outcome=Outcome.FIXED), (), "")
        said = await said_on(self._desk, ticket)
        async with self._desk.ledger.read() as tx:
            case, given = await cases.of_thread(tx, ticket, said), await answers.ids_on(tx, ticket.id)
        form = await resolutions.form(self._desk, ticket.id)
        draft = (await drafts.draft(self._desk, given[-1], by="replay")).text if given else ""
        failed = tuple(one.text for one in case.tried if one.worked is False)
        return Played(script.id, tuple(turns), form.draft, failed, draft)

    async def _say(self, line: Line, ts: str) -> Turn:
        desk, author = self._desk, self._authors.setdefault(line.by, f"UREPLAY{len(self._authors)}")
        raw = line.text.replace(MENTION, f"<@{_BOT_USER}>")
        named = markup.mentioned(raw)
        text = markup.plain_text(raw, _BOT_USER)
        message = Message(
            _CHANNEL, ts, self._thread_ts, author, text, ts, f"@{_BOT_USER}" in named, bool(named - {f"@{_BOT_USER}"})
        )
        async with desk.ledger.write() as tx:
            await messages.store(tx, message)
        await threads.follow(desk, _CHANNEL, self._thread_ts, agents=list(self._authors.values()), outsiders=())
        await self._answer()
        ticket = await self._ticket()
        async with desk.ledger.read() as tx:
            read = (await messages.of_thread(tx, _CHANNEL, self._thread_ts))[-1].understanding
            customer = await customers.get(tx, ticket.subject_key if ticket else None)
        kinds = tuple(kind for kind in Kind if read and kind in read.kinds)
        promise = read.promises[0] if read and read.promises else None
        return Turn(line, kinds, customer.account_id if customer else None, await self._new_posts(), promise)

    async def _answer(self) -> None:
        async with self._desk.ledger.write() as tx:
            due = await jobs.due(tx, [(answers.ANSWER, Priority.LIVE)], limit=1000)
            claimed = await jobs.claim(tx, [key for key, *_ in due], lease_seconds=86_400)
        for asked in map(answers.Request.of, claimed):
            if asked.channel == _CHANNEL:  # The copy also has whatever the live bot had queued.
                await replies.answer(self._desk, asked)

    async def _new_posts(self) -> str | None:
        async with self._desk.ledger.read() as tx:
            new = [one for one in await posts.in_thread(tx, _CHANNEL, self._thread_ts) if one.id not in self._posted]
        self._posted.update(one.id for one in new)
        rendered = [await self._renderers[one.kind](self._bot, one) for one in new if not one.withdrawn]
        return "\n\n".join(text_of(one.blocks) for one in rendered if one) or None

    async def _ticket(self) -> Ticket | None:
        async with self._desk.ledger.read() as tx:
            return await tickets.by_thread(tx, _CHANNEL, self._thread_ts)


def _stamp() -> str:
    return f"{now().timestamp():.6f}"
