"""How a help desk's ticket ended: by its resolution, or else by its comments."""

from dataclasses import replace

from bot.understand.closings import Closing, closing
from bot.understand.comments import Comment, fix_among, own_words
from seed.values import Role, Ticket

_LONGEST_NOTICE = 500


def with_ending(ticket: Ticket) -> Ticket:
    """A comment that is the whole resolution leaves the conversation, so that history has it once."""
    ticket = replace(ticket, closing=closing(ticket.resolution))
    if ticket.solved and ticket.closing is Closing.NOTHING_SAID:
        ticket = _from_comments(ticket)
    return replace(ticket, conversation=tuple(said for said in ticket.conversation if said.text != ticket.resolution))


def _from_comments(ticket: Ticket) -> Ticket:
    """Without a fix, the desk's last word may still say that it was a duplicate, or that the customer went quiet."""
    written = [said for said in ticket.conversation if said.role is not Role.AUTOMATIC]
    comments = [Comment(said.text, said.role is Role.CUSTOMER, said.private) for said in written]
    if fix := fix_among(ticket.problem, comments):
        return replace(ticket, resolution=fix, closing=Closing.FIX, confirmed=False)
    last = next((own_words(said.text) for said in reversed(written) if said.role is Role.AGENT), "")
    ending = closing(last) if len(last) <= _LONGEST_NOTICE else Closing.NOTHING_SAID
    return ticket if ending in (Closing.FIX, Closing.NOTHING_SAID) else replace(ticket, resolution=last, closing=ending)
