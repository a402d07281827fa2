import json

import pytest
import typer
from typer.testing import CliRunner

from bot.cli import evaluate
from tests.support.team import supportmind

TURNS = [
    {"id": "a", "text": "gm all", "kinds": ["chatter"]},
    {
        "id": "b",
        "before": ["no internet"],
        "text": "we'll refund her by Friday",
        "kinds": ["promise"],
        "due": "2026-03-13",
    },
    {
        "id": "c",
        "before": ["no internet"],
        "text": "we'll refund her by Monday",
        "kinds": ["promise"],
        "due": "2026-03-13",
    },
    {"id": "d", "before": ["no internet"], "text": "working now", "kinds": ["failed"]},
    {"id": "e", "before": ["no internet"], "text": "what plan is she on?", "kinds": ["chatter"]},
]


def run(path, *more):
    evaluate.register(app := typer.Typer())
    return CliRunner().invoke(app, [str(path), "--today", "2026-03-11", *more])


async def test_eval_counts_the_messages_that_are_read_as_labelled(settings, tmp_path):
    (path := tmp_path / "turns.jsonl").write_text("\n".join(map(json.dumps, TURNS)) + "\n\n", encoding="utf-8-sig")
    report = json.loads((await supportmind(settings, "eval", path, "--today", "2026-03-11", "--json"))[1])
    assert report["exact_kinds"] == {"right": 3, "of": 5}
    assert report["silent_on_chatter"] == {"right": 1, "of": 2}
    assert report["promises_noticed"] == {"right": 2, "of": 2}
    assert report["promises_with_right_date"] == {"right": 1, "of": 2}
    assert report["turns"][2] == {"id": "c", "kinds": ["promise"], "due": "2026-03-16"}
    path.write_text("\n".join(map(json.dumps, TURNS[1:4])))
    assert "67%  (2 of 3)" in (await supportmind(settings, "eval", path, "--today", "2026-03-11"))[1]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("", "not a labelled set"),
        ('{\n{"text": "hi", "kinds": ["chatter"]}', "Line 1"),
        ('\n{"text": "hi", "kinds": ["greeting"]}', 'Line 2: "kinds" must be'),
        (None, "no such file"),
    ],
)
def test_a_faulty_file_is_refused_with_its_fault(tmp_path, content, fault):
    path = tmp_path / "turns.jsonl"
    if content is not None:
        path.write_text(content)
    result = run(path)
    assert result.exit_code != 0 and fault in result.stderr
