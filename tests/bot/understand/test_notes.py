from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.understand import dates, notes
from bot.understand.kinds import meaning_of
from memory.values.understanding import Kind, Noted

WEDNESDAY = datetime(2026, 12, 16, 22, 30, tzinfo=ZoneInfo("Asia/Kolkata"))
FRIDAY, THURSDAY = date(2026, 12, 18), date(2026, 12, 17)


def promises_in(text, said):
    return notes.promises_in(text, said) if Kind.PROMISE in meaning_of(text, opens=False).kinds else []


def preferences_in(text):
    return notes.preferences_in(text) if Kind.PREFERENCE in meaning_of(text, opens=False).kinds else []


@pytest.mark.parametrize(
    ("words", "due"),
    [
        ("by Friday", "2026-12-18"),
        ("by fri EOD", "2026-12-18"),
        ("by EOD Friday", "2026-12-18"),
        ("by 5 pm on Friday", "2026-12-18"),
        ("on Monday", "2026-12-21"),
        ("by Wednesday", "2026-12-23"),
        ("this Wednesday", "2026-12-16"),
        ("next Friday", "2026-12-25"),
        ("Tuesday next week", "2026-12-22"),
        ("tomorrow", "2026-12-17"),
        ("by 5pm tomorrow", "2026-12-17"),
        ("by EOD tmrw", "2026-12-17"),
        ("day after tomorrow", "2026-12-18"),
        ("by EOD", "2026-12-16"),
        ("by the end of the day", "2026-12-16"),
        ("by 11 pm", "2026-12-16"),
        ("next week", "2026-12-25"),
        ("by the end of the week", "2026-12-18"),
        ("by end of month", "2026-12-31"),
        ("next month", "2027-01-31"),
        ("in 3 days", "2026-12-19"),
        ("in three working days", "2026-12-21"),
        ("within 5-7 business days", "2026-12-25"),
        ("within 2 hours", "2026-12-17"),
        ("in 48h", "2026-12-18"),
        ("in a week", "2026-12-23"),
        ("by 5 Jan", "2027-01-05"),
        ("on January 5th", "2027-01-05"),
        ("by Tuesday 5th of Jan 2027", "2027-01-05"),
        ("by 5/1", "2027-01-05"),
        ("by 12/28", "2026-12-28"),
        ("by 2027-01-05", "2027-01-05"),
        ("by 05-01-2027", "2027-01-05"),
        ("by 31.12.26", "2026-12-31"),
        ("by 2moro", "2026-12-17"),
        ("her 5 Jan charge", None),
        ("by the 5th", "2027-01-05"),
        ("the 5 Dec charge by Friday", "2026-12-18"),
        ("Monday's visit fee tomorrow", "2026-12-17"),
        ("the charge made on 5 Dec", None),
        ("by 31 Feb", None),
        ("on the 2nd floor", None),
        ("where she sat", None),
        ("Rs 299 on the next bill", None),
    ],
)
def test_a_due_date_is_counted_from_when_it_was_said(words, due):
    found = dates.find(f"refund {words}", WEDNESDAY)
    assert (found and found.due.isoformat()) == due


@pytest.mark.parametrize(
    ("said", "text", "due"),
    [
        ("told her we'll refund by Friday", "Refund", FRIDAY),
        ("Told her we’ll refund Rs. 299 by Friday.", "Refund Rs. 299", FRIDAY),
        ("Asha Rao: billed twice, I told her that we would reverse it tomorrow", "Reverse it", THURSDAY),
        ("promised him a callback tomorrow", "Callback", THURSDAY),
        ("we owe her a Rs 200 credit by Friday", "Rs 200 credit", FRIDAY),
        ("told cx refund in 2 working days", "Refund", FRIDAY),
        ("Gave him my word we'll fix it by Friday", "Fix it", FRIDAY),
        ("agreed to refund Rs 500 tomorrow", "Refund Rs 500", THURSDAY),
        ("told her we will send a technician on Friday morning", "Send a technician", FRIDAY),
        ("I've promised Asha a 10% discount", "10% discount", None),
        ("promised to send a new adapter by Friday", "Send a new adapter", FRIDAY),
        ("informed the customer that a technician will visit on Friday", "A technician will visit", FRIDAY),
        ("told her she'll get a refund by Friday", "Refund", FRIDAY),
        ("told her it'll be fixed by tomorrow", "It'll be fixed", THURSDAY),
        ("let him know I'll call back by Friday with the findings", "Call back with the findings", FRIDAY),
        ("It's not fixed. Told her we'll replace the router. Anything else?", "Replace the router", None),
        ("told her we'll call her tomorrow", "Call her", THURSDAY),
        ("said we'd get back to her within 48 hrs", "Get back to her", FRIDAY),
        ("told her well refund her by fri", "Refund her", FRIDAY),
        ("ill call him tomo", "Call him", THURSDAY),
        ("told asha we will refund rs 299 by friday", "Refund rs 299", FRIDAY),
        ("assured him of a refund by Friday", "Refund", FRIDAY),
        ("callback promised for Friday", "Callback promised", FRIDAY),
        ("we'll waive the fee", "Waive the fee", None),
        ("will call her back tomorrow", "Call her back", THURSDAY),
        ("refund will be processed by Friday", "Refund will be processed", FRIDAY),
    ],
)
def test_a_promise_is_noticed_without_the_words_for_its_date(said, text, due):
    assert promises_in(said, WEDNESDAY) == [Noted(text, due)]


