"""Whether a later decision replaces an earlier one, by their words alone. In doubt, both stand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from memory.migrations.decisions_1_0.choices import deciding_sentence, without_reason
from memory.migrations.decisions_1_0.words import key_words, use_of

Words = frozenset[str]

_SYNONYMS = {"db": "databas", "deployment": "deploy", "host": "deploy", "prod": "production", "postgresql": "postgr"}
_SYNONYMS |= {"migration": "migrat", "storag": "stor", "retri": "retry", "max": "maximum", "postgre": "postgr"}
_EMPTY = frozenset(
    key_words(
        """about actually agree agreed any anymore are back both but can choice choose chose chosen could date decide
        decided decision default did does down final finally forward fyi go going here how if instead let ll longer main
        make more new no not of off on one only option over pick picked plan platform project provider re rather really
        s scratch select selected service should some target team teammate than there these those time today tool up
        update us value ve vendor very what when where who why will would yes yesterday app application m d t"""
    )
)
_A_ROLE = frozenset(key_words("platform provider vendor target"))
_A_PRODUCT = frozenset(key_words("app service"))

_LEAD_IN = re.compile(
    r"^(?P<before>.*?)\b(?:(?:decided|agreed)(?: that| to| (?=not|on|against|the|our))|opted (?=for)|"
    r"plan is(?: now)? to|ended up|(?:decision(?: made| taken)?|decided|agreed|final call|change of plans?|"
    r"changed (?:our|my) minds?|config|configuration|setting)(?: ?[:—–-]| is to| was to))"
    r"|^(?P<start>.*?)\b(?:let's|(?:we|i)(?:'ll|'ve|'re|'m| will| have| are| am)?) ",
    re.IGNORECASE,
)
_PADDING = re.compile(
    r"^(?:\W|(?:ok|okay|so|and|then|also|just|finally|now|already|all|(?:we|i)(?:'\w+)?|will|have|are|going to|"
    r"from now on|going forward|update|fyi)\b)+",
    re.IGNORECASE,
)
_UNTIL = r"(?= (?:to|for|as|with|and|but|we|in favou?r)\b|[,;]|\.?$)"
_DROPPED = [
    re.compile(
        rf"\b(?:instead of|rather than|in place of|replacing(?!.* with )|(?<=, )not) (?P<old>.+?){_UNTIL}",
        re.IGNORECASE,
    ),
    re.compile(rf"\b(?:away )?from (?P<old>.+?)(?= to\b)|(?<= )from (?P<last>\S+(?: \S+)?){_UNTIL}", re.IGNORECASE),
]
_REPLACED = re.compile(r"^(?:replac|dropp?|swapp?)\w* (?P<old>.+?) (?:with|for|in favou?r of) ", re.IGNORECASE)
_NEGATED = re.compile(r"^(?:not to|not|no longer|won't|against|never|stop) |^(?=drop)", re.IGNORECASE)
_SWITCHED = re.compile(r"^(?:turn\w* (?P<turned>on|off)|(?P<verb>en|dis)abl\w+) (?P<matter>.+)", re.IGNORECASE)
_CHOSEN = re.compile(
    r"^(?:us(?:e|ing)|(?:go|going|went|stick\w*|stay\w*) (?:back )?(?:with|on|to)|cho[os]+(?:en?|ing)|pick\w*|"
    r"select\w*|adopt\w*|(?:switch|mov|migrat|revert)\w* +(?:back |over )?to|(?:settled )?on|for|drop\w*)"
    r" (?P<choice>.+)",
    re.IGNORECASE,
)
_SET = re.compile(
    r"^(?:set|chang|switch|mov|migrat|rais|lower|increas|decreas|reduc|bump|pin|cap|configur|upgrad|downgrad|revert|"
    r"postpon|push|reschedul)(?:e|ed|ing|ned|ped)? (?P<matter>.+?) +(?:to|at|until) (?P<choice>.+)",
    re.IGNORECASE,
)
_IS = re.compile(
    r"^(?P<matter>.+?)(?: (?:is|are|was|will be|has been)(?: now)?(?: \w+ (?:to|at))? | moves to | ?= ?|: )"
    r"(?P<choice>.+)",
    re.IGNORECASE,
)
_DONE = re.compile(
    r"^(?P<matter>.+?) (?P<how>on|onto|to|at|in|with|using|via|through|by|every|for(?= \d)) (?P<choice>.+)",
    re.IGNORECASE,
)
_FIRST = re.compile(r"^(?P<verb>\w+) (?P<choice>.+) first$", re.IGNORECASE)
_VERSION = re.compile(r"^(?P<matter>.+) v?(?P<choice>\d+(?:\.\d+)+)(?: instead)?$", re.IGNORECASE)
_GIVEN_UP = re.compile(r"\bno longer \w+ (?:(?:to|on|with) )?(?P<old>[^,;]+)", re.IGNORECASE)
_SUPERSEDED = re.compile(
    r"\b(?:this|that|it|which) (?:replaces|supersedes|overrides) (?P<old>[^,;]+?)(?=[,;]|\.?$|\. )", re.IGNORECASE
)
_STAGE = r"(?:staging|production|prod|dev|test|qa|uat)\b"
_ENVIRONMENT = re.compile(rf"(?<= in ){_STAGE}", re.IGNORECASE)
_FAULTED = re.compile(r"(?P<old>(?:\S+ ){1,3}?)(?:(?:is|was|are|were|got) (?:out|too)|\w+n't|failed)\b", re.IGNORECASE)
# "Terraform for the deployment" may be how and not where, so only a stated change compares it with a place.
_A_TOOL = re.compile(r" for (?:the |our )?deploy(?:ment)?s?$", re.IGNORECASE)
# "Razorpay for payments, UPI matters most": a comma and two more words begin a remark.
_REMARK = re.compile(r"(?<=\S), (?!(?:for|as|on|in|to|with|we|the team) )\S+ \S.*", re.IGNORECASE)
_PURPOSE = re.compile(r" (?:for(?! \d| now)|as|to|on|in) ", re.IGNORECASE)
_HOW = {"with": "means", "using": "means", "via": "means", "through": "means", "by": "means", "in": "region"}
# A thing is deployed in one place, but "talk to X" and "talk to Y" can both be so.
_ONE_WAY = re.compile(r"^(?:deploy|host|run|stor|keep|build|writ|serv|bill|pay|track|manag|log)", re.IGNORECASE)
_TIME = re.compile(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|jan(?:uary)?|feb(?:ruary)?|march|april|may|june|july|"
    r"aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|\d+(?::\d\d)? ?[ap]m|\d+:\d\d|"
    r"\d{4}-\d\d-\d\d|(?:mid)?nights?|noon|mornings?|weekends?|tomorrow|next (?:week|month)|q[1-4])\b",
    re.IGNORECASE,
)
_AMOUNT = re.compile(
    r"^\W*(?:(?:\w+ of )?\d|(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve)\b)", re.IGNORECASE
)
_CHANGE = re.compile(
    r"\b(?:switch|chang|mov(?:e|ing)|migrat(?:e|ing)|postpon|reschedul|revert|instead|now\b)", re.IGNORECASE
)
_REVERSAL = re.compile(r"\b(?:instead|change of plan|changed our mind|scratch that|after all|no longer)", re.IGNORECASE)
_ADDITION = re.compile(r"\b(?:also|as well|in addition|additionally|too\W*$)", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """A decision taken apart: "we switched the `matter` from `dropped` to `choice` because `blamed` is slow".

    `facet` tells where from when and how many, and `use` is what the chosen product is for. Either may be empty.
    """

    matter: Words
    choice: Words
    dropped: Words
    blamed: Words
    facet: str
    use: str
    exclusive: bool
    changes: bool
    reverses: bool
    adds: bool

    @cached_property
    def words(self) -> Words:
        return self.matter | self.choice | self.dropped | telling_words(self.use)


def telling_words(text: str) -> Words:
    """The stems that say what a text is about, and not that it is a decision or a question."""
    text = re.sub(r"\broll(?:ed|ing|s)?[ -]?outs?\b", "rollout", text, flags=re.IGNORECASE)
    text = re.sub(r"\b(?:cut[ -]over|go-live)\b", "cutover", text, flags=re.IGNORECASE)
    return frozenset(_SYNONYMS.get(word, word) for word in key_words(text)) - _EMPTY


@lru_cache(maxsize=16_384)
def read(text: str) -> Reading:
    sentence = re.sub(r"[*`]", "", deciding_sentence(text))
    lead_in = _LEAD_IN.match(sentence)
    before, rest = (
        (lead_in["before"] or lead_in["start"] or "", sentence[lead_in.end() :]) if lead_in else ("", sentence)
    )
    head = without_reason(rest)
    blamed = telling_words(" ".join(rest[len(head) :].split()[1:4]).replace("'s", "")) - telling_words(head)
    body, dropped = _take_dropped(_PADDING.sub("", head).strip(" .!"))
    if not dropped and (given_up := _GIVEN_UP.search(before)):
        dropped = given_up["old"]
    if not dropped and (superseded := _SUPERSEDED.search(text[:4000])):
        dropped = superseded["old"]
    if faulted := _FAULTED.match(before):
        blamed |= telling_words(faulted["old"])
    body = re.sub(r" over (?-i:[A-Z])\S*", "", body)
    negated = _NEGATED.match(body)
    matter, choice, facet, exclusive = _take_apart(body[negated.end() :] if negated else body)
    if re.fullmatch(r"\W*(?:(?:for|on|re|about|regarding) [^,:]+[,:]|(?:[^\s,:]+ ?){1,3}:)\s*", before, re.IGNORECASE):
        matter += f" {before}"
    chosen = frozenset([choice]) if choice in ("on", "off") else _name(choice)
    if re.fullmatch(_STAGE, choice, re.IGNORECASE):
        facet = "stage"
    reverses = bool(_REVERSAL.search(f"{sentence} {text}"))
    return Reading(
        telling_words(matter) or _A_ROLE.intersection(key_words(matter)),
        frozenset() if negated else chosen,
        _name(dropped) | (chosen if negated else frozenset()),
        blamed,
        "time" if _TIME.search(choice) else "amount" if _AMOUNT.match(choice) else facet,
        "" if negated else use_of(choice),
        exclusive,
        changes=bool(dropped or negated or faulted or reverses or _CHANGE.search(before + head)),
        reverses=reverses and not dropped,
        adds=bool(_ADDITION.search(head) or re.search(r"\balso\b", before)) and not dropped,
    )


def replaced(later: Reading, earlier: Sequence[Reading]) -> list[int]:
    """Which of the `earlier` decisions, by position, the `later` one replaces."""
    surely = [index for index, one in enumerate(earlier) if _surely_replaces(later, one)]
    if surely or not later.changes:
        return surely
    # "The database is now X" can only mean the billing database if no other was decided on.
    likely = [index for index, one in enumerate(earlier) if _may_replace(later, one)]
    return likely if len({earlier[index].matter for index in likely}) == 1 else []


def in_place_of(later: Reading, earlier: Reading) -> Reading:
    """ "Replaced Stripe with Adyen" is about payments if the choice of Stripe was, and the next change may say so."""
    if not later.matter < earlier.matter:
        return later
    return replace(later, matter=earlier.matter, facet=later.facet or earlier.facet)


def goes_back_to(later: Reading, earlier: Reading) -> bool:
    """ "We switched back to Stripe" is about whatever Stripe was once chosen for."""
    return later.changes and later.matter <= earlier.matter and _names(later.choice, earlier.choice)


def is_bare_change(later: Reading, earlier: Reading) -> bool:
    """ "Switched to X" names no matter. Where there is only one earlier decision, it is about that."""
    return later.changes and not (later.matter or later.dropped) and _differs(later, earlier)


def _surely_replaces(later: Reading, earlier: Reading) -> bool:
    if not (later.matter or earlier.matter or later.dropped) and _are_rivals(later, earlier):
        return _differs(later, earlier)
    if not (later.matter and later.matter == earlier.matter) or later.dropped or not earlier.choice:
        return _contradicts(later, earlier) and later.matter == earlier.matter
    is_single = later.exclusive or later.changes or later.facet in ("time", "amount")
    return is_single and _differs(later, earlier)


def _may_replace(later: Reading, earlier: Reading) -> bool:
    narrower, wider = later.matter > earlier.matter, later.matter < earlier.matter
    if _contradicts(later, earlier):
        return wider or narrower
    if not _differs(later, earlier) or (later.dropped and later.matter != earlier.matter):
        return False
    if not later.matter:
        return bool(later.blamed & earlier.choice) or _are_rivals(later, earlier)
    if not earlier.matter:
        return _are_rivals(later, earlier) and later.matter == telling_words(later.use)
    return wider or later.matter == earlier.matter or (narrower and later.reverses)


def _are_rivals(later: Reading, earlier: Reading) -> bool:
    """A project has one host or one database until it says otherwise, but often several languages."""
    return later.use == earlier.use and later.use not in ("", "language")


def _contradicts(later: Reading, earlier: Reading) -> bool:
    """One drops by name what the other chose."""
    if not earlier.choice:
        return _names(later.choice, earlier.dropped)
    return _names(later.dropped, earlier.choice)


def _names(one: Words, other: Words) -> bool:
    return bool(one and other) and (one <= other or other <= one)


def _differs(later: Reading, earlier: Reading) -> bool:
    """Both answer the same kind of question, and differently. Saying it again, or in more detail, replaces nothing."""
    facets = {"" if facet == "tool" and later.changes else facet for facet in (later.facet, earlier.facet)}
    comparable = len(facets) == 1 or ("" in facets and not facets & {"time", "amount", "switch", "stage"})
    if later.use and earlier.use and later.use != earlier.use and not later.changes:
        return False  # Python for the backend, and Postgres for the backend
    return (
        comparable
        and bool(later.choice and earlier.choice)
        and not later.adds
        and not _names(later.choice, earlier.choice)
    )


def _name(choice: str) -> Words:
    """ "The app" tells nothing, but "App Service" is a name."""
    return telling_words(choice) | _A_PRODUCT.intersection(key_words(" ".join(re.findall(r"\b[A-Z]\w+", choice))))


def _take_dropped(body: str) -> tuple[str, str]:
    if swap := _REPLACED.match(body):
        return f"use {body[swap.end() :]}", swap["old"]
    for pattern in _DROPPED[: 2 if _CHANGE.match(body) or _SET.match(body) else 1]:
        if found := pattern.search(body):
            rest = " ".join(f"{body[: found.start()]} {body[found.end() :]}".split())
            return _PADDING.sub("", rest), found["old"] or found["last"]
    return body, ""


def _take_apart(body: str) -> tuple[str, str, str, bool]:
    """The matter, the choice, the facet, and whether the matter can have only one choice."""
    if len((opening := _REMARK.sub("", body)).split()) > 1 and ":" not in body:
        body = opening
    if found := _SWITCHED.match(body):
        is_on = (found["turned"] or found["verb"]).lower() in ("on", "en")
        return found["matter"], "on" if is_on else "off", "switch", True
    if found := _FIRST.match(body):
        return f"{found['verb']} first", found["choice"], "", True
    if found := _CHOSEN.match(body):
        choice, purpose = [*_PURPOSE.split(found["choice"], maxsplit=1), ""][:2]
        return purpose, choice, "tool" if _A_TOOL.search(body) else "", True
    if found := _SET.match(body) or _IS.match(body):
        if _CHOSEN.match(found["choice"]) and ": " in body:
            purpose, choice, _, _ = _take_apart(found["choice"])
            return f"{found['matter']} {purpose}", choice, "", True
        choice, purpose = [*_PURPOSE.split(found["choice"], maxsplit=1), ""][:2]
        return f"{found['matter']} {purpose}", choice, "", True
    if found := _DONE.match(body):
        choice, purpose = [*re.split(r" for (?!\d|now)", found["choice"], maxsplit=1), ""][:2]
        purpose += " ".join(["", *_ENVIRONMENT.findall(choice)])
        choice = re.split(r",| (?:in|with|and|at) ", choice, maxsplit=1)[0]
        place, _, when = choice.partition(" on ")
        if _TIME.search(when):  # "deploy to X on Monday" chooses X; "roll out to X on Monday" chooses X's day
            choice, purpose = (place, purpose) if _ONE_WAY.match(body) else (when, f"{purpose} {place}")
        facet = _HOW.get(found["how"].lower(), "place")
        return f"{found['matter']} {purpose}", choice, facet, bool(_ONE_WAY.match(body))
    if found := _VERSION.match(body):
        return found["matter"], found["choice"], "", False
    choice, purpose = [*_PURPOSE.split(body, maxsplit=1), ""][:2]
    return purpose, choice, "", True
