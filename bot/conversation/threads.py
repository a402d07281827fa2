"""Following a thread: each new message is understood, a decision is made about it, and the features act on that."""

import asyncio
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.conversation.moves import Move, Moves, Thread, decide, is_a_response
from bot.desk import Desk
from bot.features import attempts, direct_messages, resolutions, suggestions
from bot.features.customers import offer_move
from bot.features.notices import Notice, notify
from bot.features.projects import capture
from bot.features.projects.notices import ProjectNotice, tell
from bot.understand import identity
from bot.understand.reader import Context
from bot.understand.second_reading import SecondReader
from bot.understand.stored import read_stored
from memory.ledger import (
    Transaction,
    answers,
    customers,
    entries,
    mentions,
    messages,
    open_tickets,
    posts,
    projects,
    tickets,
    workspace,
)
from memory.ledger.messages import Stored
from memory.ledger.pacing import TURN_SECONDS, Turns
from memory.ledger.workspace import Channel, Mode
from memory.search.recall import recall_ahead
from memory.values import EntryKind, Message, Ticket
from memory.values.records import is_direct, time_of
from memory.values.understanding import Aside, Kind, Understanding, Who

_MESSAGES_THAT_NAME = 5
_KEPT_AT_EACH_END = 5
_TO_SEND_SECONDS = 0.004
"""Lets a request leave before the classifiers take the event loop."""


async def follow(
    desk: Desk,
    channel_id: str,
    thread_ts: str,
    *,
    agents: Collection[str],
    outsiders: Collection[str],
    singly: bool = False,
) -> None:
    """Deal with the thread's new and changed messages in order, each exactly once, in short transactions.

    A message whose author is in neither list came after they were drawn up, and waits for the next call.
    With `singly` only one new message is looked at at a time, so that a crash can be laid to it.
    """
    apps = desk.intake_apps
    heard = {*agents, *apps}
    second, turns, read = SecondReader(desk, heard), Turns.at(desk.ledger), None
    while True:
        read = read or await second.improve(await _understand(desk, channel_id, thread_ts, heard, singly=singly))
        async with turns.write() as tx:
            stored = await _stored(tx, channel_id, thread_ts, singly=singly)
            pending = [one for one in stored if one.is_new]
            if [one.message for one in stored if not one.message.deleted] != list(read):
                read = None  # a message came or changed while the others were being read
                continue
            channel, ticket = (
                await workspace.channel(tx, channel_id),
                await tickets.by_thread(tx, channel_id, thread_ts),
            )
            is_unseen = is_direct(channel_id) and ticket is None and not any(one.handled for one in stored)
            for opener in (one for one in read if is_unseen and one.ts == thread_ts):
                if await direct_messages.join_earlier(tx, opener, read[opener]):
                    return
            turn = _Turn(desk, tx, channel, ticket, read, {one.message for one in pending})
            deadline = time.monotonic() + TURN_SECONDS / 2  # reading a long thread takes the other half
            for one in pending:
                message = one.message
                if not (message.deleted or message.from_app or message.author in {*agents, *outsiders}):
                    return
                await turn.take(one, is_outsider=message.author not in (apps if message.from_app else agents))
                if turn.has_put_off or time.monotonic() > deadline:
                    break
            if not (turn.pending or turn.has_put_off or (singly and pending)):
                return


async def _stored(tx: Transaction, channel_id: str, thread_ts: str, *, singly: bool) -> list[Stored]:
    stored = await messages.of_thread(tx, channel_id, thread_ts)
    first = next((one for one in stored if one.is_new), None)
    return [one for one in stored if one is first or not one.is_new] if singly else stored


async def _understand(
    desk: Desk, channel_id: str, thread_ts: str, heard: Collection[str], *, singly: bool
) -> dict[Message, Understanding]:
    async with desk.ledger.read() as tx:
        channel, ticket = await workspace.channel(tx, channel_id), await tickets.by_thread(tx, channel_id, thread_ts)
        stored = await _stored(tx, channel_id, thread_ts, singly=singly)
        if ticket is None and len(stored) == 1 and stored[0].message.author in heard:
            await _search_ahead(desk, tx, channel, stored[0])
        pinned = [one.message.ts for one in stored if one.has_changed and await capture.is_pinned(tx, one.message)]
        subject = ticket.subject_key if ticket else None
        context = Context(desk.timezone, subject, channel.project_key, pinned=frozenset(pinned))
        read = await read_stored(tx, stored, context, may_link=True)
        for message in (one.message for one in stored if one.has_changed and one.message in read):
            if ticket and subject and (entry := await entries.by_origin(tx, ticket.id, message.ts)):
                who = await identity.after_edit(tx, entry.text, message, read[message].who, subject)
                read[message] = replace(read[message], who=who)
        return read


