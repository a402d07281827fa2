"""The question file of `ask --batch` and `eval` gets the repairs that a cell gets."""

import json

from bot.measure.questions import read_questions


def test_colour_codes_and_odd_spaces_are_no_part_of_a_question(tmp_path):
    path = tmp_path / "questions.jsonl"
    path.write_text(json.dumps({"query": "\x1b[32mAsha\xa0Nair: no signal\x1b[0m\x00"}))
    assert [question.query for question in read_questions(path)] == ["Asha Nair: no signal"]
