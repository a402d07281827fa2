"""The part that a mention plays in its sentence: whom the message is about, or someone who only comes up in it."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from memory.ledger.mentions import By, Mention
from memory.privacy import names
from memory.privacy.scrubbing.lexicon import lexicon
from memory.privacy.scrubbing.people import RELATIONS
from memory.values.identifiers import TITLES, WORD, fold


class Part(Enum):
    SUBJECT = auto()
    DOUBTFUL = auto()
    """Perhaps the customer, perhaps a namesake: "Asha from Initech"."""
    DENIED = auto()
    COMPARED = auto()
    BYSTANDER = auto()
    """A relative or a neighbour, or someone at a company that the message also names."""
    COLLEAGUE = auto()
    """Someone who works here, or for a vendor."""


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


def _before(*patterns: str) -> re.Pattern[str]:
    """Any of these just before a name, or before its title."""
    title = "|".join(sorted(TITLES))
    return re.compile(rf"(?<![\w'’])(?:{'|'.join(patterns)}) [*_]{{0,2}}(?:(?:{title})\.? )?\Z", re.IGNORECASE)


def _after(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_JOB = _any_of(
    """colleague teammate tech technician engineer eng installer lineman electrician contractor vendor supplier rep
    agent lead manager supervisor boss dev developer admin analyst courier driver intern trainee am csm tam tl pm sre
    oncall on-call"""
)
_DEPARTMENT = _any_of(
    r"""noc soc ops devops infra infrastructure network networking platform backend frontend engineering eng dev qa
    product design security it billing finance accounts accounting payments collections sales presales marketing legal
    hr success support helpdesk escalations dispatch field logistics warehouse procurement provisioning compliance
    management l[123] tier\s?[123] team dept department shift office hq vendor supplier upstream carrier"""
)
_DENIED = _before(
    r"(?:not|(?:is|was|ai)n['’]?t|nor|instead of|rather than)(?: (?:for|about|from|under|actually|really))?",
    r"(?:move|change|switch) (?:it |this |the thread |(?:the )?customer )?from",
)
_WAS_WRONG = _after(r" (?:is|was) (?:the )?(?:wrong (?:one|person|customer|account|name)|a (?:mistake|typo))\b")
_COMPARED = _before(
    r"same (?:\w+ ){0,2}as(?: with| for)?",
    r"(?<!looks )(?<!seems )(?<!sounds )like(?: with| for)?",
    r"similar to|as (?:it (?:does|did|is|was) )?(?:with|for)|unlike|(?:referred|recommended) by",
)
_RELATED = _before(rf"(?:his|her|their|my|\w+['’]s) (?:\w+ )?(?:{'|'.join(RELATIONS)}),?")
_OURS = _before(rf"(?:our|my) (?:\w+ ){{0,2}}{_JOB},?", r"(?:technician|lineman|installer|vendor|colleague|teammate),?")
_AT_WORK = _before(
    rf"(?<!their )(?<!\d ){_JOB},?|(?!it['’]){_DEPARTMENT}['’]s",
    r"cc:?|ping(?:ed|ing)?|per|thanks?(?: to| you)?,?|loop(?:ed|ing)? in|dispatch(?:ed|ing)",
    r"(?:assign|reassign|escalat|hand|pass|forward|transferr?|delegat)(?:e|ed|ing)? (?:\w+ ){0,4}to",
    r"(?:handled|fixed|done|approved|checked|covered|owned) by|cover(?:ing)? for|(?:over|handover) (?:to|from)",
)
_WORKS_IN = _after(
    rf"(?: (?:from|in|at|of|on) | ?\()(?:the |our )?(?:[\w-]+ )?{_DEPARTMENT}\b(?: team| dept| side)?\)?",
    rf"(?:, (?:the|our) | ?\((?:the |our )?)(?:[\w-]+ ){{0,2}}{_JOB}\b[),]?",
    r"(?-i: from (?:the )?[A-Z]{2,5}\b)",
)
_DOES_OUR_WORK = _after(
    r"(?: is|['’]s| will be) (?:on (?:it|this|leave|duty|shift)|looking into|handling|covering|investigating|ooo)\b",
    r" (?:will|can|to) (?:visit|handle|cover|investigate|look into|take (?:this|it|over|a look))",
    r",? (?:can|could|will|would) (?:you|u)\b|, (?:please|pls)\b",
)
_HAS_TROUBLE = _after(r" (?:can(?:not|['’]?t)|is (?:unable|locked)|has no|needs)\b|['’]s\b|:")
_COMES_FROM = _after(
    r" from (?!yesterday|today|earlier|before|last|this|home|morning|\d)(?:the )?",
    r" (?:at|of|in) (?=(?-i:[A-Z]))| ?\((?=(?-i:[A-Z][a-z]))",
)
_OF_A_COMPANY = re.compile(r"(?: \w+)? (?:from|at|of|over at|with) (?:the )?|(?: \w+)? ?[(@/] ?|, ", re.IGNORECASE)
_SOMEONE_OF_THEIRS = re.compile(r"['’]s (?:neighbou?r|friend|colleague|co-?worker|landlord|tenant)\b", re.IGNORECASE)
_SAME_AGAIN = re.compile(r"[ ,/(*_]{1,4}")
LISTED = re.compile(
    r"(?:['’]s)?[ )*_]{0,3}(?:,? ?(?:and|or|nor|&|\+|,|/))(?: also| so is| so does)? ?[*_]{0,2}", re.IGNORECASE
)
"""What stands between two names in a list."""


def parts_of(text: str, found: Sequence[Mention], places: Sequence[str]) -> dict[Mention, Part]:
    """`places` are where the customers who may be meant live: "Asha from Pune" is no stranger if ours is."""
    parts: dict[Mention, Part] = {}
    for index, one in enumerate(found):
        previous, following = found[index - 1] if index else None, next(iter(found[index + 1 :]), None)
        parts[one] = _part(text, one, following, places)
        if previous and parts[one] is Part.SUBJECT and parts[previous] in (Part.DENIED, Part.COMPARED):
            gap = text[previous.end : one.start]
            restates = _SAME_AGAIN.fullmatch(gap) and "(" in gap and set(one.keys) & set(previous.keys)
            if restates or (LISTED.fullmatch(gap) and "," not in gap):
                parts[one] = parts[previous]
    return parts


def _part(text: str, one: Mention, following: Mention | None, places: Sequence[str]) -> Part:
    before, after = text[max(0, one.start - 60) : one.start], text[one.end : one.end + 80]
    if _DENIED.search(before) or _WAS_WRONG.match(after):
        return Part.DENIED
    if _COMPARED.search(before):
        return Part.COMPARED
    if one.by < By.NAME or all(bearer.is_company for bearer in one.bearers):
        return Part.SUBJECT
    if _OURS.search(before):
        return Part.COLLEAGUE
    if any(bearer.is_contact for bearer in one.bearers) and one.by is By.NAME:
        return Part.SUBJECT  # "their engineer Asha Nair" speaks for them
    if _RELATED.search(before):
        return Part.BYSTANDER
    if _SOMEONE_OF_THEIRS.match(after):
        return Part.DOUBTFUL
    return Part.SUBJECT if one.by is By.NAME else _part_of_first_name(text, one, following, places)


def _part_of_first_name(text: str, one: Mention, following: Mention | None, places: Sequence[str]) -> Part:
    before, after = text[max(0, one.start - 60) : one.start], text[one.end : one.end + 80]
    at_company = following and any(bearer.is_company for bearer in following.bearers)
    if following and at_company and _OF_A_COMPANY.fullmatch(text, one.end, following.start):
        return Part.BYSTANDER
    origin = _COMES_FROM.match(after)
    if origin and any(fold(after[origin.end() :]).startswith(fold(place)) for place in places if place):
        return Part.SUBJECT
    if work := _WORKS_IN.match(after):
        # On an IT desk, "Asha from finance can't print" is the customer.
        return Part.DOUBTFUL if _HAS_TROUBLE.match(after, work.end()) else Part.COLLEAGUE
    if _AT_WORK.search(before) or _DOES_OUR_WORK.match(after):
        return Part.COLLEAGUE
    return Part.DOUBTFUL if origin else Part.SUBJECT


_NEXT_WORD = re.compile(rf" ((?:[A-Za-z]\. )?(?:[ODod]['’])?{WORD.pattern}(?:-{WORD.pattern})?)")
_LAST_WORD = re.compile(rf"(?<![\w'’@./-])({WORD.pattern}) \Z")
_AFTER_A_NAME = re.compile(rf"{names.SPEAKS.pattern}|['’]s\b|[*_]{{0,2}}:| - |\W*\Z", re.IGNORECASE)
_PARTICLES = frozenset({"ka", "ki", "ke", "ko", "ne", "se", "ku", "gari", "bhai", "anna", "san"})


def longer_name(text: str, one: Mention, places: Sequence[str]) -> str:
    """The whole name, where the mention is part of one that we don't know: "asha rao", though ours is Asha Nair."""
    if one.by < By.NAME or all(bearer.is_company for bearer in one.bearers):
        return _longer_company(text, one) if one.by is By.FIRST_NAME else ""
    start, end = one.start, one.end
    own = {fold(word) for bearer in one.bearers for word in WORD.findall(bearer.name)}
    own |= {word[0] for word in own} | {fold(word) for place in places for word in WORD.findall(place)}
    for _ in range(2):
        word = _NEXT_WORD.match(text, end)
        if (
            word
            and fold(word[1]) not in own
            and _continues_a_name(text, word, is_whole=one.by is By.NAME or end > one.end)
        ):
            end = word.end()
    word = _LAST_WORD.search(text, max(0, start - 40), start)
    if word and fold(word[1]) not in own and _begins_a_name(word[1], is_whole=one.by is By.NAME):
        start = word.start()
    return as_written(text[start:end]) if (start, end) != (one.start, one.end) else ""


