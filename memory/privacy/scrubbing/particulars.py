"""What one customer's record holds, found in any spelling or joining."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from anyascii import anyascii
from rapidfuzz.distance import OSA

from memory.privacy.names import is_in_product_name
from memory.privacy.scrubbing.lexicon import lexicon
from memory.privacy.spans import Labelled, Span, before
from memory.values import identifiers
from memory.values.identifiers import as_spoken, fold
from memory.values.phrasing import ORDINARY_WORDS

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff\u200c\u200d])"
TOKEN = re.compile(rf"{_LETTER}{{1,64}}(?:[-_.@]{{1,2}}{_LETTER}{{1,64}}){{0,12}}")
"""A word, or several joined into one name: `AshaNair_302`, `asha-home.example`."""
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_DIGITS_FOR_LETTERS = str.maketrans("013457@", "oieasta")
_SPOKEN_TO = re.compile(r"\b(?:told|asked|called|rang|thanks?|mrs?|ms|dr)\.? \Z", re.IGNORECASE)


@dataclass(frozen=True)
class Particulars:
    """All that says who a customer is. `things` are what they only have, such as a router, whose names stay."""

    names: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    phones: tuple[str, ...] = ()
    emails: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    things: tuple[str, ...] = ()

    def spans(self, text: str) -> Iterator[Labelled]:
        for pattern, label in self._exact:
            yield from ((*_whole_token(found), label) for found in pattern.finditer(text))
        if not self._parts:
            return
        verdicts: dict[str, bool] = {}
        for token in TOKEN.finditer(text):
            if fold(token[0]) in self._parts:
                is_theirs = self._is_meant_as_name(token)
            elif token[0] in verdicts:
                is_theirs = verdicts[token[0]]
            else:
                is_theirs = verdicts[token[0]] = self._is_made_from_name(token[0])
            if is_theirs:
                yield *token.span(), "[customer]"

    def joined_names(self, text: str) -> Iterator[tuple[int, int, list[str]]]:
        """Tokens that hold two words of one of their names, with those words: sure enough for anyone's text."""
        for token in TOKEN.finditer(text):
            yield from ((*token.span(), list(pair)) for pair in self._pairs_in(token[0]))

    def names_a_thing(self, word: re.Match[str]) -> bool:
        """Whether it stands as it does in the name of one of their things."""
        near = identifiers.WORD.findall(fold(before(word, 20)))[-1:]
        return bool(near) and any(f" {near[0]} {fold(word[0])} " in thing for thing in self._things)

    def _is_meant_as_name(self, word: re.Match[str]) -> bool:
        """With a customer called Bill, "the bill" stays."""
        folded, known = fold(word[0]), lexicon()
        if word[0].islower() and folded in self._plain:
            beside = identifiers.WORD.findall(fold(before(word, 30)))[-1:]
            beside += identifiers.WORD.findall(fold(word.string[word.end() : word.end() + 30]))[:1]
            return bool(_SPOKEN_TO.search(before(word, 10)) or (self._parts - {folded}).intersection(beside))
        may_be_product = known.is_word(folded) and (folded in ORDINARY_WORDS or folded not in known.everyday_given)
        return not (self.names_a_thing(word) or (may_be_product and is_in_product_name(word.string, *word.span())))

    def _is_made_from_name(self, token: str) -> bool:
        if any(f" {_words(token)} " in thing for thing in self._things):
            return False
        if self._pairs_in(token):
            return True
        pieces = {*identifiers.WORD.findall(token), *identifiers.WORD.findall(_CAMEL.sub(" ", token))}
        if re.search(r"[a-z][013457@][a-z]", token, re.IGNORECASE):
            pieces.update(identifiers.WORD.findall(token.translate(_DIGITS_FOR_LETTERS)))
        return any(_is_spelling(piece, part, token) for piece in pieces for part in self._parts - self._plain)

    def _pairs_in(self, token: str) -> list[tuple[str, ...]]:
        spoken = _spoken(token)
        found = [pair for joined, pair in self._pairs.items() if joined in spoken or "".join(pair) in fold(token)]
        return found if found and not lexicon().is_word(fold(token)) else []

    @cached_property
    def _parts(self) -> frozenset[str]:
        """The words of their names, and of their e-mail addresses where those are no plain words, as "billing" is."""
        handles = [word for email in self.emails for word in identifiers.name_words(email.partition("@")[0])]
        handles += [domain.partition(".")[0] for domain in map(fold, self.domains)]
        unusual = [word for word in handles if len(word) > 4 and word.isalpha() and not lexicon().is_word(word)]
        return frozenset(unusual).union(*map(identifiers.name_words, self.names))

    @cached_property
    def _plain(self) -> frozenset[str]:
        """The parts that say nothing by themselves: Page, or Health in Northgate Health Partners."""
        known, names = lexicon(), [identifiers.name_words(name) for name in self.names]
        generic = (word for words in names if len(words) > 2 for word in words if known.is_word(word))
        return (self._parts & ORDINARY_WORDS).union(word for word in generic if not known.is_name(word))

    @cached_property
    def _pairs(self) -> dict[str, tuple[str, ...]]:
        pairs = (pair for name in self.names for pair in permutations(identifiers.name_words(name), 2))
        return {joined: pair for pair in pairs if len(joined := _spoken("".join(pair))) >= 6}

    @cached_property
    def _things(self) -> list[str]:
        return [f" {_words(thing)} " for thing in self.things]

    @cached_property
    def _exact(self) -> list[tuple[re.Pattern[str], str]]:
        numbers = [re.sub(r"\D", "", one)[-10:] for phone in self.phones for one in re.split(r"[,;/|]", phone)]
        found = [(_id_pattern(one), "[account]") for one in self.ids if any(map(str.isalnum, one))]
        found += [(r"[ .()-]{0,2}".join(number) + r"(?!\d)", "[phone]") for number in numbers if len(number) >= 7]
        found += [(rf"(?<![^\W_]){re.escape(one)}(?![^\W_])", "[host]") for one in self.domains if one]
        for place in self.places:
            words = re.findall(rf"{_LETTER}+", place)
            # A town called Reading or Mobile is told from the word by its capital; "Europe/Berlin" is a time zone.
            case = "-i" if fold(place) in ORDINARY_WORDS or fold(place).endswith("ing") else "i"
            spelling = r"[\W_]{0,2}".join(map(re.escape, words))
            found += [(rf"(?<![^\W\d_])(?<![a-z]/)(?{case}:{spelling})(?![^\W\d_])", "[address]")] if words else []
        return [(re.compile(pattern, re.IGNORECASE), label) for pattern, label in found]


