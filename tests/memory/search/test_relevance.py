import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.search.relevance import (
    CANDIDATES,
    MAX_QUERY_CHARACTERS,
    Candidate,
    Fit,
    floor,
    floor_beside,
    judge,
    mostly_latin,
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
    ranked = [one.score for one in judge("pppoe error 691", dialling, floor=0.36)]
    assert ranked[1] > ranked[0] == ranked[2]


def fits(question, *candidates, **options):
    return [one.fit for one in judge(question, [Candidate(*one) for one in candidates], floor=0.36, **options)]


def test_a_playbook_of_tickets_that_are_much_alike_has_a_higher_floor():
    varied, alike = (floor("slow wifi", [others] * 12, playbook=True) for others in (0.15, 0.35))
    assert varied < floor("slow wifi", [0.15] * 12) < alike


def test_what_falls_just_short_is_a_maybe_and_a_shared_word_makes_no_match_of_it():
    assert fits("paper bill", (0.35, "paper bill jams the printer"), (0.2, "x"), (0.1, "y")) == [
        Fit.MAYBE,
        Fit.FAR,
        Fit.NONE,
    ]


def test_a_customers_weaker_ticket_is_the_same_problem_only_if_it_shares_a_word():
    tickets = (0.7, "internet slow at night"), (0.4, "slow again"), (0.4, "wants a new router")
    assert fits("internet is slow", *tickets, history=True) == [Fit.MATCH, Fit.MATCH, Fit.MAYBE]


def test_a_word_in_common_makes_a_maybe_of_a_customers_ticket_and_without_one_it_must_come_closer():
    tickets = (0.39, "needs a tax receipt"), (0.26, "two bills in May"), (0.26, "VPN drops"), (0.18, "paper bill")
    assert fits("bill is wrong", *tickets, history=True) == [Fit.MAYBE, Fit.MAYBE, Fit.FAR, Fit.FAR]
    assert fits("cam is offline", (0.39, "camera won't pair"), history=True) == [Fit.MATCH]
    assert fits("overcharged", (0.45, "two bills in May"), history=True) == [Fit.MATCH]


@pytest.mark.parametrize(("own", "matches"), [(0, 3), (0.44, 2), (0.48, 1), (0.9, 1)])
def test_beside_the_customers_own_fix_anothers_must_be_as_close_or_well_over_the_floor(own, matches):
    found = fits("no wifi", (0.52, "x"), (0.45, "y"), (0.4, "z"), own=own)
    assert found == [Fit.MATCH] * matches + [Fit.MAYBE] * (3 - matches)


QUESTION = "why does the nightly export stop?"
LOGS = {
    "timestamps": "2026-03-11T08:{n:02}:07Z INFO export: page {n} written trace=9f86d081884c7d65",
    "syslog": "Mar 11 08:{n:02}:07 host exportd[311]: page {n} written",
    "brackets": "[worker-{n}] page written",
    "json": '{{"level": "info", "page": {n}}}',
    "stack": "    at com.example.Export.page(Export.java:{n})",
}


@pytest.mark.parametrize("layout", ["{log}\n{question}", "{question}\n{log}", "```{log}``` {question}"])
@pytest.mark.parametrize("line", LOGS.values(), ids=LOGS)
def test_a_pasted_log_is_searched_for_by_the_question_and_its_errors(line, layout):
    lines = [line.format(n=n) for n in range(60)]
    lines[40:40] = [f"2026-03-11 08:40:0{n} ERROR cursor expired (E4102), attempt {n}" for n in range(3)]
    searched = search_text(layout.format(log="\n".join(lines), question=QUESTION))
    assert [one.strip() for one in searched.splitlines()] == [QUESTION, "ERROR cursor expired (E4102), attempt 2"]


def test_lines_that_someone_wrote_are_no_log():
    mail = "Hi,\nit failed at 10:30.\n- restarted\n- cable swapped\n1. error again\n2. no lights\nThanks\nAsha"
    assert search_text(mail) == mail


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
    for one in judge(question, [Candidate(0.5, text, text) for text in texts], floor=0.36):
        assert math.isfinite(one.score) and 0.5 <= one.score <= 1.5001
