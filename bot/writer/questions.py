"""A model's answer to a question that the ledger has no ready answer for, in the language of the question."""

from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from bot.writer.citations import check_answer
from bot.writer.language import in_english
from bot.writer.prompts import DATA_NOT_ORDERS, MEMORY_STATES, Prompt, fitted, quoted, records
from memory.values import Briefing, Reply
from memory.values.understanding import Ask

_INSTRUCTIONS = """You answer a support agent's question from the records. Write in the language of the question.
answer: one or two short sentences that answer just what was asked. If the records don't hold the answer, say that.
evidence: the numbers of the evidence that the answer rests on. Leave it empty for the thread or the customer's record.
show: what of the customer's record is asked for. It is printed beside your answer, so don't guess or repeat it.
- Other customers' fixes never happened to this customer. Don't say that something worked unless its outcome says so.
- Use no date, amount, ID, version, setting or link that is not in the records. Make no promise or offer."""


class WrittenAnswer(BaseModel):
    answer: str
    evidence: list[int]
    show: list[Literal["phone", "email", "address", "account_id", "status", "promises", "last_contact", "summary"]]


def answer_prompt(briefing: Briefing, budget: int) -> Prompt:
    """Phone numbers and addresses aren't sent: the model names the field, and code prints it."""

    def document(scale: float) -> dict[str, object]:
        steps = [f"{number}. {quoted(text, 240 * scale)}" for number, text in enumerate(briefing.suggested[:8], 1)]
        return records(briefing, scale) | {"already_suggested": steps}

    rules = [_INSTRUCTIONS, MEMORY_STATES[briefing.memory], DATA_NOT_ORDERS]
    return Prompt("\n".join(filter(None, rules)), fitted(document, budget))


def checked_answer(written: WrittenAnswer, briefing: Briefing, model: str, *, foreign: bool) -> tuple[Reply, list[Ask]]:
    is_foreign = foreign and not in_english(written.answer)
    reply = check_answer(written.answer, written.evidence, briefing, foreign=is_foreign)
    return replace(reply, model=model), [Ask(name) for name in written.show]
