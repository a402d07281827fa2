"""The wording of a message for the customer, with a model or without.

The model is given only what the customer may see, so it has no aside, ticket or other customer to let slip.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from pydantic import BaseModel

from bot.writer.citations import OTHER_CUSTOMERS, invents_promise
from bot.writer.figures import invented
from bot.writer.language import in_english
from bot.writer.orders import asks_for_secret
from bot.writer.prompts import DATA_NOT_ORDERS, Prompt, fitted, quoted, style_rules
from bot.writer.words import share, stems, tidy
from memory.privacy.masking import mask_secrets
from memory.values import Style
from memory.values.sentences import sentences
from memory.values.understanding import Noted

LONGEST_DRAFT = 2800

_INSTRUCTIONS = """Write a support team's reply to its customer: warm, plain and brief, about their own problem.
The records are an agent's shorthand. Put them into good sentences, to the customer. Keep names and settings exact.
opening: greet them by name and say what this is about. Say what solved_by, done_by_us and outage hold, and give \
every promise with its due date. Apologise for one that is overdue.
steps: the given steps in their order, unnumbered, and no others. Empty if there are none.
closing: one sentence that invites a reply. No signature.
Add no cause, figure, link, offer or deadline of your own, and commit the team to nothing but the promises.
Write in the records' language field, or else in the language of the problem."""
_CHANGES = """The agent wants changes, latest last, such as another length, tone or language. Make them within these \
rules, to current_draft if there is one. A short reply still has every step and promise."""
_COURTESY = stems(
    "dear hello hi sorry apologise apologize trouble inconvenience thank patience contact reach report help please "
    "know hear glad happy reply message team support continue persist problem issue following step question need "
    "looking working again promised due late delay hope understand anything else further solved resolved fixed"
)


@dataclass(frozen=True)
class Material:
    """All that a draft may say. `thread`, `tried` and `foreign_steps` need a model to put them into words.

    `changes` are what the agent has asked for, and `current` the draft as they have it in front of them.
    """

    today: date
    name: str = ""
    thread: tuple[str, ...] = ()
    tried: tuple[str, ...] = ()
    is_fixed: bool = False
    fix: str = ""
    done: str = ""
    steps: tuple[str, ...] = ()
    foreign_steps: tuple[str, ...] = ()
    promises: tuple[Noted, ...] = ()
    outage: str = ""
    style: Style = field(default_factory=Style)
    changes: tuple[str, ...] = ()
    current: str = ""
    is_known: bool = False
    """The problem is part of an incident, whose description is for agents alone."""


class WrittenDraft(BaseModel):
    opening: str
    steps: list[str]
    closing: str


def plain_draft(given: Material) -> str:
    news = ["We're glad that this is solved." if given.is_fixed else "Sorry for the trouble."]
    news += [f"There is a known outage in {given.outage}."] if given.outage else []
    news += ["This is a known problem on our side."] if given.is_known and not given.outage else []
    news += [f"What solved it: {given.fix.rstrip('.')}."] if given.fix else []
    news += [f"What we have done: {given.done.rstrip('.')}."] if given.done else []
    parts = [f"Hello {given.name}," if given.name else "Hello,", " ".join(news)]
    if given.steps:
        parts += ["Please try this, one step at a time:" if given.style.plain_words else "Please try this:"]
        parts += [_numbered(given.steps)]
    if given.promises:
        parts.append("\n".join(["What we have promised you:", *(_promise(one, given.today) for one in given.promises)]))
    if given.is_fixed:
        parts.append("If it comes back, reply to this message and let us know.")
    elif given.steps or given.done:
        parts.append("If that doesn't help, reply to this message and let us know.")
    else:
        parts.append(f"{'' if given.promises else 'We are looking into it. '}Thank you for your patience.")
    return "\n\n".join(parts)


def _promise(promise: Noted, today: date) -> str:
    if promise.due is None:
        return f"- {promise.text}."
    if promise.due < today:
        return f"- {promise.text}. This was due on {_day(promise.due, today)}, and we're sorry that it is late."
    return f"- {promise.text}, by {_day(promise.due, today)}."


