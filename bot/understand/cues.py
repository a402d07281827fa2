"""Phrases for what was done about a problem. English, and a few in romanised Hindi."""

import re

from bot.understand.closings import Closing, closing
from memory.values import sentences

TEAMMATE = "@teammate"
"""Stands in stored text for a mention of a person or a group."""


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)


_HANDS_OVER = re.compile(r"\W*(?:(?:can|could|will|would|are|do|did|have) (?:you|u)|please|pls)\b", re.IGNORECASE)
_ASKS = re.compile(
    r"\?|^\W*(?:(?:and|so|ok|okay|but|then)\W+)*(?:what|why|how|when|where|which|should|can (?:we|i|you|he|she|they)|"
    r"could|do we|does|did (?:we|he|she|they)|is (?:it|there|this|that)|are there|any(?:thing)? (?:else|other|idea))",
    re.IGNORECASE,
)
_FAILED = _phrases(
    r"(?:did|does|do|is|has|was|wo|are)(?: not|n'?t) (?:help|work|fix|resolv|solv)\w*|"
    r"not (?:yet )?(?:work|fix|resolv|solv|help)\w*|"
    r"no (?:luck|change|use|difference|improvement|effect|joy|good)|"
    r"still (?!works|working|fine|good|ok|waiting|checking|testing|monitoring|looking|"
    r"on (?:the |a )?(?:call|hold|it))\w+|"
    r"^\W*(?:nope|(?:nope\W+)?same(?=\W*$))|tried (?:all )?(?:that|those|these|everything)(?: already)?(?=\W*$)|"
    r"(?:none|neither) of \w+ (?:work|help)\w*|nahi+n? (?:hua|chal\w*)|abh?i bhi|"
    r"same (?:issue|problem|error|thing)(?! as)|(?:is|it'?s|came) back again|(?:issue|problem) (?:is |came )?back|"
    r"(?:happening|down|slow|stuck|broken|failing) again"
)
_WORKS = re.compile(
    r"\u2705|\u2714|:white_check_mark:|:heavy_check_mark:|\b(?:work(?:s|ing) (?:fine |well |ok )?(?:now|again)|"
    r"(?:it|that|this|one|(?:step|option|suggestion)(?: ?\d)?) (?:worked|works|did it|did the trick)|"
    r"now (?:it'?s |it is |it )?(?:work(?:s|ing)|fine|ok)|"
    r"work(?:s|ing) fine|(?:fine|good|ok|okay|normal|stable|through|up) now|all good|back to normal|"
    r"(?:(?:it'?s|it is) working|confirm(?:s|ed)(?: it'?s| it is)? (?:working|fine|ok))(?=\W*$)|"
    r"^work(?:s|ing|ed)\W*$|"
    r"(?:^|(?:says|confirm(?:s|ed)) )(?:the |his |her )?(?:internet|net|line|link|connection|wi-?fi|service)"
    r"(?: is|'s| came) back(?=\W*$| now)|"
    r"(?:back online|(?:is|s) back up)(?=\W*$| now)|no (?:issues?|problems?|drops) (?:now|since)(?=\W*$| then)|"
    r"(?:^|(?:th(?:ee|i)k|sahi|solve|fix) )ho gaya|ab chal (?:raha|gaya)(?: hai)?|"
    r"(?:fix(?:ed|es)|solve[ds]|resolve[ds]|sorted)"
    r"(?: it\b| that\b| now\b| by\b| after\b| with\b| the (?:issue|problem)|\s*(?:[.!,:]|$)))",
    re.IGNORECASE,
)
_NOT_YET = _phrases(
    r"if|whether|once|until|hope|hopefully|should|will be|to be|get (?:it|this)|maybe|might|not|no(?= *$)|none|"
    r"neither|never|\w+n't"
)
_DID = _phrases(
    r"tried|(?:re)?(?:start|boot|install|connect|configur|provision|plugg|splic|activat|seat|set)(?:ed|ting|ing)|reset|"
    r"power[ -]?cycled|chang(?:ed|ing)|switch(?:ed|ing)|updat(?:ed|ing)|upgrad(?:ed|ing)|replac(?:ed|ing)|swapped|"
    r"mov(?:ed|ing)|clear(?:ed|ing)|flushed|disabl(?:ed|ing)|enabl(?:ed|ing)|turn(?:ed|ing)|set|added|removed|"
    r"refunded|credited|reversed|waived|applied|joined|forgot|re-?entered|checked|cleaned|lowered|raised|"
    r"unplugged|rolled|did (?:an?|the)(?! trick)|fitted|tightened|"
    r"(?:asked|told|had|made|got) (?:him|her|them|cx|(?:the )?customer) (?:to )?"
    r"(?:re(?:start|boot|connect|install)|join|move|switch|change|update|forget|use|turn|plug|unplug|clear)"
)
_LOOKED = _phrases(r"checked|did (?:an?|the) (?:\w+ )?(?:test|check|traceroute)")
_CURE = _phrases(
    r"fix(?:ed|es)?|solve[ds]|resolve[ds]|sorted|solution|did (?:it|the trick)|worked|helped|after|by|with"
)
_TRIED = _phrases(r"already|tried|did a")
_TROUBLE = _phrases(
    r"not|no|can'?t|cannot|won'?t|\w+n't|unable|slow\w*|down|drop\w*|disconnect\w*|stuck|fail\w*|error|issue|problem|"
    r"wrong|twice|broken|dead|weak|lag\w*|buffer\w*|freez\w*|blink\w*|red|lost|missing|keeps?|refund|charged?|bill\w*|"
    r"offline|spikes?|stall\w*|internet|wi-?fi|router|signal|speed|outage|complain\w*|wants?|needs?|asks?|asking|says|called"
)


