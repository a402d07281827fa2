import json

import pytest
from aiohttp import web
from sqlalchemy import text

from bot.ops.checks import examine
from bot.ops.findings import Verdict
from bot.ops.slack_checks import check_slack
from bot.sandbox import SUPPORT
from bot.sandboxed import in_sandbox
from bot.wiring import open_desk, open_ledger
from tests.bot.ops.history import changed
from tests.memory.remembering import Road
from tests.support.team import supportmind


@pytest.fixture
def sound(settings, sandbox, groq):
    groq.token_limit = 250_000
    return changed(in_sandbox(settings, sandbox), groq_api_key=groq.api_key, groq_base_url=groq.url)


async def problems(settings):
    return [finding async for finding in examine(settings, print) if finding.verdict is not Verdict.OK]


async def test_a_sound_installation_passes_and_nothing_is_posted(sound, sandbox):
    code, out, _ = await supportmind(sound, "doctor", "--json")
    found = json.loads(out)
    assert (code, {finding["verdict"] for finding in found}) == (0, {"ok"})
    expected = {"Slack bot token", "Slack app token", "Slack scopes", "Models", "Plan", "Ledger", "Hindsight", "Banks"}
    expected |= {"Model call", "Embeddings"}
    assert expected <= {finding["check"] for finding in found}
    assert not [call for call in sandbox.calls if call.method.startswith("chat.")]


async def test_a_newcomer_is_told_of_every_missing_setting_at_once(settings):
    found = {finding.check for finding in await problems(settings)}
    assert found == {"Slack bot token", "Slack app token", "Slack channels", "Models"}


async def test_every_fault_is_reported_at_once_and_no_secret_is_shown(sound):
    broken = changed(sound, slack_bot_token="xoxb-wrong", groq_api_key="gsk_wrong", hindsight_api_key="hsk_wrong")
    code, out, err = await supportmind(broken, "doctor")
    assert code == 2
    assert all(name in out for name in ("SLACK_BOT_TOKEN", "GROQ_API_KEY", "HINDSIGHT_API_KEY"))
    assert not any(secret in out + err for secret in ("xoxb-wrong", "gsk_wrong", "hsk_wrong"))


@pytest.mark.parametrize(
    ("change", "check", "advice"),
    [
        ({"slack_bot_token": ""}, "Slack bot token", "SLACK_BOT_TOKEN"),
        ({"slack_app_token": "xapp-wrong"}, "Slack app token", "connections:write"),
        ({"slack_app_token": "", "slack_signing_secret": ""}, "Slack app token", "SLACK_SIGNING_SECRET"),
        ({"supportmind_channels": ()}, "Slack channels", "SUPPORTMIND_CHANNELS"),
        ({"supportmind_channels": ("C0TYPO",)}, "Slack channel C0TYPO", "/invite"),
        ({"supportmind_leads": ("U0TYPO",)}, "Slack roles", "SUPPORTMIND_LEADS"),
        ({"supportmind_admins": ("S0TYPO",)}, "Slack roles", "SUPPORTMIND_ADMINS"),
        ({"supportmind_model": "qwen/qwen3-32b"}, "Models", "SUPPORTMIND_MODEL"),
        ({"groq_api_key": "", "groq_base_url": ""}, "Models", "GROQ_API_KEY"),
        ({"database_url": "mysql://127.0.0.1/ledger"}, "Ledger", "DATABASE_URL"),
    ],
)
async def test_a_wrong_setting_is_named(sound, change, check, advice):
    (problem,) = await problems(changed(sound, **change))
    assert problem.check == check
    assert advice in problem.detail + problem.mend


