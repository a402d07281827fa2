"""Postal addresses: an anchor that only an address has, then as much around it as reads like its other lines."""

import re
from collections.abc import Iterator

from memory.privacy.scrubbing.lexicon import lexicon
from memory.privacy.spans import Labelled, Span, before
from memory.values.identifiers import fold
from memory.values.phrasing import ORDINARY_WORDS

_NUMBER = r"(?:[A-Z]-?)?\d{1,5}[A-Za-z]?(?:[-/]\d{1,4}[A-Za-z]?|[-/][A-Z]\b){0,4}(?![\w%]|[.:]\d)"
_PROPER = r"(?:[A-ZÀ-Þ][^\W\d_]{0,24}(?:['’.-][^\W\d_]{1,24}){0,3}|\d{1,3}(?:st|nd|rd|th))"
_ANY = r"(?:[^\W\d_]{2,24}|\d{1,3}(?:st|nd|rd|th))"
_START = r"(?<![\w.:/-])"
# These end the name of a street or a building, and of little else.
_STREET = (
    r"(?i:street|road|avenue|lane|boulevard|terrace|crescent|gardens|mews|nagar|colony|marg|enclave|residency|"
    r"apartments?|apts|towers|chowk|vihar|bagh|society|heights|nivas|nilayam|bhavan|layout(?<=(?-i:L)ayout)(?=,)|caddesi|sokak|freeway|parkway|highway|st|rd|ave|blvd|ln)\b"
)
_OPENS_A_STREET = (
    r"rue|avenue|boulevard|chemin|impasse|allée|quai|voie|parc|calle|avenida|avda\.|paseo|plaza|camino|r[uú]a|travessa|"
    r"viale|piazza|corso|[au]l\.|jalan|jl\."
)
_OF = r"(?:(?i:de|del|la|las|los|du|des|da|do|dos|di|della|degli|dei) |[dl]['’]){0,2}"
_UNIT = r"(?i:flat|apartment|apt|suite|villa|plot|(?:house|door|h|d|shop|road)[. ]{1,2}(?:no|number))"
_POSTCODE = r"(?:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b"

_ANCHORS = re.compile(
    rf"{_START}(?:{_UNIT}(?i:\.? no| number)?[.:# ]{{1,3}}{_NUMBER}(?! ?(?i:%|off|rs|fee|discount|rate))|"
    rf"#?{_NUMBER},? (?:{_PROPER} ){{1,4}}{_STREET}|"
    rf"(?:{_NUMBER} )?(?:{_PROPER} ){{1,3}}(?=[A-Z]){_STREET}|"
    rf"(?:{_PROPER} )?[A-ZÀ-Þ][\w-]{{0,30}}?(?i:stra(?:ß|ss)e|str\.|weg|gasse|platz|allee|ring|damm|ufer|straat|laan|"
    rf"plein|gracht|gatan|vägen|vej|gade|veien|katu|tie) {_NUMBER}|"
    rf"(?:{_NUMBER},? (?:(?i:{_OPENS_A_STREET})|Via|Square|Place|Route) |(?=[A-Z]|[au]l\.)(?i:{_OPENS_A_STREET}) )"
    rf"{_OF}{_PROPER}(?: {_OF}{_PROPER}){{0,3}}(?:,? {_NUMBER})?|"
    rf"{_NUMBER},? (?:{_OPENS_A_STREET}) {_OF}{_ANY}|"
    rf"\d{{1,4}}[-/]\d{{1,4}}(?=, (?:near|opp|behind|\d{{1,2}}[a-z]{{2}}) )|"
    rf"Via(?: {_PROPER}){{1,3}},? {_NUMBER}|(?i:p\.? ?o\.? box|postfach) \d{{1,6}}|{_POSTCODE}|"
    rf"{_PROPER}, [A-Z]{{2}} \d{{5}}(?:-\d{{4}})?\b|(?i:pin ?code|post ?code|zip code)(?: is| to|:)? \d{{5,6}}\b)"
)
_LOWER_CASE = re.compile(rf"{_START}{_NUMBER},? (?P<name>(?:{_ANY} ){{1,3}}?){_STREET}")
_NUMBERED = re.compile(rf"{_START}{_NUMBER},? (?P<name>(?:{_PROPER} ){{1,3}}{_PROPER})")
_NUMBER_LAST = re.compile(rf"{_START}(?P<name>{_PROPER}(?: {_OF}{_PROPER}){{0,3}}),? {_NUMBER}")
_LOCATED = re.compile(
    r"\b(?:at|outside|opposite|near|"
    r"address(?: is| was| to| as)?:?|(?:moved|shipped|sent|delivered|went) to) \Z",
    re.IGNORECASE,
)
_NEXT_LINE = re.compile(
    rf",? (?:(?<=[a-z] ){_NUMBER}(?=[,.)])|{_POSTCODE}|"
    rf"(?:- )?\d{{5,6}}\b|(?:near|opp\.?|behind) {_ANY}(?: {_ANY}(?=,))?|"
    rf"{_UNIT}[.# ]{{1,2}}{_NUMBER}|(?:{_ANY} ){{1,2}}{_STREET}|"
    rf"\d{{1,2}}(?:st|nd|rd|th) (?i:floor|cross|main)|(?i:block|sector|phase|tower|wing|unit) (?:{_NUMBER}|[A-Z]\b)|"
    rf"(?:{_NUMBER} )?(?!I\b){_PROPER}(?!\w))"
)
_MOST_LINES = 10


