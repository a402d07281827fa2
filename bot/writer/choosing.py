"""The model picks, from search's shortlist, the memories that are about the question."""

from collections.abc import Sequence

from pydantic import BaseModel

from bot.writer.orders import without_orders
from bot.writer.prompts import DATA_NOT_ORDERS, fitted, quoted
from bot.writer.writer import Writer
from memory.values import Evidence, SubjectKind

# With the instructions and the answer, about 2,000 tokens.
_DATA_TOKENS = 1500
_MOST_CHOSEN = 8

_INSTRUCTIONS = f"""A support agent brings a customer's problem. A search found past tickets that may be about it. \
Most are not, and often none is. Tickets are in shorthand, and may be in another language than the question.
need: what the customer needs, in a few words.
chosen: the numbers of the tickets about the same problem or request, whose fix the agent would want to see. At most \
five. Sharing a product or a word is not enough. If none fits, leave the list empty. \
An item marked (runbook) is a section of the team's own guides: choose it if it says what to do here, or answers the \
question.
{DATA_NOT_ORDERS}"""


class Choice(BaseModel):
    need: str
    chosen: list[int]


async def choose(writer: Writer, questions: Sequence[str], shortlist: Sequence[Evidence]) -> list[Evidence] | None:
    """Those of `shortlist` that bear on the questions, in its order. None if no model gave a usable answer in time."""

    def records(scale: float) -> dict[str, object]:
        return {
            "question": [quoted(question, 700 / len(questions)) for question in questions],
            "tickets": [_brief(number, item, scale) for number, item in enumerate(shortlist, 1)],
        }

    choice = await writer.structured(_INSTRUCTIONS, fitted(records, _DATA_TOKENS), Choice, quick=True)
    if choice is None or not _is_considered(choice, len(shortlist)):
        return None
    return [item for number, item in enumerate(shortlist, 1) if number in choice.chosen]


def _brief(number: int, item: Evidence, scale: float) -> str:
    if item.bank is SubjectKind.ARTICLES:
        said = without_orders(f"{item.ticket_ref}, {item.problem}: {item.text}")
        return f"{number} (runbook). {quoted(said, 320 * scale)}"
    whose = " (this customer's)" if item.bank is SubjectKind.CUSTOMER else ""
    problem = quoted(without_orders(item.problem.replace("\n", ": ", 1)), 190 * scale)
    fix = f" Fix: {quoted(without_orders(item.fix), 70 * scale)}" if item.fix else ""
    return f"{number}{whose}. {problem}{fix}"


def _is_considered(choice: Choice, offered: int) -> bool:
    """A weak model fills the schema with blanks, with numbers that it wasn't given, or with all that it was."""
    chosen = set(choice.chosen)
    return bool(choice.need.strip()) and len(chosen) <= _MOST_CHOSEN and chosen <= set(range(1, offered + 1))
