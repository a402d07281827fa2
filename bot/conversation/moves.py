"""What to do about a message. A bot that speaks too often gets muted, and one that ignores a mention isn't trusted."""

from dataclasses import dataclass
from enum import Enum, auto

from bot.features.notices import Notice
from bot.features.projects.notices import ProjectNotice
from bot.understand.markup import TEAMMATE
from memory.ledger.workspace import Mode
from memory.values import Message
from memory.values.records import is_direct
from memory.values.understanding import SURE, Aside, Kind, Understanding, Who

_NOTES = frozenset([Kind.PROMISE, Kind.PREFERENCE])
_STILL_OPEN = frozenset([Kind.FAILED, Kind.NEXT, Kind.PROBLEM])
_SURELY_CHATTER = 0.9
"""Where a customer is named, a needless card costs less than a problem that is met with silence."""


class Move(Enum):
    REMEMBER = auto()
    """Put the message on the thread's ticket, and link that to the customer whom it names."""
    GO_QUIET = auto()
    ANSWER = auto()
    ANSWER_IF_EVIDENCE = auto()
    RECORD_FAILURE = auto()
    """Count the failure against the suggested fix that the message is about."""
    OFFER_RESOLVE = auto()
    WITHDRAW_OFFER = auto()
    SUGGEST = auto()
    """Offer to save the message's promise or preference."""
    OFFER_MOVE = auto()
    """Ask whether the thread is another customer's."""
    TIE = auto()
    """Give the thread to the project that the message names."""
    KEEP = auto()
    CONFIRM_KEPT = auto()


Moves = list[Move | Notice | ProjectNotice]

# What a private thread gets in place of a move that stores something unasked, or says that it did.
_IN_PRIVATE: dict[Move | Notice | ProjectNotice, Moves] = {
    Move.RECORD_FAILURE: [],
    Move.KEEP: [],
    Move.CONFIRM_KEPT: [Notice.NOT_KEPT],
    Notice.NOTED: [Move.ANSWER],
}
_ANSWERS = (Move.ANSWER, Move.ANSWER_IF_EVIDENCE, Move.CONFIRM_KEPT)


@dataclass(frozen=True)
class Thread:
    """The thread as it stands just before a message. `subject` is its ticket's.

    `project` is its own, or else its channel's unless it is about a customer. `waiting` is true once a colleague has
    joined or someone has asked for `quiet`. `responded` says that the bot has replied to an earlier version of this
    very message, and `stale` that it is too late to reply.
    A `private` thread is in a direct message, and hasn't been saved.
    """

    mode: Mode = Mode.LIVE
    has_ticket: bool = False
    subject: str | None = None
    project: str | None = None
    has_problem: bool = False
    has_answered: bool = False
    resolved: bool = False
    quiet: bool = False
    waiting: bool = False
    responded: bool = False
    private: bool = False
    stale: bool = False


def decide(thread: Thread, message: Message, read: Understanding) -> Moves:
    """For a message of an agent or of an intake app. Others never get this far."""
    if objection := _objection(thread, read):
        moves: Moves = [objection]
    elif thread.project or _ties(thread, read):
        moves = _for_a_project(thread, message, read)
    else:
        moves = _for_a_customer(thread, message, read)
    if thread.stale:
        return [move for move in moves if not _speaks(move) and move not in _ANSWERS]
    if thread.private:
        moves = [instead for move in moves for instead in _IN_PRIVATE.get(move, [move])]
    if thread.mode is Mode.LIVE:
        return moves
    unspoken: Moves = [move for move in moves if not _speaks(move)]
    return [*unspoken, Notice.SHADOW] if message.mentions_bot else unspoken


def is_a_response(moves: Moves) -> bool:
    """Whether the message is dealt with, so that an edit doesn't get a second reply.

    An unknown project's name can be mended by an edit, and so isn't.
    """
    replies = (Move.ANSWER, Move.OFFER_RESOLVE, Move.GO_QUIET, Move.CONFIRM_KEPT, ProjectNotice.GREETING)
    return any(isinstance(move, Notice) or move in replies for move in moves)


def _speaks(move: Move | Notice | ProjectNotice) -> bool:
    """An answer is still written in a shadow channel, for the leads."""
    return not isinstance(move, Move) or move in (Move.OFFER_RESOLVE, Move.SUGGEST, Move.OFFER_MOVE)


def _for_a_customer(thread: Thread, message: Message, read: Understanding) -> Moves:
    if _doubts_the_customer(thread, read) and (message.mentions_bot or not (thread.quiet or message.from_app)):
        return [Move.REMEMBER, Move.OFFER_MOVE]
    who = Who() if thread.subject else read.who
    moves = _response(thread, message, read, who)
    if thread.responded and not (thread.has_ticket and who.customer):  # an edit is answered only to name the customer
        moves = []
    if read.kinds & _NOTES and (message.mentions_bot or not (thread.quiet or message.from_app)):
        is_about_someone = thread.has_ticket or who.named or message.mentions_bot or message.ts == message.thread_ts
        moves += [Move.SUGGEST] if is_about_someone and (read.promises or read.preferences) else []
    if thread.has_answered and not thread.resolved and not thread.responded:
        moves = [*_progress(read), *moves]
    if thread.has_ticket or {Move.ANSWER, Move.ANSWER_IF_EVIDENCE, Move.SUGGEST} & set(moves):
        moves = [Move.REMEMBER, *(move for move in moves if move is not Move.REMEMBER)]
    return moves


