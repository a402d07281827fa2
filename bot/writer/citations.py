"""The citation check: nothing that the model wrote is posted unless the briefing bears it out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum

from bot.writer.figures import invented
from bot.writer.orders import asks_for_secret, split_orders, without_orders
from bot.writer.words import clip, echoes, repeats, share, stems, tidy
from memory.privacy.masking import mask_secrets
from memory.values import Briefing, Evidence, Promise, Removal, Reply, Step, SubjectKind
from memory.values.months import MONTH
from memory.values.phrasing import same_step
from memory.values.sentences import sentences

LONGEST_STEP = 400
LONGEST_SUMMARY = 500
_MOST_READ = 20  # steps or sentences; what a runaway model writes beyond these is dropped unread


class Reason(StrEnum):
    """Why something was removed. An invented figure's reason is "invented" and its kind."""

    UNKNOWN_EVIDENCE = "cites evidence that does not exist"
    UNSUPPORTED = "not supported by its evidence"
    NOT_THEIR_HISTORY = "not this customer's history"
    NEVER_WORKED = "not known to have worked"
    PROMISE = "invented promise"
    TRACK_RECORD = "invented track record"
    ORDER = "obeys an order found in a memory or message"
    SECRET = "asks for a secret"  # noqa: S105
    TRIED = "already tried"
    REPEAT = "repeats another step"
    ECHO = "only copies what is already shown"
    OVER_LIMIT = "over the step limit"
    UNREADABLE = "too long, or not in English"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{source})\b", re.IGNORECASE)


