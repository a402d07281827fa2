from collections import Counter
from dataclasses import replace

import pytest

from bot.writer import readings
from bot.writer.choosing import choose
from memory.values import Line
from tests.bot.writer.briefings import DISCOUNT, briefing, playbook_fix, remembered
from tests.support.groq import FREE_PLAN_TOKENS


@pytest.mark.parametrize("words", ["The upload stalls at 4 GB. " * 300, "ఇంటర్నెట్ నెమ్మదిగా ఉంది " * 300], ids=["en", "te"])
async def test_the_largest_answer_with_all_of_its_calls_fits_in_a_free_minute_of_each_model(groq, writer, words):
    """Groq counts the room that is asked for the answer, whether or not it is used."""
    asked = briefing(
        question=words,
        thread=(Line("U1", words),) * 50,
        history=tuple(remembered(n, words, words) for n in range(1, 11)),
        playbook=tuple(playbook_fix(n, words, words) for n in range(11, 26)),
        promises=(replace(DISCOUNT, text=words),) * 10,
        tried=(words,) * 10,
        suggested=(words,) * 10,
    )
    prompt = readings.reading_prompt(words, [words] * 50, asked.today)
    await writer.structured(readings.INSTRUCTIONS, prompt, readings.Reading, quick=True)
    await choose(writer, [words, words], asked.evidence)
    await writer.answer(asked, foreign=True)  # Its canned answer is blank, so a reply follows: the longest way.
    await writer.reply(asked, foreign=True)

    spent = Counter()
    for call in groq.requests:
        spent[call.model] += call.tokens + len(str(call.schema)) // 4 + call.answer_tokens
    assert [call.status for call in groq.requests] == [200] * 4
    assert len(spent) == 2 and max(spent.values()) <= FREE_PLAN_TOKENS