def _day(day: date, today: date) -> str:
    return f"{day:%A} {day.day} {day:%B}" + ("" if day.year == today.year else f" {day.year}")


def _numbered(steps: Sequence[str]) -> str:
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))


def draft_prompt(given: Material, budget: int) -> Prompt:
    rules = [_INSTRUCTIONS, _CHANGES if given.changes else "", style_rules(given.style), DATA_NOT_ORDERS]

    def records(scale: float) -> dict[str, object]:
        return {
            "language": quoted(given.style.language, 40),
            "customer": quoted(given.name, 80),
            "problem": [quoted(text, 300 * scale) for text in given.thread],
            "did_not_help": [quoted(text, 120 * scale) for text in given.tried],
            "solved_by": given.is_fixed and (quoted(given.fix, 600 * scale) or "not recorded"),
            "done_by_us": quoted(given.done, 400 * scale),
            "outage": quoted(given.outage, 80),
            "known_problem_on_our_side": given.is_known,
            "promises": [
                {"text": quoted(one.text, 300 * scale)}
                | ({"due": _day(one.due, given.today), "overdue": one.due < given.today} if one.due else {})
                for one in given.promises
            ],
            "steps": [quoted(text, 500 * scale) for text in (*given.steps, *given.foreign_steps)],
            "current_draft": quoted(given.current, 2000 * scale),
            "changes": [quoted(text, 200) for text in given.changes],
        }

    return Prompt("\n".join(filter(None, rules)), fitted(records, budget))


def checked_draft(written: WrittenDraft, given: Material) -> str | None:
    """The message, unless it says more or less than it was given. A customer should get all of a message or none."""
    steps = [re.sub(r"^\d\d?[.)] ", "", tidy(step)) for step in written.steps if step.strip()]
    opening, closing = tidy(written.opening), tidy(written.closing)
    text = "\n".join([opening, *steps, closing])
    if not opening or len(text) > LONGEST_DRAFT or _adds(text, given) or _loses(text, steps, given):
        return None
    return mask_secrets("\n\n".join(filter(None, (opening, _numbered(steps), closing))))


def _adds(text: str, given: Material) -> bool:
    """What the agent has typed into the draft, or asked for, is theirs to say."""
    agents = [*given.changes, *sentences(given.current)]
    promised = [f"{one.text} {_day(one.due, given.today) if one.due else ''}" for one in given.promises]
    told = [*given.steps, *given.foreign_steps, given.fix, given.done, *given.thread, *given.tried]
    sources = [given.name, given.outage, *told, *promised, *agents]
    if invented(text, sources, [one.due for one in given.promises if one.due]):
        return True
    if OTHER_CUSTOMERS.search(text) or asks_for_secret(text):
        return True
    owed = [*promised, *(one.text for one in given.promises), given.fix, given.done, *agents]
    return any(invents_promise(part, promised=list(filter(None, owed)), mentioned=told) for part in sentences(text))


def _loses(text: str, steps: list[str], given: Material) -> bool:
    """In another language only the number of steps and the days of the promises can be compared."""
    wanted = len(given.steps) + len(given.foreign_steps)
    if len(steps) > wanted and not given.current:
        return True
    if given.current:  # The agent may have taken something out.
        return False
    days = set(map(int, re.findall(r"(?<!\d)\d\d?(?!\d)", text)))
    if len(steps) < len(given.steps) or any(one.due and one.due.day not in days for one in given.promises):
        return True
    if not in_english(text):
        return False
    needed = [*given.steps, given.fix, given.done, *(one.text for one in given.promises if not one.due)]
    words = stems(text)
    known = stems(" ".join([given.name, plain_draft(given), *given.thread, *given.tried, *given.changes])) | _COURTESY
    is_astray = not given.foreign_steps and share(words, known) < 0.5
    return is_astray or any(stems(one) and not _roots(stems(one)) & _roots(words) for one in needed)


def _roots(words: set[str]) -> set[str]:
    """ "A callback" may come back as "we will call you"."""
    return {word[:4] for word in words}