def _plain(text: str) -> str:
    return text[:4000].replace("\u2019", "'")


def hands_over(text: str) -> bool:
    """What follows a colleague's name: "can you take this one?"."""
    return bool(_HANDS_OVER.match(text))


def asks(text: str) -> bool:
    return bool(_ASKS.search(re.sub(r"https?://\S+", "", _plain(text))))


def says_it_failed(text: str) -> bool:
    return bool(_FAILED.search(_plain(text))) and not says_it_works(text)


def says_it_works(text: str) -> bool:
    """The last word on the matter is that it works: not asked, hoped for or denied."""
    verdict = False
    for clause in sentences.clauses(_plain(text)):
        if (found := _WORKS.search(clause)) and not clause.rstrip().endswith("?"):
            verdict = not _NOT_YET.search(re.split(r"\b(?:and|so|then)\b", clause[: found.start()])[-1])
        elif _FAILED.search(clause):
            verdict = False
    return verdict


def sounds_like_trouble(text: str) -> bool:
    return bool(_TROUBLE.search(_plain(text)))


def says_what_was_done(text: str) -> bool:
    return any(_DID.search(clause) and not asks(clause) for clause in sentences.clauses(_plain(text)))


def actions_in(text: str) -> list[str]:
    """The clauses of a fix that say what cured it or give a setting, without what failed, the asides or the verdict."""
    clauses = [part for clause in sentences.clauses(_plain(text)) for part in clause.split(" and ")]
    return [one for one in clauses if (_DID.search(one) or re.search(r"\d", one)) and not _FAILED.search(one)]


def only_looked(text: str) -> bool:
    """ "Checked with him" is a step, and seldom the cure."""
    return says_what_was_done(text) and not says_what_was_done(_LOOKED.sub("", text))


def explains_the_cure(text: str) -> bool:
    """ "A new adapter fixed it" names a fix without a verb of doing; "uploads are fine now" doesn't."""
    return bool(_CURE.search(_plain(text)))


def steps_tried(text: str, *, opening: bool) -> list[str]:
    """The clauses that report a step. An opening one also tells of causes ("a storm reset it"), so needs a cue."""
    clauses = [clause.strip(" .") for clause in sentences.clauses(_plain(text)) if not asks(clause)]
    steps = []
    for clause, following in zip(clauses, [*clauses[1:], ""], strict=False):
        did = _DID.search(clause)
        in_past = did is not None and not did[0].lower().endswith("ing")
        failed = _FAILED.search(clause) or _FAILED.search(following)
        is_step = (
            (_TRIED.search(clause) and (did or "did a" in clause)) or (did and failed) or (in_past and not opening)
        )
        step = re.split(r"\s+(?:and|yet)\s+(?=it|still|no|same)", clause)[0]
        if is_step and len(step) <= 200 and is_a_fix(_FAILED.sub("", step)):
            verdict = _FAILED.search(step, did.end() if did else 0)
            steps.append(re.sub(r"\s+(?:it|that)?\s*$", "", step[: verdict.start()]) if verdict else step)
    return steps


def is_a_fix(text: str) -> bool:
    """`closing`'s judgement of a Slack message, less its "working now", emoji codes and masked names."""
    return closing(re.sub(r":[a-z_]+:|\[[a-z -]+\]|@teammate", " ", _WORKS.sub(" ", _plain(text)))) is Closing.FIX
