from pathlib import Path

from bot.measure.risks import measure_risks
from bot.understand.risks import risk_of
from memory.values import Risk

HELD_OUT = Path(__file__).parents[2] / "fixtures" / "risks-held-out.jsonl"


def test_risky_fixes_that_the_model_never_saw_are_found():
    report = measure_risks(HELD_OUT)
    assert report.found >= 0.65 * report.risky and report.held_back <= 0.2 * report.harmless


def test_one_risky_sentence_makes_a_fix_risky():
    assert risk_of("Restarted the app. Checked the logs. Deleted the workspace. It syncs again.") is Risk.DATA
    assert risk_of("Restarted the app. Checked the logs.") is risk_of("") is None