def _is_spelling(piece: str, part: str, token: str) -> bool:
    """Whether one word of `token` is this part of a name: as it is, misspelt, in another script, or run together."""
    known, folded = lexicon(), fold(piece)
    if folded in (part, f"{part}s") and piece != token:
        return len(part) > 2
    if known.is_word(folded) and not (piece.istitle() and folded in known.given):
        return False
    typed, name = _spoken(piece), _spoken(part)
    if not (folded.isascii() and part.isascii()):  # Indian scripts leave a short "a" unwritten
        typed, name = typed.replace("a", ""), name.replace("a", "")
    if typed == name or len(part) < 4:
        return typed == name and len(part) > 2
    slips = min(OSA.distance(typed, name), OSA.distance(folded, part))
    if slips <= (1 if len(name) < 8 else 2) and len(piece) > (5 if piece.isupper() else 3):  # no IMAP for Iman
        return True
    return typed.startswith(name) or typed.endswith(name) or (len(name) > 4 and (name in typed or part in folded))


def _spoken(text: str) -> str:
    latin = re.sub(r"[^a-z]", "", anyascii(text).lower())
    return as_spoken(re.sub(r"(?<=[aou])e(?=[^aeiou])", "", latin).replace("y", "i"))


def _words(text: str) -> str:
    return " ".join(identifiers.WORD.findall(fold(text)))


def _id_pattern(account_id: str) -> str:
    """With any separators, but never as part of a longer number or of a version."""
    spelling = r"[\W_]{0,2}".join(map(re.escape, identifiers.id_key(account_id).split("-")))
    start = r"(?<![^\W_])(?<!\d\.)" if account_id[0].isdigit() else r"(?<![^\W\d_])"
    return start + spelling + (r"(?![^\W_]|\.\d)" if account_id.isdigit() or account_id.isalpha() else r"(?!\.?\d)")


def _whole_token(found: re.Match[str]) -> Span:
    """`sn1001_5G` goes whole."""
    ahead = re.search(r"(?:[^\W_]{1,30}+[_.-]?){1,4}\Z", before(found, 60))
    rest = re.match(r"[^\W_]*(?:[_-][^\W_]+)*", found.string[found.end() : found.end() + 60])
    return found.start() - (len(ahead[0]) if ahead else 0), found.end() + (len(rest[0]) if rest else 0)
