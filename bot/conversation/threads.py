"""Following a thread: each stored message is remembered, linked to its customer, and perhaps answered."""

from collections.abc import Collection
from dataclasses import dataclass

from bot.conversation.moves import Move, Situation, decide
from bot.desk import Desk
from bot.features import suggestions
from bot.features.notices import Notice, PostKind, notify
from bot.features.projects import listening as project_listening
from bot.understand import cues
from bot.understand.identity import Identity, identify
from memory.ledger import Transaction, answers, entries, messages, posts, projects, tickets, workspace
from memory.ledger.messages import Stored
from memory.ledger.workspace import Channel, Mode
from memory.values import EntryKind, Message, Ticket
from memory.values.records import time_of

_NOTICES = {Move.GREET: Notice.GREETING, Move.ADMIT_UNREAD: Notice.UNREAD}


@dataclass
class Thread:
    channel: Channel
    stored: list[Stored]
    ticket: Ticket | None

    def said_up_to(self, message: Message) -> list[Message]:
        return [one.message for one in self.stored if one.message.ts <= message.ts and not one.message.deleted]

    def is_waiting(self, message: Message) -> bool:
        """For a mention: a colleague has joined, or someone asked for quiet."""
        said = self.said_up_to(message)
        if len({one.author for one in said if not one.from_app}) > 1:
            return True
        return self.ticket.quiet if self.ticket else any(cues.asks_for_quiet(one.text) for one in said)


async def catch_up(
    desk: Desk, channel_id: str, thread_ts: str, *, agents: Collection[str], outsiders: Collection[str]
) -> None:
    """Deal with the thread's new and changed messages in order, each exactly once.

    A message whose author is in neither list came after they were drawn up, and waits for the next call.
    """
    async with desk.ledger.write() as tx:
        thread = await _load(tx, channel_id, thread_ts)
        for stored in [one for one in thread.stored if one.is_new]:
            message = stored.message
            await project_listening.follow_change(desk, tx, message)
            if message.deleted:
                answered = stored.answered
                if thread.ticket:
                    await entries.delete(tx, thread.ticket, message.ts)
            elif not (message.from_app or message.author in agents or message.author in outsiders):
                break
            elif message.author in outsiders or thread.channel.mode is Mode.PAUSED:
                answered = await _turn_away(tx, thread, stored, message.author in outsiders)
            else:
                by_project = await project_listening.hear(desk, tx, thread.channel, thread.stored, stored)
                answered = await _hear(tx, thread, stored) if by_project is None else by_project
            if thread.ticket:
                await suggestions.reconsider(tx, thread.ticket, message)
            await messages.mark_handled(tx, message, answered=answered)


async def see_check_mark(desk: Desk, channel_id: str, ts: str) -> None:
    """A ✅ on any post of a thread says what "working now" says."""
    async with desk.ledger.write() as tx:
        post = await posts.at(tx, channel_id, ts)
        thread_ts = post.thread_ts if post else await messages.thread_of(tx, channel_id, ts)
        thread = await _load(tx, channel_id, thread_ts or ts)
        ticket = thread.ticket
        if (
            not ticket
            or not thread.stored
            or ticket.resolved_at
            or ticket.quiet
            or thread.channel.mode is not Mode.LIVE
        ):
            return
        if await answers.ids_on(tx, ticket.id) and not await projects.get(tx, ticket.subject_key):
            await posts.reply(tx, ticket, PostKind.OFFER, thread.stored[-1].message.ts)


async def _load(tx: Transaction, channel_id: str, thread_ts: str) -> Thread:
    return Thread(
        await workspace.channel(tx, channel_id),
        await messages.of_thread(tx, channel_id, thread_ts),
        await tickets.by_thread(tx, channel_id, thread_ts),
    )


async def _turn_away(tx: Transaction, thread: Thread, stored: Stored, is_outsider: bool) -> bool:
    message = stored.message
    if thread.ticket and await entries.by_origin(tx, thread.ticket.id, message.ts):
        await _remember(tx, thread, thread.ticket, message)  # an edit reaches memory even now
    if message.mentions_bot and not stored.answered:
        await notify(tx, message, Notice.NOT_AN_AGENT if is_outsider else Notice.PAUSED)
    return stored.answered or message.mentions_bot


