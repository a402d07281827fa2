"""The suggested steps that an agent points at without naming them: "step 2 worked", "tried all that"."""

import re

from bot.understand import cues
from memory.ledger import Transaction, answers
from memory.values import Answer, Entry, Step

_ORDINALS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_NUMBERED = re.compile(
    r"\b(?:step|option|suggestion)s? ?#?(?P<numbers>\d(?: ?(?:,|&|and) ?\d)*)(?!\w|\.\d)|"
    rf"\b(?P<ordinal>{'|'.join(_ORDINALS)}) (?:one|step|option|suggestion|fix)\b",
    re.IGNORECASE,
)
_ALL = re.compile(
    r"\b(?:(?:tried|did) (?:both|all(?: of)?(?: (?:that|those|these|them))?)(?=\s*(?:$|[,.;!]|already|but))|"
    r"(?:none|neither) of (?:that|those|these|them) (?:work|help))",
    re.IGNORECASE,
)
_DONE = re.compile(r"\b(?:tried|did|done|already)\b", re.IGNORECASE)
_CLAUSE = re.compile(r"[.;!\n]\s|, (?!\d)| but ")


async def steps_tried(tx: Transaction, ticket_id: str, said: list[Entry]) -> tuple[str, ...]:
    """Those reported as done or failed."""
    tried: list[str] = []
    for entry in said:
        for clause in _statements(entry):
            is_done = _NUMBERED.search(clause) and (_DONE.search(clause) or cues.says_it_failed(clause))
            if is_done or _ALL.search(clause):
                tried += await _meant(tx, ticket_id, entry, clause)
    return tuple(tried)


async def step_that_worked(tx: Transaction, ticket_id: str, entry: Entry) -> str:
    """The one that this message credits, if it points at one."""
    if not cues.says_it_works(entry.bank_text):
        return ""
    clauses = [one for one in _statements(entry) if _NUMBERED.search(one) and not cues.says_it_failed(one)]
    return " ".join(await _meant(tx, ticket_id, entry, clauses[-1])) if clauses else ""


def _statements(entry: Entry) -> list[str]:
    return [clause for clause in _CLAUSE.split(entry.bank_text[:1000]) if not cues.asks(clause)]


async def _meant(tx: Transaction, ticket_id: str, entry: Entry, clause: str) -> list[str]:
    """Numbers count in the last answer before the message. A clause without one means all of its steps."""
    numbers = {
        int(number)
        for found in _NUMBERED.finditer(clause)
        for number in re.findall(r"\d", found["numbers"] or str(_ORDINALS[found["ordinal"].lower()]))
    }
    for answer_id in reversed(await answers.ids_on(tx, ticket_id)):
        answer = await answers.get(tx, answer_id)
        if answer and answer.at <= entry.at:
            steps = enumerate(answer.reply.steps, 1)
            return [_words(step, answer) for number, step in steps if number in numbers or not numbers]
    return []


def _words(step: Step, answer: Answer) -> str:
    """A step that stands on one fix is that fix, so that its record grows and the playbook gets no twin."""
    fixes = {item.fix for item in answer.briefing.evidence if item.number in step.cites and item.fix}
    return fixes.pop() if len(fixes) == 1 else step.text
