"""A ticket's comments, from wherever its export has them, each with its time and its author's role."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime

from memory.privacy.masking import mask_reply
from seed.sources import cells
from seed.sources.files import Record
from seed.sources.layouts import meaning
from seed.values import Comment, Role

MAX_COMMENTS = 200


def conversation(ticket: Record, moment: Callable[[str], datetime | None], warnings: list[str]) -> list[Comment]:
    """Oldest first."""
    found = [
        Comment(one.value("comment"), moment(one.value("comment_at")), _role(one, ticket), _is_private(one))
        for one in (*ticket.comments, *_in_cells(ticket))
        if one.value("comment")
    ]
    if all(said.at for said in found):
        found.sort(key=lambda said: said.at.timestamp() if said.at else 0)
    if len(found) > MAX_COMMENTS:
        warnings.append(f"only its last {MAX_COMMENTS} comments were kept")
    kept: list[Comment] = []
    for said in found[-MAX_COMMENTS:]:
        if text := cells.text(said.text, "a comment", warnings):
            kept.append(replace(said, text=mask_reply(text, kept[-1].text) if kept else text))
    return kept


def _in_cells(ticket: Record) -> Iterator[Record]:
    """A cell holds one comment, or several that each begin as the product begins them."""
    beside = {field: ticket.values(field) for field in ticket.match.columns if field.startswith("comment_")}
    head = ticket.match.product.comment_head
    for text in ticket.values("comment"):
        heads = list(re.finditer(head, text)) if head else []
        ends = [*(one.start() for one in heads), len(text)]
        yield Record.of(ticket.where, beside | {"comment": [text[: ends[0]]]})
        for found, end in zip(heads, ends[1:], strict=True):
            told = {f"comment_{name}": [value] for name, value in found.groupdict().items()}
            yield Record.of(ticket.where, told | {"comment": [text[found.end() : end]]})


def _is_private(comment: Record) -> bool:
    private, public = (meaning("flag", comment.value(field)) for field in ("comment_private", "comment_public"))
    return private == "yes" or public == "no"


def _role(comment: Record, ticket: Record) -> Role:
    if stated := meaning("role", comment.value("comment_role")):
        return Role(stated)
    if incoming := meaning("flag", comment.value("comment_incoming")):
        return Role.CUSTOMER if incoming == "yes" else Role.AGENT
    if _is_private(comment):
        return Role.AGENT
    author_id = comment.value("comment_author_id")
    if author_id == "-1":  # Zendesk's own automation
        return Role.AUTOMATIC
    authors = {name.casefold() for name in (author_id, *comment.values("comment_author")) if name}
    ids, addresses, names = ticket.values("contact_id"), ticket.values("email"), ticket.values("name")
    if authors & {one.casefold() for one in (*ids, *addresses, *names)}:
        return Role.CUSTOMER
    for role, pattern in ticket.match.product.authors.items():
        if re.search(pattern, author_id):
            return Role(role)
    # Someone else is an agent, if the requester is known in the same way: by ID, by address or by name.
    comparable = [addresses if "@" in author else names for author in comment.values("comment_author")]
    is_assignee = ticket.value("assignee").casefold() in authors
    return Role.AGENT if (author_id and ids) or any(comparable) or is_assignee else Role.UNKNOWN
