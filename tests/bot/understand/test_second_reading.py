from datetime import UTC, date, datetime

import pytest

from bot.understand.second_reading import merged
from bot.writer.readings import Reading, checked_reading
from memory.values.understanding import Kind, Noted, Understanding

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
