"""How a thread ended and by what, from its messages' understandings. Resolve and the import both ask here."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from memory.values.understanding import Ending, Kind, Standing, Understanding


def problem_and_replies(thread: Sequence[Understanding]) -> tuple[str, Sequence[Understanding]]:
    """A thread may open with a greeting, or with the customer's name alone."""
    for index, one in enumerate(thread):
        if one.has_substance and any(map(str.isalnum, one.problem)):
            return one.problem, thread[index + 1 :]
    return "", []


def ending_of(replies: Sequence[Understanding]) -> Ending:
    """Its text is empty where no reply says what was done."""
    for one in reversed(replies):
        if Kind.FIXED in one.kinds:
            break
        if one.ending:
            return one.ending
    return Ending(text=_what_was_done(replies))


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


def _what_was_done(replies: Sequence[Understanding]) -> str:
    """The last step since anything was said to have failed: one followed by "didn't help" is not the cure."""
    failed = max((index for index, one in enumerate(replies) if Kind.FAILED in one.kinds), default=-1)
    since = replies[failed + 1 :]
    remedies = [one.remedy for one in since if one.remedy]
    if done := [one for one in remedies if one.standing is Standing.DONE]:
        first = max(index for index, one in enumerate(done) if index == 0 or not one.continues)
        return "; ".join(one.text for one in done[first:])
    if explained := [one.text for one in remedies if one.standing is Standing.EXPLAINED]:
        return explained[-1]
    # "Can you try a new cable?" counts only if the very next message says that it works.
    taken_up = [
        asked.remedy.text for asked, answered in pairwise(since) if asked.remedy and Kind.FIXED in answered.kinds
    ]
    return taken_up[-1] if taken_up else ""