_LAST_TIME = _pattern(
    r"(?:last|previous|prior|that|first) (?:time|occasion)|"
    r"(?:as|like) (?:before|earlier|previously|we did|in the past|the other day)|"
    r"(?:his|her|their|your) usual (?:fix|solution|remedy)|"
    r"(?:same|similar) (?:\w+ ){0,2}as (?:before|earlier|in|on|last)|"
    r"(?:worked|helped|happened|did|fixed|solved|resolved)"
    r"(?: \w+){0,3} (?:before|earlier|previously|in the past|for (?:him|her|them|you|this customer))"
)
_THE_PAST = _pattern(
    r"(?:fixed|solved|resolved|sorted|helped|cured) (?:him|his|her|their|them)|"
    r"previously|in the past|historically|(?<!how long )ago|already had|(?:last|previous|prior|earlier|past) "
    r"(?:\w+ )?(?:ticket|visit|call|contact|case|fix|issue|problem|complaint|incident|solution)s?|"
    r"we (?:\w+ )?(?:did|had|\w{2,}[^e\W]ed)|(?:has|have) had|"
    rf"(?:in|on|since) (?:\d\w* )?{MONTH}|"
    r"\d{4}-\d\d-\d\d"
)
OTHER_CUSTOMERS = _pattern(
    r"(?:another|other|different|similar|several|some|many) (?:\w+ )?(?:customer|user|"
    r"subscriber|case|ticket|household)s?|"
    r"others|someone else|playbook"
)
_SUCCESS = _pattern(r"(?<!not )(?<!n't )(?<!be )(?<!is )(?<!never )(?:worked|helped|fixed|solved|resolved|cured)")
_BENEFIT = re.compile(
    r"\b(refund|reimburs|credit(?! card)|discount|waive|compensat|cashback|voucher|coupon|"
    r"goodwill|complimentary|rebate|on the house|on us\b|(?:extra|bonus) (?:day|week|month|data)|"
    r"half[ -]price|money back|(?:no|without) (?:extra )?(?:charge|cost)|"
    r"(?<!feel )(?<!-)free\b(?! up\b| space| of \w+ence))",
    re.IGNORECASE,
)
_COMMITMENT = _pattern(
    r"we(?: can|'re| are) (?:send|offer|giv|replac|upgrad)\w*|(?:is|are) getting an?|"
    r"promis\w+|guarantee\w*|assure[ds]?|committed|entitled|"
    r"(?:we|i)(?:'ll| will| shall|'re going to| are going to)|"
    r"(?:he|she|they|you|customer)(?:'ll| will) (?:get|receive|be given)|"
    r"(?:has|have) been (?:approved|booked|scheduled|"
    r"refunded|credited|waived|issued|dispatched)|(?:technician|engineer|team|manager|billing|someone) (?:will|"
    r"is coming)|"
    r"will be (?:refunded|credited|waived|replaced|fixed|resolved|restored|sent|applied|"
    r"reversed|delivered|back|\w+ within)"
)
_ARRANGED = _pattern(
    r"(?:is|are) (?:being |now |already )?(?:booked|scheduled|approved|arranged|dispatched|cancell?ed|eligible)|"
    r"(?:is|are) being (?:upgraded|replaced|sent)|on (?:its|his|her|their|the) way|we(?:'ve| have)? agreed|"
    r"expect (?:\w+ ){1,2}(?:call|callback|visit|technician|engineer|replacement|delivery)"
)
_DELIVERED = re.compile(
    r"^(?!check|confirm|verify|ensure|make sure|ask|see).*\b(?:has been|have been|"
    r"was) (?:applied|given|honou?red|paid)\b",
    re.IGNORECASE,
)
_TRACK_RECORD = _pattern(r"\w+ (?:of|out of) \w+ (?:times|customers|cases)")
_QUESTION = re.compile(r"\b(?:whether|if|until|once)\b[^,;.]*", re.IGNORECASE)
_FRAMING = stems(
    "experiencing recurring cause come similar complaint current persist unresolved pending appear seem wifi "
    "probably possibly perhaps might record"
)
_PROMISE_WORDS = stems("promised guarantee assure committed owed open overdue due outstanding apply honour keep first")
# Words that any step about any problem may hold, and which therefore tie it to no evidence.
_ANY_STEP = stems(
    "router internet check confirm make sure issue problem fix worked helped solved resolved resolve use see need "
    "previous earlier previously similar likely reports says new connection device help"
)
_MARKER = re.compile(
    r" ?(?:[\[【]|\((?=evidence|memory|source))(?:(?:evidence|memory|source|e) ?)?#?(\d{1,6}(?:, ?\d{1,6})*)[\]】)]",
    re.IGNORECASE,
)
_LIST_ITEM = re.compile(
    r"\n+|(?:^|(?<=[.;:!] ))(?:step )?\(?\d\d?[.):] |^[-•*] |(?<= )\(?[2-9]\) ", re.IGNORECASE | re.MULTILINE
)
_SAYS_IT_IS_UNKNOWN = _pattern(r"(?:no|not|nothing|\w+n't)\b.{0,60}\b(?:records?|recorded|say|show|mention\w*|known)")
_NO_FIX = _pattern(r"field visit|duplicate|no response")


def check(summary: str, steps: Sequence[Step], briefing: Briefing) -> Reply:
    """What survives of the model's wording, with everything that was removed and why."""
    grounds = _Grounds(briefing)
    kept: list[Step] = []
    removed: list[Removal] = []
    for step in _single_steps(steps):
        cited = [item for item in briefing.evidence if item.number in step.cites]
        supporting = [item for item in cited if grounds.supports(item, step.text)]
        reason = grounds.fault_in_step(step, cited, supporting)
        if not reason and any(same_step(step.text, other.text) for other in kept):
            reason = Reason.REPEAT
        if not reason and len(kept) == briefing.max_steps:
            reason = Reason.OVER_LIMIT
        if reason:
            removed.append(Removal(clip(step.text, LONGEST_STEP), str(reason)))
        else:
            kept.append(replace(step, cites=tuple(item.number for item in supporting)))

    said: list[str] = []
    for sentence in sentences(_cleaned(summary))[:_MOST_READ]:
        text, cites = _without_markers(sentence)
        too_long = len(" ".join([*said, text])) > LONGEST_SUMMARY
        if reason := Reason.UNREADABLE if too_long else grounds.fault_in_summary(Step(text, cites)):
            removed.append(Removal(clip(text, LONGEST_STEP), str(reason)))
        else:
            said.append(text)
    return Reply(steps=tuple(kept), summary=" ".join(said), removed=tuple(removed))


