import json
from pathlib import Path

import pytest

from bot.measure.risks import measure_risks
from bot.understand.risks import risk_of
from memory.values import Risk
from memory.values.phrasing import fingerprint
from training.examples import examples_of

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize(("name", "least_found", "most_wrong"), [("trades", 0.87, 0.05), ("held-out", 0.78, 0.1)])
def test_risky_fixes_that_the_model_never_saw_are_found(name, least_found, most_wrong):
    path = FIXTURES / f"risks-{name}.jsonl"
    learnt = {fingerprint(one.text) for one in examples_of("risks")}
    assert learnt.isdisjoint(fingerprint(json.loads(line)["fix"]) for line in path.read_text().splitlines())
    report = measure_risks(path)
    assert report.found >= least_found * report.risky and report.held_back <= most_wrong * report.harmless


def test_one_risky_sentence_makes_a_fix_risky():
    assert risk_of("Restarted the app. Checked the logs. Deleted the workspace. It syncs again.") is Risk.DATA
    assert risk_of("Restarted the app. Checked the logs.") is risk_of("") is None
