"""Which sentence of a memory holds its decision or setting."""

import re
from collections.abc import Iterator, Sequence

from memory.migrations.decisions_1_0.synonyms import usual

_LONGEST_SENTENCE = 600
_BREAK = re.compile(r"(?<!\b[a-z]\.[a-z]\.)(?<!\bvs\.)(?<!^\d\.)(?<=[.!?])\s+|\s*\n\s*", re.MULTILINE)


def phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)


OPENING = (
    r"(?:^\W*|(?<=[,:;—–-] )\W{0,4})"
    r"(?:(?:ok|okay|so|and|then|also|just|actually|finally|now|today|yesterday|fyi|update)\W{1,4}){0,4}"
)
_WE = r"(?:we|i|the team|team)(?:'ve|'re|'m| have| has| are| is| am)?(?: (?:all|just|also|now|finally|already|then))*"
DOER = rf"(?:{_WE} |{OPENING})"
_WILL = r"(?:we(?:'ll| will|'re going to| are going to)|let's)(?: (?:now|also|just))?"
LASTING = (
    r"use|deploy|host|run(?! (?:late|through|over|out)|.* again)|store|adopt|switch|move|migrate|roll ?-?out|"
    r"roll back|launch|target|ship(?! it\W*$)|release|stay|stick|keep(?! (?:an eye|\w+ing|at it|in touch))"
)
# "The database is Postgres" settles something, and "the database is slow" doesn't: a name or a figure must follow.
_MATTER = rf"{OPENING}(?:(?!(?:i|we|you|if|maybe|perhaps|probably|hopefully|suppose|say|\w+ly) )[\w-]+ ){{0,4}}"
_NAMED = r"target|platform|provider|vendor|database|db|region|gateway|framework|stack|supplier"
_DATED = r"deadline|date|window|cut-?over|go-live|launch"
_MEASURED = (
    r"time-?out|limit|size|threshold|interval|retention|retries|version|ttl|mtu|connections|replicas|workers|count|pool"
)
_NOW_IS = r"(?: for(?: \S+){1,3}?)?(?: (?:is|are|will be)(?: now)?|:| moves to| ?=) ?(?:on |at )?"
_A_NAME = r"(?-i:[A-Z])(?!(?:own|p|k|ffline|low|ive|ack|bd)\b)"
WORK = (
    r"roll-?out|deploy(?:ment)?|migration|upgrade|pilot|trial|release|cut-?over|import|dry run|canary|wave|batch|"
    r"firmware|patch|hotfix|backfill|failover|rollback"
)
# "Use the link above" is for now; "Use Redis for the cache" is for good.
ORDER = (
    rf"(?:use|(?:deploy|host|switch)(?: \S+){{0,3}} (?:to|on))(?= {_A_NAME}.* (?:for(?! th(?:at|is)\b)|as|because|"
    r"since|instead)\b)"
)

