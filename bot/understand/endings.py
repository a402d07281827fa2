"""How a thread ended and by what, from its messages' understandings. Resolve and the import both ask here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from bot.understand.clauses import LIKELY
from bot.understand.steps import RULES_OUT, as_a_fix, is_a_fix
from memory.values import Outcome
from memory.values.phrasing import covers, key_words
from memory.values.understanding import Ask, Ending, Kind, Remedy, Result, Standing, Understanding

_MOST_PARTS = 3
_SURE = 0.6
_VERY_SURE = 0.8


@dataclass
class Story:
    """Follows a conversation, message by message, for the remedies that still stand.

    `open` are those without a result so far, and `cure` those that were followed by good news; each by its position.
    """

    open: dict[int, Remedy] = field(default_factory=dict)
    cure: dict[int, Remedy] = field(default_factory=dict)
    is_cured: bool = False
    is_doubtful: bool = False
    """The good news may have been misread, so a clear step after it carries the story on."""
    is_awaited: bool = False
    ruled_out: int = -1
    """The position of the last message that ruled out all before it."""

    def add(self, position: int, remedy: Remedy | None, results: Sequence[Result], *, is_sure: bool = True) -> None:
        ruled_out = RULES_OUT.intersection(results)
        if ruled_out - {Result.PASSED_ON} or (ruled_out and not self.is_cured):
            self.open, self.cure, self.is_cured, self.ruled_out = {}, {}, False, position
        if self.is_doubtful and _is_a_clear_step(remedy):
            self.cure, self.is_cured = {}, False
        last = next((one for one in reversed(results) if one in (Result.WORKED, Result.FAILED)), None)
        worked = last is Result.WORKED
        if remedy and not self._is_outweighed(remedy, is_news=worked or self.is_cured):
            self.open[position] = remedy
        else:
            remedy = None
        if remedy or results:
            self.is_awaited = Result.AWAITED in results
        if remedy and self.is_cured:
            self._afterwards(position, remedy, worked=worked)
        elif worked and not (self.is_cured and self.cure):
            self.cure = _last_remedy(self.open, credited=remedy is not None)
        if worked:
            self.is_cured, self.is_doubtful = True, not is_sure and (self.is_doubtful or not self.is_cured)

    def parts(self) -> dict[int, Remedy]:
        """The remedies that make up the likeliest fix."""
        return self.cure if self.is_cured else _last_remedy(self.open, credited=False)

    def fix(self, *, confirmed: bool = False) -> str:
        """Empty when unsure. With `confirmed`, something outside the conversation says that it was cured."""
        parts = self.parts()
        is_done = any(one.standing is Standing.DONE and one.sure > _SURE for one in parts.values())
        if not (self.is_cured or confirmed or (is_done and not self.is_awaited)):
            return ""
        text = ""
        for part in parts.values():
            text += (" " if text.endswith(".") else "; ") + part.text if text else part.text
        return text

    def _is_outweighed(self, remedy: Remedy, *, is_news: bool) -> bool:
        """Words that only look like a step never take the place of a clear one, least of all amid good news."""
        surest = max((one.sure for one in self.open.values()), default=LIKELY if self.is_cured else 0)
        return remedy.sure < min(surest, _VERY_SURE if is_news else LIKELY) and not (
            remedy.continues and remedy.sure > _SURE
        )

    def _afterwards(self, position: int, remedy: Remedy, *, worked: bool) -> None:
        """Once it works, a message may still say what did it. Other steps are aftercare."""
        has_step = any(map(_is_a_clear_step, self.cure.values()))
        if remedy.standing is Standing.EXPLAINED or (not has_step and remedy.standing is Standing.DONE):
            self.cure[position] = remedy
        elif worked and remedy.standing is Standing.DONE and not remedy.continues:
            self.cure = {position: remedy}


def problem_and_replies(thread: Sequence[Understanding]) -> tuple[str, Sequence[Understanding]]:
    """A thread may open with a greeting, or with the customer's name alone."""
    for index, one in enumerate(thread):
        if one.has_substance and any(map(str.isalnum, one.problem)):
            return one.problem, thread[index + 1 :]
    return "", []


def story_of(thread: Sequence[Understanding]) -> Story:
    """What the problem's own message says was tried didn't cure it, unless that message tells the whole story."""
    story, first = Story(), len(thread) - len(problem_and_replies(thread)[1])
    for position, one in enumerate(thread):
        results = results_of(one)
        if position < first and not (Kind.FIXED in one.kinds and Result.WORKED in one.results):
            continue
        # Where only the message as a whole says that it failed, there is no telling which of its steps did.
        has_failed = Result.FAILED in results and Result.FAILED not in one.results
        remedy = None if has_failed or _is_beside_the_story(one) else one.remedy
        if remedy and remedy.continues and position > first and _is_a_finding(thread[position - 1]):
            story.add(position - 1, Remedy(thread[position - 1].problem, Standing.EXPLAINED), ())
        if remedy and Result.WORKED in results and Result.WORKED not in one.results:
            remedy = replace(remedy, continues=True)  # What looks like a step may be the good news: "pass issued".
        both_agree = Kind.FIXED in one.kinds and (Result.WORKED in one.results or one.sure > 0.9)
        story.add(position, remedy, results, is_sure=both_agree)
    return story


