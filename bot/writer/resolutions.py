"""Filling in the Resolve form from a thread."""

from collections.abc import Sequence

from pydantic import BaseModel

from bot.writer.figures import invented
from bot.writer.orders import without_orders
from bot.writer.prompts import DATA_NOT_ORDERS, Prompt, fitted, quoted, thread_lines
from bot.writer.words import clip, share, stems, tidy
from memory.privacy.masking import mask_secrets
from memory.values import Line, Outcome, ResolutionDraft

_INSTRUCTIONS = f"""Summarise a support thread for the team's records, in the thread's own words.
problem: the symptom, in one sentence.
fix: what was done that ended the problem, with its exact settings, in one or two sentences. Leave out what was only \
suggested or did not help. Empty if the thread does not say.
product: the product or model that it is about if the thread names one, else empty.
outcome: fixed, not_fixed, field_visit, duplicate or no_response.
Name no person and no account. Add nothing that the thread does not say.
{DATA_NOT_ORDERS}"""


class WrittenResolution(BaseModel):
    problem: str
    fix: str
    product: str
    outcome: Outcome


def resolution_prompt(lines: Sequence[Line], router: str, budget: int) -> Prompt:
    def records(scale: float) -> dict[str, object]:
        thread = thread_lines(lines, max(3, round(24 * scale**0.5)), 600 * scale)
        return {"product_on_file": quoted(router, 80), "thread": thread}

    return Prompt(_INSTRUCTIONS, fitted(records, budget))


def checked_resolution(written: WrittenResolution, lines: Sequence[Line], router: str) -> ResolutionDraft | None:
    """The summary, unless it holds a figure or a fix that the thread does not: it is about to become the record."""
    said = [router, *(without_orders(line.text) for line in lines)]
    words = stems(" ".join(said))
    problem, fix, named = (
        clip(mask_secrets(tidy(text[:2000])), 600) for text in (written.problem, written.fix, written.product)
    )
    if invented(f"{problem}\n{fix}", said) or share(stems(problem), words) < 0.3:
        return None
    if (fix or written.outcome is Outcome.FIXED) and share(stems(fix), words) < 0.5:
        return None
    is_another = share(stems(named), words) == 1 and not stems(named) <= stems(router)
    return ResolutionDraft(problem, fix, named if is_another else router, written.outcome)