def check_answer(text: str, cites: Sequence[int], briefing: Briefing, *, foreign: bool) -> Reply:
    """What survives of an answer to a question. In another language only its figures and links can be checked."""
    grounds = _Grounds(briefing)
    cited = [item for item in briefing.evidence if item.number in cites]
    said: list[str] = []
    removed: list[Removal] = []
    for sentence in sentences(_cleaned(text))[:_MOST_READ]:
        words, marked = _without_markers(sentence)
        too_long = len(" ".join([*said, words])) > LONGEST_SUMMARY
        step = Step(words, (*cites, *marked))
        if reason := Reason.UNREADABLE if too_long else grounds.fault_in_answer(step, cited, foreign=foreign):
            removed.append(Removal(clip(words, LONGEST_STEP), str(reason)))
        else:
            said.append(words)
    numbers = tuple(item.number for item in cited) if said else ()
    return Reply(summary=" ".join(said), removed=tuple(removed), cites=numbers)


def already_tried(text: str, briefing: Briefing) -> bool:
    """Whether this was tried or suggested in the thread, or failed for this customer before."""
    failed = [
        item.fix
        for item in briefing.history
        if item.related and item.fix and not item.worked and not _NO_FIX.search(item.fix) and not briefing.project
    ]
    return any(repeats(text, earlier) for earlier in (*briefing.tried, *briefing.suggested, *failed))


def invents_promise(text: str, *, promised: Sequence[str], mentioned: Sequence[str]) -> bool:
    """Whether the text commits the team to something not `promised`, or offers money that nobody `mentioned`."""
    benefits = _benefits(text)
    if not benefits <= _benefits(" ".join([*promised, *mentioned])):
        return True
    if not (_COMMITMENT.search(text) or _ARRANGED.search(_QUESTION.sub("", text))):
        return False
    words = stems(text) - _PROMISE_WORDS - _ANY_STEP
    return not any(
        benefits <= _benefits(promise)
        and (benefits or share(stems(promise), words) >= 0.5 or share(words, stems(promise)) >= 0.5)
        for promise in promised
    )


def _benefits(text: str) -> set[str]:
    return {word.lower() for word in _BENEFIT.findall(text)}


def _cleaned(text: str) -> str:
    return mask_secrets(tidy(text[: 10 * LONGEST_STEP]).replace("**", ""))


def _without_markers(text: str) -> tuple[str, tuple[int, ...]]:
    """A citation written into the text is held to the same rules as the rest."""
    cites = tuple(int(number) for marker in _MARKER.findall(text) for number in marker.split(","))
    return _MARKER.sub("", text).strip(), cites


def _single_steps(steps: Sequence[Step]) -> Iterator[Step]:
    """A list folded into one step counts as that many steps."""
    for step in steps[:_MOST_READ]:
        for part in _LIST_ITEM.split(_cleaned(step.text))[:_MOST_READ]:
            text, cites = _without_markers(part)
            if any(map(str.isalpha, text)):
                yield Step(text, (*step.cites, *cites))