_DECIDED = phrases(
    r"decided(?: (?:to|on|that|against|not|we|the|our|in|at|during)|[:,](?= we))|agreed (?:to|on|that|not)|"
    r"settled on|opted for|signed off(?= on| the)|approved the (?:move|switch|change|plan|use)|(?:the|"
    r"our) plan is(?: now)? to|"
    r"ended up (?:choosing|picking|using|going with)|final answer(?=[,:])|"
    r"(?:decision(?: made| taken)?|decided|agreed|final call|change of plans?)[*_]* ?[:—–-][*_]*(?= ?\S)|"
    rf"{_MATTER}(?:(?:{_NAMED})(?={_NOW_IS}{_A_NAME})|(?:{_DATED})(?={_NOW_IS}(?:{_A_NAME}|\d)))|"
    rf"we(?:'re| are)(?: now)? (?:deploying|hosting|moving|migrating)(?= (?:\S+ ){{0,3}}(?:to|on) {_A_NAME})|"
    rf"we now (?:use|deploy|host|run)|(?:{_WILL}|{_WE}) (?:go(?:ing)? ahead with|standardi[sz]\w+ on|ruled out)|"
    rf"{OPENING}(?:final|call made|verdict)(?=: )|"
    r"(?:decision|final call) (?:is|was)(?! (?:pending|still|due|not|postponed|deferred|yours|with|up to|tomorrow))|"
    rf"{DOER}(?:going|sticking|staying) with|{DOER}(?:went with|chose|chosen|selected|picked(?! up)|adopted)|"
    rf"{DOER}(?:switched|switching|migrated)(?= (?:\S+ ){{0,6}}(?:to|from)\b)|"
    rf"{DOER}(?:moved|moving|postponed|pushed|rescheduled) (?:from|the|our)(?= (?:\S+ ){{1,6}}to\b)|"
    rf"{DOER}replac(?:ed|ing)(?= (?:\S+ ){{1,5}}with\b)|"
    rf"(?:{_WILL}|i'll|i will) (?:go|stick) with|{_WILL} (?:not |no longer )?(?:{LASTING})|"
    rf"we won't (?:{LASTING}|support)|"
    rf"{_WE} (?:no longer us(?:e|ing)|dropp(?:ed|ing))|(?:from now on|going forward),? (?:we|all|every|use|the)|"
    rf"{OPENING}(?:{ORDER})|(?:{WORK}) (?:is|was|has been) (?:paused|frozen|cancell?ed|on hold)(?= \w)|"
    rf"(?:let's do|we(?:'re| are) doing|we(?:'ll| will) do)(?= (?:\S+ ){{0,3}}(?:{WORK})s?\b(?! notes))|"
    rf"(?:{WORK}) will (?:happen|start|begin|be (?:staged|phased|done))|"
    rf"{_WE} (?:using|use|deploy(?:ing)?|mov(?:ed|ing) to)(?=.* instead\b)"
)
_CONFIGURED = phrases(
    rf"{DOER}(?:set(?! up)|changed|raised|lowered|increased|decreased|reduced|bumped|pinned|capped|configured|"
    r"upgraded|downgraded|reverted)(?= (?:\S+ ){1,7}(?:to|at) \S)|"
    r"(?:is|are|was|were|been)(?: now)? (?:set|pinned|capped|configured) (?:to|at)(?! go\b)|"
    r"(?:is|are|been)(?: now)? configured(?= with .*\d)|"
    rf"{_MATTER}(?:{_MEASURED})(?={_NOW_IS}v?\d)|{OPENING}[a-z]+(?:[_.][a-z]+)+(?= ?= ?\w)|"
    rf"{DOER}configured(?= (?:\S+ ){{1,5}}with\b)|(?:feature )?flag \S+ is(?: now)?(?= o(?:n|ff)\b)|"
    rf"{DOER}(?:enabled|disabled|turned (?:on|off))(?= \w)|(?:config|configuration|setting)[*_]*:(?= ?\S)"
)
# Before a cue, these make it a suggestion, a condition or a denial.
UNSURE = phrases(
    r"maybe|perhaps|probably|possibly|might|(?<!in )may|could|should|would|\w+'d|if|unless|whether|once|when|until|"
    r"before|suggest\w*|propos\w*|recommend\w*|consider\w*|think\w*|thought|guess|hope\w*|wish|suppose|"
    r"imagine|wonder\w*|"
    r"leaning|options?|ideas?|to-?do|e\.g|example|not|never|no(?!,)|nobody|nothing|\w+n't|yet|"
    r"to be|need to|want to|please|can|tentativ\w+"
)
_TAKEN_BACK = phrases(
    r"maybe|perhaps|i (?:think|guess|suppose)|not sure|tbd|tbc|just kidding|jk|lol|or not|nothing|yet"
)
_CONDITION = phrases(r"if|unless")
_BACKGROUND = re.compile(
    r"\W*(?:after|when|once|since|because|as) (?:\S+ ){2,}?(?=we (?:all )?(?:\w+ed|chose|went)\b)", re.IGNORECASE
)
_QUESTION = re.compile(
    r"\W*(?:have|has|are|were|was|will|shall|do|did|is) (?:we|you|they|it|the|any\w+)\b", re.IGNORECASE
)
_BULLET = re.compile(r"(?:[-•*◦]|\d\d?[.)]) ")
_LISTS_DECISIONS = re.compile(r"\W*(?:\w+ )?(?:decisions?|decided|agreed)(?: \S+){0,4}:\W*$", re.IGNORECASE)
_MEETING = r"(?:stand-?up|meeting|call(?! cent)|huddle|sync|1:1)"
_SMALL_TALK = phrases(
    r"(?:lunch|dinner|breakfast|coffee|tea|cafe|pizza|biryani|snacks?|cake|drinks)(?![ -](?:shop|time|hour))|wfh|"
    r"work from home|day off|take \w+ off|leave early|kids|movie|gym|beach|pub|joke|weather|friends|meeting room|"
    r"my (?:status|desk|laptop|phone|alarm|camera|mic|password)|join(?:ing)? the (?:call|meeting)|to (?:done|bed)\b|"
    r"call it a day|move on|selected all|use this (?:thread|channel)|"
    r"(?:talk|discuss|decide|chat|sync)(?: \w+){0,2} (?:later|tomorrow)|the flow|with what|"
    r"tried (?:calling|ringing|pinging|messaging)|going with \w+ to the|"
    r"(?:with|use|keep|ship) (?:you|him|her|them|@teammate)|for (?:today|a walk|a break)|"
    r"(?:mov\w+|push\w*|reschedul\w+|postpon\w+|switch\w* to|stay\w* on) (?:\S+ ){1,2}"
    rf"{_MEETING}|{_MEETING} (?:\S+ ){{0,2}}(?:moved|pushed|postponed|rescheduled)"
)
REQUEST_AFTER = re.compile(
    r"(?:[,;]| [—–-]) (?:(?:so|and|now) )*(?:(?:can|could|would|will) you (?!confirm|check|remind)|what(?:'s| is) next|"
    r"any objections).*",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\?|^\W*(?:(?:and|so|ok|okay|but|then)\W+)*(?:what|why|how|when|where|which|should|can (?:we|i|you|he|she|they)|"
    r"could|do we|does|did (?:we|he|she|they)|is (?:it|there|this|that)|are there|any(?:thing)? (?:else|other|idea))",
    re.IGNORECASE,
)


def kinds(sentences: Sequence[str]) -> Iterator[str | None]:
    """Each is a "decision", a "configuration", "" for some other statement, or None for what states nothing.

    A list's heading speaks for its items: under "Decisions:" they are decided, under "Options:" they aren't.
    """
    heading = ""
    for sentence in sentences:
        if not _BULLET.match(sentence):
            heading = plain(sentence) if sentence.rstrip("*_").endswith(":") else ""
        elif UNSURE.search(heading):
            yield None
            continue
        elif _LISTS_DECISIONS.match(heading) and not asks(sentence):
            yield "decision"
            continue
        yield _kind_of(sentence)


def _kind_of(sentence: str) -> str | None:
    sentence = REQUEST_AFTER.sub("", plain(sentence))
    if asks(sentence) or _SMALL_TALK.search(without_reason(sentence)):
        return None
    sentence = usual(sentence)
    for kind, pattern in (("decision", _DECIDED), ("configuration", _CONFIGURED)):
        if (cue := firm(pattern, sentence)) and not _TAKEN_BACK.search(rest := without_reason(sentence[cue.end() :])):
            if re.match(_WILL, cue[0], re.IGNORECASE) and _CONDITION.search(rest):
                return None
            return kind if any(map(str.isalnum, sentence[cue.end() :])) else None
    return ""


def deciding_sentence(text: str) -> str:
    """The sentence of a statement that holds its choice, in the usual words."""
    sentences = [REQUEST_AFTER.sub("", plain(one)) for one in _BREAK.split(text[:4000]) if one.strip()] or [""]
    found = zip(sentences, kinds(sentences), strict=True)
    return usual(next((one for one, kind in found if kind), sentences[0]))


def without_reason(sentence: str) -> str:
    reason = (
        r"\b(?:because|since|due to|so that|given|after|as (?:it|its|they|we|the \w+ (?:is|was)))\b|, (?:as|which|so)\b"
    )
    return re.split(rf"{reason}|;| [—–-] |\(", sentence, maxsplit=1, flags=re.IGNORECASE)[0]


def asks(sentence: str) -> bool:
    """ "Which is why we chose X" and "When it failed we switched" only begin like questions."""
    tells = re.match(r"\W*(?:which is why|what we)\b", sentence, re.IGNORECASE) or _BACKGROUND.match(sentence[:400])
    cue = bool(_ASKS.search(re.sub(r"https?://\S+", "", sentence[:4000].replace("’", "'"))))
    return bool(_QUESTION.match(sentence)) or (cue and ("?" in sentence or not tells))


def plain(sentence: str) -> str:
    return " ".join(sentence[:_LONGEST_SENTENCE].replace("’", "'").split())


def firm(pattern: re.Pattern[str], sentence: str) -> re.Match[str] | None:
    """The first cue that nothing before it puts in doubt. "X didn't scale, so we switched" is firm."""
    background = _BACKGROUND.match(sentence)
    for cue in pattern.finditer(sentence):
        start = background.end() if background and background.end() <= cue.start() else 0
        before = re.split(r"\b(?:so|but|therefore)\b|[;:—–]| - ", sentence[start : cue.start()])[-1]
        label = sentence[: cue.start()].partition(":")[0] if ":" in sentence[: cue.start()] else ""
        opens_with_so = re.match(r"\W*so\b", cue[0], re.IGNORECASE) and not re.match(
            r"\W*if\b", sentence, re.IGNORECASE
        )
        is_labelled_unsure = len(label.split()) <= 4 and UNSURE.search(label)
        if not is_labelled_unsure and (opens_with_so or not UNSURE.search(before)):
            return cue
    return None