def unknown_name(text: str) -> str:
    """The full name of a person, in a text that names nobody whom we know."""
    label = names.label(text)
    if len(label.split()) > 1 and (label.istitle() or lexicon().is_given(fold(label.split()[0]))):
        return as_written(text[text.find(label.split()[0]) : text.find(label.split()[-1]) + len(label.split()[-1])])
    for first in WORD.finditer(text[:300]):
        second = _NEXT_WORD.match(text, first.end())
        if second and _begins_a_name(first[0], is_whole=True) and _continues_a_name(text, second, is_whole=False):
            named = Mention(first.start(), second.end(), By.FIRST_NAME, ())
            before = text[max(0, first.start() - 60) : first.start()]
            is_aside = any(cue.search(before) for cue in (_DENIED, _COMPARED, _OURS, _RELATED))
            if not is_aside and _part_of_first_name(text, named, None, ()) is not Part.COLLEAGUE:
                return as_written(text[named.start : named.end])
    return ""


def as_written(name: str) -> str:
    """As it would stand in the directory."""
    return (
        name.title()
        if name.islower() or name.isupper()
        else " ".join(word[0].upper() + word[1:] for word in name.split())
    )


def _continues_a_name(text: str, word: re.Match[str], *, is_whole: bool) -> bool:
    """After a whole name it takes a listed one; after a first name, anything that isn't plain English will do."""
    known, typed = lexicon(), word[1]
    folded, ends_name = fold(WORD.findall(typed)[-1]), _AFTER_A_NAME.match(text, word.end())
    if folded in TITLES or folded in _PARTICLES or names.SPEAKS.match(text, word.start()):
        return False
    if len(typed) == 1:
        return not is_whole and (bool(ends_name) or typed not in "aIuxnkr")
    if names.is_ordinary(folded):
        return (
            known.is_name(folded)
            and bool(ends_name)
            and (typed.istitle() or bool(ends_name and ends_name[0].strip(" .!?")))
        )
    if known.is_name(folded):
        return bool(ends_name) or typed.istitle() or not known.is_word(folded) or not is_whole
    if is_whole or " " in typed:
        return False
    return typed.istitle() or (not known.is_word(folded) and (bool(ends_name) or _sounds_like_a_name(typed)))


def _sounds_like_a_name(word: str) -> bool:
    """Unlike "pppoe", "vpn" and "OLT"."""
    return word.islower() and len(word) > 4 and not re.search(r"[^aeiouyh]{3}", word)


def _begins_a_name(word: str, *, is_whole: bool) -> bool:
    known, folded = lexicon(), fold(word)
    if names.is_ordinary(word) or len(word) < 3:
        return False
    if known.is_given(folded):
        return word.istitle() or not known.is_word(folded) or folded in known.everyday_given
    return not is_whole and not known.is_word(folded) and (word.istitle() or known.is_name(folded))


def _longer_company(text: str, one: Mention) -> str:
    """ "Northgate Logistics says…" is not our Northgate Health, but "Northgate SSO is down" may well be."""
    more = re.compile(r"(?: [A-Z][a-z]{2,}){1,3}").match(text, one.end)
    heads = more and not any(map(str.isalnum, text[: one.start])) and text[more.end() : more.end() + 1] == ":"
    is_name = more and (heads or names.SPEAKS.match(text, more.end())) and not names.is_ordinary(more[0].split()[-1])
    return as_written(text[one.start : more.end()]) if more and is_name else ""
