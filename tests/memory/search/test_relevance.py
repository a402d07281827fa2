import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.search.relevance import (
    CANDIDATES,
    MAX_QUERY_CHARACTERS,
    Candidate,
    floor,
    floor_beside,
    mostly_latin,
    scores,
    search_text,
)


def test_a_longer_question_must_come_closer():
    floors = [floor("word " * count, []) for count in (3, 8, 20, 40, 400)]
    assert floors[0] == floors[1] < floors[2] < floors[3] == floors[4]


def test_a_match_must_stand_out_from_a_bank_of_near_misses():
    assert floor("slow wifi", [0.42] + [0.1] * CANDIDATES) < 0.42 < floor("slow wifi", [0.42] + [0.35] * CANDIDATES)


def test_a_bank_full_of_the_same_problem_still_matches_it():
    assert floor("slow wifi", [0.8] * 100) < 0.8


def test_the_best_match_sets_the_bar_for_the_others_within_bounds():
    assert floor_beside(0.37, floor=0.36) < 0.36 < floor_beside(0.6, floor=0.36) < 0.6
    assert floor_beside(1.0, floor=0.36) == floor_beside(0.8, floor=0.36) < 0.55


def test_a_shared_rare_word_decides_between_equally_close_memories():
    dialling = [Candidate(0.5, f"PPPoE fails with error {code}") for code in (651, 691, 720)]
    ranked = scores("pppoe error 691", dialling)
    assert ranked[1] > ranked[0] == ranked[2]


def test_a_name_that_looks_like_romanised_grammar_stays_in_an_english_question():
    assert search_text("iPhone SE won't join") == "iPhone SE won't join"
    assert search_text("Router ka password nahi mil raha?") == "Router password mil"


@pytest.mark.parametrize(
    ("text", "latin"),
    [
        ("net chala slow ga undi", True),
        ("la connexion est très lente 🙏", True),
        ("router shows LOS, customer says ఎర్ర లైట్", True),
        ("WiFi చాలా నెమ్మదిగా ఉంది", False),
        ("इंटरनेट बंद है", False),
        ("网络很慢", False),
    ],
)
def test_a_question_is_readable_when_most_of_it_is_in_latin_letters(text, latin):
    assert mostly_latin(text) is latin


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(), st.lists(st.text(), max_size=4))
def test_any_text_can_be_scored(question, texts):
    assert len(search_text(question * 200)) <= MAX_QUERY_CHARACTERS
    for score in scores(question, [Candidate(0.5, text, text) for text in texts]):
        assert math.isfinite(score) and 0.5 <= score <= 1.5001
