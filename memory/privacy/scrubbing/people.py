"""People whom a text names though no record of its customer's does: relatives, callers, staff, other customers.

A list alone would take "Mark" from "Mark as read", and the sentence alone "Gmail" from "asked Gmail", so the less a
word looks like a name, the more the words around it must say that it is one.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from enum import IntEnum

from memory.privacy.names import is_in_product_name
from memory.privacy.scrubbing.lexicon import lexicon
from memory.privacy.spans import Labelled, before
from memory.values.identifiers import TITLES, WORD, fold
from memory.values.phrasing import ORDINARY_WORDS

RELATIONS = """wife husband son daughter mother father mum mom dad brother sister uncle aunt aunty cousin nephew niece
grandson granddaughter grandmother grandfather grandma grandpa in-law spouse partner fianc[ée]e? girlfriend boyfriend
friend neighbou?r roommate flatmate landlord landlady tenant caretaker watchman maid carer caller colleague
co-?worker boss secretary receptionist accountant technician engineer electrician lineman
frau tochter sohn esposa esposo hij[oa]""".split()  # noqa: SIM905

_NAME = re.compile(rf"(?<![\w@/\\.=<\[-])(?:[OD]['’])?{WORD.pattern}(?:-{WORD.pattern}){{0,2}}(?![\w@/\\=(]|[.-]\w)")
_WITHIN_A_NAME = re.compile(r" (?:[A-Z]\.? |(?:van|von|de|da|del|der|den|di|dos|bin|al|el|la) ){0,2}")
_INTRODUCED = re.compile(
    rf"\b(?:(?:{'|'.join(RELATIONS)})(?:['’]s name)?(?: is| was)?[,:]? \(?|"
    rf"(?:{'|'.join(sorted(TITLES - {'ms', 'garu', 'ji', 'miss'}))}|(?-i:Ms|Miss)|prof|herrn?|sra?|mme)\.? |"
    r"(?:sp(?:oke|eak|eaking|oken)|talk(?:ed|ing)?) (?:to|with) |(?:his|her|my) name (?:is|was|as) |on behalf of )\Z",
    re.IGNORECASE,
)
_DEALT_WITH = re.compile(
    r"\b(?:t(?:old|ell)|ask(?:ed)?|rang|phoned|call(?:ed)?|e?mailed|texted|messaged|thanks?|thank you|met|informed|"
    r"advised|guided|walked|showed|helped|reminded|had|got|gave|hi|hello|dear|regards|cheers|contact|attn|cc|per|"
    r"owner|admin|manager|user|agent|customer|lead|assistant|named)[,:]? \(?\Z",
    re.IGNORECASE,
)
_AFTER_A_PREPOSITION = re.compile(r"\b(?:with|by|for|from|to|and) \Z", re.IGNORECASE)
_ACTS = re.compile(
    r" (?:garu|ji|sir|madam|said|rang|called|phoned|wrote|confirmed|agreed|approved|visited|came|told|asked|forgot|"
    r"mentioned|replied|answered|explained|wanted|suggested|herself|himself|who|\((?:his|her|their|the)|"
    r"(?:had |has )?(?:(?:un)?plugged|clicked|typed|pressed|bought|paid|noticed|signed|tried|uploaded|left))\b|"
    r"['’]s (?:\w+ )?(?:phone|iphone|mobile|tablet|ipad|laptop|pc|computer|tv|room|house|flat|desk|card|login)\b",
    re.IGNORECASE,
)
_MAY_ACT = re.compile(r"['’]s\b| (?:[a-z]{3,}ed|says|has|had|is|was|will|can|from|at|and|did|sent|set|ran|took)\b")
_COUNTED = re.compile(r"(?:\d|\b(?:an?|the)) \Z", re.IGNORECASE)
_IN_A_MENU = re.compile(r"(?:[>→|]|Settings|Tools) ?\Z")
_HOME_FOLDER = re.compile(r"(?:[/\\]home|[/\\]Users)[/\\]([^\W\d_][\w.-]{1,30})(?=[/\\])", re.IGNORECASE)
_LONGEST_NAME = 4


class _Look(IntEnum):
    """How much a word, by itself, looks like a name."""

    WORD = 0  # Settings
    WORD_OR_NAME = 1  # Mark, Archer
    UNKNOWN = 2  # Zoho, Oluwaseun
    KNOWN_NAME = 3  # David: in the dictionary, but as a name
    ONLY_A_NAME = 4  # Sunita


@dataclass(frozen=True)
class _Word:
    match: re.Match[str]
    look: _Look
    is_given: bool
    is_customer: bool

    @property
    def is_capitalised(self) -> bool:
        return self.match[0][0].isupper() and not self.match[0].isupper()


def find(
    text: str, in_directory: Collection[str], names_a_thing: Callable[[re.Match[str]], bool]
) -> Iterator[Labelled]:
    """`in_directory` are the folded words of the text that are part of some customer's name."""
    matches = list(_NAME.finditer(text))
    is_english = _is_english([match[0] for match in matches])
    words = [_read(match, in_directory) for match in matches]
    index = 0
    while index < len(words):
        run = _run_from(words, index) if words[index].look or words[index].is_capitalised else []
        is_person = run and _is_person(run, words[index - 1] if index else None, is_english)
        if is_person and not (names_a_thing(run[-1].match) or is_in_product_name(text, *run[-1].match.span())):
            label = "[customer]" if all(word.is_customer for word in run) else "[person]"
            yield run[0].match.start(), run[-1].match.end(), label
            index += len(run)
        else:
            index += 1
    for folder in _HOME_FOLDER.finditer(text):
        if not re.search(r"user|name|you|public|default|shared|xx", folder[1], re.IGNORECASE):
            yield *folder.span(1), "[person]"


