"""What in a message is durable, by plain rules. They read English, and would rather miss a decision than invent one."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from bot.understand import cues
from bot.understand.decisions.synonyms import usual
from memory.ledger.projects import MOST_PARTS
from memory.values import EntryKind
from memory.values.sentences import sentence_spans, sentences
from memory.values.understanding import Statement as Statement  # noqa: PLC0414

CHOICES = (EntryKind.DECISION, EntryKind.CONFIGURATION)
"""The kinds that a later one can replace."""

_LONGEST_SENTENCE = 600
_NOT_THEIR_WORDS = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)


_OPENING = (
    r"(?:^\W*|(?<=[,:;—–-] )\W{0,4})"
    r"(?:(?:ok|okay|so|and|then|also|just|actually|finally|now|today|yesterday|fyi|update)\W{1,4}){0,4}"
)
_WE = r"(?:we|i|the team|team)(?:'ve|'re|'m| have| has| are| is| am)?(?: (?:all|just|also|now|finally|already|then))*"
_DOER = rf"(?:{_WE} |{_OPENING})"
_WILL = r"(?:we(?:'ll| will|'re going to| are going to)|let's)(?: (?:now|also|just))?"
_LASTING = (
    r"use|deploy|host|run(?! (?:late|through|over|out)|.* again)|store|adopt|switch|move|migrate|roll ?-?out|"
    r"roll back|launch|target|ship(?! it\W*$)|release|stay|stick|keep(?! (?:an eye|\w+ing|at it|in touch))"
)
# "The database is Postgres" settles something, and "the database is slow" doesn't: a name or a figure must follow.
_MATTER = rf"{_OPENING}(?:(?!(?:i|we|you|if|maybe|perhaps|probably|hopefully|suppose|say|\w+ly) )[\w-]+ ){{0,4}}"
_NAMED = r"target|platform|provider|vendor|database|db|region|gateway|framework|stack|supplier"
_DATED = r"deadline|date|window|cut-?over|go-live|launch"
_MEASURED = (
    r"time-?out|limit|size|threshold|interval|retention|retries|version|ttl|mtu|connections|replicas|workers|count|pool"
)
_NOW_IS = r"(?: for(?: \S+){1,3}?)?(?: (?:is|are|will be)(?: now)?|:| moves to| ?=) ?(?:on |at )?"
_A_NAME = r"(?-i:[A-Z])(?!(?:own|p|k|ffline|low|ive|ack|bd)\b)"
_WORK = (
    r"roll-?out|deploy(?:ment)?|migration|upgrade|pilot|trial|release|cut-?over|import|dry run|canary|wave|batch|"
    r"firmware|patch|hotfix|backfill|failover|rollback"
)
# "Use the link above" is for now; "Use Redis for the cache" is for good.
_ORDER = (
    rf"(?:use|(?:deploy|host|switch)(?: \S+){{0,3}} (?:to|on))(?= {_A_NAME}.* (?:for(?! th(?:at|is)\b)|as|because|"
    r"since|instead)\b)"
)

_DECIDED = _cue(
    r"decided(?: (?:to|on|that|against|not|we|the|our|in|at|during)|[:,](?= we))|agreed (?:to|on|that|not)|"
    r"settled on|opted for|signed off(?= on| the)|approved the (?:move|switch|change|plan|use)|(?:the|"
    r"our) plan is(?: now)? to|"
    r"ended up (?:choosing|picking|using|going with)|final answer(?=[,:])|"
    r"(?:decision(?: made| taken)?|decided|agreed|final call|change of plans?)[*_]* ?[:—–-][*_]*(?= ?\S)|"
    rf"{_MATTER}(?:(?:{_NAMED})(?={_NOW_IS}{_A_NAME})|(?:{_DATED})(?={_NOW_IS}(?:{_A_NAME}|\d)))|"
    rf"we(?:'re| are)(?: now)? (?:deploying|hosting|moving|migrating)(?= (?:\S+ ){{0,3}}(?:to|on) {_A_NAME})|"
    rf"we now (?:use|deploy|host|run)|(?:{_WILL}|{_WE}) (?:go(?:ing)? ahead with|standardi[sz]\w+ on|ruled out)|"
    rf"{_OPENING}(?:final|call made|verdict)(?=: )|"
    r"(?:decision|final call) (?:is|was)(?! (?:pending|still|due|not|postponed|deferred|yours|with|up to|tomorrow))|"
    rf"{_DOER}(?:going|sticking|staying) with|{_DOER}(?:went with|chose|chosen|selected|picked(?! up)|adopted)|"
    rf"{_DOER}(?:switched|switching|migrated)(?= (?:\S+ ){{0,6}}(?:to|from)\b)|"
    rf"{_DOER}(?:moved|moving|postponed|pushed|rescheduled) (?:from|the|our)(?= (?:\S+ ){{1,6}}to\b)|"
    rf"{_DOER}replac(?:ed|ing)(?= (?:\S+ ){{1,5}}with\b)|"
    rf"(?:{_WILL}|i'll|i will) (?:go|stick) with|{_WILL} (?:not |no longer )?(?:{_LASTING})|"
    rf"we won't (?:{_LASTING}|support)|"
    rf"{_WE} (?:no longer us(?:e|ing)|dropp(?:ed|ing))|(?:from now on|going forward),? (?:we|all|every|use|the)|"
    rf"{_OPENING}(?:{_ORDER})|(?:{_WORK}) (?:is|was|has been) (?:paused|frozen|cancell?ed|on hold)(?= \w)|"
    rf"(?:let's do|we(?:'re| are) doing|we(?:'ll| will) do)(?= (?:\S+ ){{0,3}}(?:{_WORK})s?\b(?! notes))|"
    rf"(?:{_WORK}) will (?:happen|start|begin|be (?:staged|phased|done))|"
    rf"{_WE} (?:using|use|deploy(?:ing)?|mov(?:ed|ing) to)(?=.* instead\b)"
)
_CONFIGURED = _cue(
    rf"{_DOER}(?:set(?! up)|changed|raised|lowered|increased|decreased|reduced|bumped|pinned|capped|configured|"
    r"upgraded|downgraded|reverted)(?= (?:\S+ ){1,7}(?:to|at) \S)|"
    r"(?:is|are|was|were|been)(?: now)? (?:set|pinned|capped|configured) (?:to|at)(?! go\b)|"
    r"(?:is|are|been)(?: now)? configured(?= with .*\d)|"
    rf"{_MATTER}(?:{_MEASURED})(?={_NOW_IS}v?\d)|{_OPENING}[a-z]+(?:[_.][a-z]+)+(?= ?= ?\w)|"
    rf"{_DOER}configured(?= (?:\S+ ){{1,5}}with\b)|(?:feature )?flag \S+ is(?: now)?(?= o(?:n|ff)\b)|"
    rf"{_DOER}(?:enabled|disabled|turned (?:on|off))(?= \w)|(?:config|configuration|setting)[*_]*:(?= ?\S)"
)
_ENDED = (
    r"fail(?:ed|s)|worked|works|succeeded|passed|broke|crashed|timed out|helped|fixed|bricked|hung|errored|"
    r"(?:did|does|would)(?: not|n't) \w+|no (?:luck|change|difference|effect|improvement)|too \w+|ran out|rolled back|"
    r"abort(?:ed)?|successfully|mismatch\w*|(?:no|without|\d+) (?:errors|issues|problems|complaints|failures)|"
    r"(?:got|made it|was) (?:worse|better|slower|faster)|went (?:fine|well|wrong|badly)|dropped|fell|rose|doubled|but"
)
_TRIED = _cue(
    r"tried|tested|trialled|trialed|attempted|piloted|benchmarked|rolled out|deployed|(?:re-?)?ran(?= (?:the|"
    r"a) (?!numbers))"
)
_ENDING = _cue(_ENDED)
_OUTCOME = _cue(
    r"(?:outcome|result|root cause|post-?mortem(?=[*_]*:)|lesson(?:s)?(?: learn(?:ed|t))?)[*_]*(?::| was|"
    r" is)(?= ?\S)|we learn(?:ed|t)(?: the hard way)? that|"
    rf"(?:{_WORK}|tests?|build|script|(?<!good )(?<!great )(?<!nice )job|pipeline|backup|restore|apply|fix|"
    r"workaround) (?:\S+ ){0,10}"
    r"(?:failed|succeeded|worked(?! on)|passed(?! (?:along|on(?! all| \d)|to))|crashed|broke|bricked|"
    r"timed out|was rolled back|"
    r"(?:completed|finished) (?:with|without|successfully|in \d+)|was (?:a success|(?:un)?successful)|caused|"
    r"completed(?=[,.:;]|$)|took (?:down|out)|showed(?= an? \d| \d)|(?:is|are) green|"
    r"went (?:fine|well|wrong|badly|smoothly|through)|"
    r"did(?: not|n't) (?:work|help)|(?:topped out|peaked) at|(?:complete|done)(?=: \d)|(?<=: )no \w+s)|"
    r"(?:failed|did(?: not|n't) work) (?:because|due to)|(?:that|this) (?:fixed|solved) (?:it|the)(?=\W+(?!thank)\w)|"
    r"the (?:problem|cause|culprit) was(?= an? | the | that )|turn(?:s|ed) out(?= (?:that )?(?:the|"
    r"our) .*(?:was|were|had) )|"
    r"we hit(?= (?:\S+ ){1,4}(?:limit|quota|bug|error)\b)|"
    rf"(?:was|were) caused by|{_DOER}rolled back(?= \w)|"
    rf"{_OPENING}(?!(?:no|some|any|every)thing)\w{{2,}}ing (?:\S+ ){{1,8}}"
    r"(?:fixed|solved|resolved|helped|broke|did(?: not|n't) (?:help|work|fix)|made (?:no difference|"
    r"it (?:worse|better)))"
)
# Before a cue, these make it a suggestion, a condition or a denial.
_UNSURE = _cue(
    r"maybe|perhaps|probably|possibly|might|(?<!in )may|could|should|would|\w+'d|if|unless|whether|once|when|until|"
    r"before|suggest\w*|propos\w*|recommend\w*|consider\w*|think\w*|thought|guess|hope\w*|wish|suppose|"
    r"imagine|wonder\w*|"
    r"leaning|options?|ideas?|to-?do|e\.g|example|not|never|no(?!,)|nobody|nothing|\w+n't|yet|"
    r"to be|need to|want to|please|can|tentativ\w+"
)
_TAKEN_BACK = _cue(r"maybe|perhaps|i (?:think|guess|suppose)|not sure|tbd|tbc|just kidding|jk|lol|or not|nothing|yet")
_CONDITION = _cue(r"if|unless")
_BACKGROUND = re.compile(
    r"\W*(?:after|when|once|since|because|as) (?:\S+ ){2,}?(?=we (?:all )?(?:\w+ed|chose|went)\b)", re.IGNORECASE
)
_QUESTION = re.compile(
    r"\W*(?:have|has|are|were|was|will|shall|do|did|is) (?:we|you|they|it|the|any\w+)\b", re.IGNORECASE
)
_BULLET = re.compile(r"(?:[-•*◦]|\d\d?[.)]) ")
_LISTS_DECISIONS = re.compile(r"\W*(?:\w+ )?(?:decisions?|decided|agreed)(?: \S+){0,4}:\W*$", re.IGNORECASE)
_MEETING = r"(?:stand-?up|meeting|call(?! cent)|huddle|sync|1:1)"
_SMALL_TALK = _cue(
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
_REQUEST_AFTER = re.compile(
    r"(?:[,;]| [—–-]) (?:(?:so|and|now) )*(?:(?:can|could|would|will) you (?!confirm|check|remind)|what(?:'s| is) next|"
    r"any objections).*",
    re.IGNORECASE,
)
_ORDERED = re.compile(
    rf"\W*(?:{_LASTING}|go with|keep|replace)\b|.*\b(?:(?:is|are) now|will be|instead)\b", re.IGNORECASE
)
_REMEMBER = re.compile(r"(?:please\W+)?(?:remember|note)(?: this| that)?(?:\s*[:,]\s*|\s+)(?=\S)", re.IGNORECASE)
_FOLLOWS = re.compile(r"\W*(?:so|therefore|hence|that's why)\b", re.IGNORECASE)


def durable(text: str) -> list[Statement]:
    """The decisions, settings and outcomes in a text, in its own words, each with the reasons around it.

    They are kept apart so that one can be replaced while the others stand.
    """
    said = _NOT_THEIR_WORDS.sub("", text)
    spans = sentence_spans(said)
    starts: list[tuple[int, EntryKind]] = []
    for (start, _), kind in zip(spans, _kinds([said[slice(*span)] for span in spans]), strict=True):
        if kind is None:
            continue
        if starts and starts[-1][1] is EntryKind.OUTCOME and (kind is EntryKind.OUTCOME or _FOLLOWS.match(said, start)):
            starts[-1] = starts[-1][0], kind
        elif len(starts) < MOST_PARTS:
            starts.append((start if starts else 0, kind))
    if len(starts) == 1:
        return [Statement(starts[0][1], text.strip())]
    ends = [*(start for start, _ in starts[1:]), len(said)]
    return [Statement(kind, said[start:end].strip()) for (start, kind), end in zip(starts, ends, strict=False)]


def _kinds(parts: Sequence[str]) -> Iterator[EntryKind | None]:
    """A list's heading speaks for its items: under "Decisions:" they are decided, under "Options:" they aren't."""
    heading = ""
    for sentence, following in zip_longest(parts, parts[1:], fillvalue=""):
        if not _BULLET.match(sentence):
            heading = plain(sentence) if sentence.rstrip("*_").endswith(":") else ""
        elif _UNSURE.search(heading):
            yield None
            continue
        elif _LISTS_DECISIONS.match(heading) and not asks(sentence):
            yield EntryKind.DECISION
            continue
        yield kind_of(sentence, following)


def asked_to_keep(text: str) -> list[Statement]:
    """All of a text that someone wants kept. Here a bare "Use X for Y" is a decision too, and the rest is a note."""
    is_decision = _ORDERED.match(plain(text)) and not (asks(text) or _UNSURE.search(plain(text)))
    found = durable(text)
    if found and (len(found) == 1 or not _NOT_THEIR_WORDS.search(text)):
        return found
    return [Statement(EntryKind.DECISION if is_decision else EntryKind.NOTE, text.strip())] if text.strip() else []


def told_to_remember(text: str) -> str:
    """What follows "remember that", or "" if the text doesn't begin so."""
    told = None if asks(text) else _REMEMBER.match(text)
    return text[told.end() :] if told else ""


