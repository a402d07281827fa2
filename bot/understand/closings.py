"""Whether a ticket's closing words say what was done. Only those become a fix, in Slack or in an import."""

import re
from enum import StrEnum


class Closing(StrEnum):
    FIX = "fix"
    FIELD_VISIT = "field_visit"
    NO_RESPONSE = "no_response"
    DUPLICATE = "duplicate"
    NOT_FIXED = "not_fixed"
    NOTHING_SAID = "nothing_said"


_VISIT = r"(?:field|site|home|tech(?:nician)?|engineer) visit\w*|truck roll"
_STOCK_PHRASES = {
    Closing.FIELD_VISIT: re.compile(
        rf"{_VISIT}|(?:sent|dispatched|assigned)(?: an?| the| to)? (?:field )?(?:tech(?:nician)?|engineer|team)\b"
        r"|(?:tech(?:nician)?|engineer) (?:was )?(?:sent|dispatched|visited|assigned)"
    ),
    Closing.NO_RESPONSE: re.compile(
        r"\bno (?:further )?(?:response|reply|answer)|\b(?:not|never|didn'?t|hasn'?t|haven'?t) "
        r"(?:respond|repl|answer|hear|reachable|pick)\w*|\b(?:unreachable|unresponsive|inactivity|rnr)\b"
    ),
    Closing.DUPLICATE: re.compile(
        r"\b(?:duplicate|dupe?)(?: (?:of|ticket|request)\b|\W*$)|\bmerged (?:in|into|with)\b"
    ),
    Closing.NOT_FIXED: re.compile(
        r"\b(?:won'?t (?:fix|do)|not (?:yet )?(?:fixed|resolved|solved)|(?:didn'?t|did not) (?:work|help)|unresolved"
        r"|in progress|on hold|awaiting)\b|^\W*(?:escalated|forwarded|transferred|waiting|investigating|pending\W*$)"
    ),
    Closing.NOTHING_SAID: re.compile(
        r"\b(?:(?:can'?t|cannot|could not|unable to) reproduce|no (?:fault|issues?) found"
        r"|no action|works as (?:designed|expected|intended)|by itself|on its own|self[- ]resolved"
        r"|known error|(?:hard|soft)ware failure|within sla|sla violated|by caller|reply to this e-?mail)\b"
    ),
}
# Words that close a ticket, or are polite about it, without saying anything of the remedy.
_EMPTY_WORDS = frozenset(
    """
    a about after again agent all already am an and answered any anything are as assistance attempts auto
    automatically back be because been being best booked but by call called calls can cancelled canceled case cheers
    client close closed closing closure complaint complete completed confirm confirmed confirming confirms contact
    contacting cust customer cx day days dear declined do don't done due else escalated everything feel fine fix fixed
    follow for free from further glad go going good great had happy has have he hear hello help hesitate hi hours i
    i'll i'm if in invalid is issue issues it it's its just kind know let letting lot mark marked marking me more much
    my n na need needed new nice nil no none not now of ok okay on open other our out pending per permanently please
    problem query questions reach reaching regards reopen request required resolution resolved resolving same
    scheduled she since so solved sorted spam status step successfully support tbd team test thank thanks that that's
    the there they this thx three ticket times to today tried try trying twice two unresolved up us user very was we
    we'll we're we've weeks welcome well will with worked working works yes you you're your
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\s.,;:!?()\[\]/\"*_#–—-]+")
# One word is a status or a category, in any language ("Listo", "Network"), unless it is something done ("Rebooted").
_LABEL = re.compile(r"\W*(?!re(?:set|boot|start|fund))[a-zà-ÿ]+(?<!ed)\W*")
_REFERENCE = re.compile(r"\b[a-z]{1,6}-?\d{2,}\b")


def closing(text: str, *, least_words: int = 1) -> Closing:
    """What kind of ending the text describes. A fix has `least_words` that are more than a status or a courtesy."""
    said = text.casefold().replace("’", "'")
    if re.match(rf"\W*(?:{_VISIT})", said):
        return Closing.FIELD_VISIT
    for kind, phrase in _STOCK_PHRASES.items():
        # "No response from the router, so replaced its adapter" says more than the stock phrase, and is a fix.
        if phrase.search(said) and _telling_words(_REFERENCE.sub(" ", phrase.sub(" ", said))) < 3:
            return kind
    return Closing.FIX if _telling_words(said) >= least_words and not _LABEL.fullmatch(said) else Closing.NOTHING_SAID


def _telling_words(said: str) -> int:
    return sum(word not in _EMPTY_WORDS and any(map(str.isalpha, word)) for word in _WORD.findall(said))
