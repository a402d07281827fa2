import json

from tests.bot.features.test_verdicts import DNS, solved
from tests.support.team import supportmind

FIXED = ["uploads are stuck", "restarted the router, no luck", "lowered the MTU to 1452, working now"]


def thread(name, texts, **more):
    return json.dumps({"id": name, "messages": [{"by": "a", "text": text} for text in texts]} | more)


async def test_threads_are_played_apart_as_of_a_day_and_the_home_is_left_as_it_was(new_team, history, tmp_path):
    await history(new_team, solved("X-1", DNS))
    lines = [
        thread("r1", [*FIXED, "told him we will call back tomorrow"], customer_id="SN-1001"),
        thread("r2", ["Ravi Kumar: when did he last contact us?"]),
        thread("r3", ["anyone up for lunch?"]),
        thread("r4", FIXED, customer_id="nobody"),
        '{"id": "r5", "messages": []}',
    ]
    (file := tmp_path / "threads.jsonl").write_text("\n".join(lines))
    tables = ("tickets", "entries", "answers", "messages", "attempts", "audit")
    before = [await new_team.rows(table) for table in tables]

    code, out, err = await supportmind(new_team.settings, "replay", file, "--today", "2031-03-11", "--json")
    first, second, third, *refused = map(json.loads, out.splitlines())
    assert [turn["kinds"] for turn in first["turns"]] == [["problem"], ["failed"], ["fixed"], ["promise"]]
    assert first["turns"][0]["customer"] == "SN-1001" and DNS in first["turns"][0]["reply"]
    assert first["turns"][3]["promise"]["due"] == "2031-03-12"
    assert "1452" in first["resolve"]["fix"] and "restarted" in first["resolve"]["failed"][0]
    assert "This is their first on record" in second["turns"][0]["reply"]
    assert third["turns"] == [{"kinds": ["chatter"], "customer": None, "reply": None, "promise": None}]
    assert (code, [one["id"] for one in refused if one["error"]]) == (2, ["r4", "r5"]) and "line 5" in err
    assert [await new_team.rows(table) for table in tables] == before
