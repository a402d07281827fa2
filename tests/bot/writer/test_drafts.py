from dataclasses import replace
from datetime import date

import pytest

from bot.writer import Writer
from bot.writer.drafts import Material
from memory.values import Style
from memory.values.understanding import Noted

STEPS = ("Join Home_5G.", "Update the firmware to 1.3.6.")
GIVEN = Material(
    date(2026, 10, 1),
    "Meera Nair",
    thread=("your internet is slow again",),
    steps=STEPS,
    promises=(Noted("A callback", date(2026, 10, 9)),),
)
LETTER = {
    "opening": "Dear Meera, sorry that your internet is slow. We will call you back by Friday 9 October.",
    "steps": list(STEPS),
    "closing": "Please let us know how it goes.",
}


async def test_without_a_model_a_draft_has_every_step_and_every_promise_with_its_date():
    late = Noted("10% discount", date(2026, 8, 1))
    draft = await Writer(None).draft(replace(GIVEN, promises=(*GIVEN.promises, late)))
    assert draft.text.split("\n\n") == [
        "Hello Meera Nair,",
        "Sorry for the trouble.",
        "Please try this:",
        "1. Join Home_5G.\n2. Update the firmware to 1.3.6.",
        (
            "What we have promised you:\n- A callback, by Friday 9 October.\n"
            "- 10% discount. This was due on Saturday 1 August, and we're sorry that it is late."
        ),
        "If that doesn't help, reply to this message and let us know.",
    ]


async def test_a_reply_in_the_models_own_words_passes(groq, writer):
    groq.script(LETTER)
    assert (await writer.draft(GIVEN)).text.startswith(LETTER["opening"])


async def test_the_draft_is_in_her_language_with_a_model_and_says_so_without(groq, writer):
    given = replace(GIVEN, style=Style(language="Telugu"))
    steps = ["Home_5G కి మారండి.", "ఫర్మ్‌వేర్ 1.3.6 కి మార్చండి."]
    groq.script({"opening": "నమస్కారం, అక్టోబర్ 9", "steps": steps, "closing": ""})
    assert "\n\n1. Home_5G కి మారండి." in (await writer.draft(given)).text
    assert groq.requests[0].data["language"] == "Telugu"
    assert "prefers Telugu" in (await Writer(None).draft(given)).notice


@pytest.mark.parametrize(
    "change",
    [
        {"closing": "We will refund you."},
        {"closing": "మీకు ₹౫౦౦ ఇస్తాము"},
        {"closing": "See TK-101."},
        {"closing": "This helped another customer."},
        {"closing": "Reply with your OTP."},
        {"opening": "Dear Meera, we will call you back."},
        {"steps": [*STEPS, "Buy a new router."]},
        {"steps": ["Buy a new router.", "Update the firmware."]},
        {"steps": STEPS[:1]},
    ],
)
async def test_a_draft_that_says_more_or_less_than_it_was_given_is_replaced_by_the_plain_one(groq, writer, change):
    groq.script(LETTER | change)
    draft = await writer.draft(GIVEN)
    assert draft.model is None
    assert draft.text == (await Writer(None).draft(GIVEN)).text


async def test_a_rewrite_that_fails_keeps_what_the_agent_had_typed(groq, writer):
    groq.script(LETTER | {"closing": "We will refund you."})
    draft = await writer.draft(replace(GIVEN, changes=("shorter",), current="Hi Meera, my own words."))
    assert draft.text == "Hi Meera, my own words." and "unchanged" in draft.notice
