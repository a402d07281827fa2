"""A past Slack thread as a ticket. It has the same reader as a live one, but teaches without asking anyone."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from enum import Enum

from bot.understand import endings
from bot.understand.closings import Closing
from bot.understand.reader import Context, read_thread
from bot.understand.titles import title_of
from memory.ledger import Transaction, customers, imports, messages
from memory.ledger.rows import clean
from memory.privacy.masking import mask_reply
from memory.values import Message, Outcome, identifiers
from memory.values.understanding import Who
from seed.faults import ERASED, BadRow
from seed.values import Ticket

POSTS_THAT_NAME = 5


class PassedOver(Enum):
    """Why a thread isn't loaded, as the report says it."""

    CHATTER = "Posts and threads that are about no customer, and were passed over"
    SEEN = "Threads that the bot had already seen, counted as unchanged"


async def read(tx: Transaction, thread: Ticket) -> Ticket | PassedOver:
    """The thread with its customer, its posts of substance, and its fix if one was confirmed and stayed so.

    Raises BadRow unless it is surely about a known customer or about nobody: in any other, a name couldn't be masked.
    """
    stored = await imports.by_thread(tx, thread.channel, thread.thread_ts)
    if await _was_erased(tx, thread, stored):
        raise BadRow(ERASED)
    if stored and (not stored.parts or await messages.of_thread(tx, thread.channel, thread.thread_ts)):
        return PassedOver.SEEN
    earlier = ["", *(post.text for post in thread.conversation)]
    posts = [
        replace(post, text=mask_reply(post.text, before))
        for post, before in zip(thread.conversation, earlier, strict=False)
    ]
    said = [Message(thread.channel, post.ts, thread.thread_ts, post.user, clean(post.text), post.ts) for post in posts]
    key = stored.ticket.subject_key if stored else await _customer_key(tx, said)
    customer = await customers.get(tx, key)
    if customer is None:
        return PassedOver.CHATTER
    understood = await read_thread(tx, said, Context(UTC, customer.key))
    of_substance = tuple(post for post, one in zip(posts, understood, strict=True) if one.has_substance)
    thread = replace(thread, account_id=customer.account_id, router=customer.router, conversation=of_substance)
    cured = endings.confirmed_at(understood, {index for index, post in enumerate(posts) if post.ticked})
    if cured is None:
        return thread
    problem, _ = endings.problem_and_replies(understood[: cured + 1])
    ending = endings.ending_of(understood, confirmed=True)
    if ending.outcome is not Outcome.FIXED or not ending.text:
        return thread
    return replace(
        thread,
        problem=title_of(problem),
        resolution=ending.text,
        closing=Closing.FIX,
        confirmed=False,
        resolved_at=posts[cured].at,
    )


async def _was_erased(tx: Transaction, thread: Ticket, stored: imports.Imported | None) -> bool:
    if stored:
        return bool(stored.ticket.subject_key) and await imports.is_erased(tx, stored.ticket)
    if not await imports.has_erased(tx):
        return False
    text = "\n".join(post.text[:2000] for post in thread.conversation[:POSTS_THAT_NAME])
    named = [identifiers.id_alias(token) for token in re.findall(r"[\w./@-]+", text)]
    named += map(identifiers.email_alias, identifiers.EMAIL.findall(text))
    named += [alias for *_, alias in identifiers.phones_in(text, tx.region)]
    return bool(await customers.erased(tx, [*named, f"thread:{thread.channel}/{thread.thread_ts}"]))


async def _customer_key(tx: Transaction, said: Sequence[Message]) -> str | None:
    """None for a thread about nobody. Raises BadRow where it is about somebody, but not certainly who."""
    opening = await read_thread(tx, said[: 2 * POSTS_THAT_NAME], Context(UTC), may_link=False)
    doubt: Who | None = None
    for who in [one.who for one in opening if one.has_substance][:POSTS_THAT_NAME]:
        # After a doubtful name, a later one settles it only if it is one of those meant: "same as Asha's" is not.
        if who.customer and (doubt is None or who.customer in doubt.candidates):
            return who.customer
        doubt = doubt or (who if who.named else None)
    if doubt is None:
        return None
    if meant := [customer.account_id for key in doubt.candidates if (customer := await customers.get(tx, key))]:
        raise BadRow(f"it is not certain whom it is about ({', '.join(meant)})")
    raise BadRow("it is about someone who is not in the directory; import the customers first")
