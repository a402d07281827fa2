"""Should the bot speak? A bot that speaks too often gets muted, and one that ignores a mention isn't trusted."""

from dataclasses import dataclass
from enum import Enum, auto

from bot.understand import cues, notes
from memory.values import Message


class Move(Enum):
    NOTHING = auto()
    REMEMBER = auto()
    ANSWER = auto()
    ANSWER_IF_EVIDENCE = auto()
    OFFER_RESOLVE = auto()
    GO_QUIET = auto()
    GREET = auto()
    ADMIT_UNREAD = auto()


@dataclass(frozen=True)
class Situation:
    """`names_customer` is about this message, and false in a thread that is already linked.

    `waiting` is true once a colleague has joined the thread or someone has asked for quiet.
    """

    message: Message
    names_customer: bool = False
    has_ticket: bool = False
    has_answered: bool = False
    resolved: bool = False
    waiting: bool = False


def decide(situation: Situation) -> Move:
    message = situation.message
    if cues.asks_for_quiet(message.text) and (message.mentions_bot or message.ts != message.thread_ts):
        return Move.GO_QUIET
    if message.mentions_bot:
        return _when_mentioned(situation)
    if message.from_app:
        return Move.NOTHING
    if situation.has_ticket:
        return _in_a_ticket(situation)
    if situation.names_customer:
        return Move.REMEMBER if situation.waiting or _to_a_colleague(message) else Move.ANSWER
    opens = message.ts == message.thread_ts
    is_chatter = message.mentions_people or cues.is_courtesy(message.text) or cues.is_team_talk(message.text)
    return Move.ANSWER_IF_EVIDENCE if opens and not is_chatter else Move.NOTHING


def _when_mentioned(situation: Situation) -> Move:
    message = situation.message
    if _can_resolve(situation) and not cues.asks(message.text):
        return Move.OFFER_RESOLVE
    calls_into_thread = not message.text and message.ts != message.thread_ts
    if cues.asks_for_help(message.text) and message.ts == message.thread_ts:
        return Move.GREET
    if cues.is_courtesy(message.text) and not calls_into_thread:
        return Move.ADMIT_UNREAD if message.has_files else Move.GREET
    return Move.ANSWER


def _in_a_ticket(situation: Situation) -> Move:
    message = situation.message
    if situation.waiting or message.mentions_people:
        return Move.REMEMBER
    if situation.names_customer:
        return Move.ANSWER
    if _can_resolve(situation):
        return Move.OFFER_RESOLVE
    if cues.is_courtesy(message.text) or cues.is_to_the_team(message.text) or cues.says_it_works(message.text):
        return Move.ADMIT_UNREAD if message.has_files and situation.has_answered else Move.REMEMBER
    if cues.wants_an_answer(message.text) or cues.says_it_failed(message.text):
        return Move.ANSWER if situation.has_answered else Move.ANSWER_IF_EVIDENCE
    is_routine = cues.says_what_was_done(message.text) or cues.is_team_talk(message.text) or cues.ending(message.text)
    is_news = cues.sounds_like_trouble(message.text) and not is_routine
    is_a_note = notes.promises_in(message.text, message.at) or notes.preferences_in(message.text)
    return Move.ANSWER_IF_EVIDENCE if is_news and not (is_a_note or situation.resolved) else Move.REMEMBER


def _can_resolve(situation: Situation) -> bool:
    return situation.has_answered and not situation.resolved and cues.says_it_works(situation.message.text)


def _to_a_colleague(message: Message) -> bool:
    return message.text.startswith(cues.TEAMMATE)