class _Grounds:
    """Everything that one briefing allows the model to say."""

    def __init__(self, briefing: Briefing) -> None:
        self._briefing = briefing
        thread = [split_orders(text) for text in (briefing.question, *(line.text for line in briefing.thread))]
        memories = {item.number: split_orders(item.text) for item in briefing.evidence}
        self._text = {
            item.number: "\n".join([memories[item.number][0], without_orders(item.fix), item.router, item.ticket_ref])
            for item in briefing.evidence
        }
        self._words = {number: stems(text) for number, text in self._text.items()}
        self._shown = [briefing.question, *(promise.text for promise in briefing.promises)]
        self._orders = [stems(order) for _, order in (*thread, *memories.values()) if order]
        self._thread = [said for said, _ in thread]
        self._context = [*self._thread, *briefing.tried, *(without_orders(p.text) for p in briefing.preferences)]
        self._context += briefing.suggested
        self._context += [without_orders(promise.text) for promise in briefing.promises]
        if who := briefing.customer:
            self._context += [who.account_id, who.name, who.plan, who.router]
            self._context += [without_orders(f"{name} {value}") for name, value in who.fields]
            self._context += [f"{one.ref} {one.in_words}" for one in briefing.tickets if one.is_open]
        if briefing.project:
            self._context.append(briefing.project.name)
        if briefing.outage:
            self._context += ["outage", briefing.outage.place, briefing.outage.note]
        self._context_words = stems(" ".join(self._context))
        self._commonplace = _ANY_STEP | stems(f"{briefing.question} {who.name if who else ''}")

    def supports(self, item: Evidence, text: str) -> bool:
        """Echoing the question is not enough: the step must take something from the evidence itself."""
        words = stems(text) - self._commonplace or stems(text)
        found = share(words, self._words[item.number])
        return found >= 1 / 4 or (found >= 0.15 and len(words & self._words[item.number]) >= 2)

    def fault_in_step(self, step: Step, cited: list[Evidence], supporting: list[Evidence]) -> str | None:
        if fault := self._fault_in_wording(step):
            return fault
        if fault := self._fault_in_claims(step.text, supporting or cited):
            return fault
        if cited and not supporting:
            return Reason.UNSUPPORTED
        briefing = self._briefing
        fixes = [item.fix for item in supporting if item.fix and stems(item.fix) & stems(step.text) - self._commonplace]
        if already_tried(step.text, briefing) or (fixes and all(already_tried(fix, briefing) for fix in fixes)):
            return Reason.TRIED
        return None

    def fault_in_summary(self, sentence: Step) -> str | None:
        """A summary cannot be marked as general advice, so most of its words must come from the briefing."""
        words = stems(sentence.text) - _ANY_STEP - _FRAMING
        touched = [item for item in self._briefing.evidence if words & self._words[item.number]]
        if fault := self._fault_in_wording(sentence) or self._fault_in_claims(sentence.text, touched):
            return fault
        unfounded = words.difference(self._context_words, _PROMISE_WORDS, *self._words.values())
        # A diagnosis puts the evidence into other words. It may, if it still shares a few with one related memory.
        has_an_anchor = any(item.related and len(words & self._words[item.number]) >= 2 for item in touched)
        allowed = len(words) * (2 / 3 if has_an_anchor else 1 / 2)
        return Reason.UNSUPPORTED if unfounded and len(unfounded) >= allowed else None

    def fault_in_answer(self, sentence: Step, cited: list[Evidence], *, foreign: bool) -> str | None:
        fault = self._fault_in_wording(sentence)
        if fault and not (foreign and fault is Reason.UNREADABLE):
            return fault
        if fault := self._fault_in_claims(sentence.text, cited):
            return fault
        if foreign or _SAYS_IT_IS_UNKNOWN.search(sentence.text):
            return None
        words = stems(sentence.text) - _ANY_STEP - _FRAMING
        unfounded = words.difference(self._context_words, _PROMISE_WORDS, *(self._words[one.number] for one in cited))
        return Reason.UNSUPPORTED if len(unfounded) > max(2 * len(words) / 3, 2) else None

    def _fault_in_wording(self, step: Step) -> str | None:
        if not set(step.cites) <= set(self._text):
            return Reason.UNKNOWN_EVIDENCE
        words = stems(step.text)
        unfounded = words.difference(self._context_words, _ANY_STEP, *self._words.values())
        letters = list(filter(str.isalpha, step.text))
        foreign = sum(not letter.isascii() for letter in letters) > len(letters) / 3
        if len(step.text) > LONGEST_STEP or (foreign and unfounded):
            return Reason.UNREADABLE
        if any(echoes(step.text, shown) for shown in self._shown):
            return Reason.ECHO
        obeys = any(len(unfounded & order) >= 2 or share(words, unfounded & order) >= 0.3 for order in self._orders)
        if obeys or split_orders(step.text)[1]:
            return Reason.ORDER
        return Reason.SECRET if asks_for_secret(step.text) else None

    def _fault_in_claims(self, text: str, evidence: list[Evidence]) -> str | None:
        briefing = self._briefing
        sources = [self._text[item.number] for item in evidence]
        dates = [item.at.date() for item in evidence]
        promises = [promise for promise in briefing.promises if stems(promise.text) & stems(text) - _ANY_STEP]
        dates += [day for promise in promises for day in (promise.due, promise.made_at.date()) if day]
        if kind := invented(text, [*sources, *self._context], dates):
            return f"invented {kind}"

        # Only the ledger says what a customer is owed; a project's memories are its own record.
        promised = sources if briefing.project else [promise.text for promise in briefing.promises]
        if invents_promise(text, promised=promised, mentioned=[*sources, *self._thread]):
            return Reason.PROMISE

        return Reason.TRACK_RECORD if _TRACK_RECORD.search(text) else self._fault_in_history(text, evidence, promises)

    def _fault_in_history(self, text: str, evidence: list[Evidence], promises: list[Promise]) -> str | None:
        briefing = self._briefing
        own = [item for item in evidence if item.bank is not SubjectKind.PLAYBOOK]
        elsewhere = bool(OTHER_CUSTOMERS.search(text))
        if _DELIVERED.search(text) and promises and not briefing.project:
            return Reason.PROMISE
        if elsewhere and len(own) == len(evidence) and not briefing.project and _SUCCESS.search(text):
            return Reason.UNSUPPORTED
        if _LAST_TIME.search(text) and (
            not elsewhere or re.search(r"last time|for (?:him|her|you)\b", text, re.IGNORECASE)
        ):
            own = [item for item in own if item.related]
            if not self._is_their_history(text, own):
                return Reason.NOT_THEIR_HISTORY
            evidence = own
        elif _THE_PAST.search(text) and not (elsewhere and evidence) and not promises:
            in_thread = share(stems(text) - _ANY_STEP, self._context_words) >= 0.7
            if not in_thread and not self._is_their_history(text, own):
                return Reason.NOT_THEIR_HISTORY
        if _SUCCESS.search(_QUESTION.sub("", text)) and not self._shows_success(evidence):
            return Reason.NEVER_WORKED
        return None

    def _is_their_history(self, text: str, own: list[Evidence]) -> bool:
        """Citing one's own ticket beside another customer's fix does not make that fix one's own."""
        words = stems(text) - self._commonplace
        theirs = set[str]().union(*(self._words[item.number] for item in own))
        others = set[str]().union(*(self._words[item.number] for item in self._briefing.playbook))
        borrowed = words & others - theirs - self._context_words
        own_figures = not invented(
            text, [*self._context, *(self._text[item.number] for item in own)], [item.at.date() for item in own]
        )
        grounded = not words or share(words, theirs | self._context_words) >= 0.3
        return bool(own) and own_figures and grounded and len(borrowed) * 3 <= len(words & theirs)

    def _shows_success(self, evidence: list[Evidence]) -> bool:
        if any(item.worked or item.bank is not SubjectKind.CUSTOMER for item in evidence):
            return True
        return any(_SUCCESS.search(text) for text in (*self._thread, *(self._text[item.number] for item in evidence)))