def is_name(word: str, in_directory: Collection[str]) -> bool:
    """Whether this piece of a host's or a device's name could be nothing but a person's."""
    known, folded = lexicon(), fold(word)
    if len(folded) < 4 or folded in ORDINARY_WORDS:
        return False
    return folded in known.everyday_given if known.is_word(folded) else known.is_given(folded) or folded in in_directory


def _read(match: re.Match[str], in_directory: Collection[str]) -> _Word:
    known, pieces = lexicon(), WORD.findall(fold(match[0]))
    folded = pieces[-1] if match[0][1:2] in "'’" else pieces[0]
    is_customer, is_given = folded in in_directory, known.is_given(folded)
    is_listed = is_customer or known.is_name(folded)
    if len(folded) < 2 or folded in TITLES or folded in known.products:
        look = _Look.WORD
    elif all(map(known.is_word, pieces)):
        is_name_first = folded in known.everyday_given and folded not in ORDINARY_WORDS and len(pieces) == 1
        look = _Look.KNOWN_NAME if is_name_first else _Look.WORD_OR_NAME if is_listed else _Look.WORD
    elif is_listed and (len(folded) > 3 or match[0].istitle()):
        look = _Look.ONLY_A_NAME
    else:
        look = _Look.UNKNOWN if match[0].istitle() or match[0].islower() else _Look.WORD
    return _Word(match, look, is_given, is_customer)


def _run_from(words: list[_Word], index: int) -> list[_Word]:
    """This word, and those after it that could be the rest of its name."""
    run = [words[index]]
    for word in words[index + 1 : index + _LONGEST_NAME + 2]:
        last = run[-1].match
        if not _WITHIN_A_NAME.fullmatch(last.string, last.end(), word.match.start()):
            break
        if len(word.match[0]) == 1 or (word.match[0].islower() and _WITHIN_A_NAME.fullmatch(f" {word.match[0]} ")):
            continue
        if run[0].is_capitalised:
            belongs = word.is_capitalised and (word.look or fold(word.match[0]) not in ORDINARY_WORDS)
        else:
            belongs = bool(word.look) and word.match[0].islower() and word.match[0] not in ORDINARY_WORDS
            belongs &= word.look is not _Look.WORD_OR_NAME or word.match[0] in lexicon().family
        if not belongs:
            break
        run.append(word)
    return run


