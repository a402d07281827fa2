"""The commands as scripts use them: a process, its two streams and its exit code."""

import asyncio
import json
import re
import signal

import aiohttp
import pytest

from bot.settings import SettingsError, load_settings
from tests.support.team import SUPPORTMIND, environment, supportmind


async def test_ask_gives_the_documented_json_and_stores_nothing(team, tmp_path):
    before = await team.rows("entries")
    code, out, _ = await supportmind(
        team.settings, "ask", "--customer", "SN-1002", "--json", "charged twice on my bill"
    )
    answer = json.loads(out)
    assert code == 0
    assert list(answer) == [
        "id",
        "customer",
        "candidates",
        "memory",
        "history",
        "playbook",
        "maybe",
        "articles",
        "promises",
        "preferences",
        "reply",
        "model",
        "timings_ms",
    ]
    assert (answer["customer"], answer["memory"], answer["model"]) == (
        {"id": "SN-1002", "name": "Priya Sharma"},
        "ok",
        None,
    )
    assert answer["history"][0].items() >= {"ticket_id": "TK-2008", "date": "2026-07-05", "related": True}.items()
    assert answer["promises"] == [{"text": "10% loyalty discount, starting with the August bill", "due": "2026-08-01"}]

    lines = [
        '{"id": 1, "query": "Ravi: uploads are stuck"}',
        "",
        "oops",
        '{"id": "x", "query": "hi", "customer_id": "NO-1"}',
    ]
    (tmp_path / "q.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    code, out, err = await supportmind(team.settings, "ask", "--batch", tmp_path / "q.jsonl")
    ravi, broken, unknown = map(json.loads, out.splitlines())
    assert (ravi["id"], ravi["customer"], ravi["playbook"][0]["ticket_id"]) == (1, None, "TK-2003")
    assert [one["id"] for one in ravi["candidates"]] == ["SN-1001", "SN-1005"]
    assert "JSON" in broken["error"] and "No customer matches" in unknown["error"]
    assert code == 2 and "line 3" in err
    assert await team.rows("entries") == before and await team.rows("answers") == []


async def test_run_names_the_settings_that_are_missing(settings):
    code, out, err = await supportmind(settings, "run", "--http")
    assert (code, out) == (2, "")
    assert "SLACK_BOT_TOKEN, SLACK_SIGNING_SECRET, SUPPORTMIND_CHANNELS" in err


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SUPPORTMIND_CHANNELS", "#support"),
        ("SUPPORTMIND_TIMEZONE", "Mars/Olympus"),
        ("SUPPORTMIND_LEARNING", "lots"),
        ("HINDSIGHT_URL", "localhost:8888"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SettingsError, match=name):
        load_settings()


async def test_the_demo_prints_its_address_serves_the_page_and_stops_on_ctrl_c(settings, tmp_path):
    demo = await asyncio.create_subprocess_exec(
        *SUPPORTMIND, "demo", "--port", "0", env=environment(settings), cwd=tmp_path, stdout=-1
    )
    try:
        [address] = re.findall(
            r"http://127\.0\.0\.1:\d+", (await asyncio.wait_for(demo.stdout.readline(), 120)).decode()
        )
        async with aiohttp.ClientSession() as http, http.get(address) as page:
            assert "<html" in await page.text()
    finally:
        demo.send_signal(signal.SIGINT)
    assert await demo.wait() == 0