def find(text: str) -> Iterator[Labelled]:
    reached = 0
    for start, end in sorted(_anchors(text)):
        if end > reached:
            reached = _end_of_address(text, end)
            yield start, reached, "[address]"


def _anchors(text: str) -> Iterator[Span]:
    for found in _ANCHORS.finditer(text):
        yield _without_opening_word(found)
    for found in _LOWER_CASE.finditer(text):
        if not _is_prose(found["name"]):
            yield found.span()
    for found in _NUMBERED.finditer(text):
        # The post office's list ends streets with View, Key and Port too, so the rest must be no plain words.
        first, *rest = fold(found["name"]).split()
        is_street = not lexicon().street_words.isdisjoint([*rest, *(f"{word}s" for word in rest)])
        is_named = lexicon().is_name(first) or not lexicon().is_word(first)
        is_counted = found.start() > 1 and re.search(r"(?:[A-Z]\w*|step|version) \Z", before(found, 20))  # "Windows 11"
        if (is_street and not is_counted and (is_named or first not in ORDINARY_WORDS)) or (
            is_named and _is_located(found)
        ):
            yield found.span()
    for found in _NUMBER_LAST.finditer(text):
        # Most of Europe writes "Westrand 12", which is also how a router is named.
        if not lexicon().is_word(fold(found["name"].split()[-1])) and found["name"].istitle() and _is_located(found):
            yield found.span()


def _is_located(found: re.Match[str]) -> bool:
    return bool(_LOCATED.search(before(found, 20)))


def _without_opening_word(found: re.Match[str]) -> Span:
    """ "Visited Gandhi Nagar" opens with a capital that isn't the place's."""
    first, *rest = found[0].split(" ")
    is_verb = len(rest) > 1 and first.istitle() and (first.endswith("ed") or fold(first) in ORDINARY_WORDS)
    opens = not before(found, 2).strip(" .!?\n") or before(found, 2).startswith(".")
    return found.start() + (len(first) + 1 if is_verb and opens and not re.match(_UNIT, found[0]) else 0), found.end()


def _end_of_address(text: str, end: int) -> int:
    for _ in range(_MOST_LINES):
        line = _NEXT_LINE.match(text, end)
        if not line or (line[0].islower() and _is_prose(line[0].rpartition(" ")[0])):
            break
        end = line.end()
    return end


def _is_prose(words: str) -> bool:
    """As in "2 poles down the road"."""
    return any(len(word) < 5 and word in ORDINARY_WORDS and word != "main" for word in fold(words).split())