async def _hear(tx: Transaction, thread: Thread, stored: Stored) -> bool:
    """Returns whether the bot has now responded to this message."""
    message, ticket = stored.message, thread.ticket
    identity = Identity() if ticket and ticket.subject_key else await _identify(tx, thread, message)
    situation = Situation(
        message,
        names_customer=identity.named
        and (ticket is None or identity.customer is not None or message.ts == ticket.thread_ts),
        has_ticket=ticket is not None and (message.ts != message.thread_ts or stored.answered),
        has_answered=ticket is not None and bool(ticket.subject_key or await answers.ids_on(tx, ticket.id)),
        resolved=ticket is not None and ticket.resolved_at is not None,
        waiting=thread.is_waiting(message),
    )
    move = decide(situation)
    if stored.answered and not (ticket and identity.customer):  # an edit is answered again only to name the customer
        move = Move.REMEMBER if ticket else Move.NOTHING
    if ticket or move in (Move.REMEMBER, Move.ANSWER, Move.ANSWER_IF_EVIDENCE):
        thread.ticket = await _file(tx, thread, message, identity)
    await _make(tx, thread, message, move)
    may_speak = thread.channel.mode is Mode.LIVE and (message.mentions_bot or not situation.waiting)
    if thread.ticket and thread.ticket.subject_key and may_speak:
        await suggestions.suggest(tx, thread.ticket, message)
    return stored.answered or move not in (Move.NOTHING, Move.REMEMBER, Move.ANSWER_IF_EVIDENCE)


async def _identify(tx: Transaction, thread: Thread, message: Message) -> Identity:
    """A mention further down an unlinked thread is about whomever the thread has named."""
    identity = await identify(tx, message.text)
    if message.mentions_bot and not identity.named and thread.ticket is None:
        for earlier in thread.said_up_to(message)[:-1][:5]:
            if (identity := await identify(tx, earlier.text)).named:
                break
    return identity


async def _file(tx: Transaction, thread: Thread, message: Message, identity: Identity) -> Ticket:
    """Put the message on the thread's ticket; a new ticket also gets all that was said before."""
    ticket, key = thread.ticket, identity.customer.key if identity.customer else None
    said = [message]
    if ticket is None:
        opener = next((one.author for one in thread.said_up_to(message) if not one.from_app), "")
        ticket = await tickets.open_thread(
            tx, message.channel, message.thread_ts, by=opener, at=time_of(message.thread_ts), subject_key=key
        )
        said = [
            one.message
            for one in thread.stored
            if not one.message.deleted and (not one.is_new or one.message == message)
        ]
    elif key:
        ticket = await tickets.link(tx, ticket, key, by=message.author)
    for one in said:
        if one.mentions_bot or not one.from_app or one.ts == one.thread_ts:
            await _remember(tx, thread, ticket, one)
    return ticket


async def _remember(tx: Transaction, thread: Thread, ticket: Ticket, message: Message) -> None:
    """The first thing of substance that is said is the ticket's problem."""
    if not _has_substance(message):
        await entries.delete(tx, ticket, message.ts)
        return
    is_first = not any(map(_has_substance, thread.said_up_to(message)[:-1]))
    kind = EntryKind.PROBLEM if is_first else EntryKind.MESSAGE
    await entries.put(tx, ticket, message.ts, kind, message.text, author=message.author, at=message.at)


def _has_substance(message: Message) -> bool:
    return not cues.is_courtesy(message.text) and not cues.asks_for_quiet(message.text)


async def _make(tx: Transaction, thread: Thread, message: Message, move: Move) -> None:
    ticket, is_live = thread.ticket, thread.channel.mode is Mode.LIVE
    if ticket and move is Move.GO_QUIET:
        thread.ticket = await tickets.change(tx, ticket, quiet=True)
    if ticket and move in (Move.ANSWER, Move.ANSWER_IF_EVIDENCE):
        await answers.request(tx, ticket, by=message.author, ts=message.ts, if_evidence=move is Move.ANSWER_IF_EVIDENCE)
    if not is_live:
        if message.mentions_bot:
            await notify(tx, message, Notice.SHADOW)
    elif ticket and move is Move.OFFER_RESOLVE:
        await posts.reply(tx, ticket, PostKind.OFFER, message.ts)
    elif move in _NOTICES:
        await notify(tx, message, _NOTICES[move])
    elif move is Move.GO_QUIET and message.mentions_bot:
        await notify(tx, message, Notice.QUIET)
