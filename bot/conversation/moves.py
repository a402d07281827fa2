"""What to do about a message. A bot that speaks too often gets muted, and one that ignores a mention isn't trusted."""

from dataclasses import dataclass
from enum import Enum, auto

from bot.features.notices import Notice
from bot.features.projects.notices import ProjectNotice
from bot.understand.cues import TEAMMATE
from memory.ledger.workspace import Mode
from memory.values import Message
from memory.values.understanding import Aside, Kind, Understanding, Who


class Move(Enum):
    REMEMBER = auto()
    """Put the message on the thread's ticket, and link that to the customer whom it names."""
    GO_QUIET = auto()
    ANSWER = auto()
    ANSWER_IF_EVIDENCE = auto()
    OFFER_RESOLVE = auto()
    SUGGEST = auto()
    """Offer to save the message's promise or preference."""
    TIE = auto()
    """Give the thread to the project that the message names."""
    KEEP = auto()
    CONFIRM_KEPT = auto()


Moves = list[Move | Notice | ProjectNotice]


@dataclass(frozen=True)
class Thread:
    """The thread as it stands just before a message. `subject` is its ticket's.

    `project` is its own, or else its channel's unless it is about a customer. `waiting` is true once a colleague has
    joined or someone has asked for quiet. `responded` says that the bot has replied to an earlier version of this very
    message.
    """

    mode: Mode = Mode.LIVE
    has_ticket: bool = False
    subject: str | None = None
    project: str | None = None
    has_answered: bool = False
    resolved: bool = False
    waiting: bool = False
    responded: bool = False


def decide(thread: Thread, message: Message, read: Understanding) -> Moves:
    if objection := _objection(thread, read):
        moves: Moves = [objection]
    elif thread.project or _ties(thread, read):
        moves = _for_a_project(thread, message, read)
    else:
        moves = _for_a_customer(thread, message, read)
    if thread.mode is Mode.LIVE:
        return moves
    unspoken: Moves = [move for move in moves if not _speaks(move)]
    return [*unspoken, Notice.SHADOW] if message.mentions_bot else unspoken


def is_a_response(moves: Moves) -> bool:
    """Whether the message is dealt with, so that an edit doesn't get a second reply.

    An unknown project's name can be mended by an edit, and so isn't.
    """
    open_ended = (Move.REMEMBER, Move.ANSWER_IF_EVIDENCE, Move.SUGGEST, Move.TIE, Move.KEEP)
    return any(move not in (*open_ended, ProjectNotice.UNKNOWN, ProjectNotice.TAKEN) for move in moves)


def _speaks(move: Move | Notice | ProjectNotice) -> bool:
    """An answer is still written in a shadow channel, for the leads."""
    return not isinstance(move, Move) or move in (Move.OFFER_RESOLVE, Move.SUGGEST)


def _for_a_customer(thread: Thread, message: Message, read: Understanding) -> Moves:
    who = Who() if thread.subject else read.who
    moves = _response(thread, message, read, who)
    if thread.responded and not (thread.has_ticket and who.customer):  # an edit is answered only to name the customer
        moves = []
    if thread.has_ticket or Move.ANSWER in moves or Move.ANSWER_IF_EVIDENCE in moves:
        moves = [Move.REMEMBER, *(move for move in moves if move is not Move.REMEMBER)]
    may_speak = message.mentions_bot or not thread.waiting
    if Move.REMEMBER in moves and may_speak and read.kinds & {Kind.PROMISE, Kind.PREFERENCE}:
        moves.append(Move.SUGGEST)
    return moves


def _response(thread: Thread, message: Message, read: Understanding, who: Who) -> Moves:
    opens = message.ts == message.thread_ts
    if read.aside is Aside.QUIET and (message.mentions_bot or not opens):
        return [Move.GO_QUIET, Notice.QUIET] if message.mentions_bot else [Move.GO_QUIET]
    if message.mentions_bot:
        return [_when_mentioned(thread, message, read)]
    if message.from_app:
        return []
    names_customer = who.named and (not thread.has_ticket or who.customer is not None or opens)
    if thread.has_ticket and (not opens or thread.responded):
        if thread.waiting or message.mentions_people:
            return []
        return [Move.ANSWER] if names_customer else _in_a_ticket(thread, message, read)
    if names_customer:
        return [Move.REMEMBER if thread.waiting or message.text.startswith(TEAMMATE) else Move.ANSWER]
    is_chatter = message.mentions_people or Kind.CHATTER in read.kinds or read.aside is Aside.COURTESY
    return [Move.ANSWER_IF_EVIDENCE] if opens and not is_chatter else []


def _when_mentioned(thread: Thread, message: Message, read: Understanding) -> Move | Notice:
    opens = message.ts == message.thread_ts
    if _can_resolve(thread, read) and Kind.QUESTION not in read.kinds:
        return Move.OFFER_RESOLVE
    if read.aside is Aside.HELP and opens:
        return Notice.GREETING
    calls_into_thread = not message.text and not opens
    if read.aside is Aside.COURTESY and not calls_into_thread:
        return Notice.UNREAD if message.has_files else Notice.GREETING
    return Move.ANSWER


def _in_a_ticket(thread: Thread, message: Message, read: Understanding) -> Moves:
    if _can_resolve(thread, read):
        return [Move.OFFER_RESOLVE]
    if read.kinds & {Kind.CHATTER, Kind.FIXED}:
        return [Notice.UNREAD] if message.has_files and thread.has_answered else []
    if read.kinds & {Kind.QUESTION, Kind.FAILED}:
        return [Move.ANSWER if thread.has_answered else Move.ANSWER_IF_EVIDENCE]
    is_news = Kind.PROBLEM in read.kinds and not read.kinds & {Kind.PROMISE, Kind.PREFERENCE}
    return [Move.ANSWER_IF_EVIDENCE] if is_news and not thread.resolved else []


def _can_resolve(thread: Thread, read: Understanding) -> bool:
    return thread.has_answered and not thread.resolved and Kind.FIXED in read.kinds


def _objection(thread: Thread, read: Understanding) -> ProjectNotice | None:
    """Why a mention that begins with `project NAME` can't be taken as it stands."""
    named = read.project
    if named is None:
        return None
    if named.key:
        return ProjectNotice.TAKEN if named.leads and thread.subject and named.key != thread.project else None
    # "project files won't upload for AB-1001" is a customer's question.
    is_prose = thread.project or thread.subject or read.who.customer
    return ProjectNotice.UNKNOWN if named.slip or not is_prose else None


def _ties(thread: Thread, read: Understanding) -> bool:
    named = read.project.key if read.project else None
    return thread.subject is None and named is not None and read.named_subject(thread.project) == named


def _for_a_project(thread: Thread, message: Message, read: Understanding) -> Moves:
    """What is durable is kept, and only a mention is answered."""
    moves: Moves = [Move.TIE] if _ties(thread, read) else []
    if message.mentions_bot or not message.from_app:
        moves.append(Move.KEEP)
    if not message.mentions_bot or thread.responded:
        return moves
    if read.aside:
        return [*moves, ProjectNotice.GREETING]
    # An answer to a mention that only tells something would just read it back.
    only_tells = read.statements and Kind.QUESTION not in read.kinds and thread.mode is Mode.LIVE
    return [*moves, Move.CONFIRM_KEPT if only_tells else Move.ANSWER]
