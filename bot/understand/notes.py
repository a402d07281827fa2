"""Promises and standing preferences in what an agent writes. A person confirms each, so a miss only costs a form."""

import re
from datetime import datetime

from bot.understand import cues, dates
from memory.ledger.preferences import style_of
from memory.values import Style
from memory.values.sentences import sentences
from memory.values.understanding import Noted

MOST_NOTED = 3
LONGEST = 500

_CLAUSE_START = re.compile(r"[,:(]\s*|\s[-–—]\s|\b(?:and|so|but|then)\b", re.IGNORECASE)
_CUSTOMER = r"(?:the )?(?:customer|cust|cx|client|user)"
_WHOM = rf"(?:her|him|them|{_CUSTOMER}|(?-i:(?!I\b)[A-Z][a-z]+\.?(?: [A-Z][a-z]+){{0,2}}))"
_NAMED = r"(?!(?:me|us|you|noc|l[23]|billing|team)\b)[a-z]{3,}(?= (?:that )?(?:we|i)\b)"
_TOLD = re.compile(
    rf"\b(?:(?P<promised>promised|committed|guaranteed|gave {_WHOM} (?:my|our) word|owe(?= {_WHOM}\b)|"
    rf"agreed(?= to (?:refund|credit|waive|reimburse|compensate)))(?: (?:to )?{_WHOM}\b)?|"
    rf"(?:told|assured|informed|confirmed (?:to|with)|said to) (?:{_WHOM}\b|{_NAMED})|"
    rf"let {_WHOM} know|said)[:,]? (?:that )?",
    re.IGNORECASE,
)
_OUR_SIDE = re.compile(
    r"\W*(?:(?:i|we)(?:'ve)?\b\s*)?(?:(?:have|had|has|also|just|already|now|ok|okay|fyi)\s+)*", re.IGNORECASE
)
_WILL = re.compile(r"(?:'ll|'d|\b(?:will|would|shall)|(?:'re|'m|\b(?:are|am|is)) going to) ", re.IGNORECASE)
_US = re.compile(r"(?:i|we)?", re.IGNORECASE)
_THEM = re.compile(rf"\b(?:s?he|they|you|{_CUSTOMER}|(?:his|her|their) (?:son|daughter|wife|husband))$", re.IGNORECASE)
_RECEIVES = re.compile(r"(?:get|receive|hear|be (?:refunded|credited|called|contacted))\b", re.IGNORECASE)
_DENIED = re.compile(
    r"(?:\w+ )?(?:not|never|no|nothing)\b|(?:be )?unable|(?:have|need|like) to|already|\w{2,}[^e\W]ed\b", re.IGNORECASE
)
_HEDGED = re.compile(
    r"\b(?:if|unless|maybe|perhaps|probably|might|hope\w*|think\w*|guess|whether|not|no|never|nobody|\w+n't|"
    r"says?|said|claims?|told (?:me|us)|asks?|asked|wants?|expects?|promised)\b",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(r"\b(?:is|was|has|not|never|missing|still|\w+n't)\b", re.IGNORECASE)
_MONEY = re.compile(r"\b(?:refund|credit|waive|discount|reimburs|compensat)\w*", re.IGNORECASE)
_SERVICE = re.compile(
    r"\b(?:call(?:ed)?|callback|ring|get back|follow up|visit|technician|engineer|replace\w*|send|sent|e-?mail|"
    r"dispatch\w*|deliver\w*|install\w*|revers\w*|update (?:her|him|them|the customer))\b",
    re.IGNORECASE,
)
_SHORTHAND = re.compile(
    r"(?:refund|credit|callback|replacement|visit) (?:of \S+(?: \d+)? )?(?:by|in|within) ", re.IGNORECASE
)
_PASSIVE = re.compile(
    r"^\W*(?:an? )?(?P<what>(?:[\w%₹.]+ ){0,3}(?:refund|credit|call ?back|replacement|visit|discount|waiver)) "
    r"promised(?: for| (?=by ))(?P<when>.*)",
    re.IGNORECASE,
)
_NO_APOSTROPHE = re.compile(
    r"\b(we|i)ll (?=refund|credit|waive|call|send|replace|revert|get back|fix|check|e-?mail)", re.IGNORECASE
)
_NOT_THE_CUSTOMER = re.compile(rf"\b(?:you|noc|l[23]|vendor)\b|{cues.TEAMMATE}", re.IGNORECASE)

_PREFERS = re.compile(
    r"\b(?:prefers|(?:would|always) (?:prefer|wants?)|(?<=they )prefer|likes|(?:only )?(?:speaks|understands)|"
    r"(?:is |'s )?(?:not (?:very )?|non[ -])technical|(?:is )?(?:more |only )?comfortable (?:only )?in|"
    r"(?:wants|needs|asked for)(?= (?:\w+ ){0,3}(?:instructions|steps|words|replies|explanations)\b))",
    re.IGNORECASE,
)
_SPEAK = re.compile(
    r"\W*(?:(?:please|pls|always|note)\W+)*"
    r"(?P<words>(?:speak|talk|write|reply) (?:to|with) (?:her|him|them) in \w+|"
    r"keep it \w+ (?:with|for) (?:her|him|them))",
    re.IGNORECASE,
)
_ABOUT_THEM = re.compile(
    rf"\W*(?:(?:btw|fyi|note|also|that)\s+)*(?:s?he|they|{_WHOM})?(?:'s)?\s*(?:also |really )?", re.IGNORECASE
)
_CONTACT = re.compile(
    r"\b(?:calls?|called|phone|whatsapp|e-?mails?|sms|texts?|messages?|chat|writing|mornings?|afternoons?|evenings?|"
    r"weekends?|instructions|steps|(?:after|before) \d+)\b",
    re.IGNORECASE,
)


def promises_in(text: str, said: datetime) -> list[Noted]:
    """What the team undertook: nothing asked, denied or hoped for, nor what the customer says they will do."""
    found = []
    for sentence in _statements(_NO_APOSTROPHE.sub(r"\1'll ", text[:4000])):
        passive = _PASSIVE.match(sentence)
        is_dated = passive and dates.find(passive["when"], said)  # not "the refund promised for June never came"
        relayed = f"{passive['what']} {passive['when']}" if passive and is_dated else _relayed(sentence)
        words = _own_intention(sentence) if relayed is None else relayed
        if relayed is None and not (dates.find(words, said) or _MONEY.search(words)):
            continue
        parts = re.split(r",? and (?:an? )?", words)
        for part in parts if all(dates.find(part, said) for part in parts) else [words]:
            deadline = dates.find(part, said)
            # "Tomorrow" would be wrong by the time anyone reads it.
            undated = f"{part[: deadline.start].rstrip(' ,')} {part[deadline.end :]}" if deadline else part
            if tidied := _tidy(undated):
                found.append(Noted(tidied, deadline.due if deadline else None))
    return list(dict.fromkeys(found))[:MOST_NOTED]


def preferences_in(text: str) -> list[Noted]:
    """How the customer likes to be spoken to or reached. "She prefers a refund" is about today, and isn't one."""
    found = []
    for sentence in _statements(text):
        if (advice := _SPEAK.match(sentence)) and style_of(advice["words"]) != Style():
            found.append(Noted(_tidy(advice["words"])))
        elif (verb := _PREFERS.search(sentence)) and _ABOUT_THEM.fullmatch(_clause_before(sentence, verb.start())):
            words = re.split(r", (?!not )|\s(?:but|so|because)\s", sentence[verb.start() :])[0]
            if style_of(words) != Style() or _CONTACT.search(words):
                found.append(Noted(_tidy(re.sub(r"^(?:is|'s) ", "", words))))
    return list(dict.fromkeys(found))[:MOST_NOTED]


def _statements(text: str) -> list[str]:
    said = (" ".join(part.split()) for one in sentences(text[:4000].replace("’", "'")) for part in one.split("; "))
    return [one for one in said if one and not cues.asks(one)]


def _relayed(sentence: str) -> str | None:
    """What follows "told her": empty where that is no promise of ours, and None where nobody was told anything."""
    told = _TOLD.search(sentence)
    if told is None:
        return None
    if not _OUR_SIDE.fullmatch(_clause_before(sentence, told.start())):
        return ""
    rest = sentence[told.end() :]
    is_advice = not told["promised"] and re.match(r"(?:not )?to ", rest)
    if will := _WILL.search(rest):
        subject = _clause_before(rest, will.start()).strip()
        if is_advice and not re.fullmatch(r"(?:that )?(?:i|we)", subject, re.IGNORECASE):
            return ""
        if not told["promised"] or will.start() < 30:
            return _undertaking(subject, will[0], rest[will.end() :])
    is_adjective = told[0].strip() == told["promised"] and not re.match(r"(?:to|an?|Rs)\b|[\d₹$]", rest)
    if told["promised"] and not (_DENIED.match(rest) or (is_adjective and _COMPLAINT.search(rest))):
        return re.sub(r"^(?:to )?(?:an? )?", "", rest, flags=re.IGNORECASE)
    if _SHORTHAND.match(rest := re.sub(r"^of an? ", "", rest)):
        return rest
    return re.sub(r"^to expect (?:an? )?", "", rest) if rest.startswith("to expect ") else ""


def _own_intention(sentence: str) -> str:
    """ "We'll refund it" counts without "told her"; "I'll check after lunch" doesn't."""
    will = _WILL.search(sentence)
    if will is None or will[0].casefold() in ("'d ", "would "):
        return ""
    subject, action = _clause_before(sentence, will.start()).strip(), sentence[will.end() :]
    if not subject and re.search(rf"\b(?:s?he|they|{_CUSTOMER})\b", sentence[: will.start()], re.IGNORECASE):
        subject = "they"  # "she called and will send the photos"
    is_hedged = _HEDGED.search(subject) or re.search(r"\b(?:if|unless|maybe)\b", sentence, re.IGNORECASE)
    is_ours = _US.fullmatch(subject) or _MONEY.search(subject) or _SERVICE.search(subject) or _RECEIVES.match(action)
    words = _undertaking(subject, will[0], action)
    is_for_them = (_MONEY.search(words) or _SERVICE.search(words)) and not _NOT_THE_CUSTOMER.search(words)
    return words if is_ours and is_for_them and not is_hedged else ""


def _undertaking(subject: str, will: str, action: str) -> str:
    if _DENIED.match(action) or re.search(r"\b(?:not|no|never|nobody|\w+n't)\b", subject, re.IGNORECASE):
        return ""
    if _THEM.search(subject):
        return re.sub(r"^(?:get|receive) (?:an? )?", "", action) if _RECEIVES.match(action) else ""
    if _US.fullmatch(subject) or re.search(r"\b(?:i|we)$", subject, re.IGNORECASE):
        return f"{action}, {subject.rpartition(' ')[0]}" if subject.casefold().startswith("if ") else action
    return f"{subject}{will if will[0] == chr(39) else ' ' + will}{action}"


def _clause_before(sentence: str, end: int) -> str:
    return str(_CLAUSE_START.split(sentence[:end])[-1])


def _tidy(words: str) -> str:
    words = re.sub(r" (?=[,.])", "", " ".join(words.split())).strip(" .,;!\"'")[:LONGEST]
    return words[:1].upper() + words[1:] if any(map(str.isalnum, words)) else ""