def _is_person(run: list[_Word], previous: _Word | None, is_english: bool) -> bool:
    first, text = run[0], run[0].match.string
    ahead, end, folded = before(first.match, 30), run[-1].match.end(), fold(first.match[0])
    is_introduced = bool(_INTRODUCED.search(ahead))
    is_dealt_with = bool(_DEALT_WITH.search(ahead) or _ACTS.match(text, end))
    if not first.is_capitalised:
        return _is_uncapitalised_name(run, is_english, is_introduced, is_dealt_with)
    if is_introduced:
        is_plain = folded in ORDINARY_WORDS or folded in TITLES or folded in lexicon().products
        return bool(first.look) or not is_plain
    if _IN_A_MENU.search(ahead) or first.look is _Look.WORD:
        return False
    looks = [word.look for word in run]
    if not is_english:  # German gives every noun a capital, and our dictionary knows none of them
        return first.look >= _Look.KNOWN_NAME and first.is_given
    if len(run) > 1:
        return _is_full_name(first, looks, is_dealt_with)
    follows_a_title = previous and previous.is_capitalised and previous.match.end() + 1 == first.match.start()
    if first.look is _Look.ONLY_A_NAME:
        return first.is_given or first.is_customer or not follows_a_title or is_dealt_with
    if first.look is _Look.KNOWN_NAME:
        in_a_sentence = _MAY_ACT.match(text, end) or _AFTER_A_PREPOSITION.search(ahead)
        return is_dealt_with or bool(in_a_sentence) or not follows_a_title
    return is_dealt_with and (first.look is _Look.UNKNOWN or first.is_given or first.is_customer)


def _is_uncapitalised_name(run: list[_Word], is_english: bool, is_introduced: bool, is_dealt_with: bool) -> bool:
    first, folded = run[0], fold(run[0].match[0])
    if _COUNTED.search(before(first.match, 8)):  # "7 mnths left", "the popup"
        return False
    if first.look is _Look.UNKNOWN:
        return (
            is_english
            and len(folded) > 3
            and (is_introduced or bool(_ACTS.match(first.match.string, first.match.end())))
        )
    if first.look is _Look.WORD_OR_NAME:
        return first.is_given and folded not in ORDINARY_WORDS and is_introduced
    if is_introduced or is_dealt_with or (is_english and first.is_given and len(run) > 1):
        return True
    return (
        first.look is _Look.ONLY_A_NAME and is_english and (first.is_customer or (first.is_given and len(folded) > 4))
    )


def _is_full_name(first: _Word, looks: list[_Look], is_dealt_with: bool) -> bool:
    if first.look is _Look.ONLY_A_NAME and (first.is_given or first.is_customer):
        return True
    if _Look.WORD in looks[:2]:  # "Victor Settings" is a label on a screen, unless it is spoken to
        return is_dealt_with and first.look >= _Look.KNOWN_NAME
    if first.look is _Look.WORD_OR_NAME:
        is_everyday = fold(first.match[0]) in lexicon().everyday_given
        return is_dealt_with or is_everyday or (first.is_given and looks[1] >= _Look.KNOWN_NAME)
    return is_dealt_with or set(looks) != {_Look.UNKNOWN}  # "Mikrotik Winbox" is as unknown as "Oluwaseun Adeyemi"


def _is_english(words: list[str]) -> bool:
    small = [word for word in words if word.islower() and len(word) > 2]
    return len(small) < 4 or sum(map(lexicon().is_word, small)) >= 0.6 * len(small)