def kind_of(sentence: str, following: str = "") -> EntryKind | None:
    """`following` is the next sentence, which may say how a trial ended."""
    sentence = _REQUEST_AFTER.sub("", plain(sentence))
    if asks(sentence) or _SMALL_TALK.search(without_reason(sentence)):
        return None
    sentence = usual(sentence)
    for kind, pattern in ((EntryKind.DECISION, _DECIDED), (EntryKind.CONFIGURATION, _CONFIGURED)):
        if (cue := _firm(pattern, sentence)) and not _TAKEN_BACK.search(rest := without_reason(sentence[cue.end() :])):
            if re.match(_WILL, cue[0], re.IGNORECASE) and _CONDITION.search(rest):
                return None
            return kind if any(map(str.isalnum, sentence[cue.end() :])) else None
    tried = _firm(_TRIED, sentence)
    ended = tried and _ENDING.search(sentence[tried.end() :] + " " + ("" if asks(following) else plain(following)))
    return EntryKind.OUTCOME if ended or _firm(_OUTCOME, sentence) else None


def deciding_sentence(text: str) -> str:
    """The sentence of a statement that holds its choice, in the usual words."""
    parts = [_REQUEST_AFTER.sub("", plain(one)) for one in sentences(text[:4000])] or [""]
    kinds = zip(parts, _kinds(parts), strict=True)
    return usual(next((one for one, kind in kinds if kind in CHOICES), parts[0]))


