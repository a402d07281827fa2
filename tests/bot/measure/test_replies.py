import pytest

from bot.measure.replies import evaluate_replies
from bot.settings import Settings, SettingsError
from seed import demo
from tests.support.groq import RATE_LIMITED, reply


def with_model(settings, groq, **changes):
    return Settings(**settings.model_dump() | {"groq_api_key": groq.api_key, "groq_base_url": groq.url} | changes)


async def test_the_report_counts_what_the_check_removed_and_keeps_failed_calls_apart(settings, groq):
    groq.token_limit = 10_000_000

    def quoting(call, *more):
        best = next(one for one in call.data["evidence"] if one.get("fix"))
        return reply((best["fix"].partition(". ")[0], [best["number"]]), *more)

    mixed, invented = (lambda call: quoting(call, ("Swap it.", [99]))), reply("Pay Rs 4242.")
    groq.script(mixed, invented, RATE_LIMITED, RATE_LIMITED, kind="reply")
    groq.always(quoting, kind="reply")
    report = await evaluate_replies(with_model(settings, groq), print)
    counts, stories = report.as_json(), len(demo.script().stories)
    assert (counts["written_by_a_model"], counts["check_stepped_in"], counts["nothing_passed"]) == (stories - 1, 2, 1)
    assert counts["reasons"] == {"cites evidence that does not exist": 1, "invented amount": 1}
    assert f"The check stepped in on 2 of {stories - 1}" in report.as_text()
    assert all(call.data["evidence"] for call in groq.calls("reply"))
    assert not settings.home.exists()


async def test_without_a_usable_model_it_says_what_to_set_before_starting_anything(groq):
    with pytest.raises(SettingsError, match="Set GROQ_API_KEY"):
        await evaluate_replies(Settings(), print)
    with pytest.raises(SettingsError, match="refused the key"):
        await evaluate_replies(with_model(Settings(), groq, groq_api_key="gsk_wrong"), print)
