"""The many ways to say one thing, brought to the few that the rules read. What is kept is never reworded."""

import re
from functools import lru_cache

_START = (
    r"(?P<start>(?:^|(?<=[,:;—–] )|(?<= - ))\W{0,4}"
    r"(?:(?:ok|okay|alright|so|and|then|also|finally|actually|fyi|update)\b\W{1,3}){0,3})"
)
# None of these words is in the name of a matter or a product, and rewording around them would lose a doubt or a denial.
_NO_NAME = (
    r"i|we|you|he|she|they|it|that|this|there|my|his|her|if|unless|when|once|whether|maybe|perhaps|probably|hopefully|"
    r"suppose|say|not|no|never|nothing|nobody|be|been|is|are|was|were|has|have|had|to|will|can|could|should|would|"
    r"might|may|must|please|let|what|which|who|why|how|so|and|but|then|just"
)
_THING = rf"(?P<thing>(?:(?!(?:{_NO_NAME})\b)[\w./-]+ ){{1,6}}?)"
_BEEN = r"(?:(?:is|are|was|were|has been|have been|has|have|got)(?: now| being)? )"
_NAME = r"(?-i:[A-Z])(?!(?<=[mtwfs])(?:on|ues|ednes|hurs|ri|atur|un)day)"
_WE = r"\b(?:we|the team|team)(?:'ve|'re| have| has| are)?(?: now| all)?"
_OUR = rf"(?:{_WE} |{_START})"
_VALUE = rf"(?=(?:{_NAME}|[^,;]*(?:\d|day\b|next (?:week|month))))"

