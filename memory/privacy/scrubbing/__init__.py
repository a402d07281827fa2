"""Takes what is particular to one customer out of words that others will read, and leaves what a fix needs.

These are the rules alone. `memory.ledger.scrubbing.scrub` brings them the customer's record and the directory.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Flag, auto

from memory.privacy.scrubbing import addresses, handles, network, people
from memory.privacy.scrubbing.lexicon import lexicon
from memory.privacy.scrubbing.particulars import TOKEN, Particulars
from memory.privacy.spans import PLACEHOLDER, Labelled, before, replace
from memory.values import identifiers

__all__ = ["Directory", "Keep", "Particulars", "lexicon", "scrub_text", "without_label", "without_placeholders"]

_LABEL = re.compile(
    r"\A(?:[\s(),/*_]{0,9}\[(?:(?:another )?customer|person|account|phone|e-mail)\]){1,9}[\s)*_]{0,9}[:,–—-]\s*(?=\S)"
)
_SOMEONES = re.compile(
    rf"\b(?:his|her|their|customer|{'|'.join(people.RELATIONS)})(?:['’]s)?(?: [\w-]+){{0,3}}[ :(]{{1,2}}\Z",
    re.IGNORECASE,
)
_OF_THE_CUSTOMER = re.compile(
    r"(?:\b(?:his|her|their|customer['’]s)(?: [\w-]+){1,2}|"
    r"\b(?:customer|caller|wife|husband|son|daughter|mother|father|neighbou?r|tenant|landlord))[ ,:(]{1,3}\Z|[/\\]\Z",
    re.IGNORECASE,
)


class Keep(Flag):
    """What the team's own words may hold, and a customer's may not."""

    NOTHING = 0
    TEAM_CONTACTS = auto()
    """A phone or an e-mail, unless the directory or the sentence makes it someone's."""
    PLACES = auto()
    """Streets, for a note that says where an outage is."""
    COLLEAGUES = auto()
    """Names and @handles, unless the directory or the sentence ("his wife Sunita") puts them on a customer's side."""
    TEAMS_OWN = TEAM_CONTACTS | COLLEAGUES
    """For what a lead writes."""


@dataclass(frozen=True)
class Directory:
    """What the directory knows of one text: where it surely names a customer, and its words that are part of a name."""

    spans: Sequence[Labelled] = ()
    words: Collection[str] = frozenset()


def scrub_text(text: str, own: Particulars, directory: Directory, region: str, keep: Keep = Keep.NOTHING) -> str:
    """`text` with a typed placeholder for each thing that is one customer's. Its secrets are already masked."""
    hidden = without_placeholders(text)
    spans = [*_contacts(hidden, region, Keep.TEAM_CONTACTS in keep), *directory.spans, *network.find(hidden)]
    spans += handles.find(hidden)
    others = [*people.find(hidden, directory.words, own.names_a_thing), *handles.mentions(hidden)]
    if Keep.COLLEAGUES in keep:
        others = [span for span in others if _is_on_a_customers_side(hidden, span, directory)]
    named = [*own.spans(hidden), *others, *_names_within_tokens(hidden, directory.words)]
    places = list(addresses.find(hidden))
    if Keep.PLACES in keep:
        within = {index for start, end, _ in places for index in range(start, end)}
        spans += [span for span in named if span[0] not in within]
    else:
        spans += places + named
    spans = [(start, end, "[host]" if network.is_host(text[start:end]) else label) for start, end, label in spans]
    scrubbed = re.sub(r"\[(customer|person)\](?:[ .]\[(?:customer|person)\])+", r"[\1]", replace(text, spans))
    return without_label(scrubbed)


def without_label(text: str) -> str:
    """ "[customer] ([account]): no signal" is about "no signal"."""
    return _LABEL.sub("", text)


def without_placeholders(text: str) -> str:
    """The same length, so that a customer called Person or Host isn't found in what was masked before."""
    return PLACEHOLDER.sub(lambda found: "|" * len(found[0]), text)


def _is_on_a_customers_side(text: str, span: Labelled, directory: Directory) -> bool:
    start, end, _ = span
    is_listed = all(word in directory.words for word in identifiers.WORD.findall(identifiers.fold(text[start:end])))
    return is_listed or span[2] == "[customer]" or bool(_OF_THE_CUSTOMER.search(text[max(0, start - 40) : start]))


def _contacts(text: str, region: str, team_contacts: bool) -> Iterator[Labelled]:
    for email in identifiers.EMAIL.finditer(text):
        if handles.is_technical(email[0]):
            continue
        words = identifiers.WORD.findall(email[0].partition("@")[0])
        if not team_contacts or _SOMEONES.search(before(email)) or any(people.is_name(word, ()) for word in words):
            yield *email.span(), "[e-mail]"
    for start, end in identifiers.digit_runs(text):
        is_someones = not team_contacts or _SOMEONES.search(text[max(0, start - 40) : start])
        if is_someones and identifiers.is_phone(text[start:end], region):
            yield start, end, "[phone]"


def _names_within_tokens(text: str, in_directory: Collection[str]) -> Iterator[Labelled]:
    """`Sunita_iPhone`, `sunita-nas.example`. A link's path and a setting's name are left alone."""
    for token in TOKEN.finditer(text):
        is_left = not network.is_host(token[0]) if "." in token[0] else before(token, 1) in ("/", "\\")
        if is_left:
            continue
        pieces = identifiers.WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", token[0]))
        if pieces != [token[0]] and any(people.is_name(piece, in_directory) for piece in pieces):
            yield *token.span(), "[person]"
