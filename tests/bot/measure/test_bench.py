"""That `bench` measures what it says. The times themselves are no test's business."""

import json

from bot.measure.speed_report import Speed
from tests.support.team import DEMO, supportmind


async def test_bench_times_a_real_bot_beside_its_baselines_and_leaves_the_teams_data_alone(settings, tmp_path):
    questions = tmp_path / "questions.jsonl"
    questions.write_text('{"query": "uploads are stuck"}\n{"query": "charged twice"}\n{"query": "no signal upstairs"}')
    sizes = "--samples", 2, "--customers", 30, "--history", 20

    code, out, err = await supportmind(settings, "bench", DEMO / "tickets.csv", questions, *sizes, "--json")

    assert code == 0 and "WARNING" not in err, err
    result = json.loads(out)
    figures = result.pop("figures")
    derived = {"messages": 45, "accounts": 3, "thread": 10, "imported": 6}
    assert result == {"tickets": 27, "customers": 30, "history": 20, "questions": 2} | derived
    assert len(figures) == 17 and all(one["value"] for one in figures.values())
    assert figures["together"]["ratio"] == figures["together"]["value"] / figures["together"]["baseline"]
    assert figures["directory"]["baseline"] == figures["in_turn"]["value"] == figures["together"]["value"]
    assert figures["request"]["met"] and figures["memory"]["met"]
    assert list(settings.home.iterdir()) == []


async def test_one_part_can_be_measured_alone(settings):
    code, out, err = await supportmind(settings, "bench", "--only", "help", "--samples", 1, "--json")

    assert code == 0 and list(json.loads(out)["figures"]) == ["help"], err


def test_a_missed_target_is_called_missed():
    seconds = dict.fromkeys(["together", "in_turn", "our_banks", "short_history", "long_history"], (0.1,))
    seconds |= {"our_part_large": (0.03,), "our_part_demo": (-0.01,)}
    seconds |= {"reply": (0.1, 0.13, 9), "many_customers": (0.14,)}
    prompts = {"short_history": [1000], "long_history": [1000, 7500]}
    speed = Speed(
        {"tickets": 1, "customers": 20, "history": 10, "accounts": 2}, seconds, prompts, most_bytes=251_000_000
    )

    missed = [one.name for one in speed.figures() if one.met is False]
    assert missed == ["together", "accounts", "prompt", "request", "memory"]
    assert "1.30  1.25: MISSED" in speed.as_text()
