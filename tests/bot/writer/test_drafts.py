import pytest

from bot.writer import Writer
from memory.values import Reply, Step, Style
from tests.bot.writer.briefings import DISCOUNT, briefing, playbook_fix

WRITTEN = Reply(
    steps=(
        Step("Ask her to join Home_5G, which fixed it last time (TK-101).", (1,)),
        Step("Update the firmware to 1.3.6; this worked 4 of 5 times for other customers.", (4,)),
        Step("Escalate to the NOC if it continues."),
    ),
    model="a-model",
)
LETTER = {
    "opening": "Dear Meera,",
    "steps": ["Join Home_5G.", "Update the firmware to 1.3.6."],
    "closing": "Thank you.",
}


async def test_without_a_model_the_notes_become_instructions_without_anyones_findings():
    writer, asked = Writer(None), briefing(promises=(DISCOUNT,))
    draft = await writer.draft(asked, await writer.reply(asked))
    assert draft.text.splitlines() == [
        "Hello Meera Nair,",
        "",
        "Sorry for the trouble.",
        "We have not forgotten what we promised you: 10% loyalty discount.",
        "Please try this:",
        "",
        '1. Join the 5 GHz network "Home_5G".',
        "2. Update the firmware to 1.3.6 and restart.",
        "3. Change DNS to 8.8.8.8.",
        "",
        "If that doesn't help, reply to this message and let us know.",
    ]


@pytest.mark.parametrize(
    "fix",
    ["Removed the add-on and refunded Rs 299.", "Signed out of her husband's number.", "Moved [customer] to port 2."],
)
async def test_what_was_done_for_someone_else_is_not_passed_on(fix):
    writer, asked = Writer(None), briefing(history=(), playbook=(playbook_fix(1, "Trouble", fix),))
    draft = await writer.draft(asked, await writer.reply(asked))
    assert draft.text.endswith("Sorry for the trouble.\n\nWe are looking into it. Thank you for your patience.")


async def test_the_result_that_someone_else_got_is_cut_from_the_instruction():
    fix = playbook_fix(1, "Slow", "Plugged the desktop straight into the router and got 204 Mbps.")
    writer, asked = Writer(None), briefing(history=(), playbook=(fix,))
    draft = await writer.draft(asked, await writer.reply(asked))
    assert "1. Plug the desktop straight into the router." in draft.text.splitlines()


async def test_someone_who_wants_plain_words_is_not_sent_other_customers_technical_notes():
    writer, asked = Writer(None), briefing(style=Style(plain_words=True))
    draft = await writer.draft(asked, await writer.reply(asked))
    assert 'one step at a time:\n\n1. Join the 5 GHz network "Home_5G".\n\nIf' in draft.text
    assert "plain words" in draft.notice


async def test_the_model_is_shown_nothing_that_the_customer_may_not_see(groq, writer):
    draft = await writer.draft(briefing(question="same as Arun's, she is being difficult"), WRITTEN)
    assert groq.requests[0].data == {"language": "English", "customer": "Meera Nair", "steps": LETTER["steps"]}
    assert draft.model


async def test_the_draft_is_in_her_language_with_a_model_and_says_so_without(groq, writer):
    asked = briefing(style=Style(language="Telugu"))
    groq.script({"opening": "నమస్కారం", "steps": ["Home_5G కి మారండి.", "ఫర్మ్‌వేర్ 1.3.6 కి మార్చండి."], "closing": ""})
    assert (await writer.draft(asked, WRITTEN)).text.startswith("నమస్కారం\n\n1. Home_5G కి మారండి.")
    assert groq.requests[0].data["language"] == "Telugu"
    assert "prefers Telugu" in (await Writer(None).draft(asked, WRITTEN)).notice


@pytest.mark.parametrize(
    "change",
    [
        {"closing": "We will refund you."},
        {"closing": "మీకు ₹౫౦౦ ఇస్తాము"},
        {"closing": "See TK-101."},
        {"closing": "This helped another customer."},
        {"closing": "Reply with your OTP."},
        {"steps": [*LETTER["steps"], "Buy a new router."]},
        {"steps": ["Buy a new router.", "Update the firmware."]},
    ],
)
async def test_a_draft_that_says_more_than_it_was_given_is_replaced_by_the_plain_one(groq, writer, change):
    groq.script(LETTER | change)
    draft = await writer.draft(briefing(), WRITTEN)
    assert draft.model is None
    assert draft.text == (await Writer(None).draft(briefing(), WRITTEN)).text
