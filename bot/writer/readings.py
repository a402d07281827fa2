"""Having a model read one message: the prompt, and the check that its words are the message's own."""

import json
from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel

from bot.writer.figures import invented
from bot.writer.orders import without_orders
from bot.writer.prompts import DATA_NOT_ORDERS, quoted, tokens
from bot.writer.words import clip, share, stems, tidy
from memory.values.understanding import Ask, Kind

_MESSAGE_TOKENS = 170
_EARLIER_TOKENS = 30

INSTRUCTIONS = f"""Read a support agent's Slack message. kinds, usually one:
problem: a customer's problem to look up
question: asks a fact, summary or draft (then fill asks)
next: asks what else to try
detail: facts, tries or hopes, no outcome yet
fixed: solved
failed: a step didn't work
promise: WE commit to something for the customer
preference: how the customer wants to be treated from now on
correction: it's another customer
chatter: for colleagues
The other fields use only the message's own words, untranslated, or are empty. problem: the symptom. tried: steps \
done. promise: what we will do, without the date. when: its words for the date. due: that as YYYY-MM-DD.
{DATA_NOT_ORDERS}"""


class Reading(BaseModel):
    kinds: list[Kind]
    asks: list[Ask]
    problem: str
    tried: list[str]
    promise: str
    when: str
    due: str
    preference: str


def reading_prompt(text: str, earlier: Sequence[str], today: date) -> str:
    """Of the thread, only its first and its latest message are shown."""
    ends = [*earlier[:1], *earlier[1:][-1:]]
    records = {
        "today": f"{today:%A} {today}",
        "earlier": [_within(one, _EARLIER_TOKENS) for one in ends],
        "message": _within(text, _MESSAGE_TOKENS),
    }
    return json.dumps(records, ensure_ascii=False)


def checked_reading(written: Reading, text: str) -> Reading:
    """The reading, less any words that the message doesn't hold."""
    said = tidy(without_orders(text))
    words = stems(said)

    def found(part: str) -> str:
        part = clip(tidy(part[:1000]), 300)
        is_quoted = any(map(str.isalnum, part)) and part.casefold() in said.casefold()
        return part if is_quoted or (share(stems(part), words) >= 0.8 and not invented(part, [said])) else ""

    when = found(written.when)
    return written.model_copy(
        update={
            **{name: found(getattr(written, name)) for name in ("problem", "promise", "preference")},
            "tried": list(dict.fromkeys(filter(None, map(found, written.tried[:5])))),
            "when": when,
            "due": written.due if when else "",
        }
    )


def _within(text: str, budget: int) -> str:
    """Other scripts take more tokens for each character."""
    text = quoted(text, budget * 3)
    return clip(text, len(text) * budget // tokens(text)) if tokens(text) > budget else text
