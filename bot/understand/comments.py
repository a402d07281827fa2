"""The fix among a help desk's comments. Nobody checks it before it is taught, so it takes more than in a thread."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import quotequail

from bot.understand.endings import Story, results_of
from bot.understand.kinds import meaning_of
from bot.understand.steps import steps_in
from memory.values.phrasing import key_words
from memory.values.understanding import Remedy, Result, Standing, Understanding

MOST_COMMENTS = 20
_LONGEST_MAIL = 20_000
_SURE = 0.75
_SURE_IF_CURED = 0.5
_WRAPPED = re.compile(r"(?<=[^\n]{50}[\w,]) ?\n(?=[a-z])")


@dataclass(frozen=True)
class Comment:
    """A `private` one is a note that the customer never saw."""

    text: str
    by_customer: bool = False
    private: bool = False


def fix_among(problem: str, comments: Sequence[Comment]) -> str:
    """The sentences of a solved ticket's last comments that say what cured it. Empty when unsure."""
    read = [(one, *_read(one)) for one in comments[-MOST_COMMENTS:]]
    public, with_notes = Story(), Story()
    for position, (one, remedy, results) in enumerate(read):
        if remedy and not results and _is_a_parting_tip(remedy, public.open.get(position - 1)):
            continue
        if not one.private:
            public.add(position, remedy, results)
            with_notes.add(position, remedy, results)
        elif remedy and _is_about(problem, remedy, results):
            with_notes.add(position, remedy, results)
    return _sure_fix(public) or _sure_fix(with_notes)


def own_words(mail: str) -> str:
    """Without the mail that it quotes, and without the line breaks of a wrapped paragraph."""
    mail = mail[:_LONGEST_MAIL]
    parts = quotequail.unwrap(mail) or {"text_top": mail}
    return _WRAPPED.sub(" ", "\n".join(parts.get(name, "") for name in ("text_top", "text_bottom")).strip())


def _read(comment: Comment) -> tuple[Remedy | None, Sequence[Result]]:
    """What a customer did counts only if they say that it worked."""
    text = own_words(comment.text)
    told = steps_in(text)
    if not comment.by_customer:
        return told.remedy, told.results
    meaning = meaning_of(text, opens=False)
    results = results_of(replace(Understanding(0, None, meaning.kinds, meaning.sure), results=told.results))
    return told.remedy if Result.WORKED in told.results else None, results


def _is_a_parting_tip(remedy: Remedy, previous: Remedy | None) -> bool:
    """Advice that follows a step with no word from the customer in between."""
    return remedy.standing is Standing.SUGGESTED and previous is not None and previous.standing is Standing.DONE


def _is_about(problem: str, remedy: Remedy, results: Sequence[Result]) -> bool:
    """Notes are also where agents talk of other things."""
    is_related = Result.WORKED in results or set(key_words(problem)) & set(key_words(remedy.text))
    return remedy.standing is Standing.DONE and bool(is_related)


def _sure_fix(story: Story) -> str:
    """Advice that the customer never answered may not have helped."""
    least = _SURE_IF_CURED if story.is_cured else _SURE
    steps = [one for one in story.parts().values() if one.standing is not Standing.EXPLAINED and one.sure >= least]
    is_unanswered = story.is_awaited and not story.is_cured and all(one.standing is Standing.SUGGESTED for one in steps)
    fix = story.fix(confirmed=True)
    return fix if steps and not is_unanswered and len(key_words(fix)) > 1 else ""
