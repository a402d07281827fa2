import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bot.measure.evaluation_scores import Scores, score
from bot.measure.questions import read_questions
from bot.measure.records import Unreadable
from memory.ledger import new_id
from seed.faults import BadFile

TICKETS = """ticket_id,customer_id,opened_at,subject,description,resolution
T-1,C-1,2026-06-01,Uploads stuck,Uploads never finish,Updated the firmware
T-2,C-2,2026-06-02,Charged twice,Two payments for July,Refunded one payment
T-3,C-2,2026-06-03,No dial tone,The landline is silent,
"""
QUESTIONS = [
    {"id": "hit", "query": "uploads are stuck", "relevant": ["t-1"]},
    {"id": "no fix", "query": "no dial tone", "relevant": ["T-3"]},
    {"id": "nothing", "query": "the technician was rude", "relevant": []},
    {"id": "again", "query": "landline has no dial tone again", "relevant": ["T-3"], "customer_id": "C-2"},
    {"id": "new", "query": "uploads are stuck", "relevant": [], "customer_id": "C-2"},
]


@pytest.fixture
def evaluate(tmp_path):
    def run(questions, *flags, **settings):
        (tmp_path / "tickets.csv").write_text(TICKETS)
        (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, questions)))
        return subprocess.run(
            [Path(sys.executable).with_name("supportmind"), "eval", "tickets.csv", "questions.jsonl", *flags],
            cwd=tmp_path,
            env=os.environ | {"SUPPORTMIND_HOME": str(tmp_path / "home")} | settings,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def test_eval_scores_both_banks_beside_the_baseline_and_leaves_the_teams_data_alone(evaluate, hindsight, tmp_path):
    ledger = tmp_path / f"{new_id()}.db"
    server = {"HINDSIGHT_URL": hindsight.url, "HINDSIGHT_API_KEY": hindsight.api_key}

    done = evaluate(QUESTIONS, "--json", DATABASE_URL=f"sqlite:///{ledger}", **server)

    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert {one["id"]: one["supportmind"] for one in result["questions"]} == {
        "hit": ["T-1"], "no fix": [], "nothing": [], "again": ["T-3"], "new": [],
    }  # fmt: skip
    assert result["playbook"]["supportmind"] == {
        "hit_at_1": 0.5,
        "hit_at_3": 0.5,
        "mrr": 0.5,
        "found": 0.5,
        "rejects": 1,
    }
    assert result["playbook"]["with_maybes"]["hit_at_3"] == result["playbook"]["baseline"]["hit_at_3"] == 0.5
    assert result["history"]["supportmind"]["found"] == result["history"]["baseline"]["found"] == 1
    assert "usable fix: 1 of the questions" in result["notes"][0]
    assert not ledger.exists() and not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ({"relevant": ["T-9"]}, "the ticket 'T-9' is not among those imported"),
        ({"relevant": ["T-1"], "customer_id": "C-2"}, "the ticket 'T-1' is another customer's"),
        ({}, '"relevant" must list the tickets'),
    ],
)
def test_a_label_that_cannot_be_right_is_refused_with_its_line(evaluate, question, said):
    done = evaluate([QUESTIONS[0], {"query": "x", **question}])

    assert (done.returncode, done.stdout) == (2, "")
    assert f"questions.jsonl: Line 2: {said}" in done.stderr


def test_a_rejected_question_counts_as_a_miss():
    answerable = [(["A"], ["A"]), (["A", "B"], ["X", "B"]), (["A"], ["X", "Y", "Z", "A"]), (["A"], [])]

    assert score([*answerable, ([], []), ([], ["X"])]) == Scores(0.25, 0.5, 0.4375, 0.75, 0.5)
    assert score([([], [])]) == Scores(None, None, None, None, 1)


@pytest.mark.parametrize(
    "content",
    [
        '\ufeff{"query": "café", "customer_id": " 5 "}\r\n\r\n'.encode(),
        '{"Query": "café", "Customer ID": 5, "note": "x"}'.encode("utf-16"),
        '{"query": "café", "customer_id": 5.0}\r'.encode("cp1252"),
        json.dumps([{"id": None, "query": "café", "customerId": "5"}], indent=2).encode(),
    ],
)
def test_questions_read_alike_however_they_were_saved(tmp_path, content):
    (tmp_path / "q").write_bytes(content)

    (question,) = read_questions(tmp_path / "q")

    assert (question.query, question.customer_id) == ("café", "5")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"id": 7}', '"query" must be'),
        ('{"query": "a", "customer_id": ["C-1", "C-2"]}', '"customer_id" must be'),
        ('{"query": "cut sho', "not one JSON object"),
        ('{"a":' * 100_000, "not one JSON object"),
        ("id,query", "not one JSON object"),
        ("[1, 2]", "not one JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_line_is_named_and_costs_no_other_line(tmp_path, line, said):
    (tmp_path / "q").write_text(f'{{"query": "first"}}\n\n{line}\n{{"query": "last"}}')

    first, faulty, last = read_questions(tmp_path / "q")

    assert (first.query, last.query, last.line) == ("first", "last", 4)
    assert isinstance(faulty, Unreadable) and faulty.line == 3 and said in faulty.fault


def test_an_empty_or_missing_questions_file_is_refused(tmp_path):
    with pytest.raises(BadFile, match="Can't read"):
        read_questions(tmp_path / "q")
    (tmp_path / "q").write_text("[]\n")
    with pytest.raises(BadFile, match="has no questions"):
        read_questions(tmp_path / "q")
