"""A problem as a title. The classifiers pick its clauses, and the patterns only trim "says that his" off the words."""

import re

from bot.understand.clauses import Clause, Role, clauses_of, joined
from bot.understand.kinds import kind_scores, prose_of
from memory.search.logs import without_noise, written_part
from memory.values.understanding import Kind, Result

LONGEST = 300

_WHO = r"(?:s?he|they|i|we|(?:the )?(?:customer|cust|cx|client|user))"
_REPORTS = (
    r"(?:says?|said|saying|reports?|reported|reporting|complain(?:s|ed|ing)?|writes|wrote|called|calling|rang|emailed)"
    r"(?: (?:in|back|again|us))*(?: to say| saying| about| because| of)?(?: that)?"
)
_LEAD_IN = re.compile(
    rf"^\W*?(?:{_WHO}(?:'s|'re|'m| is| are| am)? |(?:is|are) (?=\w+ing\b|unable)|(?:is )?back\W+ |"
    rf"(?:just )?(?!reports? (?!that|his|her|their|no\b)){_REPORTS}[:,]? |(?:his|her|their|my|our|'s) |again[:,]? )+",
    re.IGNORECASE,
)
_AGAIN = re.compile(r",? (?:yet |once )?again(?=[,.!?]|$)", re.IGNORECASE)


def title_of(problem: str) -> str:
    """Without who said so, what was tried, promises and pleas for help. Where that leaves nothing, all stays."""
    text = prose_of(written_part(problem) or without_noise(problem)).replace("’", "'")
    said, kept = clauses_of(text), list[Clause]()
    for at, one in enumerate(said):
        if kept and one.end - kept[0].start > LONGEST:
            break
        if not _is_beside_the_point(one, said[at - 1] if at else None, is_first=not kept):
            kept.append(one)
    words = _AGAIN.sub("", _LEAD_IN.sub("", joined(text, kept, said) or text)).strip(" .!,;") or text
    return words if words[1:2].isupper() else words[:1].upper() + words[1:]


def _is_beside_the_point(one: Clause, before: Clause | None, *, is_first: bool) -> bool:
    if is_first:
        return one.role is Role.ASIDE and one.sure > 0.9 and kind_scores(one.text).best == Kind.CHATTER
    if one.result is Result.FAILED and before and before.role is Role.DONE:
        return True
    is_no_symptom = (one.role in (Role.DONE, Role.CHECK) or one.is_beside_the_case) and one.sure > 0.9
    return is_no_symptom or (one.text.endswith("?") and kind_scores(one.text).best in (Kind.NEXT, Kind.QUESTION))