def _doubts_the_customer(thread: Thread, read: Understanding) -> bool:
    """A correction, a denial, an edit of the name, or another customer's name and nothing else."""
    who = read.who
    if thread.subject is None or who.customer == thread.subject:
        return False
    if thread.responded or who.renamed:
        return who.renamed
    corrects = Kind.CORRECTION in read.kinds and (who.named or read.sure >= SURE)
    only_names = who.customer is not None and not any(map(str.isalnum, read.problem))
    return corrects or only_names or thread.subject in who.denied


def _progress(read: Understanding) -> Moves:
    """What a message says of the case holds whether or not the bot speaks."""
    if Kind.FIXED in read.kinds:
        return []
    moves: Moves = [Move.RECORD_FAILURE] if Kind.FAILED in read.kinds else []
    return [*moves, Move.WITHDRAW_OFFER] if read.kinds & _STILL_OPEN else moves


def _response(thread: Thread, message: Message, read: Understanding, who: Who) -> Moves:
    opens = message.ts == message.thread_ts
    if is_direct(message.channel) and thread.has_ticket and not (read.has_substance or message.has_files):
        return []  # "Thanks" is said to the bot, as all there is, but asks for nothing.
    if read.aside is Aside.QUIET and (message.mentions_bot or not opens):
        return [Move.GO_QUIET, Notice.QUIET] if message.mentions_bot else [Move.GO_QUIET]
    if message.mentions_bot:
        return _when_mentioned(thread, message, read, who)
    if message.from_app:  # its first post is a ticket, however it is worded, and its replies are that ticket's news
        return [Move.ANSWER if who.named or thread.subject else Move.ANSWER_IF_EVIDENCE] if opens else []
    names_customer = who.named and (not thread.has_ticket or who.customer is not None or opens)
    if thread.has_ticket and (not opens or thread.responded):
        if thread.waiting or message.mentions_people:
            return []
        return [Move.ANSWER] if names_customer else _in_a_ticket(thread, message, read)
    if names_customer or (opens and thread.subject):
        if thread.waiting or message.text.startswith(TEAMMATE) or _only_tells(read):
            return [Move.REMEMBER]
        return [] if _is_surely_chatter(read) else [Move.ANSWER]
    if who.from_colleague and Kind.QUESTION not in read.kinds:
        return []
    is_chatter = message.mentions_people or Kind.CHATTER in read.kinds or read.aside is Aside.COURTESY
    return [Move.ANSWER_IF_EVIDENCE] if opens and not (is_chatter or _only_tells(read)) else []


def _when_mentioned(thread: Thread, message: Message, read: Understanding, who: Who) -> Moves:
    opens = message.ts == message.thread_ts
    if _can_resolve(thread, read) and Kind.QUESTION not in read.kinds:
        return [Move.OFFER_RESOLVE]
    if read.aside is Aside.HELP and opens:
        return [Notice.GREETING]
    calls_into_thread = not message.text and not opens
    if read.aside is Aside.COURTESY and not calls_into_thread:
        return [Notice.UNREAD if message.has_files else Notice.GREETING]
    if _only_tells(read) and (thread.subject or who.customer):
        return [Move.REMEMBER, Notice.NOTED] if not (read.promises or read.preferences) else [Move.REMEMBER]
    return [Move.ANSWER]


def _in_a_ticket(thread: Thread, message: Message, read: Understanding) -> Moves:
    answer = Move.ANSWER if thread.has_answered else Move.ANSWER_IF_EVIDENCE
    if _can_resolve(thread, read):
        return [Move.OFFER_RESOLVE, *([answer] if Kind.QUESTION in read.kinds else [])]
    if read.kinds & {Kind.QUESTION, Kind.NEXT, Kind.FAILED} or read.asks:
        return [answer]
    if read.kinds & {Kind.CHATTER, Kind.FIXED} or not read.has_substance:
        return [Notice.UNREAD] if message.has_files and thread.has_answered else []
    is_news = Kind.PROBLEM in read.kinds or (read.brings_a_problem and not thread.has_problem)
    return [Move.ANSWER_IF_EVIDENCE] if is_news and not thread.resolved else []


def _only_tells(read: Understanding) -> bool:
    """Good news, a promise or a preference needs no card."""
    return bool(read.kinds) and read.kinds <= {Kind.FIXED, *_NOTES} and read.sure >= SURE and not read.foreign


def _is_surely_chatter(read: Understanding) -> bool:
    """A customer's name alone says nothing, and asks for their card."""
    return read.kinds == {Kind.CHATTER} and read.sure >= _SURELY_CHATTER and read.stands_alone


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
    moves.append(Move.KEEP)
    if not message.mentions_bot or thread.responded:
        return moves
    if read.aside:
        return [*moves, ProjectNotice.GREETING]
    # An answer to a mention that only tells something would just read it back.
    only_tells = read.statements and Kind.QUESTION not in read.kinds and thread.mode is Mode.LIVE
    return [*moves, Move.CONFIRM_KEPT if only_tells else Move.ANSWER]
