"""What a thread has tried: in the agents' own words, or as "step 2" of an answer."""

from collections.abc import Sequence

from bot.understand.stored import Said
from memory.ledger import Transaction, answers
from memory.values import Answer, Step


async def tried_in(tx: Transaction, said: Sequence[Said]) -> tuple[str, ...]:
    in_words = [step for one in said for step in one.understanding.tried]
    return (*in_words, *[step for one in said for step in await pointed_at(tx, one, worked=False)])


async def pointed_at(tx: Transaction, said: Said, *, worked: bool) -> list[str]:
    """The steps that the message names by number, counted in the last answer before it."""
    pointers = [one.numbers for one in said.understanding.step_numbers if one.worked == worked]
    for answer_id in reversed(await answers.ids_on(tx, said.entry.ticket_id) if pointers else []):
        answer = await answers.get(tx, answer_id)
        if answer and answer.at <= said.entry.at:
            steps = list(enumerate(answer.reply.steps, 1))
            return [
                _words(step, answer) for meant in pointers for number, step in steps if number in meant or not meant
            ]
    return []


def _words(step: Step, answer: Answer) -> str:
    """A step that stands on one fix is that fix, so that its record grows and the playbook gets no twin."""
    fixes = {item.fix for item in answer.briefing.evidence if item.number in step.cites and item.fix}
    return fixes.pop() if len(fixes) == 1 else step.text
