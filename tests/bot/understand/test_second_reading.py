import json
from datetime import UTC, date, datetime

import pytest

from bot.features.erasure import erase
from bot.understand.second_reading import merged
from bot.writer.readings import Reading, checked_reading
from memory.values.understanding import Kind, Noted, Understanding
from tests.support.groq import RATE_LIMITED, Delay

WEDNESDAY = datetime(2026, 12, 16, 12, tzinfo=UTC)
GERMAN = "Ich habe ihr zugesagt, dass wir den Betrag bis übermorgen erstatten"
EMPTY = {"kinds": [], "asks": [], "problem": "", "tried": [], "promise": "", "when": "", "due": "", "preference": ""}
REFUND = {"kinds": ["promise"], "promise": "den Betrag erstatten", "when": "bis übermorgen"}


def read_again(text, answer, *, foreign=False, sure=0.1):
    first = Understanding(1, None, frozenset([Kind.DETAIL]), sure, foreign=foreign, problem=text)
    return merged(first, checked_reading(Reading(**EMPTY | answer), text), WEDNESDAY, opens=False)


def test_the_model_words_a_promise_in_another_language_and_dates_it():
    read = read_again(GERMAN, REFUND | {"due": "2026-12-18"}, foreign=True)
    assert (read.kinds, read.promises) == ({Kind.PROMISE}, (Noted("Den Betrag erstatten", date(2026, 12, 18)),))


@pytest.mark.parametrize(
    "answer",
    [
        {"due": "2026-12-01"},
        {"due": "2031-01-01"},
        {"due": "soon"},
        {"due": "2026-12-18", "when": "bis Freitag"},
    ],
)
def test_a_date_that_cannot_be_right_or_was_never_said_is_dropped(answer):
    assert read_again(GERMAN, REFUND | answer, foreign=True).promises == (Noted("Den Betrag erstatten"),)


def test_the_parsers_date_goes_before_the_models():
    answer = {"kinds": ["promise"], "promise": "refund her", "when": "by Friday", "due": "2026-12-19"}
    assert read_again("we'll refund her by Friday", answer).promises == (Noted("Refund her", date(2026, 12, 18)),)


@pytest.mark.parametrize(
    ("text", "answer", "foreign"),
    [
        (GERMAN, {"kinds": ["chatter"]}, True),
        (GERMAN, {"kinds": ["promise"], "promise": "ein Jahr kostenlos liefern"}, True),
        (GERMAN, {"kinds": ["promise"], "promise": "dass wir den Betrag 500 bis übermorgen erstatten"}, True),
        (GERMAN, {"kinds": ["fixed", "failed"]}, True),
        (GERMAN, {"kinds": list(Kind)}, True),
        (GERMAN, {"kinds": [], "tried": ["Router getauscht"]}, True),
        ("the light is blinking amber", {"kinds": ["correction"]}, False),
    ],
)
def test_the_classifiers_reading_stands_against_one_that_is_invented_or_absurd(text, answer, foreign):
    read = read_again(text, answer, foreign=foreign)
    assert (read.kinds, read.promises, read.tried) == ({Kind.DETAIL}, (), ())


async def test_the_smaller_model_reads_only_what_needs_it_and_its_failure_costs_nothing(start, with_model, groq):
    async with start(**with_model) as team:
        thread = await team.slack.say("Priya Sharma: charged twice this month")
        await thread.next_reply("Priya Sharma")
        assert groq.calls("reading") == []

        groq.script(EMPTY | REFUND, kind="reading")
        await thread.say(f"{GERMAN}, wie bei Ravi Kumar")
        await thread.next_reply("Den Betrag erstatten")
        (call,) = groq.calls("reading")
        assert call.model == "openai/gpt-oss-20b"
        assert "Ravi" not in call.text and "Priya" not in call.text

        groq.script(RATE_LIMITED, Delay(30), kind="reading")
        await thread.say("told her we'll send a new adapter by Friday")
        await thread.next_reply("Send a new adapter")
        await thread.say("promised her a callback tomorrow")
        await thread.next_reply("Callback")

        await thread.say("బిల్లు రెండుసార్లు వచ్చింది " * 400)
        await team.idle()
        calls = groq.calls("reading")
        assert [one.model for one in calls] == ["openai/gpt-oss-20b"] * 4
        assert all(one.tokens + len(json.dumps(one.schema)) // 4 + one.answer_tokens < 1350 for one in calls)


async def test_a_message_that_is_edited_deleted_or_erased_while_the_model_reads_it_leaves_nothing_behind(
    start, with_model, groq
):
    async with start(**with_model) as team:
        thread = await team.slack.say("Priya Sharma: charged twice this month")
        await thread.next_reply("Priya Sharma")
        for asked, change in enumerate([lambda said: said.edit("she is on the line"), lambda said: said.delete()]):
            groq.script(Delay(2.5, EMPTY | REFUND), kind="reading")
            said = await thread.say(GERMAN)
            await team.slack.wait(lambda asked=asked: groq.everything_sent.count("zugesagt") > asked)
            await change(said)
            await team.idle()
            assert "erstatten" not in await team.ledger_text()
        assert not [reply for reply in thread.bot_replies if "erstatten" in reply.text]

        groq.script(Delay(2.5, EMPTY | REFUND), kind="reading")
        await thread.say(GERMAN)
        await team.slack.wait(lambda: groq.everything_sent.count("zugesagt") > 2)
        await erase(team.ledger, (await team.customer("SN-1002")).key, by=team.slack.agent)
        await team.idle()
        assert "erstatten" not in await team.ledger_text()