_USUALLY = {
    # Other words for the same cue.
    r"\bgonna\b": "going to",
    r"\bon second thoughts?\b|\bwe(?:'ve| have)? reversed (?:that|this|course|(?:the|our) (?:\w+ )?decision)|"
    r"^correction(?=:)": "scratch that",
    r"\bwe(?:(?:'re| are) not going to| will not)\b": "we won't",
    # Only a name makes these a decision: "I'll use Redis", but not "I'll use the stairs".
    r"\bi(?:'ll| will|'m going to| am going to) (?=(?:use|adopt|switch to|(?:deploy|host|store) (?:\S+ ){0,3}"
    rf"(?:to|on|in)) {_NAME})": "we will ",
    rf"{_START}(?P<verb>deploy|host)ing(?= (?:to|on) {_NAME}.*(?:, as|because|since|instead) ?)": (
        r"\g<start>we will \g<verb>"
    ),
    rf"{_START}using(?= {_NAME}.* (?:from now on|going forward|instead))": r"\g<start>we will use",
    # "The API will be hosted on X", "invoices will be sent by X".
    rf"{_START}{_THING}will (?:be (?:hosted|deployed)|run|live) (?:on|to) (?={_NAME})": (
        r"\g<start>we will deploy \g<thing>on "
    ),
    rf"{_START}{_THING}will (?:use|be \w+ed (?:by|in|with|through)) (?P<choice>{_NAME}\S*\w(?: (?-i:[A-Z])\S*\w)*)": (
        r"\g<start>we will use \g<choice> for \g<thing>"
    ),
    # Other ways to choose, to stay and to drop.
    rf"{_START}(?:our|the) (?:final )?(?:choice|pick|winner) is (?={_NAME})": r"\g<start>we chose ",
    rf"{_WE} opted (?=to|against)": "we decided ",
    r"\b(?P<will>we(?:'ll| will)|let's) go for(?! an? | it\b)": r"\g<will> go with",
    rf"{_WE} stay(?:ing)? (?:on|with) (?={_NAME})": "we're staying with ",
    rf"(?:{_WE} |(?<=: ))mov(?:ed|ing) to (?={_NAME})": "we switched to ",
    rf"{_OUR}switched (?P<state>on|off)(?= the)": r"\g<start>we turned \g<state>",
    r"\b(?P<will>we(?:'ll| will)) be (?P<verb>deploy|host|switch|stay|keep|launch)ing\b": r"\g<will> \g<verb>",
    r"\b(?P<will>we(?:'ll| will)) be (?P<verb>us|mov|migrat|stor)ing\b": r"\g<will> \g<verb>e",
    rf"\bwe(?:'re| are)?(?P<now> now)? (?:us(?:e|ing)|go with) (?={_NAME}(?!.* too? (?:much|day)|.* today))": (
        r"we will\g<now> use "
    ),
    rf"\bwe (?P<verb>(?:deploy|host|run) (?:\S+ ){{0,3}}(?:to|on) )(?={_NAME})": r"we will \g<verb>",
    r"\bwe (?P<verb>launch|go live|cut over) (?=on \S*\d|on \w+day)": r"we decided to \g<verb> ",
    rf"{_OUR}(?:voted for|locked in|committ(?:ed|ing) to(?= a| the| {_NAME})|landed on) (?!the (?:repo|branch))": (
        r"\g<start>we chose "
    ),
    rf"{_WE} (?:concluded|resolved)(?= that| to)|\b(?:the )?consensus (?:is|was)(?= that| to)": "we decided",
    rf"{_WE} made (?:the|a) (?:call|decision)(?= to| that)": "we decided",
    rf"{_WE} (?:agreed|decided) (?=the |our |we )": "we decided that ",
    r"\b(?:decision time|(?:it|that)(?:'s| is) (?:settled|final|official))[:,]": "decision:",
    r" of choice(?= is )": "",
    rf"{_WE} sticking to\b": "we're sticking with",
    rf"{_WE} (?:scrapped|ditched|abandoned|(?:scrapp|ditch|abandon)ing)\b": "we dropped",
    rf"{_START}(?:conclusion|approved|go/no-go|consensus)[*_]*:(?! your)": r"\g<start>decision:",
    # Going back to an earlier choice.
    rf"{_OUR}(?:(?:going|went|moving|moved) back to|revert(?:ed|ing)(?: back)? to|back (?:to|on)(?= \S+ for )|"
    rf"(?<=scratch that, )back to) (?={_NAME})": r"\g<start>we switched back to ",
    rf"(?<=scratch that[,:] )(?P<verb>deploy|host)ing(?= (?:to|on) {_NAME})": r"we will \g<verb>",
    # With no doer: "X it is", "X was chosen", "launch slips to Friday", "limit raised to 5", "CI runs on X now".
    rf"{_START}(?={_NAME}){_THING}it is(?=[.!]*$|[,;]| for| then)": r"\g<start>we chose \g<thing>",
    rf"{_START}{_THING}{_BEEN}(?:chosen|selected|adopted|picked(?! up))\b(?! by) ?": r"\g<start>we chose \g<thing>",
    rf"{_START}{_THING}{_BEEN}?(?:postponed|rescheduled|delayed|slip(?:s|ped)|pushed(?: back)?|moved|moves|"
    rf"switche[sd]) (?:to|until) {_VALUE}": r"\g<start>we moved the \g<thing>to ",
    rf"{_START}{_THING}{_BEEN}?(?P<verb>changed|raised|lowered|increased|decreased|reduced|bumped|capped|pinned|"
    r"(?<!all )set) (?=(?:from \S+ )?(?:to|at) (?!go\b|be\b))": r"\g<start>we \g<verb> \g<thing>",
    rf"{_START}{_THING}(?:now (?:lives?|runs?|go(?:es)?) (?:on|through)|(?:lives?|runs?|go(?:es)?) (?:on|through)"
    rf"(?=.* now\W*$)) (?={_NAME})": r"\g<start>we switched \g<thing>to ",
    # Settings: "dialled the batch size down to 20", "MAX_RETRIES=5".
    rf"{_OUR}(?:bumping|raising|lowering|increasing|reducing|setting) {_THING}(?=to \d\S*(?: \w+)?\W*$)": (
        r"\g<start>we changed \g<thing>"
    ),
    rf"{_OUR}(?:i )?(?:updated|dial+ed|dropped|cut|upped|tuned|scaled) {_THING}(?:down |up )?(?=to \d)": (
        r"\g<start>we changed \g<thing>"
    ),
    rf"{_START}(?:(?:we|i) )?(?:set )?(?P<name>[a-z]+(?:[_.][a-z]+)+|(?-i:[A-Z]{{3,}})) ?= ?(?=\w)": (
        r"\g<start>we set \g<name> to "
    ),
}
_RULES = [(re.compile(pattern, re.IGNORECASE), usual) for pattern, usual in _USUALLY.items()]


@lru_cache(maxsize=4_096)
def usual(sentence: str) -> str:
    """ "Azure was chosen for hosting" reads as "we chose Azure for hosting"."""
    for pattern, words in _RULES:
        sentence = pattern.sub(words, sentence)
    return sentence.strip()