async def test_a_missing_scope_a_shared_channel_and_an_uninvited_bot_are_told_apart(sound, sandbox):
    app = sandbox.store.app
    app.scopes = tuple(scope for scope in app.scopes if scope != "reactions:write")
    channels = SUPPORT, sandbox.add_channel("partners", ext_shared=True), sandbox.add_channel("l2", bot_is_member=False)
    scopes, shared, uninvited = await problems(changed(sound, supportmind_channels=channels))
    assert scopes.detail == "Missing: reactions:write."
    assert "#partners is shared with another organisation" in shared.detail
    assert (uninvited.detail, "/invite" in uninvited.mend) == ("The bot is not in #l2.", True)


async def test_an_older_manifest_gets_advice_and_an_optional_scope_is_missed_only_where_it_is_used(sound, sandbox):
    async def found(**changes):
        return [one async for one in check_slack(changed(sound, **changes)) if one.verdict is not Verdict.OK]

    app = sandbox.store.app
    app.scopes = tuple(set(app.scopes) - {"app_mentions:read", "groups:history", "usergroups:read"})
    (advice,) = await found()
    assert advice.verdict is Verdict.WARNING and "manifest.yml" in advice.mend
    assert all(name in advice.detail for name in ("app_mentions:read", "message.im", "Messages tab"))

    private, group = sandbox.add_channel("private", private=True), sandbox.add_usergroup("leads", [])
    _, channel, role = await found(supportmind_channels=(private,), supportmind_leads=(group,))
    assert (channel.verdict, role.verdict) == (Verdict.FAILED, Verdict.FAILED)
    assert "groups:history" in channel.detail and "usergroups:read" in role.detail
    app.scopes = tuple(set(app.scopes) - {"groups:read"})
    assert await found() == [advice]
    assert "groups:read" in (await found(supportmind_channels=(private,)))[1].detail


async def test_an_outage_is_not_blamed_on_a_setting(sound, sandbox, unused_tcp_port):
    sandbox.faults.fail("auth.test", "internal_error")
    found = await problems(changed(sound, hindsight_url=f"http://127.0.0.1:{unused_tcp_port}"))
    assert [(problem.check, problem.setting) for problem in found] == [("Slack", False), ("Hindsight", False)]


async def test_an_address_that_is_not_slack_is_reported(sound, sandbox):
    (problem,) = await problems(changed(sound, slack_api_url=f"{sandbox.url}/nothing/"))
    assert "SLACK_API_URL" in problem.mend


async def test_the_free_plan_gets_a_warning_with_its_limits(sound, groq):
    groq.token_limit = 8_000
    (plan,) = await problems(sound)
    assert plan.verdict is Verdict.WARNING
    assert plan.detail.startswith("8,000 tokens a minute and 1,000 requests a day")


async def test_a_column_missing_from_the_ledger_is_named(sound):
    async with open_ledger(sound) as ledger, ledger.write() as tx:
        await tx.run(text("ALTER TABLE outages DROP COLUMN note"))
    (problem,) = await problems(sound)
    assert "outages.note" in problem.detail


@pytest.mark.parametrize(
    ("request_to", "status", "said"),
    [
        ("PATCH config", 404, "set up a bank. Hindsight doesn't take bank settings"),
        ("PATCH config", 400, "refused our bank settings"),
        ("POST memories", 402, "run out of credit"),
        ("POST recall", 500, "Couldn't recall it"),
    ],
)
async def test_a_hindsight_that_answers_but_cannot_remember_is_found_out(sound, hindsight, request_to, status, said):
    async def refuse(request):
        return web.Response(status=status) if f"{request.method} {request.url.name}" == request_to else None

    async with Road(hindsight.url).open() as road:
        road.before = refuse
        (problem,) = await problems(changed(sound, hindsight_url=road.url))
    assert (problem.check, problem.verdict) == ("Hindsight", Verdict.FAILED) and said in problem.detail
    async with open_desk(sound) as desk:
        assert await desk.banks.subject_keys() == []


async def test_a_model_that_is_listed_but_keeps_no_schema_fails(sound, groq):
    groq.always("Ready!", kind="structured")
    assert [(problem.check, problem.verdict) for problem in await problems(sound)] == [("Model call", Verdict.FAILED)]