@pytest.mark.parametrize(
    "said",
    [
        "should I tell her we'll refund by Friday?",
        "did we promise her a refund by Friday",
        "told her we'll refund by Friday?",
        "told her we won't refund by Friday",
        "told her we will not refund",
        "told her we can't promise a refund by Friday",
        "told her there will be no refund",
        "haven't told her we'll refund by Friday",
        "I never promised her a refund",
        "don't tell her we'll refund by Friday",
        "promised nothing",
        "she promised to pay by Friday",
        "the customer promised to call back tomorrow",
        "he said he'll send the photos tomorrow",
        "she told me she will call back tomorrow",
        "customer will call back tomorrow",
        "Asha will call back tomorrow",
        "she called and will send the photos tomorrow",
        "said she'd restart it tonight",
        "she says we'll refund by Friday",
        "she was promised a discount",
        "promised discount is missing from the bill",
        "told him to restart the router tomorrow",
        "told her to restart it and it will work",
        "told her we'd already refunded it",
        "maybe we'll refund by Friday",
        "I'll check tomorrow",
        "I'll call you tomorrow",
        "refunded her on Friday",
        "told noc we will call back tomorrow",
        "the refund promised in July never came",
    ],
)
def test_questions_denials_and_the_customers_own_promises_are_not_ours(said):
    assert promises_in(said, WEDNESDAY) == []


def test_two_promises_in_a_sentence_each_keep_their_date():
    said = "promised her a refund by friday and a callback tomorrow"
    assert promises_in(said, WEDNESDAY) == [Noted("Refund", FRIDAY), Noted("Callback", THURSDAY)]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("she prefers Telugu", "Prefers Telugu"),
        (
            "pls speak to her in Hindi, she doesn't understand English",
            "Speak to her in Hindi, she doesn't understand English",
        ),
        ("keep it short with him", "Keep it short with him"),
        ("FYI Asha prefers WhatsApp, not calls", "Prefers WhatsApp, not calls"),
        ("he likes short instructions, so keep it brief", "Likes short instructions, so keep it brief"),
        ("customer only speaks Hindi", "Only speaks Hindi"),
        ("she's not technical", "Not technical"),
        ("prefers calls after 6 pm", "Prefers calls after 6 pm"),
        ("does she prefer Telugu?", None),
        ("she doesn't prefer Telugu", "She doesn't prefer Telugu"),
        ("she prefers a refund", None),
        ("he likes the new router", None),
        ("I would prefer a call", None),
        ("her son speaks English", None),
    ],
)
def test_only_a_standing_preference_of_the_customer_is_noticed(said, kept):
    assert preferences_in(said) == ([Noted(kept)] if kept else [])


WORDS = [
    "told her",
    "we'll",
    "promised",
    "refund",
    "by",
    "in",
    "0",
    "29",
    "999",
    "feb",
    "31/31",
    "working",
    "days",
    ".",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=5)), st.integers(0, 800))
def test_no_words_give_an_empty_promise_or_one_that_was_due_before_it_was_made(words, days):
    said = WEDNESDAY + timedelta(days=days)
    for noted in notes.promises_in("told her we'll " + " ".join(words), said):
        assert noted.text.strip() and (noted.due is None or noted.due >= said.date())
