"""`supportmind eval` on labelled pairs of decisions."""

import json

from tests.support.team import supportmind

PAIRS = [
    ("We chose Twilio for SMS", "We're switching SMS to Vonage", True),
    ("The warranty is one year", "Extending the warranty to cover a second year", True),
    ("We chose Twilio for SMS", "The launch is on 3 March", False),
]


async def test_eval_counts_what_was_replaced_asked_and_left(settings, tmp_path):
    path = tmp_path / "pairs.jsonl"
    path.write_text(
        "\n".join(json.dumps(dict(zip(("earlier", "later", "replaces"), one, strict=True))) for one in PAIRS)
    )
    code, out, err = await supportmind(settings, "eval", path, "--json")
    assert code == 0, err
    report = json.loads(out)
    found = [(one["later_leads"], one["earlier_stands"], one["asked"]) for one in report["pairs"]]
    assert found == [(True, False, False), (True, True, True), (False, True, False)]
    assert report["later_leads"] == {"count": 2, "of": 2} and report["needless_questions"] == {"count": 0, "of": 1}