def is_an_order(text: str) -> bool:
    """ "Use Redis for the cache" decides it when a person says it, and is only advice from an assistant."""
    return bool(re.match(rf"\W*(?:{_ORDER})", deciding_sentence(text), re.IGNORECASE))


def without_reason(sentence: str) -> str:
    reason = (
        r"\b(?:because|since|due to|so that|given|after|as (?:it|its|they|we|the \w+ (?:is|was)))\b|, (?:as|which|so)\b"
    )
    return re.split(rf"{reason}|;| [—–-] |\(", sentence, maxsplit=1, flags=re.IGNORECASE)[0]


def asks(sentence: str) -> bool:
    """ "Which is why we chose X" and "When it failed we switched" only begin like questions."""
    tells = re.match(r"\W*(?:which is why|what we)\b", sentence, re.IGNORECASE) or _BACKGROUND.match(sentence[:400])
    return bool(_QUESTION.match(sentence)) or (cues.asks(sentence) and ("?" in sentence or not tells))


def plain(sentence: str) -> str:
    return " ".join(sentence[:_LONGEST_SENTENCE].replace("’", "'").split())


def _firm(pattern: re.Pattern[str], sentence: str) -> re.Match[str] | None:
    """The first cue that nothing before it puts in doubt. "X didn't scale, so we switched" is firm."""
    background = _BACKGROUND.match(sentence)
    for cue in pattern.finditer(sentence):
        start = background.end() if background and background.end() <= cue.start() else 0
        before = re.split(r"\b(?:so|but|therefore)\b|[;:—–]| - ", sentence[start : cue.start()])[-1]
        label = sentence[: cue.start()].partition(":")[0] if ":" in sentence[: cue.start()] else ""
        opens_with_so = re.match(r"\W*so\b", cue[0], re.IGNORECASE) and not re.match(
            r"\W*if\b", sentence, re.IGNORECASE
        )
        is_labelled_unsure = len(label.split()) <= 4 and _UNSURE.search(label)
        if not is_labelled_unsure and (opens_with_so or not _UNSURE.search(before)):
            return cue
    return None