def ending_of(thread: Sequence[Understanding], *, confirmed: bool = False) -> Ending:
    """Its text is empty where the thread doesn't surely say what was done."""
    story = story_of(thread)
    for one in reversed(problem_and_replies(thread)[1]):
        if Result.WORKED in results_of(one):
            break
        if one.ending and (one.results or not story.is_cured):  # A bare "closing" after good news is no other end.
            return one.ending
    return Ending(Outcome.FIXED, story.fix(confirmed=confirmed))


def candidates(thread: Sequence[Understanding]) -> dict[int, str]:
    """By position, newest first: the words of each reply that may be the fix, and isn't known to have failed."""
    story, first = story_of(thread), len(thread) - len(problem_and_replies(thread)[1])
    found = {position: remedy.text for position, remedy in story.open.items()}
    for position, one in list(enumerate(thread))[max(first, story.ruled_out + 1) :]:
        if position not in found and one.kinds <= {Kind.DETAIL, Kind.PROBLEM, Kind.FIXED} and not one.ending:
            found[position] = words if is_a_fix(words := as_a_fix(one.problem)) else ""
    return {position: found[position] for position in sorted(found, reverse=True) if found[position]}


def results_of(read: Understanding) -> tuple[Result, ...]:
    """What its clauses say, and last what the whole message does. A doubtful kind never overrules the clauses."""
    results, is_sure = read.results, read.sure >= _SURE
    if read.kinds & {Kind.FAILED, Kind.NEXT}:
        is_unopposed = not (read.remedy or results) and read.sure >= _SURE / 2
        return (
            (*results, Result.FAILED)
            if read.sure >= _VERY_SURE or is_unopposed
            else results or (Result.AWAITED,) * is_sure
        )
    if Kind.FIXED in read.kinds and (read.sure >= _VERY_SURE or not (_is_a_clear_step(read.remedy) or results)):
        return (*results, Result.WORKED)
    if read.ending:  # A customer who has gone quiet may yet write that it worked.
        return (*results, Result.AWAITED if read.ending.outcome is Outcome.NO_RESPONSE else Result.PASSED_ON)
    return results


def confirmed_at(thread: Sequence[Understanding], ticked: Collection[int] = ()) -> int | None:
    """The position of the reply that said it was cured, if it stayed so. `ticked` are those with a check mark."""
    cured = None
    for index, one in list(enumerate(thread))[1:]:
        if Kind.FAILED in one.kinds:
            cured = None
        elif cured is None and (Kind.FIXED in one.kinds or index in ticked):
            cured = index
    last = next((one for one in reversed(thread[1:]) if one.has_substance), None)
    if cured is None and 0 in ticked and last and Kind.FAILED not in last.kinds and not last.ending:
        return len(thread) - 1
    return cured


def _is_a_clear_step(remedy: Remedy | None) -> bool:
    return remedy is not None and remedy.standing is not Standing.EXPLAINED and remedy.sure > _SURE


def _is_beside_the_story(read: Understanding) -> bool:
    """Small talk, and a request to the bot: "write me a reply" is shaped like a step."""
    is_a_request = read.kinds == {Kind.QUESTION} and not read.asks <= {Ask.OTHER, Ask.HOW_TO, Ask.TRIED}
    return is_a_request or (Kind.CHATTER in read.kinds and read.sure > 0.9)


def _is_a_finding(read: Understanding) -> bool:
    """ "The number is on a block list", which the next message's "removed it" needs."""
    return not (read.remedy or read.results) and read.kinds <= {Kind.DETAIL, Kind.PROBLEM} and len(read.problem) < 200


def _last_remedy(remedies: dict[int, Remedy], *, credited: bool) -> dict[int, Remedy]:
    """The last one, with those before it that it needs. `credited` says that its own message calls it the cure."""
    chosen: dict[int, Remedy] = {}
    for position, earlier in reversed(remedies.items()):
        if chosen:
            later = chosen[min(chosen)]
            is_one_job = not credited and position + 1 in chosen and _leads_to(earlier, later)
            was_given_up = earlier.text.casefold().startswith("tried") and not later.continues
            if (
                len(chosen) == _MOST_PARTS
                or was_given_up
                or not (is_one_job or _goes_with(earlier, later, credited=credited))
            ):
                break
            if covers(later.text, earlier.text, share=1):
                continue
        chosen[position] = earlier
    return dict(reversed(chosen.items()))


def _goes_with(earlier: Remedy, later: Remedy, *, credited: bool) -> bool:
    shares_words = bool(set(key_words(earlier.text)) & set(key_words(later.text)))
    if later.continues or later.sure < _VERY_SURE:
        return True
    if earlier.sure < LIKELY and not shares_words:
        return False
    if Standing.EXPLAINED in (earlier.standing, later.standing):
        return shares_words or credited or earlier.standing is Standing.EXPLAINED
    return shares_words and not (credited and earlier.standing is Standing.DONE)


def _leads_to(earlier: Remedy, later: Remedy) -> bool:
    """A step in the very next message finishes the job, or in a word or two carries out the advice."""
    follows = earlier.standing is Standing.DONE or len(key_words(later.text)) <= 2
    return later.standing is Standing.DONE and earlier.sure > _SURE and follows
