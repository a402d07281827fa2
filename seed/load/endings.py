"""How a help desk's ticket ended: by its resolution, or else by one of its comments."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.understand.closings import Closing, closing
from seed.values import Comment, Role, Ticket


def with_ending(ticket: Ticket) -> Ticket:
    """A comment that becomes the resolution leaves the conversation, so that history has it once."""
    resolution = ticket.resolution
    if ticket.solved and closing(resolution) is Closing.NOTHING_SAID:
        resolution = _last_word(ticket.conversation) or resolution
    rest = tuple(said for said in ticket.conversation if said.text != resolution)
    return replace(ticket, resolution=resolution, closing=closing(resolution), conversation=rest)


def _last_word(conversation: Sequence[Comment]) -> str:
    """The agent's last message that says how it ended. Courtesies and questions after it are passed over."""
    for said in reversed(conversation):
        statements = re.sub(r"[^.!?\n]*\?", "", said.text[:2000]) if said.role is Role.AGENT else ""
        if closing(statements, least_words=3) is not Closing.NOTHING_SAID:
            return said.text
    return ""