async def _search_ahead(desk: Desk, tx: Transaction, channel: Channel, opener: Stored) -> None:
    """A new thread that names one customer is nearly always answered, so Hindsight searches while it is being read."""
    if channel.mode is Mode.PAUSED or channel.project_key or opener.stale or opener.message.deleted:
        return
    named = {key for one in await mentions.find(tx, opener.message.text) if one.sure for key in one.keys}
    if len(named) == 1 and (customer := await customers.get(tx, *named)):
        text, _ = await mentions.mask_others(tx, opener.message.text, customer.key)
        recall_ahead(desk.ledger, desk.banks, await identity.without_name(tx, text, customer), customer.key)
        await asyncio.sleep(_TO_SEND_SECONDS)


def _is_about_the_case(read: Understanding, message: Message) -> bool:
    """Further down a thread, a question about a ticket may be about any of the customer's."""
    return message.ts == message.thread_ts or Kind.QUESTION not in read.kinds


@dataclass
class _Turn:
    """One transaction's work on a thread. `read` has every message that isn't deleted, oldest first."""

    desk: Desk
    tx: Transaction
    channel: Channel
    ticket: Ticket | None
    read: Mapping[Message, Understanding]
    pending: set[Message]
    has_put_off: bool = False

    async def take(self, stored: Stored, *, is_outsider: bool) -> None:
        tx, message = self.tx, stored.message
        self.pending.remove(message)
        read, responded = self.read.get(message), stored.answered
        if stored.has_changed:
            await self._follow_change(message)
        if read and (is_outsider or self.channel.mode is Mode.PAUSED):
            if message.mentions_bot and not (responded or stored.stale):
                await self._turn_away(message, is_outsider=is_outsider)
            responded |= message.mentions_bot
        elif read:
            named = replace(read, who=self._who(message))
            moves = decide(await self._thread(stored), message, named)
            self._recall_ahead(moves, message, named)
            for move in moves:
                await self._make(move, message, named)
            responded |= is_a_response(moves)
        await messages.mark_handled(tx, message, read, answered=responded)

    def _recall_ahead(self, moves: Moves, message: Message, read: Understanding) -> None:
        """Hindsight searches for a new thread's problem while its ticket is stored. Nothing here waits for it."""
        is_new = self.ticket is None and message.ts == message.thread_ts and Move.REMEMBER in moves
        if is_new and Kind.PROBLEM in read.kinds and {Move.ANSWER, Move.ANSWER_IF_EVIDENCE} & set(moves):
            recall_ahead(self.desk.ledger, self.desk.banks, read.problem, read.who.customer)

    async def _turn_away(self, message: Message, *, is_outsider: bool) -> None:
        """Another app is told only where it opens a thread, or two bots could go on answering each other."""
        if not (is_outsider and message.from_app):
            await notify(self.tx, message, Notice.NOT_AN_AGENT if is_outsider else Notice.PAUSED)
        elif message.ts == message.thread_ts:
            await notify(self.tx, message, Notice.OTHER_APP)

    async def _follow_change(self, message: Message) -> None:
        """An edit or a deletion reaches whatever was kept of the message, even while the bot is paused."""
        tx, ticket = self.tx, self.ticket
        await capture.follow_change(self.desk, tx, message, self.read.get(message))
        if ticket and (entry := await entries.by_origin(tx, ticket.id, message.ts)):
            await self._put(ticket, message)
            await posts.refresh(tx, ref=entry.id)

    def _who(self, message: Message) -> Who:
        """A mention further down an unlinked thread is about whomever the thread has named."""
        who = self.read[message].who
        if message.mentions_bot and not who.named and self.ticket is None:
            earlier = [self.read[one].who for one in self._up_to(message)[:-1][:_MESSAGES_THAT_NAME]]
            return next((one for one in earlier if one.named), who)
        return who

    async def _thread(self, stored: Stored) -> Thread:
        tx, ticket, said = self.tx, self.ticket, self._up_to(stored.message)
        subject = ticket.subject_key if ticket else None
        project = await projects.get(tx, subject or self.channel.project_key)
        is_quiet = ticket.quiet if ticket else any(self.read[one].aside is Aside.QUIET for one in said)
        return Thread(
            self.channel.mode,
            has_ticket=ticket is not None,
            subject=subject,
            project=project.key if project else None,
            has_problem=any(self.read[one].brings_a_problem for one in said[:-1]),
            has_answered=ticket is not None and bool(subject or await answers.ids_on(tx, ticket.id)),
            resolved=ticket is not None and ticket.resolved_at is not None,
            quiet=is_quiet,
            waiting=is_quiet or len({one.author for one in said if not one.from_app}) > 1,
            responded=stored.answered,
            private=ticket.private if ticket else is_direct(self.channel.id),
            stale=stored.stale,
        )

    async def _make(self, move: Move | Notice | ProjectNotice, message: Message, read: Understanding) -> None:
        desk, tx = self.desk, self.tx
        match move:
            case Notice():
                await notify(tx, message, move)
            case ProjectNotice():
                await tell(tx, message, move)
            case Move.REMEMBER:
                self.ticket = await self._remember(message, read)
            case Move.TIE:
                keeps = not (self.channel.project_key or is_direct(message.channel))
                said = await self._ends_of(self._up_to(message)[:-1]) if keeps else []
                earlier = {one: self.read[one] for one in said}
                self.ticket = await capture.tie(desk, tx, message, read, earlier)
            case Move.KEEP:
                self.ticket = await capture.keep_in_thread(desk, tx, message, read)
            case _ if self.ticket:
                await self._make_on(self.ticket, move, message, read)

    async def _make_on(self, ticket: Ticket, move: Move, message: Message, read: Understanding) -> None:
        tx = self.tx
        match move:
            case Move.GO_QUIET:
                self.ticket = await tickets.change(tx, ticket, quiet=True)
            case Move.ANSWER | Move.ANSWER_IF_EVIDENCE:
                await answers.request(
                    tx, ticket, by=message.author, ts=message.ts, if_evidence=move is Move.ANSWER_IF_EVIDENCE
                )
            case Move.RECORD_FAILURE:
                await attempts.record_failure(tx, ticket, message, [self.read[one] for one in self._up_to(message)])
            case Move.OFFER_RESOLVE:
                await resolutions.offer(tx, ticket, message.ts)
            case Move.WITHDRAW_OFFER:
                await posts.withdraw_all(tx, ticket.id, resolutions.OFFER)
            case Move.SUGGEST:
                await suggestions.suggest(tx, ticket, message, read)
            case Move.OFFER_MOVE:
                await offer_move(tx, ticket, message)
            case Move.CONFIRM_KEPT:
                await capture.confirm(tx, ticket, message)

    async def _remember(self, message: Message, read: Understanding) -> Ticket:
        """A new ticket also gets all that was said before."""
        tx, ticket, said = self.tx, self.ticket, [message]
        customer = await customers.get(tx, None if ticket and ticket.subject_key else read.who.customer)
        if ticket is None:
            said = [one for one in self.read if one not in self.pending]
            opener = next((one.author for one in self._up_to(message) if not one.from_app), "")
            place, key = (message.channel, message.thread_ts), customer.key if customer else None
            ticket = await tickets.open_thread(tx, *place, by=opener, at=time_of(message.thread_ts), subject_key=key)
        elif customer:
            ticket = await tickets.link(tx, ticket, customer.key, by=message.author)
        if named := [
            id_ for one in said if _is_about_the_case(self.read[one], one) for id_ in self.read[one].who.tickets
        ]:
            ticket = await open_tickets.join(tx, ticket, named)
        apps = self.desk.intake_apps
        kept = [one for one in said if not one.from_app or one.author in apps or one.ts == one.thread_ts]
        for one in await self._ends_of(kept):
            await self._put(ticket, one)
        return ticket

    async def _ends_of(self, said: Sequence[Message]) -> Sequence[Message]:
        """What to keep now. The middle of a long thread is left to later transactions."""
        if middle := said[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]:
            await messages.put_off(self.tx, middle)
            self.has_put_off = True
            return [*said[:_KEPT_AT_EACH_END], *said[-_KEPT_AT_EACH_END:]]
        return said

    async def _put(self, ticket: Ticket, message: Message) -> None:
        """The first message that brings a problem is the ticket's. A thread that only asks for a fact has none."""
        if message.deleted or not self.read[message].has_substance:
            await entries.delete(self.tx, ticket, message.ts)
            return
        first = next((one for one in self._up_to(message) if self.read[one].brings_a_problem), None)
        kind = EntryKind.PROBLEM if message == first else EntryKind.MESSAGE
        await entries.put(self.tx, ticket, message.ts, kind, message.text, author=message.author, at=message.at)

    def _up_to(self, message: Message) -> list[Message]:
        return [one for one in self.read if one.ts <= message.ts]
